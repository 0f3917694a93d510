import gzip
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import msbnlang
from msbnlang import InputError, InputWarning
from msbnlang.formats.readers.numerals import number_rows, numbers

HEAD = """network n { }
variable Silt { type discrete [ 2 ] { no, yes }; }
variable Heat { type discrete [ 2 ] { no, yes }; }
variable Trip { type discrete [ 2 ] { no, yes }; }
probability ( Silt ) { table 0.7, 0.3; }
probability ( Heat ) { table 0.6, 0.4; }
"""
ROWS = [
    "(yes, no) 0.5, 0.5;",
    "(no, no) 0.99, 0.01;",
    "(yes, yes) 0.1, 0.9;",
    "(no, yes) 0.8, 0.2;",
]
PUMP = """network "pump" { }
variable "seal-state" { type discrete[2] { "good" "worn" }; }   // a comment
variable "leak" { type discrete[2] { "no" "yes" }; }
probability ( "seal-state" ) { table 0.8 0.2; }
"""


def trip(rows):
    return HEAD + "probability ( Trip | Silt, Heat ) {\n" + "\n".join(rows) + "\n}\n"


def test_rows_are_read_by_label_in_any_order(write):
    for rows in permutations(ROWS):
        table = msbnlang.read(write("n.bif", trip(rows))).nodes["Trip"].table
        assert table.tolist() == [[0.99, 0.01], [0.8, 0.2], [0.5, 0.5], [0.1, 0.9]]


@pytest.mark.parametrize(
    "block",
    [
        'probability ( "leak" "seal-state" ) { table 0.95 0.3 0.05 0.7; }',
        'probability ( leak | "seal-state" ) { default 0.95, 0.05; (worn) 0.3, 0.7; }',
        'probability(leak|seal-state){("worn").3,7e-1;default .95 .05;};',
        'probability (leak | seal-state) { /* ; } */ property see = "http://x/; {y}";\n'
        "(good) 0.95, 0.05; // (worn) 1, 0;\n property url http://x ; (worn) 0.3, 0.7; }",
    ],
)
def test_less_common_forms(block, write):
    network = msbnlang.read(write("n.bif", PUMP + block))
    assert (network.name, network.parents["leak"]) == ("pump", ("seal-state",))
    assert network.nodes["leak"].table.tolist() == [[0.95, 0.05], [0.3, 0.7]]


def test_in_a_flat_table_the_child_is_slowest_and_the_last_parent_fastest(write):
    text = trip(["table 0.99 0.8 0.5 0.1 0.01 0.2 0.5 0.9;"])
    table = msbnlang.read(write("n.bif", text)).nodes["Trip"].table
    assert table.tolist() == [[0.99, 0.01], [0.8, 0.2], [0.5, 0.5], [0.1, 0.9]]


@pytest.mark.parametrize(
    "states", [("[0_5]", "(5_10]"), ("very low", "a b"), ("property", "table")]
)
def test_unquoted_states_as_bnlearn_and_pgmpy_write_them(states, write):
    text = f"""variable Oil level {{ type discrete [ 2 ] {{ {", ".join(states)} }}; }} // x
    variable B {{ type discrete [ 2 ] {{ 1, 2// two
    }}; }}
    probability ( Oil level ) {{ table 1, 0; }}
    probability ( B | Oil level ) {{ ({states[1]}) 0, 1; ({states[0]}) 1, 0; }}"""
    network = msbnlang.read(write("n.bif", text))
    assert [variable.states for variable in network.variables.values()] == [states, ("1", "2")]
    assert network.nodes["B"].table.tolist() == [[1, 0], [0, 1]]


def test_gzip_windows_line_ends_and_a_byte_order_mark(write):
    content = gzip.compress(trip(ROWS).replace("\n", "\r\n").encode("utf-8-sig"))
    assert len(msbnlang.read(write("N.BIF.gz", content)).arcs) == 2


def test_names_are_composed_as_in_a_spec(write):
    text = (
        "variable cafe\u0301 { type discrete [1] { e\u0301 }; } probability ( café ) { table 1; }"
    )
    assert msbnlang.read(write("n.bif", text)).variables["café"].states == ("é",)


