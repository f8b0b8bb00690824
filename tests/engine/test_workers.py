"""Real worker processes: they do the work, their failure costs nothing, and none is left behind."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from memgc_core.analysis.workers import RECORDS_FOR_EACH, Workers


def started(progress=lambda stage, done: None):
    workers = Workers(2, progress)
    workers.expect(RECORDS_FOR_EACH)
    return workers


def done_by_a_worker(workers, function, *arguments):
    task = workers.submit(function, *arguments)
    assert task.done.wait(60)
    return task.value


def test_a_worker_may_print_and_is_gone_afterwards(capfd):
    with started() as workers:
        done_by_a_worker(workers, print, "noise")
        pid = done_by_a_worker(workers, os.getpid)
    assert pid != os.getpid() and not psutil.pid_exists(pid)
    assert capfd.readouterr() == ("", "")


def test_the_caller_takes_over_from_a_worker_that_died():
    with started() as workers:
        psutil.Process(done_by_a_worker(workers, os.getpid)).kill()
        tasks = [workers.submit(os.getpid) for _ in range(3)]
        assert {workers.result(task) for task in tasks} == {os.getpid()}


@pytest.mark.parametrize("executable", ["/nowhere/python", "/usr/bin/uwsgi", "", None])
def test_the_caller_works_alone_if_python_cannot_be_started(executable, monkeypatch):
    monkeypatch.setattr(sys, "executable", executable)
    with started() as workers:
        assert not workers and workers.result(workers.submit(abs, -3)) == 3


def test_a_task_that_fails_in_a_worker_raises_in_the_caller():
    with started() as workers:
        done_by_a_worker(workers, os.getpid)
        task = workers.submit(int, "seven")
        assert not task.done.wait(0.1)
        with pytest.raises(ValueError, match="seven"):
            workers.result(task)


def test_a_wait_can_be_cancelled():
    def cancel(stage, done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), started(cancel) as workers:
        pid = done_by_a_worker(workers, os.getpid)
        workers.result(workers.submit(time.sleep, 600))
    assert not psutil.pid_exists(pid)


def test_a_busy_worker_ends_when_an_unguarded_script_is_killed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("""
import os, time
from memgc_core.analysis.workers import RECORDS_FOR_EACH, Workers
workers = Workers(2)
workers.expect(RECORDS_FOR_EACH)
task, busy = workers.submit(os.getpid), workers.submit(time.sleep, 600)
task.done.wait(60)
print(task.value, flush=True)
busy.done.wait()
""")
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    with pytest.raises(psutil.NoSuchProcess):
        for _ in range(600):
            if worker.status() == psutil.STATUS_ZOMBIE:  # In a container, nobody may reap it.
                raise psutil.ZombieProcess(worker.pid)
            time.sleep(0.05)
