"""The contradictions that a commit would leave standing."""

from collections.abc import Sequence

from memgc_core.report import Contradiction
from memgc_core.review.decision import key_of
from memgc_core.review.ledger import Change, Ledger


class OpenPairs:
    """A pair closes when it is rejected, or when all of one side goes.

    A memory may be in thousands of pairs, so they are looked at only when it starts or stops going.
    """

    def __init__(self, pairs: Sequence[Contradiction], ledger: Ledger) -> None:
        self._ledger = ledger
        self._keys = list(map(key_of, pairs))
        self._sides = [
            (tuple(r.id for r in pair.older_side), tuple(r.id for r in pair.newer_side))
            for pair in pairs
        ]
        self._with_key: dict[str, list[int]] = {}
        self._with_id: dict[str, list[int]] = {}
        for number, (older, newer) in enumerate(self._sides):
            self._with_key.setdefault(self._keys[number], []).append(number)
            for id in older + newer:
                self._with_id.setdefault(id, []).append(number)
        self._open_with = {id: len(numbers) for id, numbers in self._with_id.items()}
        self._closed: set[int] = set()
        self._cleared: set[str] = set()

    @property
    def closed_count(self) -> int:
        return len(self._closed)

    @property
    def cleared_count(self) -> int:
        """How many memories would go, or stay with nothing left to contradict them."""
        return len(self._cleared)

    def follow(self, change: Change) -> None:
        removed, open_with = self._ledger.removed, self._open_with
        ids = change.flipped & self._with_id.keys()
        numbers = {n for id in ids for n in self._with_id[id]}
        numbers.update(n for k in change.keys & self._with_key.keys() for n in self._with_key[k])
        closed = set(filter(self._is_closed, numbers))
        for turned, step in ((closed - self._closed, -1), ((numbers - closed) & self._closed, 1)):
            self._closed ^= turned
            for number in turned:
                older, newer = self._sides[number]
                for id in older + newer:
                    open_with[id] += step
                    ids.add(id)
        self._cleared -= ids
        self._cleared.update(id for id in ids if id in removed or not open_with[id])

    def _is_closed(self, number: int) -> bool:
        (older, newer), removed = self._sides[number], self._ledger.removed
        if removed.issuperset(older) or removed.issuperset(newer):
            return True
        decision = self._ledger.decisions.get(self._keys[number])
        return decision is not None and decision.answer == "reject"
