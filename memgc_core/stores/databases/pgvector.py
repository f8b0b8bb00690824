"""Mem0 on PostgreSQL with pgvector: a table of `id`, `vector` and `payload` for each collection."""

from contextlib import suppress
from typing import Self

from memgc_core.errors import StoreError
from memgc_core.records import Problem
from memgc_core.secrets.addresses import without_password
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases import postgres
from memgc_core.stores.databases.rows import Reader
from memgc_core.stores.databases.sql.connection import Connection
from memgc_core.stores.databases.sql.rows import SqlTables
from memgc_core.stores.databases.sql.store import SqlStore, kind_in, mem0_tables
from memgc_core.stores.databases.store import DatabaseStore
from memgc_core.stores.databases.tables.profiles import MEM0


class PgvectorStore(SqlStore):
    """Mem0's tables on the search path of the database at a `postgresql://` URL."""

    kind = "pgvector"

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        # Taking a URL that cannot be told lets `open` say what is wrong with it.
        with suppress(StoreError):
            return postgres.is_postgres(location) and kind_in(location, config) == cls.kind
        return True

    @classmethod
    def open(cls, location: str, config: StoreConfig) -> Self:
        if not postgres.is_postgres(location):
            raise StoreError(f"{without_password(location)} is not a postgresql:// URL.")
        if config.kind is None:
            kind_in(location, config)
        return cls(location, config)

    def tables_in(self, connection: Connection) -> SqlTables:
        tables = SqlTables(connection, self.config, MEM0)
        tables.tables = {name: tables.tables[name] for name in mem0_tables(connection)}
        return tables

    def choose_collections(self, database: Reader) -> tuple[list[str], list[Problem]]:
        """By their rows, as in other vector databases, since all have the same columns."""
        if not database.collections():
            raise StoreError(f"{self.name} has no Mem0 table on its search path.")
        return DatabaseStore.choose_collections(self, database)
