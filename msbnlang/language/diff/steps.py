"""Differences between steps. Writing out a default, or reordering a set, is no change."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from msbnlang.diagnostics import InputError
from msbnlang.language.diff.change import Change, entries, title
from msbnlang.language.diff.version import Version
from msbnlang.language.syntax import Token
from msbnlang.language.workspace import named_path
from msbnlang.model.text.spelling import spell_name, spell_state
from msbnlang.model.variable import Variable
from msbnlang.settings.kinds import Choice, File, Kind, ListOf, MapOf, Number, Range, Scope
from msbnlang.settings.references import AtAnyLag, Reference, StateMap, VariableName
from msbnlang.settings.step import REQUIRED, PlannedStep

_SETS = ("missing", "keep", "methods")
_SEQUENCES = ("order", "joint")
"""Any other list is a set if it names variables or results, and is ordered if not."""


def step_changes(old: Version, new: Version) -> Iterator[Change]:
    for name in sorted(old.steps.keys() | new.steps.keys()):
        before, after = old.steps.get(name), new.steps.get(name)
        if before and after and before.step is after.step:
            yield from _setting_changes(old, new, name)
            continue
        if before:
            yield Change("removed", title(before.step.name, name), "step", old=_summary(before))
        if after:
            yield Change("added", title(after.step.name, name), "step", new=_summary(after))
    files = [{f"{name}.{ending}": None for name, ending in side.emits} for side in (old, new)]
    yield from entries(files[0], files[1], "emit", "file")


def _setting_changes(old: Version, new: Version, name: str) -> Iterator[Change]:
    before, after = _StepInSpec(old, name), _StepInSpec(new, name)
    within = title(after.planned.step.name, name)
    for change in entries(before.values, after.values, within, "setting", same=lambda *_: False):
        key = change.subject[0]
        meanings = [side.meaning(key) for side in (before, after)]
        if meanings[0] != meanings[1]:
            was, now = (None if side is None else _spelt(side) for side in (change.old, change.new))
            was, now = (was, now) if was != now else map(_spelt, meanings)
            yield Change(change.action, within, "setting", (str(key),), was, now)


class _StepInSpec:
    def __init__(self, version: Version, name: str) -> None:
        self.version, self.planned = version, version.steps[name]
        defaults = {
            key: setting.default
            for key, setting in self.planned.step.settings.items()
            if not (setting.default is None or setting.default is REQUIRED or setting.declared)
        }
        self.values = {**defaults, **self.planned.implied, **self.planned.settings}
        if self.values.get("method") == "k2":
            self.values.setdefault("order", list(version.declarations.variables))

    def meaning(self, key: str) -> Any:
        setting = self.planned.step.settings.get(key)
        return self._meaning(self.values.get(key), setting.kind if setting else None, key)

    def _meaning(self, value: Any, kind: Kind | None, key: str) -> Any:
        """Only where a number is expected is `1` the same as `1.0`."""
        match kind, value:
            case _, None:
                return None
            case Number() | Range() | Choice(), _:
                with contextlib.suppress(InputError):
                    return kind.convert(value, Scope()) if kind else None
            case File(), Token():
                with contextlib.suppress(ValueError):  # on another drive
                    return os.path.relpath(named_path(value), self.version.folder)
            case ListOf(item), _:
                is_list = isinstance(value, list | tuple) and not _is_range(value)
                items = [self._meaning(each, item, key) for each in (value if is_list else [value])]
                is_named = isinstance(item, Reference | VariableName) and key not in _SEQUENCES
                return sorted(items, key=repr) if is_named or key in _SETS else items
            case StateMap(), Mapping():
                return {str(name): self._finding(name, each) for name, each in value.items()}
            case MapOf(_, inner), Mapping():
                return {str(name): self._meaning(each, inner, key) for name, each in value.items()}
        return _plain(value)

    def _finding(self, name: str, value: Any) -> Any:
        """A list of likelihoods means what the order of the states makes it mean."""
        if isinstance(value, list) and len(states := self._states(name)) == len(value):
            value = dict(zip(states, value, strict=True))
        if isinstance(value, Mapping):
            return {str(state): self._meaning(each, Number(), "") for state, each in value.items()}
        return _plain(value)

    def _states(self, name: str) -> tuple[str, ...]:
        declarations, source = self.version.declarations, self.planned.settings.get("network")
        known: dict[str, Variable] = {}
        for network in declarations.networks.values():
            known |= network.variables
        known |= declarations.variables
        for _ in self.version.steps:
            if isinstance(source, str) and source in self.version.steps:
                source = self.version.steps[source].settings.get("network")
        if isinstance(source, str) and source in declarations.networks:
            known |= declarations.networks[source].variables
        known = AtAnyLag(known)
        return known[name].states if name in known else ()


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else str(value)


def _is_range(value: Any) -> bool:
    return isinstance(value, tuple) and any(isinstance(end, Token) for end in value)


def _spelt(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{spell_state(k)}: {_spelt(v)}" for k, v in value.items()) + "}"
    if _is_range(value):
        return "..".join(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelt, value))}]"
    if isinstance(value, str):
        return value.spelling if isinstance(value, Token) else spell_state(value)
    return str(value).lower()


def _summary(step: PlannedStep) -> str:
    return "  ".join(f"{spell_name(k)} = {_spelt(v)}" for k, v in step.settings.items())
