import json
import math
import pkgutil
from dataclasses import fields, is_dataclass
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from typer.testing import CliRunner

import msbnlang
from msbnlang import InputError
from msbnlang.cli import app
from msbnlang.files import chunks_of
from msbnlang.formats import render
from msbnlang.formats import results as kinds
from msbnlang.formats.document.json_text import laid_out
from msbnlang.model.psa import safety
from msbnlang.model.results import assessment, decision, evaluation, findings, forecast, learning
from msbnlang.model.time import timeline
from tests.formats.networks import fleet, unit, wide_gate

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/msbn-1.schema.json").read_text())
EVERY_KIND = """
states Flag {no, yes}
var Power, B, C, Pumps, Top: Flag
network n { cpt Power = [0.9, 0.1]  cpt B = [0.8, 0.2]  cpt C = [0.7, 0.3]
            cpt Pumps = or(B, C)  cpt Top = and(Power, Pumps) }
sample rows { network = n  rows = 200 }
sample few { network = n  rows = 3  missing = 0.3 }
learn learned { data = rows  start = n  bootstrap = 3 }
query asked { network = n  given = {Top: yes}  explain = true }
query cased { network = n  cases = few }
assess risk { network = n  failure = {Top: yes} }
assess unsure { network = learned  failure = {Top: yes} }
compare gap { network = learned  reference = n }
validate scores { learners = [learned]  target = Top  folds = 2 }
action Mend { do = {B: no}  cost = 1 }
decide plan { network = n  failure = {Top: yes}  loss = 1000 }
forecast ahead { network = n  failure = {Top: yes}  steps = 3 }
experiment grid { sizes = [4]  rows = [50]  repeats = 2 }
"""


def document(result):
    return json.loads(
        b"".join(chunks_of(render(result, "json", "n")["json"])), parse_constant=pytest.fail
    )


def test_every_kind_of_result_fits_the_schema(write):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    run = msbnlang.run(write("all.msbn", EVERY_KIND))
    results = [result for result in run.values() if result.kind != "table"]
    views = {module.name for module in pkgutil.iter_modules(kinds.__path__)}
    assert {result.kind for result in results} == {"network", "action", *views}
    for result in (*results, unit(), fleet(), wide_gate()):
        jsonschema.validate(document(result), SCHEMA)
    assert "inf" in [driver["rrw"] for driver in document(run["risk"])["drivers"]]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document(run["risk"]) | {"kind": "query"}, SCHEMA)


def test_the_schema_names_every_field_of_a_result():
    modules = (assessment, decision, evaluation, findings, forecast, learning, safety, timeline)
    records = [kind for module in modules for kind in vars(module).values() if is_dataclass(kind)]
    keys = {field.name for record in records for field in fields(record)}
    assert {key for key in keys if f'"{key}": ' not in json.dumps(SCHEMA)} == set()


def test_what_check_and_diff_print_fits_the_schema(write):
    old = write("old.msbn", EVERY_KIND)
    new = write("new.msbn", EVERY_KIND.replace("0.8, 0.2", "0.5, 0.5").replace("200", "300"))
    bad = write("bad.msbn", "var A, A: {no, yes}")
    printed = {
        "changes": ["diff", old, new],
        "diagnostics": ["check", bad, bad.with_stem("absent")],
    }
    for key, command in printed.items():
        found = json.loads(CliRunner().invoke(app, [*map(str, command), "--format", "json"]).stdout)
        assert len(found[key]) == 2
        jsonschema.validate(found, SCHEMA)


def test_a_file_with_only_the_required_keys_loads(write):
    found = document(unit())
    required = {name: part.get("required") for name, part in SCHEMA["$defs"].items()}
    bare = {key: found[key] for key in SCHEMA["required"] + required["network"]}
    bare["variables"] = [{key: v[key] for key in required["variable"]} for v in found["variables"]]
    bare["learning"] = {key: found["learning"][key] for key in required["learning"]}
    network = msbnlang.read(write("n.json", json.dumps(bare)))
    assert (network.arcs, network.sectioning.subnets) == (unit().arcs, unit().sectioning.subnets)
    assert network.nodes["Wear"].table.tolist() == [[0.9, 0.1], [0.4, 0.6]]


