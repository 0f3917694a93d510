"""Kitchener's water mains: learned up to a year, and ranked for the five years from it on."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.fleets import mains_script
from benchmarks.harness import MSBNC, SHARED, print_table, print_verdict, run_process

FOLDER = SHARED / "data" / "records" / "water-mains"
_SPEC = """
var Break: {{no, yes}}
var Age, Earlier, Length, Size: measured
var Material: {{AC, CI, COP, CPP, DI, HDPE, "HDPE IN CI", PVC, PVCB, PVCF, PVCO, ST}}

data pipes from "{folder}/Water_Mains.csv.gz" {{
  group = WATMAINID  columns = {{Length: Shape__Length, Size: PIPE_SIZE}}
}}
data breaks from "{folder}/Water_Main_Breaks.csv.gz" {{
  group = ASSETID  time = INCIDENT_DATE  keep = {{BREAK_TYPE: MAIN}}
}}
history years {{
  assets = pipes  installed = INSTALLATION_DATE  age = Age
  events = {{Break: breaks}}  counts = {{Earlier: Break}}
  every = "1 year"  start = "1998-01-01"  end = "{year}-01-01"
}}
learn fitted {{ data = years }}
forecast next {{
  network = fitted  history = years  failure = {{Break: yes}}  steps = 5  bootstrap = 0
}}
emit next as csv
"""


def _rows(year: int, scratch: Path, repeats: int) -> Iterator[dict[str, Any]]:
    spec, out = scratch / "mains.msbn", scratch / "next.csv"
    spec.write_text(_SPEC.format(folder=FOLDER, year=year))
    script = [sys.executable, mains_script.__file__, FOLDER, year, out]
    commands = {
        "msbnc": [MSBNC, "run", spec, "--out", scratch],
        "boosting": script,
        "logistic": [*script, "logistic"],
    }
    breaks = mains_script.read(FOLDER)[1]
    broke = breaks.ASSETID[breaks.Day.dt.year.between(year, year + mains_script.HORIZON - 1)]
    for name, command in commands.items():
        runs = [run_process(command, 600) for _ in range(repeats)]
        assert not runs[0].failure, runs[0].failure
        ranked = pd.read_csv(out)
        outcome = ranked.asset.isin(broke)
        yield {
            "from": str(year),
            "by": name,
            "pipes": len(ranked),
            "broke": int(outcome.sum()),
            "expected": float(ranked.ever.sum()),
            "AUC": f"{roc_auc_score(outcome, ranked.ever):.4f}",
            "log loss": f"{log_loss(outcome, ranked.ever):.4f}",
            "in the top 200": int(outcome[:200].sum()),
            "seconds": statistics.median(run.seconds for run in runs),
        }


def measure(years: Sequence[int], scratch: Path, repeats: int) -> None:
    by_year = [list(_rows(year, scratch, repeats)) for year in years]
    print_table(row for rows in by_year for row in rows)
    for ours, boosting, logistic in by_year:
        auc, loss = float(ours["AUC"]), float(ours["log loss"])
        best_auc = max(float(peer["AUC"]) for peer in (boosting, logistic))
        best_loss = min(float(peer["log loss"]) for peer in (boosting, logistic))
        ratio, year = boosting["seconds"] / ours["seconds"], ours["from"]
        print_verdict(f"{year}: the AUC is at least 0.90", auc >= 0.9)
        print_verdict(f"{year}: the AUC is within 0.005 of the best", auc >= best_auc - 0.005)
        print_verdict(f"{year}: the log loss is within 2% of the best", loss <= 1.02 * best_loss)
        print_verdict(f"{year}: twice as fast as the boosting script ({ratio:.1f}x)", ratio >= 2)
    print()
