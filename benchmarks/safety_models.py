"""Whole Open-PSA models beside SCRAM: `python -m benchmarks.safety_models [JOB...]`.

`models` solves every top gate and sequence of the public examples, and checks SCRAM's values.
`reactor` does the same for the files of github.com/openpra-org/generic-pwr-model in `--reactor`.
`draws` takes 10,000 draws on the Aralia trees, each event given a lognormal with error factor 3.

Both read the files. Ours is a warm Python call, and SCRAM is its whole process. Where SCRAM is cut
off, the time-out stands for its time.
"""

from __future__ import annotations

import argparse
import csv
import math
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msbnlang
from benchmarks.fault_trees import BUDGET, FOLDER, TOP, scram
from benchmarks.harness import SHARED, print_setting, print_table, print_verdict, time_call
from msbnlang.diagnostics import InputError, recording_warnings
from msbnlang.inference.diagrams.fault_tree import FaultTree
from msbnlang.reliability.safety import with_safety_parts

MODELS = SHARED / "data" / "psa"
DRAWS = 10_000
DRAWN = ("chinese", "das9201", "isp9602", "baobab1", "edf9205", "baobab3", "das9601", "elf9601")
DRAWN += ("edfpa15p", "edf9202", "jbd9601", "edfpa15r")
LOGNORMAL = r'<lognormal-deviate>\1<float value="3"/><float value="0.95"/></lognormal-deviate>'


def solve(paths: Sequence[Path]) -> dict[str, float]:
    """What SCRAM reports: each sequence, and each gate that no fault tree uses."""
    network = msbnlang.read(paths)
    trees = network.safety.event_trees if network.safety else ()
    groups = network.safety.common_causes if network.safety else ()
    sequences = {path.sequence for tree in trees for path in tree.paths}
    gates = {name: node for name, node in network.nodes.items() if node.parents and "/" not in name}
    used = {parent for node in gates.values() for parent in node.parents}
    targets = sorted(sequences | gates.keys() - used - {group.name for group in groups})
    return {k: v["yes"] for k, v in msbnlang.query(network, targets=targets).marginals.items()}


def scram_report(paths: Sequence[Path], timeout: float, *options: object) -> tuple[float, Any]:
    """Its seconds and its report, which is None if it was cut off or failed."""
    usual = ("--bdd", "--probability", "true", "--ccf", "true", "--limit-order", 1)
    try:
        call = partial(scram, *usual, *options, *paths, timeout=timeout)
        seconds, report = time_call(call, BUDGET, warm=True)
    except subprocess.TimeoutExpired:
        return timeout, None
    except subprocess.CalledProcessError:
        return math.nan, None
    return seconds, ElementTree.fromstring(report)


def model_row(paths: Sequence[Path], stated: Mapping[str, float], timeout: float) -> dict[str, Any]:
    row: dict[str, Any] = {"model": " ".join(path.stem[:40] for path in paths)}
    try:
        seconds, found = time_call(partial(solve, paths), BUDGET)
    except InputError as refusal:
        return row | {"refused": refusal.diagnostics[0].message}
    row |= {"values": len(found), "msbnlang s": seconds}
    expected = dict(stated)
    if timeout:
        theirs, report = scram_report(paths, timeout)
        if not math.isnan(theirs):
            row["SCRAM s"] = f"> {theirs}" if report is None else theirs
            row["speed-up"] = theirs / seconds
        for initiator in () if report is None else report.iterfind(".//initiating-event"):
            for sequence in initiator:
                name = f"{initiator.get('name')}/{sequence.get('name')}"
                expected.setdefault(name, float(sequence.get("value")))
    if expected:
        others = [name for name in expected if name not in found]
        marginals = msbnlang.query(msbnlang.read(paths), targets=others).marginals
        found |= {name: marginal["yes"] for name, marginal in marginals.items()}
        agrees = all(math.isclose(found[k], value, rel_tol=5e-6) for k, value in expected.items())
        row["agrees"] = f"{'yes' if agrees else 'NO'}, on {len(expected)}"
    return row


