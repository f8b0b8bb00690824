"""Running work on a store off the interface's thread."""

import asyncio
import gc
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread
from typing import Any, TypeVar

from memgc_core import MemoryRecord
from memgc_core.stores.adapter import AdapterStore, MemoryAdapter

T = TypeVar("T")


class AbandonedError(Exception):
    """Raised inside a job, from its progress callback, once nobody is waiting for it."""


async def in_thread(job: Callable[[], T]) -> T:
    """A daemon thread, unlike Textual's own, so that quitting does not wait for a long scan."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


@contextmanager
def collector_held_back() -> Iterator[Callable[[], None]]:
    """Gives a function that exempts all that is alive from Python's cycle collector.

    Walking a scan's objects and scikit-learn's stalls a key press for over 100 ms.
    """

    def exempt() -> None:
        gc.unfreeze()
        gc.collect()
        gc.freeze()

    try:
        yield exempt
    finally:
        gc.unfreeze()


@contextmanager
def usable_from_jobs(store: object, on_main_thread: Callable[..., Any]) -> Iterator[None]:
    """Lets jobs use a custom adapter that holds a connection made on the main thread."""
    if not isinstance(store, AdapterStore):
        yield
        return
    adapter, store.adapter = store.adapter, _Relay(store.adapter, on_main_thread)
    try:
        yield
    finally:
        store.adapter = adapter


class _Relay:
    def __init__(self, adapter: MemoryAdapter, on_main_thread: Callable[..., Any]) -> None:
        self._adapter, self._on_main_thread = adapter, on_main_thread
        self._call: Callable[..., Any] = lambda method, *arguments: method(*arguments)

    def load_all(self) -> Sequence[MemoryRecord]:
        try:
            return list(self._call(self._adapter.load_all))
        except sqlite3.ProgrammingError:
            # sqlite3 refuses other threads by default. A write always follows a read.
            self._call = self._on_main_thread
            return list(self._call(lambda: list(self._adapter.load_all())))

    def delete_many(self, ids: list[str]) -> None:
        self._call(self._adapter.delete_many, ids)

    def update(self, record: MemoryRecord) -> None:
        self._call(self._adapter.update, record)

    def save_all(self, records: list[MemoryRecord]) -> None:
        self._call(self._adapter.save_all, records)
