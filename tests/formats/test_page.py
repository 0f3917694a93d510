"""The report as its readers use it, in Chromium and in Firefox."""

import json
import random
import re
import shutil
import socket
from dataclasses import replace

import numpy as np
import pytest

import msbnlang
from msbnlang import formats
from msbnlang.formats.report.gates import gate_in_words
from msbnlang.model.network import Gate, GateInput, Node
from msbnlang.model.text.chances import percent
from msbnlang.model.variable import Variable
from tests.formats.networks import FLAG, fleet, wide_gate, with_tables
from tests.formats.reports import UNIT, report

CONFOUNDED = """var Silt, Wear, Trip: {no, yes}
network unit { cpt Silt = [0.7, 0.3]
  cpt Wear | Silt { no: [0.9, 0.1]  yes: [0.2, 0.8] }
  cpt Trip = noisy_or(Silt: 0.5, Wear: 0.2, leak: 0.0001) }
assess risk { network = unit  failure = {Trip: yes} }"""
PLAN = "JSON.parse(document.getElementById('model').textContent).plan"


class Chromium:
    def __init__(self, browser):
        self.page = browser.new_page()
        self.open, self.click, self.back = self.page.goto, self.page.click, self.page.go_back
        self.run = self.page.evaluate

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})


class Firefox:
    """Through Marionette, since Playwright drives only a Firefox that it has patched."""

    def __init__(self, driver):
        self.driver, self.open = driver, driver.navigate

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def back(self):
        self.driver.go_back()

    def run(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def resize(self, width, height):
        frame = self.run("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_rect(width=width + frame[0], height=height + frame[1])


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    if request.param == "chromium":
        yield Chromium(request.getfixturevalue("browser"))
        return
    marionette = pytest.importorskip("marionette_driver.marionette")
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    log = str(tmp_path_factory.mktemp("firefox") / "gecko.log")
    driver = marionette.Marionette(bin=firefox, port=port, headless=True, gecko_log=log)
    driver.start_session()
    yield Firefox(driver)
    profile = driver.instance.profile
    driver.cleanup()
    profile.cleanup()


@pytest.fixture
def show(tab, write):
    def show(html, width=1280, height=900):
        tab.resize(width, height)
        tab.open(write(f"report{len(html)}.html", html).as_uri())
        return tab

    return show


def text(tab, selector):
    return tab.run(f"document.querySelector({json.dumps(selector)}).textContent")


def find(tab, typed, enter=True):
    events = ["new Event('input')", *["new KeyboardEvent('keydown', {key: 'Enter'})"] * enter]
    box = "document.getElementById('search')"
    steps = [f"{box}.value = {json.dumps(typed)}", *(f"{box}.dispatchEvent({e})" for e in events)]
    tab.run(f"({', '.join(steps)})")


def html_of(network):
    return formats.render(network, "html", "n")["html"]


@pytest.mark.parametrize(
    "make",
    [
        fleet,
        lambda: wide_gate(inputs=30),
        lambda: msbnlang.generate(subnets=4, variables=9, seed=3),
    ],
    ids=["lags and gates", "wide gate", "sectioned"],
)
def test_the_plan_gives_what_the_engine_gives(make, show):
    network, chooser = make(), random.Random(0)
    tab, variables = show(html_of(network)), list(network.variables.values())
    for count in (0, 1, 2, 3, 4, 4):
        marks, findings = [], {"given": {}, "do": {}}
        for number in chooser.sample(range(len(variables)), count):
            variable, imposed = variables[number], chooser.random() < 0.5
            # `do` holds a variable at all its lags, and a mark holds for one step.
            imposed &= not any(v.lag and v.of == variable.plain_name for v in variables)
            state = chooser.randrange(len(variable.states))
            marks.append({"variable": number, "state": state, "imposed": imposed})
            findings["do" if imposed else "given"][variable.name] = variable.states[state]
        answer = msbnlang.query(network, targets=list(network.nodes), **findings)
        found = tab.run(f"solve({PLAN}, {json.dumps(marks)}, true).marginals.map(m => [...m])")
        for variable, marginal in zip(variables, found[: len(variables)], strict=True):
            expected = list(answer.marginals[variable.name].values())
            np.testing.assert_allclose(marginal, expected, rtol=1e-10)


def test_seen_and_imposed_move_the_headline_and_the_diagram(show, write):
    run = msbnlang.run(write("unit.msbn", CONFOUNDED))
    tab, usual = show(report(run, "risk")), percent(run["risk"].probability, 4)
    seen, imposed = (
        msbnlang.query(run["unit"], **{how: {"Wear": "yes"}}).marginals for how in ("given", "do")
    )
    find(tab, "Wear")
    for how, expected in (("seen", seen), ("imposed", imposed)):
        tab.click(f"#marks li:last-child .{how}")
        assert text(tab, ".figure output") == percent(expected["Trip"]["yes"], 4)
        assert text(tab, ".v0 .chance") == f"yes: {percent(expected['Silt']['yes'])}"
        assert text(tab, ".v1 .chance") == f"yes, {how}"
    assert f"If only seen: {percent(seen['Trip']['yes'], 4)}" in text(tab, "#what-if")
    tab.click("#what-if [data-unmark]")
    assert text(tab, ".figure output") == usual
    assert text(tab, "#what-if .result") == f"Trip = yes: {usual}"


def test_what_if_follows_any_of_several_failures_under_what_was_given(show, write):
    question = "failure = {Trip: yes, Wear: yes}  any_of = true  given = {Silt: no}"
    run = msbnlang.run(write("unit.msbn", CONFOUNDED.replace("failure = {Trip: yes}", question)))
    tab = show(report(run, "risk"))
    assert text(tab, "#what-if .result b") == percent(1 - 0.9 * 0.9999, 4)
    find(tab, "Silt")
    tab.click("#marks li:last-child .seen")
    assert text(tab, ".figure output") == percent(1 - 0.2 * 0.5 * 0.9999, 4)


def test_one_finger_on_the_diagram_scrolls_the_page(browser, unit, write):
    page = browser.new_page(viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    page.goto(write("report.html", report(unit, "risk")).as_uri())
    page.evaluate("viewport.scrollIntoView()")
    before, session = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for kind, y in (("Start", 250), *(("Move", y) for y in range(230, 50, -20))):
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": 180, "y": y}]}
        session.send("Input.dispatchTouchEvent", touch)
    page.wait_for_function("before => scrollY > before + 100", arg=before, timeout=10_000)
    page.close()


def test_marks_that_contradict_each_other_say_so(show, write):
    spec = CONFOUNDED.replace("noisy_or(Silt: 0.5, Wear: 0.2, leak: 0.0001)", "and(Silt, Wear)")
    tab = show(report(msbnlang.run(write("unit.msbn", spec)), "risk"))
    for name, row in (("Trip", "last"), ("Wear", "first")):
        find(tab, name)
        tab.click(f"#marks li:{row}-child .seen")
    assert "cannot all happen" in text(tab, "#what-if")


def test_a_dynamic_network_is_followed_in_the_long_run(show, write):
    spec = """var Wear, Trip: {no, yes}
    network unit { cpt Wear[-1] = [1, 0]
      cpt Wear | Wear[-1] { no: [0.98, 0.02]  yes: [0.1, 0.9] }
      cpt Trip | Wear { no: [1, 0]  yes: [0.4, 0.6] } }
    assess risk { network = unit  failure = {Trip: yes} }"""
    tab = show(report(msbnlang.run(write("unit.msbn", spec)), "risk"))
    assert text(tab, "#what-if .result") == "Trip = yes: 10%"
    assert tab.run("document.querySelectorAll('#board .variable').length") == 2
    assert text(tab, "#board .lagged text").strip() == "after 1 step"


def test_the_script_writes_a_chance_as_the_summary_does(show, unit):
    chances = [0, 1, 0.5, 0.99999, 1.234e-4, 2e-8, 3.1e-9, 4.4e-14, 0.0996]
    tab = show(report(unit, "log"))
    for digits in (2, 4):
        expected = [percent(chance, digits) for chance in chances]
        assert tab.run(f"{chances}.map(chance => percent(chance, {digits}))") == expected


def test_a_network_too_wide_for_a_page_says_so():
    names = [f"V{number}" for number in range(30)]
    pairs = {f"{a}{b}": (a, b) for a in names for b in names if a < b}
    network = with_tables([Variable(name, FLAG) for name in (*names, *pairs)], pairs)
    assert "too wide for a page" in html_of(network)


def test_search_and_back(show):
    names = ["GOAL_72", "GOAL72", "Heat", *(f"Pump{number}" for number in range(60))]
    described = {"Heat": "Guide bearing temperature"}
    tab = show(
        html_of(with_tables([Variable(n, FLAG, (), described.get(n, "")) for n in names], {}))
    )
    for typed, name in (("GOAL72", "GOAL72"), ("goal_72", "GOAL_72"), ("bearing guide", "Heat")):
        find(tab, typed)
        assert text(tab, "#details h3") == name
    tab.back()
    assert text(tab, "#details h3") == "GOAL_72"
    find(tab, "pump", enter=False)
    assert re.search("60 matches.*The first 50", text(tab, "#details"))


OUTSIDE = """[...document.querySelectorAll("main :is(td, th, p, h2, img, button), #details *")]
  .filter((e) => !e.closest("#board") && e.getBoundingClientRect().right > innerWidth + 1)
  .map((e) => e.outerHTML.slice(0, 80))"""

SQUEEZED = """[...document.querySelectorAll("td.number")]
  .filter((e) => e.offsetWidth < 20 && e.offsetHeight > 100).length"""


@pytest.mark.parametrize("name", ["risk", "fitted", "scores", "each", "log"])
def test_nothing_is_cut_off_on_a_phone(name, show, unit):
    tab = show(report(unit, name), 320, 640)
    assert tab.run("innerWidth") == (500 if isinstance(tab, Firefox) else 320)  # Its narrowest.
    if name != "log":
        find(tab, "Trip")
        panel = tab.run("document.getElementById('details').getBoundingClientRect().toJSON()")
        assert 0 < panel["top"] < panel["bottom"] <= tab.run("innerHeight") + 1
        assert (
            tab.run("getComputedStyle(document.getElementById('viewport')).touchAction") == "pan-y"
        )
    assert tab.run(OUTSIDE) == []
    assert tab.run(SQUEEZED) == 0
    assert tab.run("document.documentElement.scrollWidth <= innerWidth")


def test_the_first_screen_is_for_a_manager(show, write):
    steps = """action Cool { do = {Temp: normal}  cost = 5  description = "Clean the cooler" }
    assess risk { network = design  failure = {Trip: yes} }
    decide plan { network = design  failure = {Trip: yes}  loss = 1000 }"""
    html = report(msbnlang.run(write("unit.msbn", UNIT + steps)), "risk")
    tab = show(html)
    assert "Clean the cooler" in text(tab, ".headline")
    assert tab.run("document.querySelector('.headline').getBoundingClientRect().bottom") < 900
    visible = tab.run("document.querySelector('section').innerText")
    assert "Guide bearing at 75 or more" in visible
    assert not re.search(r"Birnbaum|RAW|resampl|\b0\.\d+(?![\d%])", visible)
    assert "JSON" not in tab.run("document.body.innerText")


def test_a_learned_family_in_words():
    variables = {name: Variable(name, FLAG) for name in ("Silt", "Wear", "Trip")}
    inputs = (GateInput("Silt", "yes", 1.98), GateInput("Wear", "yes", 2.03))
    gate = Gate("logistic", "yes", inputs, base=(0.98, 0.02))
    node = Node(variables["Trip"], gate.parents, gate=gate)
    assert gate_in_words(node, variables) == (
        "For Trip = yes, each of these doubles the odds: Silt = yes; Wear = yes. "
        "With none, the chance of yes is 2%."
    )
    uneven = replace(gate, inputs=(inputs[0], replace(inputs[1], strength=4.53)))
    assert "Wear = yes multiplies the odds by 4.5" in gate_in_words(
        replace(node, gate=uneven), variables
    )
