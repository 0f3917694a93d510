"""Against a real `dask scheduler` and its workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

import msbnlang
from msbnlang import cluster
from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.formats import render
from msbnlang.parallel import parallel_map, workers
from tests.parallel import tasks

distributed = pytest.importorskip("distributed")

ROOT = Path(__file__).parents[2]
SPEC = """
generate truth { subnets = 2  variables = 5 }
sample rows { network = truth  rows = 200  missing = 0.1 }
learn found { data = rows  bootstrap = 4 }
learn thorough { data = rows  restarts = 400 }
validate scores { learners = [found]  target = V1  inputs = [V2, V3]  folds = 4 }
experiment trials { sizes = [5]  rows = [100]  repeats = 4 }
emit found as json
emit thorough as json
emit scores as json
emit trials as json
"""
FLEET = (ROOT / "specs" / "fleet.msbn").read_text().partition("forecast next")[0]
FLEET = FLEET.replace('"fleet/', f'"{ROOT.as_posix()}/specs/fleet/')
FLEET += """
forecast next { network = fitted  history = months  failure = {Breakdown: yes}  steps = 6 }
assess risk { network = fitted  failure = {Breakdown: yes} }
action Filter { do = {Water: clean}  cost = 20 }
decide plan { network = fitted  history = months  failure = {Breakdown: yes}  loss = 2000 }
validate trial { learners = [fitted]  target = Breakdown }
emit next, risk, plan, trial as json
"""


@contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    process = subprocess.Popen(
        [*command, "--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(folder)},
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def started(folder, worker_count):
    """The scheduler's address, and the processes, the scheduler's first."""
    with ExitStack() as stack:
        processes = [stack.enter_context(dask(folder, "scheduler", "--port", "0"))]
        for _ in range(worker_count):
            processes.append(
                stack.enter_context(dask(folder, "worker", "--nthreads=1", "--no-nanny"))
            )
        file, deadline = folder / "scheduler.json", time.monotonic() + 60
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        if worker_count:
            with distributed.Client(address, set_as_default=False) as client:
                client.wait_for_workers(worker_count, timeout=60)
        yield address, processes


@pytest.fixture(scope="module")
def two_workers(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster"), 2) as running:
        yield running


@pytest.mark.parametrize("text", [SPEC, FLEET], ids=["rows", "fleet"])
def test_the_command_writes_the_same_bytes_as_a_local_run(two_workers, write, tmp_path, text):
    spec, (address, _) = write("spec.msbn", text), two_workers
    msbnlang.run(spec, out=tmp_path / "local", jobs=1)
    command = [sys.executable, "-m", "msbnlang", "run", spec, "--scheduler", address]
    subprocess.run([*command, "--out", tmp_path / "remote"], check=True, timeout=140)
    local, remote = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}
        for folder in ("local", "remote")
    )
    assert len(local) == 4
    assert remote == local


def test_warnings_and_errors_come_back_from_the_workers(two_workers):
    address, (_, *processes) = two_workers
    with workers(scheduler=address):
        with pytest.warns(InputWarning) as caught:
            used = parallel_map(tasks.complain, range(6), "test")
        with pytest.raises(InputError, match="item 2 is bad"):
            parallel_map(tasks.refuse_from_two, range(6), "test")
    assert set(used) <= {process.pid for process in processes}
    said = [w.message.diagnostic.message for w in caught if w.category is InputWarning]
    assert said == [f"warning {number}" for number in range(6)]


def test_the_same_bytes_when_a_worker_is_killed_midway(two_workers, tmp_path):
    address, (_, *processes) = two_workers
    learner = msbnlang.learn(msbnlang.sample(msbnlang.generate(2, variables=5), 300, 0.1))
    deadly = tasks.KillsItsWorkerOnce(learner.recipe.repeat, tmp_path / "killed")
    local = msbnlang.validate(learner, "V1", ["V2", "V3"])
    with workers(scheduler=address):
        learner = replace(learner, recipe=replace(learner.recipe, repeat=deadly))
        remote = msbnlang.validate(learner, "V1", ["V2", "V3"])
    assert sum(process.poll() is not None for process in processes) == 1
    assert render(remote, "json", "scores") == render(local, "json", "scores")


def test_a_scheduler_that_goes_away_is_reported(tmp_path):
    with (
        started(tmp_path, 1) as (address, (scheduler, _)),
        pytest.raises(InputError, match="went away"),
        workers(scheduler=address),
    ):
        parallel_map(tasks.kill_and_wait, [scheduler.pid] * 2, "test")


def test_a_scheduler_with_no_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 1.0)
    with (
        started(tmp_path, 0) as (address, _),
        pytest.raises(InputError, match="has no workers"),
        workers(scheduler=address),
    ):
        pass


def test_an_address_where_nothing_listens(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match="cannot reach"), workers(scheduler=address):
            pass


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:port", "nonsense://"])
def test_a_malformed_address(address):
    with pytest.raises(InputError, match="cannot reach"), workers(scheduler=address):
        pass


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"msbnlang\[dask\]"), workers(scheduler="unused://"):
        pass
