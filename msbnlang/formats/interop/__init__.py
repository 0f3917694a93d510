"""Networks to and from the objects of networkx, pgmpy and pyAgrum, each imported on first use."""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import Any

from msbnlang.diagnostics import refuse
from msbnlang.formats import read_network
from msbnlang.model.handmade import checked
from msbnlang.model.network import Network

# A model of pgmpy's is a graph of networkx's too, so it comes first.
_LIBRARIES = ("pgmpy", "pyagrum", "networkx")


def as_network(value: object) -> Network:
    """A network from one of ours, a file's path, or an object of those libraries."""
    if isinstance(value, Network):
        return checked(value)
    if isinstance(value, str | os.PathLike):
        return read_network(Path(value))
    packages = {kind.__module__.partition(".")[0].lower() for kind in type(value).__mro__}
    for library in filter(packages.__contains__, _LIBRARIES):
        network: Network = _bridge(library).to_network(value)
        return network
    raise refuse(
        f"a `{type(value).__name__}` is not a network",
        "give a Network, a file's path, or a model from networkx, pgmpy or pyAgrum",
    )


def to_networkx(network: object) -> Any:
    """A `DiGraph` whose attributes hold the whole network, under the keys of our JSON."""
    return _bridge("networkx").from_network(as_network(network))


def to_pgmpy(network: object) -> Any:
    """A `DiscreteBayesianNetwork`."""
    return _bridge("pgmpy").from_network(as_network(network))


def to_pyagrum(network: object) -> Any:
    """A `BayesNet`."""
    return _bridge("pyagrum").from_network(as_network(network))


def _bridge(library: str) -> Any:
    try:
        return importlib.import_module(f"{__name__}.{library}_models")
    except ModuleNotFoundError as error:
        raise refuse(f"`{error.name}` is not installed", f"pip install {library}") from None
