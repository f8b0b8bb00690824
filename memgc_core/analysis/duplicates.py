"""Decides which members of a cluster can go without a person, and says why."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from memgc_core.analysis.clustering import Group
from memgc_core.analysis.contradictions import Disputes
from memgc_core.analysis.similarity import SimilarityIndex
from memgc_core.analysis.statements import survivor_rule
from memgc_core.analysis.table import Table
from memgc_core.fields import Role, role_of
from memgc_core.language.judge import Judge
from memgc_core.records import MemoryRecord
from memgc_core.report import Cluster, Hold, Member
from memgc_core.verdicts import DUPLICATE, RESTORED

# Midnight falls on a quarter hour in every time zone, so one quarter hour is one day everywhere.
_SAME_MOMENT_MS = 15 * 60_000

Objection = tuple[Hold, str]

_SAYS_MORE = Hold.DIFFERS, "its wording differs, so it may say something that the survivor does not"
_OTHER_DAY = Hold.DIFFERS, "it speaks of the time at which it was written, which may be another day"
_OUTLIVES = Hold.DIFFERS, "the survivor is set to expire before it"
_CANNOT_MERGE = Hold.DIFFERS, "it has tags or fields that this store cannot move to the survivor"
_DISPUTED = Hold.PROTECTED, "it is one side of a contradiction"
_REORDERS = Hold.REORDERS, "merging would change which side of a contradiction is newer"
_WORN = Hold.IDLE_SCOPE, "nothing has happened in its scope since the last prune"


class Duplicates:
    """The clusters of a table, and what the rest of the analysis needs to know about them."""

    def __init__(
        self, table: Table, disputes: Disputes, judge: Judge, writable: frozenset[str]
    ) -> None:
        self._writable = writable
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
        table, records = self._table, self._table.records
        survivor = records[group.survivor]
        objections: dict[int, list[Objection]] = {i: [] for i in group.copies + group.covered}
        objections.update((index, [_SAYS_MORE]) for index in group.similar)
        for index in group.covered + group.similar:
            if self._disputes.involves(index):
                objections[index].append(_DISPUTED)
        disagreement = _disagreement([survivor, *(records[index] for index in objections)])
        for index, against in objections.items():
            record = records[index]
            if disagreement:
                against.append((Hold.DIFFERS, disagreement))
            if not _same_moment(record, survivor) and self._is_time_bound(index, group.survivor):
                against.append(_OTHER_DAY)
            if _outlives(record, survivor):
                against.append(_OUTLIVES)
            if _would_lose_fields(record, survivor, self._writable):
                against.append(_CANNOT_MERGE)
            if kept_by := table.standing.kept.get(record.id):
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


def _disagreement(records: list[MemoryRecord]) -> str | None:
    """What differs between these records besides their text, if it may be part of the fact."""
    first = records[0]
    if any(record.context != first.context for record in records):
        return "the memories stand under different headings"
    if all(r.metadata == first.metadata and r.extra == first.extra for r in records):
        return None
    values: dict[str, Any] = {}
    for record in records:
        for name, value in _fields(record, Role.MEANING):
            if values.setdefault(name, value) != value:
                return f"the memories disagree on the field '{name}'"
    return None


def _fields(record: MemoryRecord, role: Role) -> Iterable[tuple[str, Any]]:
    both = (*record.extra.items(), *record.metadata.items())
    return [(name, value) for name, value in both if value is not None and role_of(name) is role]


def _would_lose_fields(
    member: MemoryRecord, survivor: MemoryRecord, writable: frozenset[str]
) -> bool:
    if member.tags and "tags" not in writable and not set(member.tags) <= set(survivor.tags):
        return True
    return any(
        value is not None and name not in getattr(survivor, place) and role_of(name) is Role.MEANING
        for place in {"metadata", "extra"} - writable
        for name, value in getattr(member, place).items()
    )


def _same_moment(a: MemoryRecord, b: MemoryRecord) -> bool:
    first, second = a.asserted_at, b.asserted_at
    if first is None or second is None:
        return False
    return first // _SAME_MOMENT_MS == second // _SAME_MOMENT_MS


def _outlives(member: MemoryRecord, survivor: MemoryRecord) -> bool:
    if survivor.expires_at is not None:
        return member.expires_at is None or member.expires_at > survivor.expires_at
    if survivor.metadata == member.metadata and survivor.extra == member.extra:
        return False
    expiry = _fields(survivor, Role.EXPIRY)
    return bool(expiry) and expiry != _fields(member, Role.EXPIRY)
