import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.parallel import parallel_map, workers
from tests.parallel import tasks


@pytest.mark.parametrize("jobs", [None, 1, 2, 5])
def test_results_come_in_order(jobs):
    with workers(jobs):
        assert parallel_map(str, range(40), "test") == [str(number) for number in range(40)]
        assert parallel_map(str, [], "test") == []


def test_work_starts_no_process_unasked():
    with workers(2):
        processes, threads = map(
            set, zip(*parallel_map(tasks.place, range(8), "test"), strict=True)
        )
    assert processes == {os.getpid()}
    assert len(threads) == 2


def test_one_job_stays_in_the_calling_thread_through_an_inner_default():
    with workers(1), workers():
        assert set(parallel_map(tasks.place, range(4), "test")) == {tasks.place()}


def test_nested_calls_take_no_more_workers():
    with workers(2):
        assert all(len(used) == 1 for used in parallel_map(tasks.places_within, range(4), "test"))


@pytest.mark.parametrize("locally", ["threads", "processes", "in turn"])
def test_warnings_come_back_in_order(locally):
    with workers(2), pytest.warns(InputWarning) as caught:
        processes = parallel_map(tasks.complain, range(12), "test", locally=locally)
    assert (os.getpid() in processes) == (locally != "processes")
    said = [warning.message.diagnostic.message for warning in caught]
    assert said == [f"warning {number}" for number in range(12)]


@pytest.mark.parametrize("locally", ["threads", "processes", "in turn"])
def test_the_error_is_the_first_items_whichever_ends_first(locally):
    with workers(2), warnings.catch_warnings(action="error"), pytest.raises(InputError) as caught:
        parallel_map(tasks.refuse_from_two, range(30), "test", locally=locally)
    assert str(caught.value) == "log.csv: error: item 2 is bad\n  help: mend it"


def test_an_error_stops_what_has_not_begun():
    begun = []

    def work(number):
        begun.append(tasks.place())
        return tasks.refuse_from_two(number)

    with workers(2), pytest.raises(InputError):
        parallel_map(work, range(2000), "test")
    assert len(begun) < 1000


def test_a_killed_process_is_reported():
    with workers(2), pytest.raises(InputError, match="worker process was killed"):
        parallel_map(tasks.die_unless_in, [os.getpid()] * 12, "test", locally="processes")


def test_no_jobs_is_refused():
    with pytest.raises(InputError, match="at least 1"), workers(0):
        pass


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_workers_end_quietly_with_a_killed_parent():
    code = (
        "import os, sys; from msbnlang import parallel; from tests.parallel import tasks;"
        "sys.warnoptions.append('ignore:resource_tracker');"  # as the command does
        "list(parallel._in_processes([lambda pid=os.getpid(): tasks.kill_and_wait(pid)], 2))"
    )
    # The workers inherit the pipes, so this returns only once they have all gone.
    ended = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, timeout=40
    )
    assert (ended.returncode, ended.stderr) == (-signal.SIGKILL, b"")
