"""A Bayesian network, flat or multiply sectioned."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal

from msbnlang.arrays import Floats
from msbnlang.model import display
from msbnlang.model.psa.safety import SafetyModel
from msbnlang.model.results.learning import Learning
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.table import Table
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Arc, Variable

GateKind = Literal[
    "and", "or", "not", "xor", "atleast", "noisy_or", "logistic",
    "exponential", "weibull", "repairable",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class GateInput:
    parent: str
    state: str
    """The parent's state that counts as on."""
    strength: float = 1.0
    """For `noisy_or`, the chance that this input alone turns the gate on.

    For `logistic`, the factor by which it multiplies the odds.
    """
    together: tuple[tuple[str, str], ...] = ()
    """For `logistic`: other parents, and the states that they too must be in."""

    @property
    def conditions(self) -> tuple[tuple[str, str], ...]:
        return ((self.parent, self.state), *self.together)


@dataclass(frozen=True, slots=True)
class Estimate:
    """What stands behind a gate that came from records. Field names are the JSON keys."""

    covariance: tuple[tuple[float, ...], ...]
    """Of the posterior of the gate's coefficients, as `coefficients.py` defines them."""
    combinations: tuple[tuple[int, ...], ...]
    """Those that the records show: the number of a state for each of the gate's parents."""
    counts: tuple[float, ...]
    """How many records show each."""


@dataclass(frozen=True, slots=True)
class Gate:
    """Stands in for the table of a variable with two states or, if `logistic`, with more."""

    kind: GateKind
    on: str
    """The variable's own state when the gate is on. Of more than two, the first or the last."""
    inputs: tuple[GateInput, ...] = ()
    count: int = 0
    """For `atleast`."""
    leak: float = 0.0
    """For `noisy_or`."""
    rate: float = 0.0
    """Of failure, for `exponential` and `repairable`."""
    time: float = 0.0
    """For those two and `weibull`."""
    repair: float = 0.0
    """The rate of repair, for `repairable`."""
    shape: float = 0.0
    scale: float = 0.0
    """For `weibull`."""
    base: tuple[float, ...] = ()
    """For `logistic`: the chance of each of the variable's states when no input is on."""
    estimate: Estimate | None = None
    """None for a gate that somebody wrote."""

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for item in self.inputs for name, _ in item.conditions))

    def renamed(self, names: Mapping[str, str]) -> Gate:
        """With these new names for its parents. The others keep theirs."""

        def renamed(item: GateInput) -> GateInput:
            first, *others = ((names.get(name, name), state) for name, state in item.conditions)
            return GateInput(*first, item.strength, tuple(others))

        return replace(self, inputs=tuple(map(renamed, self.inputs)))


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """A variable with its parents and a table, a gate, or neither.

    A gate that came from records also has its table and support written out, if they are small.
    """

    variable: Variable
    parents: tuple[str, ...] = ()
    table: Floats | None = None
    """(parent configurations, states), the last parent varying fastest."""
    gate: Gate | None = None
    support: Floats | None = None
    """For a table estimated from records: how many of them stand behind each row."""
    is_long_run: bool = False
    """True of an earlier copy whose table was worked out, since none was written."""

    @property
    def estimated(self) -> bool:
        """Whether its table or gate came from records."""
        return self.support is not None or bool(self.gate and self.gate.estimate)

    @property
    def written_gate(self) -> Gate | None:
        return None if self.estimated else self.gate


@dataclass(frozen=True, eq=False)
class Recipe:
    """How a network came from records, so that folds and bootstraps can do it again."""

    data: Table
    repeat: Callable[[Table], Network]
    """The same learning from other rows, using nothing learned from `data`. It pickles."""
    replicates: tuple[Network, ...] = ()
    """The bootstrap replicates, if any were made."""
    written_arcs: tuple[Arc, ...] = ()
    """Those of a written structure that was only fitted."""


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    kind: ClassVar[str] = "network"

    nodes: Mapping[str, Node]
    """By name, in declaration order, which need not put parents first."""
    sectioning: Sectioning = field(default_factory=Sectioning)
    name: str = "network"
    description: str = ""
    learning: Learning | None = None
    recipe: Recipe | None = None
    timeline: Timeline | None = None
    safety: SafetyModel | None = None

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        return {name: node.variable for name, node in self.nodes.items()}

    @cached_property
    def arcs(self) -> tuple[Arc, ...]:
        return tuple((parent, name) for name, node in self.nodes.items() for parent in node.parents)

    @property
    def written_arcs(self) -> tuple[Arc, ...]:
        """The arcs that somebody stated, as against those that came from records."""
        return self.recipe.written_arcs if self.recipe else () if self.learning else self.arcs

    @cached_property
    def parents(self) -> Mapping[str, tuple[str, ...]]:
        return {name: node.parents for name, node in self.nodes.items()}

    @cached_property
    def missing_tables(self) -> tuple[str, ...]:
        return tuple(n for n, node in self.nodes.items() if node.table is None and not node.gate)

    def without(self, names: Collection[str]) -> Network:
        """Less these variables, which must be nobody's parents."""
        subnets = {
            subnet: tuple(name for name in members if name not in names)
            for subnet, members in self.sectioning.subnets.items()
        }
        nodes = {name: node for name, node in self.nodes.items() if name not in names}
        return replace(self, nodes=nodes, sectioning=replace(self.sectioning, subnets=subnets))

    def family_shape(self, name: str) -> tuple[int, ...]:
        """The number of states of each parent, and last of the variable itself."""
        return tuple(len(self.variables[member].states) for member in (*self.parents[name], name))

    def _repr_svg_(self) -> str | None:
        return display.as_svg(self)

    def __repr__(self) -> str:
        return f"<Network {self.name}: {len(self.nodes)} variables, {len(self.arcs)} arcs>"
