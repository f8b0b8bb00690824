"""The rows of SQL tables, read by their keys and written in one transaction."""

import time
from collections.abc import Collection, Iterator, Sequence

from memgc_core.errors import StoreChangedError, StoreError
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases.rows import PAGE_ROWS, Dump, Patch, Rehearsal, Row
from memgc_core.stores.databases.sql import guards, hermes
from memgc_core.stores.databases.sql.connection import Connection, Found, Key
from memgc_core.stores.databases.sql.copies import Copies
from memgc_core.stores.databases.tables.memory_table import MemoryTable
from memgc_core.stores.databases.tables.profiles import HERMES, TableProfile
from memgc_core.stores.databases.tables.schema import key_parts, key_text
from memgc_core.stores.databases.tables.store import Tables


class SqlTables(Tables):
    atomic = True

    def __init__(
        self, connection: Connection, config: StoreConfig, only: TableProfile | None
    ) -> None:
        super().__init__(connection.tables, config, only)
        self._connection = connection

    def refusal(self, collection: str) -> str:
        return guards.refusal(self._connection, self.tables[collection])

    def named(self, collection: str) -> set[str]:
        return guards.named(self._connection, self.tables[collection])

    def writable(self, collection: str) -> frozenset[str]:
        has_effect = self._connection.side_effect(self.tables[collection].table, "UPDATE")
        return frozenset() if has_effect else super().writable(collection)

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        memories, database = self.tables[collection], self._connection
        page = database.page(memories.key, (), page_rows)
        ends: set[Key] = set()
        while found := database.select(memories.table, memories.key, memories.columns, page):
            # A truncated SQLite file can give the same rows for ever, with no error.
            keys = {key for key, _ in found}
            if len(keys) < len(found) or keys & ends:
                raise ValueError(f"the table {collection} is damaged: it gives a row twice")
            ends.add(found[-1][0])
            yield _live_rows(memories, found)
            page = database.page(memories.key, found[-1][0], page_rows)

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        memories = self.tables[collection]
        return _live_rows(memories, self._find(memories, keys))

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        tables = guards.depended_on(self._connection, self.tables[collection])
        if key := next((key for key in keys if key in tables), None):
            raise StoreError(
                f"Row {key} of {collection} cannot be removed: the table {tables[key]} "
                "refers to it, and undo could not put that back. Nothing was changed."
            )
        return self._copies(collection).take(keys)

    def fresh_copies(
        self, collection: str, dumps: Sequence[Dump], reserved: Collection[str]
    ) -> dict[str, Dump]:
        return self._copies(collection).with_fresh_ids(dumps, reserved)

    def rehearse(self, collection: str, dumps: Sequence[Dump]) -> Rehearsal:
        return self._copies(collection).rehearse(dumps)

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        try:
            self._copies(collection).put_back(dumps)
        except self._connection.rejections:
            # The rehearsal passed, so it can be tried again.
            raise StoreChangedError("Another program took a restored memory's place.") from None
        if (memories := self.tables[collection]).profile is HERMES:
            facts = [dump.rest[collection][0] for dump in dumps]
            hermes.renew_banks(self._connection, memories.table, facts)

    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        memories = self.tables[collection]
        found = self._find(memories, list(patches))
        changes = [(key, memories.changes(row, patches[key_text(key)])) for key, row in found]
        count = self._connection.update(memories.table, memories.key, changes)
        guards.expect(count, len(patches), memories.table)

    def delete(self, collection: str, keys: Sequence[str]) -> None:
        memories, database = self.tables[collection], self._connection
        table, by = memories.table, memories.key
        parts, found = key_parts(keys, len(by)), self._find(memories, keys)
        for side, child in guards.children(database, memories):
            database.delete(side, child.columns, parts)
        if tombstone := memories.profile.tombstone:
            marked = [(key, {tombstone: time.time()}) for key, _ in found]
            guards.expect(database.update(table, by, marked), len(keys), table)
        else:
            guards.expect(database.delete(table, by, parts), len(keys), table)
        if memories.profile is HERMES:
            hermes.renew_banks(database, table, [row for _, row in found])

    def commit(self) -> None:
        self._connection.run("COMMIT")

    def _find(self, memories: MemoryTable, keys: Sequence[str]) -> Found:
        return self._connection.find(memories.table, memories.key, memories.columns, keys)

    def _copies(self, collection: str) -> Copies:
        return Copies(self._connection, self.tables[collection])


def _live_rows(memories: MemoryTable, found: Found) -> list[Row]:
    tombstone = memories.profile.tombstone
    return [memories.row(key_text(k), row) for k, row in found if row.get(tombstone) is None]
