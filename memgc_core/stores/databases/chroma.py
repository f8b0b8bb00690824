"""An embedded Chroma folder. It is read by SQL, because merely opening a client writes to it."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from uuid import UUID

import msgspec

from memgc_core.errors import StoreError
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases import sqlite
from memgc_core.stores.databases.clients import import_client
from memgc_core.stores.databases.failures import in_use_error
from memgc_core.stores.databases.halves import half_of_a_store
from memgc_core.stores.databases.payloads import DOCUMENT, URI, decode_payload
from memgc_core.stores.databases.rows import PAGE_ROWS, Dump, Patch, Reader, Row, Writer, batches
from memgc_core.stores.databases.store import DatabaseStore
from memgc_core.times import parse_time

_DATABASE = "chroma.sqlite3"
_DEFAULT_PLACE = ("default_tenant", "default_database")
_BATCH = 500


class ChromaStore(DatabaseStore):
    """The folder given to `chromadb.PersistentClient`."""

    home: Path
    # A row without a time of its own has the time of its insertion, which no update can move.
    changeable = DatabaseStore.changeable - {"created_at"}

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        return (_folder(location) / _DATABASE).is_file()

    @classmethod
    def open(cls, location: str, config: StoreConfig) -> Self:
        if not cls.detect(location, config):
            raise StoreError(f"{location} is not a Chroma folder: it has no {_DATABASE}.")
        return cls(location, config, key="chroma", home=_folder(location))

    def version(self) -> object:
        return sqlite.file_versions([self.home / _DATABASE])

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        with sqlite.read_only(self.home / _DATABASE) as connection:
            yield _Tables(connection, self.home)

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        with ExitStack() as stack:
            connection = stack.enter_context(closing(sqlite.connect(self.home / _DATABASE)))
            yield _Client(connection, self.home, stack)


class _Collection(msgspec.Struct, frozen=True):
    segment: str
    address: dict[str, Any]
    """The arguments that name it to the client."""


class _Tables(Reader):
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection = connection
        self._folder = folder
        self._has_lists = "embedding_metadata_array" in sqlite.table_names(connection)
        self._collections: dict[str, _Collection] = {}
        for name, uuid, segment, tenant, database in connection.execute(
            """SELECT c.name, c.id, s.id, d.tenant_id, d.name FROM collections c
               JOIN segments s ON s.collection = c.id AND s.scope = 'METADATA'
               JOIN databases d ON d.id = c.database_id ORDER BY 1"""
        ):
            full = name if (tenant, database) == _DEFAULT_PLACE else f"{tenant}:{database}:{name}"
            address = {"collection_id": UUID(uuid), "tenant": tenant, "database": database}
            self._collections[full] = _Collection(segment, address)
        self._refusal = half_of_a_store(self._collections, folder)

    def collections(self) -> list[str]:
        return list(self._collections)

    def refusal(self, collection: str) -> str:
        return self._refusal

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        after = ""
        while rows := self._select(
            collection, "> ? ORDER BY embedding_id LIMIT ?", after, page_rows
        ):
            if rows[-1].key <= after:  # A truncated file can give the same rows for ever.
                raise ValueError(f"the collection {collection} is damaged: it gives a row twice")
            yield rows
            after = rows[-1].key

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        return [
            row
            for batch in batches(keys, _BATCH)
            for row in self._select(collection, f"IN ({', '.join('?' * len(batch))})", *batch)
        ]

    def _select(self, collection: str, condition: str, *values: object) -> list[Row]:
        run = self._connection.execute
        run("BEGIN")  # So that a row and its fields are from the same moment.
        try:
            found = run(
                "SELECT id, embedding_id, created_at FROM embeddings "
                f"WHERE segment_id = ? AND embedding_id {condition}",
                (self._collections[collection].segment, *values),
            )
            rows = {number: Row(key, {}, parse_time(created)) for number, key, created in found}
            for number, field, value in self._fields("embedding_metadata", list(rows)):
                rows[number].payload[field] = value
            if self._has_lists:
                for number, field, value in self._fields("embedding_metadata_array", list(rows)):
                    rows[number].payload.setdefault(field, []).append(value)
        finally:
            run("COMMIT")
        return list(rows.values())

    def _fields(self, table: str, numbers: list[int]) -> Iterator[tuple[int, str, Any]]:
        for number, field, value, flag in self._connection.execute(
            f"""SELECT id, key, coalesce(string_value, int_value, float_value), bool_value
                FROM {table} WHERE id IN (SELECT value FROM json_each(?))
                ORDER BY id, key, rowid""",
            (json.dumps(numbers),),
        ):
            yield number, field, value if flag is None else bool(flag)


class _Client(_Tables, Writer):
    """Writes through the layer below `Collection`, whose methods build its embedding model."""

    def __init__(self, connection: sqlite3.Connection, folder: Path, stack: ExitStack) -> None:
        super().__init__(connection, folder)
        self._stack = stack
        self._caught_up: set[str] = set()

    @cached_property
    def _api(self) -> Any:
        """Opened on first use, so that a refused write leaves the folder's bytes as they were."""
        return self._stack.enter_context(closing(_open_client(self._folder)))._server

    def check_exclusive(self) -> None:
        _refuse_if_open_elsewhere(self._folder)

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        dumps = []
        for batch in batches(keys, _BATCH):
            found = self._api._get(ids=list(batch), include=["embeddings"], **self._at(collection))
            vectors = dict(zip(found["ids"], found["embeddings"], strict=True))
            dumps += [
                Dump(row.key, json.dumps(row.payload).encode(), [*map(float, vectors[row.key])])
                for row in self.get(collection, batch)
            ]
        return dumps

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        as_arrays = import_client("chromadb.api.types", "chroma").normalize_embeddings
        for batch in batches(dumps, _BATCH):
            payloads = [decode_payload(dump.payload) for dump in batch]
            documents = [payload.pop(DOCUMENT, None) for payload in payloads]
            uris = [payload.pop(URI, None) for payload in payloads]
            self._api._add(
                ids=[dump.key for dump in batch],
                embeddings=as_arrays([dump.rest for dump in batch]),
                documents=documents,
                uris=uris,
                metadatas=[payload or None for payload in payloads],
                **self._at(collection),
            )

    def backdate(self, collection: str, created: dict[str, int]) -> None:
        segment = self._collections[collection].segment
        self._connection.execute("BEGIN IMMEDIATE")
        self._connection.executemany(
            """UPDATE embeddings SET created_at = datetime(?, 'unixepoch')
               WHERE segment_id = ? AND embedding_id = ?""",
            [(ms // 1000, segment, key) for key, ms in created.items()],
        )
        self._connection.execute("COMMIT")

    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        for keys in batches(list(patches), _BATCH):
            changes = [patches[key].assign | dict.fromkeys(patches[key].remove) for key in keys]
            self._api._update(ids=list(keys), metadatas=changes, **self._at(collection))

    def delete(self, collection: str, keys: Sequence[str]) -> None:
        for batch in batches(keys, _BATCH):
            self._api._delete(ids=list(batch), **self._at(collection))

    def _select(self, collection: str, condition: str, *values: object) -> list[Row]:
        if collection not in self._caught_up and not self._refusal:
            # A killed client leaves writes in a log, which the next one replays on first use.
            self._api._get(limit=1, include=["embeddings"], **self._at(collection))
            self._caught_up.add(collection)
        return super()._select(collection, condition, *values)

    def _at(self, collection: str) -> dict[str, Any]:
        return self._collections[collection].address


def _open_client(folder: Path) -> Any:
    _refuse_if_open_elsewhere(folder)
    chromadb = import_client("chromadb", "chroma")
    settings = chromadb.Settings(
        _env_file=None,
        chroma_api_impl="chromadb.api.rust.RustBindingsAPI",
        anonymized_telemetry=False,
        # Upgrading the schema could lock the agent's older Chroma out of its own store.
        migrations="validate",
    )
    try:
        return chromadb.PersistentClient(folder, settings)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Chroma reports an old schema by a Rust panic.
        raise StoreError(
            f"Chroma {chromadb.__version__} cannot open {folder} as it is: {error}. "
            "Run memgc in a process of its own, with the version of chromadb that wrote it."
        ) from None


def _folder(location: str) -> Path:
    path = Path(location).expanduser().resolve()
    return path.parent if path.name == _DATABASE else path


def _refuse_if_open_elsewhere(folder: Path) -> None:
    """Chroma has no lock, and a client keeps serving its own copy of the index after our write."""
    import psutil

    database = os.path.normcase(folder / _DATABASE)
    for process in psutil.process_iter(["name", "open_files"]):
        paths = (os.path.normcase(file.path) for file in process.info["open_files"] or ())
        if process.pid != os.getpid() and database in paths:
            raise in_use_error(folder, f"{process.info['name']} (process {process.pid})")
