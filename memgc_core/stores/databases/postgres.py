"""A PostgreSQL database's address, and a connection to it."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import parse_qsl, unquote

from memgc_core.errors import StoreError
from memgc_core.secrets.addresses import HIDDEN, password_of, without_password
from memgc_core.stores.databases.clients import import_client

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


@contextmanager
def connect(url: str, *, write: bool = False) -> Iterator[Any]:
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
            connection.execute("SET LOCAL DateStyle = ISO")
            # So that a row which breaks one is found before the journal is written.
            connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
        yield connection
