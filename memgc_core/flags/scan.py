"""Run every flag rule over a store."""

from memgc_core.flags.junk import JunkRule
from memgc_core.flags.outdated import OutdatedRule
from memgc_core.flags.overflow import OverflowRule
from memgc_core.flags.relearned import RelearnedRule
from memgc_core.flags.rule import Evidence, Rule
from memgc_core.flags.secrets.rule import SecretRule
from memgc_core.report import Flag
from memgc_core.text.prefilter import Prefilter

__all__ = ["RULES", "Evidence", "find_flags"]

RULES: tuple[type[Rule], ...] = (SecretRule, JunkRule, OutdatedRule, RelearnedRule, OverflowRule)


def find_flags(evidence: Evidence) -> list[Flag]:
    """The flags in the order of `KINDS`, then of id. A record may have one of each kind."""
    if not evidence.records:
        return []
    prefilter = Prefilter(evidence.corpus.words)
    flags: list[Flag] = []
    for rule in (rule_type(evidence) for rule_type in RULES):
        found = [
            Flag(evidence.records[position], rule.kind, reason)
            for position in rule.suspects(prefilter)
            if (reason := rule.judge(position))
        ]
        flags += sorted(found, key=lambda flag: flag.id)
    return flags
