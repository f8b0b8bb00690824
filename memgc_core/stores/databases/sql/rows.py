"""The rows of SQL tables, read by their keys and written in one transaction."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from memgc_core.errors import StoreChangedError, StoreError
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases.rows import PAGE_ROWS, Dump, Patch, Rehearsal, Row, fresh_key
from memgc_core.stores.databases.sql import guards, hermes
from memgc_core.stores.databases.sql.connection import Connection, Key
from memgc_core.stores.databases.sql.in_postgres import PostgresConnection
from memgc_core.stores.databases.tables.memory_table import MemoryTable, Values
from memgc_core.stores.databases.tables.profiles import HERMES, TableProfile
from memgc_core.stores.databases.tables.schema import Table, key_parts, key_text
from memgc_core.stores.databases.tables.store import Tables

_Found = list[tuple[Key, Values]]


class SqlTables(Tables):
    """A `Dump.rest` is the exact rows of one memory, by table: its own, and its children's."""

    atomic = True

    def __init__(
        self, connection: Connection, config: StoreConfig, only: TableProfile | None, lock: str = ""
    ) -> None:
        super().__init__(connection.tables, config, only)
        self._connection = connection
        self._lock = lock

    def refusal(self, collection: str) -> str:
        return guards.refusal(self._connection, self.tables[collection])

    def named(self, collection: str) -> set[str]:
        return guards.named(self._connection, self.tables[collection])

    def writable(self, collection: str) -> frozenset[str]:
        has_effect = self._connection.side_effect(self.tables[collection].table, "UPDATE")
        return frozenset() if has_effect else super().writable(collection)

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        memories, database, after = self.tables[collection], self._connection, ()
        while found := database.select(
            memories.table,
            memories.key,
            memories.columns,
            database.page(memories.key, after, page_rows),
        ):
            yield _live_rows(memories, found)
            after = found[-1][0]

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        memories = self.tables[collection]
        return _live_rows(
            memories, self._find(memories.table, memories.key, memories.columns, keys)
        )

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        memories = self.tables[collection]
        self._refuse_if_depended_on(memories, keys)
        sides: dict[str, dict[str, list[Values]]] = defaultdict(dict)
        for table, child in guards.children(self._connection, memories):
            for values, row in self._copies(table, child.columns, keys):
                sides[key_text(values)].setdefault(table.name, []).append(row)
        dumps = []
        for values, row in self._copies(memories.table, memories.key, keys):
            key, document = key_text(values), memories.profile.document
            payload = row.pop(document).encode() if isinstance(row.get(document), str) else b""
            dumps.append(Dump(key, payload, {collection: [row]} | sides[key]))
        return dumps

    def fresh_copies(
        self, collection: str, dumps: Sequence[Dump], reserved: Collection[str]
    ) -> dict[str, Dump]:
        memories = self.tables[collection]
        if not memories.id_column:
            return {}
        counted = [dump.key for dump in dumps if _number(dump.key) is not None]
        above = max(_number(key) or 0 for key in reserved)
        numbers = iter(
            self._connection.fresh_numbers(memories.table, memories.id_column, len(counted), above)
            if counted and not memories.profile.document
            else ()
        )
        return {
            dump.key: self._with_id(
                memories, dump, next(numbers, None) if _number(dump.key) is not None else None
            )
            for dump in dumps
        }

    def rehearse(self, collection: str, dumps: Sequence[Dump]) -> Rehearsal:
        memories, database, refused = self.tables[collection], self._connection, {}
        notes = [
            f"{memories.profile.owner} had erased the vector of {dump.key}. It is back, and is "
            "found by meaning once it has been embedded again."
            for dump in (
                self._without_tombstone(memories, dumps) if memories.profile.tombstone else ()
            )
        ]
        try:
            with database.savepoint(keep=False):
                self._put_back(memories, dumps)
        except database.rejections:
            with database.savepoint(keep=False):
                for dump in dumps:
                    try:
                        with database.savepoint(keep=True):
                            self._put_back(memories, [dump])
                    except database.rejections as error:
                        cause = str(error).partition("\n")[0]
                        refused[dump.key] = f"the database does not take it back ({cause})"
        return Rehearsal(refused, notes)

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        memories = self.tables[collection]
        try:
            self._put_back(memories, dumps)
        except self._connection.rejections:
            # The rehearsal passed, so it can be tried again.
            raise StoreChangedError("Another program took a restored memory's place.") from None
        if memories.profile is HERMES:
            hermes.renew_banks(
                self._connection, memories.table, [d.rest[collection][0] for d in dumps]
            )

    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        memories = self.tables[collection]
        found = self._find(memories.table, memories.key, memories.columns, list(patches))
        changes = [(key, memories.changes(row, patches[key_text(key)])) for key, row in found]
        count = self._connection.update(memories.table, memories.key, changes)
        _expect(count, patches, collection)

    def delete(self, collection: str, keys: Sequence[str]) -> None:
        memories, database = self.tables[collection], self._connection
        table, by = memories.table, memories.key
        parts, found = key_parts(keys, len(by)), self._find(table, by, memories.columns, keys)
        for side, child in guards.children(database, memories):
            database.delete(side, child.columns, parts)
        if tombstone := memories.profile.tombstone:
            count = database.update(
                table, by, [(key, {tombstone: time.time()}) for key, _ in found]
            )
        else:
            count = database.delete(table, by, parts)
        _expect(count, keys, collection)
        if memories.profile is HERMES:
            hermes.renew_banks(database, table, [row for _, row in found])

    def commit(self) -> None:
        self._connection.run("COMMIT")

    def _find(
        self,
        table: Table,
        by: Sequence[str],
        columns: Sequence[str],
        keys: Sequence[str],
        *,
        exact: bool = False,
    ) -> _Found:
        database, wanted = self._connection, set(keys)
        return [
            (key, row)
            for clause, values in database.among(table, by, key_parts(keys, len(by)))
            for key, row in database.select(
                table, by, columns, (f"{clause} {self._lock}", values), exact=exact
            )
            # To the database, "07" may equal 7, and "A" may equal "a".
            if key_text(key) in wanted
        ]

    def _copies(self, table: Table, by: Sequence[str], keys: Sequence[str]) -> _Found:
        return self._find(table, by, self._connection.saved_columns(table), keys, exact=True)

    def _refuse_if_depended_on(self, memories: MemoryTable, keys: Sequence[str]) -> None:
        tables = guards.depended_on(self._connection, memories)
        if key := next((key for key in keys if key in tables), None):
            raise StoreError(
                f"Row {key} of {memories.table.name} cannot be removed: the table {tables[key]} "
                "refers to it, and undo could not put that back. Nothing was changed."
            )

    def _put_back(self, memories: MemoryTable, dumps: Sequence[Dump]) -> None:
        database, table, by = self._connection, memories.table, memories.key
        gone = dumps
        if tombstone := memories.profile.tombstone:
            gone = self._without_tombstone(memories, dumps)
            buried = {dump.key for dump in dumps} - {dump.key for dump in gone}
            database.update(table, by, [((key,), {tombstone: None}) for key in buried])
        rows = [self._saved_rows(memories, dump)[table.name][0] for dump in gone]
        _expect(database.insert(table, rows), rows, table.name)
        parts = key_parts([dump.key for dump in dumps], len(by))
        for side, child in guards.children(database, memories):
            if not child.is_edge:
                # An owner's own delete may leave side rows behind, as LangGraph's does in SQLite.
                database.delete(side, child.columns, parts)
            rows = [r for d in dumps for r in self._saved_rows(memories, d).get(side.name, ())]
            database.insert(side, rows, "ON CONFLICT DO NOTHING")

    def _without_tombstone(self, memories: MemoryTable, dumps: Sequence[Dump]) -> list[Dump]:
        """Those whose own row the owner has erased since."""
        table = memories.table
        found = self._find(table, memories.key, table.key, [dump.key for dump in dumps], exact=True)
        rows = {key_text(key): row.items() for key, row in found}
        return [
            dump
            for dump in dumps
            if dump.key not in rows or not rows[dump.key] <= dump.rest[table.name][0].items()
        ]

    def _saved_rows(self, memories: MemoryTable, dump: Dump) -> dict[str, list[Values]]:
        name, database = memories.table.name, self._connection
        saved: dict[str, list[Any]] = (
            {name: [dump.rest]} if isinstance(dump.rest, str) else dump.rest
        )
        if isinstance(database, PostgresConnection) and isinstance(saved[name][0], str):
            saved = {
                table: [database.from_jsonb(database.tables[table], row) for row in rows]
                for table, rows in saved.items()
                if table in database.tables
            }
        document = {memories.profile.document: dump.payload.decode()} if dump.payload else {}
        return saved | {name: [saved[name][0] | document]}

    def _with_id(self, memories: MemoryTable, dump: Dump, number: int | None) -> Dump:
        """The same rows under this number, or else under a UUID."""
        name, saved = memories.table.name, self._saved_rows(memories, dump)
        new: object = number or fresh_key(dump)
        if isinstance(saved[name][0].get(memories.id_column), bytes):
            new = bytes.fromhex(str(new).replace("-", ""))
        columns = {child.table: child.columns[-1] for child in memories.profile.children}
        columns[name] = memories.id_column
        rest = {table: [row | {columns[table]: new} for row in saved[table]] for table in saved}
        (parts,) = key_parts([dump.key], len(memories.key))
        return Dump(key_text([*parts[:-1], new]), b"", rest)


def _live_rows(memories: MemoryTable, found: _Found) -> list[Row]:
    tombstone = memories.profile.tombstone
    return [memories.row(key_text(k), row) for k, row in found if row.get(tombstone) is None]


def _number(key: str) -> int | None:
    last = key.rpartition("/")[2]
    return int(last) if last.isdecimal() and len(last) < 20 else None


def _expect(count: int, wanted: Collection[object], table: str) -> None:
    """A trigger or a policy can make a statement skip rows in silence."""
    if count != len(wanted):
        raise StoreError(
            f"A write to {table} reached {count:,} rows and not {len(wanted):,}, "
            "so nothing was changed."
        )
