"""LangGraph's store, which LangMem also uses, in SQLite or PostgreSQL."""

import re
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord, Problem
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases import postgres
from memgc_core.stores.databases.payloads import Payloads
from memgc_core.stores.databases.rows import Reader, Row, split_id
from memgc_core.stores.databases.sql.connection import Connection
from memgc_core.stores.databases.sql.rows import SqlTables
from memgc_core.stores.databases.sql.store import SqlStore, is_sqlite, kind_in
from memgc_core.stores.databases.tables.profiles import (
    LANGGRAPH,
    LANGGRAPH_TABLE,
    LANGGRAPH_VECTORS,
)
from memgc_core.times import parse_time

_MINUTE_MS = 60_000
# UUIDs, hashes, and counters such as "memory-7". A bare number may be a user's.
_MEANINGLESS_KEY = re.compile(
    r"((m|k|mem|memory|key|id|item|fact|note)[-_:]?)?"
    r"((?=.*[a-f])[0-9a-f]{16,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"|(m|k|mem|memory|key|fact|note)[-_:]?\d+",
    re.IGNORECASE,
)


def _take_times(values: dict[str, Any]) -> dict[str, int | None]:
    """Older stores lack the columns of a time to live."""
    times = {n: _time(values.pop(n, None)) for n in ("created_at", "updated_at", "expires_at")}
    updated, expires, minutes = (
        times["updated_at"],
        times["expires_at"],
        values.pop("ttl_minutes", 0),
    )
    if expires and updated and isinstance(minutes, int | float) and minutes:
        # A read may restart the time to live. PostgreSQL rounds it to whole minutes.
        restarted = expires - round(minutes * _MINUTE_MS)
        times["accessed_at"] = restarted if restarted > updated + _MINUTE_MS else None
    return times


class LangGraphStore(SqlStore):
    """The file of a `SqliteStore`, or the URL of a `PostgresStore`.

    A record's id is `namespace/key`, and its scope is the namespace.
    """

    kind = "langgraph"
    only = replace(LANGGRAPH, take_times=_take_times)

    def __init__(self, location: str, config: StoreConfig) -> None:
        super().__init__(location, config)
        self.payloads = Payloads(config.fields, times_in_payload=False)
        if self._file:
            self.key = self._file.name

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        if postgres.is_postgres(location):
            # `PgvectorStore` takes a URL that fails here, and says what is wrong with it.
            with suppress(StoreError):
                return kind_in(location, config) == cls.kind
            return False
        return is_sqlite(location) and kind_in(location, config) == cls.kind

    def tables_in(self, connection: Connection) -> SqlTables:
        # Here `--collection` names a namespace, and not the table.
        config = replace(self.config, collection=LANGGRAPH_TABLE)
        tables = SqlTables(connection, config, self.only)
        if LANGGRAPH_TABLE not in tables.tables:
            raise StoreError(f"{self.name} has no LangGraph store: its table `store` is missing.")
        # By default LangGraph embeds the whole value, so any change to it would outdate the vector.
        has_vectors = LANGGRAPH_VECTORS in connection.tables
        is_fixed = has_vectors or not tables.writable(LANGGRAPH_TABLE)
        editable = SqlStore.changeable - {"created_at"} | {"content"}
        self.changeable = frozenset() if is_fixed else editable
        return tables

    def inspect(self, database: Reader) -> None:
        self.writable = frozenset() if database.refusal(LANGGRAPH_TABLE) else self.changeable

    def payloads_of(self, collection: str) -> Payloads:
        return self.payloads

    def id_of(self, collection: str, key: str) -> str:
        return key

    def locate(self, record_id: str) -> tuple[str, str]:
        return LANGGRAPH_TABLE, record_id

    def record(self, collection: str, row: Row) -> MemoryRecord:
        namespace, key = _namespace_and_key(row)
        record = self.payloads.record(row, row.key, namespace)
        # Code asks for an item by a key like "home_address", so no other item can stand in for it.
        record.extra["store_key"] = "" if _MEANINGLESS_KEY.fullmatch(key) else key
        return record

    def choose_collections(self, database: Reader) -> tuple[list[str], list[Problem]]:
        wanted = self.config.collection
        rows = (row for page in database.scan(LANGGRAPH_TABLE) for row in page)
        if wanted is not None and not any(map(self.is_chosen, rows)):
            raise StoreError(f"{self.name} has nothing in or under the namespace {wanted!r}.")
        return [LANGGRAPH_TABLE], []

    def is_chosen(self, row: Row) -> bool:
        """`--collection` names a namespace, with all that lie under it."""
        wanted = self.config.collection
        return wanted is None or f"{_namespace_and_key(row)[0]}.".startswith(f"{wanted}.")


def _namespace_and_key(row: Row) -> tuple[str, str]:
    return split_id(row.key) or ("", row.key)


def _time(value: object) -> int | None:
    with suppress(ValueError):
        return parse_time(value)
    return None
