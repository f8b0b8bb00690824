"""Everything that an analysis depends on besides the records."""

from collections.abc import Callable

import msgspec

from memgc_core.decisions import StoredDecision, matches
from memgc_core.flags.suggested import Suggestion
from memgc_core.records import MemoryRecord
from memgc_core.repository.facts import Repository
from memgc_core.semantic import Models
from memgc_core.settings import PruneConfig, Settings
from memgc_core.stores.base import LoadLimit, Repair

Progress = Callable[[str, float], None]
"""Told each stage and the share done so far, 0 to 1. It cancels a scan by raising."""


def no_progress(stage: str, done: float) -> None:
    pass


class Inputs(msgspec.Struct, frozen=True):
    settings: Settings
    now: int
    decisions: list[StoredDecision] = []
    forgotten: dict[str, int] = {}
    """When a person removed each text, by its `text_key`."""
    suggestions: list[Suggestion] = []
    untouched: dict[str, tuple[int | None, int | None]] = {}
    """By id, the access count and time that a memory would have without memgc's `touch`."""
    named: frozenset[str] = frozenset()
    """The ids that something other than a record points at, such as an edge."""
    overflows: list[LoadLimit] = []
    repairs: list[Repair] = []
    repository: Repository | None = None
    writable: frozenset[str] = frozenset()
    """The attributes in which a survivor can take over from its duplicates."""
    budget: PruneConfig = PruneConfig()
    """Set by a prune, which then learns what each scope that is over it could lose."""
    models: Models | None = None
    """`None` unless models are to be asked too."""

    def narrowed_to(self, records: list[MemoryRecord]) -> "Inputs":
        """Less to send to another process, for the same findings about these records."""
        used = {id(decision) for _, decision, _ in matches(self.decisions, records)}
        return msgspec.structs.replace(
            self,
            decisions=[decision for decision in self.decisions if id(decision) in used],
            untouched={r.id: self.untouched[r.id] for r in records if r.id in self.untouched},
        )
