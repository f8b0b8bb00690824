"""Records grouped by what they say, with the best survivor first."""

import numpy as np
from numpy.typing import NDArray

from memgc_core.analysis.table import Table
from memgc_core.records import MemoryRecord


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
        table = self._table
        indexes = np.flatnonzero(statements[self.of_record])
        confidence = np.array([table.records[i].confidence for i in indexes.tolist()], np.float64)
        merits = (table.accessed[indexes], confidence, table.accesses[indexes])
        # The sort is stable and the table is in id order, so the lowest id wins a full tie.
        keys = [-np.nan_to_num(merit, nan=-1) for merit in merits] + [~table.pinned[indexes]]
        indexes = indexes[np.lexsort(keys)]
        groups: dict[int, list[int]] = {}
        for statement, index in zip(
            self.of_record[indexes].tolist(), indexes.tolist(), strict=True
        ):
            groups.setdefault(statement, []).append(index)
        return groups


def survivor_rule(survivor: MemoryRecord, runner_up: MemoryRecord, *, pinned: bool) -> str:
    """Which part of the survivor rule decided."""
    if pinned:
        return "pinned"
    if survivor.access_count != runner_up.access_count:
        return "most accessed"
    if survivor.confidence != runner_up.confidence:
        return "highest confidence"
    if survivor.last_accessed_at != runner_up.last_accessed_at:
        return "accessed last"
    return "lowest id"
