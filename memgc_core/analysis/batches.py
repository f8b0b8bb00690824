"""Scopes are independent, so a large store is analysed a batch of scopes at a time."""

import gc
import pickle
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from memgc_core.analysis.inputs import Inputs, Progress, no_progress
from memgc_core.analysis.stack import with_room
from memgc_core.analysis.workers import Workers
from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord
from memgc_core.report import Report

T = TypeVar("T")

BATCH_RECORDS = 10_000
_FEWEST_BATCHES = 6


def by_scope(items: Iterable[T], numbers: list[int], keys: list[str]) -> dict[str, list[T]]:
    if len(keys) == 1:
        return {keys[0]: list(items)}
    groups: defaultdict[str, list[T]] = defaultdict(list)
    for item, number in zip(items, numbers, strict=True):
        groups[keys[number]].append(item)
    return groups


def analyse_scopes(
    scopes: Mapping[str, list[T]],
    load: Callable[[list[T]], list[MemoryRecord]],
    inputs: Inputs,
    workers: Workers,
) -> list[Report]:
    """`load` gives a batch's records, and is called only shortly before they are needed.

    A worker takes a whole batch. A scope too large for one stays here, and its texts are shared.
    """
    total, done = sum(map(len, scopes.values())), 0
    batches = _pack(scopes, total)
    # Models use the cores themselves, and their cache stays on this machine.
    stays_here = inputs.models is not None
    if inputs.settings.scheduler and not stays_here:
        return list(_on_cluster(map(load, batches), len(batches), inputs, workers.progress))
    workers.expect(total)

    def progress(stage: str, share: float) -> None:
        workers.progress(stage, (done + share * len(batch)) / total)

    reports, tasks = [], []
    for batch in batches:
        is_large = len(batch) > min(2 * BATCH_RECORDS, total // 2)
        if is_large or stays_here or batch is batches[-1] or not workers.have_room():
            reports.append(_analyse(load(batch), inputs, workers if is_large else None, progress))
        else:
            records = load(batch)
            tasks.append(workers.submit(_analyse, records, inputs.narrowed_to(records)))
        done += len(batch)
    return reports + list(map(workers.result, tasks))


@contextmanager
def collector_paused() -> Iterator[None]:
    """A scan makes millions of objects and few cycles, so collecting is wasted time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _pack(scopes: Mapping[str, list[T]], total: int) -> list[list[T]]:
    """Whole scopes in one batch, or in enough of about one size to be shared out evenly."""
    size = min(BATCH_RECORDS, total // _FEWEST_BATCHES) if total > BATCH_RECORDS else total
    batches: list[list[T]] = []
    for items in scopes.values():
        if not batches or len(batches[-1]) + len(items) > size:
            batches.append([])
        batches[-1].extend(items)
    return batches


def _analyse(
    records: list[MemoryRecord],
    inputs: Inputs,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> Report:
    from memgc_core.analysis.analyse import analyse

    return with_room(analyse, records, inputs, progress, workers or Workers())


def _analyse_pickled(batch: bytes) -> bytes:
    """Dask walks through whatever it is given, so it is given bytes."""
    with collector_paused():
        return pickle.dumps(_analyse(*pickle.loads(batch)))


def _on_cluster(
    batches: Iterable[list[MemoryRecord]], count: int, inputs: Inputs, progress: Progress
) -> Iterator[Report]:
    with _dask_client(inputs.settings.scheduler) as client:
        # Only so many are under way, so that memory stays bounded.
        most, futures = 2 * sum(client.nthreads().values()), deque[Any]()
        for number, batch in enumerate(batches, 1):
            futures.append(
                client.submit(_analyse_pickled, pickle.dumps((batch, inputs.narrowed_to(batch))))
            )
            while len(futures) > (most if number < count else 0):
                progress("Analysing scopes", (number - len(futures)) / count)
                yield pickle.loads(futures.popleft().result())


def _dask_client(address: str | None) -> Any:
    try:
        from distributed import Client
    except ImportError:
        from memgc_core.extras import install_command

        raise UsageError(f"A scheduler needs Dask: {install_command('dask')}") from None
    try:
        return Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot reach the Dask scheduler at {address}: {error}") from error
