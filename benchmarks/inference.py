"""All marginals, beside pyAgrum and pgmpy: `python -m benchmarks.inference [--only NAME...]`.

A time is that of a warm Python call on a network already in memory, compilation included:
only the numbering of its variables is kept between calls, as a peer's own model is. Each
engine runs each job in a process of its own, whose peak memory includes its imports. A time
marked `~` is scaled up from as many cases, or for pgmpy targets, as fit in a second. For a single
query of under 1 s, pyAgrum gets the better of one thread and one a core.

A peer has a cap on memory, a time-out for each job, and another for building its own model of the
network, which is not timed. pgmpy is slow to import, so it runs only where it can be the fastest.
"""

from __future__ import annotations

import argparse
import logging
import math
import multiprocessing
import os
import resource
import signal
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any, TypeVar

import numpy as np

import msbnlang
from benchmarks.harness import (
    figure,
    isolated,
    print_setting,
    print_table,
    print_verdict,
    public_network,
    time_call,
)
from msbnlang.model.network import Network
from msbnlang.model.table import MISSING, Table

PUBLIC = (
    *("alarm", "hepar2", "win95pts", "andes", "pigs", "pathfinder", "water", "mildew", "barley"),
    *("diabetes", "link", "munin1", "munin2", "munin3", "munin4", "munin"),
)
SUBNETS = {"msbn-1k": 110, "msbn-3k": 330, "msbn-10k": 1_100, "msbn-100k": 11_000}
BATCHES = {
    "insurance": (0.9,),
    "alarm": (0.3, 0.9),
    "hepar2": (0.5,),
    "win95pts": (0.5,),
    "andes": (0.5, 0.9),
}
"""The shares of cells that are observed."""
PEERS = {"pyagrum": ("LazyPropagation", "ShaferShenoy"), "pgmpy": ("pgmpy",)}
WITH_PGMPY = ("alarm", "water", "barley", "link", "munin1")
CASES = 10_000
MEMORY_CAP = 6 * 2**30
BUDGET = 0.15
REPEATS = 100
CORES = os.cpu_count() or 1

