from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

import msbnlang
from msbnlang import InputWarning, limits
from msbnlang.diagnostics import Source
from msbnlang.language.formatter import format_source
from msbnlang.model.network import Network, Node
from msbnlang.model.variable import Variable
from tests.formats.networks import (
    EXCHANGE_FORMATS,
    FLAG,
    MODEL_FORMATS,
    assert_same,
    awkward_network,
    fleet,
    networks,
    saved,
    unit,
    wide_gate,
    with_tables,
)

STORED = Path(__file__).parents[1] / "stored/exchange-1"
pytestmark = pytest.mark.filterwarnings("ignore:.*(is not connected|only one state)")


@pytest.mark.parametrize("extension", MODEL_FORMATS)
@pytest.mark.parametrize("make", [unit, awkward_network, wide_gate])
def test_nothing_is_lost(make, extension, tmp_path):
    path = saved(make(), tmp_path / f"n.{extension}")
    assert_same(msbnlang.read(path), make(), from_records=extension == "json")


@pytest.mark.parametrize("extension", ["json", *EXCHANGE_FORMATS])
def test_lags_context_and_learned_gates_come_back(extension, tmp_path):
    path = saved(fleet(), tmp_path / f"n.{extension}")
    assert_same(msbnlang.read(path), fleet(), from_records=extension == "json")


def test_a_spec_keeps_lags_gates_context_and_the_timeline(tmp_path):
    assert_same(msbnlang.read(saved(fleet(), tmp_path / "n.msbn")), fleet(), from_records=False)
    assert_formatted(fleet(), tmp_path)


@pytest.mark.parametrize("extension", EXCHANGE_FORMATS)
def test_what_the_first_release_wrote_opens_with_its_account(extension):
    assert_same(msbnlang.read(STORED / f"unit.{extension}"), unit())


@pytest.mark.parametrize("extension", MODEL_FORMATS)
def test_a_measurement_with_no_cut_keeps_its_one_state(extension, tmp_path):
    variables = [Variable("Flow", (), measured=True).cut_at(()), Variable("Trip", FLAG)]
    network = with_tables(variables, {"Trip": ["Flow"]})
    assert_same(msbnlang.read(saved(network, tmp_path / f"n.{extension}")), network)


def test_cuts_that_are_still_to_learn_go_only_into_our_own_formats(tmp_path):
    network = Network({"Flow": Node(Variable("Flow", (), measured=True))}, name="n")
    for extension in ("json", "msbn"):
        assert_same(msbnlang.read(saved(network, tmp_path / f"n.{extension}")), network)
    with pytest.raises(msbnlang.InputError, match="`Flow` are not learned yet"):
        saved(network, tmp_path / "n.bif")


@pytest.mark.parametrize("extension", MODEL_FORMATS)
@given(network=networks())
def test_any_text_stays_text(network, extension, tmp_path_factory):
    path = saved(network, tmp_path_factory.getbasetemp() / f"any.{extension}")
    assert_same(msbnlang.read(path), network)


@pytest.mark.parametrize(("first", "second"), list(permutations(MODEL_FORMATS, 2)))
def test_every_pair_of_formats(first, second, shared, tmp_path):
    child = msbnlang.read(shared / "data/networks/child.bif.gz")
    between = msbnlang.read(saved(child, tmp_path / f"a.{first}"))
    assert_same(msbnlang.read(saved(between, tmp_path / f"b.{second}")), child)


def test_every_public_network_loads(shared):
    sizes = {
        path.name.split(".")[0]: (len(network.nodes), len(network.arcs), network.missing_tables)
        for path in (shared / "data/networks").glob("*.bif.gz")
        for network in [msbnlang.read(path)]
    }
    assert len(sizes) == 24
    assert not any(missing for *_, missing in sizes.values())
    assert (sizes["munin"][:2], sizes["diabetes"][:2]) == ((1041, 1397), (413, 602))


def assert_formatted(network, folder):
    path = saved(network, folder / "laid-out.msbn")
    assert format_source(Source(path, path.read_text())) == path.read_text()


@given(network=networks())
def test_a_written_spec_is_already_formatted(network, tmp_path_factory):
    assert_formatted(network, tmp_path_factory.getbasetemp())


