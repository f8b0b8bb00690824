"""Whether two texts say the same, or are shown to be different facts. Neither is ever safe."""

from typing import Self

from memgc_core.text.compare import guards
from memgc_core.text.compare.gist import (
    Alignment,
    Gist,
    Senses,
    Sentence,
    count_denials,
    is_figure,
    is_name,
    senses,
    swapped,
)
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.memo import lazy
from memgc_core.text.phrases import sentences
from memgc_core.text.tokens import Kind, Token, has
from memgc_core.text.topics import are_few

_LONG = 4
"""From this many shared words on, one more outside the subject does not make another fact."""


class Wording:
    """A whole text, read as far as is needed."""

    def __init__(self, parts: list[Sentence], lexicon: Lexicon) -> None:
        self.sentences, self.lexicon = parts, lexicon
        self.outline = [word for sentence in parts for word in sentence.outline]

    @classmethod
    def of(cls, text: str, lexicon: Lexicon) -> Self:
        return cls([Sentence(s.split(), lexicon) for s in sentences(text, lexicon)], lexicon)

    @lazy
    def numbers(self) -> set[str]:
        """Those that are written in digits."""
        tokens = (t for s in self.sentences for t in s.tokens if "number" in t.classes)
        return {t.text for t in tokens if t.written[0].isdigit() and t.kind is Kind.NUMBER}

    @lazy
    def gists(self) -> list[Gist]:
        return [gist for sentence in self.sentences for gist in sentence.gists]

    @lazy
    def tokens(self) -> list[Token]:
        return [token for gist in self.gists for token in gist.tokens + gist.claim.condition]

    @lazy
    def words(self) -> Senses:
        return senses(self.tokens)

    def of_class(self, name: str) -> set[str]:
        return {token.text for token in self.tokens if name in token.classes}


def say_the_same(a: Wording, b: Wording) -> bool:
    """Whether they have the same words, but for synonyms, order and grammar, to the same effect."""
    if a.outline == b.outline:
        return bool(a.outline)
    added = _inserted_word(a, b)
    if _have_other_numbers(a, b) or (added and count_denials([added])):
        return False
    if "".join(a.outline) == "".join(b.outline):  # Only spaced otherwise.
        return True
    if not a.words or not all(sentence.is_read_whole for sentence in a.sentences + b.sentences):
        return False
    aligned = Alignment(a.words, b.words)
    if not _is_rewording(a, b, aligned) or _differ(a, b, aligned):
        return False
    if bool(a.of_class("sometimes")) != bool(b.of_class("sometimes")):
        return False
    if len(a.gists) != len(b.gists):
        return aligned.has_same_words
    return all(map(_are_put_alike, a.gists, b.gists))


def are_different_facts(a: Wording, b: Wording) -> bool:
    """The guard for a pair that something else finds alike, such as its cosine."""
    if a.outline == b.outline:
        return False
    if _have_other_numbers(a, b):
        return True
    added = _inserted_word(a, b)
    if added and (added.stem or "negation" in added.classes) and not has([added], "intent"):
        return bool(count_denials([added]))
    aligned = Alignment(a.words, b.words)
    return _has_word_replaced(aligned, a.lexicon) or _differ(a, b, aligned)


def are_similar(a: Wording, b: Wording, alike: bool) -> bool:
    """`alike` says that something else vouches for the pair, such as its TF-IDF cosine."""
    return not are_different_facts(a, b) if alike else say_the_same(a, b)


def differ_in_roles(a: Gist, b: Gist) -> bool:
    """Whether two claims differ in who does what."""
    return bool(swapped(a, b)) or _have_other_subjects(a, b) or _go_other_ways(a, b)


def _inserted_word(a: Wording, b: Wording) -> Token | None:
    """The one word that is all their difference, if so. Most look-alikes need no parsing then."""
    if len(a.outline) > len(b.outline):
        a, b = b, a
    if len(a.outline) + 1 != len(b.outline):
        return None
    pairs = zip(a.outline, b.outline, strict=False)
    at = next((i for i, (x, y) in enumerate(pairs) if x != y), len(a.outline))
    if a.outline[at:] != b.outline[at + 1 :]:
        return None
    return [token for sentence in b.sentences for token in sentence.telling][at]


def _have_other_numbers(a: Wording, b: Wording) -> bool:
    """Needs no parsing, which keeps the lines of a template cheap."""
    return bool(a.numbers - b.numbers and b.numbers - a.numbers)


