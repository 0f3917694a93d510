import subprocess
import sys

import pytest

CALLER = """
from elsewhere.callee import value
from msbnlang.compiled import kernel

@kernel
def doubled():
    return 2 * value()

print(doubled(), "cached" if doubled.stats.cache_hits else "compiled")
"""
CALLEE = """
from elsewhere.numbers import NUMBER
from msbnlang.compiled import inner

@inner
def value():
    return {} * NUMBER
"""


@pytest.fixture
def output(write, tmp_path):
    command = [sys.executable, "-B", write("caller.py", CALLER)]
    (tmp_path / "elsewhere").mkdir()

    def run(factor=1, numbers="NUMBER = 1"):
        write("elsewhere/callee.py", CALLEE.format(factor))
        write("elsewhere/numbers.py", numbers)
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    return run


def test_a_kernel_is_compiled_again_only_when_what_it_uses_has_changed(output):
    assert output() == "2 compiled"
    assert output(numbers="NUMBER = 1\nUNUSED = 2") == "2 cached"
    assert output(factor=5) == "10 compiled"
    assert output(numbers="NUMBER = 3") == "6 compiled"


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbc", 0), ("nbc", 100)])
def test_a_damaged_cache_is_made_again(output, tmp_path, suffix, kept):
    output()
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:kept])
    assert [output(), output()] == ["2 compiled", "2 cached"]
