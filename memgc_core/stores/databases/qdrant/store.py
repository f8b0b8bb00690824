"""Telling a Qdrant folder from a server, and opening either."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from memgc_core.errors import StoreError
from memgc_core.secrets.addresses import HIDDEN, password_of, without_password
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases import sqlite
from memgc_core.stores.databases.failures import explained
from memgc_core.stores.databases.qdrant.folder import META, POINTS, Snapshot, locked
from memgc_core.stores.databases.qdrant.points import Points, open_client
from memgc_core.stores.databases.rows import Reader, Writer
from memgc_core.stores.databases.store import DatabaseStore

_DEFAULT_PORT = 6333
_TIMEOUT_SECONDS = 60


class QdrantStore(DatabaseStore):
    """The `path` or `url` given to `QdrantClient`."""

    _snapshot: tuple[object, Snapshot] | None = None

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        if _is_url(location):
            return True
        with suppress(OSError, ValueError):
            meta = json.loads((Path(location).expanduser() / META).read_bytes())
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
                f"it has no {META} that lists collections."
            )
        return cls(location, config, key="qdrant", home=Path(location).expanduser().resolve())

    def version(self) -> object:
        if self.home is not None:
            return sqlite.file_versions([self.home / META, *sorted(self.home.glob(POINTS))])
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
            snapshot = self._snapshot = version, Snapshot(self.home)
        yield snapshot[1]

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        try:
            with self._server() if self.home is None else locked(self.home) as points:
                yield points
        finally:
            self.close()

    @contextmanager
    def _server(self) -> Iterator[Points]:
        parameters = dict(parse_qsl(urlsplit(self.location).query.replace("+", "%2B")))
        api_key = parameters.get("api_key") or parameters.get("api-key")
        with open_client(
            url=_server_address(self.location),
            api_key=os.environ.get("QDRANT_API_KEY") if api_key in (None, HIDDEN) else api_key,
            timeout=_TIMEOUT_SECONDS,
            check_compatibility=False,
        ) as client:
            yield Points(client)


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
