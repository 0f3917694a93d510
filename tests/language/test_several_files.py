"""One network from several files."""

import pytest

import msbnlang
from msbnlang.language.checker import analyse
from msbnlang.language.diff import compare, read_version
from msbnlang.language.diff.report import describe
from msbnlang.language.workspace import Workspace

TREE = """<opsa-mef><define-fault-tree name="f"><define-gate name="Top">
<or><basic-event name="A"/><basic-event name="B"/></or>
</define-gate></define-fault-tree></opsa-mef>"""


def chances(a):
    event = '<define-basic-event name="{}"><float value="{}"/></define-basic-event>'.format
    return f"<opsa-mef><model-data>{event('A', a)}{event('B', 0.5)}</model-data></opsa-mef>"


def test_a_change_in_any_file_is_seen(write):
    files = [write("tree.xml", TREE), write("data.xml", chances(0.5))]
    spec, workspace = write("s.msbn", 'network n from "tree.xml", "data.xml"'), Workspace()
    assert analyse(spec, workspace).spec.inputs[1:] == tuple(files)
    write("data.xml", chances(0.25))
    for network in (analyse(spec, workspace).named["n"], msbnlang.read(*files)):
        assert max(msbnlang.query(network).marginals["Top"].values()) == pytest.approx(0.625)


@pytest.mark.parametrize(
    ("second", "said"),
    [("absent.xml", "no file"), ("tree.xml", "twice"), ("spec.msbn", "as one network")],
)
def test_mistakes(refusal, write, second, said):
    write("tree.xml", TREE)
    assert said in refusal(f'network n from "tree.xml", "{second}"').message


def test_diff_sees_a_change_in_the_uncertainty_alone(write):
    def version(name, spread):
        deviate = '<uniform-deviate><float value="{}"/><float value="{}"/></uniform-deviate>'
        data = chances(0.25).replace('<float value="0.25"/>', deviate.format(*spread))
        write(f"{name}.xml", data)
        return read_version(write(f"{name}.msbn", f'network n from "tree.xml", "{name}.xml"'))

    write("tree.xml", TREE)
    (change,) = compare(version("old", (0.125, 0.375)), version("new", (0, 0.5)))
    assert describe(change).startswith("safety model, chances: A")
