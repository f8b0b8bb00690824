"""The models' answers, in the user's cache folder. A key is a hash, so no text is stored."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from memgc_core.errors import StateError

_WAIT_SECONDS = 30


def cache_folder() -> Path:
    return user_cache_path("memgc", appauthor=False)


def key_of(model: str, question: object) -> bytes:
    return hashlib.blake2b(json.dumps([model, question]).encode(), digest_size=16).digest()


def recall(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    """A cache that cannot be used only costs time, so here and in `remember` that is no error."""
    with suppress(OSError, sqlite3.Error), _opened() as database:
        query = "SELECT key, answer FROM answers WHERE key = ?"
        return dict(row for key in keys for row in database.execute(query, (key,)))
    return {}


def remember(answers: Mapping[bytes, bytes]) -> None:
    with suppress(OSError, sqlite3.Error), _opened() as database:
        database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", answers.items())


def clear_cache() -> None:
    """Erase the answers for every store, since a vector tells roughly what its text said."""
    if not _file().exists():
        return
    try:
        with _opened() as database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("DELETE FROM answers")
    except (OSError, sqlite3.Error) as error:
        if _file().exists():
            raise StateError(f"Cannot clear the models' cache {_file()}: {error}.") from error


def _file() -> Path:
    return cache_folder() / "answers.sqlite"


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    """One transaction. A damaged file is deleted, so that the next one starts afresh."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    _file().touch(0o600)
    try:
        with closing(sqlite3.connect(_file(), _WAIT_SECONDS)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer)")
            yield database
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            _file().unlink(missing_ok=True)
        raise
