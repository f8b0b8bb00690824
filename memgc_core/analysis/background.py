"""Runs one stage of an analysis on a second core."""

import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def in_background(work: Callable[[], T], *, wanted: bool) -> Iterator[Callable[[], T]]:
    """Start pure `work` in a forked process, and give a function that waits for its result.

    A fork shares the indexes for free, where a thread would share the interpreter's lock and a new
    process would need a copy. Where forking is unsafe, that function does the work itself.
    """
    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    if not (wanted and is_alone and sys.platform == "linux"):
        yield work
        return
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_send_result, args=(work, receiver, sender), daemon=True)
    with suppress(OSError), sender:
        child.start()

    def result() -> T:
        try:
            answer: T = receiver.recv()
        except (EOFError, OSError):
            return work()  # The child never ran or failed. Here, a failure is raised as usual.
        return answer

    try:
        yield result
    finally:
        receiver.close()
        if child.pid:
            child.kill()
            child.join()


def _send_result(work: Callable[[], object], receiver: Connection, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    receiver.close()  # So that sending fails, and does not block, if the parent has been killed.
    with suppress(Exception):
        sender.send(work())
