"""The store and transaction that every file format shares."""

import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord, Problem
from memgc_core.secrets.addresses import without_password
from memgc_core.settings import StoreConfig
from memgc_core.stores.base import Changes, Page, Prepared, Preview, Store, Transaction
from memgc_core.stores.files.diff import unified_diff
from memgc_core.stores.files.journaled import FileReceipt, pack, unpack
from memgc_core.stores.files.text import Edit, TextFile, apply_edits, read_file
from memgc_core.stores.files.writing import (
    Rewrite,
    discard_staged,
    exclusive,
    file_version,
    replace_files,
    require_writable,
    rescue_lines,
)
from memgc_core.stores.mapping.names import IN_METADATA, Names

Files = dict[str, TextFile]
"""A store's files, by their path from its folder."""

_ILLEGIBLE = "its new text would not read as one memory in this file"


class Draft(msgspec.Struct):
    """A format's answer to some changes: what to do to which file."""

    edits: dict[str, list[Edit]] = {}
    created: Files = {}
    removed: list[str] = []
    keep_times: set[str] = set()
    saved: dict[str, bytes] = {}
    refused: dict[str, str] = {}
    renamed: dict[str, str] = {}
    """The fresh ids of restored records whose own are in use again."""
    notes: list[str] = []


class Snapshot(ABC):
    """A store's files, parsed at one moment."""

    page: Page
    writable: frozenset[str]
    refusal: str | None = None
    """Why these files are no store, if they could be parsed all the same."""
    write_refusal: str = ""
    """Why they can only be read."""

    def require_store(self) -> Self:
        if self.refusal:
            raise StoreError(self.refusal)
        return self

    @cached_property
    def by_id(self) -> dict[str, MemoryRecord]:
        records = self.page.records
        return dict(zip(map(attrgetter("id"), records), records, strict=True))

    @abstractmethod
    def draft(self, changes: Changes) -> Draft:
        """The edits that make these changes. Updated and deleted ids are known to exist."""


def explain_no_records(problems: list[Problem], names: Names) -> str:
    """One field in a form of its own is the usual reason why not a single record can be read."""
    first = problems[0]
    field = first.message.partition('":')[0].rpartition(".")[2].lstrip('"')
    optional = (*IN_METADATA, "id", "metadata")
    options = [f"--field {name}=" for name in optional if names.find(name, [field])]
    hint = f" To read the rest without that field, use {options[0]}" if options else ""
    return f"No record can be read. {first.where}: {first.message}.{hint}"


