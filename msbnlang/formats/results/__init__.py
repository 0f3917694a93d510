"""How each kind of result is shown. A module here is named after its kind, and has a `VIEW`.

A result has a `kind` and a `document()`, which is all that JSON needs. With a `VIEW` it is also a
section of the report, from `templates/report/KIND.html.j2`, and may be rows and a plot.
A module imports heavy libraries inside its functions, since checking a spec loads it.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NETWORK_ORDER = 50


@dataclass(frozen=True)
class View:
    label: str
    """The section's name in the report's menu."""
    order: int = 30
    """Sections rise in this order, after the result that the report is on. See NETWORK_ORDER."""
    accompanies: bool = False
    """It also stands in the report on any other result of its network."""
    has_rows: bool = True
    """The result has `rows()`, a mapping for each line of CSV."""
    figure: Callable[[Any], Figure] | None = None
    """Its plot, for SVG and PNG, and for `plot(result)` in its template."""
    further: Callable[[Any], Mapping[str, Callable[[], Figure | str]]] = lambda result: {}
    """What draws each further picture, as a figure or as SVG, by its part of the file's name."""
    helpers: Mapping[str, Any] = field(default_factory=dict)
    """Functions and constants for its template, which finds them as `view.helpers`."""


@cache
def find_view(kind: str) -> View | None:
    if kind not in (module.name for module in pkgutil.iter_modules(__path__)):
        return None
    view: View = importlib.import_module(f"{__name__}.{kind}").VIEW
    return view


@dataclass(frozen=True)
class Kinds:
    """The kinds that a format can write: those named, and those whose view has what it needs."""

    named: tuple[str, ...]
    suits: Callable[[View], object] = bool

    def __contains__(self, kind: object) -> bool:
        return kind in self.named or bool((view := find_view(str(kind))) and self.suits(view))
