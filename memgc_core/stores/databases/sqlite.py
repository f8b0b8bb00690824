"""Reading another program's SQLite file without leaving a trace."""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_BUSY_SECONDS = 10


def connect(path: Path, options: str = "mode=rw") -> sqlite3.Connection:
    """Open a file that exists. Transactions are begun by hand."""
    uri = f"{path.absolute().as_uri()}?{options}"
    return sqlite3.connect(
        uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    with ExitStack() as stack:
        connection = stack.enter_context(closing(connect(path, _traceless_options(path))))
        connection.execute("PRAGMA query_only = ON")
        try:
            table_names(connection)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname not in _NEEDS_TO_WRITE or not path.exists():
                raise
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="memgc-")))
            for part in (path, _beside(path, "-journal"), _beside(path, "-wal")):
                if part.exists():
                    shutil.copyfile(part, scratch / part.name)
            connection = stack.enter_context(closing(connect(scratch / path.name)))
        yield connection


# A killed writer's journal must be rolled back, and a write-ahead log needs an index beside it.
_NEEDS_TO_WRITE = {"SQLITE_READONLY_ROLLBACK", "SQLITE_READONLY_DIRECTORY", "SQLITE_CANTOPEN"}


def table_names(connection: sqlite3.Connection) -> set[str]:
    found = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name for (name,) in found}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_versions(paths: Iterable[Path]) -> tuple[object, ...]:
    """A token for these files and their logs.

    It opens none of them: closing a file drops every lock that this process has on it.
    """
    versions: list[object] = []
    for path in paths:
        for part in (path, _beside(path, "-wal")):
            try:
                status = part.stat()
            except OSError:
                continue
            if status.st_size:
                versions.append((str(part), status.st_ino, status.st_size, status.st_mtime_ns))
    return tuple(versions)


def _traceless_options(path: Path) -> str:
    # Only a connection that may write removes the log files that opening a database in WAL mode
    # creates. But it would also fold in a log or journal that is already there.
    in_use = _beside(path, "-wal").exists() or _beside(path, "-journal").exists()
    return "mode=ro" if in_use or not os.access(path.parent, os.W_OK) else "mode=rw"


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)
