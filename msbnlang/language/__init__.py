"""From text to a checked spec, and back to text."""

from __future__ import annotations

from pathlib import Path

from msbnlang.diagnostics import InputError, pass_on
from msbnlang.language.checker import analyse, declared_network
from msbnlang.language.spec import Spec
from msbnlang.language.workspace import Workspace
from msbnlang.model.network import Network


def load(path: Path) -> Spec:
    """Check a spec and its imports. Whatever is wrong with them is in the spec's diagnostics."""
    return analyse(path, Workspace()).spec


def network_in(path: Path) -> tuple[Network, list[Path]]:
    """The one network that a spec declares, and the files read for it. No step is checked."""
    network, program = declared_network(path, Workspace())
    if network is None:
        raise InputError(*program.diagnostics())
    pass_on(program.diagnostics())
    return network, program.inputs
