"""A synthetic fleet of pumps, as the three files that a plant would export.

python -m benchmarks.fleets.pumps    writes those of specs/fleet/

A pump's monthly odds of a breakdown are 0.006, times 4 on gritty water, times 3 from 12 years of
age, and times 8 after a month whose vibration was 7 mm/s or more. Its make and power play no part.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import ROOT

END = np.datetime64("2025-01")


def write_fleet(folder: Path, pumps: int, months: int, seed: int, read: bool = True) -> None:
    random = np.random.default_rng(seed)
    labels = np.array([f"P-{number:03}" for number in range(1, pumps + 1)])
    first = END - months
    installed = first.astype("M8[D]") - random.integers(-200, 20 * 365, pumps)
    gritty = random.random(pumps) < 0.4
    register = {
        "Pump": labels,
        "Installed": np.where(random.random(pumps) < 0.03, np.datetime64("NaT"), installed),
        "Make": random.choice(["Aster", "Birch", "Cedar"], pumps),
        "Water": np.where(gritty, "gritty", "clean"),
        "Power": random.choice([15, 22, 37, 55, 75, 110], pumps),
    }
    breakdowns, readings = [], []
    roughness, vibration = random.normal(size=pumps), np.zeros(pumps)
    for month in first + np.arange(months):
        day = month.astype("M8[D]")
        running, is_old = installed <= day, (day - installed).astype(int) >= 12 * 365.25
        odds = 0.006 * 4.0**gritty * 3.0**is_old * 8.0 ** (vibration >= 7)
        broke = running & (random.random(pumps) < odds / (1 + odds))
        days = day + random.integers(28, size=pumps)
        breakdowns.append(pl.DataFrame({"Date": days[broke], "Pump": labels[broke]}))
        roughness = 0.8 * roughness + 0.6 * random.normal(size=pumps)
        vibration = np.exp(1.3 + 0.5 * roughness).round(1)
        if read:
            taken = running & (random.random(pumps) < 0.95)
            round_of = {"Date": np.full(pumps, day + 14), "Pump": labels, "Vibration": vibration}
            readings.append(pl.DataFrame(round_of).filter(taken))
    pl.DataFrame(register).write_csv(folder / "pumps.csv")
    pl.concat(breakdowns).sort("Date", "Pump").write_csv(folder / "breakdowns.csv")
    if read:
        pl.concat(readings).write_csv(folder / "rounds.csv")


if __name__ == "__main__":
    write_fleet(ROOT / "specs" / "fleet", pumps=100, months=48, seed=1)
