import numpy as np

from memgc_core.text.corpus import Corpus
from memgc_core.text.judge import Judge
from memgc_core.text.lexicon import load_lexicon


def judge_of(texts, scopes=None, lexicon=None):
    scopes = np.array(scopes or [0] * len(texts), np.int32)
    return Judge(Corpus(list(texts), scopes), lexicon or load_lexicon())


def conflicts_in(texts, scopes=None, lexicon=None):
    """The texts are oldest first."""
    return judge_of(texts, scopes, lexicon).conflicts(np.arange(len(texts), dtype=float))


def pairs(table):
    """The lines of a table, each split at " | "."""
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]
