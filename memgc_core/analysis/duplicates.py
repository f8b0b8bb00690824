"""Turns groups of look-alikes into clusters, and says which members need a person."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache, reduce
from operator import or_

import numpy as np

from memgc_core.analysis.clustering import Group, Likeness, Match
from memgc_core.analysis.contradictions import Disputes
from memgc_core.analysis.duplicate_safety import DuplicateSafety, Objection
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.table import Table
from memgc_core.decisions import CHOSEN, DUPLICATE, RESTORED
from memgc_core.fields import is_retired
from memgc_core.records import OCCASION_MS, encode
from memgc_core.report import Cluster, Hold, Member, Relation

_OF_WORDING = {
    Likeness.SIMILAR: Objection(Hold.SIMILAR, "its wording differs, so it may say something else"),
    Likeness.CONTAINED: Objection(Hold.CONTAINED, "the longer text may mean something narrower"),
    Likeness.REWORDED: Objection(Hold.REWORDED, "it may say something that the survivor does not"),
}
_BY_FULLNESS = Hold.CONTAINED | Hold.REWORDED | Hold.MODEL
_MAY_DIFFER = Hold.SIMILAR | _BY_FULLNESS
_BY_MODEL = Objection(Hold.MODEL, "only a model found it, and a model can be wrong")
_COPY = Match(Likeness.COPY)
_DISPUTED = Objection(Hold.PROTECTED, "it is one side of a contradiction")
_MAY_BE_LATEST = Objection(Hold.REPEAT, "it may be the last word in a contradiction")
_NAMED = Objection(Hold.PROTECTED, "another record or an edge points at it")
_OUTLIVES_RETIRED = Objection(Hold.PROTECTED, "it is in force, and the survivor is not")

_FIELD = re.compile(r"[*_]*[\w ]{1,24}[*_]*:[*_]*(?: \S+){1,3}")

Objections = dict[int, list[Objection]]
"""By the index of a member."""


class Duplicates:
    """The clusters of a table, and what the rest of the analysis needs to know about them."""

    def __init__(
        self,
        table: Table,
        statements: Statements,
        disputes: Disputes,
        safety: DuplicateSafety,
    ) -> None:
        self._table, self._statements, self._disputes = table, statements, disputes
        self._safety = safety
        self.clusters: list[Cluster] = []
        self.rejected: list[str] = []
        self.survivor_of = np.full(len(table), -1)
        self.safe = np.zeros(len(table), bool)
        self.differs = np.zeros(len(table), bool)
        """Members that may be a fact of their own."""

    def judge(self, groups: Iterable[Group]) -> None:
        found = [part for group in groups for part in self._parts_of(group) if part[1]]
        rules = self._statements.deciding_rules(
            [survivor for survivor, _ in found],
            [next(iter(members)) for _, members in found],
            [bool(next(iter(members.values())).hold & _BY_FULLNESS) for _, members in found],
        )
        self.clusters = [
            Cluster(self._table.records[survivor], tuple(members.values()), rule)
            for (survivor, members), rule in zip(found, rules, strict=True)
        ]

    def _parts_of(self, group: Group) -> Iterator[tuple[int, dict[int, Member]]]:
        """The group's cluster, and one for each set of held copies that are safe together."""
        copies = {i for i, match in group.members.items() if match.likeness is Likeness.COPY}
        objections = {
            index: self._objections(index, group.survivor, match)
            for index, match in group.members.items()
            if (index in copies or not self._disputes.between(index, group.survivor))
            and not self._is_field_of_its_section(index, group.survivor)
        }
        held = [index for index, found in objections.items() if found and index in copies]
        for first, *rest in self._lookalike_sets(held) if len(held) > 1 else ():
            if safe := [i for i in rest if not self._objections(i, first, _COPY)]:
                for index in (first, *safe):
                    del objections[index]
                yield first, self._members(first, {index: [] for index in safe}, {})
        yield group.survivor, self._members(group.survivor, objections, group.members)

    def _is_field_of_its_section(self, index: int, survivor_index: int) -> bool:
        """Whether it is a line such as "Date: 3 May", which each section needs for itself."""
        record, survivor = self._table.records[index], self._table.records[survivor_index]
        if record.context == survivor.context or not (record.place and survivor.place):
            return False
        return record.place.path == survivor.place.path and bool(_FIELD.fullmatch(record.content))

    def _lookalike_sets(self, copies: list[int]) -> Iterable[list[int]]:
        """Copies that share their fields, passage and, unless they are standing, quarter hour."""
        sets: defaultdict[Hashable, list[int]] = defaultdict(list)
        for index in copies:
            record = self._table.records[index]
            is_standing = self._safety.occasion_of(record).is_standing
            moment = 0 if is_standing else (record.asserted_at or 0) // OCCASION_MS
            fields = encode(self._safety.telling_fields(record))
            sets[fields, record.context, record.place, moment].append(index)
        return sets.values()

    def _objections(self, index: int, survivor_index: int, match: Match) -> list[Objection]:
        table = self._table
        record, survivor = table.records[index], table.records[survivor_index]
        if match.likeness is Likeness.COPY:
            against = self._safety.objections(record, survivor)
            if not against and self._disputes.order_is_unknown(index):
                against.append(_MAY_BE_LATEST)
        else:
            against = [_BY_MODEL if match.by_model else _OF_WORDING[match.likeness]]
            if difference := self._safety.difference(record, survivor):
                against.append(Objection(Hold.SIMILAR, difference))
            if self._disputes.involves(index):
                against.append(_DISPUTED)
        if self._safety.is_named(record):
            against.append(_NAMED)
        if against and is_retired(survivor, table.now) and not is_retired(record, table.now):
            against.append(_OUTLIVES_RETIRED)
        kept_by = table.decided.kept.get(record.id)
        # Copies with no id share one identity, so choosing one must not protect them all.
        if kept_by and not (kept_by == CHOSEN and record.identity == survivor.identity):
            against.append(Objection(Hold.KEPT, kept_reason(kept_by)))
        return against

    def _members(
        self, survivor_index: int, objections: Objections, matches: dict[int, Match]
    ) -> dict[int, Member]:
        table, members = self._table, {}
        survivor, statement_of = table.records[survivor_index], self._statements.of_record.item
        for index, against in objections.items():
            record = table.records[index]
            hold, why_held = _summed(tuple(against))
            self.differs[index] = bool(hold & _MAY_DIFFER)
            if table.decided.rejects(DUPLICATE, record.id, survivor.id):
                self.rejected.append(record.id)
                continue
            relation: Relation = "same"
            match = matches.get(index, _COPY)
            if match.likeness is Likeness.CONTAINED:
                relation, cause = "contained", match.cause or "The survivor has all of its words."
            elif record.content == survivor.content:
                cause = "The same text as the survivor."
            elif statement_of(index) == statement_of(survivor_index):
                cause = "The same text as the survivor, but for spelling."
            else:
                relation, cause = "similar", match.cause or "Says much the same as the survivor."
            self.survivor_of[index], self.safe[index] = survivor_index, not against
            members[index] = Member(record, hold, cause, why_held, relation, match.similarity)
        return members


@lru_cache(maxsize=1024)
def _summed(against: tuple[Objection, ...]) -> tuple[Hold, str]:
    hold = reduce(or_, (objection.hold for objection in against), Hold.NONE)
    return hold, "; ".join(objection.words for objection in against)


def kept_reason(kind: str) -> str:
    return "a person restored it" if kind == RESTORED else "a person chose to keep it"
