"""Networks from records: intervals, ranks, and arcs whose direction nothing settles."""

from dataclasses import replace

import pytest

import msbnlang
from msbnlang.model.results.learning import ArcAccount, Learning
from msbnlang.parallel import workers
from msbnlang.reliability.directions import _equivalents
from msbnlang.reliability.verdict import verdict
from tests.reliability import enumeration as by_hand

TRIP = {"Trip": "yes"}
ROWS = {
    "no,no,no": 240, "no,no,yes": 10, "no,yes,no": 12, "no,yes,yes": 18,
    "yes,no,no": 38, "yes,no,yes": 2, "yes,yes,no": 32, "yes,yes,yes": 48,
}  # fmt: skip
TIERS = "constraints { tiers {Silt} < {Wear} < {Trip} }"


@pytest.fixture
def learned(write):
    def learned(extra="", times=1, step="learn n { data = log }"):
        write(
            "log.csv", "Silt,Wear,Trip\n" + "".join(f"{r}\n" * n * times for r, n in ROWS.items())
        )
        spec = f'var Silt, Wear, Trip: {{no, yes}}\ndata log from "log.csv"\n{extra}\n{step}'
        return msbnlang.run(write("unit.msbn", spec))["n"]

    return learned


def width(interval):
    return interval[1] - interval[0]


def test_intervals_come_by_default_and_match_the_binomial(learned):
    network = learned(TIERS)
    result = msbnlang.assess(network, TRIP)
    assert (result.uncertainty.method, result.per, result.digits) == (
        "bootstrap",
        "row of the records",
        2,
    )
    assert result.drivers[0].variable == "Wear"
    assert result.drivers[0].rank_stability == 1
    assert result.open_directions is None
    # The resample and the posterior each add the binomial's variance.
    expected = 2 * 1.645 * (2 * 0.195 * 0.805 / 400) ** 0.5
    many = msbnlang.assess(network, TRIP, bootstrap=200)
    assert width(many.interval) == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize(
    ("stability", "least_share", "firm"), [(1, 0.1, True), (0.85, 0.1, False), (0.95, 0, False)]
)
def test_a_ranking_is_firm_only_if_the_driver_surely_matters(learned, stability, least_share, firm):
    network = learned(TIERS)
    result = msbnlang.assess(network, TRIP, bootstrap=20)
    intervals = {"fussell_vesely": (least_share, 0.9)}
    driver = replace(result.drivers[0], rank_stability=stability, intervals=intervals)
    assert ("is firm" in verdict(replace(result, drivers=(driver,)), network).certainty) == firm


def test_more_records_give_narrower_intervals(learned):
    step = "network s { Silt -> Wear -> Trip }\nfit n { network = s  data = log }"
    few, many = (msbnlang.assess(learned(times=times, step=step), TRIP) for times in (1, 100))
    assert width(many.interval) < width(few.interval) / 5
    assert many.digits > few.digits
    assert width(many.fixes[0].interval) < width(few.fixes[0].interval) / 5


def test_a_saved_network_still_has_intervals(learned, tmp_path):
    network = learned(TIERS)
    msbnlang.write(network, tmp_path / "n.json")
    saved = msbnlang.assess(msbnlang.read(tmp_path / "n.json"), TRIP, bootstrap=200)
    assert saved.uncertainty.method == "tables"
    # Two draws, each with the binomial's width of 0.065.
    assert width(saved.interval) == pytest.approx(0.065 * 2**0.5, rel=0.25)
    resampled = msbnlang.assess(network, TRIP, bootstrap=200)
    assert width(saved.interval) == pytest.approx(width(resampled.interval), rel=0.25)


def test_the_same_at_any_number_of_workers(learned):
    network, documents = learned(TIERS), []
    for jobs in (1, 3):
        with workers(jobs):
            documents.append(msbnlang.assess(network, TRIP, bootstrap=10).document())
    assert documents[0] == documents[1]


def test_open_directions_give_a_range_and_the_line_that_settles_them(learned):
    certain = msbnlang.assess(learned(TIERS), TRIP, bootstrap=0)
    result = msbnlang.assess(learned(), TRIP, bootstrap=0)
    every = [*result.drivers, *result.open_directions.possible_drivers]
    assert {driver.variable: driver.direction_range for driver in every} == {
        driver.variable: pytest.approx((0, driver.fussell_vesely), abs=0.01)
        for driver in certain.drivers
    }
    assert "Nothing settles the direction" in result.conclusion
    settled = learned(f"constraints {{ {result.open_directions.tiers} }}")
    assert msbnlang.assess(settled, TRIP, bootstrap=0).open_directions is None


def test_a_fix_that_hangs_on_an_open_arc_gets_a_range(learned):
    network = learned(TIERS)
    arcs = tuple(replace(arc, direction_settled=False) for arc in network.learning.arcs)
    unsettled = replace(network, learning=replace(network.learning, arcs=arcs))
    best = msbnlang.assess(unsettled, TRIP, bootstrap=0).fixes[0]
    assert (best.variable, best.direction_range) == ("Wear", pytest.approx((0, best.reduction)))


def test_an_open_arc_that_changes_nothing_is_not_mentioned():
    network = by_hand.network_of(by_hand.event("Trip", 0.1), *complete_network(2).nodes.values())
    arcs = (ArcAccount("V0", "V1", True, 1.0, direction_settled=False),)
    result = msbnlang.assess(replace(network, learning=Learning("sem", 9, 0, 0, arcs=arcs)), TRIP)
    assert result.open_directions is None


def complete_network(size):
    networks = (by_hand.random_network(seed, size) for seed in range(10_000))
    return next(n for n in networks if len(n.arcs) == size * (size - 1) // 2)


def test_every_equivalent_network_is_reached_and_has_the_same_distribution():
    network = complete_network(4)
    others = [after for _, _, after in _equivalents(network, network.arcs)]
    assert len({frozenset(other.arcs) for other in [network, *others]}) == 24

    def distribution(network):
        return {tuple(sorted(case.items())): chance for case, chance in by_hand.cases(network)}

    for other in others:
        assert distribution(other) == pytest.approx(distribution(network))
