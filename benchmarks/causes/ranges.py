"""How often the 90% ranges hold the truth, on the synthetic logs.

python -m benchmarks.causes.ranges [--runs 60] [--seed 0] [KIND ...]
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import msbnlang
from benchmarks.causes.logs import Log
from benchmarks.causes.runs import FAILURE, learned, logs, options
from benchmarks.harness import print_table, print_verdict

_KINDS = ["lasting, wear", "season, wear", "delayed", "6 units, wear", "repeated", "rare, wear"]


def _held(log: Log) -> Iterator[tuple[str, bool]]:
    risk, truth = msbnlang.assess(learned(log), failure=FAILURE), log.probability()
    yield "probability", risk.interval[0] <= truth <= risk.interval[1]
    for driver in risk.drivers:
        if driver.variable in log.shares and driver.state == "yes" and driver.intervals:
            low, high = driver.intervals["fussell_vesely"]
            yield "share of the cause", low <= 1 - log.probability(driver.variable) / truth <= high


def main() -> None:
    chosen, rows = options(__doc__, _KINDS), []
    for name in chosen.kinds:
        held = defaultdict(list)
        for log in logs(name, chosen.runs, chosen.seed):
            for figure, holds in _held(log):
                held[figure].append(holds)
        rows.append({"kind": name} | {key: float(np.mean(each)) for key, each in held.items()})
    print_table(rows)
    shares = [share for row in rows for key, share in row.items() if key != "kind"]
    print_verdict("every range holds the truth at least 85% of the time", min(shares) >= 0.85)


if __name__ == "__main__":
    main()
