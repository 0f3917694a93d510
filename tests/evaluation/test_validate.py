from dataclasses import replace

import numpy as np
import pytest

from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.evaluation.symptoms import declared_precedence
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.network import Network, Node, Recipe
from msbnlang.model.table import MISSING, Table
from msbnlang.model.variable import Variable
from msbnlang.parallel import workers
from msbnlang.steps.fit import fit
from msbnlang.steps.learn import learn
from msbnlang.steps.sample import sample
from msbnlang.steps.validate import validate
from tests.generation.builders import structure


def binary(**families):
    """Each variable's parents, and its chance of `yes` in each row."""
    return Network(
        {
            name: Node(Variable(name, ("no", "yes")), parents, np.array([[1 - p, p] for p in rows]))
            for name, (parents, rows) in families.items()
        }
    )


UNIT = binary(Wear=((), [0.3]), Trip=(("Wear",), [0.1, 0.7]), Alarm=(("Trip",), [0.01, 0.99]))


@pytest.fixture(scope="module")
def log():
    return sample(UNIT, 600, missing=0.05)


def fixed(network, table, seen=None):
    """A learner that always answers with the same network."""

    def repeat(training):
        if seen is not None:
            seen.append(training)
        return network

    return replace(network, recipe=Recipe(table, repeat))


def test_scores_against_a_count_by_hand():
    codes = np.array([[0, 0, 0], [1, 1, 1], [1, 0, 0], [MISSING, 1, 1], [1, MISSING, 0]], np.int16)
    table = Table(UNIT.variables, codes, assets=np.array([0, 0, 1, 2, 3]))
    result = validate(fixed(UNIT, table), "Trip", ["Wear"], folds=4)
    chances = np.array([0.9, 0.7, 0.3, 0.28])
    (scores,) = result.learners
    assert result.rows_scored == 4
    assert scores.mse == pytest.approx(np.mean((1 - chances) ** 2))
    assert scores.log_loss == pytest.approx(-np.log(chances).mean())
    assert scores.accuracy == 0.5
    assert scores.accuracy_sd == pytest.approx(np.std([1, 0, 0], ddof=1))
    assert result.base_rate.log_loss == pytest.approx(-np.log([1.5 / 3] * 2 + [1.5 / 4] * 2).mean())


def test_a_row_with_a_count_is_that_many_rows():
    codes = np.array([[0, 0, 0], [1, 1, 1], [1, 0, 0]], np.int16)
    table = Table(UNIT.variables, codes, weights=np.array([70.0, 20, 10]))
    result = validate(fixed(UNIT, table), "Trip", ["Wear"])
    assert result.rows_scored == 100
    assert result.learners[0].mse == pytest.approx(0.7 * 0.1**2 + 0.2 * 0.3**2 + 0.1 * 0.7**2)


