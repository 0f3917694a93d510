"""How Ex-SEM uses a kind of family, shown with the simplest: an OR gate that errs once in 50."""

import math
from dataclasses import replace

import numpy as np
import pytest

from msbnlang import fit, learn
from msbnlang.learning import families
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.parameters.smoothing import table_prior
from msbnlang.learning.problem.domain import Domain
from msbnlang.learning.problem.layout import graph_of
from msbnlang.learning.problem.search_space import search_space
from msbnlang.learning.problem.settings import Settings
from msbnlang.learning.problem.start import written_network
from msbnlang.learning.problem.statement import Problem
from msbnlang.model import network as model
from msbnlang.model.beliefs import Constraints
from msbnlang.model.gates import with_gate
from msbnlang.model.graphs.walks import find_cycle
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.table import MISSING, Table
from tests.learning.support import flag, records

ERROR = 0.02


def noisy_or(regression):
    variables, columns, child = regression.variables, regression.columns, regression.child
    if variables[child].name != "Trip":
        return None

    def log_likelihood(parents):
        off = (1 - ERROR) * ERROR ** columns[parents].sum(axis=0)
        return regression.weights @ np.log(np.where(columns[child], 1 - off, off))

    def score(parents):
        return log_likelihood(parents) + regression.arc_scores[parents].sum()

    parents = list(regression.parents)
    for other in {*np.flatnonzero(np.isfinite(regression.arc_scores))} - {*regression.required}:
        toggled = sorted({*parents} ^ {other})
        if regression.is_legal(toggled) and score(toggled) > score(parents):
            parents = toggled
    names = tuple(variables[parent].name for parent in parents)
    inputs = tuple(model.GateInput(name, "yes", 1 - ERROR) for name in names)
    estimate = model.Estimate((), ((0,) * len(names),), (regression.weights.sum(),))
    gate = model.Gate("noisy_or", "yes", inputs, leak=ERROR, estimate=estimate)
    node = with_gate(model.Node(variables[child], names), gate, {v.name: v for v in variables})
    return families.FittedFamily(node, log_likelihood(parents), dict.fromkeys(parents, 7.0))


@pytest.fixture(autouse=True)
def only_that_kind(monkeypatch):
    monkeypatch.setattr(families, "_kinds", lambda: (noisy_or,))


def faults(count, missing=0.0):
    random, names = np.random.default_rng(0), [f"F{number:02}" for number in range(count)]
    causes = random.random((3000, count)) < 0.5 / count
    trip = random.random(3000) > (1 - ERROR) * ERROR ** causes.sum(axis=1)
    codes = np.column_stack([causes, trip]).astype(np.int16)
    codes[random.random(codes.shape) < missing] = MISSING
    return names, Table({name: flag(name) for name in [*names, "Trip"]}, codes)


@pytest.mark.parametrize(("count", "missing"), [(8, 0), (8, 0.1), (20, 0), (20, 0.03)])
def test_the_failure_takes_as_parents_the_causes_that_a_table_cannot_afford(count, missing):
    names, log = faults(count, missing)
    found = learn(log, failure={"Trip": "yes"}, bootstrap=1)
    for network in (found, *found.recipe.replicates):
        assert network.nodes["Trip"].gate.kind == "noisy_or"
        assert not find_cycle(network.parents)
    assert set(found.arcs) == {(name, "Trip") for name in names}
    assert {(arc.evidence, arc.required) for arc in found.learning.arcs} == {(7.0, False)}
    assert math.isfinite(found.learning.bic)
    assert fit(found, log).parents == found.parents


def test_an_effect_of_the_failure_stays_its_child():
    names, log = faults(12)
    alarm = log.codes[:, -1] ^ (np.random.default_rng(1).random(len(log)) < 0.05)
    log = Table({**log.variables, "Alarm": flag("Alarm")}, np.column_stack([log.codes, alarm]))
    found = learn(log, failure={"Trip": "yes"})
    assert set(found.arcs) == {("Trip", "Alarm"), *((name, "Trip") for name in names)}


def test_a_reversal_that_costs_the_rest_of_the_network_is_not_made(monkeypatch):
    def grasping(regression):
        offered = tuple(np.flatnonzero(np.isfinite(regression.arc_scores)).tolist())
        return noisy_or(replace(regression, parents=offered, required=offered))

    monkeypatch.setattr(families, "_kinds", lambda: (grasping,))
    _, log = faults(3)
    relief = ~log.codes[:, -1].astype(bool) ^ (np.random.default_rng(1).random(len(log)) < 0.05)
    log = Table({**log.variables, "Fine": flag("Fine")}, np.column_stack([log.codes, relief]))
    assert learn(log, failure={"Trip": "yes"}).parents["Fine"] == ("Trip",)


def test_a_symptom_may_cause_only_other_symptoms():
    log = faults(3)[1]
    problem = Problem(log, log.variables, symptoms={"Trip": ("F00", "F01")})
    space = search_space(problem, Domain(written_network(problem)), Settings(None, 0))
    assert space.allowed[:, 0].tolist() == [False, True, False, False]


def test_a_chosen_family_is_held_in_em():
    problem = Problem(log := faults(2)[1], log.variables)
    domain, table = Domain(written_network(problem)), np.array([[0.9, 0.1], [0.3, 0.7]])
    compact = {2: model.Node(flag("Trip"), ("F01",), table)}
    data = Observations(problem, domain, domain.rows(log), 0, compact=compact)
    layout = data.layout(graph_of([[], [], [1]]))
    tables = table_prior(data, layout).tables(np.ones(layout.cells))
    np.testing.assert_array_equal(layout.table(tables, 2), table)


def test_a_family_keeps_to_the_rules():
    names, log = faults(8)
    settings = {"failure": {"Trip": "yes"}}
    rules = Constraints(forbidden=((names[0], "Trip"),), required=(("Trip", names[1]),))
    assert not {*names[:2]} & {*learn(log, constraints=rules, **settings).parents["Trip"]}
    assert len(learn(log, max_parents=3, **settings).parents["Trip"]) == 3
    halves = Sectioning({"A": (*names[:5], "Trip"), "B": (*names[5:], "Trip")})
    assert halves.owner(["Trip", *learn(log, sectioning=halves, **settings).parents["Trip"]])


@pytest.mark.parametrize("settings", [{"score": "bic"}, {"search": "hill"}, {"smoothing": 1}])
def test_the_papers_settings_keep_to_tables(settings):
    assert not learn(faults(8)[1], failure={"Trip": "yes"}, **settings).nodes["Trip"].gate


def test_a_table_that_fits_better_stays():
    log = records(["A", "B", "Trip"], {"000": 100, "011": 100, "101": 100, "110": 100})
    found = learn(log, failure={"Trip": "yes"}, constraints=Constraints((("A", "Trip"),)))
    assert not found.nodes["Trip"].gate


def test_a_row_with_no_records_leans_on_the_family():
    log = records(
        ["A", "B", "Trip"], {"000": 490, "001": 10, "010": 12, "011": 8, "100": 12, "101": 8}
    )
    settings = {
        "constraints": Constraints((("A", "Trip"), ("B", "Trip"))),
        "failure": {"Trip": "yes"},
    }
    node = learn(log, **settings).nodes["Trip"]
    assert not node.gate
    assert node.table[3, 1] == pytest.approx(1 - (1 - ERROR) * ERROR**2)
