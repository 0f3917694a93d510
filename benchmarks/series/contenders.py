"""Each tool's links for a case, and the seconds that it took."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import numpy as np

import msbnlang
from benchmarks.harness import run_process, time_call
from benchmarks.series.cases import Case, Link


def links_of(network: msbnlang.Network) -> set[Link]:
    ends = ((network.variables[parent], network.variables[child]) for parent, child in network.arcs)
    return {
        (int(cause.plain_name[1:]), cause.lag, int(effect.name[1:]))
        for cause, effect in ends
        if not (effect.lag or cause.context)
    }


def ours(case: Case) -> tuple[float, set[Link]]:
    """With default settings, so it is not told how far back to look."""
    table = case.table
    seconds, network = time_call(lambda: msbnlang.learn(table), budget=0.5, most=3)
    return seconds, links_of(network)


def pcmci_plus(case: Case) -> tuple[float, set[Link]]:
    """With the G² test at its default level, 0.01."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.gsquared import Gsquared
    from tigramite.pcmci import PCMCI

    frame = DataFrame(case.codes.astype(np.int64), mask=case.codes < 0)
    started = time.perf_counter()
    search = PCMCI(frame, Gsquared(mask_type="xyz" if frame.mask[0].any() else None))
    graph = search.run_pcmciplus(tau_max=case.lags)["graph"]
    links = {(cause, lag, effect) for cause, effect, lag in np.argwhere(graph != "").tolist()}
    return time.perf_counter() - started, links


def bnlearn(case: Case, timeout: float) -> tuple[float, set[Link]] | None:
    """`hc`, or with holes `structural.em`, with no arc into the past. None if it timed out."""
    steps = len(case.codes)
    shifted = np.hstack([case.codes[case.lags - lag : steps - lag] for lag in range(case.lags + 1)])
    names = [f"V{at}_{lag}" for lag in range(case.lags + 1) for at in range(case.codes.shape[1])]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "shifted.csv"
        np.savetxt(path, shifted, "%d", ",", header=",".join(names), comments="")
        process = run_process(["Rscript", Path(__file__).with_name("bnlearn.R"), path], timeout)
    if process.failure == "timed out":
        return None
    assert not process.failure, process.failure
    seconds, *arcs = process.value.splitlines()
    ends = (arc.replace("V", "").replace("_", " ").split() for arc in arcs)
    return float(seconds), {(int(cause), int(lag), int(effect)) for cause, lag, effect, _ in ends}
