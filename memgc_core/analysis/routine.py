"""Routine entries are one decision, so they are not also proposed as clashes or look-alikes."""

import numpy as np

from memgc_core.analysis.clustering import Group, Likeness
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.table import Mask, Table
from memgc_core.report import Flag


def routine_records(table: Table, flags: list[Flag]) -> Mask:
    return table.mask({flag.id for flag in flags if flag.kind == "routine" and flag.removes})


def routine_rows(statements: Statements, is_routine: Mask) -> Mask:
    """The rows whose statement only routine entries make."""
    return ~np.isin(statements.of_row, statements.of_record[~is_routine])


def without_routine(groups: list[Group], is_routine: Mask) -> list[Group]:
    """Exact copies stay in their groups, since a script may remove those."""
    if not is_routine.any():
        return groups

    def narrowed(group: Group) -> Group:
        members = {
            index: match
            for index, match in group.members.items()
            if match.likeness is Likeness.COPY or not is_routine[[index, group.survivor]].any()
        }
        return group._replace(members=members)

    return [group for group in map(narrowed, groups) if group.members]