def test_a_rounded_row_is_rescaled_and_an_exact_one_is_left_alone(write):
    text = "variable S { type discrete [ 3 ] { a, b, c }; } probability ( S ) { table %s; }"
    for row in ("0.3333, 0.3333, 0.3333", "0.333, 0.333, 0.333"):
        table = msbnlang.read(write("n.bif", text % row)).nodes["S"].table
        np.testing.assert_allclose(table, [[1 / 3] * 3], rtol=1e-15)
    table = msbnlang.read(write("n.bif", text % "0.7, 0.2, 0.1")).nodes["S"].table
    assert table.tolist() == [[0.7, 0.2, 0.1]]


def test_a_file_cut_short_between_blocks_is_noticed(write):
    with pytest.warns(InputWarning, match="n.bif:4.*`Trip` neither parents nor a table"):
        assert msbnlang.read(write("n.bif", HEAD)).missing_tables == ("Trip",)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("0.5, 0.5", "0.3, 0.3", 8, r"the row \(yes, no\) of `Trip` sums to 0.6"),
        ("0.7, 0.3", "0.7, 0.302", 5, "the table of `Silt` sums to 1.002"),
        ("0.5, 0.5", "-0.5, 1.5", 8, "holds -0.5"),
        ("0.5, 0.5", "nan, 0.5", 8, "holds nan"),
        ("0.5, 0.5", "inf, -inf", 8, "holds inf"),
        ("0.5, 0.5", "0.5, half", 8, "`half` is not a number"),
        ("0.5, 0.5", "0,5, 0,5", 8, "has 4 numbers, not 2"),
        ("0.5, 0.5;", "0.5, 0.5", 8, "end each row with `;`"),
        ("(yes, no) 0.5, 0.5;", "", 7, r"the row \(yes, no\) of `Trip` is missing"),
        ("(no, no)", "(yes, no)", 9, "is given twice"),
        ("(no, no)", "(no, noo)", 9, "`noo` is not a state of `Heat`"),
        ("(no, no)", "(no)", 9, "starts with 2 states"),
        ("(no, no)", "table", 9, "a `table` and other rows"),
        ("| Silt,", "| Slit,", 7, "(?s)unknown variable `Slit`.*did you mean `Silt`"),
        ("| Silt,", "| Heat,", 7, "`Heat` stands twice among the parents"),
        ("variable Heat", "variable Silt", 3, "declared twice"),
        ("( Heat )", "( Silt )", 6, "defined twice"),
        ("[ 2 ] { no, yes }", "[ 3 ] { no, yes }", 2, "announces 3 states and lists 2"),
        ("{ no, yes }", "{ no, no }", 2, "`no` stands twice"),
        ("variable Silt", "variable Si\0lt", 2, r"U\+0000"),
        ("type discrete [ 2 ] { no, yes }", "type continuous", 2, "`Silt` is a continuous node"),
        ("( Silt ) { table", "( Silt | Trip ) { default", None, "cycle: .*Silt -> Trip"),
        ("0.2;\n}", "0.2;", 11, "the end of the file"),
    ],
)
def test_a_fault_is_refused_at_its_line(old, new, line, message, write):
    with pytest.raises(InputError, match=message) as caught:
        msbnlang.read(write("n.bif", trip(ROWS).replace(old, new, 1)))
    assert line in (caught.value.diagnostics[0].span.line, None)


def test_a_huge_default_table_is_refused_before_it_is_made(write):
    names = [f"P{index}" for index in range(70)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in ["C", *names])
    with pytest.raises(InputError, match=r"the table of `C` comes to about 10\^21"):
        msbnlang.read(
            write("n.bif", f"{text} probability (C | {' '.join(names)}) {{default 1 0;}}")
        )


