"""Decides which members of a cluster can go without a person, and says why."""

import numpy as np

from memgc_core.analysis import losses
from memgc_core.analysis.clustering import Group
from memgc_core.analysis.contradictions import Disputes
from memgc_core.analysis.inputs import Inputs
from memgc_core.analysis.similarity import SimilarityIndex
from memgc_core.analysis.statements import survivor_rule
from memgc_core.analysis.table import Table
from memgc_core.language.judge import Judge
from memgc_core.report import Cluster, Hold, Member
from memgc_core.verdicts import CHOSEN, DUPLICATE, RESTORED

Objection = tuple[Hold, str]

_SAYS_MORE = Hold.DIFFERS, "its wording differs, so it may say something that the survivor does not"
_OTHER_DAY = Hold.DIFFERS, "it speaks of the time at which it was written, which may be another day"
_OUTLIVES = Hold.DIFFERS, "the survivor could expire before it"
_CANNOT_MERGE = Hold.DIFFERS, "it has tags or fields that this store cannot move to the survivor"
_DISPUTED = Hold.PROTECTED, "it is one side of a contradiction"
_REORDERS = Hold.REORDERS, "merging would change which side of a contradiction is newer"
_WORN = Hold.IDLE_SCOPE, "nothing has happened in its scope since the last prune"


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

    def judge(self, groups: list[Group], index: SimilarityIndex) -> None:
        members = [i for g in groups for part in (g.copies, g.covered, g.similar) for i in part]
        survivors = [g.survivor for g in groups for _ in (*g.copies, *g.covered, *g.similar)]
        own_rows, survivor_rows = self._table.rows[members], self._table.rows[survivors]
        reworded = own_rows != survivor_rows
        cosines = np.ones(len(members))
        cosines[reworded] = index.cosines(own_rows[reworded], survivor_rows[reworded])
        similarity = dict(zip(members, cosines.round(3).tolist(), strict=True))
        for group in groups:
            self._add(group, similarity)

    def _add(self, group: Group, similarity: dict[int, float]) -> None:
        table = self._table
        survivor = table.records[group.survivor]
        objections = self._objections(group)
        covered, similar = set(group.covered), set(group.similar)
        members = []
        for index, against in objections.items():
            record = table.records[index]
            hold = Hold.NONE
            for objection, _ in against:
                hold |= objection
            if against:
                self.differs[index] = Hold.DIFFERS in hold
            if table.standing.rejects(DUPLICATE, record.id, survivor.id):
                self.rejected += 1
                continue
            if index in similar:
                reason = f"Similar to the survivor ({similarity[index]:.2f})."
            elif index in covered:
                reason = "Says nothing that the survivor does not."
            elif record.content == survivor.content:
                reason = "The same text as the survivor."
            else:
                reason = "The same statement as the survivor, worded differently."
            if against:
                reason += f" Held: {'; '.join(words for _, words in against)}."
            self.survivor_of[index], self.safe[index] = group.survivor, not against
            members.append(Member(record, similarity[index], hold, reason))
        if members:
            pinned = table.pinned.item(group.survivor)
            runner_up = max((m.record for m in members), key=lambda r: r.access_count or 0)
            rule = survivor_rule(survivor, runner_up, pinned=pinned)
            self.clusters.append(Cluster(survivor, tuple(members), rule))

    def _objections(self, group: Group) -> dict[int, list[Objection]]:
        table, records, decay = self._table, self._table.records, self._inputs.settings.decay
        survivor = records[group.survivor]
        objections: dict[int, list[Objection]] = {i: [] for i in group.copies + group.covered}
        objections.update((index, [_SAYS_MORE]) for index in group.similar)
        for index in group.covered + group.similar:
            if self._disputes.involves(index):
                objections[index].append(_DISPUTED)
        disagreement = losses.disagreement([survivor, *(records[index] for index in objections)])
        for index, against in objections.items():
            record = records[index]
            if disagreement:
                against.append((Hold.DIFFERS, disagreement))
            if not losses.same_moment(record, survivor) and self._is_time_bound(
                index, group.survivor
            ):
                against.append(_OTHER_DAY)
            if losses.outlives(record, survivor, decay, self._inputs.now):
                against.append(_OUTLIVES)
            if losses.cannot_merge(record, survivor, self._inputs.writable):
                against.append(_CANNOT_MERGE)
            kept_by = table.standing.kept.get(record.id)
            # Copies with no id share one identity, so choosing one must not protect them all.
            if kept_by and not (kept_by == CHOSEN and record.identity == survivor.identity):
                against.append((Hold.KEPT, kept_reason(kept_by)))
        safe = [index for index, against in objections.items() if not against]
        if safe and self._disputes.merge_reorders(group.survivor, safe):
            for index in safe:
                objections[index].append(_REORDERS)
        if (lifted := table.worn.get(table.scopes.item(group.survivor))) is not None:
            for against in objections.values():
                if all(hold in lifted for hold, _ in against):
                    against.append(_WORN)
        return objections

    def _is_time_bound(self, *indexes: int) -> bool:
        return any(map(self._judge.time_bound, set(map(self._table.rows.item, indexes))))


def kept_reason(kind: str) -> str:
    return "a person restored it" if kind == RESTORED else "a person chose to keep it"
