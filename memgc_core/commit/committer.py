"""The journalled write that every commit and undo goes through."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from memgc_core.commit.plan import Outcome, Skipped
from memgc_core.commit.recovery import changes_in, recover, unwritten_entries
from memgc_core.errors import MemgcError, StoreChangedError, StoreError
from memgc_core.state import State
from memgc_core.state.journal import Commit, Entry
from memgc_core.stores.base import Store, Transaction
from memgc_core.stores.retry import retrying


class Draft(msgspec.Struct, frozen=True):
    """A write, worked out against the live store."""

    entries: list[Entry]
    skipped: list[Skipped]
    reverts: bytes | None = None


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
                commit = self._journal.begin(commit, entries, prepared.receipt)
                transaction.apply()
        except StoreError as error:
            if commit.id:
                self._drop_if_unwritten(commit, error)
            raise
        # The store has changed whatever happens now, and the next write settles a pending commit.
        with suppress(MemgcError):
            self._journal.finish(commit)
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
            self._journal.abandon(commit)
            return
        with suppress(MemgcError):
            entries = self._journal.entries(commit)
            if len(unwritten_entries(self.store, self._journal, commit, entries)) == len(entries):
                self._journal.abandon(commit)
