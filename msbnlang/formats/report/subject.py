"""Which of a run's results belong in the report on one of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from msbnlang.formats.results import NETWORK_ORDER, View, find_view
from msbnlang.model.network import Network
from msbnlang.model.run import Run
from msbnlang.model.table import Table

T = TypeVar("T")


class Section(NamedTuple):
    step: str
    result: Any
    view: View
    precedes_network: bool


@dataclass(frozen=True)
class Subject:
    network: Network | None
    network_name: str
    results: dict[str, Any]
    """The result itself, then the others that speak of its network."""
    tables: dict[str, Table]
    """The records that they rest on."""

    def sections(self) -> list[Section]:
        """The result that the report is on comes first."""
        sections = [
            Section(step, result, view, number == 0 or view.order < NETWORK_ORDER)
            for number, (step, result) in enumerate(self.results.items())
            if (view := find_view(result.kind))
        ]
        first = next(iter(self.results))
        return sorted(sections, key=lambda section: (section.step != first, section.view.order))


def subject_of(name: str, run: Run) -> Subject:
    result = run[name]
    network = result if isinstance(result, Network) else next(_inputs(run, name, Network), None)
    results = {name: result}
    for other, found in run.items():
        view = find_view(found.kind)
        # A result on another network, or another answer than the one asked for, would confuse.
        is_wanted = view and (view.accompanies or isinstance(result, Network))
        if is_wanted and any(n is network for n in _inputs(run, other, Network)):
            results[other] = found
    tables = [result] if isinstance(result, Table) else list(_inputs(run, name, Table))
    if network and network.recipe:
        tables.insert(0, network.recipe.data)
    return Subject(
        network,
        (name_of(network, run) or network.name) if network else "",
        results,
        {name_of(table, run) or "records": table for table in tables},
    )


def name_of(thing: object, run: Run) -> str | None:
    return next((name for name, result in run.items() if result is thing), None)


def _inputs(run: Run, step: str, kind: type[T]) -> Iterator[T]:
    for setting, value in run.arguments.get(step, {}).items():
        if setting != "reference":
            items = value if isinstance(value, tuple) else (value,)
            yield from (item for item in items if isinstance(item, kind))
