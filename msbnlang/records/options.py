"""What the user has said about a file of records."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msbnlang.model.variable import Variable
from msbnlang.records.values.markers import marker_keys


@dataclass(frozen=True)
class Options:
    """The settings of the `data` step, which describes each."""

    variables: Mapping[str, Variable] = field(default_factory=dict)
    """If there are any, other columns are ignored; if none, they become variables."""
    imported: Mapping[str, Variable] = field(default_factory=dict)
    """Used for the columns that have their names."""
    missing: Sequence[str] = ()
    sheet: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    blank: Mapping[str, str] = field(default_factory=dict)
    time: str | None = None
    group: str | None = None
    count: str | None = None
    dates: str | None = None
    decimal: str | None = None
    keep: Mapping[str, Sequence[str]] = field(default_factory=dict)
    header: Sequence[str] = ()
    tags: str | None = None
    values: str | None = None
    encoding: str = "utf-8"
    missing_in: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Like `missing`, by variable."""
    genuine: Sequence[float] = ()
    durations: str | None = None
    recode: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    ignore: Collection[str] = ()

    @cached_property
    def known(self) -> Mapping[str, Variable]:
        return {**self.imported, **self.variables}

    @cached_property
    def headers(self) -> Mapping[str, str]:
        """The header to look for, by variable."""
        given_away = set(self.columns.values())
        unsought = given_away.union(self.ignore)
        return {**{name: name for name in self.known if name not in unsought}, **self.columns}

    @cached_property
    def special(self) -> Mapping[str, str]:
        """The headers of the columns that describe rows, by setting."""
        named = {"time": self.time, "group": self.group, "count": self.count}
        return {setting: header for setting, header in named.items() if header is not None}

    @cached_property
    def expected(self) -> list[str]:
        """Every header that the file may have. They settle its separator, title and sheet."""
        long = [header for header in (self.tags, self.values) if header]
        return [*(long or self.headers.values()), *self.special.values(), *self.keep]

    @cached_property
    def markers(self) -> frozenset[str]:
        return marker_keys(self.missing)

    def missing_of(self, name: str) -> list[str]:
        return [*self.missing, *self.missing_in.get(name, ())]

    def markers_of(self, name: str) -> frozenset[str]:
        return marker_keys(self.missing_of(name)) if name in self.missing_in else self.markers
