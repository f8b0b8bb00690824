"""Reads a store and its state, and has them analysed."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress
from operator import attrgetter

from msgspec.structs import replace

from memgc_core.analysis.batches import analyse_scopes, by_scope, collector_paused
from memgc_core.analysis.inputs import Inputs, Progress
from memgc_core.analysis.workers import Workers
from memgc_core.engine.rescanning import Rescans, Scopes
from memgc_core.errors import NoSuchScopeError
from memgc_core.records import MemoryRecord, Problem
from memgc_core.report import Report
from memgc_core.repository.facts import Repository
from memgc_core.repository.reading import read_repository
from memgc_core.scopes import Scoping, label
from memgc_core.settings import Settings
from memgc_core.state.recalls import Usage
from memgc_core.stores.base import LoadLimit, Repair, Store
from memgc_core.stores.files.store import FileStore

_MOST_HELD = 50_000
_BYTES_IN_RECORD = 500


def start_workers(store: Store, settings: Settings, progress: Progress, *, early: bool) -> Workers:
    """If `early` and the store is a large file, they start now, to be ready once it is read."""
    workers = Workers(settings.jobs, progress)
    if early and isinstance(store, FileStore) and not settings.scope and not settings.scheduler:
        with suppress(OSError):  # Reading the store will say what is wrong.
            workers.expect(store.path.stat().st_size // _BYTES_IN_RECORD)
    return workers


class Reading:
    """One pass over a store, narrowed to the wanted scopes.

    Unless `whole`, a large paged store is not held: only its ids are, to be fetched in batches.
    """

    def __init__(
        self,
        store: Store,
        settings: Settings,
        usage: Usage,
        progress: Progress,
        *,
        whole: bool,
        may_miss: bool = False,
    ) -> None:
        self._store, self._usage = store, usage
        self.problems: list[Problem] = []
        self.overflows: list[LoadLimit] = []
        self._repairs: list[Repair] = []
        self.scopes: defaultdict[str, list[MemoryRecord]] = defaultdict(list)
        self.in_order: list[MemoryRecord] = []
        """If `whole`, the records of those scopes as the store gives them."""
        self._ids: defaultdict[str, list[str]] = defaultdict(list)
        self._named: set[str] = set()
        self._untouched: dict[str, tuple[int | None, int | None]] = {}
        scoping = Scoping(settings.scope_fields, settings.scope)
        count, unwanted = 0, set()
        progress("Reading the store", 0.0)
        with collector_paused():
            for page in store.read():
                self.problems += page.problems
                self.overflows += page.overflows
                self._repairs += page.repairs
                self._named |= page.named
                records = self._with_recalls(page.records)
                numbers, keys = scoping.number(records)
                for key, group in by_scope(records, numbers, keys).items():
                    if not settings.scope or scoping.is_wanted(key):
                        self.scopes[key] += group
                        count += len(group)
                    else:
                        unwanted.add(key)
                if whole:
                    is_wanted = [key not in unwanted for key in keys]
                    self.in_order += compress(records, map(is_wanted.__getitem__, numbers))
                if store.paged and not whole and count > _MOST_HELD:
                    self._keep_only_ids()
                progress("Reading the store", 0.0)
        self._wanted, self._unwanted = settings.scope, unwanted
        if not may_miss:
            self.require_wanted_scope(found=bool(count))

    def require_wanted_scope(self, *, found: bool) -> None:
        """A scope that matches nothing is more likely mistyped than empty."""
        if self._unwanted and not found:
            known = "; ".join(label(key) or "(none)" for key in sorted(self._unwanted)[:5])
            wanted = ", ".join(self._wanted)
            raise NoSuchScopeError(
                f"No scope in {self._store.name} matches {wanted}. It has: {known}."
            )

    def records(self) -> Iterator[MemoryRecord]:
        return (record for records in self.scopes.values() for record in records)

    def every_record(self) -> Iterator[MemoryRecord]:
        """Like `records`, but reads the store again if it was too large to hold."""
        yield from (
            (r for p in self._store.read() for r in p.records) if self._ids else self.records()
        )

    def completed(self, inputs: Inputs) -> Inputs:
        """The inputs, with what was learnt from the store besides its records."""
        return replace(
            inputs,
            untouched=self._untouched,
            named=frozenset(self._named),
            overflows=self.overflows,
            repairs=self._repairs,
            writable=self._store.writable,
        )

    def analyse(self, inputs: Inputs, workers: Workers, rescans: Rescans | None = None) -> Report:
        def analyse_held(scopes: Scopes, inputs: Inputs) -> list[Report]:
            return analyse_scopes(scopes, list, inputs, workers)

        if not (rescans and rescans.latest) and not inputs.settings.scheduler:
            workers.expect_text(sum(map(len, map(attrgetter("content"), self.records()))))
        inputs = replace(self.completed(inputs), repository=self._repository())
        with collector_paused():
            if self._ids:
                parts = analyse_scopes(self._ids, self._fetch, inputs, workers)
            elif rescans:
                parts = rescans.analyse(self.scopes, inputs, analyse_held)
            else:
                parts = analyse_held(self.scopes, inputs)
            report = Report.combine(parts[0].now if parts else inputs.now, parts, self.problems)
        return replace(report, refusal=self._store.refusal)

    def _repository(self) -> Repository | None:
        if not isinstance(self._store, FileStore):
            return None
        return read_repository(self._store.folder, (record.content for record in self.records()))

    def _keep_only_ids(self) -> None:
        for key, records in self.scopes.items():
            self._ids[key] += (record.id for record in records)
        self.scopes.clear()

    def _fetch(self, ids: list[str]) -> list[MemoryRecord]:
        return self._with_recalls(list(self._store.fetch(ids).values()))

    def _with_recalls(self, records: list[MemoryRecord]) -> list[MemoryRecord]:
        if not (usage := self._usage):
            return records
        self._untouched |= {r.id: usage.taken_from(r) for r in records if usage.of(r)}
        return list(map(usage.added_to, records))
