"""One review's dealings with the stored decisions, which other windows may change meanwhile.

The rule is that a rejection beats any approval that did not see it.
"""

from collections.abc import Iterable, Mapping
from functools import cache

from msgspec.structs import replace

from memgc_core.decisions import Decided, StoredDecision
from memgc_core.records import MemoryRecord
from memgc_core.review.decision import Decision, revive
from memgc_core.state.decisions import StoredDecisions


class Window:
    def __init__(
        self,
        stored: StoredDecisions,
        known: list[StoredDecision],
        records: Mapping[str, MemoryRecord],
    ) -> None:
        """`known` are the decisions that the review's scan took into account."""
        self._stored, self._known, self._records = stored, known, records
        self._seen = max((decision.at for decision in known), default=0)
        self._stamps: dict[str, int] = {}
        """By key: the stamp of each staged row that this window wrote or took up."""

    def take_up(
        self, staged: Iterable[StoredDecision]
    ) -> tuple[dict[str, Decision], list[StoredDecision]]:
        """Decisions saved earlier: those that still apply, by key, and those that have lapsed."""

        @cache
        def decided_after(seen: int) -> Decided:
            return Decided([d for d in self._known if d.at > seen], self._records.values())

        resumed, lapsed = {}, []
        for stored in staged:
            if decision := revive(stored, self._records, decided_after(stored.seen).protects):
                resumed[stored.key], self._stamps[stored.key] = decision, stored.at
            else:
                lapsed.append(stored)
        return resumed, lapsed

    def save(self, changes: Mapping[str, StoredDecision | None]) -> None:
        if seen := self._seen:
            changes = {key: new and replace(new, seen=seen) for key, new in changes.items()}
        self._stamps |= self._stored.stage(changes, self._stamps)

    def unseen(self, ours: Mapping[str, Decision]) -> list[StoredDecision]:
        """What was pinned, restored or kept elsewhere since the scan, and not also in `ours`."""
        known = {(decision.at, decision.key, decision.answer) for decision in self._known}

        def is_seen(stored: StoredDecision) -> bool:
            if (stored.at, stored.key, stored.answer) in known:
                return True
            own = ours.get(stored.key)
            if own is None or own.answer != stored.answer:
                return False
            is_own_row = self._stamps.get(stored.key) == stored.at
            return is_own_row or own.to_stored().protects_all_of(stored)

        current = self._stored.all(self._records.values())
        return [stored for stored in current if stored.protected and not is_seen(stored)]

    def close(self, lasting: list[StoredDecision], lapsed: list[StoredDecision]) -> None:
        """After a commit: remember what was kept, and clear this window's staged rows."""
        stamps = {decision.key: decision.at for decision in lapsed} | self._stamps
        self._stored.settle(lapsed + lasting, unstage=stamps)