T = TypeVar("T")
Outcome = dict[str, Any] | str
"""A timing's fields, or why there is none."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    marginals: np.ndarray
    """Those of the first case, or as many of them as were computed."""
    scaled: bool = False
    peak_mb: float = math.nan


def evidence_in(table: Table, row: int) -> dict[str, int]:
    codes = zip(table.variables, table.codes[row].tolist(), strict=True)
    return {name: code for name, code in codes if code != MISSING}


def states_in(network: Network, table: Table) -> dict[str, str]:
    return {v: network.variables[v].states[code] for v, code in evidence_in(table, 0).items()}


def timed(call: Callable[[], T]) -> tuple[float, T]:
    return time_call(call, BUDGET, REPEATS, warm=True)


def run_ours(network: Network, table: Table) -> Outcome:
    if len(table) > 1:
        msbnlang.query(network, cases=table.take(np.arange(16)))
        seconds, answer = timed(lambda: msbnlang.query(network, cases=table))
        return vars(Timing(seconds, answer.cases[0].probabilities))
    given = states_in(network, table)
    msbnlang.query(network)  # Loads the kernels, and checks the unpickled network.
    seconds, marginals = timed(lambda: msbnlang.query(network, given=given).marginals)
    return vars(Timing(seconds, np.array([p for one in marginals.values() for p in one.values()])))


def run_pyagrum(engine: str, model: Any, network: Network, table: Table) -> Timing:
    import pyagrum

    is_lazy = engine == "LazyPropagation"
    compile_model = pyagrum.LazyPropagation if is_lazy else pyagrum.ShaferShenoyInference

    def marginals(inference: Any, row: int) -> list[Any]:
        inference.setEvidence(evidence_in(table, row))
        inference.makeInference()
        signal.alarm(0)  # The time-out is for one call, not for its repeats.
        return [inference.posterior(name).toarray() for name in network.nodes]

    if len(table) > 1:
        pyagrum.setNumberOfThreads(1)
        inference = compile_model(model)
        seconds, results = for_a_second(lambda row: marginals(inference, row), range(len(table)))
        return Timing(seconds, np.concatenate(results[0]), len(results) < len(table))

    def on(threads: int) -> Timing:
        pyagrum.setNumberOfThreads(threads)
        seconds, found = timed(lambda: marginals(compile_model(model), 0))
        return Timing(seconds, np.concatenate(found))

    alone = on(1)
    # With a core busy elsewhere, its threads can take thirty times as long as one.
    threaded = forked(partial(on, CORES), 1) if alone.seconds < 1 else alone
    return alone if isinstance(threaded, str) or alone.seconds < threaded.seconds else threaded


def run_pgmpy(_: str, model: Any, network: Network, table: Table) -> Timing:
    from pgmpy.inference import VariableElimination

    logging.disable(logging.WARNING)
    inference, given = VariableElimination(model), states_in(network, table)

    def marginal(name: str) -> Any:
        if name in given:
            return [float(state == given[name]) for state in network.variables[name].states]
        return inference.query([name], given, show_progress=False).values

    seconds, results = for_a_second(marginal, list(network.nodes))
    scaled = len(table) > 1 or len(results) < len(network.nodes)
    return Timing(seconds * len(table), np.concatenate(results), scaled)


def for_a_second(call: Callable[[Any], Any], items: Sequence[Any]) -> tuple[float, list[Any]]:
    """The time that all the items would take, and the results of those that were done."""
    call(items[0])
    results: list[Any] = []
    started = time.perf_counter()
    while len(results) < len(items) and time.perf_counter() - started < 1:
        results.append(call(items[len(results)]))
    return (time.perf_counter() - started) * len(items) / len(results), results


def forked(job: Callable[[], T], seconds: int) -> T | str:
    """A job's result or failure, from a copy of this process. It may call off its own alarm."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run() -> None:
        # With no handler the alarm ends the process, even inside a peer's C++.
        signal.alarm(seconds)
        try:
            sender.send(job())
        except Exception as error:
            is_memory = isinstance(error, MemoryError) or "alloc" in str(error)
            sender.send(f"> {MEMORY_CAP >> 30} GB" if is_memory else type(error).__name__)

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    sender.close()
    try:
        result: T | str = receiver.recv()
    except EOFError:
        child.join()
        return f"> {seconds} s" if child.exitcode == -signal.SIGALRM else "crashed"
    child.join()
    return result


