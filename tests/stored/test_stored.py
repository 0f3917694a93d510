"""Files as users saved them must open, whole, in every later release. Never edit them."""

import json
import math
import shutil
from pathlib import Path

import pytest

import msbnlang

FIRST = Path(__file__).parent / "msbn-1"
SECOND = Path(__file__).parent / "msbn-1-time"


def keeps(new, old):
    """Whether every key and value of `old` is still there. More keys may have been added."""
    if isinstance(old, dict):
        return all(key in new and keeps(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == old


@pytest.mark.parametrize(
    "path", sorted([*FIRST.glob("*.json"), *SECOND.glob("*.json")]), ids=lambda path: path.name
)
def test_stored_json_loses_nothing(path, tmp_path):
    msbnlang.write(msbnlang.read(path), tmp_path / path.name)
    assert keeps(*(json.loads(each.read_bytes()) for each in (tmp_path / path.name, path)))


@pytest.mark.filterwarnings("ignore::msbnlang.diagnostics.InputWarning")
def test_a_stored_spec_means_what_it_did(tmp_path):
    results = msbnlang.run(FIRST / "unit.msbn", tmp_path)
    written, stored = (json.loads((f / "design.json").read_bytes()) for f in (tmp_path, FIRST))
    assert keeps(written, stored)
    assert results["worn"].marginals["Wear"]["yes"] == pytest.approx(0.8 * 0.1 + 0.2 * 0.6)
    assert results["days"].codes[0].tolist() == [1, -1, -1, -1, -1, 2, -1, -1]
    assert results.declarations.experts["mechanical"].arcs["Wear", "Vibration"] == 0.5


@pytest.mark.filterwarnings("ignore::msbnlang.diagnostics.InputWarning")
def test_a_stored_spec_over_time_means_what_it_did(tmp_path):
    results = msbnlang.run(SECOND / "unit.msbn", tmp_path)
    for name in ("unit.json", "pumps.json", "pipe.json"):
        assert keeps(*(json.loads((folder / name).read_bytes()) for folder in (tmp_path, SECOND)))
    assert results["month"].curve[0].probability == pytest.approx(0.98 * 0.2 + 0.02 * 0.5)
    assert [point.probability for point in results["life"].curve] == pytest.approx([0.2, 0.2, 0.5])
    both, seal, valve = 0.01 + 0.99 * 0.09**2, 1 - math.exp(-0.25), 0.001 / 0.101
    assert results["dry"].marginals["Dry"]["yes"] == pytest.approx(both * seal * valve)
    assert results["plan"].best.expected_loss == pytest.approx(21)


@pytest.mark.filterwarnings("ignore::msbnlang.diagnostics.InputWarning")
def test_a_stored_fleet_spec_still_runs(tmp_path):
    shutil.copytree(SECOND, tmp_path / "stored")
    results = msbnlang.run(tmp_path / "stored" / "fleet.msbn")
    assert (len(results["years"]), len(results["next"].assets)) == (11, 3)
