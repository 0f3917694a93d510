import json
import math
from types import SimpleNamespace

import numpy as np

import msbnlang
from msbnlang.files import chunks_of
from msbnlang.formats import render

LOG = "Pump,Day,Flow,Trip\n=7,2024-03-01,1.5,no\nP2,,,yes\nP2,2024-03-03,40,\n"


def test_a_table_keeps_its_assets_times_and_readings(write):
    variables = {"Flow": "measured", "Trip": ["no", "yes"]}
    table = msbnlang.data(write("log.csv", LOG), variables, group="Pump", time="Day")
    text = render(table, "csv", "log")["csv"].decode()
    assert text == LOG.replace("Pump,Day", "group,time").replace("=7", "'=7")
    again = msbnlang.data(write("again.csv", text), variables, group="group", time="time")
    np.testing.assert_array_equal(again.times, table.times)
    np.testing.assert_array_equal(again.readings["Flow"], table.readings["Flow"])


def test_cases_that_come_as_a_stream_are_written_as_one():
    drawn = []

    def rows():
        for number in range(3):
            drawn.append(number)
            yield {"row": number, "score": -math.inf if number else 0.5}

    result = SimpleNamespace(kind="query", rows=rows, document=lambda: {"cases": rows(), "n": 3})
    text = render(result, "json", "r")["json"]
    assert not drawn
    assert render(result, "csv", "r")["csv"] == b"row,score\n0,0.5\n1,-inf\n2,-inf\n"
    cases = json.loads(b"".join(chunks_of(text)))["cases"]
    assert [case["score"] for case in cases] == [0.5, "-inf", "-inf"]
