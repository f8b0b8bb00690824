"""The four-part health score, from counts that can be added up across scopes."""

from typing import Self

import msgspec

# Utility is summed as integers, so that the total does not depend on the order of the sum.
UTILITY_UNITS = 1_000_000


class Health(msgspec.Struct, frozen=True, rename="camel"):
    """0 to 100. A part that cannot be measured is `None`, and is left out of the score."""

    score: int | None
    """`None` if the store is empty or mostly unreadable."""
    freshness: float | None
    uniqueness: float | None
    consistency: float | None
    retrieval_utility: float | None
    expired_count: int
    duplicate_count: int
    contradiction_count: int


class Tally(msgspec.Struct, frozen=True):
    """Counts of memories, except for `utility` and for `contradictions`, which counts pairs."""

    total: int = 0
    utility: int = 0
    """The sum of survival, in which a useless memory counts as 0 and one with no time as 1."""
    stale: int = 0
    """Expired, or flagged as a kind that lowers freshness."""
    redundant: int = 0
    """A duplicate, or flagged as a kind that lowers uniqueness."""
    useless: int = 0
    """Flagged as a kind that lowers retrieval utility."""
    expired: int = 0
    duplicates: int = 0
    contradicted: int = 0
    contradictions: int = 0
    timed: int = 0
    """Memories that have a time to decay from."""
    rejected: int = 0
    """Proposals that are left out because a person said no to them."""
    unreadable: int = 0
    """Records that are not among the `total`."""
    flags: int = 0
    """Open flags, as scanned. A memory can have several."""

    def __add__(self, other: Self) -> Self:
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        return type(self)(*map(sum, pairs))

    def health(self, scanned: Self | None = None) -> Health:
        """A forecast measures the same parts as the tally that was `scanned`.

        In a store with no times, only its flags can show freshness or utility.
        """
        basis = scanned or self

        def share(part: float, *, is_measured: object = True) -> float | None:
            return 100 * part / self.total if self.total and is_measured else None

        parts = [
            share(self.total - self.stale, is_measured=basis.timed or basis.stale),
            share(self.total - self.redundant),
            share(self.total - self.contradicted),
            share(self.utility / UTILITY_UNITS, is_measured=basis.timed or basis.useless),
        ]
        measured = [part for part in parts if part is not None]
        freshness, uniqueness, consistency, utility = (p and round(p, 1) for p in parts)
        score = (
            round(sum(measured) / len(measured))
            if measured and self.unreadable <= self.total
            else None
        )
        return Health(
            # 100 is kept for a store with nothing to clean up.
            score=99 if score == 100 and self._has_findings else score,
            freshness=freshness,
            uniqueness=uniqueness,
            consistency=consistency,
            retrieval_utility=utility,
            expired_count=self.expired,
            duplicate_count=self.duplicates,
            contradiction_count=self.contradictions,
        )

    @property
    def _has_findings(self) -> bool:
        return bool(self.stale or self.redundant or self.contradicted or self.useless)
