"""Finding LangGraph's tables, and what its namespaces and keys mean for a record."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord, Problem
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases import postgres, sqlite
from memgc_core.stores.databases.failures import explained
from memgc_core.stores.databases.langgraph.in_postgres import PostgresItems
from memgc_core.stores.databases.langgraph.in_sqlite import SqliteItems, store_columns
from memgc_core.stores.databases.langgraph.items import TABLE, Items
from memgc_core.stores.databases.payloads import Payloads
from memgc_core.stores.databases.pgvector import kind_in
from memgc_core.stores.databases.rows import Reader, Row, split_id
from memgc_core.stores.databases.store import DatabaseStore
from memgc_core.stores.databases.urls import without_password

# UUIDs, hashes, and counters such as "memory-7". A bare number may be a user's.
_MEANINGLESS_KEY = re.compile(
    r"((m|k|mem|memory|key|id|item|fact|note)[-_:]?)?"
    r"((?=.*[a-f])[0-9a-f]{16,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"|(m|k|mem|memory|key|fact|note)[-_:]?\d+",
    re.IGNORECASE,
)


class LangGraphStore(DatabaseStore):
    """The file of a `SqliteStore`, or the URL of a `PostgresStore`.

    A record's id is `namespace/key`, and its scope is the namespace.
    """

    writable: frozenset[str] = frozenset()

    def __init__(self, location: str, config: StoreConfig, *, key: str, file: Path | None) -> None:
        super().__init__(location, config, key=key, home=file and file.parent)
        self.payloads = Payloads(config.fields, times_in_payload=False)
        self._file = file

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        if postgres.is_postgres(location):
            # `PgvectorStore` takes every other such URL, and says what is wrong with it.
            with suppress(StoreError):
                return kind_in(location, config) == "langgraph"
        elif (file := _file(location)).is_file():
            try:
                with sqlite.read_only(file) as connection:
                    return bool(store_columns(connection))
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname != "SQLITE_NOTADB":
                    raise StoreError(f"Cannot read {location}: {error}.") from None
        return False

    @classmethod
    def open(cls, location: str, config: StoreConfig) -> Self:
        if postgres.is_postgres(location):
            key = f"langgraph {postgres.database_key(location)}"
            return cls(location, config, key=key, file=None)
        if not (file := _file(location)).is_file():
            raise StoreError(f"{without_password(location)} is not a file or a postgresql:// URL.")
        return cls(location, config, key=file.name, file=file)

    def version(self) -> object:
        if self._file:
            return sqlite.file_versions([self._file])
        with explained(self.location), postgres.connect(self.location) as database:
            return database.table_version(TABLE)

    @contextmanager
    def reader(self) -> Iterator[Items]:
        if self._file:
            with sqlite.read_only(self._file) as connection:
                yield self._noting_writable(SqliteItems(connection, self.name))
        else:
            with postgres.connect(self.location) as database:
                yield self._noting_writable(PostgresItems(database, self.name))

    @contextmanager
    def writer(self) -> Iterator[Items]:
        if self._file:
            with closing(sqlite.connect(self._file)) as connection:
                connection.execute("BEGIN IMMEDIATE")
                yield self._noting_writable(SqliteItems(connection, self.name))
        else:
            with postgres.connect(self.location, write=True) as database:
                yield self._noting_writable(PostgresItems(database, self.name, "FOR UPDATE"))

    def id_of(self, collection: str, key: str) -> str:
        return key

    def locate(self, record_id: str) -> tuple[str, str]:
        return TABLE, record_id

    def record(self, collection: str, row: Row) -> MemoryRecord:
        namespace, key = _namespace_and_key(row)
        record = self.payloads.record(row, row.key, namespace)
        # Code asks for an item by a key like "home_address", so no other item can stand in for it.
        record.extra["store_key"] = "" if _MEANINGLESS_KEY.fullmatch(key) else key
        return record

    def choose_collections(self, database: Reader) -> tuple[list[str], list[Problem]]:
        wanted = self.config.collection
        rows = (row for page in database.scan(TABLE) for row in page)
        if wanted is not None and not any(map(self.is_chosen, rows)):
            raise StoreError(f"{self.name} has nothing in or under the namespace {wanted!r}.")
        return [TABLE], []

    def is_chosen(self, row: Row) -> bool:
        """`--collection` names a namespace, with all that lie under it."""
        wanted = self.config.collection
        return wanted is None or f"{_namespace_and_key(row)[0]}.".startswith(f"{wanted}.")

    def _noting_writable(self, items: Items) -> Items:
        # By default LangGraph embeds the whole value, so any change to it would outdate the vector.
        editable = DatabaseStore.writable - {"created_at"} | {"content"}
        self.writable = frozenset() if items.has_vectors else editable
        return items


def _file(location: str) -> Path:
    return Path(location.removeprefix("sqlite:///")).expanduser().resolve()


def _namespace_and_key(row: Row) -> tuple[str, str]:
    return split_id(row.key) or ("", row.key)
