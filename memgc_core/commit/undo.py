"""Taking back a commit, or single memories from it."""

from collections.abc import Callable, Collection

from msgspec.structs import replace

from memgc_core.commit.committer import Committer, Draft
from memgc_core.commit.merge import replayed
from memgc_core.commit.plan import Outcome, Skipped
from memgc_core.decisions import EDITED, RESTORED, Reference, StoredDecision
from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord
from memgc_core.state.journal import Commit, Entry
from memgc_core.stores.base import Transaction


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
            if not entry.reverted and (entry.action == "remove" or entry.kind == EDITED)
            if wanted(entry.record)
        }
        if missing := [id for id in ids if id not in latest]:
            raise UsageError(f"The journal holds no removed memory with the id '{missing[0]}'.")
        chosen = sorted({id: latest[id] for id in ids}.values(), key=lambda entry: entry.id)
        return _take_back(committer, chosen, Commit("restore", now))


def _candidates(committer: Committer, number: int | None) -> list[Commit]:
    commits = committer.state.journal.commits()
    if number is None:
        return [commit for commit in commits if commit.status == "done"]
    if named := [commit for commit in commits if commit.number == number]:
        return named
    raise UsageError(f"{committer.store.name} has no commit {number}.")


def _take_back(
    committer: Committer, entries: list[Entry], commit: Commit, receipt: bytes | None = None
) -> Outcome:
    def draft_for(transaction: Transaction) -> Draft:
        live = transaction.fetch({entry.after.id for entry in entries if entry.after})
        inverse, skipped = [], []
        for entry in entries:
            opposite = Entry("restore", entry.kind, "", entry.record, reverts=entry.id)
            if entry.after is None:
                inverse.append(replace(opposite, saved=entry.saved))
            elif (record := live.get(entry.after.id)) and record.content == entry.after.content:
                after = replayed(record, entry.after, entry.record)
                inverse.append(replace(opposite, action="update", record=record, after=after))
            else:
                change = "its text has changed" if record else "it has gone"
                skipped.append(Skipped(entry.record, f"{change} since the commit"))
        return Draft(inverse, skipped, receipt)

    # Before the write, so that no crash can leave a restored memory open to the next prune.
    keep = tuple(Reference.keeping(entry.record) for entry in entries if entry.action == "remove")
    decisions = committer.state.decisions
    decisions.settle([StoredDecision(RESTORED, RESTORED, "reject", keep=keep)])
    decisions.withdraw_removals({reference.id for reference in keep})
    return committer.write(commit, draft_for)