def _is_rewording(a: Wording, b: Wording, aligned: Alignment) -> bool:
    """Whether the words that only one has are few and plain, and none stands in for another."""
    # A verb has another sense where it opens a relation: "deployed" and "deployed to".
    lemmas = {t.lemma for t in aligned.only_a if "verb" in t.classes}
    lemmas &= {t.lemma for t in aligned.only_b}
    mine, theirs = (
        [token for token in only if token.lemma not in lemmas]
        for only in (aligned.only_a, aligned.only_b)
    )
    if len(mine + theirs) == 1 and has(mine + theirs, "measure"):
        return True
    if not are_few(len(mine + theirs), len(aligned.shared) + len(aligned.opposites)):
        return False
    if any(_is_telling(token, a.lexicon) for token in mine + theirs):
        return False
    roles = [
        {gist.roles.get(token.sense) for gist in wording.gists for token in only} - {None}
        for wording, only in ((a, mine), (b, theirs))
    ]
    if not (mine and theirs):  # An added word narrows the fact, unless it is only its verb.
        subjects = [token for gist in a.gists + b.gists for token in gist.claim.subject]
        is_aside = len(aligned.shared) >= _LONG and not set(mine + theirs) & set(subjects)
        return roles[0] | roles[1] <= {"verb"} or is_aside
    orders = [[key for key in wording.words if key in aligned.shared] for wording in (a, b)]
    if roles[0] == roles[1] == {"verb"}:  # Another verb may be all that another order needs.
        return orders[0] != orders[1]
    return not roles[0] & roles[1] and "actor" not in roles[0] | roles[1]


def _is_telling(token: Token, lexicon: Lexicon) -> bool:
    if is_figure(token) or "name" in token.classes or token.kind is not Kind.WORD:
        return True
    return has([token], "directed", "taste", "intent", "ending") or bool(lexicon.choice_of(token))


def _are_put_alike(a: Gist, b: Gist) -> bool:
    """With no cosine to vouch for them, the small words must agree too."""
    supposes = [has(gist.claim.condition, "supposing") for gist in (a, b)]
    return a.pronoun == b.pronoun and supposes[0] == supposes[1] and guards.have_same_verb(a, b)


def _have_other_subjects(a: Gist, b: Gist) -> bool:
    """Whether the subjects are two pronouns, or an owner and what is owned: "Ivo's dog"."""
    if a.pronoun and b.pronoun:
        return a.pronoun != b.pronoun
    return any(
        has(one.claim.subject, "owner")
        and other.claim.subject
        and one.claim.subject[-1].sense not in ("", *other.words)
        and one.subject > other.subject
        for one, other in ((a, b), (b, a))
    )


def _go_other_ways(a: Gist, b: Gist) -> bool:
    """Whether a word is a goal in one and a source in the other: "to Rome", "from Rome"."""
    ways = [{token.text: token.classes for token in gist.tokens} for gist in (a, b)]
    for key, role in a.roles.items():
        classes = ways[0].get(role, frozenset()) | ways[1].get(b.roles.get(key, ""), frozenset())
        if {"from", "towards"} <= classes:
            return True
    return False


def _has_word_replaced(aligned: Alignment, lexicon: Lexicon) -> bool:
    """A figure, a name or a choice for another, or just one word for another."""
    mine, theirs = aligned.only_a, aligned.only_b
    if "".join(t.written for t in mine) == "".join(t.written for t in theirs):
        return False  # Only spaced otherwise.
    if len(mine) == len(theirs) == 1 and mine[0].kind is not Kind.UNSPACED:
        return True
    if any(any(map(test, mine)) and any(map(test, theirs)) for test in (is_figure, is_name)):
        return True
    choices = [set(filter(None, map(lexicon.choice_of, side))) for side in (mine, theirs)]
    return bool(choices[0] & choices[1])


def _differ(a: Wording, b: Wording, aligned: Alignment) -> bool:
    """Whether they differ in polarity, or some claim does in time, mood or who does what."""
    denials = count_denials(a.tokens + b.tokens)
    if (denials + len(aligned.opposites)) % 2 or len(aligned.opposites) > min(denials, 1):
        return True
    amounts = a.of_class("quantifier"), b.of_class("quantifier")
    if all(amounts) and amounts[0] != amounts[1]:
        return True
    if len(a.gists) != len(b.gists):
        return False
    for mine, theirs in zip(a.gists, b.gists, strict=True):
        if mine.words.keys().isdisjoint(theirs.words) and len(a.gists) > 1:
            continue
        if guards.differ_in_time(mine, theirs) or guards.differ_in_mood(mine, theirs):
            return True
        if differ_in_roles(mine, theirs):
            return True
        if (mine.denials + theirs.denials) % 2 and mine.words.keys() == theirs.words.keys():
            return True
    return False
