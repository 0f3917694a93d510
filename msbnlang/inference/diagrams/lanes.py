"""One diagram swept for many sets of chances at once, each in a lane of its own."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from msbnlang import progress
from msbnlang.arrays import Floats
from msbnlang.compiled import kernel
from msbnlang.inference.diagrams.circuit import TRUE
from msbnlang.inference.diagrams.diagram import Diagram

_LANES = 32
_MOST_CELLS = 2**24
_WORK_PER_CALL = 2**27
"""Few enough cells for Ctrl-C to be heard between calls."""


class LaneSweep:
    """Each edge that the root can reach, and each chance, has a row of lanes."""

    def __init__(self, diagram: Diagram, root: int) -> None:
        reached = np.zeros(len(diagram.high), np.bool_)
        reached[[0, 1, diagram.entries[root]]] = True
        for literal, edges in reversed(diagram.layers):
            used = reached[edges]
            reached[diagram.high[edges][used]] = reached[diagram.low[edges][used]] = True
            if literal in diagram.modules and used.any():
                reached[[diagram.entries[literal], diagram.entries[literal] ^ 1]] = True
        row_of, inner = np.cumsum(reached) - 1, np.flatnonzero(reached)[2:]
        events = (layer.literal for layer in diagram.layers if layer.literal not in diagram.modules)
        literals = [literal ^ negated for literal in events for negated in (0, 1)]
        self._rows = {literal: row for row, literal in enumerate(literals, len(inner) + 2)}

        def weight(literal: int) -> int:
            if literal in self._rows:
                return self._rows[literal]
            return int(row_of[diagram.entries[literal & ~1] ^ (literal & 1)])

        weights = [(weight(layer.literal), weight(layer.literal ^ 1)) for layer in diagram.layers]
        on, off = np.array(weights, int).reshape(-1, 2)[diagram.layer_of[inner]].T
        high, low = row_of[diagram.high[inner]], row_of[diagram.low[inner]]
        self._steps = np.column_stack([on, high, off, low]).astype(np.uint32)
        self._result = int(row_of[diagram.entries[root]])

    def __call__(
        self, chances: Mapping[int, float], varying: Mapping[int, Floats], count: int
    ) -> Floats:
        """The root's probability `count` times over, where some literals' chances vary."""
        rows = 2 + len(self._steps) + len(self._rows)
        lanes = max(min(_LANES, count, _MOST_CELLS // rows), 1)
        values = np.zeros((rows, lanes))
        values[TRUE] = 1
        values[2 + len(self._steps) :] = np.array([chances[at] for at in self._rows])[:, None]
        literals = [literal for literal in varying if literal in self._rows]
        targets = np.array([self._rows[literal] for literal in literals], np.uint32)
        found, at_once = np.empty(count), (_WORK_PER_CALL // values.size + 1) * lanes
        for start in progress.track(range(0, count, at_once), "Sweeping the diagram"):
            part = found[start : start + at_once]
            columns = np.array([varying[literal][start : start + at_once] for literal in literals])
            columns = columns.reshape(len(literals), len(part))
            _sweep(self._steps, values, targets, columns, self._result, part)
        return found


@kernel
def _sweep(
    steps: NDArray[np.uint32],
    values: Floats,
    targets: NDArray[np.uint32],
    columns: Floats,
    result: int,
    found: Floats,
) -> None:
    """Row `targets[i]` takes its lanes from `columns[i]`. Step i fills row i + 2."""
    for start in range(0, len(found), values.shape[1]):
        lanes = min(values.shape[1], len(found) - start)
        for index in range(len(targets)):
            row, source = values[targets[index]], columns[index, start:]
            for lane in range(lanes):
                row[lane] = source[lane]
        for step in range(len(steps)):
            on, high = values[steps[step, 0]], values[steps[step, 1]]
            off, low = values[steps[step, 2]], values[steps[step, 3]]
            row = values[step + 2]
            for lane in range(lanes):
                row[lane] = on[lane] * high[lane] + off[lane] * low[lane]
        for lane in range(lanes):
            found[start + lane] = values[result, lane]
