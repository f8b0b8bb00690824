"""Which records repeat which survivor. Whether they are safe to remove is decided afterwards."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from memgc_core.analysis.statements import Statements
from memgc_core.analysis.table import Table
from memgc_core.language.judge import Judge, Overlap

if TYPE_CHECKING:
    from memgc_core.analysis.similarity import SimilarityIndex

# This many look-alikes that all say something else are a template, such as a log line. Comparing
# each with every other would be quadratic, so only the same wording counts among them.
_TEMPLATE_SIZE = 200


class Likeness(Enum):
    COPY = auto()
    COVERED = auto()
    SIMILAR = auto()


class Group(NamedTuple):
    """Record indexes. Each member is matched to the survivor itself, so groups never chain."""

    survivor: int
    members: dict[int, Likeness]
    similarities: list[float]


class Clustering:
    """Greedy clustering: the best survivor still free takes every free record that repeats it."""

    def __init__(
        self,
        table: Table,
        statements: Statements,
        judge: Judge,
        index: "SimilarityIndex",
    ) -> None:
        self._table, self._judge, self._index = table, judge, index
        self._statement_of = statements.of_row
        self._free = np.ones(len(table.corpus), bool)
        self._paraphrases: defaultdict[int, list[int]] = defaultdict(list)
        for a, b in zip(*(statements.of_row[r].tolist() for r in judge.paraphrases()), strict=True):
            self._paraphrases[a].append(b)
            self._paraphrases[b].append(a)
        self._matched = np.zeros(len(table.corpus), bool)
        self._matched[index.matched()] = True
        involved = statements.sizes > 1
        involved[statements.of_row[self._matched]] = True
        involved[list(self._paraphrases)] = True
        self._waiting = statements.ranked(involved)

    def groups(self) -> list[Group]:
        found = list(self._gather())
        rows = self._table.rows
        own = rows[[index for _, members in found for index in members]]
        survivors = rows[[survivor for survivor, members in found for _ in members]]
        reworded, cosines = own != survivors, np.ones(len(own))
        cosines[reworded] = self._index.cosines(own[reworded], survivors[reworded])
        each = iter(cosines.round(3).tolist())
        return [Group(s, members, list(islice(each, len(members)))) for s, members in found]

    def _gather(self) -> Iterator[tuple[int, dict[int, Likeness]]]:
        pinned = set(np.flatnonzero(self._table.pinned).tolist())
        for statement in list(self._waiting):
            if statement not in self._waiting:
                continue
            survivor, *copies = self._take(statement)
            members = {index: Likeness.COPY for index in copies if index not in pinned}
            for other, overlap in self._overlapping(statement, self._table.rows.item(survivor)):
                records = self._waiting[other]
                if records[0] in pinned:
                    continue
                if overlap is Overlap.COVERED:
                    members |= dict.fromkeys(self._take(other), Likeness.COVERED)
                elif len(records) == 1:
                    # One with copies of its own stays a cluster, in which they are safe to remove.
                    members |= dict.fromkeys(self._take(other), Likeness.SIMILAR)
            if members:
                yield survivor, members

    def _take(self, statement: int) -> list[int]:
        records = self._waiting.pop(statement)
        for index in records:
            self._free[self._table.rows[index]] = False
        return records

    def _overlapping(self, statement: int, row: int) -> Iterator[tuple[int, Overlap]]:
        """Waiting statements that repeat the text in this row."""
        alike = self._index.neighbours(row, self._free) if self._matched[row] else []
        if not alike and statement not in self._paraphrases:
            return
        alike = sorted(alike, key=lambda neighbour: -neighbour[1])
        candidates = [(other, True) for other, _ in alike]
        candidates += [(other, False) for other in sorted(self._paraphrases.get(statement, ()))]
        seen, distinct = set(), 0
        for other_row, is_alike in candidates:
            other = self._statement_of.item(other_row)
            if other in seen or other not in self._waiting:
                continue
            seen.add(other)
            overlap = self._judge.overlap(row, other_row, is_alike)
            if overlap is not Overlap.DISTINCT:
                yield other, overlap
            elif (distinct := distinct + 1) == _TEMPLATE_SIZE:
                crowd = [other_row for other_row, _ in alike]
                self._free[crowd] = self._matched[crowd] = False
                return
