"""Usage that memgc keeps on behalf of a store that has no fields for it."""

from collections.abc import Iterable

from msgspec.structs import replace

from memgc_core.records import MemoryRecord
from memgc_core.state.database import Database


class Recalls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, recalls: Iterable[tuple[MemoryRecord, int, int]]) -> None:
        """Count (record, how many times, last at)."""
        rows = [(self._database.store, _name(record), n, at) for record, n, at in recalls]
        if rows:
            with self._database.writing() as db:
                db.executemany(
                    "INSERT INTO recalls VALUES (?, ?, ?, ?) ON CONFLICT (store, memory) DO UPDATE"
                    " SET count = count + excluded.count, last = max(last, excluded.last)",
                    rows,
                )

    def load(self) -> "Usage":
        sql = "SELECT memory, count, last FROM recalls WHERE store = ?"
        rows = self._database.query(sql, self._database.store)
        return Usage({name: (count, last) for name, count, last in rows})


class Usage:
    """The recalls as they stood when they were loaded."""

    def __init__(self, recalls: dict[str, tuple[int, int]]) -> None:
        self._recalls = recalls

    def of(self, record: MemoryRecord) -> tuple[int, int] | None:
        return self._recalls.get(_name(record)) if self._recalls else None

    def added_to(self, record: MemoryRecord) -> MemoryRecord:
        recalled = self.of(record)
        return record if recalled is None else with_recalls(record, *recalled)

    def added_to_all(self, records: list[MemoryRecord]) -> list[MemoryRecord]:
        return list(map(self.added_to, records)) if self._recalls else records


def with_recalls(record: MemoryRecord, count: int, last: int) -> MemoryRecord:
    return replace(
        record,
        access_count=(record.access_count or 0) + count,
        last_accessed_at=max(record.last_accessed_at or 0, last),
    )


def _name(record: MemoryRecord) -> str:
    return record.id if record.stored_id is None else record.identity
