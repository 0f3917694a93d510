from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import msbnlang
from benchmarks.series.cases import random_series, slow_series
from benchmarks.series.contenders import links_of
from msbnlang import InputError, Table, Variable
from msbnlang.learning.preparation.hidden import HiddenChain
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.gates import table_of
from msbnlang.model.graphs.legality import check_network
from msbnlang.model.network import Network, Node
from msbnlang.model.sectioning import Sectioning

FLAG = ("no", "yes")


def dynamic(**families):
    """Each variable's parents, as (name, lag), and its chance of `yes` in each row."""
    nodes = {}
    for name, (parents, rows) in families.items():
        copies = [Variable(parent, FLAG).earlier(lag) for parent, lag in parents]
        table = np.array([[1 - chance, chance] for chance in rows])
        nodes[name] = Node(Variable(name, FLAG), tuple(copy.name for copy in copies), table)
        nodes |= {c.name: Node(c, table=np.array([[1.0, 0]])) for c in copies if c.lag}
    return Network(nodes)


UNIT = dynamic(
    Silt=((), [0.3]),
    Wear=((("Silt", 2), ("Wear", 1)), [0.05, 0.7, 0.5, 0.95]),
    Trip=((("Wear", 0),), [0.03, 0.4]),
)
ARCS = {("Silt[-2]", "Wear"), ("Wear[-1]", "Wear"), ("Wear", "Trip")}


@pytest.fixture(scope="module")
def log():
    return msbnlang.sample(UNIT, 2000, missing=0.05)


def arcs(network):
    return {arc for arc in network.arcs if not network.variables[arc[1]].lag}


def copies(network):
    return {name for name, variable in network.variables.items() if variable.lag}


def test_lagged_arcs_are_found_and_time_settles_every_direction(log):
    network = msbnlang.learn(log)
    assert arcs(network) == ARCS
    assert set(network.nodes) == set(UNIT.nodes)
    assert not network.missing_tables
    assert all(arc.direction_settled for arc in network.learning.arcs if arc.learned)
    assert network.timeline.every == "1"


def test_lags_says_how_far_to_look(log):
    assert "Silt[-2]" not in msbnlang.learn(log, lags=1).nodes
    assert not copies(msbnlang.learn(log, lags=0))
    far = dynamic(Silt=((), [0.3]), Wear=((("Silt", 12),), [0.1, 0.6]))
    assert arcs(msbnlang.learn(msbnlang.sample(far, 500), lags=14)) == {("Silt[-12]", "Wear")}
    with pytest.raises(InputError, match="needs records with a `time`"):
        msbnlang.learn(replace(log, times=None), lags=2)


@pytest.mark.parametrize("holes", [0, 0.1])
def test_random_series_are_recovered(holes):
    case = random_series(12, 2000, 3, holes, "additive", seed=0)
    assert case.wrong(links_of(msbnlang.learn(case.table))) <= 1


@pytest.mark.parametrize("kind", ["spells", "drift"])
def test_unrelated_slow_series_stay_unrelated(kind):
    networks = (msbnlang.learn(slow_series(9, 365, 0, kind, seed).table) for seed in range(8))
    assert sum(cause != effect for n in networks for cause, _, effect in links_of(n)) <= 3


def test_records_with_no_memory_get_the_links_that_they_get_without_a_time():
    truth = msbnlang.generate(variables=12, subnets=1)
    same = 0
    for seed in range(10):
        table = msbnlang.sample(truth, 365, missing=0.05, seed=seed)
        timed, plain = msbnlang.learn(replace(table, times=np.arange(365.0))), msbnlang.learn(table)
        same += not copies(timed) and {*map(frozenset, timed.arcs)} == {*map(frozenset, plain.arcs)}
    assert same >= 9


def test_copied_rows_and_their_order_change_nothing(log):
    rows = np.random.default_rng(0).permutation(np.arange(len(log)).repeat(3))
    once, thrice = msbnlang.learn(log), msbnlang.learn(log.take(rows))
    assert (thrice.arcs, thrice.learning.bic) == (once.arcs, once.learning.bic)
    assert "left out 4,000 rows" in thrice.learning.notes[0]


