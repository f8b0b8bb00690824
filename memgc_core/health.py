"""The four-part health score, from counts that can be added up across scopes."""

from typing import Self

import msgspec

# Survival is summed as integers, so that the total does not depend on the order of the sum.
SURVIVAL_UNITS = 1_000_000


class Health(msgspec.Struct, frozen=True, rename="camel"):
    """0 to 100. A part that the store cannot measure is `None`, and is left out of the score."""

    score: int
    freshness: float | None
    uniqueness: float | None
    consistency: float | None
    retrieval_utility: float | None
    expired_count: int
    duplicate_count: int
    contradiction_count: int


class Tally(msgspec.Struct, frozen=True):
    """Counts of memories, except for `contradictions`, which counts pairs."""

    total: int = 0
    timed: int = 0
    """Memories that have a time to decay from."""
    survival: int = 0
    expired: int = 0
    duplicates: int = 0
    contradicted: int = 0
    contradictions: int = 0

    def __add__(self, other: Self) -> Self:
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        return type(self)(*map(sum, pairs))

    def health(self) -> Health:
        def share(part: float, whole: int) -> float | None:
            return 100 * part / whole if whole else None

        parts = [
            share(self.total - self.expired, self.total) if self.timed else None,
            share(self.total - self.duplicates, self.total),
            share(self.total - self.contradicted, self.total),
            share(self.survival / SURVIVAL_UNITS, self.timed),
        ]
        measured = [part for part in parts if part is not None]
        freshness, uniqueness, consistency, utility = (p and round(p, 1) for p in parts)
        return Health(
            score=round(sum(measured) / len(measured)) if measured else 100,
            freshness=freshness,
            uniqueness=uniqueness,
            consistency=consistency,
            retrieval_utility=utility,
            expired_count=self.expired,
            duplicate_count=self.duplicates,
            contradiction_count=self.contradictions,
        )