@pytest.mark.parametrize("length", [1, 20, 29, 30, 31, 47, 95, 120])
def test_long_lines_wrap_as_the_formatter_would(length, tmp_path):
    names = [letter * length for letter in "ABCDE"]
    variables = [Variable(name, tuple(names[:2]), (0.5,), "what it is") for name in names]
    network = with_tables(variables, {names[0]: names[1:]})
    bare = {name: replace(node, table=None) for name, node in network.nodes.items()}
    for example in (network, replace(network, nodes=bare), unit(), wide_gate(inputs=length + 1)):
        assert_formatted(example, tmp_path)


@pytest.mark.parametrize("extension", [name for name in MODEL_FORMATS if name != "msbn"])
def test_a_long_chain_declared_backwards_needs_no_recursion(extension, tmp_path):
    names = [f"V{index}" for index in range(1500)]
    parents = {name: names[index + 1 : index + 2] for index, name in enumerate(names)}
    chain = with_tables([Variable(name, FLAG) for name in names], parents)
    assert msbnlang.read(saved(chain, tmp_path / f"n.{extension}")).parents == chain.parents


def test_renamed_states_stay_distinct_and_are_reported(tmp_path):
    states = ("(0, 1,500]", "(1,500, 3,000]", "a,b", "a_b", "a b")
    with pytest.warns(InputWarning, match="renamed for BIF.*`Flow = a,b as a_b_2`"):
        msbnlang.write(with_tables([Variable("Flow", states)], {}), tmp_path / "n.bif")
    assert "{ s0_1_500, s1_500_3_000, a_b_2, a_b, a_b_3 }" in (tmp_path / "n.bif").read_text()
    assert msbnlang.read(tmp_path / "n.bif").variables["Flow"].states == states


@pytest.mark.parametrize("extension", EXCHANGE_FORMATS)
def test_what_other_tools_will_not_see_is_named(extension, tmp_path):
    with pytest.warns(InputWarning, match="uniform placeholders for `Alarm`"):
        msbnlang.write(unit(), tmp_path / f"n.{extension}")
    with pytest.warns(InputWarning, match="38 helper variables"):
        msbnlang.write(wide_gate(), tmp_path / f"n.{extension}")


def test_a_spec_says_that_it_drops_the_account(tmp_path):
    with pytest.warns(InputWarning, match="not the account"):
        msbnlang.write(unit(), tmp_path / "n.msbn")


def edited(network, path, old, new):
    text = saved(network, path).read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    return msbnlang.read(path)


def test_a_table_edited_elsewhere_wins_over_its_gate_and_its_placeholder(tmp_path):
    found = edited(unit(), tmp_path / "n.bif", "(normal, no) 0.01, 0.99", "(normal, no) 0.02, 0.98")
    assert found.nodes["Trip"].gate is None
    np.testing.assert_array_equal(found.nodes["Trip"].table[0], [0.02, 0.98])
    found = edited(unit(), tmp_path / "n.bif", "hot) 0.5, 0.5", "hot) 0.1, 0.9")
    np.testing.assert_array_equal(found.nodes["Alarm"].table[2], [0.1, 0.9])


def test_an_edited_link_keeps_a_wide_gate_as_its_chain(tmp_path):
    found = edited(wide_gate(), tmp_path / "n.bif", "1.0, 0.0, 0.0", "0.5, 0.5, 0.0")
    assert (found.nodes["Top"].gate, len(found.nodes)) == (None, 41 + 38)


def test_a_variable_added_elsewhere_makes_the_network_flat(tmp_path):
    added = "variable New { type discrete [2] { a, b }; } probability ( New ) { table 1, 0; }\n"
    with pytest.warns(InputWarning, match="no longer fit.*`New` is in no subnet"):
        found = edited(unit(), tmp_path / "n.bif", "variable Trip", added + "variable Trip")
    assert not found.sectioning and "New" in found.nodes


def test_an_arc_added_elsewhere_voids_the_account(write):
    text = (STORED / "unit.bif").read_text()
    with pytest.warns(InputWarning, match="arcs have changed"):
        found = msbnlang.read(
            write("n.bif", text.replace("( Spare ) {\n  table", "( Spare | Trip ) { default"))
        )
    assert found.learning is None


@pytest.mark.parametrize("ending", ["json", "msbn", "bif"])
def test_too_many_cells_to_write_are_refused(ending, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WRITTEN_CELLS", replace(limits.WRITTEN_CELLS, most=20))
    with pytest.raises(msbnlang.InputError, match="past the limit of 20 cells"):
        msbnlang.write(msbnlang.generate(), tmp_path / f"n.{ending}")
