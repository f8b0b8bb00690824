"""The bolder duplicates: memories, and parts of long ones, that a fuller text also says."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from memgc_core.analysis.clustering import Group, Likeness, Match
from memgc_core.analysis.similarity.arrays import Floats, Ints, starts_run
from memgc_core.analysis.similarity.coverage import Leads, Proposer
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.table import Table
from memgc_core.display import location
from memgc_core.flags.finished.marked import OPEN_BOX
from memgc_core.flags.parts import parts_of
from memgc_core.flags.rule import flag_to_remove
from memgc_core.report import Flag
from memgc_core.secrets import secret_spans
from memgc_core.text.compare.coverage import Cover, find_cover
from memgc_core.text.compare.passage import Passage, terms_of
from memgc_core.text.corpus import Corpus
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.memo import cached_method

if TYPE_CHECKING:
    from memgc_core.analysis.second_opinion import Opinion

_BRIEF = 3
"""A text with so few terms takes its meaning from its heading."""
_SHORT, _CLOSE = 6, 0.85
"""One with so few is an item of its list, unless a text elsewhere has this much of it."""
_LEADS_FOR_EACH = 4
_LEADS_IN_SCOPE = 1_000
"""Reading a pair is slow, so only the strongest are read."""
_SURVIVORS_WIN_TIES, _SURVIVORS_FIRST = 0.5, 1e9


class Rewordings:
    """Matches each text to the best one that covers it and stays.

    A *unit* is a corpus row, or a part of a long memory, numbered after the rows. Units are settled
    from the best survivor down, and one that goes covers nothing, so matches never chain.
    """

    def __init__(
        self,
        table: Table,
        statements: Statements,
        lexicon: Lexicon,
        groups: list[Group],
        closed: Collection[int],
    ) -> None:
        """`groups` are the closer duplicates. The records in `closed` are left alone."""
        self._table, self._statements, self._lexicon = table, statements, lexicon
        self._groups = {group.survivor: group for group in groups if group.members}
        self._going = {index for group in groups for index in group.members}
        # The record that stands for each row. Copies are members already, or else pinned.
        staying = np.flatnonzero(~np.isin(np.arange(len(table)), [*self._going, *closed]))
        record_of_row = np.full(len(table.corpus), -1)
        record_of_row[table.rows[staying]] = staying
        parts = [
            (index, part)
            for index, text in zip(record_of_row.tolist(), table.corpus.texts, strict=True)
            if "\n" in text and index >= 0
            for part in parts_of(table.records[index])
            if not part.is_whole
        ]
        self._parts = {unit: part for unit, (_, part) in enumerate(parts, len(table.corpus))}
        self._long = {index for index, _ in parts}
        self._record_of = np.append(record_of_row, np.array([index for index, _ in parts], int))
        self._corpus = table.corpus
        if parts:
            texts = table.corpus.texts + [part.text for _, part in parts]
            scopes = np.append(table.corpus.scopes, table.scopes[[index for index, _ in parts]])
            self._corpus = Corpus(texts, scopes)
        self._passage = cached_method(self._read, _LEADS_IN_SCOPE)
        self._has_secret = lru_cache(_LEADS_IN_SCOPE)(lambda text: bool(secret_spans(text)))
        self._cut: set[int] = set()
        """The records that lose a part."""
        self._relied_on: set[int] = set()
        """The records that cover something as a whole, and so must lose no part."""
        self.flags: list[Flag] = []
        """Set by `groups`: the parts that are restated."""

    def groups(self, proposers: Iterable[Proposer]) -> list[Group]:
        """The groups that were given, with further members, and new ones."""
        found = (propose(self._corpus) for propose in proposers)
        leads = Leads(*map(np.concatenate, zip(*found, strict=True)))
        gone: set[int] = set()
        for unit, other, score in self._in_order(leads, _SURVIVORS_WIN_TIES, _LEADS_IN_SCOPE):
            if unit in gone or other in gone or not self._may_replace(other, unit, score):
                continue
            if cover := find_cover(self._passage(unit), self._passage(other)):
                gone.add(unit)
                self._propose(unit, other, cover, score)
        return list(self._groups.values())

    def second_opinion(self, opinion: "Opinion") -> list[Group]:
        """After `groups`: those groups, and the whole memories that models add to them."""
        records = self._record_of[: len(self._table.corpus)]
        rows = np.flatnonzero((records >= 0) & ~np.isin(records, list(self._going)))
        rows = rows[np.argsort(self._table.asserted[records[rows]], kind="stable")]
        # A survivor cannot go, so it comes first whatever its length.
        near = self._in_order(opinion.neighbours(self._corpus, rows), _SURVIVORS_FIRST, np.inf)
        witnesses = {self._table.index_of(flag.witness.id) for flag in self.flags if flag.witness}
        leads = [lead for lead in near if records[lead[0]] not in witnesses]
        texts = self._corpus.texts
        found = opinion.matches(
            [(texts[unit], texts[other], cosine) for unit, other, cosine in leads]
        )
        for (unit, other, _), match in zip(leads, found, strict=True):
            if match and self._may_replace(other, unit):
                self._join(records.item(unit), records.item(other), match)
        return list(self._groups.values())

    def _join(self, index: int, keeper: int, match: Match) -> None:
        self._going.add(index)
        self._groups.setdefault(keeper, Group(keeper, {})).members[index] = match

    def _may_replace(self, other: int, unit: int, score: float = 1) -> bool:
        index, keeper = self._record_of[[unit, other]].tolist()
        if index in self._going or keeper in self._going:
            return False
        if index in (self._relied_on if unit in self._parts else self._groups):
            return False
        text, other_text = self._corpus.texts[unit], self._corpus.texts[other]
        if text.endswith(":"):  # It leads into what follows.
            return False
        if OPEN_BOX.match(text) and not OPEN_BOX.match(other_text):  # A mention is no task.
            return False
        if other not in self._parts and keeper in (
            self._long if unit in self._parts else self._cut
        ):
            return False
        record, other_record = self._table.records[index], self._table.records[keeper]
        too_few = _SHORT if score < _CLOSE else _BRIEF
        if record.context != other_record.context and len(self._passage(unit).terms) <= too_few:
            return False
        ours, theirs = record.place, other_record.place
        return not (ours and theirs) or (theirs.loading <= ours.loading and not ours.is_step)

    def _propose(self, unit: int, other: int, cover: Cover, score: float) -> None:
        index, keeper = self._record_of[[unit, other]].tolist()
        record, witness = self._table.records[index], self._table.records[keeper]
        if self._has_secret(record.content):  # A word on its own could not be masked.
            cover = cover._replace(words="")
        if other not in self._parts:
            self._relied_on.add(keeper)
        if part := self._parts.get(unit):
            self._cut.add(index)
            said = self._parts.get(other)
            where = location(witness, said and (said.start, said.end))
            reason = _cause(cover, where or "Another passage")
            flag = flag_to_remove(
                part, "restated", reason, witness=witness, strength=_strength(score)
            )
            self.flags.append(flag)
        else:
            likeness = Likeness.CONTAINED if cover.is_whole else Likeness.REWORDED
            self._join(index, keeper, Match(likeness, score, _cause(cover, "The survivor")))

    def _in_order(
        self, leads: Leads, head_start: float, most: float
    ) -> Iterator[tuple[int, int, float]]:
        """The leads to a better survivor: the best units first, and each one's strongest first.

        A survivor counts as `head_start` terms fuller. Each scope gives `most` leads at most.
        """
        units, others, scores = leads
        own, theirs = self._record_of[units], self._record_of[others]
        is_open = (own >= 0) & (theirs >= 0) & ~self._table.pinned[own]
        is_open &= (own != theirs) | (np.minimum(units, others) >= len(self._table.corpus))
        units, others, scores = units[is_open], others[is_open], scores[is_open].round(3)
        rank = np.zeros(len(self._corpus), int)
        ranked = np.union1d(units, others)
        sizes = self._fullness(ranked, head_start)
        rank[ranked[self._statements.fullest_first(self._record_of[ranked], sizes)]] = range(
            len(ranked)
        )
        kept = np.flatnonzero(rank[others] < rank[units])
        is_row = others < len(self._table.corpus)  # A part goes before the memory that it is in.
        kept = kept[np.lexsort([key[kept] for key in (rank[others], is_row, -scores, rank[units])])]
        kept = kept[_places(units[kept]) < _LEADS_FOR_EACH]
        scopes = self._corpus.scopes[units[kept]]
        strongest = np.lexsort((-scores[kept], scopes))
        kept = kept[np.sort(strongest[_places(scopes[strongest]) < most])]
        return zip(units[kept].tolist(), others[kept].tolist(), scores[kept].tolist(), strict=True)

    def _fullness(self, units: Ints, head_start: float) -> Floats:
        """How many terms each has."""
        words = self._corpus.words
        terms = map(self._lexicon.per_word(terms_of), words.vocabulary)
        sizes = np.fromiter(map(len, terms), int)
        counts = words.sums(sizes)[units]
        return np.asarray(counts + np.isin(self._record_of[units], list(self._groups)) * head_start)

    def _read(self, unit: int) -> Passage:
        return Passage.of(self._corpus.texts[unit], self._lexicon)


def _strength(score: float) -> float:
    """On real stores, about 7 in 10 of the weakest matches are right, and 19 in 20 of the best."""
    return round(float(np.interp(score, (0.4, 1), (0.7, 0.95))), 2)


def _cause(cover: Cover, other: str) -> str:
    if cover.is_whole:
        return f"{other} says all of it{f': {cover.words}' if cover.words else ''}."
    only = f" Only this one has: {cover.words}." if cover.words else ""
    return f"{other} says much the same in other words.{only}"


def _places(values: Ints) -> Ints:
    """Each value's place in its run of equal ones, from 0."""
    positions = np.arange(len(values))
    return positions - np.maximum.accumulate(positions * starts_run(values))
