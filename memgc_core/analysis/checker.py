"""Judges a new text against one scope before it is written, as a scan would afterwards.

An index only narrows the scope to a few texts. The rules that judge them are the scan's own.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice, product
from math import hypot
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from memgc_core.analysis.duplicate_safety import DuplicateSafety
from memgc_core.analysis.inputs import Inputs
from memgc_core.analysis.similarity.coverage import shares_enough
from memgc_core.analysis.similarity.vectors import smooth_idf
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.surroundings import Surroundings
from memgc_core.analysis.table import Table
from memgc_core.analysis.word_index import Ints, Reader, WordIndex
from memgc_core.decay import survival_of
from memgc_core.decisions import Decided
from memgc_core.fields import is_retired
from memgc_core.records import MemoryRecord
from memgc_core.secrets import secret_spans
from memgc_core.text.compare.clashes import Sentence, find_clash
from memgc_core.text.compare.coverage import find_cover
from memgc_core.text.compare.likeness import are_similar
from memgc_core.text.compare.passage import Passage, terms_of
from memgc_core.text.corpus import Corpus
from memgc_core.text.judge import Judge, letters_of
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.occasion import topic_words
from memgc_core.text.phrases import sentences
from memgc_core.text.same import canonical
from memgc_core.text.topics import Topics

_MOST_ALIKE = _MOST_RIVALS = 10
_MOST_COPIES = 20
_MOST_ON_TOPIC = 40
_EARLY = 48
_CACHED = 1 << 10
_SECRET_CLASH = "They clash, and one holds a secret."
_ALIKE = "Alike, but the new text may say more."

Idf = Callable[[Reader, str], float]


class Match(msgspec.Struct, frozen=True):
    record: MemoryRecord
    kind: Literal["duplicate", "similar", "contradiction"]
    """"duplicate" if a prune would merge the new text into it; "similar" if a person must say."""
    reason: str

    @property
    def id(self) -> str:
        return self.record.id


class ScopeChecker:
    """The memories of one scope, indexed."""

    def __init__(self, records: Iterable[MemoryRecord], lexicon: Lexicon) -> None:
        self._lexicon, self._terms = lexicon, lexicon.terms
        self._topics, self._senses, self._stems = _readers(lexicon)
        self._index = WordIndex([self._terms, *_readers(lexicon)])
        self._copies: dict[str, dict[str, MemoryRecord]] = {}
        for record in records:
            self.add(record)

    def add(self, record: MemoryRecord) -> None:
        if record.content not in self._copies:
            self._copies[record.content] = {}
            self._index.add(record.content)
        self._copies[record.content][record.id] = record

    def remove(self, record: MemoryRecord) -> None:
        del self._copies[record.content][record.id]
        if not self._copies[record.content]:
            del self._copies[record.content]
            self._index.remove(record.content)

    def matches(self, text: str, inputs: Inputs) -> list[Match]:
        idf = self._idf_with(text)
        own = _weighed(text, self._terms, idf)
        weights = {term: int(weight**2) for term, weight in own.items()}
        rivals = set(self._rivals(text))
        near = {text, *rivals, *self._index.best(self._terms, weights, _densest, _MOST_ALIKE)}
        live = {other: found for other in sorted(near) if (found := self._live(other, inputs.now))}
        clashes = self._clashes(text, [other for other in live if other in rivals])
        meaning, matches = canonical(text, self._lexicon), []
        for other, records in live.items():
            cosine = _cosine(own, _weighed(other, self._terms, idf))
            is_alike = cosine >= inputs.settings.dedup.similarity_threshold
            is_close = is_alike or self._are_close(text, other)
            if reason := clashes.get(other):
                matches.append(Match(records[0], "contradiction", reason))
            elif is_close and canonical(other, self._lexicon) == meaning:
                matches.append(self._best_copy(text, records, inputs))
            elif reason := self._cover(text, other, idf):
                matches.append(Match(records[0], "similar", reason))
            elif is_close and are_similar(self._read(other), self._read(text), is_alike):
                matches.append(Match(records[0], "similar", _ALIKE))
        return sorted(matches, key=lambda match: match.kind)

    def _rivals(self, text: str) -> Iterator[str]:
        """For each sentence, a few texts with a sentence that it meets."""
        for sentence in sentences(text, self._lexicon):
            own = Topics.of(sentence.split(), self._lexicon)
            # A rival has the same subject and another value, so early words count for more.
            words = list(enumerate(filter(None, map(self._topics, sentence.split())), 1))
            weights = {term: 1 + _EARLY // n**2 for n, terms in words[::-1] for term in terms}
            found = self._index.best(self._topics, weights, _most_then_shortest, _MOST_ON_TOPIC)
            meeting = (t for t in found if any(map(own.meets, _topics_in(t, self._lexicon))))
            yield from islice(meeting, _MOST_RIVALS)

    def _are_close(self, text: str, other: str) -> bool:
        """Whether two texts are worth parsing to see if they say the same."""
        ours, theirs = (_terms_in(side, self._topics).keys() for side in (text, other))
        share_most = 2 * len(ours & theirs) >= max(len(ours), len(theirs))
        return share_most or letters_of(text) == letters_of(other)

    def _clashes(self, text: str, rivals: list[str]) -> dict[str, str]:
        """Why each of these texts cannot be true with the new one, for those that cannot."""

        def sides(text: str) -> Iterator[tuple[Topics, Sentence]]:
            return zip(_topics_in(text, self._lexicon), self._read(text).sentences, strict=True)

        def may_clash(other: str) -> bool:
            pairs = product(sides(other), sides(text))
            return any(a.meets(b) and find_clash(old, new) for (a, old), (b, new) in pairs)

        # The scan's judge has the last word, but is too slow to be asked about every rival.
        texts = [text, *(other for other in rivals if other != text and may_clash(other))]
        if len(texts) == 1:
            return {}
        judge = Judge(Corpus(texts, np.zeros(len(texts), np.int32)), self._lexicon)
        found = judge.conflicts((judge.meanings() == 0).astype(float))
        reasons = {conflict.older: conflict.reason for conflict in found if conflict.newer == 0}
        return {
            other: _SECRET_CLASH if secret_spans(text) or secret_spans(other) else reasons[meaning]
            for other, meaning in zip(texts, judge.meanings().tolist(), strict=True)
            if meaning in reasons
        }

    def _read(self, text: str) -> Passage:
        return _passage(text, self._lexicon)

    def _cover(self, new: str, stored: str, idf: Idf) -> str | None:
        """Why they match, if the fuller of the two contains or rewords the other."""
        read = self._senses
        text, fuller = sorted((new, stored), key=lambda t: len(_terms_in(t, read)))
        weights = {term: int(100 * idf(read, term)) for term in _terms_in(text, read)}
        theirs = set(_terms_in(fuller, read))
        shared = sum(map(weights.__getitem__, weights.keys() & theirs))
        if not (shared and shares_enough(shared, sum(weights.values()), len(weights), len(theirs))):
            return None
        cover = find_cover(self._read(text), self._read(fuller))
        if not (cover and cover.is_whole):
            return cover and _ALIKE
        if fuller is new:
            return "The new text says all of it, and could take its place."
        return "It has all of the new text, but may mean something narrower."

    def _idf_with(self, new: str) -> Idf:
        """The weight of each term in this scope, once the new text is in it."""
        added = "" if new in self._copies else new
        size = len(self._index) + bool(added)

        @cache
        def idf(read: Reader, term: str) -> float:
            frequency = self._index.frequency(read, term) + (term in _terms_in(added, read))
            return float(smooth_idf(np.array(frequency), np.array(size)))

        return idf

    def _live(self, text: str, now: int) -> list[MemoryRecord]:
        """The latest records with this text, but for those that the store has retired."""
        records = sorted(
            self._copies.get(text, {}).values(), key=lambda r: (-(r.asserted_at or 0), r.id)
        )
        return list(islice((r for r in records if not is_retired(r, now)), _MOST_COPIES))

    def _best_copy(self, text: str, copies: list[MemoryRecord], inputs: Inputs) -> Match:
        """A copy into which a scan would merge the new text unattended, if there is one."""
        doubts = []
        for copy in copies:
            # The new memory would be written last, in the copy's own passage at best.
            place = copy.place and replace(copy.place, position=sys.maxsize)
            new = MemoryRecord("", text, created_at=inputs.now, place=place)
            safety = DuplicateSafety(inputs.settings, inputs.now, (), self._around(copy, inputs))
            doubt = _doubt_of_age(copy, inputs) or safety.difference(new, copy)
            if not (doubt := doubt or next(safety.doubts(new, copy), None)):
                return Match(copy, "duplicate", "It says all that the new text does.")
            doubts.append(Match(copy, "similar", f"The same text, but {doubt}."))
        return doubts[0]

    def _around(self, copy: MemoryRecord, inputs: Inputs) -> Surroundings:
        """Of its scope, all that bears on a later copy: one text on its topic that follows it."""
        terms = topic_words(copy.content, self._lexicon) if copy.place else ()
        others = (t for t in self._index.texts_with(self._stems, terms) if t != copy.content)
        later = (r for text in others for r in self._copies[text].values() if _follows(r, copy))
        bare = Inputs(inputs.settings, inputs.now)
        table = Table([copy, *islice(later, 1)], bare)
        return Surroundings(table, Statements(table, np.arange(len(table), dtype=np.int32)), bare)


@cache
def _readers(lexicon: Lexicon) -> tuple[Reader, Reader, Reader]:
    """A word's terms for contradictions, for contained texts, and for a file's run of topics."""
    return (
        lru_cache(1 << 16)(lambda word: Topics.of([word], lexicon).terms),
        lexicon.per_word(terms_of),
        lambda word: topic_words(word, lexicon),
    )


@lru_cache(_CACHED)
def _topics_in(text: str, lexicon: Lexicon) -> list[Topics]:
    return [Topics.of(sentence.split(), lexicon) for sentence in sentences(text, lexicon)]


_passage = lru_cache(_CACHED)(Passage.of)


@lru_cache(_CACHED)
def _terms_in(text: str, read: Reader) -> Counter[str]:
    return Counter(chain.from_iterable(map(read, text.split())))


def _weighed(text: str, read: Reader, idf: Idf) -> dict[str, float]:
    return {term: count * idf(read, term) for term, count in _terms_in(text, read).items()}


def _cosine(a: dict[str, float], b: dict[str, float]) -> float:
    dot = sum(weight * b.get(term, 0) for term, weight in a.items())
    return dot and round(dot / (hypot(*a.values()) * hypot(*b.values())), 10)


def _most_then_shortest(shared: Ints, sizes: Ints) -> Ints:
    return np.asarray((shared << 10) - np.minimum(sizes, 1 << 9))


def _densest(shared: Ints, sizes: Ints) -> Ints:
    return np.asarray(16 * shared / np.sqrt(sizes), np.int64)


def _follows(record: MemoryRecord, copy: MemoryRecord) -> bool:
    ours, theirs = record.place, copy.place
    if not (ours and theirs):
        return False
    is_same_run = (ours.path, ours.passage) == (theirs.path, theirs.passage)
    return is_same_run and ours.position > theirs.position


def _doubt_of_age(record: MemoryRecord, inputs: Inputs) -> str | None:
    decay = inputs.settings.decay
    chance = survival_of(record, decay, inputs.now)
    if chance is None or chance >= decay.threshold or record.pinned:
        return None
    return None if Decided(inputs.decisions, [record]).pinned else "that memory has expired"
