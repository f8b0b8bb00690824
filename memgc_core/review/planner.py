"""Turns the staged decisions into a plan."""

from memgc_core.commit.plan import Plan, Removal, Skipped
from memgc_core.decisions import CONTRADICTION, DUPLICATE, EXPIRED, MANUAL, PINNED
from memgc_core.flags.relearned import text_key
from memgc_core.records import MemoryRecord
from memgc_core.report import Report, records_in
from memgc_core.review.decision import Decision, key_of
from memgc_core.review.edits import combined_edits
from memgc_core.review.staged import Staged
from memgc_core.scopes import Scoping


def make_plan(staged: Staged, report: Report, scoping: Scoping | None) -> Plan:
    """With `scoping`, a person is deciding, and the texts that they remove are remembered."""
    reasons = _Reasons(report)
    copies_stay = _ids_with_a_copy_staying(report, staged) if scoping else set()
    removals, blocked = [], []
    for record, decisions in staged.proposed():
        if record.id not in staged.removed:
            blocked.append(Skipped(record, staged.obstacle(record.id) or ""))
            continue
        decision = decisions[0] if len(decisions) == 1 else _main_cause(decisions, staged)
        keeper = decision.chosen
        if keeper and keeper.id in staged.removed:
            keeper = None
        forgets = None
        # Writing an expired fact again shows that it is in use, which is no fault.
        if scoping and decision.kind not in (EXPIRED, DUPLICATE) and record.id not in copies_stay:
            forgets = text_key(scoping.key_of(record), record.content)
        reason = reasons.of(record, decision)
        removals.append(Removal(record, decision.kind, reason, keeper, forgets))
    decisions = list(staged.decisions.values())
    kept = {r.id: r for d in decisions if d.kind != PINNED and d.text is None for r in d.keep}
    edits, overlapping = combined_edits(d for d in decisions if d.text is not None)
    for emptied in (edit.record for edit in edits if not edit.text):
        if staged.is_kept(emptied.id) or staged.is_proposed(emptied.id):
            continue
        removals.append(Removal(emptied, MANUAL, "Every part of it was approved for removal."))
    removals.sort(key=lambda removal: removal.record.id)
    return Plan(
        removals,
        edits=[edit for edit in edits if edit.record.id not in staged.removed and edit.text],
        pins=[d.keep[0] for d in decisions if d.kind == PINNED],
        kept=list(kept.values()),
        blocked=blocked + overlapping,
    )


def _main_cause(decisions: list[Decision], staged: Staged) -> Decision:
    """The decision to journal: one with a keeper that stays if any, since a commit checks it."""

    def rank(decision: Decision) -> tuple[int, bool, str]:
        keeper = decision.chosen
        order = 1 if keeper is None else 2 if keeper.id in staged.removed else 0
        return order, decision.kind == EXPIRED, decision.key

    return min(decisions, key=rank)


def _ids_with_a_copy_staying(report: Report, staged: Staged) -> set[str]:
    ids = set()
    for cluster in report.duplicates:
        records = records_in(cluster)
        staying = {text_key("", r.content) for r in records if r.id not in staged.removed}
        going = (record for record in records if record.id in staged.removed)
        ids |= {record.id for record in going if text_key("", record.content) in staying}
    return ids


class _Reasons:
    """The reason that the journal gives for each removal."""

    def __init__(self, report: Report) -> None:
        self._expired = {finding.record.id: finding.cause for finding in report.expired}
        self._flags = {key_of(flag): flag.reason for flag in report.flags}

    def of(self, record: MemoryRecord, decision: Decision) -> str:
        if decision.chosen:
            relation = "Contradicted by" if decision.kind == CONTRADICTION else "A duplicate of"
            return f"{relation} {decision.chosen.id}."
        if decision.kind == EXPIRED and record.id in self._expired:
            return self._expired[record.id]
        return self._flags.get(decision.key, "Pruned by a person.")
