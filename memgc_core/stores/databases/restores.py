"""Working out which removed rows can come back, and under which ids."""

from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from memgc_core.records import MemoryRecord
from memgc_core.stores.databases.mem0 import Link
from memgc_core.stores.databases.rows import Dump, Row, Writer
from memgc_core.stores.mapping import UnreadableError

if TYPE_CHECKING:
    from memgc_core.stores.databases.store import DatabaseStore


class Saved(msgspec.Struct, frozen=True):
    """All of a removed row. Journals hold these for good."""

    row: Dump
    created_at: int | None
    links: list[Link]


_Removed = tuple[MemoryRecord, Saved]


class Restores:
    """A row never overwrites another: if its id is in use again, it takes a fresh one."""

    def __init__(self, store: "DatabaseStore", database: Writer) -> None:
        self._store = store
        self._database = database
        self.rows: dict[str, list[Saved]] = {}
        """What to insert into each collection."""
        self.expected: dict[str, tuple[str, int | None]] = {}
        """By the id that it comes back with, each row's identity and `Saved.created_at`."""
        self.refused: dict[str, str] = {}
        self.renamed: dict[str, str] = {}
        self.notes: list[str] = []

    def plan(self, removed: list[_Removed]) -> None:
        grouped: dict[str, dict[str, _Removed]] = defaultdict(dict)
        for record, saved in removed:
            grouped[self._store.locate(record.id)[0]].setdefault(saved.row.key, (record, saved))
        present = self._database.collections()
        for collection, rows in grouped.items():
            if collection in present:
                self._admit(collection, self._with_free_keys(collection, rows))
            else:
                reason = f"its collection {collection} no longer exists"
                self.refused |= {record.id: reason for record, _ in rows.values()}

    def _with_free_keys(self, collection: str, rows: dict[str, _Removed]) -> list[_Removed]:
        free, clashing = dict(rows), []
        for live in self._database.get(collection, list(rows)):
            record, saved = free.pop(live.key)
            # A counter's number says nothing of which memory has it.
            if not live.key.isdecimal() and self._is_same(collection, live, record):
                self.refused[record.id] = "it is in the store again"
            else:
                clashing.append(saved.row)
        copies = self._database.fresh_copies(collection, clashing, rows) if clashing else {}
        for dump in clashing:
            record, saved = rows[dump.key]
            if dump.key in copies:
                free[dump.key] = record, replace(saved, row=copies[dump.key])
            else:
                self.refused[record.id] = "its id is in use again"
        return list(free.values())

    def _admit(self, collection: str, rows: list[_Removed]) -> None:
        # An undo that was cut short has put some rows under their fresh keys already.
        fresh = [s.row.key for r, s in rows if s.row.key != self._store.locate(r.id)[1]]
        back = {row.key for row in self._database.get(collection, fresh)}
        dumps = [saved.row for _, saved in rows if saved.row.key not in back]
        rehearsal = self._database.rehearse(collection, dumps)
        self.notes += rehearsal.notes
        for record, saved in rows:
            if reason := rehearsal.refused.get(saved.row.key):
                self.refused[record.id] = reason
                continue
            new_id = self._store.id_of(collection, saved.row.key)
            self.expected[new_id] = replace(record, id=new_id).identity, saved.created_at
            if new_id != record.id:
                self.renamed[record.id] = new_id
            if saved.row.key not in back:
                self.rows.setdefault(collection, []).append(saved)

    def _is_same(self, collection: str, live: Row, removed: MemoryRecord) -> bool:
        with suppress(UnreadableError):
            record = self._store.record(collection, live)
            return (record.identity, record.owners) == (removed.identity, removed.owners)
        return False
