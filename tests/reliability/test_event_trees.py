"""Event trees, against a walk of the same tree for every combination of the basic events."""

import csv
import itertools
import math
import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from pytest import approx

import msbnlang
from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.formats.drawing.event_trees import event_trees_svg
from tests.reliability.open_psa import EVENTS, A, B, C, define, ref, tag, whole

CHANCES = {"a": 0.1, "b": 0.2, "c": 0.3}
HOUSE = ref("house-event", "h")
GATES = [
    define("house-event", "h", '<constant value="true"/>'),
    define("gate", "inner", tag("and", HOUSE, A)),
    define("gate", "g", tag("or", ref("gate", "inner"), B)),
]
FORMULAS = {
    ref("gate", "g"): lambda on, house: (house and on["a"]) or on["b"],
    tag("and", A, C): lambda on, house: on["a"] and on["c"],
    tag("or", C, tag("not", HOUSE)): lambda on, house: on["c"] or not house,
}


@pytest.fixture
def read(write):
    return lambda *lines: msbnlang.read(write("model.xml", whole(*lines)))


def fork(event, **paths):
    inner = (tag(f'path state="{state}"', *parts) for state, parts in paths.items())
    return tag(f'fork functional-event="{event}"', *inner)


def tree(*start, name="T", sequences=("S0", "S1", "S2"), more=()):
    events = [define("functional-event", event) for event in ("F0", "F1", "F2")]
    ends = [define("sequence", each) for each in sequences]
    return define("event-tree", name, *events, *ends, *more, tag("initial-state", *start))


def initiator(*body, name="I"):
    return tag(f'define-initiating-event name="{name}" event-tree="T"', *body)


def end(name):
    return ref("sequence", name)


def times(number):
    return tag("collect-expression", number)


def split(event, formula, fails, works):
    holds, denied = (tag("collect-formula", each) for each in (formula, tag("not", formula)))
    return fork(event, works=[denied, *works], fails=[holds, *fails])


def chances(network):
    names = {path.sequence for each in network.safety.event_trees for path in each.paths}
    return {k: v["yes"] for k, v in msbnlang.query(network, targets=names).marginals.items()}


def random_branch(draw, depth):
    """Its text, and a function from the events' states to the weight of each sequence."""
    setting = draw.choice([None, None, False, True])
    text = tag('set-house-event name="h"', f'<constant value="{setting}"/>') * (setting is not None)
    if depth == 3 or draw.random() < 0.15:
        name = f"S{draw.randrange(3)}"
        return text + end(name), lambda on, house: Counter({f"I/{name}": 1.0})
    texts, walks = zip(*(random_branch(draw, depth + 1) for _ in range(3)), strict=True)
    if draw.random() < 0.5:
        formula, holds = draw.choice(list(FORMULAS.items()))
        text += split(f"F{depth}", formula, [texts[0]], [texts[1]])

        def weights(on, house):
            return [holds(on, house), not holds(on, house), 0]
    else:
        shares = draw.choice([(0.5, 0.3, 0.2), (0.01, 0.0, 0.99), (0.1, 0.2, 0.3)])
        text += fork(f"F{depth}", **{f"p{k}": [times(shares[k]), texts[k]] for k in range(3)})

        def weights(on, house):
            return shares

    def walk(on, house):
        house, total = house if setting is None else setting, Counter()
        for weight, inner in zip(weights(on, house), walks, strict=True):
            total.update({name: weight * part for name, part in inner(on, house).items()})
        return total

    return text, walk


@pytest.mark.parametrize("seed", range(40))
def test_sequences_match_a_walk_of_the_tree(read, seed):
    text, walk = random_branch(random.Random(seed), 0)
    network, expected = read(initiator(), tree(text), *GATES, *EVENTS), Counter()
    for values in itertools.product([False, True], repeat=3):
        on = dict(zip(CHANCES, values, strict=True))
        chance = math.prod(p if on[name] else 1 - p for name, p in CHANCES.items())
        expected.update({name: chance * part for name, part in walk(on, True).items()})
    found = chances(network)
    assert found == approx({name: expected[name] for name in found})
    assert sum(found.values()) == approx(expected.total())
    together = msbnlang.assess(network, dict.fromkeys(found, "yes"), any_of=True)
    assert together.probability == approx(expected.total())


def test_every_value_agrees_with_scram(shared):
    folder = shared / "data" / "psa"
    rows = csv.DictReader((folder / "scram.csv").read_text().splitlines())
    for files, own in itertools.groupby(rows, lambda row: row["files"]):
        with msbnlang.diagnostics.recording_warnings():
            network = msbnlang.read([folder / name for name in files.split()])
        for row in own:
            name, value = row["name"], float(row["value"])
            if row["kind"] in ("gate", "sequence"):
                found = msbnlang.query(network, targets=[name]).marginals[name]["yes"]
                assert found == approx(value, rel=5e-6, abs=0), row
            else:
                spread = msbnlang.assess(network, {name: "yes"}).uncertainty
                assert getattr(spread, row["kind"].replace("-", "_")) == approx(value, rel=0.05)


def test_numbers_collected_at_the_end_of_each_path_add_up(read):
    failed = '<test-functional-event name="F0" state="fails"/>'
    rule = define("rule", "weigh", tag("if", failed, times(0.3), tag("block", times(0.5))))
    sequence = define("sequence", "S", ref("rule", "weigh"))
    paths = fork("F0", works=[end("S")], fails=[end("S")])
    assert chances(read(initiator(), rule, tree(paths, more=[sequence]))) == approx({"I/S": 0.8})


