"""A small spec with most kinds of result, for the tests of the report."""

import msbnlang
from msbnlang import formats

UNIT = """
model unit "A synthetic unit"
var Silt, Wear, Trip: {no, yes}
var Temp: {normal, warm, hot} cuts [60, 75] "Guide bearing"
subnet Turbine {Silt, Wear}
subnet Generator {Wear, Temp, Trip}
network design {
  cpt Silt = [0.7, 0.3]
  cpt Wear | Silt { no: [0.9, 0.1]  yes: [0.2, 0.8] }
  cpt Temp = [0.6, 0.3, 0.1]
  cpt Trip | Wear, Temp { (no, hot): [0.4, 0.6]  (yes, _): [0.5, 0.5]  (_, _): [0.99, 0.01] }
}
expert ann { Silt -> Wear -> Trip  Temp -> Wear }
expert bob { Temp -> Trip  Silt -/> Wear }
"""
STEPS = """
data log from "log.csv"
learn fitted { data = log  seed = 7 }
assess risk { network = fitted  failure = {Trip: yes}  per = "day"  bootstrap = 10 }
validate scores { learners = [fitted]  target = Trip  folds = 3 }
query asked { network = design  given = {Trip: yes}  explain = true }
query each { network = design  cases = log  targets = [Trip] }
compare gap { network = fitted  reference = design }
emit risk as html
"""


def unit_in(folder):
    folder.mkdir(exist_ok=True)
    (folder / "unit.msbn").write_text(UNIT)
    rows = msbnlang.sample(msbnlang.run(folder / "unit.msbn")["design"], rows=500, missing=0.05)
    msbnlang.write(rows, folder / "log.csv")
    (folder / "unit.msbn").write_text(UNIT + STEPS)
    return msbnlang.run(folder / "unit.msbn")


def report(run, name):
    return formats.writer("html", run[name].kind)(name, run)["html"]
