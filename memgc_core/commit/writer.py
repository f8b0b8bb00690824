"""The journalled write that every commit and undo goes through, and recovery from a broken one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import msgspec

from memgc_core.commit.merge import replayed
from memgc_core.commit.plan import Outcome, Skipped
from memgc_core.errors import MemgcError, StoreChangedError, StoreError
from memgc_core.records import MemoryRecord, encode
from memgc_core.state.journal import Commit, Entry, Journal
from memgc_core.stores.base import Changes, Removed, Store, Transaction

T = TypeVar("T")

_ATTEMPTS = 8


class Draft(msgspec.Struct, frozen=True):
    """A write, worked out against the live store."""

    entries: list[Entry]
    skipped: list[Skipped]
    reverts: bytes | None = None


class Writer:
    def __init__(self, store: Store, journal: Journal) -> None:
        self.store, self.journal = store, journal

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Wait for other memgc processes, and settle whatever a crashed one left."""
        with self.journal.database.lock():
            for commit in reversed(self.journal.commits()):
                if commit.status == "pending":
                    self._recover(commit)
            yield

    def write(self, commit: Commit, draft_for: Callable[[Transaction], Draft]) -> Outcome:
        """Call inside `exclusive`."""
        return retrying(lambda: self._write_once(commit, draft_for))

    def _write_once(self, commit: Commit, draft_for: Callable[[Transaction], Draft]) -> Outcome:
        try:
            with self.store.transaction() as transaction:
                draft = draft_for(transaction)
                if not draft.entries:
                    return Outcome(skipped=draft.skipped)
                prepared = transaction.prepare(_changes(draft.entries, draft.reverts))
                entries, skipped = [], list(draft.skipped)
                for entry in draft.entries:
                    id = entry.record.id
                    if entry.action == "restore" and id in prepared.refused:
                        skipped.append(Skipped(entry.record, prepared.refused[id]))
                        continue
                    if entry.action == "remove":
                        entry.saved = prepared.saved[id]
                    elif entry.after and id in prepared.renamed:
                        entry.after = msgspec.structs.replace(entry.after, id=prepared.renamed[id])
                    entries.append(entry)
                if not entries:
                    return Outcome(skipped=skipped)
                commit = self.journal.begin(commit, entries, prepared.receipt)
                transaction.apply()
        except StoreError as error:
            if commit.id:
                self._drop_if_unwritten(commit, error)
            raise
        # The store has changed whatever happens now, and the next write settles a pending commit.
        with suppress(MemgcError):
            self.journal.finish(commit)
        return Outcome(
            commit.number,
            pruned=[e.record for e in entries if e.action == "remove"],
            updated=[e.after for e in entries if e.action == "update" and e.after],
            restored=[e.record for e in entries if e.action == "restore"],
            skipped=skipped,
            notes=prepared.notes,
        )

    def _drop_if_unwritten(self, commit: Commit, error: StoreError) -> None:
        if isinstance(error, StoreChangedError):
            self.journal.abandon(commit)
            return
        with suppress(MemgcError):
            entries = self.journal.entries(commit)
            if len(self._unwritten(commit, entries)) == len(entries):
                self.journal.abandon(commit)

    def _recover(self, commit: Commit) -> None:
        """Drop a write that never began, and complete one that did."""
        entries = self.journal.entries(commit)
        unwritten = self._unwritten(commit, entries)
        if len(unwritten) == len(entries):
            self.journal.abandon(commit)
            return
        if unwritten:
            # Failing again must not keep the part that was written from being undone.
            with suppress(StoreError):
                self._complete(unwritten, entries)
            unwritten = self._unwritten(commit, entries)
        self.journal.finish(commit, [entry.id for entry in unwritten])

    def _unwritten(self, commit: Commit, entries: list[Entry]) -> list[Entry]:
        receipt = self.journal.receipt(commit)
        with self.store.transaction() as transaction:
            landed = None if receipt is None else transaction.recover(receipt)
        if landed is not None:
            return [] if landed else entries
        live = self.store.fetch({r.id for e in entries for r in (e.record, e.after) if r})
        shown = [_shows_in(entry, live) for entry in entries]
        # An update that the agent has since written over went in if anything else did.
        return [
            e for e, shows in zip(entries, shown, strict=True) if shows is False or not any(shown)
        ]

    def _complete(self, unwritten: list[Entry], entries: list[Entry]) -> None:
        written = {e.record.id: e.after for e in entries if e.after}
        with self.store.transaction() as transaction:
            keepers = {entry.keeper_id for entry in unwritten if entry.keeper_id}
            live = transaction.fetch({entry.record.id for entry in unwritten} | keepers)
            rest = []
            for entry in unwritten:
                record = live.get(entry.record.id)
                if entry.action == "restore":
                    rest.append(entry)
                elif record and entry.after:
                    after = replayed(record, entry.record, entry.after)
                    rest.append(msgspec.structs.replace(entry, after=after))
                elif record and _is_same(record, entry.record):
                    keeper = live.get(entry.keeper_id or "")
                    expected = written.get(entry.keeper_id or "", keeper)
                    if not entry.keeper_id or (
                        keeper and expected and keeper.content == expected.content
                    ):
                        rest.append(entry)
            if rest:
                transaction.prepare(_changes(rest))
                transaction.apply()


def retrying(attempt: Callable[[], T]) -> T:
    """Start over whenever another program gets its write in first."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(StoreChangedError):
            return attempt()
    return attempt()


def _changes(entries: list[Entry], reverts: bytes | None = None) -> Changes:
    return Changes(
        update=[e.after for e in entries if e.action == "update" and e.after],
        delete=[e.record.id for e in entries if e.action == "remove"],
        restore=[Removed(e.record, e.saved or b"") for e in entries if e.action == "restore"],
        reverts=reverts,
    )


def _shows_in(entry: Entry, live: dict[str, MemoryRecord]) -> bool | None:
    """Whether the store shows this entry's change; `None` if that can no longer be told."""
    if entry.action != "update":
        return (entry.record.id in live) == (entry.action == "restore")
    if entry.after and _is_same(live.get(entry.after.id), entry.after):
        return True
    return False if _is_same(live.get(entry.record.id), entry.record) else None


def _is_same(live: MemoryRecord | None, journalled: MemoryRecord) -> bool:
    """Compared as JSON values, since that is all that the journal keeps of a record."""
    return live is not None and _as_json(live) == _as_json(journalled)


def _as_json(record: MemoryRecord) -> object:
    return msgspec.json.decode(encode(record))
