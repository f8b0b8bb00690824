"""A row's JSON payload as a record, and a changed record as a patch to that payload."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from memgc_core.records import MemoryRecord
from memgc_core.stores.databases import mem0
from memgc_core.stores.databases.rows import Patch, Payload, Row
from memgc_core.stores.mapping import Examples, Mapper, Profile, UnreadableError
from memgc_core.stores.mapping.names import suggest_text

# Chroma's own names for the two parts of a row that are not its metadata.
DOCUMENT = "chroma:document"
URI = "chroma:uri"

MERGED = ("created_at", "last_accessed_at", "access_count", "tags", "confidence")
"""The attributes that a survivor takes over, besides its other fields."""

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Payloads:
    """Maps a payload as Mem0's, Chroma's or a plain one, and adds what its row's columns say."""

    def __init__(self, chosen: Mapping[str, str], *, times_in_payload: bool = True) -> None:
        # A past expiry is pruned unattended, so only the product's own name for it counts.
        fields = {"id": "", "expires_at": "expires_at"}
        if not times_in_payload:
            fields |= {"created_at": "", "updated_at": ""}
        plain = Profile(fields=fields, reserved=(DOCUMENT, URI), lenient=True, flat_metadata=True)
        of_mem0 = replace(
            plain,
            fields=fields | {"content": mem0.TEXT, "expires_at": mem0.EXPIRY, "metadata": ""},
            ignored=mem0.BOOKKEEPING,
            reserved=(*plain.reserved, *mem0.OWN_FIELDS),
            parsers={} if "expires_at" in chosen else {"expires_at": mem0.expires_at},
        )
        self._plain, self._mem0 = Mapper(chosen, plain), Mapper(chosen, of_mem0)
        self._chroma = Mapper(chosen, replace(plain, fields=fields | {"content": DOCUMENT}))

    def record(self, row: Row, record_id: str, scope: str) -> MemoryRecord:
        """Raises `UnreadableError`."""
        mapper = self._mapper(row.payload)
        try:
            record = mapper.record(row.payload)
        except UnreadableError as error:
            if mapper.layout(row.payload).has_text:
                hint = f"Name another with --field {error.attribute}=NAME"
                raise UnreadableError(f"its field {error}. {hint}") from None
            hint = suggest_text([row.payload]).rstrip(".")
            raise UnreadableError(f"no text field is known. {hint}") from None
        record.id, record.scope = record_id, f"{scope}/{record.scope}" if record.scope else scope
        if row.columns:
            record.extra = record.extra | {
                f"column:{name}" if name in record.extra else name: value
                for name, value in row.columns.items()
            }
        record.created_at = record.created_at or row.created_at
        record.updated_at = record.updated_at or row.updated_at
        record.last_accessed_at = max(record.last_accessed_at or 0, row.accessed_at or 0) or None
        record.expires_at = row.expires_at or record.expires_at
        return record

    def examples(self, rows: Iterable[Row]) -> Examples:
        examples = Examples()
        for row in rows:
            examples.learn(self._mapper(row.payload).layout(row.payload), [row.payload])
        for name in (DOCUMENT, URI):
            examples.extra.pop(name, None)
        return examples

    def patch(
        self, payload: Payload, old: MemoryRecord, new: MemoryRecord, examples: Examples
    ) -> Patch:
        """What turns `old` into `new`."""
        new = replace(new, updated_at=old.updated_at, expires_at=old.expires_at)
        return difference(payload, self._mapper(payload).updated(payload, old, new, examples))

    def _mapper(self, payload: Payload) -> Mapper:
        if mem0.is_memory(payload):
            return self._mem0
        return self._chroma if DOCUMENT in payload else self._plain


class ColumnPayloads(Payloads):
    """Maps payloads that are the columns of one table."""

    def __init__(self, mapper: Mapper) -> None:
        self._columns = mapper

    def _mapper(self, payload: Payload) -> Mapper:
        return self._columns


def decode_payload(data: object) -> Payload:
    """A JSON object; anything else is a payload without fields."""
    if isinstance(data, str | bytes):
        for decode in (msgspec.json.decode, json.loads):  # Only the slower one reads NaN.
            with suppress(ValueError, RecursionError):
                payload = decode(data)
                return payload if isinstance(payload, dict) else {}
    return {}


def difference(old: Payload, new: Payload) -> Patch:
    assign = {k: v for k, v in new.items() if k not in old or not (old[k] is v or old[k] == v)}
    return Patch(assign, [name for name in old if name not in new])


def is_uuid(key: str) -> bool:
    return _UUID.fullmatch(key) is not None
