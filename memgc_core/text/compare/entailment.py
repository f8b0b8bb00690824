"""Whether a claim of a fuller text, `theirs`, can stand for a claim of another, `mine`."""

from itertools import takewhile

from memgc_core.text.claims import Mood
from memgc_core.text.compare import guards
from memgc_core.text.compare.gist import Alignment, Gist, count_denials, is_figure, is_name
from memgc_core.text.compare.gist import senses as senses_of
from memgc_core.text.compare.likeness import differ_in_roles
from memgc_core.text.tokens import Form, Kind, Token, has

_FREE_ORDER = 7
"""In a claim with more words, a word that has moved may describe something else."""
_OPENS_ITEM = ("conjunction", "comma", "taste")
_QUALIFYING = ("ending", "intent", "unreal", "sometimes")


def says_all(theirs: Gist, mine: Gist) -> bool:
    """Whether `theirs` has every word of `mine`, with the same verb and condition."""
    if Alignment(mine.words, theirs.words).only_a or mine.condition != theirs.condition:
        return False
    ours, others = ([t.sense for t in gist.tokens if t.sense] for gist in (mine, theirs))
    if len(ours) > _FREE_ORDER and not is_in_order(ours, others):
        return False
    verb, their_verb = mine.claim.verb, theirs.claim.verb
    if verb and their_verb and verb.sense not in ("", their_verb.sense):
        return False  # "Writes songs" is not in "is shy of writing songs".
    return _prepositions(mine) <= _prepositions(theirs)


def is_in_order(words: list[str], among: list[str]) -> bool:
    rest = iter(among)
    return all(word in rest for word in words)


def are_two_facts(mine: Gist, theirs: Gist) -> bool:
    """Whether two claims differ in what is denied, in who does what, or in a figure."""
    aligned = Alignment(mine.words, theirs.words)
    denied = [_denied(gist) & aligned.shared for gist in (mine, theirs)]
    if aligned.opposites or (any(denied) and denied[0].isdisjoint(denied[1])):
        return True
    figures = [{t.kind for t in side if is_figure(t)} for side in (aligned.only_a, aligned.only_b)]
    if figures[0] & figures[1]:
        return True
    return name_other_subjects(mine, theirs) or differ_in_roles(mine, theirs)


def name_other_subjects(mine: Gist, theirs: Gist) -> bool:
    ours, others = ({t.sense for t in g.claim.subject if is_proper(t)} for g in (mine, theirs))
    if (mine.claim.passive or theirs.claim.passive) and ours <= theirs.words.keys():
        return False  # A passive may open with any party.
    return bool(ours and others) and ours.isdisjoint(others)


def is_proper(token: Token) -> bool:
    """Whether it may be a name. At a sentence's start, that is any word with no class."""
    return is_name(token) and token.form is not Form.ING and token.classes <= {"name", "ambiguous"}


def is_narrowed(mine: Gist, theirs: Gist) -> bool:
    """Whether what `theirs` adds makes it say less, or names another thing."""
    tokens, senses = theirs.tokens, [token.sense for token in theirs.tokens]

    def is_added(token: Token) -> bool:
        return token.kind is Kind.WORD and token.sense not in ("", *mine.words)

    # "Never push to main" forbids less than "Never push", and so does a rule "in scripts".
    if mine.negated and mine.words.keys() < senses_of(theirs.claim.tokens).keys():
        return True
    if mine.claim.mood is Mood.ORDER and _prepositions(mine) < _prepositions(theirs):
        return mine.words.keys() < theirs.words.keys()
    subject, value = ([*senses_of(side)] for side in (mine.claim.subject, mine.claim.value))
    for last in set(subject[-1:] + value[-1:]).intersection(senses):  # "Air" and "air filter".
        for token in tokens[senses.index(last) + 1 :][:1]:
            is_noun = token.form in (Form.PLAIN, Form.S) and token is not theirs.claim.verb
            if is_noun and is_added(token):
                return True
    if "taste" not in mine.verb or not value or value[0] not in senses:
        return False
    before = reversed(tokens[: senses.index(value[0])])  # "Likes music" and "likes folk music".
    return any(map(is_added, takewhile(lambda t: not has([t], *_OPENS_ITEM), before)))


def _prepositions(gist: Gist) -> set[str]:
    return {token.text for token in gist.tokens if "preposition" in token.classes}


def _denied(gist: Gist) -> set[str]:
    """The senses from each denial to the next mark."""
    denied, is_denied = set(), False
    for token in gist.tokens if gist.denials else ():
        is_denied = not token.is_mark and is_denied != bool(count_denials([token]))
        if is_denied:
            denied.add(token.sense)
    return denied


def are_put_otherwise(mine: Gist, theirs: Gist) -> bool:
    """Whether one is only a wish, a memory, a taste or a special case of what the other states."""
    if guards.differ_in_time(mine, theirs) or guards.differ_in_mood(mine, theirs):
        return True
    if any((name in mine.classes) != (name in theirs.classes) for name in _QUALIFYING):
        return True
    if ("taste" in mine.verb) != ("taste" in theirs.verb) or mine.negated != theirs.negated:
        return True
    conditions = mine.condition, theirs.condition
    if any(conditions) and conditions[0].isdisjoint(conditions[1]):
        return True
    return any(
        one.subject and one.subject.isdisjoint(other.words) and not has(one.claim.subject, "role")
        for one, other in ((mine, theirs), (theirs, mine))
    )
