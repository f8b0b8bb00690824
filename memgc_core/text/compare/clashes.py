"""The contradiction between two sentences, if there is one."""

from collections.abc import Iterator

from memgc_core.text.compare.gist import Gist, Sentence
from memgc_core.text.compare.guards import cannot_clash
from memgc_core.text.compare.rules import LOOSE, RULES, Clash, Pair
from memgc_core.text.tokens import has

__all__ = ["Clash", "Sentence", "find_clash"]

_MOST_CLAUSES = 8


def find_clash(older: Sentence, newer: Sentence) -> Clash | None:
    """The surest clash between two sentences that share a topic: see `Topics.meets`."""
    if older.outline == newer.outline:
        return None
    return max(_clashes(older, newer), key=lambda clash: clash.confidence, default=None)


def _clashes(older: Sentence, newer: Sentence) -> Iterator[Clash]:
    mine, theirs = older.gists[:_MOST_CLAUSES], newer.gists[:_MOST_CLAUSES]
    # A clause that both have is no part of a disagreement: "likes tea but not with milk".
    if len(mine + theirs) > 2 and (common := set(map(_key, mine)) & set(map(_key, theirs))):
        mine, theirs = ([g for g in side if _key(g) not in common] for side in (mine, theirs))
    for a in _standing_alone(mine, older.opens):
        for b in _standing_alone(theirs, newer.opens):
            if not cannot_clash(a, b) and (clash := _first_clash(Pair(a, b, older.lexicon))):
                # "It" or "a man" may be someone else in each.
                is_vague = a.pronoun or has(a.claim.subject[:1] + b.claim.subject[:1], "indefinite")
                yield clash._replace(confidence=LOOSE) if is_vague else clash


def _first_clash(pair: Pair) -> Clash | None:
    for rule in RULES:
        if clash := rule(pair):
            return clash
    return None


def _key(gist: Gist) -> tuple[object, ...]:
    return *gist.words, gist.denials, gist.claim.tense, gist.claim.passive, *sorted(gist.condition)


def _standing_alone(gists: list[Gist], opens: bool) -> list[Gist]:
    """The claims that do not take their subject from an earlier clause or sentence."""
    if opens:
        return [gist for i, gist in enumerate(gists) if not (i and gist.pronoun)]
    return [gist for gist in gists if gist.claim.verb and not _leans_back(gist)]


def _leans_back(gist: Gist) -> bool:
    """Whether the subject is something that the memory spoke of before: "it", "the budget"."""
    subject = gist.claim.subject
    return bool(gist.pronoun) or (has(subject[:1], "definite") and len(gist.subject) == 1)
