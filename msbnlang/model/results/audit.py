"""What was found on reading records, for the user to check before trusting any result."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from msbnlang.diagnostics import counted, listing

_SHOWN = 5


@dataclass(frozen=True)
class ColumnAudit:
    variable: str
    header: str
    counts: Mapping[str, float]
    """How many rows have each state."""
    missing: float
    measured: float = 0
    """How many rows have a reading that is still to be cut into states."""
    extent: tuple[float, float] | None = None
    """The least and the greatest reading."""
    unit: str = ""
    """What percentages or durations were read as."""

    @property
    def missing_share(self) -> float:
        return self.missing / (self.missing + self.measured + sum(self.counts.values()) or 1)


@dataclass(frozen=True)
class UnevenHoles:
    """A variable that is missing more, or less, often when another is in some state."""

    variable: str
    other: str
    state: str
    share: float
    share_elsewhere: float

    def __str__(self) -> str:
        return (
            f"`{self.variable}` is missing in {self.share:.0%} of the rows where `{self.other}` "
            f"is `{self.state}`, and in {self.share_elsewhere:.0%} of the others"
        )


@dataclass(frozen=True)
class Audit:
    source: str
    """The file and sheet, as a sentence names them."""
    rows: float
    columns: tuple[ColumnAudit, ...] = ()
    ignored: Mapping[str, str] = field(default_factory=dict)
    """Why each unused column is unused, by header."""
    absent: tuple[str, ...] = ()
    """The variables that have no column."""
    markers: tuple[str, ...] = ()
    """The texts, blanks aside, that were read as missing."""
    tick_sheets: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For each column of ticks and unexplained blanks: the tick, and what a blank might mean."""
    uneven_holes: tuple[UnevenHoles, ...] = ()
    empty_rows: tuple[int, ...] = ()
    """For each row of empty cells that was left out, how many used rows come before it."""
    skipped: Mapping[int, str] = field(default_factory=dict)
    """The other rows that were left out, and why, by their number in the file."""
    unkept: int = 0
    """How many rows `keep` left out."""
    period: tuple[str, str] | None = None
    """The first time and the last."""
    ranked_times: str | None = None
    """The header of a `time` of which only the order is certain."""
    assets: int = 0
    unplaced: Mapping[str, int] = field(default_factory=dict)
    """How many rows have no `time`, and how many no `group`, by header."""
    is_part: bool = False
    """True of a register or a log, whose absent variables are expected in other files."""

    @property
    def missing_share(self) -> float:
        return sum(column.missing_share for column in self.columns) / (len(self.columns) or 1)

    @property
    def unseen(self) -> list[str]:
        return [f"{c.variable} = {s}" for c in self.columns for s, n in c.counts.items() if not n]

    def overview(self) -> str:
        parts = [counted(self.rows, "row")]
        if self.columns:
            parts[0] += f" of {counted(len(self.columns), 'variable')}"
            parts.append(f"{self.missing_share:.1%} missing")
        if self.assets:
            parts.append(counted(self.assets, "asset"))
        if self.period:
            parts.append("from {} to {}".format(*self.period))
        return ", ".join(parts)

    def findings(self, most: int = _SHOWN) -> list[str]:
        """One line for each kind of thing that was found, naming at most so many of each."""
        by_reason: dict[str, list[str]] = {}
        for header, reason in self.ignored.items():
            # A history may yet read a register's dates.
            label = "other columns" if self.is_part else f"columns ignored ({reason})"
            by_reason.setdefault(label, []).append(header)
        for column in (column for column in self.columns if column.unit):
            by_reason.setdefault(f"read as {column.unit}", []).append(column.header)
        lists = {
            **by_reason,
            "no column for": () if self.is_part else self.absent,
            "read as missing": self.markers,
            "states never seen": self.unseen,
        }
        lines = [f"{label}: {listing(names, most)}" for label, names in lists.items() if names]
        skipped = [f"row {row} ({reason})" for row, reason in list(self.skipped.items())[:most]]
        if len(self.skipped) > most:
            skipped.append(f"{len(self.skipped) - most:,} more such rows")
        if self.empty_rows:
            skipped.append(counted(len(self.empty_rows), "empty row"))
        if self.unkept:
            skipped.append(f"{counted(self.unkept, 'row')} by `keep`")
        if skipped:
            lines.append(f"left out: {', '.join(skipped)}")
        if self.ranked_times:
            lines.append(
                f"only the order of `{self.ranked_times}` is used, since its dates can be read in "
                "two ways: say which with `dates = day_first` or `month_first`"
            )
        lines += [f"no `{header}` in {counted(n, 'row')}" for header, n in self.unplaced.items()]
        lines += [f"holes depend on another column: {holes}" for holes in self.uneven_holes[:most]]
        if self.uneven_holes:
            lines.append(
                "learning assumes values missing at random: "
                "check that a hole does not depend on the very value that it hides"
            )
        return lines
