from datetime import UTC, datetime

import numpy as np

from memgc_core.analysis.text_work import TextWork
from memgc_core.analysis.workers import Workers
from memgc_core.flags.rule import Evidence
from memgc_core.flags.scan import FlagSearch
from memgc_core.records import MemoryRecord
from memgc_core.text.corpus import Corpus
from memgc_core.text.lexicon import load_lexicon
from memgc_core.text.prefilter import Prefilter
from memgc_core.times import DAY_MS

NOW = int(datetime(2026, 6, 30, 12, tzinfo=UTC).timestamp() * 1000)  # A Tuesday.
ALPHABET = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7"  # pragma: allowlist secret


def memory(text, days_old=1, id="m", **fields):
    created = None if days_old is None else NOW - days_old * DAY_MS
    return MemoryRecord(id, text, created_at=created, **fields)


def evidence(records, *, forgotten=None, overflows=()):
    scope_keys = sorted({record.scope for record in records})
    distinct = sorted({(scope_keys.index(record.scope), record.content) for record in records})
    row_of = {entry: row for row, entry in enumerate(distinct)}
    rows = np.array([row_of[scope_keys.index(r.scope), r.content] for r in records], np.int64)
    corpus = Corpus([text for _, text in distinct], np.array([s for s, _ in distinct], np.int32))
    reading = Prefilter(corpus.words), load_lexicon(), TextWork(Workers(), None).ahead
    return Evidence(records, rows, corpus, NOW, forgotten or {}, overflows, scope_keys, *reading)


def find_flags(given):
    return FlagSearch(given).flags()


def reasons(text, days_old=1, **fields):
    """The flags of one memory, by kind."""
    return {f.kind: f.reason for f in find_flags(evidence([memory(text, days_old, **fields)]))}


def fake(prefix, length, alphabet=ALPHABET):
    """A made-up key, put together here so that no scanner takes this repository for a leak."""
    return prefix + (alphabet * length)[:length]
