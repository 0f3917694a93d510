"""How a network is split into subnets, joined in a hypertree (Xiang and An, section 2)."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from msbnlang.model.variable import Variable

Hyperlink = tuple[str, str]


@dataclass(frozen=True)
class Sectioning:
    """With no subnets, the network is flat. A subnet holds every arc between its variables."""

    subnets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    hyperlinks: tuple[Hyperlink, ...] = ()
    max_degree: int | None = None
    max_interface: int | None = None

    def __bool__(self) -> bool:
        return bool(self.subnets)

    @cached_property
    def members(self) -> Mapping[str, frozenset[str]]:
        return {subnet: frozenset(variables) for subnet, variables in self.subnets.items()}

    @cached_property
    def holders(self) -> Mapping[str, list[str]]:
        """The subnets that hold each variable, in declaration order."""
        holders: dict[str, list[str]] = {}
        for subnet, variables in self.subnets.items():
            for variable in variables:
                holders.setdefault(variable, []).append(subnet)
        return holders

    def with_lags(self, variables: Mapping[str, Variable]) -> Sectioning:
        """With each earlier copy among `variables` in the subnets that hold its variable."""
        added: dict[str, list[str]] = {}
        for name, variable in variables.items():
            if variable.of and name not in self.holders:
                for subnet in self.holders.get(variable.of, ()):
                    added.setdefault(subnet, []).append(name)
        subnets = {s: (*held, *added.get(s, ())) for s, held in self.subnets.items()}
        return replace(self, subnets=subnets) if added else self

    def interface(self, first: str, second: str) -> tuple[str, ...]:
        small, large = sorted((first, second), key=lambda subnet: len(self.subnets[subnet]))
        return tuple(name for name in self.subnets[small] if name in self.members[large])

    def owner(self, family: Collection[str]) -> str | None:
        """The subnet that keeps a family's table: the first to hold all of it."""
        candidates = min((self.holders.get(name, []) for name in family), key=len)
        return next((s for s in candidates if self.members[s].issuperset(family)), None)
