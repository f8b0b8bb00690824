"""Qdrant, with or without Mem0: a local folder or a server."""

import json
import os
import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from memgc_core.errors import StoreError
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases import sqlite
from memgc_core.stores.databases.clients import import_client
from memgc_core.stores.databases.failures import explained, in_use_error
from memgc_core.stores.databases.payloads import decode_payload, is_uuid
from memgc_core.stores.databases.rows import PAGE_ROWS, Dump, Patch, Reader, Row, Writer, batches
from memgc_core.stores.databases.store import DatabaseStore
from memgc_core.stores.databases.urls import HIDDEN, password_of, without_password

_META = "meta.json"
_POINTS = "collection/*/storage.sqlite"
_DEFAULT_PORT = 6333
_TIMEOUT_SECONDS = 60
# A server takes 32 MiB in one request, which a thousand large vectors would fill.
_BATCH = 100


class QdrantStore(DatabaseStore):
    """The `path` or `url` given to `QdrantClient`."""

    _snapshot: "tuple[object, _Snapshot] | None" = None

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        if _is_url(location):
            return True
        with suppress(OSError, ValueError):
            meta = json.loads((Path(location).expanduser() / _META).read_bytes())
            return isinstance(meta, dict) and meta.keys() >= {"collections", "aliases"}
        return False

    @classmethod
    def open(cls, location: str, config: StoreConfig) -> Self:
        if _is_url(location):
            with explained(location):
                return cls(location, config, key=f"qdrant {_server_address(location)}", home=None)
        if not cls.detect(location, config):
            raise StoreError(
                f"{without_password(location)} is not a Qdrant folder: "
                f"it has no {_META} that lists collections."
            )
        return cls(location, config, key="qdrant", home=Path(location).expanduser().resolve())

    def version(self) -> object:
        if self.home is not None:
            return sqlite.file_versions([self.home / _META, *sorted(self.home.glob(_POINTS))])
        # A server tells of nothing but counts, so an edit in place goes unnoticed here.
        with explained(self.location), self._server() as points:
            return [(name, points.count(name)) for name in points.collections()]

    def close(self) -> None:
        self._snapshot = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_snapshot": None}

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        if self.home is None:
            with self._server() as points:
                yield points
            return
        version, snapshot = self.version(), self._snapshot
        if snapshot is None or snapshot[0] != version:
            snapshot = self._snapshot = version, _Snapshot(self.home)
        yield snapshot[1]

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        try:
            with self._server() if self.home is None else _locked(self.home) as points:
                yield points
        finally:
            self.close()

    @contextmanager
    def _server(self) -> Iterator["_Points"]:
        parameters = dict(parse_qsl(urlsplit(self.location).query.replace("+", "%2B")))
        api_key = parameters.get("api_key") or parameters.get("api-key")
        with _client(
            url=_server_address(self.location),
            api_key=os.environ.get("QDRANT_API_KEY") if api_key in (None, HIDDEN) else api_key,
            timeout=_TIMEOUT_SECONDS,
            check_compatibility=False,
        ) as client:
            yield _Points(client, local=False)


