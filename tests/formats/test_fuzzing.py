"""A damaged file gives a network that can be written again, or a diagnostic with its place."""

import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import msbnlang
from msbnlang.formats import render
from tests.formats.networks import EXCHANGE_FORMATS, fleet, unit, wide_gate
from tests.formats.test_plates import PLATE
from tests.formats.test_reading_bif import PUMP
from tests.formats.test_reading_netica_dsc import DNE, DSC
from tests.formats.test_reading_tools import NET, NOISY_MAX, XDSL, XMLBIF

with warnings.catch_warnings(action="ignore"):
    SAMPLES = [
        (extension, render(network, extension, "n")[extension])
        for extension in ("json", *EXCHANGE_FORMATS)
        for network in (unit(), fleet(), wide_gate(inputs=13))
    ]
SAMPLES += [("bif", PUMP), ("net", NET), ("xdsl", XDSL % NOISY_MAX), ("xmlbif", XMLBIF)]
SAMPLES += [("xdsl", PLATE), ("dne", DNE), ("dsc", DSC)]
STRAYS = [*"{}[]()<>\"';,|=%\\\0\n&", "", "-1", "0", "1e999", "nan", "null", "9" * 30, "/*", "é"]
edits = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from(STRAYS) | st.integers(0, 9999)), max_size=3
)


def damaged(text, changes):
    """Each change puts a stray, or another of the file's words, in place of one word."""
    words = re.findall(r"[\w.]+\s*|\S\s*", text)
    for position, new in changes:
        words[position % len(words)] = new if isinstance(new, str) else words[new % len(words)]
    return "".join(words)


def check_reader(path):
    try:
        network = msbnlang.read(path)
    except msbnlang.InputError as error:
        assert error.diagnostics[0].span.source.path == path
        return
    copy = path.with_name("copy.json")
    copy.write_text(render(network, "json", "n")["json"])
    assert msbnlang.read(copy).parents == network.parents
    assert render(network, "dot", "n")["dot"].startswith("digraph")


@pytest.mark.filterwarnings("ignore::msbnlang.InputWarning")
@settings(max_examples=400)
@given(sample=st.sampled_from(SAMPLES), changes=edits)
def test_no_damage_gives_a_traceback(sample, changes, tmp_path_factory):
    extension, text = sample
    path = tmp_path_factory.getbasetemp() / f"damaged.{extension}"
    path.write_text(damaged(text, changes))
    check_reader(path)
