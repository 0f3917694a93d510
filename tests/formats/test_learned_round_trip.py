"""What a learned network says of time survives being written and read back."""

import numpy as np
import pandas as pd
import pytest

import msbnlang
from msbnlang.diagnostics import Source
from msbnlang.language.formatter import format_source


@pytest.mark.filterwarnings("ignore:.*account of how")
def test_a_learned_fleet_gives_the_same_answers_as_a_spec(tmp_path):
    random = np.random.default_rng(0)
    register = pd.DataFrame(
        {"Id": range(30), "Laid": [f"{1980 + n}-01-01" for n in range(30)], "Size": 1.0}
    )
    months = pd.date_range("2010-01-01", periods=48, freq="MS")
    log = pd.DataFrame(
        (asset, month)
        for asset in range(30)
        for month in months
        if random.random() < 0.02 + 0.5 * (asset % 7 == 0) + 0.3 * (month.month < 3)
    ).set_axis(["Id", "Date"], axis=1)
    history = msbnlang.history(
        msbnlang.data(register, {"Size": "measured"}, group="Id"),
        installed="Laid",
        age="Age",
        events={"Break": msbnlang.data(log, {}, group="Id", time="Date")},
        counts={"Earlier": "Break"},
        every="1 month",
    )
    learned = msbnlang.learn(history)
    assert any(variable.context for variable in learned.variables.values())

    msbnlang.write(learned, path := tmp_path / "learned.msbn")
    assert format_source(Source(path, text := path.read_text())) == text
    again = msbnlang.read(path)
    assert (again.timeline, again.variables) == (learned.timeline, learned.variables)
    first, second = (
        msbnlang.forecast(each, {"Break": "yes"}, 12, history, bootstrap=0).expected_failures
        for each in (learned, again)
    )
    assert second == pytest.approx(first)


@pytest.mark.filterwarnings("ignore::msbnlang.InputWarning")
@pytest.mark.parametrize("extension", ["msbn", "bif", "xdsl", "net", "xmlbif"])
def test_learned_copies_still_start_in_the_long_run_state(tmp_path, extension):
    (tmp_path / "truth.msbn").write_text("""
        var Wear, Trip: {no, yes}
        network truth {
          cpt Wear = noisy_or(Wear[-1]: 0.9, leak: 0.05)
          cpt Trip = and(Wear[-1], Wear[-2])
        }""")
    learned = msbnlang.learn(msbnlang.sample(msbnlang.read(tmp_path / "truth.msbn"), 1000))
    msbnlang.write(learned, path := tmp_path / f"learned.{extension}")
    first, second = (
        msbnlang.forecast(each, {"Trip": "yes"}, 1, bootstrap=0).curve[0].probability
        for each in (learned, msbnlang.read(path))
    )
    assert second == pytest.approx(first)
