"""Cases with a `time`, asked of a written dynamic network."""

import pandas as pd
import pytest

import msbnlang
from msbnlang.model.graphs.legality import check_network

UNIT = """
var Wear, Trip: {{no, yes}}
network unit {{
  {start}
  cpt Wear | Wear[-1] {{ no: [0.98, 0.02]  yes: {worn} }}
  cpt Trip | Wear {{ no: [1, 0]  yes: [0, 1] }}
}}
"""


def chances(tmp_path, start, worn, wear, **settings):
    (path := tmp_path / "unit.msbn").write_text(UNIT.format(start=start, worn=worn))
    rows = pd.DataFrame({"Unit": [*"aaaab"], "Day": [4, 3, 2, 1, 9], "Wear": wear})
    cases = msbnlang.data(rows, {"Wear": ["no", "yes"]}, time="Day", group="Unit")
    answer = msbnlang.query(msbnlang.read(path), cases=cases, targets=["Wear"], **settings)
    assert answer.log_evidence == pytest.approx(sum(case.log_evidence for case in answer.cases))
    return [case.marginals["Wear"]["yes"] for case in answer.cases]


@pytest.mark.parametrize("explain", [False, True])
def test_the_start_holds_only_for_each_assets_first_row(tmp_path, explain):
    wear = ["no", "yes", None, "no", "no"]
    found = chances(tmp_path, "cpt Wear[-1] = [1, 0]", [0.1, 0.9], wear, explain=explain)
    assert found == pytest.approx([0.9, 0.02 / 0.12, 0.02, 0.02, 0.02], abs=1e-12)


def test_a_past_that_the_long_run_rules_out_is_still_answered(tmp_path):
    found = chances(tmp_path, "cpt Wear[-1] = [1, 0]", [0, 1], ["yes", "yes", "no", "no", "no"])
    assert found == pytest.approx([1, 0.02, 0.02, 0.02, 0.02])


def test_a_section_keeps_a_variable_with_its_earlier_copies(tmp_path):
    (path := tmp_path / "plant.msbn").write_text("""
        var Silt, Wear, Trip, Oil: {no, yes}
        network plant {
          cpt Silt = [0.7, 0.3]
          cpt Oil = noisy_or(Oil[-1]: 0.8, Trip[-1]: 0.1, leak: 0.1)
          cpt Wear = noisy_or(Silt[-2]: 0.5, Wear[-1]: 0.7, leak: 0.05)
          cpt Trip = noisy_or(Wear: 0.4, Oil[-1]: 0.3, leak: 0.02)
          cpt Silt[-2] = [1, 0]  cpt Wear[-1] = [1, 0]  cpt Oil[-1] = [1, 0]  cpt Trip[-1] = [1, 0]
        }""")
    split = msbnlang.section(msbnlang.read(path), 2)
    holders = split.sectioning.holders
    assert len(split.sectioning.subnets) == 2
    assert all(holders[name] == holders[v.plain_name] for name, v in split.variables.items())
    assert not [fault for fault in check_network(split) if fault.severity == "error"]
