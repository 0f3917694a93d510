"""Which assets to treat, against one query for each asset."""

import numpy as np
import polars
import pytest

import msbnlang
from msbnlang.formats import render

SPEC = """
var Failed: {no, yes}
var Make: {old, new}
var Age: {young, aged} cuts [4]
data fans from "fans.csv" { group = Fan }
history lives { assets = fans  life = Hours  failed = Failed  age = Age  every = 1 }
network design { Make -> Age  Make, Age -> Failed }
fit fitted { network = design  data = lives }
action Overhaul { do = {Age: 0}  cost = 3 }
action Swap { do = {Make: new}  cost = 2  success = 0.5 }
decide plan {
  network = fitted  history = lives  failure = {Failed: yes}  loss = 100  budget = 40  bootstrap = 5
}
"""


def test_the_budget_goes_where_it_saves_most(write):
    random = np.random.default_rng(0)
    make = random.choice(["old", "new"], 600)
    life = random.weibull(2.5, 600) * np.where(make == "old", 7, 14)
    watched = random.uniform(1, 9, 600)
    columns = {"Fan": [f"F{n}" for n in range(600)], "Make": make}
    columns |= {"Hours": np.minimum(life, watched), "Failed": np.where(life < watched, "yes", "no")}
    write("fans.csv", polars.DataFrame(columns).write_csv())
    run = msbnlang.run(write("fans.msbn", SPEC))
    result, network = run["plan"], run["fitted"]

    def risk(make, age):
        return msbnlang.query(network, given={"Make": make, "Age": age}).marginals["Failed"]["yes"]

    def after(actions, make, age):
        """A swap leaves the age as it is, though the records tie the two."""
        age = 0 if "Overhaul" in actions else age
        return (risk(make, age) + risk("new" if "Swap" in actions else make, age)) / 2

    present = run["lives"].present
    labels = [present.asset_labels[at] for at in present.assets]
    ages = dict(zip(labels, present.readings["Age"], strict=True))
    for item in result.assets:
        own = make[int(item.asset[1:])], ages[item.asset]
        assert item.probability_before == pytest.approx(risk(*own))
        assert item.probability == pytest.approx(after(item.actions, *own))
    plans = {(): 0, ("Overhaul",): 3, ("Swap",): 2, ("Overhaul", "Swap"): 5}
    kinds = [(make[int(label[1:])], 0 if age < 4 else 9) for label, age in ages.items()]
    gains = {
        k: {p: 100 * (risk(*k) - after(p, *k)) - c for p, c in plans.items()} for k in {*kinds}
    }
    best = np.zeros(41)
    for kind in kinds:
        options = [(cost, gains[kind][plan]) for plan, cost in plans.items()]
        best = np.array([max(best[b - c] + g for c, g in options if c <= b) for b in range(41)])
    assert result.proved
    assert result.best.cost <= 40
    assert result.best.saving == pytest.approx(best[40])
    assert sum(item.saving for item in result.assets) == pytest.approx(best[40])
    for plan in result.frontier:
        assert plan.saving == pytest.approx(best[int(plan.cost)])
    assert result.best.interval[0] < result.best.saving < result.best.interval[1]
    assert render(result, "csv", "plan")["csv"].startswith(b"asset,actions,cost")


def test_an_action_that_acts_later_is_credited_when_it_does(write):
    write("log.csv", "Day,Unit,Silt,Trip\n1,A,no,no\n2,A,yes,no\n1,B,no,no\n2,B,no,no\n")
    spec = """
    var Silt, Trip: {no, yes}
    network unit {
      cpt Silt | Silt[-1] { no: [0.9, 0.1]  yes: [0.2, 0.8] }
      cpt Trip = noisy_or(Silt[-1]: 0.5)
    }
    data log from "log.csv" { time = Day  group = Unit }
    action Dredge { do = {Silt: no}  cost = 10 }
    decide plan { network = unit  history = log  failure = {Trip: yes}  loss = 100 }
    """
    (only,) = msbnlang.run(write("units.msbn", spec))["plan"].assets
    assert (only.asset, only.probability_before, only.probability) == ("A", pytest.approx(0.4), 0)
