"""Pins, rejections and recalls of single memories: on the record if possible, else in the state."""

import msgspec

from memgc_core.commit.apply import carry_out
from memgc_core.commit.committer import Committer
from memgc_core.commit.merge import without_pin
from memgc_core.commit.plan import Outcome, Plan
from memgc_core.decisions import EDITED, PINNED, Decided, Reference, StoredDecision
from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord
from memgc_core.state.decisions import StoredDecisions
from memgc_core.state.journal import Commit
from memgc_core.times import now_ms


class KeptMemory(msgspec.Struct, frozen=True):
    record: MemoryRecord
    kind: str
    """"pinned", or the kind of the decision that kept it."""


def remembered(decisions: list[StoredDecision], records: list[MemoryRecord]) -> list[KeptMemory]:
    decided = Decided((stored for stored in decisions if stored.kind != EDITED), records)
    marks = [KeptMemory(r, PINNED) for r in records if r.id in decided.pinned or r.pinned]
    return marks + [KeptMemory(r, decided.kept[r.id]) for r in records if r.id in decided.kept]


def pin(committer: Committer, records: list[MemoryRecord]) -> Outcome:
    if "metadata" in committer.store.writable:
        return carry_out(Plan(pins=records), Commit("pin", now_ms()), committer, list)
    keep = tuple(map(Reference.keeping, records))
    committer.state.decisions.settle([StoredDecision(PINNED, PINNED, "reject", keep=keep)])
    return Outcome(updated=records)


def unpin(committer: Committer, records: list[MemoryRecord]) -> Outcome:
    written = [record for record in records if record.pinned]
    for record in written:
        bare = without_pin(record)
        places = {
            n for n in ("metadata", "extra", "tags") if getattr(bare, n) != getattr(record, n)
        }
        if not places <= committer.store.writable:
            raise UsageError(
                f"memgc cannot write the pin of '{record.id}': remove it in the store."
            )
    outcome = carry_out(Plan(unpins=written), Commit("unpin", now_ms()), committer, list)
    decisions = committer.state.decisions
    in_state = Decided(decisions.all(), records).pinned
    ids = {record.id for record in records if record.stored_id is None}
    identities = {record.identity for record in records}
    decisions.forget(lambda v, r: v.kind == PINNED and (r.id in ids or r.digest in identities))
    released = [record for record in records if record.id in in_state and not record.pinned]
    return msgspec.structs.replace(outcome, updated=outcome.updated + released)


def forget(decisions: StoredDecisions, records: list[MemoryRecord]) -> int:
    """Returns how many of the records were kept by a decision."""
    identities = {record.identity for record in records}
    count = sum(mark.kind != PINNED for mark in remembered(decisions.all(), records))
    decisions.forget(lambda v, r: v.kind not in (PINNED, EDITED) and r.digest in identities)
    return count
