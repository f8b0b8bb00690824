"""What memgc knows of a memory's use, beyond what its record says."""

from collections.abc import Callable, Iterable, Sequence

import msgspec
from msgspec.structs import astuple, replace

from memgc_core.records import MemoryRecord
from memgc_core.state.database import Database


class Recall(msgspec.Struct, frozen=True):
    """One row of the `recalls` table. A time of 0 is unknown."""

    count: int = 0
    last: int = 0
    """Recalls that the record has no fields for."""
    written_count: int = 0
    written_last: int = 0
    """Recalls that `touch` wrote on the record."""
    accessed_before: int = 0
    """The record's own access time, which those recalls replaced."""
    restated: int = 0
    """When a duplicate that was merged into the record was written."""


class Usage:
    """The recalls as they stood when they were loaded."""

    def __init__(self, recalls: dict[str, Recall]) -> None:
        self._recalls = recalls

    def __bool__(self) -> bool:
        return bool(self._recalls)

    def of(self, record: MemoryRecord) -> Recall | None:
        return self._recalls.get(_name(record)) if self._recalls else None

    def added_to(self, record: MemoryRecord) -> MemoryRecord:
        """The record with every recall counted. One with no time gets none, so never decays."""
        if (recall := self.of(record)) is None:
            return record
        if recall.count:
            record = replace(record, access_count=(record.access_count or 0) + recall.count)
        if record.last_active_at is None:
            return record
        if recall.last > (record.last_accessed_at or 0):
            record = replace(record, last_accessed_at=recall.last)
        if recall.restated > (record.asserted_at or recall.restated):
            record = replace(record, updated_at=recall.restated)
        return record

    def taken_from(self, record: MemoryRecord) -> tuple[int | None, int | None]:
        """The access count and time that a stored record would have, had it never been touched."""
        count, accessed = record.access_count, record.last_accessed_at
        if (recall := self.of(record)) and recall.written_count:
            count = count and max(count - recall.written_count, 0)
            if (accessed or 0) <= recall.written_last:
                accessed = recall.accessed_before or None
        return count, accessed


class Recalls:
    """The `recalls` table. Its methods take records as the store holds them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def load(self) -> Usage:
        # Format 1 lacks the later columns, which then take their defaults.
        rows = self._database.query("SELECT * FROM recalls WHERE store = ?", self._database.store)
        return Usage({name: Recall(*values) for _, name, *values in rows})

    def add(self, records: Sequence[MemoryRecord], at: int) -> None:
        """Count a recall that is kept here alone."""
        self._revise(
            records, lambda _, old, __: replace(old, count=old.count + 1, last=max(old.last, at))
        )

    def add_written(self, records: Sequence[MemoryRecord], at: int) -> None:
        """Note a recall that is about to be written on these records."""

        def revised(record: MemoryRecord, old: Recall, usage: Usage) -> Recall:
            return replace(
                old,
                written_count=old.written_count + 1,
                written_last=max(old.written_last, at),
                accessed_before=usage.taken_from(record)[1] or 0,
            )

        self._revise(records, revised)

    def merge(self, merges: Iterable[tuple[MemoryRecord, Sequence[MemoryRecord]]]) -> None:
        """Give each survivor, as it now is, what its record cannot hold of those it replaced."""
        survivors, replaced = [], {}
        for survivor, records in merges:
            survivors.append(survivor)
            replaced[survivor.id] = records

        def revised(survivor: MemoryRecord, old: Recall, usage: Usage) -> Recall:
            records = replaced[survivor.id]
            whole = list(map(usage.added_to, records))
            stated = max(record.asserted_at or 0 for record in whole)
            accessed = max(record.last_accessed_at or 0 for record in whole)
            if stated > (survivor.asserted_at or stated):
                old = replace(old, restated=stated)
            if accessed > (survivor.last_active_at or accessed):
                old = replace(old, last=accessed)
            written = [r for r in map(usage.of, records) if r and r.written_count]
            if not written:
                return old
            return replace(
                old,
                written_count=sum(recall.written_count for recall in written),
                written_last=max(recall.written_last for recall in written),
                accessed_before=max(usage.taken_from(record)[1] or 0 for record in records),
            )

        self._revise(survivors, revised)

    def erase(self, is_wanted: Callable[[str], bool]) -> None:
        """Drop the rows with these names: a memory's id, or its identity if the id is made up."""
        rows = self._database.query("SELECT * FROM recalls WHERE store = ?", self._database.store)
        if keys := [row[:2] for row in rows if is_wanted(row[1])]:
            with self._database.writing() as db:
                db.executemany("DELETE FROM recalls WHERE (store, memory) = (?, ?)", keys)

    def _revise(
        self,
        records: Sequence[MemoryRecord],
        revised: Callable[[MemoryRecord, Recall, Usage], Recall],
    ) -> None:
        """Call it with the commit lock held, so that no other process's recall is lost."""
        usage, rows = self.load(), []
        for record in records:
            old = usage.of(record) or Recall()
            if (new := revised(record, old, usage)) != old:
                rows.append((self._database.store, _name(record), *astuple(new)))
        if rows:
            with self._database.writing() as db:
                db.executemany("INSERT OR REPLACE INTO recalls VALUES (?,?,?,?,?,?,?,?)", rows)


def _name(record: MemoryRecord) -> str:
    return record.id if record.stored_id is None else record.identity
