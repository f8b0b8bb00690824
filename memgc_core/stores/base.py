"""The contract between memgc and a store.

A write has three steps, so that the journal can be made durable between the last two:
`fetch` the live records, `prepare` the changes, `apply` them.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar, Self

import msgspec

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord, Problem
from memgc_core.settings import StoreConfig


class LoadLimit(msgspec.Struct, frozen=True):
    """A file that is longer than its agent takes."""

    file: str
    id: str
    """The record to report it on: the first that the agent leaves out, if there is one."""
    reason: str
    """What the agent does with the file, and how much must go to make room."""


class Repair(msgspec.Struct, frozen=True):
    """A reference between the store's own parts that is dead or missing, and how to mend it."""

    id: str
    reason: str
    replacement: str | None = None
    """The text to edit the record with, by `MemoryRecord.edited`. With none, the record goes."""


class Page(msgspec.Struct, frozen=True):
    """Part of a store, or all of a small one."""

    records: list[MemoryRecord]
    problems: list[Problem] = []
    overflows: list[LoadLimit] = []
    named: frozenset[str] = frozenset()
    """The ids of records that something else in the store points at, such as an edge."""
    repairs: list[Repair] = []


class Removed(msgspec.Struct, frozen=True):
    """A removed record, with the bytes that `prepare` saved to put it back whole."""

    record: MemoryRecord
    saved: bytes


class Changes(msgspec.Struct, frozen=True):
    """One write. Ids are those of the records fetched in the same transaction."""

    update: list[MemoryRecord] = []
    """New versions of live records. Only the attributes that differ are written."""
    delete: list[str] = []
    restore: list[Removed] = []
    reverts: bytes | None = None
    """The receipt of the write that these changes wholly undo, so it can be undone to the byte."""


class Prepared(msgspec.Struct, frozen=True):
    """What the journal must hold before the changes are applied."""

    saved: dict[str, bytes] = {}
    """For each deleted id, all that the store needs to restore it: vectors, side rows, position."""
    refused: dict[str, str] = {}
    """Restores and deletes that will not happen, with the reason: "its id is in use again"."""
    renamed: dict[str, str] = {}
    """The ids that updated and restored records will have afterwards, where they differ."""
    receipt: bytes | None = None
    notes: list[str] = []
    """Side effects that a person should hear of: "notes.md still links to it"."""


class Preview(msgspec.Struct, frozen=True):
    """What a write would do. `refused` and `notes` are as in `Prepared`."""

    diff: str
    """A unified diff of the files. A store gives their raw text, and a review masks it."""
    refused: dict[str, str] = {}
    notes: list[str] = []


class Transaction(ABC):
    """Exclusive access for one write. Leaving it without `apply` changes nothing."""

    @abstractmethod
    def fetch(self, ids: Collection[str]) -> dict[str, MemoryRecord]:
        """The live records with these ids, equal to what `read` gives. Missing ids are left out."""

    @abstractmethod
    def prepare(self, changes: Changes) -> Prepared:
        """Work out the write without making it."""

    @abstractmethod
    def apply(self) -> None:
        """Make the prepared write durable: atomically, or else updates, restores, then deletes.

        Raises `StoreChangedError` if nothing was written because another program wrote first.
        """

    def recover(self, receipt: bytes) -> bool | None:
        """After a crash, tell whether the write with this receipt landed; `None` if unsure.

        A store whose records span several files or rows also mends a half-written one here.
        """
        return None


class Store(ABC):
    """A memory store. Opening and reading one changes and creates nothing.

    Every method raises `StoreError`, with a message that names the store and the cause.
    """

    paged: ClassVar[bool] = False
    """Whether `read` and `fetch` work without holding the whole store in memory."""

    name: str
    """For people. Never holds a password."""
    key: str
    """Tells this store from others in the same state folder. Never holds a password."""
    part: str = ""
    """The part that was opened. Parts have their own commits, but share pins and rejections."""
    home: Path | None
    """The folder in which `.memgc/` goes; `None` for a server."""
    writable: frozenset[str]
    """The `MemoryRecord` attributes that an update can change. Valid once the store was read.

    It has "content" only if an edit leaves no stale vector, and "metadata" if a pin can be written.
    """

    refusal: str = ""
    """The error that any commit would end in, if it can only be read. Valid once it was read."""

    def require_writable(self) -> None:
        """For a dry run or a preview, which must not promise what a commit would refuse."""
        if self.refusal:
            raise StoreError(self.refusal)

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        """Whether this path or URL looks like this kind of store. Imports no client for a path."""
        return False

    @classmethod
    def open(cls, location: str, config: StoreConfig) -> Self:
        raise NotImplementedError

    @abstractmethod
    def read(self) -> Iterator[Page]:
        """Every record, each with an id that is unique in the store."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[Transaction]:
        """Begin a write, taking whatever lock the store's owner respects."""

    def fetch(self, ids: Collection[str]) -> dict[str, MemoryRecord]:
        """Some records by id, without a lock."""
        wanted = set(ids)
        return {r.id: r for page in self.read() for r in page.records if r.id in wanted}

    def preview(self, changes: Changes) -> Preview | None:
        """What these changes would do, with no lock and no write; `None` if it has no files."""
        return None

    def version(self) -> object:
        """A cheap token that differs once the store has changed; `None` if there is none."""
        return None

    def close(self) -> None:  # noqa: B027
        """Let go of connections and scratch copies. The store opens them again on next use."""
