"""Scopes are independent, so a large store is analysed a batch of scopes at a time."""

import gc
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace

from memgc_core.analysis.inputs import Inputs, Progress, no_progress
from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord
from memgc_core.report import Report

T = TypeVar("T")

BATCH_RECORDS = 50_000
# Below this, starting workers and sending them the records costs more than they save.
_PARALLEL_RECORDS = 200_000


def pack(scopes: Mapping[str, list[T]]) -> list[list[T]]:
    """Whole scopes in batches of about `BATCH_RECORDS`."""
    batches: list[list[T]] = []
    for items in scopes.values():
        if not batches or len(batches[-1]) + len(items) > BATCH_RECORDS:
            batches.append([])
        batches[-1].extend(items)
    return batches


def by_scope(items: Iterable[T], numbers: list[int], keys: list[str]) -> dict[str, list[T]]:
    if len(keys) == 1:
        return {keys[0]: list(items)}
    groups: defaultdict[str, list[T]] = defaultdict(list)
    for item, number in zip(items, numbers, strict=True):
        groups[keys[number]].append(item)
    return groups


def analyse_batches(
    batches: Sequence[list[T]],
    load: Callable[[list[T]], list[MemoryRecord]],
    inputs: Inputs,
    progress: Progress,
) -> list[Report]:
    """`load` gives a batch's records, and is called only shortly before they are needed."""
    reports: list[Report] = []
    total = sum(map(len, batches))
    is_large = len(batches) > 1 and total >= _PARALLEL_RECORDS and inputs.settings.jobs != 1
    if batches and (inputs.settings.scheduler or is_large):
        with _workers(inputs) as run:
            for report in run(map(load, batches)):
                reports.append(report)
                progress("Analysing scopes", len(reports) / len(batches))
        return reports

    def progress_in_batch(stage: str, done: float) -> None:
        progress(stage, (len(reports) + done) / len(batches))

    for batch in batches:
        reports.append(_analyse(load(batch), inputs, progress_in_batch))
    return reports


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


def _analyse(
    records: list[MemoryRecord], inputs: Inputs, progress: Progress = no_progress
) -> Report:
    with collector_paused():
        from memgc_core.analysis.analyse import analyse

        return analyse(records, inputs, progress)


def _analyse_pickled(batch: bytes, inputs: Inputs) -> bytes:
    """joblib's own pickler makes a Python call for each record, which takes twice as long."""
    with collector_paused():
        return pickle.dumps(_analyse(pickle.loads(batch), inputs))


@contextmanager
def _workers(
    inputs: Inputs,
) -> Iterator[Callable[[Iterable[list[MemoryRecord]]], Iterator[Report]]]:
    import joblib

    with ExitStack() as stack:
        settings = inputs.settings
        if settings.scheduler:
            stack.enter_context(_dask_client(settings.scheduler))
            stack.enter_context(joblib.parallel_config(backend="dask"))
        jobs, alone = settings.jobs or -1, replace(inputs, settings=replace(settings, jobs=1))
        parallel = stack.enter_context(joblib.Parallel(jobs, batch_size=1))

        def run(batches: Iterable[list[MemoryRecord]]) -> Iterator[Report]:
            # A round at a time, so that stores are read on this thread and memory stays bounded.
            waiting = iter(batches)
            while round_ := list(islice(waiting, 2 * joblib.effective_n_jobs(jobs))):
                tasks = (joblib.delayed(_analyse_pickled)(pickle.dumps(b), alone) for b in round_)
                yield from map(pickle.loads, parallel(tasks))

        yield run


def _dask_client(address: str) -> AbstractContextManager[object]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("A scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client: AbstractContextManager[object] = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot reach the Dask scheduler at {address}: {error}") from error
    return client
