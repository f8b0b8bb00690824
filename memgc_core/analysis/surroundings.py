"""What the other records of a scope say about a record: who points at it, and what is near it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property, partial

import numpy as np

from memgc_core.analysis.inputs import Inputs
from memgc_core.analysis.pointers import named_by_records
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.table import Mask, Table
from memgc_core.records import MemoryRecord
from memgc_core.text.lexicon import load_lexicon
from memgc_core.text.occasion import TURNING_POINT, Speaker, read_occasion, topic_words

Sequence = tuple[int, str, str]
"""A run of ordered records: their scope, file and passage."""


class Surroundings:
    def __init__(self, table: Table, statements: Statements, inputs: Inputs) -> None:
        self._table, self._statements = table, statements
        self._named_by_edges = inputs.named
        self._lexicon = load_lexicon(inputs.settings.word_lists)
        self._topic_of = partial(topic_words, lexicon=self._lexicon)
        self._postings: dict[Sequence, dict[str, list[tuple[int, int]]]] = {}

    def is_named(self, record: MemoryRecord) -> bool:
        return record.id in self._named_ids

    def named(self) -> Mask:
        return self._table.mask(self._named_ids)

    def topic_intervenes(self, member: MemoryRecord, survivor: MemoryRecord) -> bool:
        """Whether a statement that shares a topic word, or marks a change, stands between them."""
        assert member.place and survivor.place
        index = self._table.index_of(survivor.id)
        after, before = sorted((member.place.position, survivor.place.position))
        own = self._statements.of_record.item(index)
        postings = self._postings_in(self._sequence_of(index))
        for word in self._topic_of(survivor.content) | {TURNING_POINT}:
            places = postings[word]
            first, end = bisect_right(places, (after, np.inf)), bisect_left(places, (before,))
            # Only changes of statement are listed, so two entries are enough to find another.
            if any(statement != own for _, statement in places[first : min(end, first + 2)]):
                return True
        return False

    def follow_parallel_leads(self, member: MemoryRecord, survivor: MemoryRecord) -> bool:
        """Whether the entries just before them each name a subject, or are two of a kind.

        Each copy may then be about its own lead, as after "Met Ann" and "Met Bo".
        """
        assert member.place and survivor.place
        sequence = self._sequences[self._sequence_of(self._table.index_of(survivor.id))]
        ranks = [bisect_left(sequence, (r.place.position,)) for r in (member, survivor) if r.place]
        if 0 in ranks or abs(ranks[0] - ranks[1]) == 1:
            return False
        leads = [self._table.records[sequence[rank - 1][1]].content for rank in ranks]
        ours, theirs = map(self._topic_of, leads)
        are_named = all(
            read_occasion(lead, self._lexicon).speaker is not Speaker.UNNAMED for lead in leads
        )
        return ours != theirs and (are_named or not ours.isdisjoint(theirs))

    def _postings_in(self, sequence: Sequence) -> dict[str, list[tuple[int, int]]]:
        """For each topic word, the positions at which a new statement takes it up."""
        if sequence not in self._postings:
            postings = self._postings[sequence] = defaultdict(list)
            for position, index in self._sequences[sequence]:
                statement = self._statements.of_record.item(index)
                for word in self._topic_of(self._table.records[index].content):
                    if not postings[word] or postings[word][-1][1] != statement:
                        postings[word].append((position, statement))
        return self._postings[sequence]

    @cached_property
    def _sequences(self) -> dict[Sequence, list[tuple[int, int]]]:
        sequences = defaultdict(list)
        for index, record in enumerate(self._table.records):
            if record.place:
                sequences[self._sequence_of(index)].append((record.place.position, index))
        return {sequence: sorted(entries) for sequence, entries in sequences.items()}

    def _sequence_of(self, index: int) -> Sequence:
        place = self._table.records[index].place
        assert place
        return self._table.scopes.item(index), place.path, place.passage

    @cached_property
    def _named_ids(self) -> set[str]:
        return {*self._named_by_edges, *named_by_records(self._table)}
