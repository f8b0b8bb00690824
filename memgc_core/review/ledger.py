"""Settles decisions that overlap. Whenever they disagree, the memory stays."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from memgc_core.records import MemoryRecord
from memgc_core.report import Contradiction
from memgc_core.review.decision import Decision
from memgc_core.verdicts import CONTRADICTION, DUPLICATE, EXPIRED

# Proposals that rest on the store's other contents. A flag or a manual prune is about the memory.
_RULE_KINDS = frozenset({EXPIRED, DUPLICATE, CONTRADICTION})


class Ledger:
    """Which memories the decisions remove. A change costs only as much as what it touches."""

    def __init__(
        self, contradictions: Iterable[Contradiction], is_pinned: Callable[[MemoryRecord], bool]
    ) -> None:
        self.decisions: dict[str, Decision] = {}
        self.removed: set[str] = set()
        self.kept_by_kind: Counter[str] = Counter()
        self._is_pinned = is_pinned
        self._records: dict[str, MemoryRecord] = {}
        self._removers: dict[str, dict[str, Decision]] = {}
        self._keepers: Counter[str] = Counter()
        self._survivor_in: defaultdict[str, dict[str, Decision]] = defaultdict(dict)
        self._newer_in: defaultdict[str, list[Contradiction]] = defaultdict(list)
        self._opposed_by: defaultdict[str, list[str]] = defaultdict(list)
        for pair in contradictions:
            self._newer_in[pair.newer].append(pair)
            for record in pair.older_side:
                self._opposed_by[record.id].append(pair.newer)

    def update(self, changes: Iterable[tuple[str, Decision | None]]) -> set[str]:
        """Set or clear the decisions with these keys. Returns the ids whose fate may differ."""
        touched: set[str] = set()
        for key, decision in changes:
            if old := self.decisions.pop(key, None):
                self._withdraw(old, touched)
            if decision:
                self.decisions[key] = decision
                self._enter(decision, touched)
        for id in list(touched):
            touched.update(self._opposed_by.get(id, ()))
            for decision in self._removers.get(id, _NONE).values():
                if decision.chosen:
                    touched.add(decision.chosen.id)
        for id in touched:
            if id in self._removers and not self.obstacle(id):
                self.removed.add(id)
            else:
                self.removed.discard(id)
        return touched

    def proposed(self) -> Iterator[tuple[MemoryRecord, list[Decision]]]:
        """Each memory that some decision would remove, with those decisions."""
        return ((self._records[id], list(by.values())) for id, by in self._removers.items())

    @property
    def proposed_count(self) -> int:
        return len(self._removers)

    def is_kept(self, id: str) -> bool:
        return self._keepers.get(id, 0) > 0

    def is_proposed(self, id: str) -> bool:
        return id in self._removers

    def merging_into(self, id: str) -> list[MemoryRecord]:
        decisions = self._survivor_in.get(id, _NONE).values()
        return [record for d in decisions for record in d.remove if record.id in self.removed]

    def obstacle(self, id: str) -> str | None:
        """Why a memory that some decision would remove has to stay."""
        if self._is_pinned(self._records[id]):
            return "it is pinned"
        if self.is_kept(id):
            return "another decision keeps it"
        if id in self._survivor_in and self._is_relied_on(id):
            return "it is the survivor of duplicates that go"
        if id in self._newer_in and any(map(self._would_lose_both, self._newer_in[id])):
            return "the other side of its contradiction goes"
        return None

    def _is_doomed(self, record: MemoryRecord) -> bool:
        id = record.id
        return id in self._removers and not self.is_kept(id) and not self._is_pinned(record)

    def _is_relied_on(self, id: str) -> bool:
        """Whether a member goes for no other reason than that this survivor says the same."""
        return any(
            self._is_doomed(member)
            and all(d.kind == DUPLICATE for d in self._removers[member.id].values())
            for decision in self._survivor_in[id].values()
            for member in decision.remove
        )

    def _would_lose_both(self, pair: Contradiction) -> bool:
        if not all(map(self._is_doomed, pair.older_side)):
            return False
        decisions = self._removers[pair.newer].values()
        if any(decision.kind not in _RULE_KINDS for decision in decisions):
            return False
        return all(map(self._is_doomed, pair.newer_side[1:]))

    def _enter(self, decision: Decision, touched: set[str]) -> None:
        for record in decision.remove:
            self._records[record.id] = record
            self._removers.setdefault(record.id, {})[decision.key] = decision
            touched.add(record.id)
        self._count_keeps(decision, 1, touched)
        if decision.chosen and decision.kind == DUPLICATE:
            self._survivor_in[decision.chosen.id][decision.key] = decision

    def _withdraw(self, decision: Decision, touched: set[str]) -> None:
        for record in decision.remove:
            del self._removers[record.id][decision.key]
            if not self._removers[record.id]:
                del self._removers[record.id]
            touched.add(record.id)
        self._count_keeps(decision, -1, touched)
        if decision.chosen and decision.kind == DUPLICATE:
            del self._survivor_in[decision.chosen.id][decision.key]

    def _count_keeps(self, decision: Decision, step: int, touched: set[str]) -> None:
        for record in decision.keep:
            self._keepers[record.id] += step
            self.kept_by_kind[decision.kind] += step
            touched.add(record.id)
        if decision.chosen:
            touched.add(decision.chosen.id)
            if decision.kind == CONTRADICTION and decision.answer == "approve":
                self._keepers[decision.chosen.id] += step


_NONE: dict[str, Decision] = {}
