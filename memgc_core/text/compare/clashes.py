"""The contradiction between two sentences, if there is one."""

from collections.abc import Iterator

from memgc_core.text.compare.gist import Gist, Sentence, has
from memgc_core.text.compare.guards import cannot_clash
from memgc_core.text.compare.rules import RULES, Clash, Pair

__all__ = ["Clash", "Sentence", "find_clash"]

_MOST_CLAUSES = 8
_UNKNOWN_SUBJECT = 0.4
"""The confidence where "it" or "a man" may be someone else in each."""


def find_clash(older: Sentence, newer: Sentence) -> Clash | None:
    """The surest clash between two sentences that share a topic: see `Topics.meets`."""
    if older.outline == newer.outline:
        return None
    return max(_clashes(older, newer), key=lambda clash: clash.confidence, default=None)


def _clashes(older: Sentence, newer: Sentence) -> Iterator[Clash]:
    mine, theirs = _standing_alone(older), _standing_alone(newer)
    # A clause that both have is no part of a disagreement: "likes tea but not with milk".
    common = set(map(_key, mine)) & set(map(_key, theirs)) if len(mine + theirs) > 2 else None
    for a in mine:
        for b in theirs:
            if cannot_clash(a, b) or (common and {_key(a), _key(b)} & common):
                continue
            pair = Pair(a, b, older.lexicon)
            if clash := _first_clash(pair):
                is_vague = a.pronoun or has(a.claim.subject[:1] + b.claim.subject[:1], "indefinite")
                yield clash._replace(confidence=_UNKNOWN_SUBJECT) if is_vague else clash


def _first_clash(pair: Pair) -> Clash | None:
    for rule in RULES:
        if clash := rule(pair):
            return clash
    return None


def _key(gist: Gist) -> tuple[object, ...]:
    return *gist.words, gist.denials, gist.claim.tense, gist.claim.passive, *sorted(gist.condition)


def _standing_alone(sentence: Sentence) -> list[Gist]:
    """The claims that do not take their subject from an earlier sentence."""
    gists = sentence.gists[:_MOST_CLAUSES]
    if sentence.opens:
        return [gist for i, gist in enumerate(gists) if not (i and gist.pronoun)]
    return [gist for gist in gists if gist.claim.verb and not _leans_back(gist)]


def _leans_back(gist: Gist) -> bool:
    """ "It" and "the budget" mean what the memory spoke of before."""
    subject = gist.claim.subject
    return bool(gist.pronoun) or (has(subject[:1], "definite") and len(gist.subject) == 1)
