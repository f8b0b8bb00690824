"""The contradictions that a commit would leave standing."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from memgc_core.decisions import CONTRADICTION
from memgc_core.report import Contradiction
from memgc_core.review.decision import key_of
from memgc_core.review.staged import Change, Staged


class OpenPairs:
    """A pair closes when it is rejected, or when all of one side goes.

    A memory may be in thousands of pairs, so they are looked at only when it starts or stops going.
    """

    def __init__(self, pairs: Sequence[Contradiction], staged: Staged) -> None:
        self._pairs, self._staged = pairs, staged
        self._sides = [([r.id for r in p.older_side], [r.id for r in p.newer_side]) for p in pairs]
        self._with_id: defaultdict[str, list[int]] = defaultdict(list)
        for number, (older, newer) in enumerate(self._sides):
            for id in older + newer:
                self._with_id[id].append(number)
        self._open_with = {id: len(numbers) for id, numbers in self._with_id.items()}
        self._rejected: set[int] = set()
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
        removed, open_with = self._staged.removed, self._open_with
        ids = change.flipped & self._with_id.keys()
        numbers = {n for id in ids for n in self._with_id[id]}
        numbers.update(self._follow_answers(change.keys))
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

    def prepare(self) -> None:
        _ = self._with_key

    @cached_property
    def _with_key(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, pair in enumerate(self._pairs):
            found.setdefault(key_of(pair), []).append(number)
        return found

    def _follow_answers(self, keys: set[str]) -> list[int]:
        """Returns the pairs that these keys are about."""
        answered = []
        for key in (key for key in keys if key.startswith(CONTRADICTION)):
            numbers, decision = self._with_key.get(key, []), self._staged.decisions.get(key)
            if decision and decision.answer == "reject":
                self._rejected.update(numbers)
            else:
                self._rejected.difference_update(numbers)
            answered += numbers
        return answered

    def _is_closed(self, number: int) -> bool:
        (older, newer), removed = self._sides[number], self._staged.removed
        return removed.issuperset(older) or removed.issuperset(newer) or number in self._rejected
