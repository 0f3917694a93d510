"""House events set on a path of an event tree. The gates above them are copied for that path."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from msbnlang.formats.openpsa.fault_trees import FaultTrees
from msbnlang.model.graphs.walks import ancestors


class HouseSettings:
    def __init__(self, trees: FaultTrees) -> None:
        self._trees = trees
        self._copies: dict[tuple[str, tuple[tuple[str, bool], ...]], str] = {}

    def under(self, name: str, houses: Mapping[str, bool]) -> str:
        """The variable that is `name` with these house events set."""
        if (key := (name, tuple(sorted(houses.items())))) not in self._copies and houses:
            self._copies[key] = self._copy(name, houses)
        return self._copies.get(key, name)

    def _copy(self, name: str, houses: Mapping[str, bool]) -> str:
        builder = self._trees.builder
        below = ancestors(defaultdict(tuple, builder.parents), [name])
        above: dict[str, list[str]] = {each: [] for each in below}
        for each in below:
            for parent in builder.parents.get(each, ()):
                above[parent].append(each)
        settings = defaultdict(list)
        for house in sorted(houses.keys() & below):
            for affected in ancestors(above, [house]):
                settings[affected].append((house, houses[house]))
        keys = {each: (each, tuple(settings[each])) for each in sorted(settings)}
        new = [each for each, key in keys.items() if key not in self._copies]
        for each in new:
            self._copies[keys[each]] = self._trees.new_part(each, builder.places[each])
        copies = {each: self._copies[key] for each, key in keys.items()}
        for each in new:
            if gate := builder.gates.get(each):
                inputs = (replace(i, parent=copies.get(i.parent, i.parent)) for i in gate.inputs)
                gate = replace(gate, inputs=tuple(inputs))
                self._trees.set_gate(copies[each], gate, builder.places[each])
            else:
                self._trees.set_constant(copies[each], houses[each], builder.places[each])
        return copies.get(name, name)
