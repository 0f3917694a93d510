"""What each number in `learning/tuning.py` buys: it is switched off or moved, one at a time.

Prints the change in wrong arcs, in KL and in CPU time on the samples where the number matters,
with the standard error of the first two. Only `hubs` has a network that the benchmark marks †.
`timed.py` says what the two measure on records with a time.
"""

from __future__ import annotations

import argparse
import re
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

import msbnlang
from benchmarks.experts import PANELS, fixed_network, random_network
from benchmarks.harness import print_table
from benchmarks.learning import timed
from benchmarks.learning.cases import log_likelihood
from msbnlang.inference.engine import CompiledNetwork
from msbnlang.learning import tuning
from msbnlang.learning.families.additive import terms
from msbnlang.model.beliefs import Expert
from msbnlang.model.network import Network, Node
from msbnlang.model.results.comparison import changes, shd
from msbnlang.model.table import MISSING, Table
from msbnlang.model.variable import Variable

NEVER = 1e15


class Case(NamedTuple):
    network: str
    rows: int
    missing: float = 0.0
    job: str = "learn"
    """Or `start` (from some true arcs), `fit`, `hidden` (one column blank), `timed` or a panel."""


SUITES = {
    "complete": [
        *(Case("alarm", 300), Case("alarm", 5000), Case("insurance", 1000), Case("sachs", 300)),
        *(Case("hepar2", 3000), Case("water", 2000), Case("random30", 365), Case("barley", 2000)),
    ],
    "ample": [Case("alarm", 5000), Case("hepar2", 10_000), Case("random60", 5000)],
    "hubs": [Case("pathfinder", 2000)],
    "holes": [
        *(Case("sachs", 1000, 0.3), Case("alarm", 500, 0.1), Case("alarm", 3000, 0.35)),
        *(Case("insurance", 5000, 0.2), Case("random30", 365, 0.1), Case("plant", 365, 0.05)),
    ],
    "noise": [Case("unrelated", 1000, 0.5), Case("unrelated", 10_000, 0.4)],
    "graded": [Case("graded", 30, 0, "fit"), Case("graded", 100, 0, "fit")],
    "started": [Case("plant", 365, 0.05, "start"), Case("alarm", 1000, 0.05, "start")],
    "wide": [Case("random150", 500), Case("andes", 1000)],
    "long": [Case("alarm", 60_000, 0.1), Case("random20", 70_000, 0.3)],
    "repeats": [
        Case("random7", 300_000, 0.4),
        Case("asia", 100_000, 0.3),
        Case("sachs", 20_000, 0.4),
    ],
    "tables": [
        *(Case("alarm", 300, 0.1, "fit"), Case("insurance", 500, 0, "fit")),
        *(Case("sachs", 200, 0.4, "fit"), Case("water", 300, 0.3, "fit")),
        Case("barley", 500, 0.1, "fit"),
    ],
    "hidden": [Case("sachs", 500, 0, "hidden"), Case("alarm", 500, 0, "hidden")],
    "experts": [
        Case(network, 200, 0, panel)
        for network in ("plant", "insurance")
        for panel in ("good", "noisy", "partial", "mixed", "echoing", "colluding", "handful")
    ],
    **{
        name: [Case(kind, 0, job="timed") for kind in kinds] for name, kinds in timed.SUITES.items()
    },
}

