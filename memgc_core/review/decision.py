"""One answer to one proposal, spelled out as the memories that go and those that stay."""

from collections.abc import Callable, Collection, Mapping

import msgspec

from memgc_core.decisions import (
    CONTRADICTION,
    DUPLICATE,
    EXPIRED,
    Answer,
    Reference,
    StoredDecision,
)
from memgc_core.records import MemoryRecord
from memgc_core.report import Cluster, Contradiction, Expiry, Finding, Flag, Hold, records_in


class Decision(msgspec.Struct, frozen=True, gc=False):
    key: str
    """What it is about. A later decision with the same key replaces it."""
    kind: str
    answer: Answer
    """"open" holds a choice of survivor or spared members that is not yet approved."""
    remove: tuple[MemoryRecord, ...] = ()
    keep: tuple[MemoryRecord, ...] = ()
    """Rejected, spared, pinned or edited, or the copies of a winner."""
    chosen: MemoryRecord | None = None
    """The survivor of a cluster, or the winner of a pair."""
    text: str | None = None
    """The new text of an edit."""

    @property
    def is_repair(self) -> bool:
        """Whether it approves a flag's replacement text, which does not stop the memory going."""
        return self.text is not None and self.answer == "approve"

    def to_stored(self) -> StoredDecision:
        return StoredDecision(
            self.key,
            self.kind,
            self.answer,
            tuple(map(Reference.removing, self.remove)),
            tuple(map(Reference.keeping, self.keep)),
            Reference.keeping(self.chosen) if self.chosen else None,
            self.text,
        )


def revive(
    stored: StoredDecision, records: Mapping[str, MemoryRecord], kept_since: Callable[[str], bool]
) -> Decision | None:
    """What still applies of a stored decision; `None` if nothing does."""
    staying = (*stored.keep, stored.chosen) if stored.chosen else stored.keep
    if any(r.id not in records or records[r.id].identity != r.digest for r in staying):
        return None
    remove = tuple(
        records[r.id]
        for r in stored.remove
        if r.id in records and records[r.id].fingerprint == r.digest and not kept_since(r.id)
    )
    if stored.remove and not remove:
        return None
    keep = tuple(records[reference.id] for reference in stored.keep)
    chosen = records[stored.chosen.id] if stored.chosen else None
    return Decision(stored.key, stored.kind, stored.answer, remove, keep, chosen, stored.text)


def kind_of(finding: Finding) -> str:
    if isinstance(finding, Flag):
        return finding.kind
    return _KINDS[type(finding)]


_KINDS = {Expiry: EXPIRED, Cluster: DUPLICATE, Contradiction: CONTRADICTION}


def key_of(finding: Finding) -> str:
    match finding:
        case Expiry():
            return f"{EXPIRED}:{finding.record.id}"
        case Cluster():
            return f"{DUPLICATE}:{finding.survivor.id}"
        case Contradiction():
            return f"{CONTRADICTION}:{sorted((finding.older, finding.newer))}"
        case _:
            part = f"@{finding.span[0]}" if finding.span else ""
            variant = f"#{finding.variant}" if finding.variant else ""
            return f"{finding.kind}:{finding.record.id}{part}{variant}"


def decide(
    key: str,
    finding: Finding,
    answer: Answer,
    chosen: MemoryRecord | None = None,
    spared: Collection[str] = (),
    undecided: Collection[str] = (),
) -> Decision:
    """The decision that this answer amounts to. `spared` and `undecided` are ids of members."""
    kind = kind_of(finding)
    if answer == "reject":
        return Decision(key, kind, answer, keep=records_in(finding))
    if isinstance(finding, Flag) and not finding.removes:
        edited = () if finding.replacement is None else (finding.record,)
        return Decision(key, kind, answer, keep=edited, text=finding.replacement)
    if isinstance(finding, (Expiry, Flag)):
        return Decision(key, kind, answer, (finding.record,))
    if isinstance(finding, Cluster):
        chosen = chosen or finding.survivor
        others = [record for record in records_in(finding) if record.id != chosen.id]
        keep = tuple(record for record in others if record.id in spared)
        remove = tuple(r for r in others if r.id not in spared and r.id not in undecided)
    else:
        remove, winners = finding.older_side, finding.newer_side
        if chosen and any(record.id == chosen.id for record in remove):
            remove, winners = winners, remove
        chosen, keep = winners[0], winners[1:] if answer == "approve" else ()
    return Decision(key, kind, answer, remove if answer == "approve" else (), keep, chosen)


def decide_safely(
    finding: Finding, key_for: Callable[[Finding], str], lifted: Hold = Hold.NONE
) -> Decision | None:
    """The approval of what is held for nothing but `lifted`, member by member."""
    if isinstance(finding, Cluster):
        held = {m.record.id for m in finding.members if not _is_lifted(m.hold, lifted)}
        if len(held) < len(finding.members):
            return decide(key_for(finding), finding, "approve", undecided=held)
    elif isinstance(finding, Expiry) and _is_lifted(finding.hold, lifted):
        return Decision(key_of(finding), EXPIRED, "approve", (finding.record,))
    return None


def _is_lifted(hold: Hold, lifted: Hold) -> bool:
    # The first test settles the usual case, and `in` is slow on an enum.
    return hold is lifted or hold in lifted


def revise(
    old: Decision | None,
    key: str,
    finding: Finding,
    answer: Answer | None,
    chosen: MemoryRecord | None = None,
    toggled: str | None = None,
) -> Decision | None:
    """The decision on a finding with one part changed, and the person's other choices kept."""
    spared: set[str] = set()
    undecided: set[str] = set()
    if old and old.answer != "reject":
        ids = {record.id for record in records_in(finding)}
        spared = {record.id for record in old.keep}
        if answer is None and old.answer == "approve" and old.chosen:
            # Members that the approval left out must not be swept in by a later adjustment.
            undecided = ids - {record.id for record in (old.chosen, *old.remove, *old.keep)}
        if chosen is None and old.chosen and old.chosen.id in ids:
            chosen = old.chosen
        answer = answer or old.answer
    if isinstance(finding, Contradiction) and not (chosen or finding.has_winner):
        return None
    spared ^= {toggled} if toggled else set()
    return decide(key, finding, answer or "open", chosen, spared, undecided)