def test_bare_intervals_as_pgmpy_writes_them(write):
    text = """network n { }
    variable Heat { type discrete [ 3 ] { (0.1, 0.5], [0.5, 1.0), too hot }; }
    variable Trip { type discrete [ 2 ] { no, yes }; }
    probability ( Heat ) { table 0.7, 0.2, 0.1 ; }
    probability ( Trip | Heat ) { ( [0.5, 1.0) ) .6, .4; ( too hot ) 0, 1; ( (0.1, 0.5] ) 1, 0; }"""
    network = msbnlang.read(write("n.bif", text))
    assert network.variables["Heat"].states == ("(0.1, 0.5]", "[0.5, 1.0)", "too hot")
    assert network.nodes["Trip"].table.tolist() == [[1, 0], [0.6, 0.4], [0, 1]]


def test_xmlbif_under_the_same_ending(write, tmp_path):
    network = msbnlang.read(write("n.bif", trip(ROWS)))
    msbnlang.write(network, tmp_path / "weka.xmlbif")
    saved = (tmp_path / "weka.xmlbif").rename(tmp_path / "weka.bif")
    assert msbnlang.read(saved).nodes["Trip"].table.tolist() == network.nodes["Trip"].table.tolist()


@given(
    st.lists(st.floats(0, 1), min_size=1, max_size=6), st.sampled_from(["r", ".25f", ".3E", "+"])
)
def test_every_spelling_of_a_number_is_read_to_the_last_bit(values, style):
    words = [repr(value) if style == "r" else format(value, style) for value in values]
    expected = [float(word) for word in words]
    for gap in (" ", "\n  "):
        assert numbers(gap.join(words), None).tolist() == expected
    assert number_rows([", ".join(words)] * 2, str) == [expected] * 2


@pytest.mark.parametrize("text", ["0,5 0,5", "true", "[0.5]", "0.5] [0.5", '"0.5"', "null"])
def test_what_only_json_would_take_is_no_number(text):
    with pytest.raises(InputError, match="is not a number"):
        numbers(text, None)
    with pytest.raises(InputError, match="is not a number"):
        number_rows(["0.5], [0.5", "0.5"], str)


def test_prose_may_stand_between_blocks_but_a_misspelt_block_is_not_taken_for_it(write):
    text = trip(ROWS).replace("probability", "\nThe table below; see the log.\nprobability")
    network = msbnlang.read(write("n.bif", f"Unit 2's network\n\n{text}\nThe end"))
    assert (len(network.arcs), network.missing_tables) == (2, ())
    for bad in (text.replace("probability", "probabilty"), text + "\nprobability ( A", "Prose"):
        with pytest.raises(InputError, match="expected `network`, `variable` or `probability`"):
            msbnlang.read(write("n.bif", bad))


def test_quoted_names_and_properties_may_hold_any_punctuation(write):
    text = """variable "a;{b}" { type discrete [ 2 ] { "x;", "}//" }; }
    variable B { type discrete [ 2 ] { no, yes }; }
    probability ( "a;{b}" ) { table 1, 0; property see {here}; }
    probability ( B | "a;{b}" ) { ("}//") 0, 1; ("x;") 1, 0; }"""
    network = msbnlang.read(write("n.bif", text))
    assert network.variables["a;{b}"].states == ("x;", "}//")
    assert network.nodes["B"].table.tolist() == [[1, 0], [0, 1]]


def test_a_stray_byte_may_stand_in_a_comment_but_not_in_a_name(write):
    assert len(msbnlang.read(write("n.bif", f"// Søren\n{trip(ROWS)}".encode("cp1252"))).arcs) == 2
    for content in (trip(ROWS).replace("Heat", "Wärme").encode("cp1252"), HEAD.encode("utf-16")):
        with pytest.raises(InputError, match="not UTF-8"):
            msbnlang.read(write("n.bif", content))


@pytest.mark.parametrize(
    ("row", "expected"),
    [("0.167 " * 6, [1 / 6] * 6), ("0.5 0.5 0 0 0 -1.2e-7", [0.5] * 2 + [0] * 4)],
)
def test_a_row_that_rounding_explains_is_mended_with_a_warning(row, expected, write):
    text = f"variable S {{ type discrete [6] {{a b c d e f}}; }} probability (S) {{table {row};}}"
    with pytest.warns(InputWarning, match="`S` are off by a rounding error"):
        table = msbnlang.read(write("n.bif", text)).nodes["S"].table
    np.testing.assert_allclose(table, [expected], rtol=1e-15)
