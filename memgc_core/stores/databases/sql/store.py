"""Opening a SQLite file or a PostgreSQL database as a store of tables."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar, Self

from memgc_core.errors import StoreError
from memgc_core.secrets.addresses import without_password
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases import postgres, sqlite
from memgc_core.stores.databases.failures import explained
from memgc_core.stores.databases.mem0 import ENTITIES_SUFFIX
from memgc_core.stores.databases.sql.connection import Connection
from memgc_core.stores.databases.sql.in_postgres import PostgresConnection
from memgc_core.stores.databases.sql.in_sqlite import SqliteConnection
from memgc_core.stores.databases.sql.rows import SqlTables
from memgc_core.stores.databases.tables.profiles import (
    LANGGRAPH,
    LANGGRAPH_TABLE,
    MEM0_TABLE,
    TableProfile,
    is_mem0,
)
from memgc_core.stores.databases.tables.store import TableStore


class SqlStore(TableStore):
    """A record's id is `table/key`, and each table is a scope of its own."""

    kind: ClassVar[str] = "table"
    only: ClassVar[TableProfile | None] = None
    """The one product whose tables this kind of store sees."""

    def __init__(self, location: str, config: StoreConfig) -> None:
        self._file = None if postgres.is_postgres(location) else _path(location)
        if self._file and not self._file.is_file():
            raise StoreError(f"{without_password(location)} is not a file or a postgresql:// URL.")
        place = self._file.name if self._file else postgres.database_key(location)
        home = self._file and self._file.parent
        super().__init__(location, config, key=f"{self.kind} {place}", home=home)

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        # Asked after the products with a kind of their own. Reading says what a database lacks.
        return postgres.is_postgres(location) or is_sqlite(location)

    @classmethod
    def open(cls, location: str, config: StoreConfig) -> Self:
        return cls(location, config)

    def version(self) -> object:
        if self._file:
            return sqlite.file_versions([self._file])
        with explained(self.location), connect(self.location) as connection:
            tables = self.tables_in(connection)
            # Every insert and update gives its row a new xmin.
            query = "SELECT count(*), sum(xmin::text::bigint) FROM "
            return [connection.run(query + tables.tables[name].table.sql) for name in tables.chosen]

    @contextmanager
    def reader(self) -> Iterator[SqlTables]:
        with connect(self.location) as connection:
            yield self.tables_in(connection)

    @contextmanager
    def writer(self) -> Iterator[SqlTables]:
        if self._file:
            with closing(sqlite.connect(self._file)) as connection:
                yield self.tables_in(_begin(connection, self._file))
        else:
            with postgres.connect(self.location, write=True) as connection:
                yield self.tables_in(PostgresConnection(connection))

    def tables_in(self, connection: Connection) -> SqlTables:
        return SqlTables(connection, self.config, self.only)


@contextmanager
def connect(location: str) -> Iterator[Connection]:
    """A connection that only reads."""
    if postgres.is_postgres(location):
        with postgres.connect(location) as connection:
            yield PostgresConnection(connection)
    else:
        with sqlite.read_only(_path(location)) as connection:
            yield SqliteConnection(connection)


def kind_in(location: str, config: StoreConfig) -> str:
    """Which kind of store a database is: "pgvector", "langgraph" or "table"."""
    with explained(location), connect(location) as connection:
        tables, mem0 = connection.tables, mem0_tables(connection)
    store, wanted = tables.get(LANGGRAPH_TABLE), config.collection
    has_langgraph = store is not None and LANGGRAPH.marks <= store.columns.keys()
    if wanted in mem0:
        return "pgvector"
    if wanted is not None:
        is_table = any(wanted in (name, name.partition(".")[2]) for name in tables)
        if has_langgraph and (not is_table or wanted == LANGGRAPH_TABLE):
            return "langgraph"
        return "pgvector" if mem0 and not is_table else "table"
    if has_langgraph and mem0:
        raise StoreError(
            f"{without_password(location)} holds both a LangGraph store and Mem0 tables. "
            "Choose one with --kind langgraph or --kind pgvector."
        )
    return "langgraph" if has_langgraph else "pgvector" if mem0 else "table"


def mem0_tables(connection: Connection) -> list[str]:
    """Those on PostgreSQL's search path, where a table's name is given without its schema."""
    return [
        name
        for name, table in connection.tables.items()
        if isinstance(connection, PostgresConnection) and is_mem0(table)
        if table.sql.endswith(f".{sqlite.quoted(name)}")
    ]


def is_sqlite(location: str) -> bool:
    if not (file := _path(location)).is_file() or not file.stat().st_size:
        return False
    try:
        with sqlite.read_only(file):
            return True
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname != "SQLITE_NOTADB":
            raise StoreError(f"Cannot read {location}: {error}.") from None
    return False


def _begin(connection: sqlite3.Connection, file: Path) -> SqliteConnection:
    """Mem0's Node package keeps its entities in a second file, which joins the same transaction."""
    has_mem0 = MEM0_TABLE in sqlite.table_names(connection)
    # Mem0 names that file by replacing a final ".db", so without one it is the first file.
    entities = file.with_stem(file.stem + ENTITIES_SUFFIX) if file.suffix == ".db" else file
    schema = "main" if entities == file else "entities"
    if has_mem0 and entities != file and entities.is_file():
        connection.execute("ATTACH ? AS entities", [f"{entities.as_uri()}?mode=rw"])
    connection.execute("BEGIN IMMEDIATE")
    tables = SqliteConnection(connection)
    if has_mem0 and entities.is_file():
        tables.add_attached(MEM0_TABLE + ENTITIES_SUFFIX, schema, MEM0_TABLE)
    return tables


def _path(location: str) -> Path:
    return Path(location.removeprefix("sqlite:///")).expanduser().resolve()
