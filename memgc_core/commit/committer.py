"""The journalled write that every commit and undo goes through."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec.structs import replace

from memgc_core.commit.plan import Outcome, Skipped
from memgc_core.commit.recovery import changes_in, recover, unwritten_entries
from memgc_core.errors import MemgcError, StoreChangedError, StoreError
from memgc_core.state import State
from memgc_core.state.journal import Commit, Entry
from memgc_core.stores.base import Prepared, Store, Transaction
from memgc_core.stores.retry import retrying


class Draft(msgspec.Struct, frozen=True):
    """A write, worked out against the live store."""

    entries: list[Entry]
    skipped: list[Skipped]
    reverts: bytes | None = None
    before_write: Callable[[list[Entry]], None] | None = None
    """Called with the entries that the store has accepted, before anything is written."""


class Committer:
    def __init__(self, store: Store, state: State) -> None:
        self.store, self.state = store, state
        self._journal = state.journal

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Wait for other memgc processes, and settle whatever a crashed one left."""
        with self.state.database.lock():
            for commit in reversed(self._journal.commits()):
                if commit.status == "pending":
                    recover(self.store, self._journal, commit)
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
                prepared = transaction.prepare(changes_in(draft.entries, draft.reverts))
                entries, refused = _as_prepared(draft.entries, prepared)
                skipped = draft.skipped + refused
                if not entries:
                    return Outcome(skipped=skipped)
                if draft.before_write:
                    draft.before_write(entries)
                commit = self._journal.begin(commit, entries, prepared.receipt)
                transaction.apply()
        except StoreError as error:
            if commit.id:
                self._drop_if_unwritten(commit, error)
            raise
        # The store has changed whatever happens now, and the next write settles a pending commit.
        with suppress(MemgcError):
            self._journal.finish(commit)
        restores = [entry for entry in entries if entry.action == "restore"]
        return Outcome(
            commit.number,
            pruned=[e.record for e in entries if e.action == "remove"],
            updated=[e.after for e in entries if e.action == "update" and e.after],
            restored=[e.after or e.record for e in restores],
            new_ids={e.record.id: e.after.id for e in restores if e.after and _lost_its_id(e)},
            skipped=skipped,
            notes=prepared.notes,
        )

    def _drop_if_unwritten(self, commit: Commit, error: StoreError) -> None:
        if isinstance(error, StoreChangedError):
            self._journal.abandon(commit)
            return
        with suppress(MemgcError):
            entries = self._journal.entries(commit)
            if len(unwritten_entries(self.store, self._journal, commit, entries)) == len(entries):
                self._journal.abandon(commit)


def _as_prepared(drafted: list[Entry], prepared: Prepared) -> tuple[list[Entry], list[Skipped]]:
    """The entries with what the store saved and the ids that it gave, and those it refused."""
    entries, refused = [], []
    for entry in drafted:
        id = entry.record.id
        # A made-up id can be both a survivor's, which is only merged into, and a refused copy's.
        keeps_text = entry.after and entry.after.content == entry.record.content
        if id in prepared.refused and not (entry.action == "update" and keeps_text):
            refused.append(Skipped(entry.record, prepared.refused[id]))
            continue
        if entry.action == "remove":
            entry.saved = prepared.saved[id]
        elif id in prepared.renamed:
            entry.after = replace(entry.after or entry.record, id=prepared.renamed[id])
        entries.append(entry)
    return entries, refused


def _lost_its_id(entry: Entry) -> bool:
    """An id that memgc made up shifts with the other records, which is not worth telling."""
    return entry.record.stored_id is None
