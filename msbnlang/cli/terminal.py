"""What every subcommand shares: diagnostics on standard error, exit statuses, and interrupts."""

from __future__ import annotations

import functools
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ParamSpec

import typer

from msbnlang.diagnostics import Diagnostic, InputError, InputWarning

if TYPE_CHECKING:
    from rich.console import Console

P = ParamSpec("P")
_KILLS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


@functools.cache
def error_console() -> Console:
    from rich.console import Console

    return Console(stderr=True, soft_wrap=True, highlight=False)


def show(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        from msbnlang.cli.excerpt import rendered

        error_console().print(rendered(diagnostic))


@contextmanager
def showing_warnings() -> Iterator[None]:
    def show_warning(message: Warning | str, *place: Any) -> None:
        if isinstance(message, InputWarning):
            show([message.diagnostic])
        else:
            show_other(message, *place)

    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        show_other, warnings.showwarning = warnings.showwarning, show_warning  # type: ignore[assignment]
        yield


def guarded(command: Callable[P, None]) -> Callable[P, None]:
    """Show a command's warnings and errors as diagnostics, and exit with 1 on an error."""

    @functools.wraps(command)
    def guard(*arguments: P.args, **options: P.kwargs) -> None:
        try:
            # A kill unwinds like an interrupt, so that no draft of a file is left behind.
            with showing_warnings(), _handling(_KILLS, lambda n, _: sys.exit(128 + n)):
                return command(*arguments, **options)
        except InputError as error:
            show(error.diagnostics)
        except MemoryError:
            show([Diagnostic("there is not enough memory for this input")])
        raise typer.Exit(1)

    return guard


@contextmanager
def stopping_at_once() -> Iterator[None]:
    """Let an interrupt end the process even inside compiled code. Write no file in here."""
    with _handling([signal.SIGINT, *_KILLS], signal.SIG_DFL):
        yield


@contextmanager
def _handling(signals: list[signal.Signals], handler: Any) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    # What the caller has chosen to ignore, as `nohup` does, stays ignored.
    heeded = [n for n in signals if in_main_thread and signal.getsignal(n) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)
