"""Why one memory is or is not proposed."""

import msgspec

from memgc_core.analysis.inputs import Inputs
from memgc_core.decay import Lifeline, lifeline
from memgc_core.decisions import RESTORED, Decided
from memgc_core.records import MemoryRecord
from memgc_core.report import Cluster, Contradiction, Expiry, Finding, Report, records_in
from memgc_core.scopes import Scoping


class Explanation(msgspec.Struct, frozen=True):
    record: MemoryRecord
    scope: str
    lifeline: Lifeline
    findings: list[Finding]
    reasons: list[str]
    """Whole sentences: each finding, or else why there is none of its kind."""


def explain(record: MemoryRecord, report: Report, inputs: Inputs) -> Explanation:
    decided, settings = Decided(inputs.decisions, [record]), inputs.settings
    pinned = record.pinned or record.id in decided.pinned
    line = lifeline(record, settings.decay, inputs.now, pinned=pinned)
    findings = [f for f in report.findings() if any(r.id == record.id for r in records_in(f))]
    reasons = [_describe(finding, record) for finding in findings]
    if pinned:
        reasons.append("It is pinned, so it counts as fresh and is never proposed for removal.")
    elif not any(isinstance(finding, Expiry) for finding in findings):
        kept = record.id in decided.kept
        reasons.append(_why_not_expired(line, settings.decay.threshold, inputs.now, kept=kept))
    if kind := decided.kept.get(record.id):
        did = "restored it" if kind == RESTORED else "chose to keep it"
        reasons.append(f"A person {did}, so no prune takes it until its text changes.")
    if not any(isinstance(finding, Cluster | Contradiction) for finding in findings):
        reasons.append("It is in no open duplicate cluster or contradiction in its scope.")
    scope = Scoping(settings.scope_fields).label_of(record)
    return Explanation(record, scope, line, findings, reasons)


def _describe(finding: Finding, record: MemoryRecord) -> str:
    match finding:
        case Expiry():
            return f"Expired. {finding.reason}"
        case Cluster() if finding.keep == record.id:
            size = len(finding.members) + 1
            return f"The survivor ({finding.survivor_rule}) of a cluster of {size:,}."
        case Cluster():
            member = next(member for member in finding.members if member.id == record.id)
            return f"A duplicate of {finding.keep}. {member.reason}"
        case Contradiction():
            is_older = any(other.id == record.id for other in finding.older_side)
            return f"Contradicts {finding.newer if is_older else finding.older}. {finding.reason}"
        case _:
            return f"Flagged as {finding.kind}. {finding.reason}"


def _why_not_expired(line: Lifeline, threshold: float, now: int, *, kept: bool) -> str:
    if line.survival is None:
        return "The store has no time for it, so it does not decay."
    if line.expires_at is None:
        return "It never expires under these settings."
    if line.expires_at > now:
        return f"Not expired: its survival, {line.survival:.2f}, is not below {threshold:g}."
    if kept:
        return "It has decayed below the threshold, but is not proposed."
    return "It has decayed below the threshold, but stands for a duplicate that has not."
