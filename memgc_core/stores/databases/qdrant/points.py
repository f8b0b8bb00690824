"""Qdrant's points as rows, through its client and within a server's limits."""

import json
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

from memgc_core.errors import StoreError
from memgc_core.stores.databases.clients import import_client
from memgc_core.stores.databases.halves import half_of_a_store
from memgc_core.stores.databases.payloads import decode_payload, is_uuid
from memgc_core.stores.databases.rows import PAGE_ROWS, Dump, Patch, Row, Writer, batches

# A server takes 32 MiB in one request, which a thousand large vectors would fill.
_BATCH = 100
# Rate limits are by the minute, so this outlasts one even beside a busy agent.
_PATIENCE_SECONDS = 180
# The settings of strict mode that cap a request. One larger than a minute's rate never passes.
_READ_CAPS = ("max_query_limit", "read_rate_limit")
_WRITE_CAPS = ("upsert_max_batchsize", "write_rate_limit")


def open_client(**options: Any) -> "closing[Any]":
    qdrant = import_client("qdrant_client", "qdrant")
    # Advice for whoever set the store up, which would be printed over the screen of the app.
    warnings.filterwarnings("ignore", "Local mode is not recommended")
    return closing(qdrant.QdrantClient(**options))


class Points(Writer):
    def __init__(self, client: Any) -> None:
        self._client = client
        self._models = import_client("qdrant_client.models", "qdrant")
        self._errors = import_client("qdrant_client.common.client_exceptions", "qdrant")
        self._strict_modes: dict[str, Any] = {}

    def collections(self) -> list[str]:
        return self._collections

    def aliases(self) -> dict[str, str]:
        return {a.alias_name: a.collection_name for a in self._call("get_aliases").aliases}

    def refusal(self, collection: str) -> str:
        return half_of_a_store([collection])

    def count(self, collection: str) -> int:
        # Strict mode may forbid an exact count.
        return int(self._call("get_collection", collection).points_count or 0)

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        limit, offset = self._scroll_limit(collection, page_rows), None
        while True:
            points, offset = self._call("scroll", collection, limit=limit, offset=offset)
            for page in batches(points, page_rows):
                yield [_to_row(point) for point in page]
            if offset is None:
                return

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        return [
            _to_row(point)
            for ids in batches(_point_ids(keys), self._capped(collection, PAGE_ROWS, _READ_CAPS))
            for point in self._call("retrieve", collection, ids)
        ]

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        dumps = []
        for ids in batches(_point_ids(keys), self._capped(collection, _BATCH, _READ_CAPS)):
            for point in self._call("retrieve", collection, ids, with_vectors=True):
                if point.shard_key is not None:
                    raise StoreError(f"memgc cannot write to {collection}: it has custom shards.")
                vector = point.model_dump(include={"vector"})["vector"]
                dumps.append(Dump(str(point.id), json.dumps(point.payload).encode(), vector))
        return dumps

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        for batch in batches(dumps, self._capped(collection, _BATCH, _WRITE_CAPS)):
            ids = _point_ids([dump.key for dump in batch])
            points = [
                self._models.PointStruct(
                    id=point_id, vector=dump.rest or {}, payload=decode_payload(dump.payload)
                )
                for point_id, dump in zip(ids, batch, strict=True)
            ]
            self._call("upsert", collection, points)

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
        for batch in batches(operations, self._capped(collection, _BATCH, _WRITE_CAPS)):
            self._call("batch_update_points", collection, batch)

    def delete(self, collection: str, keys: Sequence[str]) -> None:
        for ids in batches(_point_ids(keys), self._capped(collection, PAGE_ROWS, _WRITE_CAPS)):
            self._call("delete", collection, ids)

    @cached_property
    def _collections(self) -> list[str]:
        return sorted(found.name for found in self._call("get_collections").collections)

    def _scroll_limit(self, collection: str, page_rows: int) -> int:
        return self._capped(collection, page_rows, _READ_CAPS)

    def _capped(self, collection: str, size: int, caps: tuple[str, ...]) -> int:
        if collection not in self._strict_modes:
            config = self._call("get_collection", collection).config
            self._strict_modes[collection] = config.strict_mode_config
        strict = self._strict_modes[collection]
        if strict is None or not strict.enabled:
            return size
        return min([size, *filter(None, (getattr(strict, cap) for cap in caps))])

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        """Waits as long as a 429 answer says. Every request that memgc makes is safe to repeat."""
        waited = 0
        while True:
            try:
                return getattr(self._client, method)(*arguments, **options)
            except self._errors.ResourceExhaustedResponse as busy:
                pause = max(busy.retry_after_s, 1)
                if (waited := waited + pause) > _PATIENCE_SECONDS:
                    raise
                time.sleep(pause)


def _to_row(point: Any) -> Row:
    return Row(str(point.id), point.payload or {})


def _point_ids(keys: Sequence[str]) -> list[int | str]:
    """The keys that could be the id of a point: whole numbers and UUIDs."""
    return [int(k) if k.isdecimal() else k for k in keys if k.isdecimal() or is_uuid(k)]
