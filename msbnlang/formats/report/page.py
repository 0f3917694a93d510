"""Putting the report together."""

from __future__ import annotations

import base64
import hashlib
from importlib import resources
from typing import Any

from msbnlang import __version__
from msbnlang.diagnostics import counted
from msbnlang.formats.drawing.accounts import arc_stories, delay
from msbnlang.formats.drawing.pictures import further_pictures, plot
from msbnlang.formats.report import wording
from msbnlang.formats.report.diagrams import draw
from msbnlang.formats.report.disagreements import disagreements
from msbnlang.formats.report.explorer import MOST_VARIABLES, explorer_data
from msbnlang.formats.report.gates import gate_in_words
from msbnlang.formats.report.provenance import input_hashes, step_settings
from msbnlang.formats.report.subject import Subject, subject_of
from msbnlang.formats.report.what_if import what_if
from msbnlang.formats.writers.templating import render_template
from msbnlang.model.run import Run
from msbnlang.model.text.chances import one_in, percent, percent_range
from msbnlang.model.text.phrases import in_words


def page(name: str, run: Run) -> str:
    subject = subject_of(name, run)
    network, declarations = subject.network, run.declarations
    network_parts = _network_parts(subject, run)
    scripts = [
        "page.js",
        *("sums.js", "view.js", "panel.js", "what-if.js", "explorer.js")
        * bool(network_parts["explorer"]),
    ]
    script = "".join(map(_asset, scripts))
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
        **network_parts,
        version=__version__,
        inputs=input_hashes(run),
        steps=step_settings(run),
        style=_asset("screen.css") + _asset("print.css"),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        plot=lambda result: _base64(plot(result, "svg")),
        further=lambda result: {k: _base64(v) for k, v in further_pictures(result, "svg").items()},
        counted=counted,
        percent=percent,
        percent_range=percent_range,
        one_in=one_in,
        verdict=wording.verdict,
        about_scores=wording.SCORE,
        in_words=in_words,
        gate_in_words=gate_in_words,
        delay=delay,
    )


def _network_parts(subject: Subject, run: Run) -> dict[str, Any]:
    network = subject.network
    topics = disagreements(network.learning) if network and network.learning else []
    if network is None or not 0 < len(network.nodes) <= MOST_VARIABLES:
        return {"topics": topics, "board": None, "explorer": None, "what_if": None}
    stories, _ = arc_stories(network)
    explorer = explorer_data(network, stories, run.declarations.experts)
    assessments = [(s.step, s.result) for s in subject.sections() if s.result.kind == "assess"]
    following = what_if(network, assessments)
    return {
        "topics": topics,
        "board": draw(network, stories, following.captions),
        "explorer": explorer | {"plan": following.data},
        "what_if": following,
    }


def _asset(name: str) -> str:
    return resources.files("msbnlang.templates").joinpath("report", name).read_text("utf-8")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