def test_success_paths_that_collect_nothing_count_as_certain(read):
    inner = fork("F1", works=[end("S1")], fails=[times(0.1), end("S2")])
    paths = fork("F0", works=[end("S0")], fails=[times(0.2), inner], other=[times(0.3), end("S2")])
    with pytest.warns(InputWarning, match="add up to more than 1"):
        assert chances(read(initiator(), tree(paths))) == approx(
            {"I/S0": 1, "I/S1": 0.2, "I/S2": 0.32}
        )


def test_an_initiator_brings_its_probability_and_consequences_gather_sequences(read):
    group = tag(
        'define-initiating-event-group name="G" event-tree="T"', ref("initiating-event", "J")
    )
    halved = tag("if", ref("test-initiating-event", "G"), times(0.5))
    consequences = [
        define("consequence", f"c{name}", ref("initiating-event", name), end("S1")) for name in "IJ"
    ]
    network = read(
        initiator(C),
        group
        + define("initiating-event", "J", ref("parameter", "f"))
        + define("parameter", "f", 0.02),
        tree(halved, split("F0", A, [end("S1")], [end("S0")])),
        *consequences,
        define("consequence-group", "Melt", ref("consequence", "cI"), ref("consequence", "cJ")),
        *EVENTS,
    )
    assert chances(network) == approx({"I/S0": 0.27, "I/S1": 0.03, "J/S0": 0.009, "J/S1": 0.001})
    assert msbnlang.assess(network, {"Melt": "yes"}).probability == approx(0.1 * (1 - 0.7 * 0.99))


def test_breaking_what_works_is_no_way_to_avoid_a_sequence(read):
    paths = split("F0", A, [end("S2")], [split("F1", B, [end("S1")], [end("S0")])])
    result = msbnlang.assess(read(initiator(), tree(paths), *EVENTS), {"I/S1": "yes"})
    assert [driver.label for driver in result.drivers] == ["b = yes"]
    assert [(fix.variable, fix.state) for fix in result.fixes] == [("b", "no")]


def linked(read):
    link = define("sequence", "On", ref("event-tree", "U"))
    first = tree(split("F0", A, [end("On")], [end("S0")]), sequences=["S0"], more=[link])
    second = tree(
        split("F0", tag("or", A, B), [end("S1")], [end("S2")]), name="U", sequences=["S1", "S2"]
    )
    return read(initiator(), first, second, *EVENTS)


def test_a_linked_tree_shares_the_events_of_the_first(read):
    assert chances(linked(read)) == approx({"I/S0": 0.9, "I/S1": 0.1, "I/S2": 0})


def test_a_sequence_is_assessed_and_its_tree_drawn(read, tmp_path):
    msbnlang.write(linked(read), tmp_path / "saved.json")
    result = msbnlang.assess(msbnlang.read(tmp_path / "saved.json"), {"I/S1": "yes"})
    assert (result.drivers[0].variable, result.drivers[0].fussell_vesely) == ("a", 1)
    assert result.event_trees[0].probabilities == approx((0.9, 0, 0.1))
    drawing = ElementTree.fromstring(event_trees_svg(result.event_trees, ["I/S1"]))
    rows = {}
    for text in drawing.iterfind("{*}text"):
        rows.setdefault(text.get("y"), []).append(text.text)
    assert ["I", "F0", "F0", "Sequence", "Probability"] in rows.values()
    assert ["S1", "10%"] in rows.values()


@pytest.mark.parametrize(
    ("start", "more", "message"),
    [
        ([end("S9")], [], "unknown sequence `S9`"),
        ([times(0.5)], [], "must end in"),
        ([fork("F9", x=[end("S0")])], [], "unknown functional event `F9`"),
        ([fork("F0")], [], "needs paths"),
        ([ref("branch", "b")], [define("branch", "b", ref("branch", "b"))], "leads back to itself"),
        ([end("L")], [define("sequence", "L", ref("event-tree", "T"))], "leads back to itself"),
        ([ref("event-tree", "T"), end("S0")], [], "only a sequence can link"),
        ([times(-1), end("S0")], [], "negative"),
        ([times(2), end("S0")], [], "comes to more than 1"),
        ([tag('set-parameter name="p"', 1), end("S0")], [], 'set-parameter name="p"'),
        ([tag('set-house-event name="h" direction="both"', HOUSE), end("S0")], [], "forward"),
        ([tag('set-house-event name="a"', HOUSE), end("S0")], [], "no house event"),
        ([tag("if", tag("uniform-deviate", 0, 1), times(1)), end("S0")], [], "random deviate"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*add up to more")
def test_refusals_name_the_cause_and_the_line(read, start, more, message):
    with pytest.raises(InputError, match=rf"(?s)model.xml:3:\d+: error: .*{re.escape(message)}"):
        read(initiator(), tree(*start, more=more), *GATES, *EVENTS)


def test_branches_that_multiply_without_end_are_refused(read, monkeypatch):
    monkeypatch.setattr(msbnlang.limits, "EVENT_TREE_STEPS", msbnlang.limits.Limit(500, "steps"))
    onward = [[ref("branch", f"b{at + 1}")] for at in range(30)] + [[end("S0")]]
    more = [define("branch", f"b{at}", fork("F0", x=on, y=on)) for at, on in enumerate(onward)]
    with pytest.raises(InputError, match="past the limit of 500"):
        read(initiator(), tree(ref("branch", "b0"), more=more))
