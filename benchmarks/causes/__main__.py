"""How often the main driver is right, wrong or not named, with default settings.

python -m benchmarks.causes [--runs 60] [--seed 0] [KIND ...]
"""

from __future__ import annotations

import time
from collections import Counter

import numpy as np

import msbnlang
from benchmarks.causes.logs import KINDS, Log
from benchmarks.causes.runs import FAILURE, learned, logs, options
from benchmarks.harness import print_table, print_verdict


def outcomes(log: Log) -> Counter[str]:
    network = learned(log)
    risk = msbnlang.assess(network, failure=FAILURE, bootstrap=0)
    named = risk.main_driver and risk.main_driver.variable
    is_right = named in log.causes and (named, risk.main_driver.state) not in log.harmless
    shown = {driver.variable for driver in risk.drivers if driver.evidence == "shown"}
    return Counter(
        {
            "right": is_right,
            "wrong": bool(named) and not is_right,
            "heads the list": bool(risk.drivers) and risk.drivers[0].variable in log.causes,
            "causes shown": len(shown & log.causes),
            "others shown": len(shown - log.causes),
        }
    )


def main() -> None:
    chosen, rows = options(__doc__, list(KINDS)), {}
    for name in chosen.kinds:
        totals, started = Counter[str](), time.process_time()
        for log in logs(name, chosen.runs, chosen.seed):
            totals.update(outcomes(log))
        seconds = (time.process_time() - started) / chosen.runs
        rows[name] = {key: count / chosen.runs for key, count in totals.items()}
        rows[name]["CPU seconds"] = seconds
    print_table({"kind": name, "cause": KINDS[name].strength, **row} for name, row in rows.items())

    def shares(column: str, *strengths: str) -> list[float]:
        return [row[column] for name, row in rows.items() if KINDS[name].strength in strengths]

    wrong = [row["wrong"] for row in rows.values()]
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