MOVES: dict[str, tuple[str, Any]] = {
    "SHARP_STRENGTH": ("complete", 8.0),
    "MILD_STRENGTH": ("complete", 1.0),
    "MOST_STEPS": ("holes", 1),
    "RESTARTS": ("complete", 0),
    "RESTARTS_WITH_HOLES": ("holes", 0),
    "ANNEALED_RESTARTS": ("holes", 0),
    "MOST_PERTURBED": ("ample", 1),
    "RESTART_EFFORT": ("hubs", NEVER),
    "RESTART_EFFORT_PER_ROW": ("long", 0),
    "CANDIDATES": ("wide", 1000),
    "DRAWS_WANTED": ("holes", 1),
    "MOST_DRAWS": ("holes", 2),
    "MOST_DRAWN": ("repeats", 2**13),
    "NOISE_PER_VARIABLE": ("holes", 0),
    "FEW_HOLES": ("holes", 1),
    "FEW_HOLES_WITH_START": ("started", 0),
    "MOST_POWER": ("holes", 1),
    "ANNEALING_EXPONENT": ("holes", 2),
    "PRUNING_EXPONENT": ("noise", -1),
    "ANNEALED_PARENTS": ("holes", 6),
    "ROWS_THAT_SEE_NO_ERROR": ("repeats", NEVER),
    "MOST_STOCHASTIC_STEPS": ("repeats", 100),
    "MOST_ROWS_UNPILOTED": ("long", NEVER),
    "PILOT_SHARE": ("long", 0.03),
    "ROUGH_TOLERANCE": ("holes", 1e-6),
    "FINE_TOLERANCE": ("tables", 5e-5),
    "MANY_CELLS": ("tables", 1),
    "SAMPLED_STEPS": ("tables", 2),
    "SAMPLED_STEPS_AFTER_SEARCH": ("holes", 16),
    "MOST_WORK": ("tables", 5e6),
    "MOST_WORK_AFTER_SEARCH": ("holes", 2e8),
    "MOST_WORK_IF_UNSEEN": ("hidden", 0),
    "RANDOM_STARTS": ("hidden", 1),
    "TRIAL_STEPS": ("hidden", 2),
    "BALANCING_STEPS": ("tables", 0),
    "POOL_STRENGTH": ("tables", 8.0),
    "STRENGTH_PRECISION": ("tables", 0),
    "THIN_ROW": ("graded", 0),
    "FAMILY_CANDIDATES": ("wide", 1000),
    "LEAST_LOG_FACTOR": ("experts", -30),
    "MOST_LOG_FACTOR": ("experts", 30),
    "PRIOR_ARCS": ("experts", 0.1),
    "VOTE_WEIGHT": ("experts", 1),
    "DIRECTION_SKILL": ("experts", 0),
    "CONVINCING": ("experts", (1e3, 2e3)),
    "COPIES": ("experts", (2, 3)),
    "ECHOES": ("experts", (2, 3)),
    "DOUBT_OF_UNSECONDED": ("experts", 0),
    "LONE_NEIGHBOUR": ("symptoms", 0),
    "MOST_AGE_CUTS": ("lives", 4),
    "CURVE_TOLERANCE": ("lives", 0.04),
    "WIDEST_STATE": ("pipes", 1),
    "GRADED_CUTS": ("cuts", 1),
    "NEAR_LAGS": ("series", 1),
    "LOG_ODDS_VARIANCE": ("cuts", 0.5),
    "MOST_SCREENED_CELLS": ("series", 8),
    "SYMPTOM_FAILURES": ("rare", 1),
    "SYMPTOM_SPAN": ("symptoms", 100),
    "SYMPTOM_OVERLAP": ("symptoms", 0),
    "FEWEST_QUANTILES": ("cuts", 12),
    "MOST_QUANTILES": ("pipes", 48),
    "FEWEST_ROWS_CUT_OFF": ("rare", 1),
    "LEAST_SHARE_CUT_OFF": ("cuts", 0.05),
    "FEWEST_ASSETS_CUT_OFF": ("pipes", 0),
    "INDEPENDENT_CUTS": ("rare", 1),
    "MOST_ROUNDNESS": ("cuts", 1),
    "CUT_ODDS": ("rare", 5),
    "MOST_CUTS_FOR_FAILURE": ("cuts", 1),
    "MOST_CUTS_FOR_NEIGHBOURS": ("sensors", 12),
    "MOST_NEIGHBOURS": ("sensors", 0),
    "CLEAR_MEMORY": ("sensors", NEVER),
    "SAME_AGE_CORRELATION": ("pipes", -1),
    "CONTEXT_GAIN": ("sensors", NEVER),
    "LAG_MARGIN": ("series", -3),
    "LEAST_LAG_GAIN": ("series", -3),
    "DEGREES_OF_FREEDOM": ("rare", 300),
    "LEAST_SAMPLE": ("pipes", NEVER),
    "CROWDED_PARENTS": ("sensors", 99),
    "LASTING_LOG_ODDS": ("spells", NEVER),
    "CLEAR_LEAD": ("spells", 0),
    "TERM_MARGIN": ("rare", 0),
    "NOISY_OR_COST": ("rare", 0),
    "MOST_ASSETS": ("context", 20),
    "ROWS_PER_ASSET": ("context", 50),
    "BETWEEN_SPREAD": ("context", 0.01),
    "SMOOTH_MEANS": ("spells", -1),
    "LEAST_WITHIN": ("context", 0),
    "SPREAD": ("rare", 0.5),
    "CONTEXT_SPREAD": ("context", 0.2),
    "WAVES": ("context", ((5, 2.0),)),
    "CONTEXT_COST": ("context", 6),
    "NO_LAG_CHANCE": ("spells", 0.125),
    "PAIR_COST": ("rare", 0),
    "MOST_PAIRED": ("pairs", 8),
    "MOST_CARRIED_PARENTS": ("pipes", 16),
}

_fixed_network = cache(fixed_network)


def network_named(name: str, random: np.random.Generator) -> Network:
    if name == "unrelated":
        flags = [Variable(f"V{number}", ("no", "yes")) for number in range(20)]
        return Network({flag.name: Node(flag, (), np.array([[0.8, 0.2]])) for flag in flags})
    if name == "graded":
        level = Variable("Level", tuple("abcdefgh"), cuts=tuple(range(7)))
        risks = 1 / (1 + np.exp(4 - np.arange(8)))
        shares = random.dirichlet(np.ones(8), 1) ** 2
        trip = Node(
            Variable("Trip", ("no", "yes")), ("Level",), np.column_stack([1 - risks, risks])
        )
        return Network({"Level": Node(level, (), shares / shares.sum()), "Trip": trip})
    return _fixed_network(name) or random_network(int(name.removeprefix("random")), random)


