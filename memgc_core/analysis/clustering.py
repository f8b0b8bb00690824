"""Which records repeat which survivor. Whether they are safe to remove is decided afterwards."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from memgc_core.analysis.statements import Statements
from memgc_core.analysis.table import Table
from memgc_core.text.candidates import Pairs
from memgc_core.text.judge import Judge, Overlap

if TYPE_CHECKING:
    from memgc_core.analysis.similarity import SimilarityIndex

# This many look-alikes that all say something else are a template, such as a log line. Comparing
# each with every other would be quadratic, so only the same wording counts among them.
_TEMPLATE_SIZE = 200


class Likeness(Enum):
    COPY = auto()
    """The same text, as `text.same` defines it."""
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
        vouched: Iterable[Pairs] = (),
    ) -> None:
        """Pairs come from the cosine index, from the judge's paraphrases, and from `vouched`.

        A vouched pair of rows counts as alike, as if its cosine had reached the threshold.
        """
        self._table, self._judge, self._index = table, judge, index
        self._statement_of = statements.of_row
        self._free = np.ones(len(table.corpus), bool)
        self._proposed: defaultdict[int, dict[int, bool]] = defaultdict(dict)
        for pairs, is_alike in [(judge.paraphrases(), False), *((p, True) for p in vouched)]:
            for a, b in zip(*(statements.of_row[rows].tolist() for rows in pairs), strict=True):
                self._proposed[a][b] = self._proposed[b][a] = is_alike
        self._matched = np.zeros(len(table.corpus), bool)
        self._matched[index.matched()] = True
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
        each = iter(cosines.round(3).tolist())
        return [Group(s, members, list(islice(each, len(members)))) for s, members in found]

    def _gather(self) -> Iterator[tuple[int, dict[int, Likeness]]]:
        pinned = set(np.flatnonzero(self._table.pinned).tolist())
        for statement in list(self._waiting):
            if statement not in self._waiting:
                continue
            survivor, *copies = self._take(statement)
            members = {index: Likeness.COPY for index in copies if index not in pinned}
            for other in self._overlapping(statement, self._table.rows.item(survivor)):
                records = self._waiting[other]
                if records[0] in pinned:
                    continue
                # One with copies of its own stays a cluster, in which they are safe to remove.
                if len(records) == 1:
                    members |= dict.fromkeys(self._take(other), Likeness.SIMILAR)
            if members:
                yield survivor, members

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
        candidates += sorted(self._proposed.get(statement, {}).items())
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
