"""Records grouped by what they say, with the best survivor first."""

import numpy as np
from numpy.typing import NDArray

from memgc_core.analysis.table import Floats, Table
from memgc_core.fields import is_retired

_SURVIVOR_RULES = (
    "pinned",
    "still in force",
    "ticked",
    "loaded first",
    "most accessed",
    "fullest text",
    "highest confidence",
    "latest",
    "latest",
    "comes first",
    "lowest id",
)
_USAGE_RULE = _SURVIVOR_RULES.index("most accessed")
_FULLNESS_RULE = _SURVIVOR_RULES.index("fullest text")


class Statements:
    """A *statement* is all the records that say the same thing. It is named by one corpus row."""

    def __init__(self, table: Table, meanings: NDArray[np.int32]) -> None:
        self.of_row = meanings
        self.of_record = meanings[table.rows]
        self.sizes = np.bincount(self.of_record, minlength=len(meanings))
        self.asserted = np.full(len(meanings), np.nan)
        np.fmax.at(self.asserted, self.of_record, table.asserted)
        self._table = table

    def ranked(self, statements: NDArray[np.bool_]) -> dict[int, list[int]]:
        """The records of some statements. Both levels are in order of the survivor rule."""
        indexes = np.flatnonzero(statements[self.of_record])
        # The sort is stable and the table is in id order, so the lowest id wins a full tie.
        indexes = indexes[np.lexsort(-self._merits(indexes)[::-1])]
        groups: dict[int, list[int]] = {}
        for statement, index in zip(
            self.of_record[indexes].tolist(), indexes.tolist(), strict=True
        ):
            groups.setdefault(statement, []).append(index)
        return groups

    def fullest_first(self, indexes: NDArray[np.intp], sizes: Floats) -> NDArray[np.intp]:
        """The order of some records by the survivor rule, with `sizes` before the most accessed."""
        merits = np.insert(self._merits(indexes), _USAGE_RULE, sizes, axis=0)
        return np.lexsort(-merits[::-1])

    def are_peers(self, index: int, other: int) -> bool:
        """Whether two records tie in all that comes before the most accessed."""
        return self._standing(index) == self._standing(other)

    def deciding_rules(
        self, survivors: list[int], runners_up: list[int], by_fullness: list[bool]
    ) -> list[str]:
        """For each pair of records, the part of the survivor rule that decided between them."""
        differs = self._merits(np.array(survivors, int)) != self._merits(np.array(runners_up, int))
        first = np.vstack([differs, np.ones(len(survivors), bool)]).argmax(axis=0)
        first[np.array(by_fullness, bool) & (first >= _USAGE_RULE)] = _FULLNESS_RULE
        return [_SURVIVOR_RULES[rule] for rule in first.tolist()]

    def _standing(self, index: int) -> tuple[int, ...]:
        """A record's merits under the rules before the most accessed."""
        table, record = self._table, self._table.records[index]
        loading = record.place.loading if record.place else 0
        is_in_force = not is_retired(record, table.now)
        return table.pinned.item(index), is_in_force, record.is_ticked, -loading

    def _merits(self, indexes: NDArray[np.intp]) -> Floats:
        """A row for each of `_SURVIVOR_RULES` but the last. More is better."""
        table = self._table
        records = [table.records[index] for index in indexes.tolist()]
        merits = [
            *np.reshape(list(map(self._standing, indexes.tolist())), (-1, _USAGE_RULE)).T,
            table.accesses[indexes],
            np.diff(table.corpus.words.offsets)[self.of_record[indexes]],
            [record.confidence for record in records],
            table.active[indexes],
            table.asserted[indexes],
            [-record.place.position if record.place else 0 for record in records],
        ]
        return np.nan_to_num(np.array(merits, np.float64))
