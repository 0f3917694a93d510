"""Putting the report together."""

from __future__ import annotations

import base64
import hashlib
from importlib import resources
from typing import Any

from msbnlang import __version__
from msbnlang.diagnostics import counted
from msbnlang.formats.drawing.accounts import arc_stories
from msbnlang.formats.drawing.pictures import plot
from msbnlang.formats.report import wording
from msbnlang.formats.report.diagrams import draw
from msbnlang.formats.report.disagreements import disagreements
from msbnlang.formats.report.explorer import MOST_VARIABLES, explorer_data
from msbnlang.formats.report.provenance import input_hashes, step_settings
from msbnlang.formats.report.subject import subject_of
from msbnlang.formats.writers.templating import render_template
from msbnlang.model.chances import one_in, percent, percent_range
from msbnlang.model.network import Network
from msbnlang.model.run import Run


def page(name: str, run: Run) -> str:
    subject = subject_of(name, run)
    network, declarations = subject.network, run.declarations
    script = _asset("explorer.js")
    return render_template(
        "report/page.html.j2",
        name=name,
        title=declarations.description
        or declarations.name
        or (network and network.description)
        or name,
        subject=subject,
        sections=subject.sections(),
        network=network,
        numbers={variable: n for n, variable in enumerate(network.nodes)} if network else {},
        **_network_parts(network, run),
        version=__version__,
        inputs=input_hashes(run),
        steps=step_settings(run),
        style=_asset("screen.css") + _asset("print.css"),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        plot=lambda result: _base64(plot(result, "svg")),
        counted=counted,
        percent=percent,
        percent_range=percent_range,
        one_in=one_in,
        verdict=wording.verdict,
    )


def _network_parts(network: Network | None, run: Run) -> dict[str, Any]:
    topics = disagreements(network.learning) if network and network.learning else []
    if network is None or not 0 < len(network.nodes) <= MOST_VARIABLES:
        return {"topics": topics, "board": None, "explorer": None}
    stories, _ = arc_stories(network)
    explorer = explorer_data(network, stories, run.declarations.experts)
    return {"topics": topics, "board": draw(network, stories), "explorer": explorer}


def _asset(name: str) -> str:
    return resources.files("msbnlang.templates").joinpath("report", name).read_text("utf-8")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
