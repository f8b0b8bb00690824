"""Run every flag rule over a store."""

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
    find_routine,
]


def find_flags(evidence: Evidence) -> list[Flag]:
    """The flags of each finder in turn, in order of id."""
    finders = FINDERS if evidence.records else ()
    flags = [flag for find in finders for flag in sorted(find(evidence), key=attrgetter("id"))]
    # A routine series is one decision, which also settles that its latest entry stays.
    routine = [flag for flag in flags if flag.kind == "routine" and flag.removes]
    logged = {record.id for flag in routine for record in (flag.record, flag.witness) if record}
    flags = [f for f in flags if f.kind not in ("finished", "outdated") or f.id not in logged]
    # A finished note goes whole, so its date needs no second decision.
    finished = {flag.id for flag in flags if flag.kind == "finished" and flag.removes}
    return [flag for flag in flags if flag.kind != "outdated" or flag.id not in finished]
