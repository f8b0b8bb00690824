"""Decides which members of a cluster can go without a person, and says why."""

from functools import lru_cache, reduce
from operator import or_

import numpy as np

from memgc_core.analysis import losses
from memgc_core.analysis.clustering import Group, Likeness
from memgc_core.analysis.contradictions import Disputes
from memgc_core.analysis.inputs import Inputs
from memgc_core.analysis.statements import survivor_rule
from memgc_core.analysis.table import Table
from memgc_core.decisions import CHOSEN, DUPLICATE, RESTORED
from memgc_core.report import Cluster, Hold, Member
from memgc_core.text.judge import Judge

Objection = tuple[Hold, str]

_SAME_TEXT = "The same text as the survivor."
_SAME_STATEMENT = "The same statement as the survivor, worded differently."
_SIMILAR = "Similar to the survivor."

_SAYS_MORE = Hold.DIFFERS, "its wording differs, so it may say something that the survivor does not"
_OTHER_DAY = Hold.DIFFERS, "it speaks of the time at which it was written, which may be another day"
_OUTLIVES = Hold.DIFFERS, "the survivor could expire before it"
_CANNOT_MERGE = Hold.DIFFERS, "it has tags or fields that this store cannot move to the survivor"
_DISPUTED = Hold.PROTECTED, "it is one side of a contradiction"
_REORDERS = Hold.REORDERS, "merging would change which side of a contradiction is newer"


class Duplicates:
    """The clusters of a table, and what the rest of the analysis needs to know about them."""

    def __init__(self, table: Table, disputes: Disputes, judge: Judge, inputs: Inputs) -> None:
        self._inputs = inputs
        self._table, self._disputes, self._judge = table, disputes, judge
        self.clusters: list[Cluster] = []
        self.rejected = 0
        self.survivor_of = np.full(len(table), -1)
        self.safe = np.zeros(len(table), bool)
        self.differs = np.zeros(len(table), bool)
        """Members that may be a fact of their own."""

    def add(self, group: Group) -> None:
        table = self._table
        survivor = table.records[group.survivor]
        objections = self._objections(group)
        members = []
        for (index, likeness), cosine in zip(
            group.members.items(), group.similarities, strict=True
        ):
            if (against := objections.get(index)) is None:
                continue
            record = table.records[index]
            if likeness is Likeness.COPY:
                reason = _SAME_TEXT if record.content == survivor.content else _SAME_STATEMENT
            else:
                reason = _SIMILAR
            hold, differs, reason = _verdict(reason, tuple(against))
            self.differs[index] = differs
            if table.decided.rejects(DUPLICATE, record.id, survivor.id):
                self.rejected += 1
                continue
            self.survivor_of[index], self.safe[index] = group.survivor, not against
            members.append(Member(record, cosine, hold, reason))
        if members:
            runner_up = members[0].record
            if len(members) > 1:
                runner_up = max((m.record for m in members), key=lambda r: r.access_count or 0)
            rule = survivor_rule(survivor, runner_up, pinned=table.pinned.item(group.survivor))
            self.clusters.append(Cluster(survivor, tuple(members), rule))

    def _objections(self, group: Group) -> dict[int, list[Objection]]:
        """For each member but those that contradict the survivor, which are no duplicates."""
        records = self._table.records
        objections = {
            index: self._objections_to(index, likeness, group.survivor)
            for index, likeness in group.members.items()
            if likeness is Likeness.COPY or not self._disputes.between(index, group.survivor)
        }
        if field := losses.disagreement(
            [records[index] for index in (group.survivor, *objections)]
        ):
            for against in objections.values():
                against.append((Hold.DIFFERS, field))
        safe = [index for index, against in objections.items() if not against]
        if safe and self._disputes.merge_reorders(group.survivor, safe):
            for index in safe:
                objections[index].append(_REORDERS)
        return objections

    def _objections_to(
        self, index: int, likeness: Likeness, survivor_index: int
    ) -> list[Objection]:
        table, inputs = self._table, self._inputs
        record, survivor = table.records[index], table.records[survivor_index]
        against = []
        if likeness is Likeness.SIMILAR:
            against.append(_SAYS_MORE)
        elif not losses.same_moment(record, survivor) and self._is_time_bound(
            index, survivor_index
        ):
            against.append(_OTHER_DAY)
        elif losses.outlives(record, survivor, inputs.settings.decay, inputs.now):
            against.append(_OUTLIVES)
        elif losses.cannot_merge(record, survivor, inputs.writable):
            against.append(_CANNOT_MERGE)
        if likeness is not Likeness.COPY and self._disputes.involves(index):
            against.append(_DISPUTED)
        kept_by = table.decided.kept.get(record.id)
        # Copies with no id share one identity, so choosing one must not protect them all.
        if kept_by and not (kept_by == CHOSEN and record.identity == survivor.identity):
            against.append((Hold.KEPT, kept_reason(kept_by)))
        return against

    def _is_time_bound(self, *indexes: int) -> bool:
        return any(map(self._judge.time_bound, set(map(self._table.rows.item, indexes))))


@lru_cache(maxsize=1024)
def _verdict(reason: str, against: tuple[Objection, ...]) -> tuple[Hold, bool, str]:
    """The hold, whether the member may be a fact of its own, and the whole reason."""
    hold = reduce(or_, (hold for hold, _ in against), Hold.NONE)
    held = f" Held: {'; '.join(words for _, words in against)}." if against else ""
    return hold, Hold.DIFFERS in hold, reason + held


def kept_reason(kind: str) -> str:
    return "a person restored it" if kind == RESTORED else "a person chose to keep it"
