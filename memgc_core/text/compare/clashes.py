"""The contradiction between two sentences, if there is one."""

from memgc_core.text.compare.gist import Gist, Sentence
from memgc_core.text.compare.guards import cannot_clash
from memgc_core.text.compare.rules import LOOSE, Clash, Pair, first_clash
from memgc_core.text.tokens import has

__all__ = ["Clash", "Sentence", "find_clash"]

_MOST_CLAUSES = 8


def find_clash(older: Sentence, newer: Sentence) -> Clash | None:
    """The surest clash between two sentences that share a topic: see `Topics.meets`."""
    if older.outline == newer.outline:
        return None
    mine, theirs = older.gists[:_MOST_CLAUSES], newer.gists[:_MOST_CLAUSES]
    # A clause that both have is no part of a disagreement: "likes tea but not with milk".
    if len(mine) + len(theirs) > 2:
        mine, theirs = _without(mine, theirs), _without(theirs, mine)
    surest, theirs = None, _standing_alone(theirs, newer.opens)
    for a in _standing_alone(mine, older.opens):
        for b in theirs:
            if cannot_clash(a, b) or not (clash := first_clash(Pair(a, b, older.lexicon))):
                continue
            # "It" or "a man" may be someone else in each.
            if a.pronoun or has(a.claim.subject[:1] + b.claim.subject[:1], "indefinite"):
                clash = clash._replace(confidence=LOOSE)
            if surest is None or clash.confidence > surest.confidence:
                surest = clash
    return surest


def _without(gists: list[Gist], others: list[Gist]) -> list[Gist]:
    keys = [other.key for other in others]
    return [gist for gist in gists if gist.key not in keys]


def _standing_alone(gists: list[Gist], opens: bool) -> list[Gist]:
    """The claims that do not take their subject from an earlier clause or sentence."""
    if opens:
        return gists[:1] + [gist for gist in gists[1:] if not gist.pronoun] if gists[1:] else gists
    return [gist for gist in gists if gist.claim.verb and not _leans_back(gist)]


def _leans_back(gist: Gist) -> bool:
    """Whether the subject is something that the memory spoke of before: "it", "the budget"."""
    subject = gist.claim.subject
    return bool(gist.pronoun) or (has(subject[:1], "definite") and len(gist.subject) == 1)
