"""Wrong links and time on random series, and false links among unrelated slow ones.

python -m benchmarks.series [--sizes 10 20 50 100] [--repeats 3] [--timeout 600]
"""

from __future__ import annotations

import argparse
from itertools import product
from statistics import mean
from typing import Any

import msbnlang
from benchmarks.harness import isolated, print_setting, print_table, print_verdict
from benchmarks.series import contenders
from benchmarks.series.cases import Case, random_series, slow_series

PEERS = ("PCMCI+", "bnlearn")


def results(case: Case, peers: list[str], timeout: float) -> dict[str, tuple[float, int] | None]:
    """Each tool's seconds and wrong links; None for a peer that ran out of time."""
    found = {"ours": contenders.ours(case)}
    if "PCMCI+" in peers:
        process = isolated(contenders.pcmci_plus, case, timeout=timeout)
        assert process.failure in (None, "timed out"), process.failure
        found["PCMCI+"] = process.value
    if "bnlearn" in peers:
        found["bnlearn"] = contenders.bnlearn(case, timeout)
    return {tool: each and (each[0], case.wrong(each[1])) for tool, each in found.items()}


def random_rows(options: argparse.Namespace) -> list[dict[str, Any]]:
    rows = []
    for size, holes, tables in product(options.sizes, options.holes, options.tables):
        seeds = range(options.seed, options.seed + options.repeats)
        cases = [random_series(size, options.steps, 3, holes, tables, seed) for seed in seeds]
        runs = [results(case, options.peers, options.timeout) for case in cases]
        row = {"variables": size, "holes": holes, "tables": tables}
        row["links"] = float(mean(len(case.links) for case in cases))
        for tool in runs[0]:
            if all(run[tool] for run in runs):
                row[f"{tool} s"] = mean(run[tool][0] for run in runs)
                row[f"{tool} wrong"] = float(mean(run[tool][1] for run in runs))
            else:
                row[f"{tool} s"] = f"over {options.timeout:g}"
        rows.append(row)
    return rows


def slow_rows(options: argparse.Namespace) -> list[dict[str, Any]]:
    rows = []
    for kind, steps, holes in product(("spells", "drift"), (365, 1825), options.holes):
        seeds = range(options.seed, options.seed + options.slow_repeats)
        networks = (msbnlang.learn(slow_series(9, steps, holes, kind, s).table) for s in seeds)
        counts = [sum(a != b for a, _, b in contenders.links_of(each)) for each in networks]
        rows.append({"kind": kind, "days": steps, "holes": holes, "false": float(mean(counts))})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10, 20, 50, 100])
    parser.add_argument("--holes", type=float, nargs="+", default=[0.0, 0.1])
    parser.add_argument("--tables", nargs="+", default=["additive", "random"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--slow-repeats", type=int, default=20)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--timeout", type=float, default=600)
    options = parser.parse_args()
    print_setting("tigramite")
    print_table(rows := random_rows(options))
    for peer, share in zip(PEERS, (0.5, 1), strict=True):
        if done := [row for row in rows if f"{peer} wrong" in row]:
            ours, theirs = (sum(row[f"{tool} wrong"] for row in done) for tool in ("ours", peer))
            claim = f"at most {share:g} of {peer}'s wrong links ({ours:.3g} to {theirs:.3g})"
            print_verdict(claim, ours <= share * theirs)
    if ratios := [row["PCMCI+ s"] / row["ours s"] for row in rows if "PCMCI+ wrong" in row]:
        print_verdict(f"ten times PCMCI+'s speed (least: {min(ratios):.3g})", min(ratios) >= 10)
    if options.slow_repeats:
        print("\nNine unrelated slow series\n")
        print_table(rows := slow_rows(options))
        print_verdict("under one false link in a run", all(row["false"] < 1 for row in rows))


if __name__ == "__main__":
    main()
