"""From a circuit to its binary decision diagram, built by OxiDD within a budget of nodes."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import chain, islice, takewhile
from typing import TypeVar

import numpy as np
from oxidd.bcdd import BCDDFunction, BCDDManager

from msbnlang import limits, progress
from msbnlang.diagnostics import Diagnostic, InputError
from msbnlang.inference.diagrams.circuit import Circuit, Vote
from msbnlang.inference.diagrams.diagram import Diagram, read_out
from msbnlang.inference.diagrams.modules import find_modules
from msbnlang.inference.diagrams.ordering import Walks
from msbnlang.inference.diagrams.simplify import simplify

T = TypeVar("T")

_MOST_NODES = limits.DIAGRAM_NODES.most
_ROUNDS = ((2**15, 3, 2**16), (2**20, 6, 2**17), (2**22, 3, 2**21), (_MOST_NODES, 2, 2**23))
"""(nodes allowed, orders tried, results cached). The furthest orders of a round lead the next."""
_BYTES_A_NODE = 80
_STALL_SECONDS = 5
_SLOWEST_NODES_A_SECOND = 400_000
_STACK_SETTING = "OXIDD_STACK_SIZE"
_CHANGING_PROCESS = threading.Lock()


class BeyondDiagrams(InputError):
    """Decision diagrams cannot answer this, though a junction tree may."""


def too_large(subject: str, help: str = "") -> BeyondDiagrams:
    most = affordable(_MOST_NODES)
    capped = ", which is all that the cap on memory allows" * (most < _MOST_NODES)
    message = f"{subject} would pass the limit of {most:,} {limits.DIAGRAM_NODES.what}{capped}"
    return BeyondDiagrams(Diagnostic(message, help))


def build_diagram(circuit: Circuit, roots: Sequence[int], most: int = _MOST_NODES) -> Diagram:
    simpler = simplify(circuit, roots)
    modules = find_modules(circuit, simpler)
    untried = map(tuple, Walks(circuit, simpler, modules).orders())
    reached: dict[tuple[int, ...], int] = {}
    for budget, tries, cached in takewhile(lambda each: each[0] <= most, _ROUNDS):
        leaders = chain(sorted(reached, key=lambda order: -reached[order]), untried)
        for order in progress.track(islice(leaders, tries), "Trying variable orders", tries):
            attempt = _Attempt(circuit, simpler, modules, order, budget, cached)
            if diagram := attempt.outcome():
                entries = [diagram.entries[root] for root in simpler]
                asked = dict(zip(roots, entries, strict=True))
                return replace(diagram, entries={**diagram.entries, **asked})
            reached[order] = attempt.gates_built
    help = "ask about a gate lower in the tree, or settle some shared events with `do`"
    raise too_large("solving this fault tree exactly", help)


def in_own_thread(work: Callable[[], T], levels: int) -> Future[T]:
    """OxiDD recurses once a level and cannot be interrupted: it gets a deep stack, and we wait."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    # Python has one stack size for all new threads, so it is put back as soon as ours has started.
    with _CHANGING_PROCESS:
        usual_size = threading.stack_size(2**20 * (8 + levels // 1000))
        try:
            threading.Thread(target=run, daemon=True).start()
        finally:
            threading.stack_size(usual_size)
    return result


def affordable(nodes: int) -> int:
    """Fewer if a cap on memory forbids so many, since OxiDD aborts when an allocation fails."""
    while nodes > 1:
        try:
            np.empty(nodes * _BYTES_A_NODE, np.uint8)
            break
        except MemoryError:
            nodes //= 2
    return nodes


def new_manager(kind: Callable[[int, int, int], T], nodes: int, cached: int) -> T:
    """A manager reserves 1 GB of addresses for an idle worker, unless the environment says not to.

    Only under a cap on addresses is it told so, and only for that moment.
    """
    with _CHANGING_PROCESS:
        if _STACK_SETTING in os.environ or not _addresses_are_capped():
            return kind(nodes, cached, 1)
        os.environ[_STACK_SETTING] = str(2**23)
        try:
            return kind(nodes, cached, 1)
        finally:
            del os.environ[_STACK_SETTING]


def _addresses_are_capped() -> bool:
    if sys.platform == "win32":
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY


class _Attempt:
    """One variable order, given one budget."""

    def __init__(
        self,
        circuit: Circuit,
        roots: Sequence[int],
        modules: set[int],
        order: Sequence[int],
        budget: int,
        cached: int,
    ) -> None:
        self.circuit, self.roots, self.modules = circuit, roots, modules
        self.order, self.budget = order, affordable(budget)
        self.cached = cached * self.budget // budget
        self.gates_built = 0
        self._abandoned = False

    def outcome(self) -> Diagram | None:
        """None if it ran out of nodes, or stalled: an operation can spin without making any."""
        future, seen = in_own_thread(self._run, len(self.order)), -1
        try:
            while self.gates_built > seen:
                seen = self.gates_built
                with suppress(TimeoutError):
                    return future.result(_STALL_SECONDS + self.budget / _SLOWEST_NODES_A_SECOND)
            return None
        finally:
            self._abandoned = True

    def _run(self) -> Diagram | None:
        if len(self.order) > self.budget // 2:
            return None
        # OxiDD collects garbage in the background once it is 95% full. Stopping short of that
        # keeps the outcome the same on every run.
        manager = new_manager(BCDDManager, self.budget * 9 // 8, self.cached)
        variables = map(manager.var, manager.add_vars(len(self.order)))
        inputs = {0: manager.true(), **dict(zip(self.order, variables, strict=True))}
        solved: dict[int, BCDDFunction] = {}

        def function(literal: int) -> BCDDFunction:
            return ~inputs[literal >> 1] if literal & 1 else inputs[literal >> 1]

        for gate in self.circuit.gates_below(self.roots):
            vote = self.circuit.votes[gate]
            try:
                result = _apply(manager, vote, [function(literal) for literal in vote.inputs])
            except MemoryError:
                return None
            if (
                manager.approx_num_inner_nodes() > self.budget
                or manager.gc_count()
                or self._abandoned
            ):
                return None
            self.gates_built += 1
            if gate in self.modules:
                solved[2 * gate] = result
            else:
                inputs[gate] = result
        modules = frozenset(solved)
        solved |= {root: function(root) for root in self.roots if root & ~1 not in modules}
        solved |= {root: ~solved[root ^ 1] for root in self.roots if root not in solved}
        order = [2 * node for node in self.order]
        return read_out(manager, (manager.true(), manager.false()), solved, order, modules)


def _apply(manager: BCDDManager, vote: Vote, inputs: list[BCDDFunction]) -> BCDDFunction:
    # From the bottom up, each input lands on top of the result so far and does not rebuild it.
    inputs.sort(key=lambda function: -(function.node_level() or 0))
    if vote.is_plain:
        return reduce(BCDDFunction.__or__ if vote.is_or else BCDDFunction.__and__, inputs)
    at_least = [manager.true()] + [manager.false()] * vote.needed
    for read, function in enumerate(inputs, 1):
        still_useful = max(1, vote.needed - (len(inputs) - read))
        for count in range(min(read, vote.needed), still_useful - 1, -1):
            at_least[count] = function.ite(at_least[count - 1], at_least[count])
    return at_least[-1]
