"""Runs the cases and prints their tables. Set RSCRIPT to an Rscript that has bnlearn."""

from __future__ import annotations

import argparse
import re
import statistics
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import msbnlang
from benchmarks.harness import figure, print_setting, print_table
from benchmarks.learning.cases import JOBS, Case, log_likelihood, prepare
from benchmarks.learning.contenders import Timing, contend
from msbnlang.model.results.comparison import shd

LEAST_TIMEOUT_RATIO = 12
"""To our whole command, so that a peer's time-out always shows a tenfold lead."""


@dataclass(frozen=True)
class Score:
    timing: Timing
    shd: int | None = None
    likelihood: float | None = None

    def time(self, whole: bool = False) -> str:
        failure = self.timing.command.failure
        seconds = figure(self.timing.command.seconds if whole else self.timing.call_seconds)
        return f"> {seconds}" if failure == "timed out" else "failed" if failure else seconds


Scores = dict[Case, dict[str, Score]]


def run_job(job: str, options: argparse.Namespace) -> Scores:
    scores: Scores = {}
    for case in (case for case in JOBS[job].cases if re.search(options.only, str(case))):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            truth, held_out = prepare(case, folder, options.seed)
            timeout = options.timeout
            for tool, mode in JOBS[job].contenders:
                name = f"{tool} {mode}"
                if not re.search(options.tools, name):
                    continue
                score = Score(timing := contend(tool, mode, folder, timeout))
                if not timing.command.failure:
                    found = msbnlang.read(folder / "result.bif")
                    score = Score(timing, shd(found, truth), log_likelihood(found, held_out))
                if tool == "msbnlang":
                    timeout = max(timeout, LEAST_TIMEOUT_RATIO * timing.command.seconds)
                print(f"{case}: {name}: {timing.command.failure or score.time()}", file=sys.stderr)
                scores.setdefault(case, {})[name] = score
    return scores


def print_times(scores: Scores, whole: bool) -> None:
    def cell(score: Score) -> str:
        memory = f" / {score.timing.command.peak_mb:.0f}"
        return score.time(whole) + (memory if whole and score.shd is not None else "")

    print("Whole command, seconds / peak MB:\n" if whole else "Warm call, seconds:\n")
    print_table(
        {"case": case}
        | {name: cell(score) for name, score in row.items()}
        | ({} if whole else {"speed-up": speed_up(row)})
        for case, row in scores.items()
    )


def speed_up(row: dict[str, Score]) -> float | None:
    """Of our last mode over the fastest peer that finished. MIIC is no rival to hill climbing."""
    times = {n: s.timing.call_seconds for n, s in row.items() if s.shd is not None}
    ours = [seconds for name, seconds in times.items() if "msbnlang" in name]
    peers = [seconds for name, seconds in times.items() if not re.search("msbnlang|MIIC", name)]
    return min(peers) / ours[-1] if ours and peers else None


def print_quality(scores: Scores) -> None:
    print("SHD / held-out log-likelihood per row:\n")
    print_table(
        {"case": case}
        | {n: "" if s.shd is None else f"{s.shd} / {s.likelihood:.3f}" for n, s in row.items()}
        for case, row in scores.items()
    )
    wins, large = [], []
    for case, row in scores.items():
        ours = next(iter(row.values()))
        peers = [s for name, s in row.items() if "msbnlang" not in name and s.shd is not None]
        if peers and ours.shd is not None:
            best_shd = min(score.shd for score in peers)
            best_fit = max(score.likelihood for score in peers)
            wins.append((ours.shd <= best_shd, round(ours.likelihood, 3) >= round(best_fit, 3)))
            large += [ours.shd / best_shd] if case.rows >= 5000 and best_shd else []
    print(
        f"At least as good as the best peer, of {len(wins)} cases that one finished: "
        f"SHD {sum(s for s, _ in wins)}, likelihood {sum(f for _, f in wins)}, "
        f"both {sum(map(all, wins))}."
    )
    if large:
        print(f"From 5,000 rows up, our SHD averages {statistics.fmean(large):.2f} of theirs.")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=f"any of {', '.join(JOBS)}")
    parser.add_argument("--only", default="", help="a pattern that the case must match")
    parser.add_argument("--tools", default="", help="a pattern that tool and mode must match")
    parser.add_argument("--timeout", type=float, default=30, help="seconds for each peer's run")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", msbnlang.InputWarning)
    print_setting("pyagrum", "pgmpy")
    for job in options.jobs:
        scores = run_job(job, options)
        print(f"### {job}\n")
        print_times(scores, whole=False)
        print_times(scores, whole=True)
        print_quality(scores)


main()
