"""The families on records that nobody simulated for them.

python -m benchmarks.causes.records
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import KFold

import msbnlang
from benchmarks.harness import ROOT, SHARED, print_table, print_verdict

RECORDS = SHARED / "data" / "records"
_SENSORS = ("CE", "CP", "SE", "TS1", "TS2", "VS1")
_FAULTS = ("Cooler", "Valve", "Leak", "Accumulator")


def rig() -> pandas.DataFrame:
    """A row for each cycle: the mean and spread of each sensor, and the state of each part."""
    folder, columns = RECORDS / "hydraulic-rig", {}
    for sensor in _SENSORS:
        readings = np.loadtxt(folder / f"{sensor}.txt.gz")
        columns[f"{sensor}_mean"], columns[f"{sensor}_sd"] = readings.mean(1), readings.std(1)
    faults = pandas.read_csv(folder / "profile.txt", sep="\t", names=[*_FAULTS, "Unstable"])
    return pandas.DataFrame(columns).join(faults[list(_FAULTS)])


def _diagnoses(frame: pandas.DataFrame, fault: str) -> Iterator[tuple[float, float]]:
    """For each of five folds, our share of right diagnoses and boosting's."""
    sensors, states = frame.columns.difference(_FAULTS), sorted(set(frame[fault]))
    kinds = {**dict.fromkeys(sensors, "measured"), fault: list(map(str, states))}
    for training, held in KFold(5, shuffle=True, random_state=0).split(frame):
        known, new = frame.iloc[training], frame.iloc[held]
        network = msbnlang.learn(msbnlang.data(known, kinds), failure={fault: str(states[-1])})
        answer = msbnlang.query(network, cases=msbnlang.data(new, kinds), targets=[fault])
        ours = np.take(states, answer.cases.probabilities.argmax(axis=1))
        boosting = HistGradientBoostingClassifier(random_state=0).fit(known[sensors], known[fault])
        yield np.mean(ours == new[fault]), boosting.score(new[sensors], new[fault])


def _rig_rows() -> Iterator[dict[str, Any]]:
    frame = rig()
    for fault in _FAULTS:
        ours, boosting = np.mean(list(_diagnoses(frame, fault)), axis=0).tolist()
        yield {"part": fault, "msbnlang": ours, "boosting": boosting}


def challenger() -> list[float]:
    """The chance of damage at 31, 55 and 75 °F, with cuts that leave the first unrecorded."""
    launches = pandas.read_csv(RECORDS / "small" / "orings.csv")
    launches["Damage"] = np.where(launches.Total > 0, "yes", "no")
    cut = msbnlang.Variable("Temperature", ()).cut_at([40.0, 60.0, 70.0])
    table = msbnlang.data(launches, {"Temperature": cut, "Damage": ["no", "yes"]})
    network = msbnlang.learn(table, failure={"Damage": "yes"})
    answers = (msbnlang.query(network, given={"Temperature": heat}) for heat in (31, 55, 75))
    return [answer.marginals["Damage"]["yes"] for answer in answers]


def worst_state() -> float:
    network = msbnlang.run(ROOT / "specs" / "plant.msbn")["fitted"]
    given = {"Vibration": "yes", "BearingTemp": "hot", "ElectricalFault": "yes"}
    return float(msbnlang.query(network, given=given).marginals["Trip"]["yes"])


def main() -> None:
    cold, cool, warm = challenger()
    claim = f"Challenger: 31 °F ({cold:.2f}) is no safer than 55 °F ({cool:.2f}; 75 °F {warm:.2f})"
    print_verdict(claim, cold >= cool > warm)
    worst = worst_state()
    print_verdict(f"the plant's three faults at once get {worst:.2f}, of a true 0.80", worst >= 0.6)
    print()
    print_table(_rig_rows())


if __name__ == "__main__":
    main()