def models(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    rows = csv.DictReader((MODELS / "scram.csv").read_text().splitlines())
    for files, own in groupby(rows, lambda row: row["files"]):
        exact = {r["name"]: float(r["value"]) for r in own if r["kind"] in ("gate", "sequence")}
        yield model_row([MODELS / name for name in files.split()], exact, options.timeout)


def reactor(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    for index, path in enumerate(sorted(options.reactor.glob("*.xml"))):
        yield model_row([path], {}, options.timeout * (index % options.every == 0))


def draws(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """`assess` is asked for everything, so SCRAM is asked for importances too.

    "draws alone" is the speed-up on what the draws add to each side's time.
    """
    with tempfile.TemporaryDirectory() as folder:
        for name in DRAWN:
            text = (FOLDER / f"{name}.xml").read_text()
            path = Path(folder, f"{name}.xml")
            path.write_text(re.sub(r'(<float value="[^"]*"\s*/>)', LOGNORMAL, text))
            seconds, result = time_call(partial(assess, path, DRAWS), BUDGET)
            row: dict[str, Any] = {"model": name, "msbnlang s": seconds}
            asked = ("--importance", "true", "--uncertainty", "true", "--num-trials", DRAWS)
            theirs, report = scram_report([path], options.timeout, *asked)
            row["SCRAM s"] = f"> {theirs}" if report is None else theirs
            row["speed-up"] = theirs / seconds
            if report is not None:
                ours_alone = time_call(draws_alone(path, result), BUDGET)[0]
                without = scram_report([path], options.timeout, *asked[:2])[0]
                row["draws alone"] = (theirs - without) / ours_alone
                gap = float(report.find(".//mean").get("value")) - result.uncertainty.mean
                error = result.uncertainty.standard_deviation * math.sqrt(2 / DRAWS)
                row["agrees"] = "yes" if abs(gap) < 4 * error else "NO"
            yield row


def assess(path: Path, count: int) -> Any:
    return msbnlang.assess(msbnlang.read(path), {TOP: "yes"}, bootstrap=count)


def draws_alone(path: Path, result: Any) -> Callable[[], object]:
    """Drawing and sweeping, on a diagram that is built already."""
    network = msbnlang.read(path)
    return partial(with_safety_parts, result, network, network, FaultTree(network), DRAWS, 0)


JOBS: Mapping[str, tuple[Callable[[argparse.Namespace], Iterator[dict[str, Any]]], int]] = {
    "models": (models, 2),
    "reactor": (reactor, 2),
    "draws": (draws, 10),
}
"""Each with the speed-up that is its target."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(JOBS)}; all by default")
    parser.add_argument("--reactor", type=Path, help="that repository's folder data/openpsa")
    parser.add_argument(
        "--every", type=int, default=12, help="SCRAM gets one reactor file in these"
    )
    parser.add_argument("--timeout", type=float, default=10, help="seconds for SCRAM")
    options = parser.parse_args()
    print_setting("oxidd")
    for name in options.jobs or [job for job in JOBS if job != "reactor" or options.reactor]:
        job, target = JOBS[name]
        with recording_warnings():
            rows = list(job(options))
        print(f"\n{name}\n")
        print_table(rows)
        solved = sum("refused" not in row for row in rows)
        checks = [row["agrees"].startswith("yes") for row in rows if "agrees" in row]
        print(f"\n{solved} of {len(rows)} solved.")
        if checks:
            print_verdict(f"agreement with SCRAM, on {sum(checks)} of {len(checks)}", all(checks))
        if ratios := [row["speed-up"] for row in rows if "speed-up" in row]:
            mean = statistics.geometric_mean(ratios)
            print_verdict(f"{target}x SCRAM in the geometric mean, at {mean:.1f}x", mean >= target)
        if alone := [row["draws alone"] for row in rows if row.get("draws alone", 0) > 0]:
            print(f"The draws alone: {statistics.geometric_mean(alone):.1f}x")


if __name__ == "__main__":
    main()
