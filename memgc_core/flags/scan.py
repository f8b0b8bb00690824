"""Run every flag rule over a store."""

from operator import attrgetter

from memgc_core.flags.junk import JunkRule
from memgc_core.flags.outdated import OutdatedRule
from memgc_core.flags.overflow import OverflowRule
from memgc_core.flags.relearned import RelearnedRule
from memgc_core.flags.rule import Evidence, Finder
from memgc_core.flags.secrets.rule import SecretRule
from memgc_core.report import Flag

FINDERS: list[Finder] = [
    SecretRule,
    JunkRule,
    OutdatedRule,
    RelearnedRule,
    OverflowRule,
]


def find_flags(evidence: Evidence) -> list[Flag]:
    """The flags of each finder in turn, in order of id."""
    finders = FINDERS if evidence.records else ()
    return [flag for find in finders for flag in sorted(find(evidence), key=attrgetter("id"))]
