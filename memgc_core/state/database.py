"""The state file: where it is, its schema, and the lock that puts commits in a row."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from memgc_core.errors import StateError
from memgc_core.stores.base import Store

FORMAT_VERSION = 1

_WAIT_SECONDS = 120
_SCHEMA = f"""
CREATE TABLE commits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    part TEXT NOT NULL,
    number INTEGER,            -- NULL for an undo, whose row goes once it has landed
    kind TEXT NOT NULL,
    at INTEGER NOT NULL,
    status TEXT NOT NULL,      -- pending, done or undone
    health_before INTEGER,
    health_after INTEGER,
    receipt BLOB
);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    commit_id INTEGER NOT NULL,
    action TEXT NOT NULL,      -- remove, update or restore
    record_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    record BLOB NOT NULL,
    after BLOB,
    keeper_id TEXT,
    forgets TEXT,
    saved BLOB,
    reverts INTEGER,
    reverted INTEGER NOT NULL
);
CREATE INDEX entries_by_commit ON entries (commit_id, action, reverted);
CREATE INDEX entries_forgotten ON entries (forgets) WHERE forgets IS NOT NULL;
CREATE TABLE staged (
    part TEXT NOT NULL, key TEXT NOT NULL, store TEXT NOT NULL, verdict BLOB NOT NULL,
    PRIMARY KEY (part, key)
) WITHOUT ROWID;
CREATE TABLE settled (id INTEGER PRIMARY KEY, store TEXT NOT NULL, verdict BLOB NOT NULL);
CREATE TABLE recalls (
    store TEXT NOT NULL, memory TEXT NOT NULL, count INTEGER NOT NULL, last INTEGER NOT NULL,
    PRIMARY KEY (store, memory)
) WITHOUT ROWID;
CREATE TABLE pruned_scopes (
    part TEXT NOT NULL, scope TEXT NOT NULL, settings TEXT NOT NULL, pruned BLOB NOT NULL,
    PRIMARY KEY (part, scope)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
"""


class Database:
    """One store's share of a state file. Nothing is created until something is written."""

    def __init__(self, store: Store, state_dir: str | os.PathLike[str] | None) -> None:
        self.store = store.key
        if state_dir is not None:
            self.folder = Path(state_dir).expanduser().absolute()
        elif store.home is not None:
            self.folder = store.home / ".memgc"
        else:
            from platformdirs import user_data_path

            self.folder = user_data_path("memgc")
        if store.home is not None and self.folder != store.home / ".memgc":
            # A key need only be unique within its home, and this folder may serve many homes.
            self.store = f"{store.home.resolve()}|{store.key}"
        # A file name need not be valid Unicode, and SQLite takes nothing else.
        self.store, self.part = (
            name.encode(errors="backslashreplace").decode()
            for name in (self.store, f"{self.store}#{store.part}")
        )
        self.path = self.folder / "state.sqlite3"

    def query(self, sql: str, *values: object) -> list[Any]:
        with self.explaining("read"):
            if not self.exists():
                return []
            with closing(self._connect()) as connection:
                return connection.execute(sql, values).fetchall()

    def exists(self) -> bool:
        try:
            self.path.lstat()
        except FileNotFoundError:
            return False
        return True

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One durable transaction."""
        with self.explaining("write"):
            self._create()
            with closing(self._connect()) as connection, connection:
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute("BEGIN IMMEDIATE")
                yield connection

    def compact(self) -> None:
        with self.explaining("write"), closing(self._connect()) as connection:
            connection.execute("VACUUM")

    @contextmanager
    def lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / "commit.lock", timeout=_WAIT_SECONDS, mode=0o600)
        with self.explaining("write"):
            self._create()
            try:
                lock.acquire()
            except Timeout:
                raise StateError(f"Another memgc is still committing ({lock.lock_file}).") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def explaining(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StateError(
                f"Cannot {verb} the journal and decisions in {self.path}: {cause}."
            ) from error

    def _connect(self) -> sqlite3.Connection:
        # Not mode=ro: a reader may have to roll back what a killed writer left.
        uri = f"{self.path.absolute().as_uri()}?mode=rw"
        connection = sqlite3.connect(uri, uri=True, timeout=_WAIT_SECONDS, isolation_level=None)
        try:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version != FORMAT_VERSION:
                newer = version > FORMAT_VERSION
                cause = "a newer memgc wrote it" if newer else "it is empty or not memgc's"
                raise sqlite3.DatabaseError(cause)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _create(self) -> None:
        if self.exists():
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        ignore = self.folder / ".gitignore"
        if not ignore.exists():
            # A folder named with --state-dir may hold the user's own files too.
            mine = "*" if self.folder.name == ".memgc" else "state.sqlite3*\ncommit.lock"
            ignore.write_text(f"{mine}\n", "utf-8")
        # Built aside and moved in whole, so that an empty state file always means damage.
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            fresh = Path(scratch, "new")
            fresh.touch(mode=0o600)
            with closing(sqlite3.connect(fresh)) as connection:
                connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
            from filelock import FileLock

            with FileLock(self.folder / "commit.lock", timeout=_WAIT_SECONDS, mode=0o600):
                if not self.exists():
                    fresh.rename(self.path)
