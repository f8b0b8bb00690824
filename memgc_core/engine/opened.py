"""An open store with its settings, clock and state: what every part of `MemGC` works on."""

import os
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Self

from msgspec.structs import replace

from memgc_core.analysis.inputs import Progress, no_progress
from memgc_core.commit.committer import Committer
from memgc_core.engine.rescanning import Rescans
from memgc_core.engine.scanning import Reading
from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord
from memgc_core.scopes import Scoping
from memgc_core.semantic import Models
from memgc_core.settings import DecayConfig, DedupConfig, Settings
from memgc_core.state import State
from memgc_core.state.recalls import Usage
from memgc_core.stores.adapter import MemoryAdapter, as_store
from memgc_core.stores.base import Store
from memgc_core.stores.files.writing import file_version
from memgc_core.times import now_ms, parse_time

Time = int | float | str | datetime
FilePath = str | os.PathLike[str]


class OpenStore:
    def __init__(
        self,
        adapter: MemoryAdapter | Store,
        decay: DecayConfig | None = None,
        dedup: DedupConfig | None = None,
        *,
        state_dir: str | os.PathLike[str] | None = None,
        now: Time | None = None,
        settings: Settings | None = None,
        models: Models | None = None,
    ) -> None:
        """`now` fixes the clock. `decay`, `dedup` and `state_dir` override `settings`.

        `models` switches the second opinion on, with an encoder or a judge of your own.
        """
        settings = settings or Settings()
        self.settings = replace(
            settings,
            decay=decay or settings.decay,
            dedup=dedup or settings.dedup,
            state_dir=settings.state_dir if state_dir is None else os.fspath(state_dir),
        )
        if models is not None:
            self.settings = replace(
                self.settings, semantic=replace(settings.semantic, enabled=True)
            )
        self._models = models or Models()
        self.store = as_store(adapter)
        self._now = None if now is None else _moment(now)
        self._state = State(self.store, self.settings.state_dir)
        self._committer = Committer(self.store, self._state)
        self._rescans = Rescans()

    def now(self) -> int:
        return self._now or now_ms()

    def version(self) -> object:
        """A cheap token that differs once the store or its state has changed; `None` if unknown."""
        store = self.store.version()
        return None if store is None else (store, file_version(self._state.database.path))

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _settle_interrupted(self) -> None:
        """Recovery may change the store, so it comes before a write reads it."""
        if any(commit.status == "pending" for commit in self._state.journal.commits()):
            with self._committer.exclusive():
                pass

    def _usage(self) -> Usage:
        return self._state.recalls.load()

    def _read(self, progress: Progress = no_progress) -> Reading:
        return Reading(self.store, self.settings, self._usage(), progress, whole=True)

    def _found_among_all(self, ids: Iterable[str]) -> tuple[list[MemoryRecord], list[MemoryRecord]]:
        reading = self._read()
        return self._find(id_list(ids), reading), list(reading.records())

    def _find(self, ids: Collection[str], reading: Reading) -> list[MemoryRecord]:
        wanted = set(ids)
        found = {record.id: record for record in reading.records() if record.id in wanted}
        for id in ids:
            if id not in found:
                namesakes = [record.id for record in reading.records() if record.stored_id == id]
                choices = ", ".join(namesakes[:5])
                hint = f" Several share it; use one of {choices}." if namesakes else ""
                raise UsageError(
                    f"{self.store.name} has no single memory with the id '{id}'.{hint}"
                )
        return list(found.values())

    def _in_scope(self, record: MemoryRecord) -> bool:
        if not self.settings.scope:
            return True
        scoping = Scoping(self.settings.scope_fields, self.settings.scope)
        return scoping.is_wanted(scoping.key_of(record))


def _moment(now: Time) -> int:
    try:
        moment = parse_time(now)
    except ValueError as error:
        raise UsageError(f"now is {now!r}: {error}.") from None
    if moment is None:
        raise UsageError(f"now must be after 1970, not {now!r}.")
    return moment


def id_list(ids: Iterable[str]) -> list[str]:
    return [ids] if isinstance(ids, str) else list(map(str, ids))