def run_peer(
    library: str, network: Network, tables: Sequence[Table], timeout: int
) -> dict[str, list[Outcome]] | str:
    """Each of the library's engines on each table, or why it has no model of the network."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    import_module("pgmpy.inference" if library == "pgmpy" else library)
    run = run_pgmpy if library == "pgmpy" else run_pyagrum

    def every_job() -> dict[str, list[Outcome]]:
        model = getattr(msbnlang, f"to_{library}")(network)
        signal.alarm(0)

        def job(engine: str, table: Table) -> dict[str, Any]:
            timing = run(engine, model, network, table)
            peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            return vars(timing) | {"peak_mb": peak_kb / 1024}

        return {
            engine: [forked(partial(job, engine, table), timeout) for table in tables]
            for engine in PEERS[library]
        }

    return forked(every_job, 3 * timeout)


def compare(
    name: str, network: Network, rows: int, shares: Sequence[float], options: Any
) -> list[dict[str, Any]]:
    """A line for each share observed. The evidence is drawn from the network, so it is possible."""
    tables = [msbnlang.sample(network, rows=rows, missing=1 - share) for share in shares]
    ours = [isolated(run_ours, network, table, timeout=120) for table in tables]
    outcomes = {"msbnlang": [p.failure or p.value | {"peak_mb": p.peak_mb} for p in ours]}
    for library in PEERS if options.all_peers or name in WITH_PGMPY else ["pyagrum"]:
        limit = options.timeout
        process = isolated(run_peer, library, network, tables, limit, timeout=60 + 20 * limit)
        if isinstance(found := process.failure or process.value, str):
            found = dict.fromkeys(PEERS[library], [f"building {found[:40]}"] * len(tables))
        outcomes |= found
    return [
        {"network": name, "variables": len(network.nodes), "observed": f"{share:.0%}"}
        | cells({engine: each[index] for engine, each in outcomes.items()}, options.timeout)
        for index, share in enumerate(shares)
    ]


def cells(outcomes: dict[str, Outcome], timeout: int) -> dict[str, Any]:
    timings = {name: Timing(**each) for name, each in outcomes.items() if not isinstance(each, str)}
    line: dict[str, Any] = outcomes | {
        engine: f"{'~' * timing.scaled}{figure(timing.seconds)} s, {timing.peak_mb:,.0f} MB"
        for engine, timing in timings.items()
    }
    ours = timings.pop("msbnlang", None)
    line["seconds"] = ours.seconds if ours else math.inf
    if ours and timings:
        # A peer that was cut off might have finished just then, or sooner on every core.
        bounds = [timeout / CORES] * (f"> {timeout} s" in outcomes.values())
        line["speed-up"] = min([*bounds, *(t.seconds for t in timings.values())]) / ours.seconds
        gaps = (
            abs(t.marginals - ours.marginals[: len(t.marginals)]).max() for t in timings.values()
        )
        line["largest difference"] = f"{max(gaps):.0e}"
    return line


def networks(names: Sequence[str], only: Sequence[str] | None) -> Iterator[tuple[str, Network]]:
    for name in names:
        if name in (only or names):
            yield (
                name,
                msbnlang.generate(subnets=SUBNETS[name])
                if name in SUBNETS
                else msbnlang.read(public_network(name)),
            )


def report(title: str, lines: list[dict[str, Any]], target: int) -> None:
    """Where no peer finished there is no speed-up, so such a line counts in no mean."""
    if not lines:
        return
    print(f"\n{title}\n")
    engines = [
        engine
        for engine in chain(["msbnlang"], *PEERS.values())
        if any(engine in line for line in lines)
    ]
    columns = ["network", "variables", "observed", *engines, "speed-up", "largest difference"]
    print_table({column: line.get(column) for column in columns} for line in lines)
    print_verdict("an answer to each", all(line["seconds"] < math.inf for line in lines))
    if ratios := [line["speed-up"] for line in lines if "speed-up" in line]:
        mean, least = statistics.geometric_mean(ratios), min(ratios)
        claim = f"{target}x the fastest peer in the geometric mean, at {mean:.1f}x"
        print_verdict(claim, mean >= target)
        print_verdict(f"slower on none, the least being {least:.1f}x", least >= 1)


def report_growth(lines: list[dict[str, Any]]) -> None:
    by_network: dict[str, float] = defaultdict(float)
    for line in lines:
        by_network[line["network"]] += line["seconds"] / SUBNETS[line["network"]]
    if len(by_network) > 1:
        (smallest, first), *_, (largest, last) = by_network.items()
        claim = f"linear time: a subnet of {largest} costs {last / first:.1f}x one of {smallest}"
        print_verdict(claim, last < 2 * first)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        choices=sorted({*PUBLIC, *SUBNETS, *BATCHES}),
        help="just these networks",
    )
    parser.add_argument(
        "--timeout",
        type=int,
        default=4,
        help="seconds for a peer's job; building its model gets three times as long",
    )
    parser.add_argument("--all-peers", action="store_true", help="run pgmpy on every network")
    options = parser.parse_args()
    print_setting("pyagrum", "pgmpy")

    def singles(names: Sequence[str]) -> list[dict[str, Any]]:
        chosen = networks(names, options.only)
        return [line for named in chosen for line in compare(*named, 1, (0, 0.1), options)]

    report("Public networks", singles(PUBLIC), target=2)
    report("Generated MSBNs", generated := singles(list(SUBNETS)), target=2)
    report_growth(generated)
    batches = networks(list(BATCHES), options.only)
    lines = [
        line for name, net in batches for line in compare(name, net, CASES, BATCHES[name], options)
    ]
    report(f"{CASES:,} cases", lines, target=10)


if __name__ == "__main__":
    main()