@pytest.mark.parametrize(
    ("times", "said"),
    [
        (np.arange(2000.0) // 4, "share a time"),
        (np.random.default_rng(0).exponential(size=2000).cumsum(), "no regular step"),
    ],
)
def test_records_that_are_no_series_all_count_without_lags_and_the_run_says_so(log, times, said):
    network = msbnlang.learn(replace(log, times=times))
    assert (copies(network), network.learning.rows) == (set(), 2000)
    assert said in network.learning.notes[0]
    with pytest.raises(InputError, match=said):
        msbnlang.fit(UNIT, replace(log, times=times))


def test_no_lag_crosses_from_one_asset_to_the_next():
    """Each asset begins as the one before it ended, and that is all the memory there is."""
    codes = np.random.default_rng(0).integers(2, size=(500, 3), dtype=np.int16)
    codes[1:, 0] = codes[:-1, -1]
    rows = np.arange(1500)
    table = Table({"Wear": Variable("Wear", FLAG)}, codes.reshape(-1, 1), times=rows * 1.0)
    assert msbnlang.learn(table).arcs
    assert not msbnlang.learn(replace(table, assets=rows // 3)).arcs


def test_what_never_changes_within_an_asset_has_no_past():
    random, rows = np.random.default_rng(0), np.arange(4000)
    gritty, painted = random.integers(2, size=(2, 100)).repeat(40, axis=1)
    rain = random.integers(2, size=4000)
    trip = random.random(4000) < 0.05 + 0.2 * gritty + 0.4 * np.roll(rain, 1)
    columns = {"Gritty": gritty, "Painted": painted, "Rain": rain, "Trip": trip}
    table = Table(
        {name: Variable(name, FLAG) for name in columns},
        np.array([*columns.values()], np.int16).T,
        times=rows % 40.0,
        assets=rows // 40,
        asset_labels=tuple(map(str, range(100))),
    )
    network = msbnlang.learn(table)
    assert arcs(network) == {("Gritty", "Trip"), ("Rain[-1]", "Trip")}
    assert network.timeline.fixed == ("Gritty", "Painted")


def test_an_expert_supports_a_link_at_the_lag_that_the_records_choose(log):
    expert = Expert("e", {("Silt", "Wear"): 1, ("Wear", "Trip"): 1})
    network = msbnlang.learn(log, experts=[expert])
    supported = {(a.parent, a.child) for a in network.learning.arcs if a.experts_for}
    assert arcs(network) == ARCS
    assert supported == {("Silt[-2]", "Wear"), ("Wear", "Trip")}
    doubter = msbnlang.learn(log, experts=[Expert("d", denied={("Silt", "Wear"): 1})])
    assert [a.parent for a in doubter.learning.arcs if a.experts_against] == ["Silt[-2]"]


def test_constraints_without_a_lag_hold_at_every_lag(log):
    def learned(**constraints):
        return arcs(msbnlang.learn(log, constraints=Constraints(**constraints)))

    assert learned(required=(("Silt", "Wear"),)) == ARCS
    assert learned(required=(("Silt[-1]", "Trip"),)) == ARCS | {("Silt[-1]", "Trip")}
    assert learned(forbidden=(("Silt[-1]", "Wear"),)) == ARCS
    for rule in ({"forbidden": (("Silt", "Wear"),)}, {"tiers": ((("Wear",), ("Silt",)),)}):
        assert not [p for p, child in learned(**rule) if "Silt" in p and child == "Wear"]


def test_a_failure_in_the_last_tier_may_still_bring_a_repair():
    truth = dynamic(
        Wear=((("Trip", 1), ("Wear", 1)), [0.1, 0.95, 0.02, 0.1]),
        Trip=((("Wear", 0),), [0.02, 0.3]),
    )
    tiers = Constraints(tiers=((("Wear",), ("Trip",)),))
    table = msbnlang.sample(truth, 1000)
    assert arcs(msbnlang.learn(table, constraints=tiers, failure={"Trip": "yes"})) == arcs(truth)


def test_subnets_hold_a_variable_at_all_its_lags(log):
    near = Sectioning({"water": ("Silt", "Wear"), "unit": ("Wear", "Trip")})
    network = msbnlang.learn(log, sectioning=near)
    assert arcs(network) == ARCS
    assert network.sectioning.members["unit"] == {"Wear", "Wear[-1]", "Trip"}
    assert not [fault for fault in check_network(network) if fault.severity == "error"]
    apart = Sectioning({"water": ("Silt", "Trip"), "unit": ("Wear", "Trip")})
    assert ("Silt[-2]", "Wear") not in msbnlang.learn(log, sectioning=apart).arcs


def test_fit_and_the_bootstrap_read_rows_in_the_order_of_time(log):
    shuffled = log.take(np.random.default_rng(0).permutation(len(log)))
    fitted = msbnlang.fit(UNIT, shuffled, prior_rows=0)
    assert fitted.nodes["Wear"].table == pytest.approx(UNIT.nodes["Wear"].table, abs=0.05)
    for replicate in msbnlang.learn(shuffled, bootstrap=4).recipe.replicates:
        assert arcs(replicate) >= ARCS


def test_a_sample_follows_its_tables_across_stretches_and_batches():
    turns = dynamic(Flip=((("Flip", 2),), [1.0, 0.0]), Echo=((("Flip", 1),), [0.0, 1.0]))
    table = msbnlang.sample(turns, 2**14 + 70)
    assert list(table.variables) == ["Flip", "Echo"]
    assert np.array_equal(table.times, np.arange(len(table)) + 1)
    assert np.array_equal(table.codes[:, 0], np.arange(len(table)) % 4 < 2)
    assert np.array_equal(table.codes[:, 1], np.append(0, table.codes[:-1, 0]))
    silt, wear, _ = msbnlang.sample(UNIT, 100_000).codes.T
    rows = 2 * silt[:-2] + wear[1:-1]
    shares = np.bincount(rows, wear[2:]) / np.bincount(rows)
    assert shares == pytest.approx([0.05, 0.7, 0.5, 0.95], abs=0.01)


def hidden_wear(lag):
    truth = dynamic(
        Wear=((("Wear", lag),), [0.03, 0.9]),
        Noise=((("Wear", 0),), [0.15, 0.8]),
        Trip=((("Wear", 0),), [0.02, 0.3]),
    )
    nodes = {
        name: replace(node, variable=replace(node.variable, hidden="Wear" in name))
        for name, node in truth.nodes.items()
    }
    return Network(nodes), Network({n: replace(node, table=None) for n, node in nodes.items()})


@pytest.mark.parametrize("lag", [1, 2])
def test_hidden_wear_is_fitted_along_the_series(lag):
    truth, structure = hidden_wear(lag)
    table = msbnlang.sample(truth, 6000, missing=0.1)
    table = table.take(np.random.default_rng(0).permutation(6000)[:5800])
    learned = msbnlang.learn(table, start=structure)
    assert arcs(learned) == arcs(truth)
    for network in (msbnlang.fit(structure, table), learned):
        assert network.learning.rows == pytest.approx(5800)
        for name in ("Wear", "Noise", "Trip"):
            assert table_of(network, name) == pytest.approx(truth.nodes[name].table, abs=0.04)


@given(st.integers(0, 999), st.integers(1, 5))
def test_smoothing_against_summing_over_every_path(seed, rows):
    random = np.random.default_rng(seed)
    moves, start = random.random((rows, 2, 2)), random.dirichlet([1, 1])
    restarts = np.append(True, random.random(rows - 1) < 0.3)
    expected = np.zeros((rows, 4))
    for path in map(np.array, product(range(4), repeat=rows)):
        before, after = divmod(path, 2)
        if (restarts | (before == np.roll(after, 1))).all():
            chance = moves[range(rows), before, after].prod() * start[before[restarts]].prod()
            expected[range(rows), path] += chance
    chain = HiddenChain(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), restarts)
    assert chain.smoothed(moves.reshape(rows, 4), start) == pytest.approx(
        expected / expected[0].sum()
    )


@pytest.mark.parametrize(("start", "first"), [("cpt Wear[-1] = [1, 0]", 0.1), ("", 1 / 3)])
@pytest.mark.parametrize("step", ["fit f { network", "learn f { start"])
def test_a_written_start_outlasts_the_records(write, start, first, step):
    spec = f"""
    var Wear: {{no, yes}}
    network truth {{ cpt Wear | Wear[-1] {{ no: [0.9, 0.1]  yes: [0.2, 0.8] }} }}
    network guess {{ {start}  cpt Wear | Wear[-1] {{ no: [0.5, 0.5]  yes: [0.1, 0.9] }} }}
    sample log {{ network = truth  rows = 5000 }}
    {step} = guess  data = log }}
    forecast next {{ network = f  failure = {{Wear: yes}}  steps = 1  bootstrap = 0 }}
    """
    curve = msbnlang.run(write("a.msbn", spec))["next"].curve
    assert curve[0].probability == pytest.approx(first, abs=0.03)
