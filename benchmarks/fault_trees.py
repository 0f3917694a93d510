"""The top-event probability of the Aralia fault trees, beside SCRAM.

Both read the file. Ours is a warm Python call, and SCRAM is its whole process, whose start-up is
listed apart. `--cut-sets` checks the counts of minimal cut sets instead, where SCRAM can list them.
"""

from __future__ import annotations

import argparse
import csv
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import msbnlang
from benchmarks.harness import (
    SHARED,
    isolated,
    print_setting,
    print_table,
    print_verdict,
    time_call,
)
from msbnlang.diagnostics import InputError

FOLDER = SHARED / "data" / "fault-trees"
TOP = "r1"
TIMEOUT = 60
BUDGET = 0.2
MOST_LISTED = 1_000_000


def ours(path: Path) -> tuple[float, float | None]:
    """Seconds, and the probability or None for a refusal."""

    def solve() -> float:
        return float(msbnlang.query(msbnlang.read(path), targets=[TOP]).marginals[TOP]["yes"])

    # A small tree loads the code, so that a slow one need not be solved twice.
    msbnlang.query(msbnlang.read(FOLDER / "chinese.xml"), targets=[TOP])
    started = time.perf_counter()
    try:
        return time_call(solve, BUDGET, warm=True)
    except InputError:
        return time.perf_counter() - started, None


def scram(*arguments: object, timeout: float = TIMEOUT) -> bytes:
    command = ["scram", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, timeout=timeout).stdout


def scram_seconds(path: Path) -> float:
    options = ("--bdd", "--probability", "true", "--limit-order", "1")
    return time_call(lambda: scram(*options, path), BUDGET, warm=True)[0]


def probability_row(path: Path, expected: float | None) -> dict[str, Any]:
    """SCRAM is not run on a tree for which it has no published answer."""
    process = isolated(ours, path, timeout=2 * TIMEOUT)
    seconds, found = process.value or (process.seconds, None)
    row = {"tree": path.stem, "msbnlang s": seconds, "peak MB": process.peak_mb}
    if found is None:
        return row | {"probability": process.failure or "refused"}
    row["probability"] = f"{found:.6g}"
    if expected:
        theirs = scram_seconds(path)
        row["agrees"] = "yes" if abs(found / expected - 1) < 5e-6 else "NO"
        row |= {"SCRAM s": theirs, "speed-up": theirs / seconds}
    return row


def cut_set_row(path: Path) -> dict[str, Any]:
    cut_sets = msbnlang.assess(msbnlang.read(path), {TOP: "yes"}).cut_sets
    row: dict[str, Any] = {"tree": path.stem, "msbnlang": cut_sets and cut_sets.count}
    if cut_sets and cut_sets.count <= MOST_LISTED:
        with tempfile.NamedTemporaryFile() as report:
            scram("--bdd", "--limit-order", 1000, "--no-indent", "-o", report.name, path)
            found = re.search(rb' products="(\d+)"', report.read(10_000))
        row["SCRAM"] = found and int(found[1])
        row["agrees"] = "yes" if row["SCRAM"] == cut_sets.count else "NO"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the names of the trees")
    parser.add_argument("--cut-sets", action="store_true")
    options = parser.parse_args()
    answers = csv.DictReader((FOLDER / "scram.csv").read_text().splitlines())
    expected = {row["tree"]: float(row["probability"]) for row in answers}
    paths = [path for path in sorted(FOLDER.glob("*.xml")) if re.search(options.only, path.stem)]
    print_setting("oxidd")
    if options.cut_sets:
        print_table(cut_set_row(path) for path in paths if path.stem in expected)
        return
    rows = [probability_row(path, expected.get(path.stem)) for path in paths]
    print_table(rows)
    print_verdicts([row for row in rows if row["tree"] in expected])


def print_verdicts(rows: list[dict[str, Any]]) -> None:
    """For the trees that SCRAM solves."""
    ratios = {row["tree"]: row["speed-up"] for row in rows if "speed-up" in row}
    if not ratios:
        return
    agreeing = sum(row.get("agrees") == "yes" for row in rows)
    print_verdict(f"agreement with SCRAM, on {agreeing} of {len(rows)}", agreeing == len(rows))
    longest = max(row["msbnlang s"] for row in rows)
    print_verdict(f"each within a minute, the longest in {longest:.1f} s", longest < 60)
    mean = statistics.geometric_mean(ratios.values())
    print_verdict(f"2x SCRAM in the geometric mean, at {mean:.1f}x", mean >= 2)
    slower = [f"{tree} ({ratio:.1f}x)" for tree, ratio in ratios.items() if ratio < 1]
    print(f"\nSlower than SCRAM: {', '.join(slower) or 'none'}.")
    print(f"SCRAM's start-up alone: {time_call(lambda: scram('--version'))[0]:.3f} s")


if __name__ == "__main__":
    main()
