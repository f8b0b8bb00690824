"""Pinning memories, listing what people have kept, and taking either back."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from memgc_core.commit.apply import carry_out
from memgc_core.commit.committer import Committer
from memgc_core.commit.merge import without_pin
from memgc_core.commit.plan import Outcome, Plan
from memgc_core.decisions import (
    EDITED,
    PINNED,
    RESTORED,
    Decided,
    StoredDecision,
    matches,
    pinning,
    restoring_key,
)
from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord
from memgc_core.state import State
from memgc_core.state.journal import Commit
from memgc_core.times import now_ms

Applies = Callable[[StoredDecision], bool]


class KeptMemory(msgspec.Struct, frozen=True):
    record: MemoryRecord
    kind: str
    """"pinned", or the kind of the decision that kept it."""


def remembered(state: State, records: list[MemoryRecord]) -> list[KeptMemory]:
    decided = Decided((d for d in state.decisions.all(records) if d.kind != EDITED), records)
    pins = [KeptMemory(r, PINNED) for r in records if r.id in decided.pinned or r.pinned]
    return pins + [KeptMemory(r, decided.kept[r.id]) for r in records if r.id in decided.kept]


def pin(committer: Committer, wanted: list[MemoryRecord], records: list[MemoryRecord]) -> Outcome:
    """Pin on the record where the store allows, and always in the state.

    The store's owner may rewrite a row without the fields that it does not know.
    """
    decisions = committer.state.decisions
    in_state = Decided(decisions.settled(records), wanted).pinned
    outcome = carry_out(Plan(pins=wanted), Commit("pin", now_ms()), committer, list)
    gone = {skipped.record.id for skipped in outcome.skipped}
    new = [record for record in wanted if record.id not in in_state and record.id not in gone]
    decisions.settle([pinning(new)])
    return replace(outcome, updated=outcome.updated or [r for r in new if not r.pinned])


def unpin(committer: Committer, wanted: list[MemoryRecord], records: list[MemoryRecord]) -> Outcome:
    written = [record for record in wanted if record.pinned]
    for record in written:
        bare, holders = without_pin(record), ("metadata", "extra", "tags")
        changed = {name for name in holders if getattr(bare, name) != getattr(record, name)}
        if not changed <= committer.store.writable:
            raise UsageError(
                f"memgc cannot write the pin of '{record.id}': remove it in the store."
            )
    decisions = committer.state.decisions
    in_state = Decided(decisions.all(records), wanted).pinned
    outcome = carry_out(Plan(unpins=written), Commit("unpin", now_ms()), committer, list)
    decisions.forget(wanted, records, lambda decision: decision.kind == PINNED)
    released = [record for record in wanted if record.id in in_state and not record.pinned]
    return replace(outcome, updated=outcome.updated + released)


def forget(state: State, wanted: list[MemoryRecord], records: list[MemoryRecord]) -> int:
    """Take back all but pins and edits. Returns how many of the `wanted` had been kept."""
    return _release(state, wanted, records, lambda d: d.kind not in (PINNED, EDITED))


def forget_restores(state: State, commit: Commit, records: list[MemoryRecord]) -> int:
    """Release what was restored from one commit. Any other decision about those memories stays."""
    wanted = restored_from(state, [commit], records).get(commit.number or 0, [])
    return _release(state, wanted, records, lambda decision: decision.kind == RESTORED)


def restored_from(
    state: State, commits: list[Commit], records: list[MemoryRecord]
) -> dict[int, list[MemoryRecord]]:
    """By commit number: the records that are kept because they were restored from that commit.

    Those whose commit is not among these, as it was made by another path, are under 0.
    """
    restores = [d for d in state.decisions.settled(records) if d.kind == RESTORED]
    kept = list(matches(restores, records))
    # Format 1 did not note the commit, so only the journal can tell.
    unnumbered = [record for record, decision, _ in kept if decision.key == RESTORED]
    found = {}
    for commit in commits:
        number = commit.number or 0
        mine = [record for record, decision, _ in kept if decision.key == restoring_key(number)]
        if unnumbered and commit.restored:
            back = {e.record.identity for e in state.journal.entries(commit) if e.reverted}
            mine += [record for record in unnumbered if record.identity in back]
        if mine:
            found[number] = list({record.id: record for record in mine}.values())
    placed = {record.id for some in found.values() for record in some}
    others = {record.id: record for record, _, _ in kept if record.id not in placed}
    return found | {0: list(others.values())} if others else found


def _release(
    state: State, wanted: list[MemoryRecord], records: list[MemoryRecord], applies: Applies
) -> int:
    kept = Decided(filter(applies, state.decisions.all(records)), wanted).kept
    state.decisions.forget(wanted, records, applies)
    return len(kept)
