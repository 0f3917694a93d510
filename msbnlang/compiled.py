"""The one way to compile a numerical loop. Importing this loads numba.

This is the only module that uses numba's private interface, which is why its version is capped.
"""

from __future__ import annotations

import hashlib
import inspect
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler, event
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from msbnlang import progress

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SECONDS_BETWEEN_NOTES = 4
_modules_with_kernels: set[str] = set()


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and let other threads run meanwhile.

    A kernel allocates nothing, and so need not count references to its arrays.
    """
    _modules_with_kernels.add(function.__module__)
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # With no writable folder numba refuses to cache; the kernel still works.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def inner(function: F, inline: bool = False) -> F:
    """A kernel that only other kernels call. It is kept on disk as part of them."""
    _modules_with_kernels.add(function.__module__)
    options = {"forceinline": inline, "pipeline_class": _InnerCompiler, **_OPTIONS}
    return cast(F, register_jitable(**options)(function))


def inlined(function: F) -> F:
    """An inner kernel so brief that passing it its arrays would cost as much as running it."""
    return inner(function, inline=True)


class _InnerCompiler(compiler.Compiler):  # type: ignore[misc]
    """numba would optimise and assemble an inner kernel alone, and again within each caller.

    Doing it once takes a quarter off the first run.
    """

    def define_pipelines(self) -> Any:
        self.state.library = _Unassembled(self.state.targetctx.codegen(), "inner")
        return super().define_pipelines()


class _Unassembled(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        # Callers link the copy that this makes. LLVM emits no code for what is then left.
        self._finalized = True
        self._get_module_for_linking()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        # numba watches only a kernel's own file, and would keep the old code of those it calls.
        return (*super()._index_key(signature, codegen), _digest(self._py_func.__module__))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it can compile, which takes longer than a small job.
        # Code that is compiled already needs only the runtime.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # A full disk, or damage that could not be flushed, costs the cache and not the run.
        with suppress(Exception):
            super().save_overload(signature, result)


@cache
def _digest(module: str) -> str:
    """Of the modules whose kernels and records this one can reach, and the numbers they hold."""
    reached, digest = [module], hashlib.sha256(Path(__file__).read_bytes())
    for name in reached:
        digest.update(Path(inspect.getfile(sys.modules[name])).read_bytes())
        for value in vars(sys.modules[name]).values():
            if isinstance(value, int | float):
                digest.update(repr(value).encode())
            home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
            is_record = isinstance(value, type) and hasattr(value, "_fields")
            if (is_record or home in _modules_with_kernels) and home not in reached:
                reached.append(home)
    return digest.hexdigest()


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """numba compiles under one lock, so no two threads are ever in here at once."""

    compiled, last_note = 0, 0.0

    def on_start(self, _: object) -> None:
        if not self.last_note:
            self._note("Compiling numerical kernels; this happens only once.")

    def on_end(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__ in _modules_with_kernels:
            self.compiled += 1
            if time.monotonic() - self.last_note > _SECONDS_BETWEEN_NOTES:
                self._note(f"Still compiling: {self.compiled} kernels done.")

    def _note(self, message: str) -> None:
        progress.note(message)
        self.last_note = time.monotonic()


event.register("numba:compile", _CompilationNotice())
