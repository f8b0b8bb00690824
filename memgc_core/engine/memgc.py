"""`MemGC`: one store, with everything that the library, the CLI and the TUI can do to it."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import asdict, replace

from memgc_core.analysis.batches import collector_paused
from memgc_core.analysis.inputs import Inputs, Progress, no_progress
from memgc_core.analysis.workers import Workers
from memgc_core.decisions import Decided
from memgc_core.engine.explanation import Explanation, explain
from memgc_core.engine.history import HistoryMethods
from memgc_core.engine.opened import FilePath, Time, id_list
from memgc_core.engine.pins import KeepingMethods
from memgc_core.engine.removing import RemoveResult, Selection, remove
from memgc_core.engine.scanning import Reading, start_workers
from memgc_core.engine.suggesting import suggest
from memgc_core.engine.touching import touch
from memgc_core.errors import StateError, UsageError
from memgc_core.records import MemoryRecord, Problem
from memgc_core.report import Flag, Report, records_in
from memgc_core.review import Review, unattended
from memgc_core.review.policy import Policy
from memgc_core.scopes import Scoping
from memgc_core.semantic import Models
from memgc_core.semantic.cache import clear_cache
from memgc_core.settings import PruneConfig, Settings
from memgc_core.state.recalls import Usage
from memgc_core.stores.databases.mem0_history import History
from memgc_core.times import parse_cutoff

if TYPE_CHECKING:
    from memgc_core.engine.checking import Check, Checker

SecondOpinion = Callable[[Progress], Review]


class MemGC(KeepingMethods, HistoryMethods):
    """Methods raise `MemgcError`. Those that only read change and create nothing."""

    @classmethod
    def open(
        cls,
        location: str | os.PathLike[str],
        settings: Settings | None = None,
        *,
        now: Time | None = None,
        models: Models | None = None,
    ) -> Self:
        """Open whatever kind of store is at this path or URL."""
        from memgc_core.stores.registry import open_store

        settings = settings or Settings()
        store = open_store(os.fspath(location), settings.store)
        return cls(store, settings=settings, now=now, models=models)

    def with_settings(self, settings: Settings) -> Self:
        models = self._models if settings.semantic.enabled else None
        return type(self)(self.store, settings=settings, now=self._now, models=models)

    # Finding and removing

    def scan(self, progress: Progress = no_progress, *, reuse: bool = False) -> Report:
        """Unreadable state does not stop a scan, which lists it among the report's problems.

        With `reuse`, scopes that are unchanged since the last such scan keep their findings, and
        the report keeps that scan's `now`, for up to an hour.
        """
        problems = []
        try:
            usage = self._usage()
        except StateError as error:
            usage, problems = Usage({}), [_left_out(error)]
        with self._workers(progress) as workers:
            reading = Reading(self.store, self.settings, usage, progress, whole=reuse)
            try:
                inputs = self._inputs(reading)
            except StateError as error:
                inputs, problems = Inputs(self.settings, self.now()), [_left_out(error)]
            reading.problems += problems
            return reading.analyse(
                self._with_models(inputs), workers, self._rescans if reuse else None
            )

    def prune(
        self,
        *,
        dry_run: bool = False,
        include: Iterable[str] | None = None,
        force: bool = False,
        min_confidence: float | None = None,
        max_memories: int | None = None,
        max_tokens: int | None = None,
        diff: bool = False,
        progress: Progress = no_progress,
    ) -> unattended.PruneResult:
        """Remove what is safe, and what the policies take. One given here replaces its setting.

        With `diff`, a dry run also gives the changes that it would make to the store's files.
        """
        if diff and not dry_run:
            raise UsageError("A diff is shown only in a dry run: add --dry-run.")
        given: dict[str, Any] = {
            "include": None if include is None else tuple(id_list(include)),
            "min_confidence": min_confidence,
            "max_memories": max_memories,
            "max_tokens": max_tokens,
        }
        values = asdict(self.settings.prune) | {k: v for k, v in given.items() if v is not None}
        policy = Policy(PruneConfig(**values), force)
        if not dry_run:
            self._settle_interrupted()
        with collector_paused():
            with self._workers(progress) as workers:
                reading = Reading(self.store, self.settings, self._usage(), progress, whole=False)
                inputs = replace(self._inputs(reading), budget=policy.config)
                report = reading.analyse(inputs, workers)
            progress("Pruning", 1.0)
            records = {r.id: r for finding in report.findings() for r in records_in(finding)}
            records |= {record.id: record for over in report.over_budget for record in over.spare}
            review = self._review_of(report, records, inputs, saves=False)
            result = unattended.prune(review, self._committer, policy, dry_run=dry_run, diff=diff)
        return result if dry_run else replace(result, notes=result.notes + self._expire_journal())

    def remove(
        self,
        ids: Iterable[str] = (),
        *,
        scope: Iterable[str] = (),
        before: Time | None = None,
        match: str | None = None,
        regex: bool = False,
        force: bool = False,
        purge: bool = False,
        mem0_history: FilePath | None = None,
        dry_run: bool = False,
        confirm: Callable[[RemoveResult], bool] = lambda preview: True,
    ) -> RemoveResult:
        """Remove the memories that pass every selector given. `confirm` sees the preview first.

        With `purge`, no trace of them stays in memgc's state, and nothing can bring them back.
        """
        ids, scope = id_list(ids), id_list(scope)
        if not (ids or scope) and before is None and match is None:
            raise UsageError("Say what to remove: ids, --scope, --before or --match.")
        if mem0_history is not None and not purge:
            raise UsageError("Mem0's history is scrubbed only with --purge.")
        settings = replace(
            self.settings, scope=tuple(dict.fromkeys((*self.settings.scope, *scope)))
        )
        cutoff = None if before is None else parse_cutoff(before, self.now())
        scoping = Scoping(settings.scope_fields, settings.scope)
        selection = Selection(scoping, ids, cutoff, match, regex)
        history = History(mem0_history) if purge else None
        if not dry_run:
            self._settle_interrupted()
        reading = Reading(
            self.store, settings, self._usage(), no_progress, whole=True, may_miss=True
        )
        go_ahead = (lambda _: False) if dry_run else confirm
        result = remove(self._committer, reading, selection, history, go_ahead, force=force)
        if purge and not result.dry_run:
            clear_cache()
        return result

    def review(
        self, progress: Progress = no_progress, *, read_only: bool = False, reuse: bool = False
    ) -> Review:
        """`scan` for a person to decide on, taking up the decisions that they saved earlier."""
        with collector_paused(), self._workers(progress) as workers:
            reading = self._read(progress)
            inputs = self._with_models(self._inputs(reading, with_staged=False))
            review = self._reviewed(reading, inputs, workers, read_only=read_only, reuse=reuse)
            review.resume(self._state.decisions.staged())
            return review

    def review_in_steps(
        self, progress: Progress = no_progress, *, read_only: bool = False, reuse: bool = False
    ) -> tuple[Review, SecondOpinion | None]:
        """`review` by the rules alone, and, if models are on, the slow step that adds theirs.

        That step does not read the store again. Its review must `take_over` from the first.
        """
        with collector_paused(), self._workers(progress) as workers:
            reading = self._read(progress)
            inputs = self._inputs(reading, with_staged=False)
            review = self._reviewed(reading, inputs, workers, read_only=read_only, reuse=reuse)
            review.resume(self._state.decisions.staged())

        def ask_models(progress: Progress) -> Review:
            with Workers(self.settings.jobs, progress) as workers:
                then = replace(self._with_models(inputs), now=review.report.now)
                return self._reviewed(reading, then, workers, read_only=read_only, reuse=False)

        return review, ask_models if self.settings.semantic.enabled else None

    def explain(self, id: str) -> Explanation:
        """Why a memory is or is not proposed, and when it will expire."""
        reading = self._read()
        inputs = self._inputs(reading)
        record = self._find([id], reading)[0]
        key = Scoping(self.settings.scope_fields).key_of(record)
        for other in reading.scopes.keys() - {key}:
            del reading.scopes[other]
        with Workers(self.settings.jobs) as workers:
            return explain(record, reading.analyse(self._with_models(inputs), workers), inputs)

    # Stopping rot at write time

    def checker(self) -> "Checker":
        """The store held open, to check many new texts against. It can follow later writes."""
        from memgc_core.engine.checking import Checker

        def load() -> tuple[dict[str, list[MemoryRecord]], Inputs]:
            # Every scope, since the one that is wanted may have no memory yet.
            settings = replace(self.settings, scope=())
            reading = Reading(self.store, settings, self._usage(), no_progress, whole=True)
            return reading.scopes, reading.completed(self._inputs(reading))

        return Checker(self.settings, load, self.version, self.now)

    def check(self, text: str, **scope: Any) -> "Check":
        """Whether a text is new, a duplicate or a contradiction: `check(text, user_id="dana")`."""
        return self.checker().check(text, **scope)

    def touch(self, ids: Iterable[str]) -> list[str]:
        """Record that these memories were recalled. Returns the ids that the store has."""
        found = list(filter(self._in_scope, self.store.fetch(id_list(ids)).values()))
        touch(self._committer, found, self.now())
        return [record.id for record in found]

    def suggest(self, id: str, reason: str, replacement: str | None = None) -> Flag:
        """Ask a person to remove a memory, or to give it another text. The store is not changed."""
        (record,), records = self._found_among_all([id])
        decided = Decided(self._state.decisions.all(records), [record])
        scoping = Scoping(self.settings.scope_fields)
        return suggest(self._committer, scoping, decided, record, reason, replacement)

    def _inputs(self, reading: Reading, *, with_staged: bool = True) -> Inputs:
        stored = self._state.decisions
        return Inputs(
            self.settings,
            self.now(),
            (stored.all if with_staged else stored.settled)(reading.every_record()),
            self._state.journal.forgotten(),
            self._state.suggestions.all(),
        )

    def _workers(self, progress: Progress) -> Workers:
        return start_workers(self.store, self.settings, progress, early=not self._rescans.latest)

    def _reviewed(
        self, reading: Reading, inputs: Inputs, workers: Workers, *, read_only: bool, reuse: bool
    ) -> Review:
        report = reading.analyse(inputs, workers, self._rescans if reuse else None)
        records = {record.id: record for record in reading.in_order}
        return self._review_of(report, records, inputs, saves=not read_only)

    def _with_models(self, inputs: Inputs) -> Inputs:
        """Only for what a person reads. `prune` never asks a model."""
        return replace(inputs, models=self._models) if self.settings.semantic.enabled else inputs

    def _review_of(
        self, report: Report, records: dict[str, MemoryRecord], inputs: Inputs, *, saves: bool
    ) -> Review:
        return Review(
            report, records, self.settings, self._committer, inputs.decisions, saves=saves
        )


def _left_out(error: StateError) -> Problem:
    return Problem("Decisions are left out of this report", str(error))
