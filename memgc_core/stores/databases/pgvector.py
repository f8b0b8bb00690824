"""Mem0 on PostgreSQL with pgvector: a table of `id`, `vector` and `payload` for each collection."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import msgspec

from memgc_core.errors import StoreError
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases import postgres
from memgc_core.stores.databases.failures import explained
from memgc_core.stores.databases.payloads import decode_payload, is_uuid
from memgc_core.stores.databases.rows import PAGE_ROWS, Dump, Patch, Reader, Row, Writer, batches
from memgc_core.stores.databases.store import DatabaseStore
from memgc_core.stores.databases.urls import without_password

_INSERT_ROWS = 500


class PgvectorStore(DatabaseStore):
    """Mem0's tables in the database at a `postgresql://` URL."""

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        # Asked after LangGraph. Taking every other database lets `open` say what is wrong with it.
        return postgres.is_postgres(location)

    @classmethod
    def open(cls, location: str, config: StoreConfig) -> Self:
        if not postgres.is_postgres(location):
            raise StoreError(f"{without_password(location)} is not a postgresql:// URL.")
        if config.kind is None and kind_in(location, config) != "pgvector":
            raise StoreError(f"{without_password(location)} holds no Mem0 table.")
        key = f"pgvector {postgres.database_key(location)}"
        return cls(location, config, key=key, home=None)

    def version(self) -> object:
        with explained(self.location), postgres.connect(self.location) as database:
            return [database.table_version(table) for table in _Tables(database).collections()]

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        with postgres.connect(self.location) as database:
            yield _Tables(database)

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        with postgres.connect(self.location, write=True) as database:
            yield _Tables(database, lock="FOR UPDATE")


def kind_in(url: str, config: StoreConfig) -> str:
    """Which store a PostgreSQL database holds: "pgvector" or "langgraph"."""
    with explained(url), postgres.connect(url) as database:
        mem0 = _Tables(database).collections()
        langgraph = "store" in database.tables_with("prefix", "key", "value")
    if mem0 and (not langgraph or config.collection in mem0):
        return "pgvector"
    if langgraph and (not mem0 or config.collection):
        return "langgraph"
    if langgraph:
        raise StoreError(
            f"{without_password(url)} holds both a LangGraph store and Mem0 tables. "
            "Choose one with --kind langgraph or --kind pgvector."
        )
    raise StoreError(
        f"{without_password(url)} has no LangGraph store and no Mem0 table on its search path. "
        "For another schema, add ?options=-csearch_path%3DNAME,public to the URL."
    )


class _Tables(Writer):
    atomic = True

    def __init__(self, database: postgres.Postgres, lock: str = "") -> None:
        self._database = database
        self._lock = lock

    def collections(self) -> list[str]:
        return self._database.tables_with("id uuid", "vector", "payload jsonb")

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        rows = self._select(collection, "ORDER BY t.id LIMIT $1", page_rows)
        while rows:
            yield rows
            after = "WHERE t.id > $2 ORDER BY t.id LIMIT $1"
            rows = self._select(collection, after, page_rows, rows[-1].key)

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        ids = [key for key in keys if is_uuid(key)]
        return self._select(collection, f"WHERE t.id = ANY($1::uuid[]) {self._lock}", ids)

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        self._database.refuse_cascades(collection)
        found = self._database.run(
            """SELECT id::text, payload::text, (to_jsonb(t) - 'payload')::text
               FROM {} t WHERE id = ANY($1::uuid[])""",
            [collection],
            [list(keys)],
        )
        return [Dump(key, payload.encode(), columns) for key, payload, columns in found]

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        for batch in batches(dumps, _INSERT_ROWS):
            rows = [postgres.with_column(dump.rest, "payload", dump.payload) for dump in batch]
            with postgres.conflicts_as_changes():
                self._database.insert_json(collection, rows)

    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        changes = [msgspec.structs.asdict(patch) | {"id": key} for key, patch in patches.items()]
        self._database.run(
            """UPDATE {} t SET payload = (t.payload - p.remove) || p.assign
               FROM jsonb_to_recordset($1::jsonb) p(id uuid, assign jsonb, remove text[])
               WHERE t.id = p.id""",
            [collection],
            [json.dumps(changes)],
        )

    def delete(self, collection: str, keys: Sequence[str]) -> None:
        self._database.run("DELETE FROM {} WHERE id = ANY($1::uuid[])", [collection], [list(keys)])

    def commit(self) -> None:
        self._database.commit()

    def _select(self, table: str, clause: str, *values: object) -> list[Row]:
        select = f"SELECT t.id::text, t.payload::text FROM {{}} t {clause}"
        found = self._database.run(select, [table], values).fetchall()
        return [Row(key, decode_payload(payload)) for key, payload in found]
