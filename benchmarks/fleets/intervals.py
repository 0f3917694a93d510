"""How often a forecast's 90% intervals hold the truth, on simulated fleets and lives."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

import msbnlang
from benchmarks.fleets.lives import FAILED, learned_from
from benchmarks.harness import print_table, print_verdict

_FIRST, _END, _STEPS = 2008, 2020, 3


def _risk(is_weak: np.ndarray, age: np.ndarray) -> np.ndarray:
    odds = 0.012 * 3.0**is_weak * 1.05**age
    return odds / (1 + odds)


def _fleet(assets: int, seed: int) -> tuple[bool, float]:
    """Whether the fleet's interval holds its truth, and the share of the assets' that do."""
    random = np.random.default_rng(seed)
    is_weak, laid = random.random(assets) < 0.3, random.integers(1975, _FIRST, assets)
    years = np.arange(_FIRST, _END)[:, None]
    year, asset = (random.random((len(years), assets)) < _risk(is_weak, years - laid)).nonzero()
    columns = {"Id": range(assets), "Laid": laid, "Weak": np.where(is_weak, "yes", "no")}
    log = pd.DataFrame({"Id": asset, "Day": [f"{_FIRST + each}-06-01" for each in year]})
    history = msbnlang.history(
        msbnlang.data(pd.DataFrame(columns), {"Weak": ["no", "yes"]}, group="Id"),
        events={"Failed": msbnlang.data(log, group="Id", time="Day")},
        **{"installed": "Laid", "age": "Age", "counts": {"Earlier": "Failed"}},
        **{"every": "1 year", "start": _FIRST, "end": _END},
    )
    found = msbnlang.forecast(msbnlang.learn(history, failure=FAILED), FAILED, _STEPS, history)
    truth = 1 - np.prod([1 - _risk(is_weak, _END + step - laid) for step in range(_STEPS)], axis=0)
    low, high = found.curve[-1].interval
    held = [risk.interval[0] <= truth[int(risk.asset)] <= risk.interval[1] for risk in found.assets]
    return low <= truth.mean() <= high, float(np.mean(held))


def _lives(units: int, seed: int) -> tuple[bool, float]:
    """The same for the curve's last step, and for all its steps."""
    random = np.random.default_rng(seed)
    fails, stops = 12_000 * random.weibull(1.8, units), random.uniform(0, 10_000, units)
    failed = np.where(fails <= stops, "yes", "no")
    frame = pd.DataFrame({"Hours": np.minimum(fails, stops).round(), "Failed": failed})
    curve = msbnlang.forecast(learned_from(frame, 500), FAILED, 16, given={"Age": 0}).curve
    truth = 1 - np.exp(-((500 * np.arange(1, 17) / 12_000) ** 1.8))
    held = [p.interval[0] <= true <= p.interval[1] for p, true in zip(curve, truth, strict=True)]
    return held[-1], float(np.mean(held))


def measure(seeds: range) -> None:
    rows: list[dict[str, Any]] = []
    for simulate, size in ((_fleet, 150), (_fleet, 1500), (_lives, 70), (_lives, 1000)):
        whole, parts = np.mean([simulate(size, seed) for seed in seeds], axis=0).tolist()
        label = f"{size:,} {'assets' if simulate is _fleet else 'lives'}"
        rows.append({"records": label, "the headline": whole, "each asset or step": parts})
    print_table(rows)
    for row in rows:
        least = min(row["the headline"], row["each asset or step"])
        print_verdict(f"{row['records']}: the truth is held 85% of the time", least >= 0.85)
    print()