class FileStore(Store):
    """One text file, or several under one folder."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        config: StoreConfig = StoreConfig(),  # noqa: B008
    ) -> None:
        self.path = Path(path)
        self.config = config
        self.name = str(path)
        # A link and its target are one store, with one journal.
        target = self.path.resolve()
        self.folder = self.home = target if target.is_dir() else target.parent
        self.key = self.file_name = "." if target.is_dir() else target.name
        self.part = config.collection or ""
        self.writable = frozenset()

    @classmethod
    def open(cls, location: str, config: StoreConfig) -> Self:
        if not os.path.exists(location):  # noqa: PTH110  (Path.exists raises on a closed folder)
            raise StoreError(f"{without_password(location)} does not exist.")
        return cls(location, config)

    @abstractmethod
    def parse(self, files: Files) -> Snapshot:
        """Raises `StoreError` if the files are not of this format."""

    def paths(self) -> dict[str, Path]:
        """The files that make up the store now."""
        return {self.file_name: self.path}

    def path_of(self, name: str) -> Path:
        """Where the file that a journal names is, or would be."""
        return self.path

    def lock(self) -> AbstractContextManager[object]:
        return exclusive(self.folder)

    def read_files(self) -> Files:
        return {name: read_file(path) for name, path in self.paths().items()}

    def read(self) -> Iterator[Page]:
        # Returning, not yielding, frees the file's bytes before the caller starts its work.
        snapshot = self.parse(self.read_files()).require_store()
        self.writable, self.refusal = snapshot.writable, snapshot.write_refusal
        return iter([snapshot.page])

    def preview(self, changes: Changes) -> Preview:
        unlocked = FileTransaction(self)
        files, draft = unlocked.files, unlocked.draft(_still_possible(changes, unlocked.snapshot))
        diffs = {}
        for name, edits in draft.edits.items():
            diffs[name] = unified_diff(f"a/{name}", f"b/{name}", files[name].data, edits)
        for name, file in draft.created.items():
            diffs[name] = unified_diff("/dev/null", f"b/{name}", b"", [(0, 0, file.data)])
        for name in draft.removed:
            data = files[name].data
            diffs[name] = unified_diff(f"a/{name}", "/dev/null", data, [(0, len(data), b"")])
        return Preview("".join(map(diffs.__getitem__, sorted(diffs))), draft.refused, draft.notes)

    def version(self) -> object:
        return tuple((name, file_version(path)) for name, path in self.paths().items())

    @contextmanager
    def transaction(self) -> Iterator["FileTransaction"]:
        with self.lock():
            yield FileTransaction(self)


class FileTransaction(Transaction):
    """Reads the files once, and writes them only if they are still the same."""

    def __init__(self, store: FileStore) -> None:
        self._store = store
        self._rewrites: list[Rewrite] = []

    @cached_property
    def files(self) -> Files:
        return self._store.read_files()

    @cached_property
    def snapshot(self) -> Snapshot:
        snapshot = self._store.parse(self.files)
        self._store.writable = snapshot.writable
        return snapshot

    def fetch(self, ids: Collection[str]) -> dict[str, MemoryRecord]:
        live = self.snapshot.by_id if ids else {}
        return {id_: live[id_] for id_ in ids if id_ in live}

    def prepare(self, changes: Changes) -> Prepared:
        if changes.update or changes.delete:
            changes = _still_possible(changes, self.snapshot)
        receipts = unpack(changes.reverts, list[FileReceipt]) if changes.reverts else []
        if receipts and all(self._digest(r.name) == r.after for r in receipts):
            draft = self._draft_inverse(receipts)
            if changes.delete:
                draft.saved = self.snapshot.draft(Changes(delete=changes.delete)).saved
        else:
            draft = self.draft(changes)
        receipt = self.stage(draft)
        restored = [item.record for item in changes.restore if item.record.id not in draft.refused]
        renamed = self._renamed(changes.update + restored, draft) | draft.renamed
        return Prepared(draft.saved, draft.refused, renamed, receipt, draft.notes)

    def draft(self, changes: Changes) -> Draft:
        """Refuses each edit whose text would not read back, since undo could not find it again."""
        draft, live = self.snapshot.draft(changes), self.snapshot.by_id
        edited = [record for record in changes.update if record.content != live[record.id].content]
        after = self._read_back(self._work_out(draft)[0], draft) if edited else []
        texts = {record.content for record in after}
        if lost := {record.id: _ILLEGIBLE for record in edited if record.content not in texts}:
            others = [record for record in changes.update if record.id not in lost]
            draft = self.draft(replace(changes, update=others))
            draft.refused |= lost
        return draft

    def stage(self, draft: Draft) -> bytes:
        """Make this the write that `apply` makes, and return its receipt."""
        self._rewrites, receipts = self._work_out(draft)
        for rewrite in self._rewrites:
            require_writable(rewrite.path)
        return pack(receipts)

    def apply(self) -> None:
        replace_files(self._rewrites)
        self._forget()

    def recover(self, receipt: bytes) -> bool | None:
        receipts = unpack(receipt, list[FileReceipt])
        for entry in receipts:
            if entry.replaced:
                rescue_lines(self._store.path_of(entry.name), *entry.replaced)
            discard_staged(self._store.path_of(entry.name))
        digests = [self._digest(entry.name) for entry in receipts]
        written = [r for r, now in zip(receipts, digests, strict=True) if now == r.after]
        unwritten = [r for r, now in zip(receipts, digests, strict=True) if now == r.before]
        if len(written) == len(receipts):
            return True
        if len(written) + len(unwritten) < len(receipts):
            return None  # Another program has written since, so only the records can tell.
        self.stage(self._draft_inverse(written))
        self.apply()
        return False

    def _forget(self) -> None:
        self._rewrites = []
        for cached in ("files", "snapshot"):
            self.__dict__.pop(cached, None)

    def _digest(self, name: str) -> bytes | None:
        return self.files[name].digest() if name in self.files else None

    def _draft_inverse(self, receipts: list[FileReceipt]) -> Draft:
        draft = Draft(keep_times={entry.name for entry in receipts if entry.keeps_time})
        for entry in receipts:
            if entry.before is None:
                draft.removed.append(entry.name)
            elif entry.after is None:
                data, _ = apply_edits(b"", entry.inverse)
                path = self._store.path_of(entry.name)
                draft.created[entry.name] = TextFile(path, data, entry.traits)
            else:
                draft.edits[entry.name] = entry.inverse
        return draft

    def _work_out(self, draft: Draft) -> tuple[list[Rewrite], list[FileReceipt]]:
        rewrites, receipts = [], []

        def add(name: str, old: TextFile | None, new: TextFile | None, inverse: list[Edit]) -> None:
            file = old or new
            assert file is not None
            keeps_time = name in draft.keep_times or old is None or new is None
            rewrites.append(Rewrite(file.path, old, new, keeps_time))
            before, after = (side.digest() if side else None for side in (old, new))
            version = file_version(file.path) if old and new else None
            replaced = (version[0], len(file.encoded())) if version else None
            receipts.append(
                FileReceipt(name, before, after, inverse, file.traits, keeps_time, replaced)
            )

        # In this order, a crash never leaves a file without its line in an index. Recovery goes
        # by which memories are there, and could not tell that such a line was lost.
        for name in draft.removed:
            add(name, self.files[name], None, [(0, 0, self.files[name].data)])
        for name, edits in draft.edits.items():
            old = self.files[name]
            data, inverse = apply_edits(old.data, edits)
            if data != old.data:
                add(name, old, replace(old, data=data), inverse)
        for name, file in draft.created.items():
            add(name, None, file, [])
        return rewrites, receipts

    def _renamed(self, touched: list[MemoryRecord], draft: Draft) -> dict[str, str]:
        """Ids that were made up depend on the other records, so read the result to learn them."""
        if all(record.stored_id is None for record in touched):
            return {}
        return _match_ids(touched, self._read_back(self._rewrites, draft))

    def _read_back(self, rewrites: list[Rewrite], draft: Draft) -> list[MemoryRecord]:
        written = {rewrite.path: rewrite.after for rewrite in rewrites}
        files = {**self.files, **draft.created}
        after = {name: new for name, old in files.items() if (new := written.get(old.path, old))}
        return self._store.parse(after).page.records


def _still_possible(changes: Changes, snapshot: Snapshot) -> Changes:
    doomed = dict.fromkeys(id_ for id_ in changes.delete if id_ in snapshot.by_id)
    update = [r for r in changes.update if r.id in snapshot.by_id and r.id not in doomed]
    return replace(changes, update=update, delete=list(doomed))


def _match_ids(touched: list[MemoryRecord], after: list[MemoryRecord]) -> dict[str, str]:
    """Pair records with their written selves: exact matches first, then those alike in text."""
    likeness = attrgetter("lasting_id", "filed_scope", "content")
    wanted = set(map(likeness, touched))
    candidates = [record for record in after if likeness(record) in wanted]
    new_ids: dict[str, str] = {}
    taken: set[str] = set()
    for key in (
        lambda record: repr(replace(record.filed, stored_id=record.lasting_id)),
        lambda record: repr(replace(record.filed, id="", stored_id=record.lasting_id)),
        attrgetter("lasting_id", "filed_scope", "content", "context"),
        likeness,
    ):
        free = defaultdict(list)
        for record in reversed(candidates):
            if record.id not in taken:
                free[key(record)].append(record.id)
        unmatched = []
        for record in touched:
            if ids := free.get(key(record)):
                new_ids[record.id] = ids.pop()
                taken.add(new_ids[record.id])
            else:
                unmatched.append(record)
        touched = unmatched
    return {old: new for old, new in new_ids.items() if old != new}
