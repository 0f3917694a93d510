"""The command as a process: signals, full disks, read-only folders, and watching."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

PLANT = Path(__file__).parents[2] / "specs" / "plant.msbn"


def read_until(process, text):
    lines = []
    for line in process.stdout:
        lines.append(line)
        if text in line:
            return "".join(lines)
    pytest.fail(f"the command ended without saying {text!r}:\n{''.join(lines)}")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_an_endless_step_and_leaves_outputs_whole(start, write, stop):
    earlier = write("out/found.json", "earlier")
    endless = """
        generate truth { subnets = 10 }
        sample rows { network = truth  rows = 2000 }
        learn found { data = rows  restarts = 100000  bootstrap = 100000 }
        emit found as json
    """
    process = start("run", write("long.msbn", endless))
    read_until(process, "sample rows")
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[0]
    assert process.returncode == -stop
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]


def test_a_full_disk_leaves_every_earlier_output_and_no_draft(start, write):
    import resource

    earlier = [write("out/small.json", "earlier"), write("out/large.json", "earlier")]
    text = "generate small { subnets = 3 }  generate large { subnets = 5000 }"
    process = start(
        "run",
        write("s.msbn", text + "  emit small as json  emit large as json"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21)),
    )
    assert "cannot write" in process.communicate()[0]
    assert process.returncode == 1
    assert {path: path.read_text() for path in earlier[0].parent.iterdir()} == dict.fromkeys(
        earlier, "earlier"
    )


HANGS_UP_WHILE_WRITING = """
import os, signal
from msbnlang.cli import main
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGHUP)
main()
"""


@pytest.mark.parametrize(
    ("handler", "status", "left"), [(signal.SIG_DFL, 129, []), (signal.SIG_IGN, 0, ["n.json"])]
)
def test_a_hangup_leaves_no_draft_and_nohup_is_respected(write, tmp_path, handler, status, left):
    spec = write("s.msbn", "var A: {no, yes}  network n { A }  emit n as json")
    command = [sys.executable, "-c", HANGS_UP_WHILE_WRITING, "run", spec]
    ended = subprocess.run(command, preexec_fn=lambda: signal.signal(signal.SIGHUP, handler))
    assert (ended.returncode, [path.name for path in tmp_path.glob("out/*")]) == (status, left)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
@pytest.mark.parametrize("words", [["check", "--format", "json", PLANT], ["fmt", "-"], ["--help"]])
def test_a_full_standard_output_is_one_error(words):
    command = [sys.executable, "-m", "msbnlang", *words]
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(command, input=b"model m", stdout=full, stderr=subprocess.PIPE)
    assert ended.returncode == 1
    assert ended.stderr.strip() == b"error: cannot use standard output: No space left on device"


def test_two_runs_at_once_leave_whole_files(start, write, tmp_path):
    spec = write("s.msbn", "generate g { subnets = 300 }  emit g as json")
    assert [process.wait() for process in [start("run", spec), start("run", spec)]] == [0, 0]
    [written] = (tmp_path / "out").iterdir()
    assert len(json.loads(written.read_text())["subnets"]) == 300


def test_a_run_needs_no_writable_cache(start, write):
    # Nothing can be made below a file, even by root.
    nowhere = str(write("file", "") / "home")
    environment = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), nowhere)
    environment["NUMBA_CACHE_LOCATOR_CLASSES"] = "UserProvidedCacheLocator,UserWideCacheLocator"
    text = "var A: {no, yes}  network n { cpt A = [0.75, 0.25] }  query q { network = n }"
    process = start("run", write("s.msbn", text), env=environment)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    assert "yes 25%" in output


def test_watch_reruns_only_what_changed_and_survives_errors(start, write, tmp_path):
    text = """
        import "names.msbn"
        network s { A }
        data log from "log.csv"
        fit fitted { network = s  data = log }
        generate other { seed = 1 }
        emit fitted as json
    """
    write("names.msbn", "var A: {no, yes}")
    write("log.csv", "A\n" + "no\n" * 900 + "yes\n" * 100)
    process = start("run", write("s.msbn", text), "--watch")

    def unchanged_after(name, content):
        write("draft", content).replace(tmp_path / name)
        lines = read_until(process, "Watching").splitlines()
        return {lines[at - 1] for at, line in enumerate(lines) if line.strip() == "unchanged"}

    def share_of_yes():
        fitted = json.loads((tmp_path / "out" / "fitted.json").read_text())
        return pytest.approx(fitted["variables"][0]["table"][0][1], abs=0.01)

    read_until(process, "Watching")
    assert share_of_yes() == 0.1
    assert unchanged_after("s.msbn", text.replace("= 1", "= 2")) == {"data log", "fit fitted"}
    assert unchanged_after("log.csv", "A\n" + "no\nyes\n" * 500) == {"generate other"}
    assert share_of_yes() == 0.5
    assert unchanged_after("names.msbn", "var A: {no, ") == set()
    assert len(unchanged_after("names.msbn", "var A: {no, yes}  # mended")) == 3


@pytest.mark.parametrize("words", [["check", PLANT], ["fmt", "--check", PLANT], ["--help"]])
def test_quick_commands_load_no_heavy_library(words):
    command = [sys.executable, "-X", "importtime", "-m", "msbnlang", *words]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in lines}
    assert "typer" in loaded
    assert not loaded & {"numba", "polars", "networkx", "matplotlib", "joblib", "jinja2"}
