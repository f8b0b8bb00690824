"""Exact copies of a table's memories, and putting them back."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from memgc_core.stores.databases.rows import Dump, Rehearsal, fresh_key
from memgc_core.stores.databases.sql import guards
from memgc_core.stores.databases.sql.connection import Connection, Found
from memgc_core.stores.databases.sql.in_postgres import PostgresConnection
from memgc_core.stores.databases.tables.memory_table import MemoryTable, Values
from memgc_core.stores.databases.tables.schema import Table, key_parts, key_text


class Copies:
    """A `Dump.rest` is the rows of one memory, by table: its own, and its children's."""

    def __init__(self, connection: Connection, memories: MemoryTable) -> None:
        self._connection, self._memories = connection, memories
        self._table, self._profile = memories.table, memories.profile
        self._children = guards.children(connection, memories)

    def take(self, keys: Sequence[str]) -> list[Dump]:
        sides: dict[str, dict[str, list[Values]]] = defaultdict(dict)
        for table, child in self._children:
            for values, row in self._exact(table, child.columns, keys):
                sides[key_text(values)].setdefault(table.name, []).append(row)
        dumps, document = [], self._profile.document
        for values, row in self._exact(self._table, self._memories.key, keys):
            key = key_text(values)
            payload = row.pop(document).encode() if isinstance(row.get(document), str) else b""
            dumps.append(Dump(key, payload, {self._table.name: [row]} | sides[key]))
        return dumps

    def with_fresh_ids(self, dumps: Sequence[Dump], reserved: Collection[str]) -> dict[str, Dump]:
        """A counted id takes the counter's next number, and any other a UUID."""
        if not (column := self._memories.id_column):
            return {}
        numbers: dict[str, int] = {}
        if not self._profile.document and (counted := [d.key for d in dumps if _number(d.key)]):
            above = max(map(_number, reserved))
            drawn = self._connection.fresh_numbers(self._table, column, len(counted), above)
            numbers.update(zip(counted, drawn, strict=False))
        return {d.key: self._with_id(d, numbers.get(d.key) or fresh_key(d)) for d in dumps}

    def rehearse(self, dumps: Sequence[Dump]) -> Rehearsal:
        notes = [
            f"{self._profile.owner} had erased the vector of {dump.key}. It is back, and is "
            "found by meaning once it has been embedded again."
            for dump in self._erased(dumps)
            if self._profile.tombstone
        ]
        with self._connection.savepoint(keep=False):
            if not self._rejection(dumps):
                return Rehearsal(notes=notes)
            causes = {dump.key: self._rejection([dump]) for dump in dumps}
        refused = {k: f"the database does not take it back ({c})" for k, c in causes.items() if c}
        return Rehearsal(refused, notes)

    def put_back(self, dumps: Sequence[Dump]) -> None:
        database, table, by = self._connection, self._table, self._memories.key
        saved = {dump.key: self._rows_of(dump) for dump in dumps}
        erased = [dump.key for dump in self._erased(dumps)]
        buried = [((key,), {self._profile.tombstone: None}) for key in saved.keys() - erased]
        database.update(table, by, buried)
        count = database.insert(table, [saved[key][table.name][0] for key in erased])
        guards.expect(count, len(erased), table)
        for side, child in self._children:
            if not child.is_edge:
                # An owner's own delete may leave side rows behind, as LangGraph's does in SQLite.
                database.delete(side, child.columns, key_parts(list(saved), len(by)))
            rows = [row for tables in saved.values() for row in tables.get(side.name, ())]
            database.insert(side, rows, "ON CONFLICT DO NOTHING")

    def _rejection(self, dumps: Sequence[Dump]) -> str:
        """Puts the rows back, or else none of them and says why."""
        try:
            with self._connection.savepoint(keep=True):
                self.put_back(dumps)
        except self._connection.rejections as error:
            return str(error).partition("\n")[0]
        return ""

    def _erased(self, dumps: Sequence[Dump]) -> Sequence[Dump]:
        """Those that have no row of their own left to revive."""
        if not self._profile.tombstone:
            return dumps
        table, keys = self._table, [dump.key for dump in dumps]
        found = self._connection.find(table, self._memories.key, table.key, keys, exact=True)
        ids = {key_text(key): row.items() for key, row in found}
        return [d for d in dumps if d.key not in ids or ids[d.key] - d.rest[table.name][0].items()]

    def _exact(self, table: Table, by: Sequence[str], keys: Sequence[str]) -> Found:
        columns = self._connection.saved_columns(table)
        return self._connection.find(table, by, columns, keys, exact=True)

    def _rows_of(self, dump: Dump) -> dict[str, list[Values]]:
        name, database = self._table.name, self._connection
        # Journals of state format 1 hold each PostgreSQL row as JSON text, and pgvector's alone.
        saved: dict[str, Any] = {name: [dump.rest]} if isinstance(dump.rest, str) else dump.rest
        if isinstance(database, PostgresConnection) and isinstance(saved[name][0], str):
            saved = {
                table: [database.from_jsonb(database.tables[table], row) for row in rows]
                for table, rows in saved.items()
                if table in database.tables
            }
        document = {self._profile.document: dump.payload.decode()} if dump.payload else {}
        return saved | {name: [saved[name][0] | document]}

    def _with_id(self, dump: Dump, id: object) -> Dump:
        name, column, saved = self._table.name, self._memories.id_column, self._rows_of(dump)
        if isinstance(saved[name][0].get(column), bytes):
            id = bytes.fromhex(str(id).replace("-", ""))
        columns = {c.table: c.columns[-1] for c in self._profile.children} | {name: column}
        rest = {table: [row | {columns[table]: id} for row in saved[table]] for table in saved}
        (parts,) = key_parts([dump.key], len(self._memories.key))
        return Dump(key_text([*parts[:-1], id]), b"", rest)


def _number(key: str) -> int:
    """The number that a key ends in, or 0."""
    last = key.rpartition("/")[2]
    return int(last) if last.isdecimal() and len(last) < 20 else 0
