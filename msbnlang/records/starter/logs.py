"""Which file is the register, which are logs of events, and which hold readings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from msbnlang.diagnostics import listing, refuse, warn
from msbnlang.records.starter.joining import joins, named_key, shared_asset
from msbnlang.records.starter.survey import Survey, SurveyedColumn, is_called
from msbnlang.records.values.discovery import Content

_READINGS = r"reading|sensor|scada|sample|inspect|meas|telemetry|condition|round|weather|historian"
_KEY_HELP = "name the column that labels the asset in each file, as in `--key ID --key ASSET`"


@dataclass(eq=False)
class TimedFile:
    file: Survey
    time: SurveyedColumn
    asset: SurveyedColumn | None
    holds_readings: bool


def register_and_logs(
    files: Sequence[Survey], keys: Sequence[str]
) -> tuple[Survey | None, SurveyedColumn | None, list[TimedFile]]:
    """The register and its key, if there is one, and the other files."""
    ways = {
        file: {log: joins(file, log, keys) for log in files if log is not file and log.time}
        for file in files
    }

    def fit(file: Survey) -> tuple[bool, float]:
        return not file.time, sum(found[0].score for found in ways[file].values() if found)

    register: Survey | None = max(files, key=fit)
    assert register is not None
    for file in (file for file in files if not file.time and file is not register):
        raise refuse(
            f"neither {register.title} nor {file.title} has a column of dates, as a log would",
            "give one register, a row an asset, and logs in which each row has its date",
            file.path,
        )
    best = [found[0] for found in ways[register].values() if found]
    if not best and not register.time:
        others = listing(file.path.name for file in files if file is not register)
        raise refuse(f"no column of {register.title} has the labels that {others} use", _KEY_HELP)
    key = max(best, key=lambda join: join.score).key if best else None
    register, logs = register if key else None, []
    for file in (file for file in files if file is not register):
        if register is None:
            asset = shared_asset(file, [other for other in files if other is not file], keys)
        else:
            found = [join for join in ways[register][file] if join.key is key]
            asset = found[0].column if found else named_key(file, keys)
            if len(found) > 1 and found[1].score > found[0].score - 0.25:
                warn(
                    f"`{found[0].column.name}` is taken for the asset in {file.title}, "
                    f"but `{found[1].column.name}` fits as well",
                    _KEY_HELP,
                )
        assert file.time
        logs.append(TimedFile(file, file.time, asset, holds_readings(file, asset)))
        if register and not asset and not logs[-1].holds_readings:
            message = f"no column of {file.title} has the labels of {register.title}"
            raise refuse(message, _KEY_HELP, file.path)
    return register, key, logs


def holds_readings(file: Survey, asset: SurveyedColumn | None) -> bool:
    """As against events, which come when they will."""
    assert file.time
    if file.options.tags or is_called(file.stem, _READINGS):
        return True
    if file.time.time_fault():
        return False
    times = file.time.times().astype(np.float64)
    assets = asset.labels[0] if asset else np.zeros(len(times))
    order = np.lexsort((times, assets))
    gaps = np.diff(times[order])[np.diff(assets[order]) == 0]
    gaps = gaps[gaps > 0]
    is_even = len(gaps) >= 5 and np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.15) > 0.75
    others = [c for c in file.columns if c not in (file.time, asset)]
    return bool(is_even) and any(
        c.content in (Content.STATES, Content.MEASUREMENTS) for c in others
    )
