"""A decision diagram as arrays, and the sweeps over it that give probabilities."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang.diagnostics import refuse
from msbnlang.inference.diagrams.circuit import FALSE, TRUE


class Layer(NamedTuple):
    """The edges into the nodes that test one variable."""

    literal: int
    """The variable, an event or a module, as its literal in the circuit."""
    edges: slice


@dataclass(frozen=True, eq=False)
class Diagram:
    """An edge is twice a node's number, plus one if it is complemented, like a literal.

    Edges TRUE and FALSE lead to the terminal. Children have lower numbers than their parents, and
    so have the nodes of a module than those that test it.
    """

    high: NDArray[np.int32]
    low: NDArray[np.int32]
    """Where each edge leads on, when its variable is true and when it is false."""
    layers: Sequence[Layer]
    """From the bottom up."""
    layer_of: NDArray[np.int32]
    """For each edge; the terminal's is -1."""
    entries: Mapping[int, int]
    """The edge for each root's literal, and for each module's."""
    modules: frozenset[int]
    """Their literals, not negated."""

    @property
    def nodes(self) -> int:
        return len(self.high) // 2

    def sweep(
        self,
        weights: Mapping[int, Any],
        combine: np.ufunc = np.add,
        low_weight: Any = None,
        dtype: type = np.float64,
    ) -> NDArray[Any]:
        """For each edge, the sum or maximum over its paths to TRUE of the product of the weights.

        A family of sets has a `low_weight` of 1, since leaving an event out costs nothing.
        """
        values: NDArray[Any] = np.zeros(len(self.high), dtype)
        values[TRUE] = 1
        for literal, edges in self.layers:
            on, off = self.weights_of(literal, weights, values)
            off = off if low_weight is None else low_weight
            values[edges] = combine(on * values[self.high[edges]], off * values[self.low[edges]])
        return values

    def weights_of(
        self, literal: int, weights: Mapping[int, Any], values: NDArray[Any]
    ) -> tuple[Any, Any]:
        """What a variable weighs when true and when false: for a module, its own values."""
        if literal in self.modules:
            return values[self.entries[literal]], values[self.entries[literal] ^ 1]
        return weights[literal], weights[literal ^ 1]

    def conditionals(self, root: int, chances: Mapping[int, float]) -> dict[int, float]:
        """The root's probability given each literal of each variable that it depends on.

        Nothing is subtracted, so a result far below the root's own probability keeps its digits.
        """
        values = self.sweep(chances)
        flow = np.zeros(len(values))
        found: dict[int, float] = {}
        pending = [(self.entries[root], 1.0, 0.0)]
        while pending:
            entry, if_true, if_false = pending.pop()
            top = int(self.layer_of[entry])
            flow[entry] = 1.0
            # What the paths that have left the layers above are worth, by where they land.
            landed: dict[int, float] = {top: 0.0}
            while (layer := max(landed, default=-1)) >= 0:
                del landed[layer]
                passing = sum(landed.values())
                literal, edges = self.layers[layer]
                sides = (self.high[edges], self.low[edges])
                weights = self.weights_of(literal, chances, values)
                for negated, (children, weight) in enumerate(zip(sides, weights, strict=True)):
                    worth = flow[edges] * (
                        if_true * values[children] + if_false * values[children ^ 1]
                    )
                    found[literal ^ negated] = passing + float(worth.sum())
                    np.add.at(flow, children, weight * flow[edges])
                    _add_by_key(landed, self.layer_of[children], weight * worth)
                if literal in self.modules:
                    pending.append((self.entries[literal], found[literal], found[literal ^ 1]))
        return found

    def likeliest(self, root: int, chances: Mapping[int, float]) -> list[int]:
        """The likeliest way to make the root true, with other events in their likelier state."""
        odds = {at: chance / max(chance, chances[at ^ 1]) for at, chance in chances.items()}
        values = self.sweep(odds, np.maximum)
        chosen, pending = [], [self.entries[root]]
        while pending:
            if (edge := pending.pop()) <= FALSE:
                continue
            literal = self.layers[self.layer_of[edge]].literal
            on, off = self.weights_of(literal, odds, values)
            negated = int(off * values[self.low[edge]] >= on * values[self.high[edge]])
            pending.append((self.low if negated else self.high)[edge])
            if literal in self.modules:
                pending.append(self.entries[literal] ^ negated)
            else:
                chosen.append(literal ^ negated)
        return chosen


def _add_by_key(totals: dict[int, float], keys: NDArray[np.int32], amounts: NDArray[Any]) -> None:
    if len(keys) > 64:
        lowest = keys.min()
        present = np.flatnonzero(np.bincount(keys - lowest))
        keys, amounts = present + lowest, np.bincount(keys - lowest, amounts)[present]
    for key, amount in zip(keys.tolist(), amounts.tolist(), strict=True):
        totals[key] = totals.get(key, 0.0) + amount


def read_out(
    manager: Any,
    terminals: tuple[Any, Any],
    functions: Mapping[int, Any],
    order: Sequence[int],
    modules: frozenset[int],
) -> Diagram:
    """OxiDD's functions as arrays. `order` gives the literal of each of its variables.

    Its DDDMP export is many times faster than a walk from Python. That lists the terminals, then
    `id variable high low` from the bottom up, with ids from 1 and a minus for a complement.
    """
    try:
        with tempfile.TemporaryDirectory(prefix="msbnc-") as folder:
            path = Path(folder, "diagram.dddmp")
            manager.export_dddmp(path, [*terminals, *functions.values()], ascii=True)
            head, _, body = path.read_bytes().partition(b"\n.nodes\n")
    except OSError as error:
        help = "free some space there, or name another folder in TMPDIR"
        raise refuse(f"cannot write to the temporary folder: {error}", help) from None
    header = {key: words for key, *words in map(bytes.split, head.splitlines())}
    true_id, false_id, *root_ids = map(int, header[b".rootids"])
    terminal_count = max(true_id, false_id)
    inner = body.split(b"\n", terminal_count)[-1].removesuffix(b".end\n")
    _, variables, high, low = np.fromstring(inner, np.int32, sep=" ").reshape(-1, 4).T

    node_edges = 2 * np.arange(1, len(variables) + 1, dtype=np.int32)
    spare = np.zeros(terminal_count, np.int32)
    edge_of_id = np.concatenate([spare[:1], spare, node_edges, node_edges[::-1] + 1, spare])
    edge_of_id[[true_id, false_id]] = TRUE, FALSE

    def both_ways(ids: NDArray[np.int32]) -> NDArray[np.int32]:
        edges = np.repeat(np.concatenate([spare[:1], edge_of_id[ids]]), 2)
        edges[1::2] ^= 1
        return edges

    tested = [order[int(variable)] for variable in reversed(header[b".ids"])]
    layer_of = np.repeat(np.concatenate([spare[:1] - 1, len(tested) - 1 - variables]), 2)
    starts = np.searchsorted(layer_of, np.arange(len(tested) + 1, dtype=np.int32)).tolist()
    layers = [Layer(literal, slice(*starts[at : at + 2])) for at, literal in enumerate(tested)]
    entries = dict(zip(functions, edge_of_id[root_ids].tolist(), strict=True))
    return Diagram(both_ways(high), both_ways(low), layers, layer_of, entries, modules)
