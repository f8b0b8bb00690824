"""Everything that an analysis depends on besides the records."""

from collections.abc import Callable

import msgspec

from memgc_core.decisions import StoredDecision
from memgc_core.report import Hold, ScopeState
from memgc_core.settings import Settings
from memgc_core.stores.base import LoadLimit

Progress = Callable[[str, float], None]
"""Told each stage and the share done so far, 0 to 1. It cancels a scan by raising."""


def no_progress(stage: str, done: float) -> None:
    pass


class PrunedScope(msgspec.Struct, frozen=True, array_like=True):
    """A scope as an unattended prune left it, and the holds that were lifted for that prune."""

    state: ScopeState
    lifted: Hold


class Inputs(msgspec.Struct, frozen=True):
    settings: Settings
    now: int
    decisions: list[StoredDecision] = []
    forgotten: dict[str, int] = {}
    """When a person removed each text, by its `text_key`."""
    pruned_scopes: dict[str, PrunedScope] = {}
    overflows: list[LoadLimit] = []
    writable: frozenset[str] = frozenset()
    """The attributes in which a survivor can take over from its duplicates."""
