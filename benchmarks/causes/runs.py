"""From the command line to synthetic logs, and from a log to its network."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

import msbnlang
from benchmarks.causes.logs import KINDS, Log
from msbnlang.diagnostics import recording_warnings
from msbnlang.model.beliefs import Constraints
from msbnlang.model.network import Network
from msbnlang.model.table import Table

FAILURE = {"Trip": "yes"}


def table_of(log: Log) -> Table:
    """With fresh failures and holes at each call."""
    frame = log.frame()
    kinds = {
        name: "measured" if frame[name].dtype.kind == "f" else ["no", "yes"]
        for name in frame.columns.difference(["Date", "Unit"])
    }
    with recording_warnings():
        return msbnlang.data(frame, kinds, time="Date", group="Unit" if log.units > 1 else None)


def learner_of(log: Log) -> Callable[[], Network]:
    """As the spec that `msbnc init` writes would, with the failure in the last tier."""
    table = table_of(log)
    others = tuple(name for name in table.variables if name not in FAILURE)
    constraints = Constraints(tiers=((others, tuple(FAILURE)),) if log.tiers else ())
    return partial(msbnlang.learn, table, failure=FAILURE, constraints=constraints)


def learned(log: Log) -> Network:
    with recording_warnings():
        return learner_of(log)()


def logs(kind: str, runs: int, seed: int) -> Iterator[Log]:
    for run in range(runs):
        yield KINDS[kind].make(np.random.default_rng([seed, run, *kind.encode()]))


def options(description: str | None, kinds: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("kinds", nargs="*", default=kinds)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()
