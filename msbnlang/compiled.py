"""The one way to compile a numerical loop. Importing this loads numba."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from msbnlang import progress

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and let other threads run meanwhile.

    A kernel allocates nothing, and so need not count references to its arrays.
    """
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # With no writable folder numba refuses to cache; the kernel still works.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def inner(function: F) -> F:
    """A kernel that only other kernels call. It is kept on disk as part of them."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def inlined(function: F) -> F:
    """An inner kernel so brief that passing it its arrays would cost as much as running it."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        # numba watches only a kernel's own file, and would keep the old code of those it calls.
        folder = Path(inspect.getfile(self._py_func)).parent
        return (*super()._index_key(signature, codegen), _digest(folder))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it can compile, which takes longer than a small job.
        # Code that is compiled already needs only the runtime.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        # A full disk costs the cache, not the run.
        with suppress(OSError):
            super().save_overload(signature, result)


@cache
def _digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


@cache
def _announce() -> None:
    progress.note("Compiling numerical kernels; this happens only once.")


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _announce()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
