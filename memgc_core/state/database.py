"""The state file: where it is, how it is opened, and the lock that puts commits in a row."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from pathlib import Path
from typing import Any, Self

import msgspec

from memgc_core.errors import StateError
from memgc_core.state.project import STATE_FILE, STATE_FOLDER
from memgc_core.state.schema import SCHEMA, migrate, version_of
from memgc_core.stores.base import Store

_WAIT_SECONDS = 120


class Database:
    """One store's share of a state file. Nothing is created until something is written."""

    def __init__(self, store: Store, state_dir: str | os.PathLike[str] | None) -> None:
        self.store = store.key
        if state_dir is not None:
            self.folder = Path(state_dir).expanduser().absolute()
        elif store.home is not None:
            self.folder = store.home / STATE_FOLDER
        else:
            from platformdirs import user_data_path

            self.folder = user_data_path("memgc")
        if store.home is not None and self.folder != store.home / STATE_FOLDER:
            # A key need only be unique within its home, and this folder may serve many homes.
            self.store = f"{store.home.resolve()}|{store.key}"
        # A file name need not be valid Unicode, and SQLite takes nothing else.
        self.store, self.part = (
            name.encode(errors="backslashreplace").decode()
            for name in (self.store, f"{self.store}#{store.part}")
        )

    @property
    def path(self) -> Path:
        return self.folder / STATE_FILE

    def in_folder(self, folder: Path) -> Self:
        """The state file in another folder."""
        other = copy(self)
        other.folder = folder
        return other

    def parts_of(self, store: str) -> list[Self]:
        """This file as it is opened for each part of a store that has commits."""
        sql = "SELECT DISTINCT part FROM commits WHERE instr(part, ?) = 1 ORDER BY 1"
        opened = []
        for (part,) in self.query(sql, f"{store}#"):
            opened.append(other := copy(self))
            other.store, other.part = store, part
        return opened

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
                migrate(connection)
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
            version_of(connection)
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
            mine = "*" if self.folder.name == STATE_FOLDER else "state.sqlite3*\ncommit.lock"
            ignore.write_text(f"{mine}\n", "utf-8")
        # Built aside and moved in whole, so that an empty state file always means damage.
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            fresh = Path(scratch, "new")
            fresh.touch(mode=0o600)
            with closing(sqlite3.connect(fresh)) as connection:
                connection.executescript(f"BEGIN; {SCHEMA} COMMIT;")
            from filelock import FileLock

            with FileLock(self.folder / "commit.lock", timeout=_WAIT_SECONDS, mode=0o600):
                if not self.exists():
                    fresh.rename(self.path)