@cache
def trial(case: Case, seed: int) -> tuple[Callable[[], Network], Network, Table]:
    """The call, the true network, and complete held-out rows."""
    random = np.random.default_rng(seed)
    truth = network_named(case.network, random)
    records = msbnlang.sample(truth, rows=case.rows, missing=case.missing, seed=seed)
    held_out = msbnlang.sample(truth, rows=500 if case.job == "hidden" else 4000, seed=seed + 1000)
    if case.job in ("fit", "hidden"):
        nodes = {name: Node(node.variable, node.parents) for name, node in truth.nodes.items()}
        if case.job == "hidden":
            parents = [parent for parent, _ in truth.arcs]
            hub = list(records.variables).index(max(parents, key=parents.count))
            is_hub = np.arange(len(nodes)) == hub
            records, held_out = (
                replace(table, codes=np.where(is_hub, np.int16(MISSING), table.codes))
                for table in (records, held_out)
            )
        return partial(msbnlang.fit, Network(nodes), records), truth, held_out
    if case.job == "start":
        start = Network(
            {name: Node(one.variable, one.parents[:1]) for name, one in truth.nodes.items()}
        )
        return partial(msbnlang.learn, records, start=start, seed=seed), truth, held_out
    panel = PANELS[case.job](truth, random) if case.job in PANELS else []
    experts = [Expert(f"e{at}", **beliefs) for at, beliefs in enumerate(panel)]
    return partial(msbnlang.learn, records, experts=experts, seed=seed), truth, held_out


def measure(case: Case, seed: int) -> tuple[float, float, float]:
    if case.job == "timed":
        return timed.measure(case.network, seed)
    call, truth, held_out = trial(case, seed)
    started = time.thread_time()
    found = call()
    seconds, gap = time.thread_time() - started, changes(found, truth)
    wrong = len(gap.added + gap.deleted + gap.reversed) if case.job in PANELS else shd(found, truth)
    return wrong, _fit_to(truth, held_out) - _fit_to(found, held_out), seconds


_remembered = cache(measure)


def _fit_to(network: Network, records: Table) -> float:
    if records.codes.min() > MISSING and all(n.table is not None for n in network.nodes.values()):
        return log_likelihood(network, records)
    return float(CompiledNetwork(network).log_likelihoods(records.codes).mean())


@contextmanager
def _moved(name: str, value: Any) -> Iterator[None]:
    def forget() -> None:
        for basis in (terms.graded, terms.unordered, terms.context_terms):
            basis.cache_clear()

    with mock.patch.object(tuning, name, value):
        forget()
        yield
    forget()


def measure_move(name: str, seeds: range) -> np.ndarray:
    """(usual or moved, cases, seeds, measures)"""
    suite, value = MOVES[name]
    for case in SUITES[suite]:
        measure(case, seeds[0])  # Loads the kernels.
    results = []
    for case, seed in product(SUITES[suite], seeds):
        usual = (_remembered if case.job == "timed" else measure)(case, seed)
        with _moved(name, value):
            results.append((usual, measure(case, seed)))
    return np.moveaxis(np.reshape(results, (-1, len(seeds), 2, 3)), 2, 0)


def compare(usual: np.ndarray, moved: np.ndarray) -> dict[str, str]:
    """Each case counts alike, so differences are taken relative to its usual mean."""
    scale = np.maximum(usual.mean(axis=1, keepdims=True), [1, 1e-4, 0])
    differences = ((moved - usual) / scale).mean(axis=0)
    means, errors = differences.mean(axis=0), differences.std(axis=0, ddof=1) / len(usual[0]) ** 0.5
    times = np.median(moved[..., 2] / usual[..., 2], axis=1)
    return {
        "wrong arcs": f"{means[0]:+.0%} ± {errors[0]:.0%}",
        "KL": f"{means[1]:+.1%} ± {errors[1]:.1%}",
        "time": f"{np.exp(np.log(times).mean()):.2f}x",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that the name or suite must match")
    parser.add_argument("--repeats", type=int, default=6)
    parser.add_argument("--seed", type=int, default=100, help="that of the first repeat")
    options = parser.parse_args()
    warnings.simplefilter("ignore", msbnlang.InputWarning)
    seeds = range(options.seed, options.seed + options.repeats)
    rows = []
    for name, (suite, value) in MOVES.items():
        if re.search(options.only, f"{name} {suite}"):
            move = f"{getattr(tuning, name)} to {'no limit' if value == NEVER else value}"
            rows.append(
                {"number": name, "moved": move, "samples": suite}
                | compare(*measure_move(name, seeds))
            )
    print_table(rows)


if __name__ == "__main__":
    main()
