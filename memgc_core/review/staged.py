"""Settles decisions that overlap. Whenever they disagree, the memory stays."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from itertools import filterfalse
from typing import NamedTuple

from memgc_core.decisions import CONTRADICTION, DUPLICATE, EDITED, EXPIRED, PINNED
from memgc_core.records import MemoryRecord
from memgc_core.report import Contradiction
from memgc_core.review.decision import Decision

# Proposals that rest on the store's other contents. A flag or a manual prune is about the memory.
_RULE_KINDS = frozenset({EXPIRED, DUPLICATE, CONTRADICTION})


class Effect(StrEnum):
    """What a commit would do to one memory."""

    UNDECIDED = "undecided"
    PRUNE = "prune"
    KEEP = "keep"
    PIN = "pin"
    EDIT = "edit"
    BLOCKED = "blocked"
    """Approved for removal, but it stays: see `Review.obstacle`."""


class Change(NamedTuple):
    """What some steps may have altered. Whatever it does not name is as it was."""

    ids: set[str]
    """Memories whose effect, or whose merged members, may differ."""
    flipped: set[str]
    """Those of them that have started or stopped going."""
    keys: set[str]
    """Decisions that were made or cleared."""


def combined(changes: list[Change]) -> Change:
    if len(changes) == 1:
        return changes[0]
    return Change(*(set().union(*(change[n] for change in changes)) for n in range(3)))


class Staged:
    """Which memories the decisions remove. A change costs only as much as what it touches."""

    def __init__(
        self, contradictions: Iterable[Contradiction], is_pinned: Callable[[MemoryRecord], bool]
    ) -> None:
        self.decisions: dict[str, Decision] = {}
        self.removed: set[str] = set()
        self.kept_by_kind: Counter[str] = Counter()
        self._is_pinned = is_pinned
        self._records: dict[str, MemoryRecord] = {}
        self._pinned: set[str] = set()
        """The pinned ones among `_records`, which has all that a decision has ever proposed."""
        self._removers: dict[str, dict[str, Decision]] = {}
        self._keepers: Counter[str] = Counter()
        self._repairs: Counter[str] = Counter()
        self._survivor_in: defaultdict[str, dict[str, Decision]] = defaultdict(dict)
        self._pairs = list(contradictions)
        self._older_in: dict[str, list[int]] = {}
        self._copy_of: dict[str, set[str]] = {}
        for number, pair in enumerate(self._pairs):
            for record in pair.newer_side[1:]:
                self._copy_of.setdefault(record.id, set()).add(pair.newer)
            for record in pair.older_side:
                self._older_in.setdefault(record.id, []).append(number)
        self._doomed_olders: set[str] = set()
        self._unopposed_in: defaultdict[str, set[int]] = defaultdict(set)
        """By newer memory: its pairs in which the whole older side is doomed."""

    def update(self, step: Mapping[str, Decision | None]) -> Change:
        """Set or clear the decisions with these keys."""
        touched: set[str] = set()
        for key, decision in step.items():
            if old := self.decisions.pop(key, None):
                self._withdraw(old, touched)
            if decision:
                self.decisions[key] = decision
                self._enter(decision, touched)
        removers = self._removers
        touched |= self._follow_older_sides(touched)
        touched.update(*map(self._copy_of.__getitem__, touched & self._copy_of.keys()))
        proposed = touched & removers.keys()
        keepers = {d.chosen.id for id in proposed for d in removers[id].values() if d.chosen}
        touched |= keepers
        going = set(filterfalse(self.obstacle, proposed | (keepers & removers.keys())))
        flipped = going ^ (touched & self.removed)
        self.removed ^= flipped
        return Change(touched, flipped, set(step))

    def keys_removing(self, ids: set[str]) -> set[str]:
        return {key for id in ids & self._removers.keys() for key in self._removers[id]}

    def prepare(self, likely: Iterable[Decision]) -> None:
        for decision in likely:
            for record in decision.remove:
                self._meet(record)

    def effect_on(self, id: str) -> Effect:
        if id in self.removed:
            return Effect.PRUNE
        is_kept = self.is_kept(id)
        if is_kept and f"{PINNED}:{id}" in self.decisions:
            return Effect.PIN
        if self._repairs.get(id) or (is_kept and f"{EDITED}:{id}" in self.decisions):
            return Effect.EDIT
        if id in self._removers:
            return Effect.BLOCKED
        return Effect.KEEP if is_kept else Effect.UNDECIDED

    def proposed(self) -> Iterator[tuple[MemoryRecord, list[Decision]]]:
        """Each memory that some decision would remove, with those decisions."""
        return ((self._records[id], list(by.values())) for id, by in self._removers.items())

    @property
    def proposed_count(self) -> int:
        return len(self._removers)

    @property
    def repair_count(self) -> int:
        return self._repairs.total()

    def is_kept(self, id: str) -> bool:
        return self._keepers.get(id, 0) > 0

    def is_proposed(self, id: str) -> bool:
        return id in self._removers

    def merging_into(self, id: str) -> list[MemoryRecord]:
        if not (merges := self._survivor_in.get(id)):
            return []
        return [r for d in merges.values() for r in d.remove if r.id in self.removed]

    def obstacle(self, id: str) -> str | None:
        """Why a memory that some decision would remove has to stay."""
        if id in self._pinned:
            return "it is pinned"
        if self.is_kept(id):
            return "another decision keeps it"
        if id in self._survivor_in and self._is_relied_on(id):
            return "it is the survivor of duplicates that go"
        if id in self._unopposed_in and self._would_lose_both(id):
            return "the other side of its contradiction goes"
        return None

    def _is_doomed(self, record: MemoryRecord) -> bool:
        id = record.id
        return id in self._removers and not self.is_kept(id) and id not in self._pinned

    def _is_relied_on(self, id: str) -> bool:
        """Whether a member goes for no other reason than that this survivor says the same."""
        return any(
            self._is_doomed(member)
            and all(d.kind == DUPLICATE for d in self._removers[member.id].values())
            for decision in self._survivor_in[id].values()
            for member in decision.remove
        )

    def _would_lose_both(self, newer: str) -> bool:
        if any(decision.kind not in _RULE_KINDS for decision in self._removers[newer].values()):
            return False
        copies = (self._pairs[number].newer_side[1:] for number in self._unopposed_in[newer])
        return any(all(map(self._is_doomed, records)) for records in copies)

    def _follow_older_sides(self, touched: set[str]) -> set[str]:
        """Returns the newer memory of each pair whose older side has changed."""
        olders = touched & self._older_in.keys()
        doomed = {id for id in olders & self._removers.keys() if self._is_doomed(self._records[id])}
        turned = doomed ^ (olders & self._doomed_olders)
        self._doomed_olders ^= turned
        newers = set()
        for number in {number for id in turned for number in self._older_in[id]}:
            pair = self._pairs[number]
            newers.add(pair.newer)
            if all(record.id in self._doomed_olders for record in pair.older_side):
                self._unopposed_in[pair.newer].add(number)
            else:
                self._unopposed_in[pair.newer].discard(number)
        return newers

    def _meet(self, record: MemoryRecord) -> None:
        self._records[record.id] = record
        if self._is_pinned(record):
            self._pinned.add(record.id)

    def _enter(self, decision: Decision, touched: set[str]) -> None:
        for record in decision.remove:
            id = record.id
            if id not in self._records:
                self._meet(record)
            self._removers.setdefault(id, {})[decision.key] = decision
            touched.add(id)
        if decision.keep or decision.chosen:
            self._count_keeps(decision, 1, touched)
        if decision.chosen and decision.kind == DUPLICATE:
            self._survivor_in[decision.chosen.id][decision.key] = decision

    def _withdraw(self, decision: Decision, touched: set[str]) -> None:
        for record in decision.remove:
            removers = self._removers[record.id]
            del removers[decision.key]
            if not removers:
                del self._removers[record.id]
            touched.add(record.id)
        if decision.keep or decision.chosen:
            self._count_keeps(decision, -1, touched)
        if decision.chosen and decision.kind == DUPLICATE:
            del self._survivor_in[decision.chosen.id][decision.key]

    def _count_keeps(self, decision: Decision, step: int, touched: set[str]) -> None:
        if decision.is_repair:
            self._repairs[decision.keep[0].id] += step
            touched.add(decision.keep[0].id)
            return
        for record in decision.keep:
            self._keepers[record.id] += step
            self.kept_by_kind[decision.kind] += step
            touched.add(record.id)
        if decision.chosen:
            touched.add(decision.chosen.id)
            if decision.kind == CONTRADICTION and decision.answer == "approve":
                self._keepers[decision.chosen.id] += step
