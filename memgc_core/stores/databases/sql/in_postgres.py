"""What PostgreSQL says of its tables, triggers and foreign keys."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from memgc_core.stores.databases.clients import import_client
from memgc_core.stores.databases.payloads import is_uuid
from memgc_core.stores.databases.sql.connection import Condition, Connection, Event, Key, Reference
from memgc_core.stores.databases.sqlite import quoted
from memgc_core.stores.databases.tables.memory_table import Values
from memgc_core.stores.databases.tables.schema import Column, Kind, Table

_PLACE = "ctid"
"""Where a row lies now. It names the rows of a table without a key, which can only be read."""
_KINDS = {
    **dict.fromkeys(("json", "jsonb"), Kind.JSON),
    **dict.fromkeys(("bytea", "_float4", "_float8"), Kind.BULK),
    **dict.fromkeys(("vector", "halfvec", "sparsevec", "tsvector"), Kind.VECTOR),
}
_TEXTS, _INTEGERS = ("text", "varchar"), ("int2", "int4", "int8")
_NATIVE = (*_TEXTS, *_INTEGERS, "bool", "float8", "bytea")
# Each event's bit in pg_trigger.tgtype, and its code in pg_rewrite.ev_type.
_EVENTS = {"INSERT": (4, "3"), "DELETE": (8, "4"), "UPDATE": (16, "2")}

_NAME = """CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text
           ELSE n.nspname || '.' || c.relname END"""
_COLUMNS = f"""
    SELECT {_NAME}, n.nspname, c.relname, a.attname, y.typname, a.attgenerated <> '',
           array_position(k.indkey::int2[], a.attnum)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type y ON y.oid = a.atttypid
    LEFT JOIN pg_index k ON k.indrelid = c.oid AND k.indisprimary
    WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition
      AND n.nspname !~ '^(pg_|information_schema$)'
      AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
    ORDER BY 1, a.attnum"""
_FOREIGN_KEYS = f"""
    SELECT {_NAME}, array_agg(a.attname::text), array_agg(b.attname::text)
    FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid
    JOIN pg_namespace n ON n.oid = c.relnamespace, unnest(k.conkey, k.confkey) pair(own, target)
    JOIN pg_attribute a ON a.attnum = pair.own JOIN pg_attribute b ON b.attnum = pair.target
    WHERE k.confrelid = $1::regclass AND k.conparentid = 0
      AND a.attrelid = k.conrelid AND b.attrelid = k.confrelid
    GROUP BY k.oid, 1"""
# The built-in triggers that fill a text search column change nothing else.
_TRIGGERS = """
    SELECT 'trigger ' || tgname FROM pg_trigger
    WHERE (tgrelid = $1::regclass OR tgrelid IN (SELECT relid FROM pg_partition_tree($1::regclass)))
      AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & $2 <> 0
      AND tgfoid NOT IN (SELECT oid FROM pg_proc WHERE proname ~ '^tsvector_update_trigger')
    UNION ALL SELECT 'rule ' || rulename FROM pg_rewrite
    WHERE ev_class = $1::regclass AND ev_type::text = $3
    UNION ALL SELECT 'inheriting table ' || relname FROM pg_inherits JOIN pg_class ON oid = inhrelid
    WHERE inhparent = $1::regclass AND NOT relispartition"""
_UNSEEN_CASCADES = """
    SELECT conrelid::regclass::text FROM pg_constraint JOIN pg_class c ON c.oid = conrelid
    WHERE confrelid = $1::regclass AND confdeltype IN ('c', 'n', 'd')
      AND (row_security_active(c.oid) OR NOT has_table_privilege(c.oid, 'SELECT')
           OR NOT has_schema_privilege(c.relnamespace, 'USAGE'))"""


class PostgresConnection(Connection):
    insert_into = "INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE VALUES ({})"

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self.lock = "" if connection.autocommit else "FOR UPDATE"
        psycopg = import_client("psycopg", "postgres")
        self.rejections = psycopg.IntegrityError, psycopg.DataError
        described = defaultdict(list)
        for name, schema, table, *column in self.run(_COLUMNS):
            described[name, f"{quoted(schema)}.{quoted(table)}"].append(column)
        self.tables = {name: _table(name, sql, found) for (name, sql), found in described.items()}

    def run(self, statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        cursor = self._connection.execute(statement, values)
        return list(cursor.fetchall()) if cursor.description else []

    def run_many(self, statement: str, rows: Sequence[Sequence[Any]]) -> int:
        with self._connection.cursor() as cursor:
            cursor.executemany(statement, rows)
            return int(cursor.rowcount)

    def mark(self, number: int) -> str:
        return f"${number}"

    def exact(self, table: Table, column: str) -> str:
        return f"t.{quoted(column)}::text"

    def readable(self, table: Table, column: str) -> str:
        described = table.columns[column]
        if described.kind is Kind.JSON:
            return self.exact(table, column)
        name = f"t.{quoted(column)}"
        return name if described.type in _NATIVE else f"to_jsonb({name})"

    def among(self, table: Table, by: Sequence[str], keys: Sequence[Key]) -> Iterator[Condition]:
        # Keys are compared in the column's own type where that is safe, so that its index is used.
        types = [table.columns[c].type if c in table.columns else "" for c in by]
        casts = ["int8" if t in _INTEGERS else "uuid" if t == "uuid" else "text" for t in types]
        keys = [key for key in keys if all(map(_can_be, key, casts))]
        names = ", ".join(
            f"t.{quoted(c)}{'::text' if cast == 'text' else ''}"
            for c, cast in zip(by, casts, strict=True)
        )
        arrays = ", ".join(f"${n}::text[]::{cast}[]" for n, cast in enumerate(casts, 1))
        if keys:
            columns = [list(column) for column in zip(*keys, strict=True)]
            yield f"WHERE ({names}) IN (SELECT * FROM unnest({arrays}))", columns

    def saved_columns(self, table: Table) -> list[str]:
        return [name for name, column in table.columns.items() if not column.is_generated]

    def references(self, table: Table) -> list[Reference]:
        found = self.run(_FOREIGN_KEYS, [table.sql])
        return [Reference(n, tuple(c), tuple(t)) for n, c, t in found if n in self.tables]

    def side_effect(self, table: Table, event: Event) -> str:
        if table.key == (_PLACE,):
            return f"the table {table.name} has no primary key"
        if not self.run("SELECT has_table_privilege($1, $2)", [table.sql, event])[0][0]:
            return f"this user may not {event} in {table.name}, and a commit and its undo need that"
        if found := self.run(_TRIGGERS, [table.sql, *_EVENTS[event]]):
            return f"the {found[0][0]} on {table.name} may make changes that undo cannot put back"
        if event == "DELETE" and (found := self.run(_UNSEEN_CASCADES, [table.sql])):
            return f"a foreign key may carry a delete into the table {found[0][0]}, unseen by memgc"
        return ""

    def fresh_numbers(self, table: Table, column: str, count: int, above: int) -> list[int]:
        if table.columns[column].type not in _INTEGERS:
            return []
        # A number that the sequence has yet to give would make one of the owner's inserts fail.
        drawn = self.run(
            "SELECT nextval(pg_get_serial_sequence($1, $2)) FROM generate_series(1, $3::int)",
            [table.sql, column, count],
        )
        numbers = [number for (number,) in drawn if number is not None]
        return numbers or super().fresh_numbers(table, column, count, above)

    def from_jsonb(self, table: Table, row: str) -> Values:
        """An exact copy of a row that a journal of state format 1 holds as `to_jsonb` gave it."""
        source = Table(table.name, {}, (), f"jsonb_populate_record(NULL::{table.sql}, $1::jsonb)")
        columns = self.saved_columns(table)
        values = self.select(source, (), columns, ("", [row]), exact=True)[0][1]
        return {name: value for name, value in values.items() if f'"{name}"' in row or value}


def _table(name: str, sql: str, found: list[list[Any]]) -> Table:
    columns = {c: Column(_KINDS.get(t, Kind.PLAIN), t, generated) for c, t, generated, _ in found}
    key = sorted((place, column) for column, _, _, place in found if place is not None)
    return Table(name, columns, tuple(column for _, column in key) or (_PLACE,), sql)


def _can_be(text: str, cast: str) -> bool:
    if cast == "int8":
        return bool(re.fullmatch(r"-?[0-9]{1,19}", text)) and abs(int(text)) < 2**63
    return is_uuid(text) if cast == "uuid" else "\0" not in text
