"""LangGraph's items as rows of one collection, whichever database they are in."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from memgc_core.stores.databases.payloads import decode_payload
from memgc_core.stores.databases.rows import PAGE_ROWS, Row, Writer, join_id, split_id
from memgc_core.times import parse_time

TABLE = "store"
VECTORS = "store_vectors"

_MINUTE_MS = 60_000

Item = Sequence[Any]
"""prefix, key, value, created_at, updated_at, expires_at, ttl_minutes"""


class Items(Writer):
    """A row's key joins the item's namespace and its key within it."""

    atomic = True

    def __init__(self, value: str, *, has_vectors: bool, has_ttl: bool) -> None:
        """`value` is the SQL for an item's JSON. Older stores lack the time to live columns."""
        self.has_vectors = has_vectors
        self.tables = [TABLE, VECTORS] if has_vectors else [TABLE]
        ttl = "expires_at, ttl_minutes" if has_ttl else "NULL, NULL"
        self.select = f"SELECT prefix, key, {value}, created_at, updated_at, {ttl} FROM store"

    def collections(self) -> list[str]:
        return [TABLE]

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        items = self.page(None, page_rows)
        while items:
            yield [to_row(item) for item in items]
            items = self.page((items[-1][0], items[-1][1]), page_rows)

    @abstractmethod
    def page(self, after: tuple[str, str] | None, size: int) -> list[Item]:
        """Items in primary key order. LangGraph's own order has ties, so its pages skip items."""


def primary_keys(keys: Sequence[str]) -> list[tuple[str, str]]:
    return [pair for key in keys if (pair := split_id(key))]


def to_row(item: Item) -> Row:
    prefix, key, value, created, updated, expires, ttl_minutes = item
    updated_at, expires_at = _time(updated), _time(expires)
    accessed_at = None
    if expires_at and updated_at and isinstance(ttl_minutes, int | float):
        # A read may restart the time to live. PostgreSQL rounds it to whole minutes.
        restarted = expires_at - round(ttl_minutes * _MINUTE_MS)
        accessed_at = restarted if restarted > updated_at + _MINUTE_MS else None
    payload = decode_payload(value)
    return Row(join_id(prefix, key), payload, _time(created), updated_at, accessed_at, expires_at)


def _time(value: object) -> int | None:
    with suppress(ValueError):
        return parse_time(value)
    return None
