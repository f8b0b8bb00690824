"""LangGraph's tables in PostgreSQL."""

import json
from collections.abc import Sequence

from memgc_core.errors import StoreError
from memgc_core.stores.databases import postgres
from memgc_core.stores.databases.langgraph.items import (
    TABLE,
    VECTORS,
    Item,
    Items,
    primary_keys,
    to_row,
)
from memgc_core.stores.databases.rows import Dump, Patch, Row, batches, join_id

_AMONG = "WHERE (prefix, key) IN (SELECT * FROM unnest($1::text[], $2::text[]))"
_INSERT_ROWS = 500


class PostgresItems(Items):
    def __init__(self, database: postgres.Postgres, name: str, lock: str = "") -> None:
        if TABLE not in database.tables_with("prefix", "key", "value"):
            raise StoreError(f"{name} has no LangGraph store: its table `store` is missing.")
        self._database = database
        self._lock = lock
        super().__init__(
            "value::text",
            has_vectors=VECTORS in database.tables_with("embedding"),
            has_ttl=TABLE in database.tables_with("ttl_minutes"),
        )

    def page(self, after: tuple[str, str] | None, size: int) -> list[Item]:
        where = "WHERE (prefix, key) > ($2, $3)" if after else ""
        query = f"{self.select} {where} ORDER BY prefix, key LIMIT $1"
        return list(self._database.run(query, values=(size, *(after or ()))).fetchall())

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        found = self._database.run(f"{self.select} {_AMONG} {self._lock}", values=_columns(keys))
        return [to_row(item) for item in found.fetchall()]

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        self._database.refuse_cascades(TABLE, known=VECTORS)
        saved: dict[str, dict[str, list[str]]] = {}
        for table in self.tables:
            select = f"SELECT prefix, key, to_jsonb(t)::text FROM {{}} t {_AMONG}"
            for prefix, key, row in self._database.run(select, [table], _columns(keys)):
                saved.setdefault(join_id(prefix, key), {}).setdefault(table, []).append(row)
        return [Dump(key, b"", tables) for key, tables in saved.items()]

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        for batch in batches(dumps, _INSERT_ROWS):
            for table in self.tables:
                if rows := [row for dump in batch for row in dump.rest.get(table, ())]:
                    with postgres.conflicts_as_changes():
                        self._database.insert_json(table, rows)

    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        changes = [
            {"prefix": prefix, "key": key, "assign": patch.assign, "remove": patch.remove}
            for (prefix, key), patch in zip(
                primary_keys(list(patches)), patches.values(), strict=True
            )
        ]
        self._database.run(
            """UPDATE store s SET value = (s.value - p.remove) || p.assign
               FROM jsonb_to_recordset($1::jsonb)
                    p(prefix text, key text, assign jsonb, remove text[])
               WHERE (s.prefix, s.key) = (p.prefix, p.key)""",
            values=[json.dumps(changes)],
        )

    def delete(self, collection: str, keys: Sequence[str]) -> None:
        for table in reversed(self.tables):
            self._database.run(f"DELETE FROM {{}} {_AMONG}", [table], _columns(keys))

    def commit(self) -> None:
        self._database.commit()


def _columns(keys: Sequence[str]) -> tuple[list[str], list[str]]:
    pairs = primary_keys(keys)
    return [prefix for prefix, _ in pairs], [key for _, key in pairs]
