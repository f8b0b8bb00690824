"""Run every flag rule over a store."""

from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from memgc_core.flags.finished import find_finished
from memgc_core.flags.injection import find_injections
from memgc_core.flags.junk import find_junk
from memgc_core.flags.outdated import find_outdated
from memgc_core.flags.overflow import OverflowRule
from memgc_core.flags.references.finder import find_dead_references
from memgc_core.flags.relearned import RelearnedRule
from memgc_core.flags.routine.finder import find_routine
from memgc_core.flags.rule import Evidence, Finder
from memgc_core.flags.secret import SecretRule
from memgc_core.report import Flag

FINDERS: list[Finder] = [
    SecretRule,
    find_injections,
    find_junk,
    find_finished,
    find_outdated,
    RelearnedRule,
    OverflowRule,
    find_dead_references,
]


class FlagSearch:
    """The routine flags at once, since other stages wait for them, and the rest on request."""

    def __init__(self, evidence: Evidence) -> None:
        self.routine = _in_order(find_routine(evidence))
        # A routine series is one decision, which also settles that its latest entry stays.
        series = ((flag.record, flag.witness) for flag in self.routine if flag.removes)
        self._in_routine = {record.id for records in series for record in records if record}
        evidence = replace(evidence, in_routine=self._in_routine)
        self._started = [find(evidence) for find in FINDERS]

    def flags(self) -> list[Flag]:
        """Those of each finder in turn, in order of id."""
        flags = [
            flag
            for found in self._started
            for flag in _in_order(found)
            if flag.kind != "finished" or flag.id not in self._in_routine
        ]
        # A finished note goes whole, so its date needs no second decision.
        finished = {flag.id for flag in flags if flag.kind == "finished" and flag.removes}
        return [f for f in flags if f.kind != "outdated" or f.id not in finished] + self.routine


def _in_order(flags: Iterable[Flag]) -> list[Flag]:
    return sorted(flags, key=attrgetter("id"))
