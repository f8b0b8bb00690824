"""Judges a new text against a store before it is written, as a scan would afterwards."""

from typing import Any, Literal

import msgspec
import numpy as np

from memgc_core.analysis.inputs import Inputs
from memgc_core.analysis.similarity import SimilarityIndex
from memgc_core.analysis.table import Table
from memgc_core.errors import UsageError
from memgc_core.flags.secrets import secret_spans
from memgc_core.limits import MAX_MEMORY_CHARS
from memgc_core.records import MemoryRecord
from memgc_core.scopes import Scoping, label
from memgc_core.settings import Settings
from memgc_core.text.corpus import Corpus
from memgc_core.text.judge import Judge, Overlap
from memgc_core.text.lexicon import load_lexicon

_MOST_ALIKE = 20


class Match(msgspec.Struct, frozen=True):
    record: MemoryRecord
    kind: Literal["duplicate", "similar", "contradiction"]
    """"duplicate" if the new text says nothing more; "similar" if it may."""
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

    def __init__(self, records: list[MemoryRecord], settings: Settings) -> None:
        self._table = table = Table(records, Inputs(settings, now=0))
        self._settings, self._lexicon = settings, load_lexicon(settings.word_lists)
        self._judge = Judge(table.corpus, self._lexicon)
        threshold = settings.dedup.similarity_threshold
        self._index = SimilarityIndex(table.corpus, self._lexicon.terms, threshold)
        self._scope_numbers = {key: number for number, key in enumerate(table.scope_keys)}
        self._record_of_row = np.unique(table.rows, return_index=True)[1]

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
            if unknown := [name for name in fields if not scoping.is_field(name)]:
                raise UsageError(f"'{unknown[0]}' is not a scope field.")
            example = MemoryRecord("", "", metadata=fields, scope=own)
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
        rows = sorted(alike.union(self._judge.candidates_for(text, scope)))
        if not rows:
            return []
        # The new text is row 0 of a corpus of its own, so that the scan's judge can be asked.
        stored = [self._table.records[index] for index in self._record_of_row[rows].tolist()]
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
            overlap = Overlap.DISTINCT
            if reason := clashes.get(meanings[own]):
                if secret_spans(text) or secret_spans(record.content):
                    reason = "They clash, and one holds a secret."
                matches.append(Match(record, "contradiction", reason))
            elif meanings[own] == 0:
                overlap = Overlap.SAME
            elif row in alike or meanings[own] in paraphrases:
                overlap = judge.overlap(own, 0, row in alike)
            if overlap is Overlap.SAME and not judge.time_bound(0):
                matches.append(Match(record, "duplicate", "It says all that the new text does."))
            elif overlap is not Overlap.DISTINCT:
                matches.append(Match(record, "similar", "Alike, but the new text may say more."))
        return sorted(matches, key=lambda match: match.kind)