def test_every_learner_trains_on_the_same_whole_blocks(log):
    table, first, second = replace(log, assets=np.arange(600) // 20), [], []
    with workers(1):
        result = validate([fixed(UNIT, table, first), fixed(UNIT, table, second)], "Trip", ["Wear"])
    assert result.by_blocks
    assert [scores.learner for scores in result.learners] == ["network 1", "network 2"]
    assert all(np.array_equal(a.codes, b.codes) for a, b in zip(first, second, strict=True))
    rows = np.array([np.bincount(training.assets, minlength=30) for training in first])
    assert set(rows.ravel()) == {0, 20}
    assert ((rows == 0).sum(axis=0) == 1).all()


def test_pure_noise_is_predicted_no_better_than_the_base_rate():
    names = [f"N{number}" for number in range(7)]
    table = sample(binary(**dict.fromkeys([*names, "Trip"], ((), [0.5]))), 100)
    memoriser = fit(structure([(name, "Trip") for name in names]), table)
    result = validate([memoriser, fit(memoriser, table)], "Trip", names)
    assert all(scores.mse > 0.23 for scores in result.learners)


@pytest.mark.parametrize(
    "knowledge",
    [
        {"constraints": Constraints(tiers=((("Wear",), ("Trip", "Alarm")),))},
        {"constraints": Constraints(required=(("Wear", "Trip"),))},
        {"constraints": Constraints(forbidden=(("Trip", "Wear"),))},
        {"experts": [Expert("e", {("Wear", "Trip"): 1.0})]},
    ],
)
def test_a_symptom_does_not_predict_the_failure_by_default(log, knowledge):
    result = validate(learn(log, **knowledge), "Trip", **knowledge)
    assert (result.inputs, result.inputs_in_some_folds) == (("Wear",), ())
    assert 0.1 < result.learners[0].mse < result.base_rate.mse - 0.04


def test_when_nothing_tells_cause_from_symptom_neither_is_used(log):
    with pytest.warns(InputWarning, match="could be a symptom"):
        result = validate(learn(log), "Trip")
    assert result.learners[0].mse == pytest.approx(result.base_rate.mse, abs=0.003)
    assert validate(learn(log), "Trip", ["Alarm"]).learners[0].mse < 0.04


def test_the_records_alone_can_tell_two_causes_from_a_symptom():
    truth = binary(
        Wear=((), [0.4]),
        Heat=((), [0.4]),
        Trip=(("Wear", "Heat"), [0.05, 0.5, 0.5, 0.95]),
        Alarm=(("Trip",), [0.05, 0.95]),
    )
    assert validate(learn(sample(truth, 2000)), "Trip").inputs == ("Wear", "Heat")


@pytest.mark.parametrize("arcs", ["ax bx xt", "ax bx xy yt", "ax bx xy xt"])
def test_alarms_learned_as_the_way_to_the_failure_are_left_out(arcs):
    precedence = declared_precedence("t", Constraints(), [])
    network = structure(arcs)
    assert precedence.inputs(network.nodes, [network]) == {"a", "b"}


@pytest.mark.filterwarnings("ignore:.*could be a symptom")
def test_a_written_structure_tells_cause_from_symptom_and_a_learned_one_does_not(log):
    written = fit(structure([("Wear", "Trip"), ("Trip", "Alarm")]), log)
    assert validate(written, "Trip").inputs == validate(fit(written, log), "Trip").inputs
    assert validate(written, "Trip").inputs == ("Wear",)
    assert validate(fit(learn(log), log), "Trip").inputs == ()


def test_inputs_are_variables_of_any_learner(log):
    small = fit(structure([("Wear", "Trip")]), log)
    assert validate(small, "Trip").inputs == ("Wear",)
    assert validate([small, learn(log)], "Trip", ["Alarm"]).inputs == ("Alarm",)


def test_a_disputed_cause_counts_as_a_symptom():
    experts = [Expert("a", {("x", "t"): 1, ("c", "t"): 1}), Expert("b", {("t", "x"): 1})]
    precedence = declared_precedence("t", Constraints(), experts)
    assert precedence.inputs("ctx", [structure("xt ct")]) == {"c"}


def test_an_expert_cannot_lift_an_alarm_out_of_the_targets_tier():
    tiers = Constraints(tiers=((("c",), ("t", "x")),))
    precedence = declared_precedence("t", tiers, [Expert("a", {("x", "t"): 1, ("y", "t"): 1})])
    assert precedence.inputs("ctxyz", []) == {"c", "y"}


def test_learners_of_different_variables_and_any_number_of_jobs(log):
    learners = [learn(log, variables=["Trip", "Wear"]), learn(log, method="k2")]
    with workers(1):
        alone = validate(learners, "Trip", ["Wear"])
    with workers(3):
        assert validate(learners, "Trip", ["Wear"]) == alone


def test_impossible_rows_give_no_nan(log):
    certain = binary(Wear=((), [0.0]), Trip=(("Wear",), [0.0, 0.5]), Alarm=((), [0.5]))
    (scores,) = validate(fixed(certain, log), "Trip", ["Wear"]).learners
    assert scores.log_loss == scores.log_loss_sd == np.inf
    assert scores.mse == pytest.approx(1 - scores.accuracy)


def test_refusals(log):
    learner = fixed(UNIT, log)
    for arguments, said in [
        (([], "Trip"), "no learner"),
        ((UNIT, "Trip"), "not learned here"),
        ((learner, "Trap"), "did you mean `Trip`"),
        ((learner, "Trip", ["Trip"]), "from itself"),
        ((learner, "Trip", None, 1000), "too few for 1000 folds"),
        (([learner, fixed(UNIT, sample(UNIT, 600))], "Trip"), "different records"),
    ]:
        with pytest.raises(InputError, match=said):
            validate(*arguments)
