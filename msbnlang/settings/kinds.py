"""The kinds of plain value that a setting can take.

A kind checks and converts a value, whether it came from a spec or from Python. From a spec, a
name, string or number is a `Word`; `a..b` is a tuple; `[...]` is a list; `{a: b}` is a dict.
"""

from __future__ import annotations

import math
import numbers
import os
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msbnlang.diagnostics import Diagnostic, InputError, Word, refuse, suggest


@dataclass(frozen=True)
class Scope:
    """What a value is checked against."""

    named: Mapping[str, Any] = field(default_factory=dict)
    """A spec's networks, experts and results; an `Outline` for each result not yet computed."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """The step's earlier settings, converted."""


class Kind(ABC):
    @abstractmethod
    def describe(self) -> str:
        """What is expected, as it reads after "must be"."""

    @abstractmethod
    def convert(self, value: Any, scope: Scope) -> Any:
        """The value as the step takes it. Converting twice is the same as converting once."""

    def references(self, value: Any) -> Iterator[Word]:
        """The names of other steps and declarations that the value mentions."""
        return iter(())

    def words(self, scope: Scope) -> list[str]:
        """What an editor may offer here."""
        return []

    def mismatch(self, value: Any, help: str = "") -> InputError:
        shown = f"`{value}`" if is_scalar(value) else _SHAPES.get(type(value), type(value).__name__)
        return refuse(f"expected {self.describe()}, but found {shown}", help, value)


# Each fault looks for a near name among all the others.
_MOST_FAULTS = 50
_SHAPES: dict[type, str] = {list: "a list", tuple: "a range", dict: "a mapping"}


def is_scalar(value: Any) -> bool:
    return isinstance(value, str | numbers.Number)


def convert_each(convert: Callable[[Any], Any], values: Iterable[Any]) -> list[Any]:
    """Convert them all, so that one error can report every fault."""
    converted, faults = [], list[Diagnostic]()
    for value in values:
        try:
            converted.append(convert(value))
        except InputError as error:
            faults += error.diagnostics
            if len(faults) >= _MOST_FAULTS:
                break
    if faults:
        raise InputError(*faults)
    return converted


@dataclass(frozen=True)
class Number(Kind):
    least: float = -math.inf
    most: float = math.inf
    noun = "a number"

    def describe(self) -> str:
        if self.most < math.inf:
            return f"{self.noun} from {self.least:,} to {self.most:,}"
        return f"{self.noun} of at least {self.least:,}" if self.least > -math.inf else self.noun

    def convert(self, value: Any, scope: Scope) -> float:
        if isinstance(value, bool):
            raise self.mismatch(value)
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            raise self.mismatch(value) from None
        if not (math.isfinite(number) and self.least <= number <= self.most):
            raise self.mismatch(value, "the value is out of range")
        return number


class Integer(Number):
    noun = "a whole number"

    def convert(self, value: Any, scope: Scope) -> int:
        number = super().convert(value, scope)
        if not number.is_integer():
            raise self.mismatch(value)
        return int(number)


SEED = Integer(0, 2**53 - 1)


@dataclass(frozen=True)
class Range(Kind):
    """A number, or `low..high` with both ends included. Converts to `(low, high)`."""

    bound: Number

    def describe(self) -> str:
        return f"{self.bound.describe()}, or a range `low..high`"

    def convert(self, value: Any, scope: Scope) -> tuple[float, float]:
        ends = value if isinstance(value, tuple) and len(value) == 2 else (value, value)
        low, high = (self.bound.convert(end, scope) for end in ends)
        if low > high:
            raise refuse(f"the range {low}..{high} is empty", f"write {high}..{low}", ends[0])
        return low, high


@dataclass(frozen=True)
class Choice(Kind):
    """One of some words or, failing that, a value of another kind."""

    options: tuple[str, ...]
    otherwise: Kind | None = None

    def describe(self) -> str:
        other = [self.otherwise.describe()] if self.otherwise else []
        return " or ".join([f"`{option}`" for option in self.options] + other)

    def convert(self, value: Any, scope: Scope) -> Any:
        if isinstance(value, str) and value in self.options:
            return str(value)
        is_word = isinstance(value, str) and value.isidentifier()
        if self.otherwise and not is_word:
            return self.otherwise.convert(value, scope)
        raise self.mismatch(value, suggest(str(value), self.options))

    def words(self, scope: Scope) -> list[str]:
        return list(self.options)


@dataclass(frozen=True)
class Switch(Choice):
    options: tuple[str, ...] = ("true", "false")

    def convert(self, value: Any, scope: Scope) -> bool:
        return value if isinstance(value, bool) else bool(super().convert(value, scope) == "true")


class Text(Kind):
    def describe(self) -> str:
        return "a name or a quoted string"

    def convert(self, value: Any, scope: Scope) -> str:
        if not is_scalar(value):
            raise self.mismatch(value)
        return unicodedata.normalize("NFC", str(value))


class File(Kind):
    """A path. In a spec it is relative to the file that holds it."""

    def describe(self) -> str:
        return "the path of a file"

    def convert(self, value: Any, scope: Scope) -> Path:
        if not isinstance(value, str | os.PathLike):
            raise self.mismatch(value)
        path = value.span.source.path.parent / value if isinstance(value, Word) else Path(value)
        if not os.path.isfile(path):  # noqa: PTH113 - unlike `is_file`, it never raises
            siblings = os.listdir(path.parent) if os.path.isdir(path.parent) else []  # noqa: PTH112, PTH208
            help = suggest(path.name, sorted(siblings), "files in that folder")
            raise refuse(f"there is no file `{path}`", help, value)
        return path


@dataclass(frozen=True)
class ListOf(Kind):
    """Converts to a tuple. A single value counts as a list of one."""

    item: Kind
    distinct: bool = True

    def describe(self) -> str:
        return f"a list, each {self.item.describe()}"

    def convert(self, value: Any, scope: Scope) -> tuple[Any, ...]:
        items = self._items(value)
        seen: set[str] = set()
        for name in (item for item in items if self.distinct and isinstance(item, str)):
            if name in seen:
                raise refuse(f"`{name}` is listed twice", "remove one", name)
            seen.add(name)
        return tuple(convert_each(lambda item: self.item.convert(item, scope), items))

    def references(self, value: Any) -> Iterator[Word]:
        return (name for item in self._items(value) for name in self.item.references(item))

    def words(self, scope: Scope) -> list[str]:
        return self.item.words(scope)

    @staticmethod
    def _items(value: Any) -> list[Any]:
        is_range = isinstance(value, tuple) and any(isinstance(end, Word) for end in value)
        if is_range or isinstance(value, str | Mapping) or not isinstance(value, Iterable):
            return [value]
        return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


@dataclass(frozen=True)
class MapOf(Kind):
    key: Kind
    value: Kind

    def describe(self) -> str:
        return "a mapping such as `{Name: value}`"

    def convert(self, value: Any, scope: Scope) -> dict[Any, Any]:
        if not isinstance(value, Mapping):
            raise self.mismatch(value)
        return dict(convert_each(lambda pair: self.entry(*pair, scope=scope), value.items()))

    def entry(self, key: Any, value: Any, *, scope: Scope) -> tuple[Any, Any]:
        return self.key.convert(key, scope), self.value.convert(value, scope)

    def words(self, scope: Scope) -> list[str]:
        return self.key.words(scope)
