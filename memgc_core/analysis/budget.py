"""Finds the scopes that are over a budget, and the least useful memories that each could lose."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from memgc_core.analysis.table import Floats, Mask, Table
from memgc_core.display import estimate_tokens
from memgc_core.report import OverBudget
from memgc_core.settings import PruneConfig


def over_budget(
    table: Table,
    budget: PruneConfig,
    survival: Floats,
    condemned: Mask,
    survivor_of: NDArray[np.intp],
    must_stay: Callable[[int], bool],
) -> Iterator[OverBudget]:
    """A survivor stands for its members: it lives as long as any does, and stays if one must."""
    tokens = np.array([estimate_tokens(record.content) for record in table.records])
    members: dict[int, list[int]] = {}
    for index in np.flatnonzero(survivor_of >= 0).tolist():
        members.setdefault(survivor_of.item(index), []).append(index)
    order = _least_useful_first(table, survival, condemned, survivor_of)
    ends = np.cumsum(np.bincount(table.scopes))[:-1]
    for key, indexes in zip(table.scope_keys, np.split(order, ends), strict=True):
        count, size = whole = len(indexes), int(tokens[indexes].sum())
        if budget.allows(*whole):
            continue
        spare = []
        for index in indexes.tolist():
            if budget.allows(count, size):
                break
            if not any(map(must_stay, (index, *members.get(index, ())))):
                spare.append(table.records[index])
                count, size = count - 1, size - tokens.item(index)
        yield OverBudget(key, *whole, spare)


def _least_useful_first(
    table: Table, survival: Floats, condemned: Mask, survivor_of: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Scope by scope. Ties go to the longest idle, and then to the first in its file."""
    is_member = survivor_of >= 0
    chances, active = np.nan_to_num(survival, nan=1), np.nan_to_num(table.active, nan=np.inf)
    for column in (chances, active):
        np.maximum.at(column, survivor_of[is_member], column[is_member])
    positions = np.array([r.place.position if r.place else 0 for r in table.records])
    return np.lexsort((positions, ~is_member, active, chances, ~condemned, table.scopes))
