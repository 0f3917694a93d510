"""Life data: the curve beside Kaplan-Meier, on simulated Weibull lives and on Nelson's fans."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from lifelines import KaplanMeierFitter

import msbnlang
from benchmarks.harness import SHARED, print_table, print_verdict

FAILED = {"Failed": "yes"}
_CASES = {
    "wear-out": (3000, 250, {"a": (2.5, 8000), "b": (2.5, 5000)}),
    "infant deaths, wear-out": (4000, 200, {"a": (0.7, 30_000), "b": (3.5, 6000)}),
    "three makes": (6000, 500, {"a": (1.0, 15_000), "b": (1.8, 9000), "c": (4.0, 6000)}),
    "small": (600, 500, {"a": (2.0, 9000), "b": (2.0, 6000)}),
}
"""The units, the step, and each make's shape and scale."""
_CENSORED_BY, _HORIZON = 7000, 5000


def learned_from(frame: pd.DataFrame, every: float) -> msbnlang.Network:
    variables = {"Failed": ["no", "yes"]}
    variables |= {"Make": sorted(set(frame.Make))} if "Make" in frame else {}
    units = msbnlang.data(frame, variables)
    ages = msbnlang.history(units, life="Hours", failed="Failed", age="Age", every=every)
    return msbnlang.learn(ages, failure=FAILED)


def _kaplan_meier(frame: pd.DataFrame, times: np.ndarray) -> np.ndarray:
    fitted = KaplanMeierFitter().fit(frame.Hours, frame.Failed == "yes")
    return 1 - fitted.survival_function_at_times(times).to_numpy()


def _gaps(case: str, seed: int) -> Iterator[tuple[float, float, float, float]]:
    """By make: the share censored, and the largest gaps among ours, theirs and the truth."""
    (units, every, makes), random = _CASES[case], np.random.default_rng(seed)
    make = random.choice(list(makes), units)
    shapes, scales = np.array([makes[each] for each in make]).T
    fails, stops = scales * random.weibull(shapes), random.uniform(0, _CENSORED_BY, units)
    failed = np.where(fails <= stops, "yes", "no")
    frame = pd.DataFrame(
        {"Hours": np.minimum(fails, stops).round(1), "Failed": failed, "Make": make}
    )
    network, times = learned_from(frame, every), np.arange(every, _HORIZON + 1, every)
    for name, (shape, scale) in makes.items():
        given = {"Age": 0, "Make": name}
        found = msbnlang.forecast(network, FAILED, len(times), given=given, bootstrap=0)
        ours, truth = (
            np.array([p.ever for p in found.curve]),
            1 - np.exp(-((times / scale) ** shape)),
        )
        theirs = _kaplan_meier(frame[frame.Make == name], times)
        gaps = (
            abs(one - other).max()
            for one, other in ((ours, theirs), (ours, truth), (theirs, truth))
        )
        yield (failed == "no").mean(), *gaps


def _row(case: str, seeds: range) -> dict[str, Any]:
    censored, gap, ours, theirs = np.array([g for seed in seeds for g in _gaps(case, seed)]).T
    return {
        "lives": case,
        "units": _CASES[case][0],
        "censored": float(censored.mean()),
        "curves": len(gap),
        "within 0.04 of Kaplan-Meier": int((gap <= 0.04).sum()),
        "worst gap": float(gap.max()),
        "mean gap from the truth": float(ours.mean()),
        "Kaplan-Meier's": float(theirs.mean()),
    }


def _fans() -> Iterator[dict[str, Any]]:
    fans = pd.read_csv(SHARED / "data" / "records" / "small" / "genfan.csv")
    frame = pd.DataFrame({"Hours": fans.hours, "Failed": np.where(fans.status, "yes", "no")})
    curve = msbnlang.forecast(learned_from(frame, 500), FAILED, 16, given={"Age": 0}).curve[3::4]
    theirs = _kaplan_meier(frame, np.array([500 * point.step for point in curve]))
    for point, estimate in zip(curve, theirs.tolist(), strict=True):
        low, high = point.interval
        yield {
            "fans, by hours": 500 * point.step,
            "failed": point.ever,
            "low": low,
            "high": high,
            "Kaplan-Meier": estimate,
        }


def measure(seeds: range) -> None:
    rows = [_row(case, seeds) for case in _CASES]
    print_table(rows)
    print_table(_fans())
    for row in rows:
        claim = f"{row['lives']}: every curve is within 0.04 of Kaplan-Meier"
        print_verdict(claim, row["worst gap"] <= 0.04)
    print()
