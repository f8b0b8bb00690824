"""Asks the models, through the cache, which texts repeat which."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from memgc_core.analysis.clustering import Likeness, Match
from memgc_core.analysis.inputs import Progress
from memgc_core.analysis.similarity.arrays import Floats, Ints
from memgc_core.analysis.similarity.coverage import Leads
from memgc_core.semantic import cache
from memgc_core.semantic.bert import BertEncoder, BertJudge
from memgc_core.semantic.guards import may_be_two_facts, share_a_figure
from memgc_core.semantic.models import Models
from memgc_core.settings import SemanticConfig, Settings
from memgc_core.text.compare.passage import Passage
from memgc_core.text.corpus import Corpus
from memgc_core.text.lexicon import Lexicon

Question = TypeVar("Question", str, tuple[str, str])

_NEIGHBOURS, _LEAST_COSINE = 3, 0.55
_BOTH_WAYS = 0.8
"""Two texts say the same if each follows from the other with this chance."""
_ONE_WAY = ((0.7, 0.95), (0.8, 0.9))
"""A text is contained from either of these: a cosine, and the chance that it follows."""
_CLOSE, _DOUBTFUL = 0.8, 0.4
"""The judge knows little jargon. From this cosine, with a shared figure, this chance will do."""
_CAUSES = {
    Likeness.REWORDED: "A model reads it as saying the same as the survivor.",
    Likeness.CONTAINED: "A model reads the survivor as saying all of it.",
}
_LONGEST_TEXT = 600
"""In characters. The judge was trained on sentences, and must read both texts to their ends."""
_MOST_IN_SCOPE = 20_000
"""Every two vectors of a scope are compared, so a larger one is read by its latest texts."""
_UNIT = 4_000
"""Answers are whole numbers of this scale. Then a product of two vectors is exact in 32 bits, and
cannot depend on the order of its sum."""
_QUESTIONS_AT_ONCE = 256
_ROWS_AT_ONCE = 512
_MOST_THREADS = 4


class Opinion:
    def __init__(
        self, models: Models, settings: Settings, lexicon: Lexicon, progress: Progress
    ) -> None:
        threads = settings.jobs or min(os.cpu_count() or 1, _MOST_THREADS)
        self._encoder = models.encoder or BertEncoder(settings.semantic.encoder, threads, progress)
        self._judge = models.judge or BertJudge(settings.semantic.judge, threads, progress)
        self._english_only = not models.judge and settings.semantic.judge == SemanticConfig().judge
        self._lexicon, self._progress = lexicon, progress

    def neighbours(self, corpus: Corpus, rows: Ints) -> Leads:
        """Each of these rows, oldest first, with the nearest in its scope, both ways round."""
        scopes = defaultdict(list)
        for row in rows.tolist():
            if len(corpus.texts[row]) <= _LONGEST_TEXT:
                scopes[corpus.scopes.item(row)].append(row)
        groups = [sorted(rows[-_MOST_IN_SCOPE:]) for rows in scopes.values() if len(rows) > 1]
        texts = [corpus.texts[row] for group in groups for row in group]
        vectors = iter(self._ask("Reading with a model", self._encoder.name, texts, self._encode))
        found = [(rows[:0], rows[:0], np.zeros(0))]
        for group in map(np.array, groups):
            a, b, cosines = _nearest(np.array(list(islice(vectors, len(group))), np.float32))
            found.append((group[a], group[b], cosines))
        return Leads(*map(np.concatenate, zip(*found, strict=True)))

    def matches(self, leads: list[tuple[str, str, float]]) -> list[Match | None]:
        """For each text, possible survivor and cosine, how the survivor repeats it, if it does."""
        forward = self._entails([(other, text) for text, other, _ in leads])
        likely = [lead for lead, chance in zip(leads, forward, strict=True) if chance >= _DOUBTFUL]
        backward = dict(zip(likely, self._entails([lead[:2] for lead in likely]), strict=True))
        return [
            self._match(*lead, chance, backward[lead]) if lead in backward else None
            for lead, chance in zip(leads, forward, strict=True)
        ]

    def _match(
        self, text: str, other: str, cosine: float, forward: float, backward: float
    ) -> Match | None:
        """`forward` is the chance that `text` follows from `other`."""
        is_mutual = min(forward, backward) >= _BOTH_WAYS
        is_contained = any(cosine >= near and forward >= sure for near, sure in _ONE_WAY)
        is_close = cosine >= _CLOSE and backward >= _DOUBTFUL
        if not (is_mutual or is_contained or is_close):
            return None
        ours, theirs = Passage.of(text, self._lexicon), Passage.of(other, self._lexicon)
        if self._english_only and any(self._lexicon.is_foreign(p.tokens) for p in (ours, theirs)):
            return None
        is_mutual = is_mutual or (is_close and share_a_figure(ours, theirs))
        if not (is_mutual or is_contained) or may_be_two_facts(ours, theirs, is_mutual=is_mutual):
            return None
        likeness = Likeness.REWORDED if is_mutual else Likeness.CONTAINED
        return Match(likeness, cosine, _CAUSES[likeness], by_model=True)

    def _entails(self, pairs: list[tuple[str, str]]) -> list[float]:
        answers = self._ask("Comparing with a model", self._judge.name, pairs, self._judge.entails)
        return [answer.item() / _UNIT for answer in answers]

    def _encode(self, texts: Sequence[str]) -> Floats:
        vectors = np.array(self._encoder.encode(texts), float)
        return np.asarray(vectors / np.fmax(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))

    def _ask(
        self,
        stage: str,
        model: str,
        questions: list[Question],
        answer: Callable[[Sequence[Question]], Sequence[float] | Floats],
    ) -> list[NDArray[np.int16]]:
        """Answers are saved as they come, so a scan that is cancelled loses little."""
        keys = [cache.key_of(model, question) for question in questions]
        known = cache.recall(keys)
        unknown = {key: q for key, q in zip(keys, questions, strict=True) if key not in known}
        # Those of one length can share a batch.
        waiting = sorted(unknown, key=lambda key: len("".join(unknown[key])))
        for start in range(0, len(waiting), _QUESTIONS_AT_ONCE):
            self._progress(stage, start / len(waiting))
            some = waiting[start : start + _QUESTIONS_AT_ONCE]
            scaled = np.rint(np.multiply(answer([unknown[key] for key in some]), _UNIT))
            new = {key: row.tobytes() for key, row in zip(some, scaled.astype("<i2"), strict=True)}
            cache.remember(new)
            known |= new
        return [np.frombuffer(known[key], "<i2") for key in keys]


def _nearest(vectors: NDArray[np.float32]) -> tuple[Ints, Ints, Floats]:
    found = []
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        products = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T
        rows = np.arange(len(products))
        products[rows, rows + start] = 0
        for _ in range(_NEIGHBOURS):
            others = products.argmax(axis=1)
            near = np.column_stack([rows + start, others, products[rows, others].astype(int)])
            found.append(near[near[:, 2] >= _LEAST_COSINE * _UNIT**2])
            products[rows, others] = 0
    pairs = np.concatenate(found)
    a, b, scores = np.unique(np.concatenate([pairs, pairs[:, [1, 0, 2]]]), axis=0).T
    return a, b, scores / _UNIT**2
