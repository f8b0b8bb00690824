"""Which records repeat which survivor. Whether they are safe to remove is decided afterwards."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import numpy as np

from memgc_core.analysis.similarity import SimilarityIndex
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.table import Mask, Table
from memgc_core.text.candidates import Pairs
from memgc_core.text.judge import Judge, Overlap

# This many look-alikes that all say something else are a template, such as a log line. Comparing
# each with every other would be quadratic, so only the same wording counts among them.
_TEMPLATE_SIZE = 200


class Likeness(Enum):
    COPY = auto()
    """The same text, as `text.same` defines it."""
    SIMILAR = auto()
    CONTAINED = auto()
    """The survivor says all of it, and more."""
    REWORDED = auto()
    """The survivor says much of it, by a looser test than for `SIMILAR`."""


class Match(NamedTuple):
    likeness: Likeness
    similarity: float = 1.0
    cause: str = ""
    """What it shares with the survivor or adds to it, if that is known."""
    by_model: bool = False


class Group(NamedTuple):
    """Record indexes. Each member is matched to the survivor itself, so groups never chain."""

    survivor: int
    members: dict[int, Match]


class Clustering:
    """Greedy clustering: the best survivor still free takes every free record that repeats it."""

    def __init__(
        self,
        table: Table,
        statements: Statements,
        judge: Judge,
        index: SimilarityIndex,
        paraphrases: Pairs,
        routine: Mask,
    ) -> None:
        """Pairs come from the cosine index and from the judge's paraphrases.

        The `routine` rows are decided as a series, so only their copies are looked for.
        """
        self._table, self._judge, self._index = table, judge, index
        self._statements, self._statement_of = statements, statements.of_row
        self._free = ~routine
        self._proposed: defaultdict[int, set[int]] = defaultdict(set)
        pairs = statements.of_row[np.array(paraphrases)]
        sides = pairs[:, ~routine[pairs].any(axis=0)].tolist()
        for a, b in zip(*sides, strict=True):
            self._proposed[a].add(b)
            self._proposed[b].add(a)
        self._matched = np.zeros(len(table.corpus), bool)
        self._matched[index.matched()] = True
        self._matched[routine] = False
        involved = statements.sizes > 1
        involved[statements.of_row[self._matched]] = True
        involved[list(self._proposed)] = True
        self._waiting = statements.ranked(involved)

    def groups(self) -> list[Group]:
        found = list(self._gather())
        rows = self._table.rows
        own = rows[[index for _, members in found for index in members]]
        survivors = rows[[survivor for survivor, members in found for _ in members]]
        reworded, cosines = own != survivors, np.ones(len(own))
        cosines[reworded] = self._index.cosines(own[reworded], survivors[reworded])
        # Most matches are equal, so they share one object.
        each, match = iter(cosines.round(3).tolist()), cache(Match)
        return [
            Group(survivor, {i: match(likeness, next(each)) for i, likeness in members.items()})
            for survivor, members in found
        ]

    def _gather(self) -> Iterator[tuple[int, dict[int, Likeness]]]:
        pinned = set(np.flatnonzero(self._table.pinned).tolist())
        contained: set[int] = set()
        for statement in list(self._waiting):
            if statement not in self._waiting:
                continue
            survivor, *copies = self._take(statement)
            members = {index: Likeness.COPY for index in copies if index not in pinned}
            row = self._table.rows.item(survivor)
            others = [
                o for o in self._overlapping(statement, row) if self._waiting[o][0] not in pinned
            ]
            if not copies and any(self._yields_to(survivor, self._waiting[o][0]) for o in others):
                self._waiting[statement], self._free[row] = [survivor], True
                contained.add(statement)
                continue
            # One with copies of its own stays a cluster, in which they are safe to remove.
            for other in (other for other in others if len(self._waiting[other]) == 1):
                if other not in contained:
                    members |= dict.fromkeys(self._take(other), Likeness.SIMILAR)
                elif self._yields_to(self._waiting[other][0], survivor):
                    members |= dict.fromkeys(self._take(other), Likeness.CONTAINED)
            if members:
                yield survivor, members

    def _yields_to(self, index: int, other: int) -> bool:
        """Whether a similar record contains this one, which counts for more than being accessed."""
        records, row_of = self._table.records, self._table.rows.item
        return (
            len(records[other].content) > len(records[index].content)
            and self._judge.has_more(row_of(other), row_of(index))
            and self._statements.are_peers(index, other)
        )

    def _take(self, statement: int) -> list[int]:
        records = self._waiting.pop(statement)
        for index in records:
            self._free[self._table.rows[index]] = False
        return records

    def _overlapping(self, statement: int, row: int) -> Iterator[int]:
        """Waiting statements that repeat the text in this row."""
        alike = self._index.neighbours(row, self._free) if self._matched[row] else []
        if not alike and statement not in self._proposed:
            return
        alike = sorted(alike, key=lambda neighbour: -neighbour[1])
        candidates = [(other, True) for other, _ in alike]
        candidates += [(other, False) for other in sorted(self._proposed.get(statement, ()))]
        seen, distinct = set(), 0
        for other_row, is_alike in candidates:
            other = self._statement_of.item(other_row)
            if other in seen or other not in self._waiting:
                continue
            seen.add(other)
            if self._judge.overlap(row, other_row, is_alike) is not Overlap.DISTINCT:
                yield other
            elif (distinct := distinct + 1) == _TEMPLATE_SIZE:
                crowd = [other_row for other_row, _ in alike]
                self._free[crowd] = self._matched[crowd] = False
                return
