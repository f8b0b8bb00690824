"""Uses more cores, through fresh Python processes that take pure tasks over a pipe.

A fork is unsafe beside threads, and `multiprocessing` runs the caller's script again. joblib's
workers cannot start inside Textual, and outlive a parent that is killed.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import IO, Any, Generic, ParamSpec, Self, TypeVar

from memgc_core.analysis.inputs import Progress, no_progress
from memgc_core.analysis.stack import with_room

P = ParamSpec("P")
T = TypeVar("T")

RECORDS_FOR_EACH = 10_000
"""A process takes about as long to start as half of this many memories take to analyse."""
_LONG_MEMORY = 150
_WORTH_IMPORTING = 50_000
"""Both in characters."""
_MOST_BY_DEFAULT = 8
_POLL_SECONDS = 0.05
_PIPE_BYTES = 1 << 20
_PROTOCOL = 5
_Message = tuple[bytes, list[bytearray]]
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Or glibc keeps hundreds of megabytes once a large index has been built and sent.
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(1 << 21),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 24),
}
_READY = b"ready\n"
_NEEDED_BY_TASKS = ("memgc_core.analysis.analyse", "sklearn.feature_extraction.text")
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Task(Generic[T]):
    def __init__(self, call: Callable[[], T]) -> None:
        self.call, self.done = call, Event()

    def finish(self, value: T) -> None:
        self.value = value
        del self.call
        self.done.set()


class Workers:
    """One queue of tasks, served by the workers and by whoever waits for a result.

    So the load balances itself, and every task is done even if no worker starts or all die.
    """

    _has_scanned = False

    def __init__(self, jobs: int | None = 1, progress: Progress = no_progress) -> None:
        """`jobs` counts this process too, and `None` is one for each core."""
        self._jobs, self._progress = jobs, progress
        self._stage = "Starting", 0.0
        self._queue: SimpleQueue[Task[Any] | None] = SimpleQueue()
        self._started: list[tuple[subprocess.Popen[bytes], Thread]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for process, _ in self._started:
            process.kill()
            self._queue.put(None)
        for _, thread in self._started:
            thread.join()

    def __len__(self) -> int:
        return sum(thread.is_alive() for _, thread in self._started)

    def expect(self, records: int) -> None:
        """Start as many workers as this many memories are worth."""
        self._grow_to(records // RECORDS_FOR_EACH)

    def expect_text(self, characters: int) -> None:
        """A process's first scan is worth a worker much sooner, to import scikit-learn meanwhile.

        A later scan imports it here, since those after that then need not start anything.
        """
        is_first, Workers._has_scanned = not Workers._has_scanned, True
        is_worth_one = is_first and "sklearn" not in sys.modules and characters >= _WORTH_IMPORTING
        self._grow_to(max(is_worth_one, characters // (RECORDS_FOR_EACH * _LONG_MEMORY)))

    def _grow_to(self, count: int) -> None:
        # In a frozen or embedded Python, the executable is some other program.
        is_python = Path(sys.executable or "").name.lower().startswith("python")
        if not (count and is_python):
            return
        jobs = self._jobs or _cores(exactly=count > 1)
        with suppress(OSError, RuntimeError):  # The system may have no process or thread to spare.
            while len(self._started) < min(jobs - 1, count):
                process = _start()
                thread = Thread(target=self._feed, args=(process,), daemon=True)
                thread.start()
                self._started.append((process, thread))

    def progress(self, stage: str, done: float) -> None:
        """Passed on now, and again during each wait, so that a wait can be cancelled."""
        self._stage = stage, done
        self._progress(stage, done)

    def have_room(self) -> bool:
        """Whether some worker has no next task waiting for it."""
        return self._queue.qsize() < len(self)

    def submit(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Task[T]:
        task = Task(partial(function, *args, **kwargs))
        self._queue.put(task)
        return task

    def result(self, task: Task[T]) -> T:
        while not task.done.is_set():
            self._progress(*self._stage)
            try:
                if waiting := self._queue.get_nowait():
                    waiting.finish(waiting.call())
            except Empty:
                task.done.wait(_POLL_SECONDS)
        return task.value

    def _feed(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        task = None
        # Whatever went wrong, the task is done again. If it was at fault, `result` then raises.
        with suppress(Exception), process:
            if process.stdout.readline() == _READY:
                while task := self._queue.get():
                    _send(task.call, process.stdin)
                    task.finish(_unpacked(pickle.load(process.stdout)))
        if task:
            self._queue.put(task)


def _cores(*, exactly: bool) -> int:
    """joblib knows a container's quota, but importing it would delay a small scan."""
    cores = import_module("joblib").cpu_count() if exactly else os.cpu_count()
    return min(cores or 1, _MOST_BY_DEFAULT)


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _SERVE, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _ENVIRONMENT,
        pipesize=_PIPE_BYTES,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _send(value: object, pipe: IO[bytes]) -> None:
    """In few pieces, since after each a thread must wait for the interpreter's lock.

    Arrays are pieces of their own, so that neither side needs room for a copy.
    """
    arrays: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(value, _PROTOCOL, buffer_callback=arrays.append)
    pickle.dump((rest, arrays), pipe, _PROTOCOL)
    pipe.flush()


def _unpacked(message: _Message) -> Any:
    return pickle.loads(message[0], buffers=message[1])


def serve() -> None:
    """A worker's life. It ends, even within a task, as soon as its parent has gone."""
    requests: SimpleQueue[_Message] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    gc.disable()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    Thread(target=listen, daemon=True).start()
    try:
        answers.write(_READY)
        answers.flush()
        # The first task is sent meanwhile, so that the parent does not do it and import these too.
        for module in _NEEDED_BY_TASKS:
            with_room(import_module, module)
        while True:
            _send(_unpacked(requests.get())(), answers)
    finally:
        os._exit(1)
