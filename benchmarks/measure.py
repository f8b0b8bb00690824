"""Wall time and peak memory of a whole process and its children."""

import os
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

# Sampling takes processor time from what is measured, so it is not done more often.
_SAMPLE_SECONDS = 0.5
_MAXRSS_UNIT = 1 if psutil.MACOS else 1024


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str
    """The start of what it printed."""
    cpu_seconds: float = 0


def measure(command: list[str], environment: dict[str, str]) -> Run:
    """Run a command to its end. Raises `CalledProcessError` if it fails."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
        samples, ended = [0], threading.Event()
        sampler = threading.Thread(
            target=_sample, args=(psutil.Process(process.pid), samples, ended), daemon=True
        )
        sampler.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        ended.set()
        sampler.join()
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command, stderr=stderr.read())
        # The kernel knows the exact peak of one process; only samples show the sum over several.
        peak = max(usage.ru_maxrss * _MAXRSS_UNIT, *samples)
        return Run(
            seconds,
            peak,
            stdout.read(4_096).decode(errors="replace"),
            usage.ru_utime + usage.ru_stime,
        )


def _sample(process: psutil.Process, samples: list[int], ended: threading.Event) -> None:
    while not ended.wait(_SAMPLE_SECONDS):
        with suppress(psutil.Error):  # A process may end between being listed and being read.
            if children := process.children(recursive=True):
                # On Linux, the proportional size counts shared libraries only once.
                sizes = [member.memory_full_info() for member in (process, *children)]
                samples.append(sum(getattr(size, "pss", size.rss) for size in sizes))
