"""The interface of a flag rule, and what a rule is given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from memgc_core.records import MemoryRecord
    from memgc_core.stores.base import LoadLimit
    from memgc_core.text.corpus import Corpus
    from memgc_core.text.prefilter import Prefilter, Rows


@dataclass(frozen=True)
class Evidence:
    """All that the rules may look at. A record's index in `records` is its *position*."""

    records: list[MemoryRecord]
    rows: NDArray[np.integer]
    """The row of each record's text in the corpus."""
    corpus: Corpus
    now: int
    forgotten: Mapping[str, int]
    """When a person removed a text, by its `relearned.text_key`, leaving no copy of it."""
    overflows: Sequence[LoadLimit]
    scope_keys: list[str]

    def positions(self, rows: Rows) -> list[int]:
        """The records whose text is in one of these rows."""
        positions: list[int] = rows[self.rows].nonzero()[0].tolist()
        return positions

    def scope_key(self, position: int) -> str:
        return self.scope_keys[int(self.corpus.scopes[self.rows[position]])]


class Rule(ABC):
    """One kind of flag."""

    kind: ClassVar[str]

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    @abstractmethod
    def suspects(self, prefilter: Prefilter) -> Iterable[int]:
        """The positions worth judging. It may give too many, but must never leave out a flag."""

    @abstractmethod
    def judge(self, position: int) -> str | None:
        """Why this record is flagged, or `None`."""


def lower_in_place(text: str) -> str:
    """Lower case in which every character keeps its index."""
    return text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
