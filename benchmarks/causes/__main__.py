"""How often the main driver is right, wrong or not named, with default settings.

python -m benchmarks.causes [--runs 60] [--seed 0] [KIND ...]
"""

from __future__ import annotations

import argparse
import time
from collections import Counter

import numpy as np

import msbnlang
from benchmarks.causes.logs import KINDS, Log
from benchmarks.harness import print_table, print_verdict
from msbnlang.diagnostics import recording_warnings
from msbnlang.model.beliefs import Constraints
from msbnlang.model.network import Network

FAILURE = {"Trip": "yes"}


def learned(log: Log) -> Network:
    """As the spec that `msbnc init` writes would, with the failure in the last tier."""
    frame = log.frame()
    kinds = {
        name: "measured" if frame[name].dtype.kind == "f" else ["no", "yes"]
        for name in frame.columns.difference(["Date", "Unit"])
    }
    tiers = ((tuple(kinds.keys() - FAILURE.keys()), tuple(FAILURE)),) if log.tiers else ()
    with recording_warnings():
        table = msbnlang.data(frame, kinds, time="Date", group="Unit" if log.units > 1 else None)
        return msbnlang.learn(table, failure=FAILURE, constraints=Constraints(tiers=tiers))


def outcomes(log: Log) -> Counter[str]:
    network = learned(log)
    risk = msbnlang.assess(network, failure=FAILURE, bootstrap=0)
    named = risk.main_driver and risk.main_driver.variable
    shown = {driver.variable for driver in risk.drivers if driver.evidence == "shown"}
    return Counter(
        {
            "right": named in log.causes,
            "wrong": bool(named) and named not in log.causes,
            "heads the list": bool(risk.drivers) and risk.drivers[0].variable in log.causes,
            "causes shown": len(shown & log.causes),
            "others shown": len(shown - log.causes),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = {}
    for name in options.kinds:
        totals, started = Counter[str](), time.process_time()
        for run in range(options.runs):
            random = np.random.default_rng([options.seed, run, *name.encode()])
            totals.update(outcomes(KINDS[name].make(random)))
        seconds = (time.process_time() - started) / options.runs
        rows[name] = {key: count / options.runs for key, count in totals.items()}
        rows[name]["CPU seconds"] = seconds
    print_table({"kind": name, "cause": KINDS[name].strength, **row} for name, row in rows.items())

    def shares(column: str, *strengths: str) -> list[float]:
        return [row[column] for name, row in rows.items() if KINDS[name].strength in strengths]

    wrong = shares("wrong", "none", "weak", "strong")
    print_verdict("wrong in at most 10% on each kind", max(wrong) <= 0.1)
    print_verdict(f"wrong in at most 5% over all ({np.mean(wrong):.1%})", np.mean(wrong) <= 0.05)
    for column, strength, least in [
        ("right", "strong", 0.9),
        ("right", "weak", 0.4),
        ("heads the list", "weak", 0.7),
    ]:
        claim = f"{column} in at least {least:.0%} on each {strength} kind"
        print_verdict(claim, all(share >= least for share in shares(column, strength)))


if __name__ == "__main__":
    main()
