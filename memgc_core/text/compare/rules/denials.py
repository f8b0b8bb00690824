"""One claim denies what the other says."""

from memgc_core.text.claims import Mood
from memgc_core.text.compare import guards
from memgc_core.text.compare.gist import (
    Gist,
    count_denials,
    is_figure,
    noun_phrase,
    quote,
    senses,
    swapped,
)
from memgc_core.text.compare.rules.pair import INFERRED, WORD_FOR_WORD, Clash, Pair
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import has


def same_words_denied(pair: Pair) -> Clash | None:
    """The same words, and one more negation."""
    a, b = pair.a, pair.b
    if (
        not pair.aligned.has_same_words
        or pair.aligned.opposites
        or (a.denials + b.denials) % 2 == 0
    ):
        return None
    denied, affirmed = (a, b) if a.denials > b.denials else (b, a)
    if not pair.is_same_time or guards.denies_only_part(denied, affirmed) or swapped(a, b):
        return None
    if not guards.have_same_verb(a, b) or (
        a.claim.is_copular != b.claim.is_copular and _has_verbs(pair)
    ):
        return None
    at = next(i for i, token in enumerate(denied.tokens) if count_denials([token]))
    words = [token.text if count_denials([token]) else token.written for token in denied.tokens]
    kind = "change" if "ceased" in denied.classes else "negation"
    return Clash(kind, WORD_FOR_WORD, f'Only one says "{" ".join(words[at : at + 6])}"')


def _has_verbs(pair: Pair) -> bool:
    """Whether each has a verb of its own, and neither is "there is"."""
    return all(g.claim.verb and "existential" not in g.classes for g in (pair.a, pair.b))


def part_denied(pair: Pair) -> Clash | None:
    """One denies what the other says with more detail, or says of a member of the kind."""
    if not (sides := pair.denied_and_affirmed()) or not pair.is_same_time:
        return None
    denied, affirmed = sides
    is_of_all = "existential" in denied.classes or has(denied.claim.subject, "negation")
    if not is_of_all and denied.subject != affirmed.subject:
        return None
    implied = set(affirmed.words).union(*map(pair.lexicon.kinds_of, affirmed.words.values()))
    # To deny "pork or shellfish" is to deny each.
    options = senses(noun_phrase(denied.claim.value)).keys() if "either" in denied.classes else ()
    if (
        not denied.words
        or not denied.words.keys() - options <= implied
        or swapped(denied, affirmed)
    ):
        return None
    if is_of_all:
        if affirmed.claim.mood is not Mood.FACT or affirmed.verb & {"taste", "intent"}:
            return None
    elif not _is_same_deed(denied, affirmed, pair.lexicon):
        return None
    if guards.is_event(denied) and not has(denied.tokens, "never"):
        return None
    return Clash(
        "negation", INFERRED, f"One denies {quote(denied.words.values())}, which the other says"
    )


def _is_same_deed(denied: Gist, affirmed: Gist, lexicon: Lexicon) -> bool:
    """Whether the verb is the same, and the thing denied is the other's own object."""
    mine, theirs = denied.claim.verb, affirmed.claim.verb
    if (
        mine
        and theirs
        and mine.lemma != theirs.lemma
        and (not mine.stem or mine.stem != theirs.stem)
    ):
        is_having = "perfect" in mine.classes or "owning" in mine.classes
        is_having = is_having and has([theirs], "perfect", "owning", "possessing")
        is_having |= "avoiding" in mine.classes and has([theirs], "choosing", "consuming")
        if not is_having and not (denied.claim.is_copular and affirmed.claim.is_copular):
            return False
    objects = [token for token in noun_phrase(denied.claim.value) if token.sense]
    others = noun_phrase(affirmed.claim.value)
    if not objects:  # "I don't drink" leaves room for tea.
        return denied.claim.mood is Mood.FACT and ("many" not in denied.verb or not senses(others))
    heads = [
        token
        for token, following in zip(others, [*others[1:], None], strict=False)
        if not following or not following.stem or is_figure(following)
        if not following or "possessive" not in following.classes
    ]
    things = {token.stem for token in (objects if "either" in denied.classes else objects[-1:])}
    return any(things & {head.stem, *lexicon.kinds_of(head)} for head in heads)


def owned_but_denied(pair: Pair) -> Clash | None:
    """One says that there is no such thing, and the other speaks of "my" one."""
    if not (sides := pair.denied_and_affirmed()):
        return None
    denied, affirmed = sides
    subject = affirmed.claim.subject
    if len(subject) < 2 or not has(subject[-2:-1], "owner") or affirmed.pronoun:
        return None
    lacking = senses(denied.claim.value)
    if not denied.verb & {"perfect", "owning"} or len(lacking) != 1 or not pair.is_same_time:
        return None
    if has(affirmed.claim.value, "lifeless"):
        return None
    thing, owner = subject[-1], senses(subject[:-1]).keys()
    if owner == denied.subject and lacking.keys() & {thing.stem, *pair.lexicon.kinds_of(thing)}:
        return Clash(
            "negation", INFERRED, f"One has no {quote(lacking.values())}, and the other has"
        )
    return None


def ruled_out(pair: Pair) -> Clash | None:
    """One gives a state, such as vegan, that excludes what the other has or eats."""
    if not pair.both_affirm or not pair.is_same_time or pair.a.subject != pair.b.subject:
        return None
    for state, deed in ((pair.a, pair.b), (pair.b, pair.a)):
        if deed.verb.isdisjoint(("consuming", "perfect")):
            continue
        held = noun_phrase(state.claim.value)[-1:]
        things = noun_phrase(deed.claim.value)
        if not held or not things or (state.claim.verb and not state.claim.is_copular):
            continue
        takes = held[0].stem not in deed.words and len(senses(things)) == 1  # Oat milk is no milk.
        if takes and held[0].stem in pair.lexicon.excluded_by.get(things[-1].stem, ()):
            return Clash("negation", INFERRED, f"{quote(held)} rules out {quote(things[-1:])}")
    return None
