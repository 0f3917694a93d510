"""Histories and forecasts, beside pandas with scikit-learn, lifelines and pyAgrum.

python -m benchmarks.fleets [--only mains lives intervals chains size] [--years 2008 2013 2018]
"""

from __future__ import annotations

import argparse
import tempfile
import warnings
from pathlib import Path
from typing import Any

from benchmarks.fleets import chains, intervals, lives, mains
from benchmarks.fleets.pumps import END, write_fleet
from benchmarks.harness import MSBNC, print_setting, print_table, print_verdict, run_process

_PARTS = ("mains", "lives", "intervals", "chains", "size")
_MONTHS = 100
_HISTORY = f"""
var Breakdown: {{no, yes}}
var Water: {{clean, gritty}}
var Make: {{Aster, Birch, Cedar}}
var Age, Earlier, Power: measured
data pumps from "pumps.csv" {{ group = Pump }}
data log from "breakdowns.csv" {{ group = Pump  time = Date }}
history months {{
  assets = pumps  installed = Installed  age = Age
  events = {{Breakdown: log}}  counts = {{Earlier: Breakdown}}
  every = "1 month"  start = "{END - _MONTHS}"  end = "{END}"
}}
"""
_FORECAST = """
learn fitted { data = months }
forecast year {
  network = fitted  history = months  failure = {Breakdown: yes}  steps = 12  bootstrap = 0
}
emit year as csv
"""


def _size(rows: int, folder: Path) -> dict[str, Any]:
    write_fleet(folder, rows // _MONTHS, _MONTHS, seed=0, read=False)
    row: dict[str, Any] = {"asset-periods": rows}
    for label, text in {"history": _HISTORY, "to the work list": _HISTORY + _FORECAST}.items():
        (spec := folder / "fleet.msbn").write_text(text)
        run = run_process([MSBNC, "run", spec, "--out", folder], 1200)
        assert not run.failure, run.failure
        row |= {f"{label} (s)": run.seconds, f"{label} (MB)": run.peak_mb}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=_PARTS, choices=_PARTS)
    parser.add_argument("--years", nargs="+", type=int, default=[2008, 2013, 2018])
    parser.add_argument("--repeats", type=int, default=3, help="of each command on the mains")
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 10], metavar=("FIRST", "END"))
    parser.add_argument("--rows", nargs="+", type=int, default=[10**5, 10**6, 10**7])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_setting("pandas", "scikit-learn", "lifelines", "pyagrum")
    with tempfile.TemporaryDirectory() as scratch:
        if "mains" in options.only:
            mains.measure(options.years, Path(scratch), options.repeats)
        if "lives" in options.only:
            lives.measure(range(*options.seeds))
        if "intervals" in options.only:
            intervals.measure(range(*options.seeds))
        if "chains" in options.only:
            chains.measure()
        if "size" in options.only:
            print_table(rows := [_size(count, Path(scratch)) for count in options.rows])
            claim = f"{rows[-1]['asset-periods']:,} asset-periods take under 2 GB"
            print_verdict(claim, rows[-1]["to the work list (MB)"] < 2000)


if __name__ == "__main__":
    main()
