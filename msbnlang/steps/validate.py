"""`validate`: how well each of several learners predicts a target in rows that it never saw."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated

from msbnlang.diagnostics import counted, listing, refuse, warn
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.network import Network, Recipe
from msbnlang.model.results.evaluation import Validation
from msbnlang.model.text.chances import percent
from msbnlang.settings.kinds import SEED, Choice, Integer, ListOf, Text
from msbnlang.settings.references import NetworkReference, VariableName
from msbnlang.settings.step import Arguments, Setting, step

_VARIABLE = VariableName(of="learners")


def _check(arguments: Arguments) -> None:
    target = arguments["target"]
    if not arguments["learners"]:
        raise refuse(
            "there is no learner to validate", "name a `learn` or `fit` step in `learners`"
        )
    if target in (arguments["inputs"] or ()):
        raise refuse(f"`{target}` cannot be predicted from itself", "take it out of `inputs`")
    for position, learner in enumerate(arguments["learners"], start=1):
        if isinstance(learner, Network) and learner.recipe is None:
            message = (
                f"`{learner.name}` was not learned here, so it cannot be learned for each fold"
            )
            raise refuse(message, "name a `learn` or `fit` step instead")
        if learner.variables is not None and target not in learner.variables:
            raise refuse(f"learner {position} lacks `{target}`", "add it to its `variables`")


def _summary(result: Validation) -> Iterator[str]:
    split = f"{result.folds:,} folds{' by blocks' * result.by_blocks}"
    if result.period:
        split = (
            f"{' to '.join(result.period)}, {counted(result.folds, 'fold')} learned on their past"
        )
    yield (
        f"`{result.target}` in {counted(result.rows_scored, 'row')}, {split}, "
        f"predicted from {listing(result.inputs, most=4) or 'nothing'}"
        + f" (and {len(result.inputs_in_some_folds):,} more in some folds)"
        * bool(result.inputs_in_some_folds)
    )
    everyone = (*result.learners, result.base_rate)
    width = max(len(scores.learner) for scores in everyone)
    for scores in everyone:
        auc = "" if scores.auc is None else f"  AUC {scores.auc:.3f}"
        yield (
            f"{scores.learner:{width}}  MSE {scores.mse:.4f}  log loss {scores.log_loss:.4f}  "
            f"{percent(scores.accuracy, 3)} right{auc}"
        )
    yield result.verdict


def _description(learner: Network) -> str:
    learning = learner.learning
    if learning is None or learning.method == "em":
        arcs = "as written" if learner.written_arcs else "as given"
        return f"arcs {arcs}, with chances from the records"
    experts = f"and {counted(len(learning.experts), 'expert')}" if learning.experts else "alone"
    method = {"exsem": "Ex-SEM", "sem": "SEM", "k2": "K2"}[learning.method]
    if learning.score == "bic":
        method += " with the BIC score"
    return f"learned from the records {experts}, by {method}"


def _recipes(learners: Sequence[Network]) -> dict[str, Recipe]:
    """By name. In Python, networks may share one."""
    names = [learner.name for learner in learners]
    return {
        learner.name + f" {position}" * (names.count(learner.name) > 1): learner.recipe
        for position, learner in enumerate(learners, start=1)
        if learner.recipe
    }


@step(result="validate", summary=_summary, check=_check)
def validate(
    learners: Annotated[
        Sequence[Network], Setting(ListOf(NetworkReference()), "`learn` or `fit` steps to compare")
    ],
    target: Annotated[str, Setting(_VARIABLE, "the variable to predict")],
    inputs: Annotated[
        Sequence[str] | None,
        Setting(ListOf(_VARIABLE), "what to predict from (default: all that cannot be a symptom)"),
    ] = None,
    folds: Annotated[int, Setting(Integer(2, 10_000), "how many parts to hold out in turn")] = 10,
    seed: Annotated[int, Setting(SEED, "the same seed gives the same folds")] = 0,
    constraints: Annotated[
        Constraints | None,
        Setting(None, "tell causes from symptoms", declared=lambda spec: spec.constraints),
    ] = None,
    experts: Annotated[
        Sequence[Expert],
        Setting(None, "tell causes from symptoms", declared=lambda spec: (*spec.experts.values(),)),
    ] = (),
    split: Annotated[
        str,
        Setting(
            Choice(("auto", "time", "random")),
            "the future from the past, or folds by lot; `auto` is by `time` if there is one",
        ),
    ] = "auto",
    state: Annotated[
        str | None, Setting(Text(), "the target's state to rank (default: `yes`, or the rarest)")
    ] = None,
) -> Validation:
    """Would it have worked? Score learners on rows that they never saw, beside the base rate."""
    from msbnlang.evaluation.symptoms import declared_precedence
    from msbnlang.evaluation.validation import ValidationDesign, cross_validate

    written = (arc for learner in learners for arc in learner.written_arcs)
    precedence = declared_precedence(target, constraints or Constraints(), experts, written)
    design = ValidationDesign(
        target, state, precedence if inputs is None else inputs, split, folds, seed
    )
    result = cross_validate(_recipes(learners), [*map(_description, learners)], design)
    if inputs is None and not result.inputs:
        warn(
            f"any variable could be a symptom of `{target}`, so some folds predict it from nothing",
            "list what is known beforehand in `inputs`, or put it in an earlier tier with `tiers`",
        )
    return result
