"""LangGraph's tables in SQLite."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any

from memgc_core.errors import StoreError
from memgc_core.stores.databases import sqlite
from memgc_core.stores.databases.langgraph.items import (
    VECTORS,
    Item,
    Items,
    primary_keys,
    to_row,
)
from memgc_core.stores.databases.payloads import decode_payload
from memgc_core.stores.databases.rows import Dump, Patch, Row, join_id

_ONE = "WHERE prefix = ? AND key = ?"


def store_columns(connection: sqlite3.Connection) -> set[str]:
    """The columns of LangGraph's table; none if the database has no such table."""
    columns = {
        name for (name,) in connection.execute("SELECT name FROM pragma_table_info('store')")
    }
    return columns if columns >= {"prefix", "key", "value", "created_at", "updated_at"} else set()


class SqliteItems(Items):
    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        columns = store_columns(connection)
        if not columns:
            raise StoreError(f"{name} has no LangGraph store: its table `store` is missing.")
        self._connection = connection
        has_vectors = VECTORS in sqlite.table_names(connection)
        super().__init__("value", has_vectors=has_vectors, has_ttl="ttl_minutes" in columns)

    def page(self, after: tuple[str, str] | None, size: int) -> list[Item]:
        where = "WHERE (prefix, key) > (?, ?)" if after else ""
        query = f"{self.select} {where} ORDER BY prefix, key LIMIT ?"
        return self._connection.execute(query, (*(after or ()), size)).fetchall()

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        query = f"{self.select} {_ONE}"
        run = self._connection.execute
        return [to_row(item) for pair in primary_keys(keys) for item in run(query, pair)]

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        # The value stays with the other columns, where it keeps its bytes and its SQL type.
        return [
            Dump(join_id(*pair), b"", {table: self._whole(table, pair) for table in self.tables})
            for pair in primary_keys(keys)
        ]

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        # LangGraph's own delete leaves vectors behind, so a free key may still have some.
        self.delete(collection, [dump.key for dump in dumps])
        for dump in dumps:
            for table in self.tables:
                for row in dump.rest.get(table, ()):
                    columns, marks = ", ".join(map(sqlite.quoted, row)), ", ".join("?" * len(row))
                    insert = f"INSERT INTO {table} ({columns}) VALUES ({marks})"
                    self._connection.execute(insert, tuple(row.values()))

    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        for pair, patch in zip(primary_keys(list(patches)), patches.values(), strict=True):
            (old,) = self._connection.execute(f"SELECT value FROM store {_ONE}", pair).fetchone()
            payload = patch.applied_to(decode_payload(old))
            text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
            value = text.encode() if isinstance(old, bytes) else text
            self._connection.execute(f"UPDATE store SET value = ? {_ONE}", (value, *pair))

    def delete(self, collection: str, keys: Sequence[str]) -> None:
        for table in self.tables:
            self._connection.executemany(f"DELETE FROM {table} {_ONE}", primary_keys(keys))

    def commit(self) -> None:
        self._connection.execute("COMMIT")

    def _whole(self, table: str, pair: tuple[str, str]) -> list[dict[str, Any]]:
        found = self._connection.execute(f"SELECT * FROM {table} {_ONE}", pair)
        columns = [column[0] for column in found.description]
        return [dict(zip(columns, row, strict=True)) for row in found]
