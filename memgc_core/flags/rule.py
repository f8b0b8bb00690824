"""The interface of a flag rule, and what a rule is given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

from memgc_core.report import Flag

if TYPE_CHECKING:  # Masking imports this module, and must not wait for NumPy.
    import numpy as np
    from numpy.typing import NDArray

    from memgc_core.flags.parts import Part
    from memgc_core.records import MemoryRecord
    from memgc_core.repository.facts import Repository
    from memgc_core.stores.base import LoadLimit, Repair
    from memgc_core.text.corpus import Corpus
    from memgc_core.text.lexicon import Lexicon
    from memgc_core.text.prefilter import Prefilter, Rows


Item = TypeVar("Item", bound=Hashable)
T = TypeVar("T")


class ReadAhead(Protocol):
    def __call__(
        self, read: Callable[[Item, Lexicon], T], likely: Iterable[Item]
    ) -> Callable[[Item], T]:
        """`read` for any item. Other cores may read the `likely` ones meanwhile."""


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
    prefilter: Prefilter
    lexicon: Lexicon
    ahead: ReadAhead
    repairs: Sequence[Repair] = ()
    repository: Repository | None = None
    in_routine: Collection[str] = ()
    """The ids of the records in a routine series, which are neither finished nor outdated."""

    def positions(self, rows: Rows) -> list[int]:
        """The records whose text is in one of these rows."""
        positions: list[int] = rows[self.rows].nonzero()[0].tolist()
        return positions

    def outside_routine(self, positions: Iterable[int]) -> list[int]:
        return [
            position for position in positions if self.records[position].id not in self.in_routine
        ]

    def scope_key(self, position: int) -> str:
        return self.scope_keys[int(self.corpus.scopes[self.rows[position]])]


Finder = Callable[[Evidence], Iterable[Flag]]
"""The interface of a rule. It never relates records of different scopes.

It hands work to `Evidence.ahead` when it is called, and does the rest when it is iterated.
"""


def flag_to_remove(part: Part, kind: str, reason: str, **details: Any) -> Flag:
    """A flag whose approval cuts this part out of its memory, or removes a memory that is whole."""
    if not part.rest:
        return Flag(part.record, kind, reason, **details)
    return Flag(part.record, kind, reason, part.rest, (part.start, part.end), **details)


class Rule(ABC):
    """A `Finder` that judges one whole record at a time."""

    kind: ClassVar[str]

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    def __iter__(self) -> Iterator[Flag]:
        for position in self.suspects(self.evidence.prefilter):
            if reason := self.judge(position):
                yield Flag(self.evidence.records[position], self.kind, reason)

    @abstractmethod
    def suspects(self, prefilter: Prefilter) -> Iterable[int]:
        """The positions worth judging. It may give too many, but must never leave out a flag."""

    @abstractmethod
    def judge(self, position: int) -> str | None:
        """Why this record is flagged, or `None`."""
