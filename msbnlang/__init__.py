"""A language and compiler for multiply sectioned Bayesian networks.

`run` runs a spec. Each kind of step is also a plain function here, such as `learn` and `query`.
Everything is imported on first use, which keeps the command quick to start.
"""

from __future__ import annotations

import importlib.util
from typing import Any

from msbnlang.model import display

__version__ = "0.3.0.dev0"

_HOMES = {
    "api": ("run", "check", "read", "write"),
    "diagnostics": ("Diagnostic", "InputError", "InputWarning"),
    "formats.interop": ("as_network", "to_networkx", "to_pgmpy", "to_pyagrum"),
    "inference.engine": ("CompiledNetwork",),
    "model.beliefs": ("Constraints", "Expert"),
    "model.network": ("Network", "Node"),
    "model.sectioning": ("Sectioning",),
    "model.table": ("Table",),
    "model.variable": ("Variable",),
    "parallel": ("workers",),
}


def _notebook_svg(network: Any) -> str | None:
    from msbnlang.formats.drawing.pictures import notebook_svg

    return notebook_svg(network)


display.as_svg = _notebook_svg


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    if name == "__all__":
        return __dir__()
    # The import system asks here for submodules too, and must not be sent to `steps` for them.
    if not importlib.util.find_spec(f"{__name__}.{name}") and name in __dir__():
        # Kept, since listing the steps takes as long as a small query.
        globals()[name] = importlib.import_module(f"{__name__}.steps").find_step(name)
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    steps = importlib.import_module(f"{__name__}.steps").step_names()
    return sorted([*steps, *(name for names in _HOMES.values() for name in names)])
