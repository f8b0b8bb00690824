"""What people have decided, in the form in which it is stored and given to a scan.

No memory's text is kept here, so that a purged secret does not live on in a decision.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, Self

import msgspec

from memgc_core.records import MemoryRecord

Answer = Literal["approve", "reject", "open"]

# A decision's kind is one of these, or the kind of a flag.
EXPIRED = "expired"
DUPLICATE = "duplicate"
CONTRADICTION = "contradiction"
MANUAL = "manual"
PINNED = "pinned"
EDITED = "edited"
RESTORED = "restored"
CHOSEN = "chosen"
"""Not a decision's kind: why a survivor or winner is kept, when nothing was rejected."""


class Reference(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A memory as it was when a person looked at it."""

    id: str
    lasting_id: str
    digest: str
    """Its `fingerprint` if it is to be removed, and its `identity` otherwise."""

    @classmethod
    def keeping(cls, record: MemoryRecord) -> Self:
        return cls(record.id, record.lasting_id, record.identity)

    @classmethod
    def removing(cls, record: MemoryRecord) -> Self:
        return cls(record.id, record.lasting_id, record.fingerprint)


class StoredDecision(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A stored decision. See `review.decision.Decision` for the fields."""

    key: str
    kind: str
    answer: Answer
    remove: tuple[Reference, ...] = ()
    keep: tuple[Reference, ...] = ()
    chosen: Reference | None = None
    text: str | None = None

    @property
    def protected(self) -> tuple[Reference, ...]:
        """The memories that the person kept, or chose over another."""
        return (*self.keep, self.chosen) if self.chosen and self.answer == "approve" else self.keep


class Decided:
    """Stored decisions matched to live records: what is pinned, kept and rejected."""

    def __init__(
        self, decisions: Iterable[StoredDecision], records: Iterable[MemoryRecord]
    ) -> None:
        self.pinned: set[str] = set()
        self.kept: dict[str, str] = {}
        """The kind of the decision that keeps each id."""
        self._rulings: defaultdict[str, set[tuple[str, int]]] = defaultdict(set)

        named: defaultdict[str, list[tuple[int, StoredDecision, Reference]]] = defaultdict(list)
        for number, stored in enumerate(decisions):
            for reference in stored.protected:
                # Records with no id of their own share one lasting id, so their text names them.
                named[reference.lasting_id or reference.digest].append((number, stored, reference))
        for record in records if named else ():
            for number, stored, reference in named.get(record.lasting_id or record.identity, ()):
                same_text = reference.digest == record.identity
                if stored.kind == PINNED:
                    if same_text or record.stored_id is None:
                        self.pinned.add(record.id)
                elif same_text and not stored.keep:
                    self.kept.setdefault(record.id, CHOSEN)
                elif same_text:
                    self.kept[record.id] = stored.kind
                    self._rulings[record.id].add((stored.kind, number))

    def rejects(self, kind: str, *ids: str) -> bool:
        """Whether one decision of this kind kept all of these memories, with today's text."""
        if ids[0] not in self._rulings:
            return False
        shared = set.intersection(*(self._rulings.get(id, set()) for id in ids))
        return any(ruling_kind == kind for ruling_kind, _ in shared)

    def protects(self, id: str) -> bool:
        return id in self.kept or id in self.pinned
