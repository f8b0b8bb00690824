"""Taking back a commit, or single memories from it."""

from collections.abc import Callable, Collection
from operator import attrgetter

from msgspec.structs import replace

from memgc_core.commit.committer import Committer, Draft
from memgc_core.commit.merge import replayed
from memgc_core.commit.plan import Outcome, Skipped
from memgc_core.decisions import PINNED, pinning, restoring
from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord, encode
from memgc_core.state import State
from memgc_core.state.journal import Commit, Entry
from memgc_core.stores.base import Transaction

_substance = attrgetter("content", "scope", "metadata", "extra", "tags", "created_at")


def undo(
    committer: Committer,
    number: int | None,
    now: int,
    wanted: Callable[[MemoryRecord], bool] | None,
) -> Outcome:
    """Revert the last commit not yet undone, or the one named, as far as `wanted` allows."""
    journal = committer.state.journal
    if not journal.commits():
        raise UsageError(f"Nothing to undo: {committer.store.name} has no commits.")
    with committer.exclusive():
        for commit in _candidates(committer, number):
            all_entries = journal.entries(commit)
            left = [entry for entry in all_entries if not entry.reverted]
            entries = [entry for entry in left if not wanted or wanted(entry.record)]
            if not entries:
                continue
            receipt = journal.receipt(commit) if len(entries) == len(all_entries) else None
            outcome = _take_back(committer, entries, Commit("undo", now), receipt)
            if len(entries) == len(left):
                # Even if some could not go back, so that the next undo moves on to an older one.
                journal.mark_undone(commit)
            return replace(outcome, commit=commit.number)
    what = "every commit is" if number is None else f"commit {number} is"
    raise UsageError(f"Nothing to undo: {what} already undone{' in this scope' if wanted else ''}.")


def restore(
    committer: Committer,
    ids: Collection[str],
    number: int | None,
    now: int,
    wanted: Callable[[MemoryRecord], bool],
) -> Outcome:
    """Put back removed memories, or the text of edited ones."""
    journal = committer.state.journal
    if not journal.commits():
        raise UsageError(f"Nothing to restore: {committer.store.name} has no commits.")
    with committer.exclusive():
        if number is None:
            entries = journal.entries_about(ids)
        else:
            entries = journal.entries(_candidates(committer, number)[0])
        latest = {
            entry.record.id: entry
            for entry in entries
            if not entry.reverted
            and (not entry.after or entry.after.content != entry.record.content)
            if wanted(entry.record)
        }
        if missing := [id for id in ids if id not in latest]:
            raise UsageError(f"The journal holds no removed memory with the id '{missing[0]}'.")
        chosen = sorted({id: latest[id] for id in ids}.values(), key=lambda entry: entry.id)
        return _take_back(committer, chosen, Commit("restore", now))


def _candidates(committer: Committer, number: int | None) -> list[Commit]:
    journal = committer.state.journal
    if number is None:
        return [commit for commit in journal.commits() if commit.status == "done"]
    return [journal.numbered(number, committer.store.name)]


def _take_back(
    committer: Committer, entries: list[Entry], commit: Commit, receipt: bytes | None = None
) -> Outcome:
    state = committer.state
    present: list[Entry] = []

    def draft_for(transaction: Transaction) -> Draft:
        live = transaction.fetch({(entry.after or entry.record).id for entry in entries})
        present[:] = [entry for entry in entries if _is_back(entry, live)]
        done = {entry.id for entry in present}
        steps = [_opposite(entry, live) for entry in entries if entry.id not in done]
        inverse = [step for step in steps if isinstance(step, Entry)]
        skipped = [step for step in steps if isinstance(step, Skipped)]
        # Before the write, so that no crash can leave a restored memory open to the next prune.
        return Draft(inverse, skipped, receipt, lambda accepted: _protect(state, accepted))

    outcome = committer.write(commit, draft_for)
    if present:
        _protect(state, [replace(entry, action="restore", reverts=entry.id) for entry in present])
        state.journal.mark_reverted(present)
    lost_pin = {e.record.id for e in entries if e.after and e.after.pinned and not e.record.pinned}
    if unpinned := [record for record in outcome.updated if record.id in lost_pin]:
        state.decisions.forget(unpinned, unpinned, lambda decision: decision.kind == PINNED)
    notes = [f"{entry.record.id} was back in the store already" for entry in present]
    return replace(outcome, notes=outcome.notes + notes)


def _is_back(entry: Entry, live: dict[str, MemoryRecord]) -> bool:
    """Whether the agent has itself written a removed memory again, under its old id."""
    old, now = entry.record, live.get(entry.record.id)
    if entry.action != "remove" or now is None or old.stored_id is not None:
        return False
    return encode(_substance(now)) == encode(_substance(old))


def _opposite(entry: Entry, live: dict[str, MemoryRecord]) -> Entry | Skipped:
    if entry.after is None:
        return Entry("restore", entry.kind, "", entry.record, saved=entry.saved, reverts=entry.id)
    if (record := live.get(entry.after.id)) is None:
        return Skipped(entry.record, "it has gone since the commit")
    is_only_a_pin = entry.kind == PINNED and entry.record.content == entry.after.content
    if record.content != entry.after.content and not is_only_a_pin:
        return Skipped(entry.record, "its text has changed since the commit")
    after = replayed(record, entry.after, entry.record)
    return Entry("update", entry.kind, "", record, after, reverts=entry.id)


def _protect(state: State, entries: list[Entry]) -> None:
    """Keep what these entries restore, and pin again what they pin again."""
    back = {e.reverts or 0: e.after or e.record for e in entries if e.action == "restore"}
    by_commit = state.journal.by_commit(back)
    restored = [restoring(number, [back[id] for id in ids]) for number, ids in by_commit.items()]
    pinned = [e.after for e in entries if e.after and e.after.pinned and not e.record.pinned]
    state.decisions.settle([*restored, pinning(pinned)])
