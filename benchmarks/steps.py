"""Every step and format, on synthetic input of a usual size and of ten times that size.

python -m benchmarks.steps [SCENARIO ...] [--scales 1 10]

Each scenario is one spec, run in a fresh process. A step's time includes what it imports.
"""

from __future__ import annotations

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

import msbnlang
from benchmarks.causes.logs import Log
from benchmarks.fleets.pumps import write_fleet
from benchmarks.harness import ROOT, isolated, print_setting, print_table
from msbnlang import language
from msbnlang.files import chunks_of
from msbnlang.formats import writer
from msbnlang.runner.compute import compute, perform_step, require_valid

_QUESTIONS = """
learn fitted { data = log }
assess risk { network = fitted  failure = {Trip: yes} }
forecast month { network = fitted  failure = {Trip: yes}  steps = 30 }
action Mend { do = {Wear: no}  cost = 10 }
decide plan { network = fitted  failure = {Trip: yes}  loss = 1000 }
validate trial { learners = [fitted]  target = Trip }
query daily { network = fitted  cases = log  targets = [Trip] }
emit fitted as json, svg
emit risk as json, html
emit daily as json, csv
"""


def _plant(folder: Path, days: int, groups: int) -> str:
    """A log of `groups` sets of harmless flags and sensors, and one cause that acts a day later."""
    log, columns = Log(np.random.default_rng(41), days, holes=0.03, outage_days=2), {}
    for group in range(groups):
        log.bystanders(lasts=4)
        columns |= {f"{name}_{group}": column for name, column in log.columns.items()}
    log.columns = columns
    log.cause("Wear", log.flag(0.2, 5), 6, lag=1)
    log.rate(0.03)
    frame = log.frame().assign(Date=range(days))
    frame.to_csv(folder / "log.csv", index=False)
    declared = (
        f"var {name}: {'measured' if frame[name].dtype.kind == 'f' else '{no, yes}'}\n"
        for name in frame.columns.drop("Date")
    )
    return "".join(declared) + 'data log from "log.csv" { time = Date }' + _QUESTIONS


def long(folder: Path, scale: int) -> str:
    return _plant(folder, 10_000 * scale, 2)


def wide(folder: Path, scale: int) -> str:
    return _plant(folder, 1_500, 4 * scale)


def fleet(folder: Path, scale: int) -> str:
    (folder / "fleet").mkdir()
    write_fleet(folder / "fleet", 1_000 * scale, 48, seed=41)
    further = """
    assess risk { network = fitted  failure = {Breakdown: yes} }
    validate trial { learners = [fitted]  target = Breakdown }
    action Filter { do = {Water: clean}  cost = 20 }
    decide plan { network = fitted  history = months  failure = {Breakdown: yes}  loss = 2000 }
    emit months as csv
    emit plan as json, html
    """
    return (ROOT / "specs" / "fleet.msbn").read_text() + further


def lives(folder: Path, scale: int) -> str:
    random, units = np.random.default_rng(41), 2_000 * scale
    fails, stops = 9_000 * random.weibull(2.2, units), random.uniform(0, 12_000, units)
    rows = (
        f"{min(a, b):.0f},{'yes' if a < b else 'no'}\n" for a, b in zip(fails, stops, strict=True)
    )
    (folder / "lives.csv").write_text("Hours,Failed\n" + "".join(rows))
    return """
    var Failed: {no, yes}
    var Age: measured
    data units from "lives.csv"
    history ages { assets = units  life = Hours  failed = Failed  age = Age  every = 250 }
    learn fitted { data = ages }
    forecast rest { network = fitted  history = ages  failure = {Failed: yes}  steps = 20 }
    emit rest as json, html
    """


def research(folder: Path, scale: int) -> str:
    return f"""
    generate big {{ subnets = {1_000 * scale} }}
    query prior {{ network = big }}
    generate small {{ subnets = 10 }}
    sample rows {{ network = small  rows = {15_000 * scale}  missing = 0.1 }}
    fit tables {{ network = small  data = rows }}
    learn found {{ data = rows }}
    section parts {{ network = found  subnets = 4 }}
    compare gap {{ network = found  reference = small }}
    query each {{ network = small  cases = rows }}
    emit big as json, msbn, bif, xdsl, dot
    emit prior as json, csv
    emit rows as csv
    emit each as csv, json
    """


def safety(folder: Path, scale: int) -> str:
    trains = range(100 * scale)
    lines = [f"var A{n}, B{n}, C{n}, T{n}: {{no, yes}}" for n in trains]
    lines += ["var Power, Top: {no, yes}", "network plant {", "cpt Power = [0.999, 0.001]"]
    for n in trains:
        lines += [f"cpt {x}{n} = weibull(shape: 2, scale: {20_000 + n}, time: 999)" for x in "ABC"]
        lines += [f"cpt T{n} = atleast(2, A{n}, B{n}, C{n}, Power)"]
    lines += [f"cpt Top = or({', '.join(f'T{n}' for n in trains)})", "}"]
    lines += ["assess risk { network = plant  failure = {Top: yes} }", "emit risk as json, html"]
    return "\n".join([*lines, "emit plant as json"])


SCENARIOS: dict[str, Callable[[Path, int], str]] = {
    each.__name__: each for each in (long, wide, fleet, lives, research, safety)
}


def stages_of(path: Path) -> dict[str, float]:
    warnings.simplefilter("ignore", msbnlang.InputWarning)
    seconds: dict[str, float] = {}

    def timed(stage, call, *arguments):
        started, result = time.perf_counter(), call(*arguments)
        seconds[stage] = time.perf_counter() - started
        return result

    def perform(planned, arguments):
        return timed(f"{planned.step.name} {planned.name}", perform_step, planned, arguments)

    def write(name, format_name):
        files = writer(format_name, run[name].kind)(name, run)
        return sum(len(chunk) for content in files.values() for chunk in chunks_of(content))

    spec = require_valid(timed("check", language.load, path))
    run = compute(spec, perform)
    for emit in spec.emits:
        for format_name in emit.formats:
            timed(f"emit {emit.name} as {format_name}", write, str(emit.name), format_name)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS)
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10])
    parser.add_argument("--timeout", type=float, default=300)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the specs")
    options = parser.parse_args()
    print_setting()
    for name in options.scenarios:
        rows: dict[str, dict[str, object]] = {}
        for scale in options.scales:
            with tempfile.TemporaryDirectory(dir=options.keep) as scratch:
                folder = options.keep / f"{name}-{scale}" if options.keep else Path(scratch)
                folder.mkdir(exist_ok=True)
                (path := folder / "spec.msbn").write_text(SCENARIOS[name](folder, scale))
                run = isolated(stages_of, path, timeout=options.timeout)
            totals = {"in all": run.failure or run.seconds, "peak MB": run.peak_mb}
            for stage, value in {**(run.value or {}), **totals}.items():
                rows.setdefault(stage, {name: stage})[f"{scale}x"] = value
        print_table(rows.values())


if __name__ == "__main__":
    main()