class _Points(Writer):
    def __init__(self, client: Any, *, local: bool) -> None:
        self._client = client
        self._local = local
        self._models = import_client("qdrant_client.models", "qdrant")

    def collections(self) -> list[str]:
        return sorted(found.name for found in self._client.get_collections().collections)

    def count(self, collection: str) -> int:
        return int(self._client.count(collection).count)

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        # A local client sorts the whole collection for every page that it is asked for.
        limit = max(self.count(collection), 1) if self._local else page_rows
        offset = None
        while True:
            points, offset = self._client.scroll(collection, limit=limit, offset=offset)
            for page in batches(points, page_rows):
                yield [_to_row(point) for point in page]
            if offset is None:
                return

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        return [
            _to_row(point)
            for ids in batches(_point_ids(keys), PAGE_ROWS)
            for point in self._client.retrieve(collection, ids)
        ]

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        dumps = []
        for ids in batches(_point_ids(keys), _BATCH):
            for point in self._client.retrieve(collection, ids, with_vectors=True):
                if point.shard_key is not None:
                    raise StoreError(f"memgc cannot write to {collection}: it has custom shards.")
                vector = point.model_dump(include={"vector"})["vector"]
                dumps.append(Dump(str(point.id), json.dumps(point.payload).encode(), vector))
        return dumps

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        for batch in batches(dumps, _BATCH):
            ids = _point_ids([dump.key for dump in batch])
            points = [
                self._models.PointStruct(
                    id=point_id, vector=dump.rest or {}, payload=decode_payload(dump.payload)
                )
                for point_id, dump in zip(ids, batch, strict=True)
            ]
            self._client.upsert(collection, points)

    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        models, operations = self._models, []
        for key, patch in patches.items():
            points = _point_ids([key])
            if patch.assign:
                assign = models.SetPayload(payload=patch.assign, points=points)
                operations.append(models.SetPayloadOperation(set_payload=assign))
            if patch.remove:
                # Unquoted, a dot in a name would be a path.
                remove = models.DeletePayload(keys=[f'"{n}"' for n in patch.remove], points=points)
                operations.append(models.DeletePayloadOperation(delete_payload=remove))
        for batch in batches(operations, _BATCH):
            self._client.batch_update_points(collection, batch)

    def delete(self, collection: str, keys: Sequence[str]) -> None:
        for ids in batches(_point_ids(keys), PAGE_ROWS):
            self._client.delete(collection, ids)


class _Snapshot(Reader):
    """The payloads of a folder, read from a copy: a client needs the lock, and may write."""

    def __init__(self, folder: Path) -> None:
        with TemporaryDirectory(prefix="memgc-") as scratch:
            shutil.copyfile(folder / _META, Path(scratch, _META))
            for original in folder.glob(_POINTS):
                copy = Path(scratch, original.relative_to(folder))
                copy.parent.mkdir(parents=True)
                with (
                    sqlite.read_only(original) as source,
                    closing(sqlite.connect(copy, "mode=rwc")) as target,
                ):
                    target.execute("PRAGMA synchronous = OFF")
                    source.backup(target)
            with _client(path=scratch) as client:
                points = _Points(client, local=True)
                self._rows = {
                    name: {row.key: row for page in points.scan(name) for row in page}
                    for name in points.collections()
                }

    def collections(self) -> list[str]:
        return list(self._rows)

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        return map(list, batches(list(self._rows[collection].values()), page_rows))

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        rows = self._rows[collection]
        return [rows[key] for key in keys if key in rows]


@contextmanager
def _locked(folder: Path) -> Iterator[_Points]:
    if not (folder / _META).is_file():
        raise StoreError(f"{folder} is no longer a Qdrant folder: it has no {_META}.")
    # The client loads the whole folder, and may tidy it, before it finds the lock taken.
    portalocker = import_client("portalocker", "qdrant")
    with suppress(FileNotFoundError), (folder / ".lock").open("r+") as lock:
        try:
            portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.LockException:
            raise in_use_error(folder, "another Qdrant client") from None
        portalocker.unlock(lock)
    with _client(path=str(folder), force_disable_check_same_thread=True) as client:
        yield _Points(client, local=True)


def _client(**options: Any) -> "closing[Any]":
    qdrant = import_client("qdrant_client", "qdrant")
    # Advice for whoever set the store up, which would be printed over the screen of the app.
    warnings.filterwarnings("ignore", "Local mode is not recommended")
    return closing(qdrant.QdrantClient(**options))


def _is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def _server_address(url: str) -> str:
    if password_of(url):
        raise StoreError(
            f"Cannot open {without_password(url)}: Qdrant takes no password. "
            "Put its API key in the environment variable QDRANT_API_KEY."
        )
    parts = urlsplit(url)
    port = "" if parts.port else f":{_DEFAULT_PORT}"
    return f"{parts.scheme}://{parts.netloc.lower()}{port}{parts.path.rstrip('/')}"


def _to_row(point: Any) -> Row:
    return Row(str(point.id), point.payload or {})


def _point_ids(keys: Sequence[str]) -> list[int | str]:
    """The keys that could be the id of a point: whole numbers and UUIDs."""
    return [int(k) if k.isdecimal() else k for k in keys if k.isdecimal() or is_uuid(k)]
