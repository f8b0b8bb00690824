"""What SQLite says of its tables, triggers and foreign keys."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

from memgc_core.stores.databases.rows import batches
from memgc_core.stores.databases.sql.connection import Condition, Connection, Event, Key, Reference
from memgc_core.stores.databases.sqlite import quoted
from memgc_core.stores.databases.tables.schema import Column, Kind, Table

_ROWID = "_rowid_"
_BATCH = 500
_WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
_MODULE = re.compile(r"CREATE\s+VIRTUAL\s+TABLE\s.*?\sUSING\s+(\w+)", re.IGNORECASE | re.DOTALL)
_CONTENT_OPTION = re.compile(r"\bcontent\s*=\s*['\"`\[]?([^'\"`\],)]*)", re.IGNORECASE)
# The tables in which the full-text and vector extensions keep a virtual table's data.
_SHADOW = re.compile(
    r"(.*?)_(data|idx|index|content|docsize|config|seg\w+|stat|info|rowids|auxiliary"
    r"|(vector_)?chunks\d*|metadata(chunks|text)\d+)"
)
_INDEX_NAME = re.compile(r"fts|idx|index|search", re.IGNORECASE)


class SqliteConnection(Connection):
    rejections = (sqlite3.IntegrityError,)
    # A table may say that a conflict replaces the other row.
    insert_into = "INSERT OR ABORT INTO {} ({}) VALUES ({})"
    update_table = "UPDATE OR ABORT"

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.text_factory = _text_or_bytes
        found = dict(self.run("SELECT name, sql FROM sqlite_master WHERE type = 'table'"))
        modules = {name: m[1].lower() for name, sql in found.items() if (m := _MODULE.match(sql))}
        self._text_indexes = {n: found[n] for n in modules if modules[n].startswith("fts")}
        self.vector_indexes = [n for n in modules if modules[n].startswith(("vec", "vss"))]
        self._has_hidden_rowid: set[str] = set()
        self._written: dict[tuple[str, Event], set[str]] = {}
        self.tables = {
            name: self._describe(name, "main")
            for name in sorted(found)
            if not name.startswith("sqlite_")
            if not ((shadow := _SHADOW.fullmatch(name)) and shadow[1] in modules)
            # A full-text table may be the only place where the memories are kept.
            if name not in modules or (name in self._text_indexes and not self._is_index(name))
        }

    def add_attached(self, name: str, schema: str, table: str) -> None:
        """See a table of an attached file under another name."""
        described = self._describe(table, schema)
        if described.columns:
            self.tables[name] = Table(name, described.columns, described.key, described.sql)

    def run(self, statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        return self._connection.execute(statement, values).fetchall()

    def run_many(self, statement: str, rows: Sequence[Sequence[Any]]) -> int:
        return self._connection.executemany(statement, rows).rowcount

    def mark(self, number: int) -> str:
        return f"?{number}"

    def among(self, table: Table, by: Sequence[str], keys: Sequence[Key]) -> Iterator[Condition]:
        names = ", ".join(f"t.{quoted(column)}" for column in by)
        types = [table.columns[c].type if c in table.columns else "INT" for c in by]
        spelled = [each for key in keys for each in product(*map(_spellings, key, types))]
        for batch in batches(spelled, _BATCH):
            rows = ", ".join([f"({', '.join('?' * len(by))})"] * len(batch))
            values = [value for key in batch for value in key]
            yield f"WHERE ({names}) IN (SELECT * FROM (VALUES {rows}))", values

    def saved_columns(self, table: Table) -> list[str]:
        # A row goes back to its old place, and full-text indexes hang on that number.
        rowid = [_ROWID] if table.sql in self._has_hidden_rowid else []
        return [*rowid, *(name for name, c in table.columns.items() if not c.is_generated)]

    def inserted(self, table: Table, column: str, mark: str) -> str:
        if column != _ROWID:
            return mark
        return (
            f"(SELECT {mark} WHERE NOT EXISTS (SELECT 1 FROM {table.sql} WHERE _rowid_ = {mark}))"
        )

    def references(self, table: Table) -> list[Reference]:
        found = self.run(
            """SELECT m.name, k.id, k."from", k."to"
               FROM sqlite_master m, pragma_foreign_key_list(m.name) k
               WHERE m.type = 'table' AND m.rootpage AND k."table" = ? COLLATE NOCASE
               ORDER BY k.seq""",
            [table.name],
        )
        keys = defaultdict(list)
        for child, number, column, target in found:
            keys[child, number].append((column, target))
        return [
            Reference(
                child, tuple(c for c, _ in pairs), tuple(t for _, t in pairs if t) or table.key
            )
            for (child, _), pairs in keys.items()
        ]

    def side_effect(self, table: Table, event: Event) -> str:
        try:
            written = self._written_by_triggers(table, event)
        except sqlite3.OperationalError as error:
            return f"a trigger on {table.name} cannot run outside its own program ({error})"
        if others := written - self._text_indexes.keys():
            return (
                f"a trigger on {table.name} would also change the table {min(others)}, "
                "which undo could not put back"
            )
        if event == "UPDATE":
            return ""
        own = (name for name in self._text_indexes if self._indexes(name, table))
        if stale := {*own, *self._written_by_triggers(table, "DELETE")} - written:
            return f"no trigger keeps the search index {min(stale)} in step with {table.name}"
        return ""

    def _written_by_triggers(self, table: Table, event: Event) -> set[str]:
        """SQLite asks leave for each table that a statement may write, as it compiles it."""
        if (table.sql, event) in self._written:
            return self._written[table.sql, event]
        written = set()

        def note(action: int, name: str | None, *rest: str | None) -> int:
            if action in _WRITES and name and rest[-1]:
                written.add(name)
            return sqlite3.SQLITE_OK

        columns = (quoted(c) for c in self.saved_columns(table) if c != _ROWID)
        statement = {
            "INSERT": f"INSERT INTO {table.sql} DEFAULT VALUES",
            "UPDATE": f"UPDATE {table.sql} SET {', '.join(f'{c} = {c}' for c in columns)}",
            "DELETE": f"DELETE FROM {table.sql}",
        }[event]
        self._connection.set_authorizer(note)
        try:
            self.run(f"EXPLAIN {statement}")
        finally:
            self._connection.set_authorizer(None)
        return self._written.setdefault((table.sql, event), written)

    def _is_index(self, name: str) -> bool:
        return bool(_INDEX_NAME.search(name) or _CONTENT_OPTION.search(self._text_indexes[name]))

    def _indexes(self, index: str, table: Table) -> bool:
        """Whether a full-text table is about this table: by its own word, or else by its name."""
        if (option := _CONTENT_OPTION.search(self._text_indexes[index])) and option[1]:
            return option[1].strip().lower() == table.name.lower()
        subject = _INDEX_NAME.sub("", index).strip("_5").lower()
        return index != table.name and subject.rstrip("sy") in table.name.lower()

    def _describe(self, name: str, schema: str) -> Table:
        sql = f"{quoted(schema)}.{quoted(name)}"
        found = self.run(
            "SELECT name, upper(type), pk, hidden FROM pragma_table_xinfo(?, ?) WHERE hidden <> 1",
            (name, schema),
        )
        columns = {c: Column(_kind(type), type, bool(hidden)) for c, type, _, hidden in found}
        key = tuple(c for c, _, place, _ in sorted(found, key=lambda row: row[2]) if place)
        if not columns or (len(key) == 1 and columns[key[0]].type == "INTEGER"):
            return Table(name, columns, key, sql)
        with suppress(sqlite3.OperationalError):  # A table WITHOUT ROWID.
            self.run(f"SELECT _rowid_ FROM {sql} LIMIT 0")
            self._has_hidden_rowid.add(sql)
        # SQLite lets a primary key be NULL, in any number of rows.
        is_null = " OR ".join(f"{quoted(column)} IS NULL" for column in key)
        if not key or self.run(f"SELECT 1 FROM {sql} WHERE {is_null} LIMIT 1"):
            key = (_ROWID,)
        return Table(name, columns, key, sql)


def _kind(declared: str) -> Kind:
    if "VECTOR" in declared or "F32_BLOB" in declared:
        return Kind.VECTOR
    return Kind.JSON if "JSON" in declared else Kind.BULK if "BLOB" in declared else Kind.PLAIN


def _spellings(text: str, declared: str) -> Iterator[object]:
    """A column of any type but text may hold a number or bytes."""
    yield text
    if not re.search("CHAR|TEXT|INT", declared):
        if re.fullmatch(r"-?\d{1,18}", text):
            yield int(text)
        with suppress(ValueError):
            yield bytes.fromhex(text)


def _text_or_bytes(data: bytes) -> str | bytes:
    """One damaged text must not make the whole table unreadable."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data
