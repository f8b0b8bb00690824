"""Brings the journal into line with the store after a write was cut short.

Recovery never removes anything: a person may have changed their mind since, and the next scan
proposes whatever is still there. When in doubt it keeps an entry, which may be the only copy.
"""

from collections import defaultdict
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from memgc_core.commit.merge import merged, replayed
from memgc_core.decisions import DUPLICATE
from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord, encode
from memgc_core.state.journal import Commit, Entry, Journal
from memgc_core.stores.base import Changes, Removed, Store


def recover(store: Store, journal: Journal, commit: Commit) -> None:
    entries = journal.entries(commit)
    unwritten = unwritten_entries(store, journal, commit, entries)
    if 0 < len(unwritten) < len(entries):
        # Failing again must not keep the part that was written from being undone.
        with suppress(StoreError):
            if commit.number is None:
                _complete_undo(store, unwritten)
                unwritten = unwritten_entries(store, journal, commit, entries)
            else:
                unwritten += _unmerge(store, journal, entries, unwritten)
    if len(unwritten) == len(entries):
        journal.abandon(commit)
    else:
        journal.finish(commit, [entry.id for entry in unwritten])


def unwritten_entries(
    store: Store, journal: Journal, commit: Commit, entries: list[Entry]
) -> list[Entry]:
    receipt = journal.receipt(commit)
    with store.transaction() as transaction:
        landed = None if receipt is None else transaction.recover(receipt)
    if landed is not None:
        return [] if landed else entries
    ids = {record.id for entry in entries for record in (entry.record, entry.after) if record}
    live = store.fetch(ids | {entry.keeper_id for entry in entries if entry.keeper_id})
    shown = [_shows_in(entry, live) for entry in entries]
    # An update that the agent has since written over went in if anything else did.
    if not any(shown):
        return entries
    return [entry for entry, shows in zip(entries, shown, strict=True) if shows is False]


def changes_in(entries: list[Entry], reverts: bytes | None = None) -> Changes:
    return Changes(
        update=[e.after for e in entries if e.action == "update" and e.after],
        delete=[e.record.id for e in entries if e.action == "remove"],
        restore=[Removed(e.record, e.saved or b"") for e in entries if e.action == "restore"],
        reverts=reverts,
    )


def _complete_undo(store: Store, unwritten: list[Entry]) -> None:
    updates = [entry for entry in unwritten if entry.action == "update"]
    with store.transaction() as transaction:
        live = transaction.fetch({entry.record.id for entry in updates})
        # One that was to get a fresh id might now get another, so it is left to the next undo.
        rest = [entry for entry in unwritten if entry.action == "restore" and not entry.after]
        rest += [
            replace(entry, after=replayed(live[entry.record.id], entry.record, entry.after))
            for entry in updates
            if entry.after and entry.record.id in live
        ]
        transaction.prepare(changes_in(rest))
        transaction.apply()


def _unmerge(
    store: Store, journal: Journal, entries: list[Entry], unwritten: list[Entry]
) -> list[Entry]:
    """Take members that are still there back out of their survivor. Returns the merges undone."""
    unwritten_ids = {entry.id for entry in unwritten}
    gone: defaultdict[str | None, list[MemoryRecord]] = defaultdict(list)
    for entry in entries:
        if entry.kind == DUPLICATE and entry.id not in unwritten_ids:
            gone[entry.keeper_id].append(entry.record)
    keepers = {entry.keeper_id for entry in unwritten if entry.kind == DUPLICATE}
    merges = [
        (entry, entry.after)
        for entry in entries
        if entry.kind == "merged" and entry.after and entry.id not in unwritten_ids
        if entry.record.id in keepers
    ]
    updates = []
    with store.transaction() as transaction:
        live = transaction.fetch({after.id for _, after in merges})
        for entry, after in merges:
            members = gone[entry.record.id]
            entry.after = merged(entry.record, members, store.writable) if members else entry.record
            if after.id in live:
                updates.append(replayed(live[after.id], after, entry.after))
        if updates:
            transaction.prepare(Changes(updates))
            transaction.apply()
    journal.amend([entry for entry, _ in merges])
    return [entry for entry, _ in merges if not gone[entry.record.id]]


def _shows_in(entry: Entry, live: dict[str, MemoryRecord]) -> bool | None:
    """Whether the store shows this entry's change; `None` if that can no longer be told."""
    before = (entry.after if entry.action == "restore" else None) or entry.record
    now = live.get(before.id)
    if entry.after is None or entry.action == "restore":
        is_there = now is not None and now.identity == before.identity
        if is_there and before.stored_id is not None and entry.keeper_id:
            # A made-up id passes to the next copy, so only two of them show that both are there.
            is_there = entry.keeper_id in live
        return is_there == (entry.action == "restore")
    if _is_same(live.get(entry.after.id), entry.after):
        return True
    if _is_same(now, before):
        return False
    counts = [record.access_count or 0 for record in (before, entry.after, now or before)]
    return counts[0] + 1 < counts[1] <= counts[2] or None


def _is_same(live: MemoryRecord | None, journalled: MemoryRecord) -> bool:
    """Compared as JSON values, since that is all that the journal keeps of a record."""
    decode = msgspec.json.decode
    return live is not None and decode(encode(live.filed)) == decode(encode(journalled.filed))
