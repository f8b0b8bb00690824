"""Judges a new text against a store before it is written, as a scan would afterwards."""

import sys
from collections.abc import Callable
from itertools import islice
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from memgc_core.analysis.duplicate_safety import DuplicateSafety
from memgc_core.analysis.inputs import Inputs
from memgc_core.analysis.similarity import SimilarityIndex
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.surroundings import Surroundings
from memgc_core.analysis.table import Table
from memgc_core.decay import survival_of
from memgc_core.errors import UsageError
from memgc_core.fields import is_retired
from memgc_core.flags.secrets import secret_spans
from memgc_core.limits import MAX_MEMORY_CHARS
from memgc_core.records import MemoryRecord
from memgc_core.scopes import Scoping, label
from memgc_core.text.corpus import Corpus
from memgc_core.text.judge import Judge, Overlap
from memgc_core.text.lexicon import load_lexicon

_MOST_ALIKE = _MOST_COPIES = 20


class Match(msgspec.Struct, frozen=True):
    record: MemoryRecord
    kind: Literal["duplicate", "similar", "contradiction"]
    """"duplicate" if a prune would merge the new text into it; "similar" if a person must say."""
    reason: str

    @property
    def id(self) -> str:
        return self.record.id


class Check(msgspec.Struct, frozen=True):
    verdict: Literal["new", "duplicate", "contradiction"]
    matches: list[Match]
    safe_to_skip: bool
    """Whether the store already says all that the text does, and nothing against it."""


class Checker:
    """An index of a store at one moment. Make a new one to see later writes."""

    def __init__(self, records: list[MemoryRecord], inputs: Inputs, now: Callable[[], int]) -> None:
        self._table = table = Table(records, inputs)
        self._inputs, self._now, settings = inputs, now, inputs.settings
        self._settings, self._lexicon = settings, load_lexicon(settings.word_lists)
        self._judge = Judge(table.corpus, self._lexicon)
        threshold = settings.dedup.similarity_threshold
        self._index = SimilarityIndex(table.corpus, self._lexicon.terms, threshold)
        self._scope_numbers = {key: number for number, key in enumerate(table.scope_keys)}
        self._by_row = np.argsort(table.rows, kind="stable")
        self._row_starts = np.searchsorted(table.rows[self._by_row], range(len(table.corpus) + 1))
        statements = Statements(table, np.arange(len(table.corpus), dtype=np.int32))
        self._surroundings = Surroundings(table, statements, inputs)

    def check(self, text: str, **scope: Any) -> Check:
        """`scope` gives the new memory's scope fields, and is needed if the store has several."""
        if not text.strip() or len(text) > MAX_MEMORY_CHARS:
            raise UsageError(f"A memory must have 1 to {MAX_MEMORY_CHARS:,} characters.")
        number = self._scope_number(scope)
        matches = [] if number is None else self._matches(text, number)
        kinds = {match.kind for match in matches}
        if "contradiction" in kinds:
            return Check("contradiction", matches, safe_to_skip=False)
        return Check("duplicate" if kinds else "new", matches, "duplicate" in kinds)

    def _scope_number(self, fields: dict[str, Any]) -> int | None:
        keys = self._table.scope_keys
        if fields:
            scoping = Scoping(self._settings.scope_fields)
            own = str(fields.pop("scope", ""))
            tags = [str(tag)] if (tag := fields.pop("tag", None)) else []
            if unknown := [name for name in fields if not scoping.is_field(name)]:
                raise UsageError(f"'{unknown[0]}' is not a scope field.")
            example = MemoryRecord("", "", metadata=fields, tags=tags, scope=own)
            return self._scope_numbers.get(scoping.key_of(example))
        if len(keys) > 1:
            examples = "; ".join(label(key) or "(none)" for key in sorted(keys)[:3])
            raise UsageError(
                f"The store has {len(keys):,} scopes, so name one, such as: {examples}."
            )
        return 0 if keys else None

    def _matches(self, text: str, scope: int) -> list[Match]:
        by_cosine = sorted(self._index.similar_to(text, scope), key=lambda found: -found[1])
        alike = {row for row, _ in by_cosine[:_MOST_ALIKE]}
        near = sorted(alike.union(self._judge.candidates_for(text, scope)))
        copies = {row: live for row in near if (live := self._in_force(row))}
        if not (rows := list(copies)):
            return []
        # The new text is row 0 of a corpus of its own, so that the scan's judge can be asked.
        stored = [copies[row][0] for row in rows]
        texts = list(dict.fromkeys([text, *(record.content for record in stored)]))
        judge = Judge(Corpus(texts, np.zeros(len(texts), np.int32)), self._lexicon)
        meanings = judge.meanings().tolist()
        asserted = np.array([float(meaning == 0) for meaning in meanings])
        clashes = {c.older: c.reason for c in judge.conflicts(asserted) if c.newer == 0}
        pairs = zip(*(rows.tolist() for rows in judge.paraphrases()), strict=True)
        paraphrases = {meanings[max(a, b)] for a, b in pairs if meanings[min(a, b)] == 0}

        matches = []
        for row, record in zip(rows, stored, strict=True):
            own = texts.index(record.content)
            if reason := clashes.get(meanings[own]):
                if secret_spans(text) or secret_spans(record.content):
                    reason = "They clash, and one holds a secret."
                matches.append(Match(record, "contradiction", reason))
            elif meanings[own] == 0:
                matches.append(self._best_copy(text, copies[row]))
            elif (row in alike or meanings[own] in paraphrases) and (
                judge.overlap(own, 0, row in alike) is not Overlap.DISTINCT
            ):
                matches.append(Match(record, "similar", "Alike, but the new text may say more."))
        return sorted(matches, key=lambda match: match.kind)

    def _in_force(self, row: int) -> list[MemoryRecord]:
        """The records with the text of this row, but for those that the store has retired."""
        indexes = self._by_row[self._row_starts[row] : self._row_starts[row + 1]]
        records, now = map(self._table.records.__getitem__, indexes.tolist()), self._now()
        return list(islice((r for r in records if not is_retired(r, now)), _MOST_COPIES))

    def _best_copy(self, text: str, copies: list[MemoryRecord]) -> Match:
        """A copy into which a scan would merge the new text unattended, if there is one."""
        now, doubts = self._now(), []
        safety = DuplicateSafety(self._settings, now, (), self._surroundings)
        for copy in copies:
            # The new memory would be written last, in the copy's own passage at best.
            place = copy.place and replace(copy.place, position=sys.maxsize)
            new = MemoryRecord("", text, created_at=now, place=place)
            doubt = self._doubt_of_age(copy, now) or safety.difference(new, copy)
            if not (doubt := doubt or next(safety.doubts(new, copy), None)):
                return Match(copy, "duplicate", "It says all that the new text does.")
            doubts.append(Match(copy, "similar", f"The same text, but {doubt}."))
        return doubts[0]

    def _doubt_of_age(self, record: MemoryRecord, now: int) -> str | None:
        decay = self._settings.decay
        chance = survival_of(record, decay, now)
        is_pinned = self._table.pinned[self._table.index_of(record.id)]
        is_expired = chance is not None and chance < decay.threshold and not is_pinned
        return "that memory has expired" if is_expired else None