def test_the_keys_of_a_sectioned_network():
    found = document(unit())
    wear = {"name": "Wear", "states": ["no", "yes"], "parents": ["Silt"]}
    assert found["variables"][2] == wear | {"table": [[0.9, 0.1], [0.4, 0.6]]}
    assert found["variables"][5]["table"] is None
    assert found["subnets"][0] == {
        "name": "Turbine",
        "variables": ["Silt", "Wear", "Heat"],
        "arcs": [["Silt", "Wear"], ["Wear", "Heat"], ["Silt", "Heat"]],
        "owns": ["Silt", "Wear", "Heat"],
    }
    assert found["subnets"][1]["owns"] == ["Cause", "Trip", "Alarm", "Spare"]
    assert found["hyperlinks"] == [{"between": ["Turbine", "Guard room"], "interface": ["Heat"]}]


def test_only_a_small_gate_also_gets_its_table():
    small, wide = (document(wide_gate("and", size, 0))["variables"][0] for size in (2, 100))
    assert small["table"] == [[1, 0], [1, 0], [1, 0], [0, 1]]
    assert (wide["table"], len(wide["gate"]["inputs"])) == (None, 100)


def test_the_layout_is_strict_and_has_a_row_a_line():
    value = {"rows": np.array([[0.5, math.inf], [-math.inf, math.nan]]), "n": np.int64(3)}
    assert (
        laid_out(value)
        == '{\n  "rows": [\n    [0.5, "inf"],\n    ["-inf", null]\n  ],\n  "n": 3\n}'
    )


def test_unknown_keys_and_a_brief_account_are_accepted(write):
    text = document(unit()) | {"later": 1, "learning": {"rows": 5, "bic": -1, "exbic": "-inf"}}
    assert msbnlang.read(write("n.json", json.dumps(text))).learning.exbic == -math.inf


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.4, 0.6]", "[0.4, 0.7]", r"the row \(yes\) of `Wear` sums to 1.1"),
        ("[0.4, 0.6]", "[0.4, NaN]", "holds nan"),
        ("[0.4, 0.6]", "[0.4]", "has 1 number, not 2"),
        ("[0.4, 0.6]", '[0.4, "0.6"]', "expected `float`, got `str`"),
        ("[0.4, 0.6]", "[0.4 0.6]", "not valid JSON"),
        ('"parents": ["Silt"]', '"parents": "Silt"', "expected `array`"),
        ('"msbn/1"', '"msbn/2"', "upgrade"),
        ('"kind": "network"', '"kind": "query"', "of kind `query`, not a network"),
        ('"data_score": 9.5', '"data_score": []', "data_score"),
    ],
)
def test_a_fault_is_refused_at_its_line(old, new, message, write):
    text = render(unit(), "json", "n")["json"]
    with pytest.raises(InputError, match=message) as caught:
        msbnlang.read(write("n.json", text.replace(old, new, 1)))
    assert caught.value.diagnostics[0].span.line == text[: text.index(old)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"name": "Spare"', r'"name": "a\u0000b"', r"U\+0000"),
        ('"name": "Spare"', r'"name": "a\ud800"', r"U\+D800"),
        ('"name": "Spare"', '"name": "Spare", "name": "X"', "`name` stands twice"),
        ('"leak": 0.01', '"leak": 0.02', "not what its `gate` gives"),
        ('"leak": 0.01', '"leak": 2', "between 0 and 1"),
        ('"state": "hot"', '"state": "cold"', "no state of `Heat`"),
        ('"support": [365.0]', '"support": [1, 2]', "one count for each table row"),
        ("[60.0, 75.5]", "[75.5, 60.0]", "rising order"),
        (
            '"variables": ["Silt", "Wear", "Heat"]',
            '"variables": ["Silt", "Wear"]',
            "no subnet holds",
        ),
        ('"between": ["Turbine"', '"between": ["Turbin"', "unknown subnet `Turbin`"),
        ('"max_interface": 4', '"max_interface": 0', "`max_interface` is 0"),
        ('"max_degree": 3', '"max_degree": ' + "[" * 100_000, "levels of nesting"),
        ('"max_degree": 3', '"max_degree": ' + "9" * 5000, "too long"),
    ],
    ids=lambda value: value[:30],
)
def test_an_unsound_network_is_refused(old, new, message, write):
    text = render(unit(), "json", "n")["json"]
    assert old in text
    with pytest.raises(InputError, match=message):
        msbnlang.read(write("n.json", text.replace(old, new, 1)))
