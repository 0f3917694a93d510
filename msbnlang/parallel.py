"""Independent pieces of work, spread by joblib over local cores or a Dask cluster."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, Generic, Literal, TypeVar

from msbnlang import progress
from msbnlang.diagnostics import Diagnostic, InputError, pass_on, recording_warnings, refuse

T = TypeVar("T")
R = TypeVar("R")
Locally = Literal["threads", "processes", "in turn"]
"""How pieces of work are done where there is no cluster."""


@dataclass(frozen=True)
class _Workers:
    jobs: int | None = None
    cluster: Any = None
    """A joblib backend, if the work goes to a Dask cluster."""


_workers: ContextVar[_Workers | None] = ContextVar("workers", default=None)
_in_task: ContextVar[bool] = ContextVar("in_task", default=False)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the enclosed work on `jobs` local cores (default: all) or on a Dask cluster.

    With neither given, an enclosing call stays in force.
    """
    if jobs is not None and not (isinstance(jobs, Integral) and jobs >= 1):
        raise refuse(
            f"`jobs` must be a whole number of at least 1, not {jobs!r}",
            "leave it out to use every core",
        )
    with ExitStack() as stack:
        if scheduler:
            from msbnlang.cluster import connect

            chosen = _Workers(cluster=stack.enter_context(connect(scheduler)))
        else:
            chosen = _Workers(jobs) if jobs else _workers.get() or _Workers()
        stack.callback(_workers.reset, _workers.set(chosen))
        yield


def parallel_map(
    function: Callable[[T], R], items: Sequence[T], label: str, *, locally: Locally = "threads"
) -> list[R]:
    """`function` of each item, in order. A call made from within another takes no more workers.

    The function and items must pickle, and each item must carry its own seed, so that the
    results do not depend on where they were computed. Nor does an error: it is the first item's.

    Threads suit work that is mostly in kernels. Work that is mostly Python is done in turn, unless
    there is enough to repay the second or two that each of several processes takes to start.
    """
    if _in_task.get() or len(items) < 2:
        return [function(item) for item in items]
    outcomes: list[_Outcome[R]] = []
    has_failed = False
    # Drawn lazily, so that an error stops what has not begun.
    calls = (partial(_attempt, function, item) for item in items if not has_failed)
    for outcome in progress.track(_spread(calls, len(items), locally), label, len(items)):
        outcomes.append(outcome)
        has_failed |= isinstance(outcome.result, InputError)
    return [outcome.unwrap() for outcome in outcomes]


@dataclass(frozen=True)
class _Outcome(Generic[R]):
    result: R | InputError
    warnings: Sequence[Diagnostic]

    def unwrap(self) -> R:
        pass_on(self.warnings)
        if isinstance(self.result, InputError):
            raise self.result
        return self.result


def _attempt(function: Callable[[T], R], item: T) -> _Outcome[R]:
    token = _in_task.set(True)
    with recording_warnings() as caught:
        try:
            return _Outcome(function(item), caught)
        except InputError as error:
            return _Outcome(error, caught)
        finally:
            _in_task.reset(token)


def _spread(calls: Iterable[Callable[[], R]], count: int, locally: Locally) -> Iterator[R]:
    chosen = _workers.get() or _Workers()
    if chosen.cluster:
        return _run(calls, -1, backend=chosen.cluster)
    if chosen.jobs == 1 or locally == "in turn":
        return (call() for call in calls)
    import joblib

    jobs = min(chosen.jobs or joblib.cpu_count(), count)
    if locally == "processes":
        return _in_processes(calls, jobs)
    return _run(calls, jobs, backend="threading")


def _in_processes(calls: Iterable[Callable[[], R]], jobs: int) -> Iterator[R]:
    from concurrent.futures import BrokenExecutor

    try:
        yield from _run(
            calls,
            jobs,
            backend="loky",
            # Large arrays would arrive as read-only maps, for which numba compiles afresh.
            max_nbytes=None,
            initializer=_end_with,
            initargs=(os.getpid(),),
        )
    except BrokenExecutor:
        help = "it may have run out of memory: try fewer `--jobs`"
        raise refuse("a worker process was killed", help) from None


def _end_with(parent: int) -> None:
    """Left to itself, a worker would outlive an interrupted or killed parent by minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=watch, daemon=True).start()


def _run(calls: Iterable[Callable[[], R]], jobs: int, **options: Any) -> Iterator[R]:
    import joblib

    run = joblib.Parallel(jobs, return_as="generator", **options)
    yield from run(joblib.delayed(call)() for call in calls)
