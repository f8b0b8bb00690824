"""Conflicts between texts, turned into findings about records."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from memgc_core.analysis.statements import Statements
from memgc_core.analysis.table import Mask, Table
from memgc_core.decisions import CONTRADICTION
from memgc_core.fields import is_retired
from memgc_core.records import Loading
from memgc_core.report import Contradiction
from memgc_core.text.judge import Conflict


class Disputes:
    """The conflicts between a table's statements."""

    def __init__(self, table: Table, statements: Statements, found: list[Conflict]) -> None:
        self._table, self._statements = table, statements
        involved = np.zeros(len(table.corpus), bool)
        involved[[side for conflict in found for side in (conflict.older, conflict.newer)]] = True
        self._records = statements.ranked(involved)
        self._conflicts = list(map(self._instructions_last, filter(self._can_meet, found)))
        self._opponents: defaultdict[int, set[int]] = defaultdict(set)
        for conflict in self._conflicts:
            self._opponents[conflict.older].add(conflict.newer)
            self._opponents[conflict.newer].add(conflict.older)
        self.rejected: list[str] = []
        self.contradicted = np.zeros(len(table), bool)
        """Set by `findings`: the records on a side of one."""

    def between(self, index: int, other: int) -> bool:
        statement_of = self._statements.of_record.item
        return statement_of(other) in self._opponents.get(statement_of(index), ())

    def involves(self, index: int) -> bool:
        return self._statements.of_record.item(index) in self._opponents

    def order_is_unknown(self, index: int) -> bool:
        """Whether a record has no time, and is in a conflict that its position may decide."""
        return self.involves(index) and self._table.records[index].asserted_at is None

    def sides(self) -> Mask:
        return np.isin(self._statements.of_record, list(self._opponents))

    def findings(self, differs: Mask, secret_ids: Collection[str]) -> list[Contradiction]:
        """`differs` marks copies that may be facts of their own, which are on no side."""
        table, findings = self._table, []
        side_indexes = {
            statement: [first, *(index for index in rest if not differs[index])]
            for statement, (first, *rest) in self._records.items()
        }
        sides = {s: tuple(table.records[i] for i in found) for s, found in side_indexes.items()}
        open_sides = set()
        for conflict in self._conflicts:
            older, newer = sides[conflict.older], sides[conflict.newer]
            if table.decided.rejects(CONTRADICTION, older[0].id, newer[0].id):
                self.rejected.append(older[0].id)
                continue
            open_sides |= {conflict.older, conflict.newer}
            reason = conflict.reason.rstrip(".")
            if older[0].id in secret_ids or newer[0].id in secret_ids:
                reason = "They clash, and one holds a secret"
            has_winner, proposal = self._proposal(conflict)
            confidence, reason = round(conflict.confidence, 2), f"{reason}. {proposal}"
            findings.append(
                Contradiction(older, newer, conflict.kind, confidence, reason, has_winner)
            )
        self.contradicted[[index for side in open_sides for index in side_indexes[side]]] = True
        return findings

    def _proposal(self, conflict: Conflict) -> tuple[bool, str]:
        asserted = self._statements.asserted
        overrules = self._is_instruction(conflict.newer) > self._is_instruction(conflict.older)
        if not (overrules or asserted.item(conflict.older) < asserted.item(conflict.newer)):
            return False, "Neither is known to be newer."
        if self._table.pinned[self._records[conflict.older][0]]:
            return False, "The older one is pinned."
        winner = "The one in the instruction file" if overrules else "The newer one"
        return True, f"{winner} is proposed to stay."

    def _instructions_last(self, conflict: Conflict) -> Conflict:
        """An instruction outranks what the agent noted, whenever that was."""
        if self._is_instruction(conflict.older) > self._is_instruction(conflict.newer):
            return conflict._replace(older=conflict.newer, newer=conflict.older)
        return conflict

    def _is_instruction(self, statement: int) -> bool:
        places = (self._table.records[index].place for index in self._records[statement])
        return any(place and place.loading is Loading.INSTRUCTIONS for place in places)

    def _can_meet(self, conflict: Conflict) -> bool:
        """A retired statement clashes with nothing, nor do rules under different headings."""
        records, sides = self._table.records, (conflict.older, conflict.newer)
        for statement in sides:
            if all(is_retired(records[i], self._table.now) for i in self._records[statement]):
                return False
        if not records[self._records[conflict.older][0]].context:
            return True
        ours, theirs = (
            {records[index].context for index in self._records[statement]} for statement in sides
        )
        return "" in ours | theirs or not ours.isdisjoint(theirs)
