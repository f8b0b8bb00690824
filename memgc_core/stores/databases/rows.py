"""What each database provides: keyed JSON rows in named collections."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgspec

PAGE_ROWS = 4000

Payload = dict[str, Any]

_T = TypeVar("_T")


class Row(msgspec.Struct, frozen=True, gc=False):
    """A row without its vectors. The times are the database's own columns, in Unix ms."""

    key: str
    payload: Payload
    created_at: int | None = None
    updated_at: int | None = None
    accessed_at: int | None = None
    expires_at: int | None = None


class Dump(msgspec.Struct, frozen=True):
    """A row with all that it takes to insert it again. Journals hold these for good."""

    key: str
    payload: bytes
    """JSON, which unlike MessagePack holds integers of any size."""
    rest: Any
    """Vectors, other columns and side rows, in the database's own terms."""


class Patch(msgspec.Struct, frozen=True):
    """A change to some top-level fields of a payload."""

    assign: Payload = {}
    remove: list[str] = []

    def applied_to(self, payload: Payload) -> Payload:
        return {k: v for k, v in (payload | self.assign).items() if k not in self.remove}


class Reader(ABC):
    """An open database."""

    @abstractmethod
    def collections(self) -> list[str]:
        """The collections or tables that could hold memories."""

    @abstractmethod
    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        """Every row once. No lock is held between pages, so the agent can go on writing."""

    @abstractmethod
    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        """The rows that exist among these."""


class Writer(Reader):
    """A database that is open for one write."""

    atomic = False
    """Whether `get` locks its rows, and nothing is written unless `commit` is called."""

    @abstractmethod
    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]: ...

    @abstractmethod
    def insert(self, collection: str, dumps: Sequence[Dump]) -> None: ...

    @abstractmethod
    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        """Change payloads, leaving vectors, times and time to live as they are."""

    @abstractmethod
    def delete(self, collection: str, keys: Sequence[str]) -> None: ...

    def backdate(self, collection: str, created: dict[str, int]) -> None:
        """Set `Row.created_at`, in a database whose `insert` always stamps the present."""

    def check_exclusive(self) -> None:
        """Raise `StoreError` if another program could be harmed by a write now."""

    def commit(self) -> None:
        """Make the writes durable, in a database where each is not already."""


def batches(items: Sequence[_T], size: int) -> Iterator[Sequence[_T]]:
    for start in range(0, len(items), size):
        yield items[start : start + size]


def join_id(group: str, key: str) -> str:
    """One id for a key within a collection or namespace. Any characters may be in either."""
    return f"{group.replace('%', '%25').replace('/', '%2F')}/{key}"


def split_id(joined: str) -> tuple[str, str] | None:
    group, slash, key = joined.partition("/")
    return (group.replace("%2F", "/").replace("%25", "%"), key) if slash else None
