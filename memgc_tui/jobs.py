"""Running work on a store off the interface's thread."""

import asyncio
import gc
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread
from typing import Any, TypeVar
from weakref import WeakSet

from memgc_core import MemoryRecord
from memgc_core.engine import collector_paused
from memgc_core.review import Review
from memgc_core.stores.adapter import AdapterStore, MemoryAdapter

T = TypeVar("T")

_REVIEWS_IN_USE = 2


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


class Collector:
    """While entered, it keeps scans from Python's cycle collector.

    One walk through a scan of 100,000 memories takes half a second.
    """

    def __init__(self) -> None:
        self._is_entered = False
        self.reviews: WeakSet[Review] = WeakSet()
        """A replaced one is freed with its last reference, unless some cycle holds it."""

    def __enter__(self) -> None:
        self._is_entered = True

    def __exit__(self, *error: object) -> None:
        self._is_entered = False
        gc.unfreeze()

    @contextmanager
    def scanning(self) -> Iterator[None]:
        """Collects before a scan, and afterwards exempts all that is alive."""
        if self._is_entered:
            if len(self.reviews) > _REVIEWS_IN_USE:
                gc.unfreeze()
            gc.collect()
        with collector_paused():
            yield
            if self._is_entered:
                gc.freeze()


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
