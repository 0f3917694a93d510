"""A first spec, written from files of records."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msbnlang.diagnostics import pass_on, recording_warnings
from msbnlang.records.starter.events import is_event_log
from msbnlang.records.starter.failure import Failure
from msbnlang.records.starter.fleets import fleet_steps
from msbnlang.records.starter.lives import life_steps
from msbnlang.records.starter.snapshots import snapshot_steps
from msbnlang.records.starter.survey import survey
from msbnlang.records.starter.writing import spec_text


def starter_spec(
    paths: Sequence[Path],
    spec_path: Path,
    failure: str | None = None,
    encoding: str = "utf-8",
    header: Sequence[str] = (),
    keys: Sequence[str] = (),
) -> str:
    """The spec's text, to be saved at `spec_path`. Its records are read once, to be sure of it."""
    files = [survey(path, encoding, header) for path in paths]
    wanted = Failure.of(failure, files) if failure else None
    with recording_warnings() as caught:
        if len(files) > 1 or is_event_log(files[0], wanted):
            plan = fleet_steps(files, wanted, keys)
        else:
            plan = life_steps(files[0], wanted) or snapshot_steps(files[0], wanted, keys)
        text = spec_text(plan, spec_path)
    pass_on(dict.fromkeys(caught))
    return text
