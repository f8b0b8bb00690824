"""What the stores in PostgreSQL share: the address, the connection and exact copies of rows."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import parse_qsl, unquote

from memgc_core.errors import StoreChangedError, StoreError
from memgc_core.stores.databases.clients import import_client
from memgc_core.stores.databases.urls import HIDDEN, password_of, without_password

_SCHEMES = {"postgres", "postgresql"}
_CONNECT_SECONDS = 10
# The parameters that choose which data a connection sees, with libpq's variables for them.
_PLACE = {
    "host": "PGHOST",
    "port": "PGPORT",
    "dbname": "PGDATABASE",
    "service": "PGSERVICE",
    "options": "PGOPTIONS",
}


def is_postgres(location: str) -> bool:
    """Also true of SQLAlchemy's spelling, `postgresql+psycopg://`."""
    scheme, separator, _ = location.partition("://")
    return bool(separator) and scheme.lower().partition("+")[0] in _SCHEMES


def database_key(url: str) -> str:
    """The same for every user, password and spelling with which one database is reached."""
    address, _, query = without_password(url).partition("://")[2].partition("?")
    login, _, place = address.rpartition("@")
    server, _, database = place.partition("/")
    host, _, port = (
        server.rpartition(":") if server.rpartition(":")[2].isdigit() else (server, "", "")
    )
    given = {"host": unquote(host), "port": port, "dbname": unquote(database)}
    given |= parse_qsl(query)
    parts = {name: given.get(name) or os.environ.get(variable) for name, variable in _PLACE.items()}
    parts["port"] = parts["port"] or "5432"
    parts["dbname"] = parts["dbname"] or given.get("user") or unquote(login.partition(":")[0])
    return "postgresql " + " ".join(f"{name}={value}" for name, value in parts.items() if value)


class Postgres:
    """One connection. Statements mark each table or column name with `{}`."""

    def __init__(self, connection: Any, sql: Any) -> None:
        self._connection = connection
        self._sql = sql

    def run(self, statement: str, names: Sequence[str] = (), values: Sequence[Any] = ()) -> Any:
        query = self._sql.SQL(statement).format(*map(self._sql.Identifier, names))
        return self._connection.execute(query, values)

    def commit(self) -> None:
        self._connection.commit()

    def tables_with(self, *columns: str) -> list[str]:
        """The tables on the search path that have all these columns, each "name" or "name type"."""
        found = self.run(
            """SELECT relname FROM pg_class JOIN pg_attribute ON attrelid = oid
               WHERE relkind IN ('r', 'p') AND NOT relispartition AND pg_table_is_visible(oid)
                 AND ARRAY[attname::text, attname || ' ' || atttypid::regtype] && $1::text[]
               GROUP BY relname HAVING count(*) = $2 ORDER BY relname""",
            values=(list(columns), len(columns)),
        )
        return [name for (name,) in found]

    def table_version(self, table: str) -> object:
        # Every insert and update gives its row a new xmin.
        return self.run("SELECT count(*), sum(xmin::text::bigint) FROM {}", [table]).fetchone()

    def insert_json(self, table: str, rows: Sequence[str]) -> None:
        """Insert rows that were saved with `to_jsonb`, whatever columns the table has."""
        found = self.run(
            """SELECT attname FROM pg_attribute WHERE attrelid = quote_ident($1)::regclass
               AND attname = ANY($2::text[]) AND attgenerated = ''""",
            values=(table, sorted({column for row in rows for column in json.loads(row)})),
        )
        columns = [name for (name,) in found]
        marks = ", ".join("{}" for _ in columns)
        self.run(
            f"""INSERT INTO {{}} ({marks}) OVERRIDING SYSTEM VALUE
                SELECT {marks} FROM jsonb_populate_recordset(NULL::{{}}, $1::jsonb)""",
            [table, *columns, *columns, table],
            [f"[{','.join(rows)}]"],
        )

    def refuse_cascades(self, table: str, known: str = "") -> None:
        """Deleting must not reach rows that undo could not bring back."""
        found = self.run(
            """SELECT relname FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
               WHERE confrelid = quote_ident($1)::regclass AND confdeltype IN ('c', 'n', 'd')
                 AND relname <> $2""",
            values=(table, known),
        ).fetchone()
        if found:
            raise StoreError(
                f"Deleting from {table} would also change the table {found[0]} through a foreign "
                "key, and memgc could not undo that. Nothing was changed."
            )


def with_column(row: str, column: str, value: bytes) -> str:
    """Add JSON to a row from `to_jsonb` as text, because parsing it would round its numbers."""
    return f'{{"{column}": {value.decode()}, {row[1:]}'


@contextmanager
def connect(url: str, *, write: bool = False) -> Iterator[Postgres]:
    """A connection that only reads, or one inside a transaction that closing rolls back."""
    if set(password_of(url)) & set("@/ "):
        # libpq would take part of the password for the host, and send it to a name server.
        raise StoreError(
            f"Cannot open {without_password(url)}: "
            'in a password, write "@" as %40, "/" as %2F and a space as %20.'
        )
    psycopg = import_client("psycopg", "postgres")
    parameters = psycopg.conninfo.conninfo_to_dict("postgresql://" + url.partition("://")[2])
    parameters = {"connect_timeout": _CONNECT_SECONDS, "application_name": "memgc"} | parameters
    parameters = {name: value for name, value in parameters.items() if value != HIDDEN}
    parameters["client_encoding"] = "utf8"
    # Raw cursors leave a "%" in a name alone; unprepared statements work through a pooler.
    opened = psycopg.connect(
        **parameters, autocommit=not write, cursor_factory=psycopg.RawCursor, prepare_threshold=None
    )
    with closing(opened) as connection:
        if write:
            connection.execute("SET LOCAL lock_timeout = '10s'")
            # Fewer digits would round the vectors that are saved for undo.
            connection.execute("SET LOCAL extra_float_digits = 3")
        yield Postgres(connection, psycopg.sql)


@contextmanager
def conflicts_as_changes() -> Iterator[None]:
    """An id taken at the last moment fails the whole transaction, which can then be retried."""
    errors = import_client("psycopg", "postgres").errors
    try:
        yield
    except errors.UniqueViolation:
        raise StoreChangedError("Another program took the id of a restored memory.") from None
