"""The main driver in a history made from a register and a log, where some assets are just bad.

python -m benchmarks.causes.registers [--runs 60] [--seed 0] [KIND ...]
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas

import msbnlang
from benchmarks.causes.runs import FAILURE, options
from benchmarks.harness import print_table, print_verdict
from msbnlang.diagnostics import recording_warnings
from msbnlang.model.network import Network

_MONTHS = 60
_TRAITS = {"Make": ["A", "B", "C"], "Site": ["N", "S"], "Power": "measured", "Depth": "measured"}


@dataclass(frozen=True)
class Fleet:
    assets: int
    frailty: float = 1.0
    """The deviation of the assets' log rates, which nothing in the register explains."""
    rate_ratio: float = 1.0
    """Of make B. No other trait matters, and nor does age."""
    counted: bool = True

    def learned(self, random: np.random.Generator) -> Network:
        register = pandas.DataFrame(
            {
                "Id": range(self.assets),
                "Laid": random.integers(1995, 2019, self.assets),
                "Make": random.choice(_TRAITS["Make"], self.assets),
                "Site": random.choice(_TRAITS["Site"], self.assets),
                "Power": random.lognormal(3, 0.6, self.assets).round(1),
                "Depth": random.normal(50, 10, self.assets).round(),
            }
        )
        rates = 0.012 * random.lognormal(0, self.frailty, self.assets)
        rates *= np.where(register.Make == "B", self.rate_ratio, 1)
        months, assets = (random.random((_MONTHS, self.assets)) < rates).nonzero()
        log = pandas.DataFrame({"Id": assets, "Day": np.datetime64("2020-01") + months})
        with recording_warnings():
            history = msbnlang.history(
                msbnlang.data(register, _TRAITS, group="Id"),
                events={"Trip": msbnlang.data(log, group="Id", time="Day")},
                **{"installed": "Laid", "age": "Age"},
                **({"counts": {"Earlier": "Trip"}} if self.counted else {}),
                **{"every": "1 month", "start": "2020-01-01", "end": "2025-01-01"},
            )
            return msbnlang.learn(history, failure=FAILURE)

    def main_driver(self, random: np.random.Generator) -> str | None:
        named = msbnlang.assess(self.learned(random), failure=FAILURE, bootstrap=0).main_driver
        return named and named.variable


KINDS = {
    "800 alike": Fleet(800, frailty=0),
    "200": Fleet(200),
    "800": Fleet(800),
    "800, no count": Fleet(800, counted=False),
    "3000": Fleet(3000),
    "800, make": Fleet(800, rate_ratio=2.5),
    "800, make, no count": Fleet(800, rate_ratio=2.5, counted=False),
}


def main() -> None:
    chosen, rows = options(__doc__, list(KINDS)), []
    for name in chosen.kinds:
        fleet = KINDS[name]
        seeds = ([chosen.seed, run, *name.encode()] for run in range(chosen.runs))
        named = Counter(fleet.main_driver(np.random.default_rng(seed)) for seed in seeds)
        right = named["Make"] * (fleet.rate_ratio > 1)
        wrong = chosen.runs - named[None] - right
        rows.append({"kind": name, "right": right / chosen.runs, "wrong": wrong / chosen.runs})
    print_table(rows)
    print_verdict("wrong in at most 10% on each kind", max(row["wrong"] for row in rows) <= 0.1)


if __name__ == "__main__":
    main()
