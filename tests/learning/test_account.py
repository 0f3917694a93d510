"""What the learner makes of experts, and what it says of its result."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msbnlang import compare, learn, sample
from msbnlang.learning.results.summary import summary
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.network import Network, Node
from msbnlang.model.results.comparison import compelled_arcs, shd
from msbnlang.model.results.learning import Changes
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.table import Table
from msbnlang.model.uncertainty.resampling import bootstrap_sample
from msbnlang.model.variable import Variable
from tests.learning import support
from tests.learning.support import COLLIDER, PAPER, expert, records, structure

CHAIN = records(
    "ABC", {"000": 81, "001": 9, "011": 9, "010": 1, "111": 81, "110": 9, "100": 9, "101": 1}
)


def accounts(network):
    return {(arc.parent, arc.child): arc for arc in network.learning.arcs}


def unsettled(network):
    return {key for key, arc in accounts(network).items() if not arc.direction_settled}


def test_each_arc_tells_who_was_for_and_against_and_what_the_data_said():
    experts = [
        expert("ann", [("A", "C"), ("A", "B")], weight=0.5),
        Expert("bo", {("C", "A"): 1.0}, {("B", "C"): 1.0}, weight=0.25),
    ]
    found = learn(COLLIDER, experts=experts, **PAPER)
    arcs, counts = accounts(found), support.joint_counts(COLLIDER)

    def gain(better, worse):
        return pytest.approx(support.bic(counts, "ABC", better) - support.bic(counts, "ABC", worse))

    assert {key for key, arc in arcs.items() if not arc.learned} == {("A", "B"), ("C", "A")}
    assert (arcs["A", "C"].experts_for, arcs["A", "C"].experts_against) == (("ann",), ("bo",))
    assert arcs["B", "C"].experts_against == ("bo",)
    assert arcs["A", "C"].data_score == gain(found.arcs, [("B", "C")])
    assert arcs["A", "B"].data_score == gain([*found.arcs, ("A", "B")], found.arcs)
    assert arcs["C", "A"].data_score == gain([("B", "C"), ("C", "A")], found.arcs)
    assert arcs["A", "B"].expert_score == pytest.approx((0.5 - 0.25) * np.log(6))


def test_the_changes_from_the_start_are_listed():
    found = learn(COLLIDER, start=structure(COLLIDER.variables, [("C", "A"), ("A", "B")]))
    assert found.learning.changes == Changes((("B", "C"),), (("A", "B"),), (("A", "C"),))


@given(st.integers(0, 10**6))
@settings(max_examples=25)
def test_with_data_alone_the_settled_arcs_are_the_compelled_ones(seed):
    found = learn(sample(support.random_network(seed, size=8), rows=500))
    assert set(found.arcs) - unsettled(found) == compelled_arcs(found.parents)


@given(st.integers(0, 10**6))
@settings(max_examples=15)
def test_a_constraint_settles_what_all_the_graphs_left_agree_on(seed):
    truth = support.random_network(seed, size=4)
    required = truth.arcs[seed % len(truth.arcs)]
    found = learn(sample(truth, rows=3000), constraints=Constraints(required=(required,)))
    turnings = itertools.product(*([arc, arc[::-1]] for arc in found.arcs))
    acyclic = support.all_dags(truth.nodes).intersection(map(frozenset, turnings))
    left = [a for a in acyclic if required in a and not shd(structure(truth.variables, a), found)]
    assert set(found.arcs) - unsettled(found) == frozenset.intersection(*left)


def test_an_arc_into_a_collider_from_the_common_cause_of_its_parents_is_settled():
    # Meek's third rule: B -> A would force a cycle or a new collider at A.
    flags = {name: support.flag(name) for name in "ABCD"}
    chances = {
        "A": [0.5],
        "C": [0.2, 0.8],
        "D": [0.3, 0.8],
        "B": [0.1, 0.9, 0.7, 0.2, 0.8, 0.3, 0.1, 0.6],
    }
    arcs = [("A", "C"), ("A", "D"), ("A", "B"), ("C", "B"), ("D", "B")]
    nodes = {
        name: replace(node, table=np.column_stack([1 - np.array(chances[name]), chances[name]]))
        for name, node in structure(flags, arcs).nodes.items()
    }
    found = learn(sample(Network(nodes), rows=5000))
    assert set(found.arcs) - unsettled(found) == set(arcs[2:])
    assert len(found.arcs) == 5


@pytest.mark.parametrize("arcs", [[("A", "B"), ("B", "C")], [("C", "B"), ("B", "A")]])
def test_experts_settle_a_direction_and_a_start_only_suggests_it(arcs):
    advised = learn(CHAIN, experts=[expert("e", arcs)])
    started = learn(CHAIN, start=structure(CHAIN.variables, arcs))
    assert set(advised.arcs) == set(started.arcs) == set(arcs)
    assert not unsettled(advised)
    assert unsettled(started) == set(arcs)
    assert any("nothing settles the direction" in line for line in summary(started))


@pytest.mark.parametrize(
    ("obstacle", "given"),
    [
        ("constraints", {"constraints": Constraints(forbidden=(("P", "Q"), ("Q", "P")))}),
        ("parent limit", {"max_parents": 0}),
        ("subnets", {"sectioning": Sectioning({"S": ("P", "R"), "T": ("Q", "R")})}),
    ],
)
def test_an_arc_that_the_data_wants_in_vain_is_reported(obstacle, given):
    found = learn(records("PQR", {"000": 50, "001": 50, "110": 50, "111": 50}), **given)
    [arc] = found.learning.arcs
    assert ({arc.parent, arc.child}, arc.learned, arc.ruled_out_by) == ({"P", "Q"}, False, obstacle)
    cause = "`max_parents` rules" if "max_parents" in given else f"the {obstacle} rule"
    assert f"which {cause} out" in "".join(summary(found))


@pytest.mark.parametrize("failure", "ABC")
def test_an_open_direction_points_to_the_failure_and_stays_open(failure):
    found = learn(CHAIN, failure={failure: "yes"})
    assert found.parents[failure]
    assert unsettled(found) == set(found.arcs)


def test_bic_is_conditional_on_the_past():
    days = np.cumsum(np.random.default_rng(0).random(2000) < 0.05) % 2
    log = Table({"A": support.flag("A")}, days[:, None].astype(np.int16), times=np.arange(2000.0))
    found = learn(log, lags=1, score="bic")
    pairs = np.zeros((2, 2))
    np.add.at(pairs, (days[:-1], days[1:]), 1)
    expected = support.bic(pairs, "PA", ["PA"]) - support.bic(pairs.sum(axis=1), "P", [])
    assert found.arcs == (("A[-1]", "A"),)
    assert found.learning.bic == pytest.approx(expected, abs=1)


def test_k2s_order_is_not_called_a_constraint():
    table = sample(support.random_network(0), rows=2000, seed=1)
    found = learn(table, method="k2", order=sorted(table.variables))
    assert {arc.ruled_out_by for arc in found.learning.arcs} == {None, "order"}
    assert "which K2's order rules out" in "".join(summary(found))
    assert "constraints" not in "".join(summary(found))


def test_strength_is_the_share_of_replicates_that_join_the_pair():
    found = learn(CHAIN, bootstrap=20, experts=[expert("e", [("A", "C")], weight=0.1)])
    for key, arc in accounts(found).items():
        joined = [set(key) in map(set, one.arcs) for one in found.recipe.replicates]
        assert arc.strength == np.mean(joined)
        assert (arc.strength > 0.5) == arc.learned
        this_way = sum(key in one.arcs for one in found.recipe.replicates)
        assert arc.direction_strength == (this_way / sum(joined) if any(joined) else None)


def test_replicates_do_not_take_repeated_rows_for_evidence():
    independent = np.random.default_rng(0).integers(2, size=(200, 25))
    log = records([f"V{n}" for n in range(25)], {"".join(map(str, row)): 1 for row in independent})
    repeat, resamples = learn(log).recipe.repeat, [bootstrap_sample(log, n) for n in range(5)]
    corrected = sum(len(repeat(table).arcs) for table in resamples)
    assert corrected < sum(len(repeat(replace(t, resampled=False)).arcs) for t in resamples)


class TestCalibration:
    truth = support.random_network(11, size=20, most_states=2)
    wrong = support.random_network(12, size=20, most_states=2).arcs

    def wrong_arcs(self, experts):
        """Summed over a few samples."""
        logs = [sample(self.truth, rows=200, missing=0.1, seed=seed) for seed in range(4)]
        gaps = [compare(learn(log, experts=experts), self.truth) for log in logs]
        return sum(len(gap.added + gap.deleted + gap.reversed) for gap in gaps)

    def test_partial_experts_help(self):
        partial = [expert(f"e{at}", self.truth.arcs[at::3]) for at in range(3)]
        assert self.wrong_arcs(partial) < 0.6 * self.wrong_arcs([])

    def test_colluding_experts_do_no_harm(self):
        colluding = [expert(f"e{at}", self.wrong) for at in range(4)]
        assert self.wrong_arcs(colluding) < 1.15 * self.wrong_arcs([])

    def test_experts_who_echo_each_others_errors_share_their_vote(self):
        random, joined = np.random.default_rng(0), set(map(frozenset, self.truth.arcs))
        apart = [arc for arc in itertools.combinations(self.truth.nodes, 2) if {*arc} not in joined]
        rumour = [*apart[::5], *self.truth.arcs[::3]]
        heard = [[arc for arc in rumour if random.random() < 0.7] for _ in range(4)]
        log = sample(self.truth, rows=500)
        arc = next(arc for arc in rumour if all(arc in arcs for arcs in heard))
        scores = [
            accounts(learn(log, experts=[expert(f"e{at}", heard[at]) for at in panel]))[arc]
            for panel in ([0], [1], [2], [3], range(4))
        ]
        assert scores[-1].expert_score < 0.8 * sum(one.expert_score for one in scores[:-1])

    def test_experts_who_echo_one_poor_opinion_add_few_wrong_arcs(self):
        random, joined = np.random.default_rng(0), set(map(frozenset, self.truth.arcs))
        apart = [arc for arc in itertools.combinations(self.truth.nodes, 2) if {*arc} not in joined]
        rumour = [*apart[::8], *self.truth.arcs[::3]]
        panel = [expert(f"e{n}", [a for a in rumour if random.random() < 0.7]) for n in range(4)]
        assert self.wrong_arcs(panel) <= 1.1 * self.wrong_arcs([])

    def test_an_arc_that_thorough_colleagues_all_pass_over_is_doubted(self):
        log, true = sample(self.truth, rows=500), self.truth.arcs
        # The data can say nothing of a constant column.
        constant = {f"K{n}": support.flag(f"K{n}") for n in range(8)}
        codes = np.pad(log.codes, [(0, 0), (0, len(constant))])
        log = Table({**log.variables, **constant}, codes)
        fancies = [(name, "V0") for name in constant]
        colleagues = [expert(f"e{at}", set(true) - set(true[at::4]), scope=()) for at in range(3)]
        dreamer = expert("dreamer", [*true[::2], *fancies])
        alone, among = (
            accounts(learn(log, experts=panel))[fancies[0]].expert_score
            for panel in ([dreamer], [dreamer, *colleagues])
        )
        assert among < 0.6 * alone

    def test_reliability_tells_good_from_bad(self):
        experts = [expert("good", self.truth.arcs), expert("wild", self.wrong)]
        good, wild = learn(sample(self.truth, rows=500), experts=experts).learning.experts
        assert good.reliability > 0.85
        assert wild.reliability < 0.35
        assert good.hit_rate > 0.75
        assert good.false_alarm_rate < 0.03

    def test_copies_of_an_expert_share_one_vote(self):
        log = sample(self.truth, rows=200)
        one = accounts(learn(log, experts=[expert("e", self.truth.arcs)]))
        many = accounts(learn(log, experts=[expert(name, self.truth.arcs) for name in "abc"]))
        arc = self.truth.arcs[0]
        assert many[arc].expert_score == pytest.approx(one[arc].expert_score)

    @pytest.mark.parametrize("skilled", [True, False])
    def test_only_experts_of_proven_skill_keep_a_weak_arc_into_a_large_table(self, skilled):
        random = np.random.default_rng(0)
        causes = {name: Variable(name, tuple("abcd")) for name in ("P", "Q", "Weak")}
        table = 0.95 * random.dirichlet([1] * 4, (16, 1)) + 0.05 * np.eye(4)
        nodes = {name: Node(cause, (), np.full((1, 4), 0.25)) for name, cause in causes.items()}
        nodes["Cost"] = Node(Variable("Cost", tuple("abcd")), tuple(causes), table.reshape(64, 4))
        log = sample(Network({**self.truth.nodes, **nodes}), rows=1000)
        others = self.truth.arcs if skilled else self.wrong
        ours = [(cause, "Cost") for cause in causes]
        panel = [
            expert(f"e{at}", [*ours, *(arc for arc in others if random.random() < 0.7)])
            for at in range(4)
        ]
        weak = accounts(learn(log, experts=panel))["Weak", "Cost"]
        assert weak.data_score < -15
        assert weak.learned == skilled

    def test_an_expert_of_no_weight_has_no_say(self):
        found = learn(CHAIN, experts=[Expert("e", {("A", "C"): 1.0}, {("A", "B"): 1.0}, weight=0)])
        assert all(arc.expert_score == pytest.approx(0) for arc in found.learning.arcs)

    def test_a_denial_removes_a_weak_arc(self):
        log = records("AB", {"00": 31, "01": 19, "10": 19, "11": 31})
        assert learn(log).arcs
        denial = Expert("e", denied={("A", "B"): 1.0, ("B", "A"): 1.0})
        assert not learn(log, experts=[denial]).arcs
