"""`experiment`: a grid of trials in which each method learns a known network back."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import fmean
from typing import Annotated, Any

from msbnlang import limits
from msbnlang.diagnostics import counted, listing, refuse
from msbnlang.model.network import Network
from msbnlang.model.results.evaluation import Experiment
from msbnlang.model.table import Table
from msbnlang.settings.kinds import SEED, Choice, Integer, ListOf, Number
from msbnlang.settings.references import NetworkReference
from msbnlang.settings.step import Arguments, Setting, step
from msbnlang.steps.learn import learn

_METHODS = ("exsem", "sem", "k2")
_AXES = ("sizes", "rows", "missing", "noise", "methods")
_SIZES = (9, 12, 15)
_SHARES = ListOf(Number(0, 1))


def _as_in_learn(name: str) -> Setting:
    return replace(learn.settings[name], help=f"as in `learn`: {learn.settings[name].help}")


def _learn(table: Table, **settings: Any) -> Network:
    """A step does not pickle; this function does."""
    return learn(table, **settings)


def _check(arguments: Arguments) -> None:
    truth = arguments["network"]
    if truth and arguments["sizes"] is not None:
        raise refuse("a `network` has one size", "leave out `sizes`, or `network` for random ones")
    variables = (truth.variables or {}) if truth else {}
    if hidden := [name for name, variable in variables.items() if variable.hidden]:
        message = f"the true network has hidden variables ({listing(hidden)})"
        raise refuse(message, "declare them without `hidden`, so that they are sampled")
    sizes = (
        (len(variables),) if truth else _SIZES if arguments["sizes"] is None else arguments["sizes"]
    )
    axes = {name: arguments[name] for name in _AXES} | {"sizes": sizes}
    for name, values in axes.items():
        if not values or len(set(values)) < len(values):
            raise refuse(f"`{name}` must list one or more different values")
    trials = math.prod(map(len, axes.values())) * arguments["repeats"]
    limits.TRIALS.enforce(trials, "this grid", "shorten a list, or lower `repeats`")
    limits.LEARNED_VARIABLES.enforce(max(sizes), "the largest network")
    limits.RECORD_CELLS.enforce(max(sizes) * max(axes["rows"]), "the largest sample")


def _summary(result: Experiment) -> Iterator[str]:
    methods = list(dict.fromkeys(cell.method for cell in result.cells))
    points = counted(len(result.cells) // len(methods), "point")
    yield f"means over {points} of the grid, with {counted(result.repeats, 'repeat')} each:"
    for method in methods:
        cells = [cell for cell in result.cells if cell.method == method]
        yield (
            f"{method:5}  {fmean(cell.difference for cell in cells):.1f} wrong arcs  "
            f"SHD {fmean(cell.shd for cell in cells):.1f}  KL {fmean(c.kl for c in cells):.4f}"
        )


@step(result="experiment", summary=_summary, check=_check)
def experiment(
    sizes: Annotated[
        Sequence[int] | None,
        Setting(ListOf(Integer(2)), "variables in the random true networks (default: 9, 12, 15)"),
    ] = None,
    rows: Annotated[
        Sequence[int], Setting(ListOf(Integer(1, limits.ROWS.most)), "rows to learn from")
    ] = (200, 600, 1000),
    missing: Annotated[Sequence[float], Setting(_SHARES, "the share of blank cells")] = (0.1,),
    noise: Annotated[
        Sequence[float], Setting(_SHARES, "the share of arcs that an expert has wrong, and invents")
    ] = (0.2,),
    methods: Annotated[
        Sequence[str], Setting(ListOf(Choice(_METHODS)), "what to compare")
    ] = _METHODS,
    repeats: Annotated[int, Setting(Integer(1), "trials at each point of the grid")] = 5,
    experts: Annotated[int, Setting(Integer(0, 1000), "how many simulated experts")] = 4,
    network: Annotated[
        Network | None,
        Setting(NetworkReference(needs_tables=True), "the true network, in place of random ones"),
    ] = None,
    states: Annotated[int, Setting(Integer(2, 20), "of each variable of a random network")] = 2,
    max_parents: Annotated[int, Setting(Integer(1, 20), "in a random network")] = 3,
    start: Annotated[
        str, Setting(Choice(("current", "empty")), "start from one more noisy graph, or from none")
    ] = "current",
    order: Annotated[
        str, Setting(Choice(("current", "truth", "random")), "which graph gives K2 its order")
    ] = "current",
    alpha: Annotated[float | str | None, _as_in_learn("alpha")] = None,
    search: Annotated[str | None, _as_in_learn("search")] = None,
    score: Annotated[str | None, _as_in_learn("score")] = None,
    seed: Annotated[int, Setting(SEED, "the same seed gives the same trials")] = 0,
) -> Experiment:
    """Compare learning methods on a grid of sizes, rows and expert noise, as Leu and Bui did."""
    from msbnlang.evaluation.trials import GridPoint, TrialDesign, run_experiment

    learner = partial(_learn, alpha=alpha, search=search, score=score)
    design = TrialDesign(
        learner, methods, network, states, max_parents, experts, start, order, seed
    )
    grid = product([len(network.nodes)] if network else sizes or _SIZES, rows, missing, noise)
    return run_experiment(design, [GridPoint(*values) for values in grid], repeats)
