"""The HTML report, as text and in headless Chromium."""

import hashlib
import re
from dataclasses import replace

import pytest

import msbnlang
from msbnlang import formats
from msbnlang.formats.report.disagreements import disagreements
from msbnlang.formats.report.parts import parts
from msbnlang.model.results.learning import ArcAccount, ExpertAccount, Learning
from msbnlang.model.text.chances import percent
from msbnlang.records.experts import read_expert
from tests.formats.reports import STEPS, UNIT, report, unit_in

HOSTILE = '</script><img src=x onerror="document.title=1">{{7*7}}&amp;<!--\\'


@pytest.fixture
def show(browser, write):
    """Opens a report, and fails the test if it logs an error or asks for anything else."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.set_default_timeout(15_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))

    def show(html):
        page.goto(write("report.html", html).as_uri())
        return page

    yield show
    page.close()
    assert not faults


def test_the_same_inputs_give_the_same_bytes_in_any_folder(unit, tmp_path):
    html = report(unit, "risk")
    assert html == report(unit_in(tmp_path / "elsewhere"), "risk")
    assert hashlib.sha256((tmp_path / "elsewhere/log.csv").read_bytes()).hexdigest() in html
    assert "seed = 7" in html
    assert msbnlang.__version__ in html


def test_the_answer_comes_first(unit, show):
    page, risk = show(report(unit, "risk")), unit["risk"]
    headings = " | ".join(page.locator("h2").all_inner_texts())
    assert re.match(
        "Probability of Trip = yes.*network.*disagree.*predicts.*records.*reproduce", headings
    )
    figure = page.inner_text(".figure")
    for number in (risk.probability, *risk.interval):
        assert percent(number, risk.digits) in figure
    assert page.locator(".drivers th a").all_inner_texts() == [d.variable for d in risk.drivers]
    assert "500 rows of 4 variables" in page.inner_text("#records")


def test_a_click_on_a_variable_shows_its_table(unit, show):
    page = show(report(unit, "design"))
    page.locator(".variable", has_text="Trip").click()
    rows = [row.split() for row in page.locator("#details tr").all_inner_texts()]
    assert rows[0] == ["Wear", "Temp", "no", "yes"]
    assert rows[3:5] == [["no", "hot", "40%", "60%"], ["yes", "normal", "50%", "50%"]]
    page.locator("#details a", has_text="Temp").click()
    assert "normal: below 60; warm: 60 to under 75; hot: from 75" in page.inner_text("#details")


def test_a_click_on_an_arc_shows_who_and_what_stand_behind_it(unit, show):
    page = show(report(unit, "fitted"))
    page.locator("#viewport").scroll_into_view_if_needed()
    box = page.locator(".a0-1 .reach").first.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2 - 3, box["y"] + box["height"] / 2)
    facts = dict(
        zip(*(page.locator(f"#details {t}").all_inner_texts() for t in ("dt", "dd")), strict=True)
    )
    strokes = page.eval_on_selector_all(".reach", "all => all.map(e => getComputedStyle(e).stroke)")
    assert sum(stroke != "rgba(0, 0, 0, 0)" for stroke in strokes) == 1
    assert (facts["Experts for"], facts["Experts against"]) == ("ann", "bob")
    [account] = [a for a in unit["fitted"].learning.arcs if (a.parent, a.child) == ("Silt", "Wear")]
    assert facts["The records"] == f"strong support (score {account.data_score:+.1f})"


def test_zoom_drag_and_print(unit, show):
    page = show(report(unit, "risk"))
    trip = page.locator(".variable", has_text="Trip")
    page.click("#zoom-all")
    before = trip.bounding_box()
    page.click("#zoom-out")
    assert trip.bounding_box()["width"] == pytest.approx(before["width"] / 1.4, rel=0.02)
    trip.hover()
    start = trip.bounding_box()
    page.mouse.down()
    page.mouse.move(start["x"] + start["width"] / 2 + 90, start["y"], steps=3)
    page.mouse.up()
    assert trip.bounding_box()["x"] == pytest.approx(start["x"] + 90, abs=2)
    assert page.locator("#details").is_hidden()
    page.set_viewport_size({"width": 690, "height": 900})
    page.emulate_media(media="print")
    assert page.locator(".toolbar").is_hidden()
    boxes = [part.bounding_box() for part in page.locator("#network svg, table").all()]
    assert all(0 <= box["x"] < box["x"] + box["width"] <= 691 for box in boxes)


@pytest.mark.parametrize("subnets", [30, 1])
def test_search_finds_a_readable_variable_among_five_hundred(show, subnets):
    size = 18 if subnets > 1 else 500
    network = msbnlang.generate(subnets=subnets, variables=size, interface=1)
    page = show(formats.render(network, "html", "large")["html"])
    drawn = page.eval_on_selector_all("#board .arc", "arcs => arcs.map(arc => arc.classList[2])")
    assert len(set(drawn)) == len(network.arcs)
    page.fill("#search", "v432")
    page.press("#search", "Enter")
    assert page.inner_text("#details h3") == "V432"
    frame = page.locator("#viewport").bounding_box()
    found = page.locator(".variable.chosen:not(.copy) text").first.bounding_box()
    assert found["height"] >= 9
    assert frame["x"] < found["x"] < frame["x"] + frame["width"]
    assert frame["y"] < found["y"] < frame["y"] + frame["height"]


def test_users_text_stays_text(write, show):
    name = '"' + HOSTILE.replace("\\", "\\\\").replace('"', '\\"') + '"'
    spec = UNIT + STEPS.replace("log.csv", "<b>.csv").replace('"day"', name)
    for word in ('"A synthetic unit"', '"Guide bearing"', "Turbine", "Wear", "hot", "bob"):
        spec = spec.replace(word, name)
    cell = '"' + HOSTILE.replace('"', '""') + '"'
    write("<b>.csv", f"Silt,{cell},Temp,Trip,<i>\n" + f"no,no,50,no,a\nyes,yes,{cell},yes,a\n" * 20)
    page = show(report(msbnlang.run(write("unit.msbn", spec)), "risk"))
    page.locator(".variable.v1").first.click()
    assert page.title() == page.inner_text("h1") == page.inner_text("#details h3") == HOSTILE
    assert (page.locator("img:not([src^='data:'])").count(), page.locator("script").count()) == (
        0,
        2,
    )
    assert "<b>.csv" in page.inner_text("#records")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("log", "Rows in each state"),
        ("scores", "Always the base rate"),
        ("asked", "Given Trip = yes"),
        ("each", "The first 200 of 500 cases"),
        ("gap", "KL divergence"),
    ],
)
def test_the_other_kinds_of_result(unit, name, words):
    assert words in report(unit, name)


def test_a_share_that_hangs_on_a_direction_is_shown_as_a_range(unit, show):
    risk = unit["risk"]
    unsettled = replace(
        risk,
        drivers=(replace(risk.drivers[0], direction_range=(0, 0.71)),),
        fixes=(replace(risk.fixes[0], direction_range=(0.05, 0.62)),),
    )
    page = show(formats.render(unsettled, "html", "risk")["html"])
    assert page.locator("td.number > b").all_inner_texts() == ["0% to 71%", "5% to 62%"]


def test_an_experiment():
    result = msbnlang.experiment(sizes=[5], rows=[50], repeats=2)
    assert "data:image/svg+xml" in formats.render(result, "html", "trials")["html"]


def test_each_disagreement_comes_up_once_under_its_topic():
    arcs = (
        ArcAccount("A", "B", True, 9, experts_for=("ann",), experts_against=("bob",)),
        ArcAccount("B", "A", False, 9, experts_for=("bob",), experts_against=("ann",)),
        ArcAccount("A", "C", False, -4, experts_for=("ann",)),
        ArcAccount("A", "D", True, -1, experts_for=("ann",)),
        ArcAccount("A", "E", True, 7),
        ArcAccount("A", "F", True, 7, experts_for=("ann",)),
    )
    learning = Learning("exsem", 1, 0, 0, arcs=arcs, experts=(ExpertAccount("ann", 1, 1, 0, 1),))
    assert {
        topic.title: [arc.child for arc in topic.arcs] for topic in disagreements(learning)
    } == {
        "The experts disagree": ["B"],
        "The records overruled an expert": ["C"],
        "Kept on the experts' word": ["D"],
        "Found in the records alone": ["E"],
    }


def test_parts_cut_at_the_weak_link():
    arcs = [(a, b) for group in ("aceg", "bdfh") for a in group for b in group if a < b]
    assert sorted(parts("abcdefgh", [*arcs, ("g", "h")], 5)) == [list("aceg"), list("bdfh")]


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0.1234, "12%"),
        (0.9999, ">99%"),
        (1, "100%"),
        (0, "0%"),
        (2e-7, "0.00002%"),
        (1.2e-4, "0.012%"),
        (3e-12, "3e-10%"),
    ],
)
def test_percentages(share, text):
    assert percent(share) == text


def test_our_own_diagram_reads_back_as_an_expert(unit, tmp_path):
    msbnlang.write(unit["fitted"], tmp_path / "fitted.dot")
    for known in (unit["fitted"].variables, {}):
        assert set(read_expert(tmp_path / "fitted.dot", "e", known).arcs) == set(
            unit["fitted"].arcs
        )
