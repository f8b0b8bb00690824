"""What people have decided, in the form in which it is stored and given to a scan.

No memory's text is kept here, so that a purged secret does not live on in a decision.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, Self

import msgspec

from memgc_core.records import MemoryRecord, digest

Answer = Literal["approve", "reject", "open"]

# A decision's kind is one of these, or the kind of a flag.
EXPIRED = "expired"
DUPLICATE = "duplicate"
CONTRADICTION = "contradiction"
MANUAL = "manual"
PINNED = "pinned"
EDITED = "edited"
RESTORED = "restored"
SUGGESTED = "suggested"
CHOSEN = "chosen"
"""Not a decision's kind: why a survivor or winner is kept, when nothing was rejected."""


class Reference(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A memory as it was when a person looked at it."""

    id: str
    lasting_id: str
    digest: str
    """Its `fingerprint` if it is to be removed, and its `identity` otherwise."""
    text: str = ""
    """For a kept Markdown memory, a hash of the text alone: its identity depends on its path."""

    @classmethod
    def keeping(cls, record: MemoryRecord) -> Self:
        text = digest(record.content) if record.place and record.place.path else ""
        return cls(record.id, record.lasting_id, record.identity, text)

    def has_text_of(self, record: MemoryRecord) -> bool:
        """Whether the record with this lasting id is still the memory that was kept."""
        if self.digest == record.identity:
            return True
        # An identity includes the owners only while the id is repeated, which can start or stop.
        owners = record.owners if record.stored_id is None else ()
        other = digest(record.lasting_id, record.filed_scope, record.content, *owners)
        return bool(record.lasting_id) and self.digest == other

    @classmethod
    def removing(cls, record: MemoryRecord) -> Self:
        return cls(record.id, record.lasting_id, record.fingerprint)


class StoredDecision(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A decision as it is saved. See `review.decision.Decision` for the first fields."""

    key: str
    kind: str
    answer: Answer
    remove: tuple[Reference, ...] = ()
    keep: tuple[Reference, ...] = ()
    chosen: Reference | None = None
    text: str | None = None
    at: int = 0
    """Its stamp: when it was saved, in Unix nanoseconds."""
    seen: int = 0
    """The latest stamp that its author's scan knew of. Whatever was kept after that outranks it."""

    @property
    def protected(self) -> tuple[Reference, ...]:
        """The memories that the person kept, or chose over another."""
        return (*self.keep, self.chosen) if self.chosen and self.answer == "approve" else self.keep

    @property
    def ruling(self) -> str:
        """What it answers: its kind, and for a suggestion which one, as its key ends with that."""
        return f"{SUGGESTED}#{self.key.rpartition('#')[2]}" if self.kind == SUGGESTED else self.kind

    def protects_all_of(self, other: "StoredDecision") -> bool:
        return set(self.protected).issuperset(other.protected)

    def without(self, released: Collection[Reference]) -> "StoredDecision | None":
        """What is left once these memories are no longer kept; `None` if nothing is."""
        keep = tuple(reference for reference in self.protected if reference not in released)
        if keep == self.protected:
            return self
        # What is left only keeps: a removal does not stand without its reason.
        return (
            StoredDecision(self.key, self.kind, "reject", keep=keep, at=self.at) if keep else None
        )


def pinning(records: Iterable[MemoryRecord]) -> StoredDecision:
    return StoredDecision(PINNED, PINNED, "reject", keep=tuple(map(Reference.keeping, records)))


def restoring(commit: int, records: Iterable[MemoryRecord]) -> StoredDecision:
    """Keeps the memories that a person took back from the commit with this number."""
    keep = tuple(map(Reference.keeping, records))
    return StoredDecision(restoring_key(commit), RESTORED, "reject", keep=keep)


def restoring_key(commit: int) -> str:
    return f"{RESTORED}:{commit}"


def matches(
    decisions: Iterable[StoredDecision], records: Iterable[MemoryRecord]
) -> Iterator[tuple[MemoryRecord, StoredDecision, Reference]]:
    """Each record that a decision protects. A pin follows the id; all else lasts with the text."""
    named: defaultdict[str, list[tuple[StoredDecision, Reference]]] = defaultdict(list)
    for decision in decisions:
        for reference in decision.protected:
            # Records with no id of their own share one lasting id, so their text names them.
            named[reference.lasting_id or reference.digest].append((decision, reference))
    for record in records if named else ():
        for decision, reference in named.get(record.lasting_id or record.identity, ()):
            follows_id = decision.kind == PINNED and record.stored_id is None
            if follows_id or reference.has_text_of(record):
                yield record, decision, reference
        for name in record.place.filing.kin if record.place and record.place.filing else ():
            yield from ((record, *match) for match in named.get(name, ()))


class Decided:
    """Stored decisions matched to live records: what is pinned, kept and rejected."""

    def __init__(
        self, decisions: Iterable[StoredDecision], records: Iterable[MemoryRecord]
    ) -> None:
        self.pinned: set[str] = set()
        self.kept: dict[str, str] = {}
        """The kind of the decision that keeps each id."""
        self._rulings: defaultdict[str, set[tuple[str, int]]] = defaultdict(set)
        for record, decision, _ in matches(decisions, records):
            if decision.kind == PINNED:
                self.pinned.add(record.id)
            elif decision.keep:
                self.kept[record.id] = decision.kind
                self._rulings[record.id].add((decision.ruling, id(decision)))
            else:
                self.kept.setdefault(record.id, CHOSEN)

    def rejects(self, kind: str, *ids: str) -> bool:
        """Whether one decision of this kind kept all of these memories, with today's text."""
        if ids[0] not in self._rulings:
            return False
        shared = set.intersection(*(self._rulings.get(id, set()) for id in ids))
        return any(ruling_kind == kind for ruling_kind, _ in shared)

    def protects(self, id: str) -> bool:
        return id in self.kept or id in self.pinned
