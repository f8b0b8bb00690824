"""What each database provides: keyed JSON rows in named collections."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeVar
from uuid import UUID

import msgspec

from memgc_core.records import digest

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
    columns: Payload | None = None
    """Other columns that a table has beside its JSON payload. They are compared, never written."""
    fault: str = ""
    """Why the row can be neither judged nor changed."""


class Dump(msgspec.Struct, frozen=True):
    """A row with all that it takes to insert it again. Journals hold these for good."""

    key: str
    payload: bytes
    """JSON, which unlike MessagePack holds integers of any size."""
    rest: Any
    """Vectors, other columns and side rows, in the database's own terms."""
    spelling: str = ""
    """The key as it was stored, where the client reports it in another form."""


class Patch(msgspec.Struct, frozen=True):
    """A change to some top-level fields of a payload."""

    assign: Payload = {}
    remove: list[str] = []

    def applied_to(self, payload: Payload) -> Payload:
        return {k: v for k, v in (payload | self.assign).items() if k not in self.remove}


class Rehearsal(msgspec.Struct, frozen=True):
    refused: dict[str, str] = {}
    """By key, why the database would not take a row back."""
    notes: list[str] = []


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

    def aliases(self) -> dict[str, str]:
        """The collection that each other name stands for."""
        return {}

    def named(self, collection: str) -> set[str]:
        """The keys of the rows that something else in the database points at."""
        return set()

    def refusal(self, collection: str) -> str:
        """Why memgc must not change this collection, or "" if it may."""
        return ""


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

    def fresh_copies(
        self, collection: str, dumps: Sequence[Dump], reserved: Collection[str]
    ) -> dict[str, Dump]:
        """By its old key, each row that can take another. Keys in `reserved` are not given out."""
        return {dump.key: Dump(fresh_key(dump), dump.payload, dump.rest) for dump in dumps}

    def rehearse(self, collection: str, dumps: Sequence[Dump]) -> Rehearsal:
        """What inserting these rows would do. Changes nothing."""
        return Rehearsal()

    def backdate(self, collection: str, created: dict[str, int]) -> None:
        """Set `Row.created_at`, in a database whose `insert` always stamps the present."""

    def check_exclusive(self) -> None:
        """Raise `StoreError` if another program could be harmed by a write now."""

    def commit(self) -> None:
        """Make the writes durable, in a database where each is not already."""


def fresh_key(dump: Dump) -> str:
    """A new number for a number, and otherwise a UUID.

    It comes from the row itself, so an undo that is run again after a crash makes no second copy.
    """
    number = int(digest(dump.key, dump.payload.hex(), size=16), 16)
    # 52 bits are a whole number in JavaScript too.
    return str(number % 2**52 if dump.key.isdecimal() else UUID(int=number, version=4))


def batches(items: Sequence[_T], size: int) -> Iterator[Sequence[_T]]:
    for start in range(0, len(items), size):
        yield items[start : start + size]


def join_id(group: str, key: str) -> str:
    """One id for a key within a collection or namespace. Any characters may be in either."""
    return f"{group.replace('%', '%25').replace('/', '%2F')}/{key}"


def split_id(joined: str) -> tuple[str, str] | None:
    group, slash, key = joined.partition("/")
    return (group.replace("%2F", "/").replace("%25", "%"), key) if slash else None
