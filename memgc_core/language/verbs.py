"""Find the verb of a clause, which parts its subject from what is said of it."""

from memgc_core.language import tokens as t
from memgc_core.language.tokens import Token

NOUN_BEFORE = t.ARTICLE | t.DETERMINER | t.PREPOSITION | t.POSSESSIVE | t.SELECTOR
TRANSPARENT = t.ADVERB | t.NEGATION
_AFTER_COPULA = t.COPULA | t.RELATION | t.PAST | t.ENDS_IN_ING | t.UNREAL
_INFLECTED = t.ENDS_IN_S | t.PAST | t.LIGHT | t.RELATION
_TAKES_A_VERB = t.INTENT | t.MANY | t.ASYMMETRIC
_TAKES_A_CLAUSE = ("let", "help", "see", "watch", "hear", "check", "verify", "confirm")
_SETS_MODE = t.ADVERB | t.UNREAL


def find_verb(tokens: list[Token]) -> int:
    """Where the predicate starts, which is 0 if there is no subject, as in "never reply"."""
    verb = _first_finite_verb(tokens)
    is_subject = (
        x.traits & (TRANSPARENT | t.PRONOUN) not in (t.ADVERB, t.NEGATION) for x in tokens[:verb]
    )
    return verb if verb and (not tokens[0].traits & TRANSPARENT or any(is_subject)) else 0


def _first_finite_verb(tokens: list[Token]) -> int:
    """There is no tagger, and a noun may look like a verb, so this goes by agreement."""
    guess, before = None, 0
    for at, token in enumerate(tokens):
        traits = token.traits
        if traits & t.FINITE and not _only_looks_finite(token, before):
            return at
        if guess is None:
            if (
                at
                and before & (t.SUBJECT | t.SELF)
                and not before & t.DETERMINER
                and traits & t.TOPIC
            ):
                return at
            if (
                at > 1
                and token.text in ("that", "where", "who")
                and (copula := _last_copula(tokens, at))
            ):
                return copula
            if _may_be_verb(traits, before) and (at or traits & t.VERB):
                guess = at
                is_sure = before & t.SUBJECT or (before & t.CAPITAL and traits & _INFLECTED)
                if traits & t.VERB and is_sure and not _is_before_a_copula(tokens, at):
                    break
        elif traits & (t.FUNCTION | t.MARK) and token.text != "of":
            # "Backups in the vault are" goes on to its verb, where "Runs in the park" does not.
            is_plural = at == 1 and traits & t.PREPOSITION and tokens[0].traits & t.ENDS_IN_S
            if not is_plural or (token.text == "to" and tokens[0].traits & _TAKES_A_VERB):
                break
        elif traits & t.VERB and _may_be_verb(traits, before) and _outranks(tokens, at, guess):
            guess = at
        if not traits & TRANSPARENT:
            before = traits
    return _unlisted_verb(tokens) if guess is None else _past_a_participle(tokens, guess)


def _is_before_a_copula(tokens: list[Token], at: int) -> bool:
    """As the "use" of "Private use is allowed" is, and so a noun."""
    return at + 1 < len(tokens) and tokens[at + 1].text in ("is", "are", "was", "were")


def _only_looks_finite(token: Token, before: int) -> bool:
    """As in "9 am" and "stopped going to"."""
    return bool(
        before & t.NUMBER if token.text == "am" else before & t.ENDING and token.text == "going to"
    )


def _past_a_participle(tokens: list[Token], guess: int) -> int:
    """In "the file kept in the vault is old", the verb is "is"."""
    if guess > 1 and tokens[guess].traits & t.PAST and tokens[0].traits & t.ARTICLE:
        for at in range(guess + 1, len(tokens)):
            if tokens[at].traits & (t.PRONOUN | t.SELF | t.CONJUNCTION | t.CONDITION | t.MARK):
                break
            if tokens[at].traits & t.COPULA:
                return at
    return guess


def _unlisted_verb(tokens: list[Token]) -> int:
    """The "ingests" of "the worker ingests events", in a clause with no listed verb. Else 0."""
    if tokens and tokens[0].traits & (t.ARTICLE | t.DETERMINER | t.SELF | t.CAPITAL):
        for at in range(1, len(tokens) - 1):
            before = tokens[at - 1].traits
            if before & t.PREPOSITION:
                break
            if tokens[at].traits & t.ENDS_IN_S and before & (t.TOPIC | t.ENDS_IN_S) == t.TOPIC:
                return at
    return 0


def _last_copula(tokens: list[Token], relative: int) -> int:
    """The main verb of "the town where Ann was born is Bonn", or 0."""
    later = range(len(tokens) - 1, relative + 1, -1)
    return next((at for at in later if tokens[at].traits & t.COPULA), 0)


def _may_be_verb(traits: int, before: int) -> bool:
    """Whether a word agrees with the one before: "jobs run" and "job runs", but not "job run"."""
    if before & t.SUBJECT or not before:
        return traits & (t.VERB | t.ENDS_IN_ING) == t.VERB
    if before & NOUN_BEFORE or traits & t.ENDS_IN_ING:
        return False
    if traits & t.VERB:
        return bool(traits & _INFLECTED or before & (t.ENDS_IN_S | t.NAME | t.SELF))
    return bool(traits & t.PAST or (traits & t.ENDS_IN_S and before & t.NAME))


def _outranks(tokens: list[Token], at: int, guess: int) -> bool:
    """In "the orders export writes", the inflected word is the verb."""
    if not guess:
        # "Cache has a limit" has a subject, but "Write tests" has none.
        first, traits = tokens[0].traits, tokens[at].traits
        if at == 1 and first & (t.ENDS_IN_S | t.MANY | t.LIGHT) == t.ENDS_IN_S:
            return traits & _INFLECTED == t.LIGHT  # "Refunds take"
        if at == 2 and tokens[1].traits & t.ENDS_IN_S and not (first | traits) & _INFLECTED:
            return tokens[0].text not in _TAKES_A_CLAUSE  # "Cache entries expire"
        is_finite = traits & (t.LIGHT | t.RELATION) and traits & t.ENDS_IN_S
        return bool(is_finite and not first & _INFLECTED)
    sure = tokens[guess].traits & t.VERB and tokens[guess].traits & _INFLECTED
    return bool(tokens[at].traits & _INFLECTED) and not sure


def verb_group(tokens: list[Token], verb: int) -> tuple[Token | None, list[Token]]:
    """The main verb, and the words that set its tense: "will have been sold"."""
    head = None
    group = [token for token in tokens[:verb] if token.traits & _SETS_MODE]
    for at in range(verb, len(tokens)):
        token = tokens[at]
        traits = token.traits
        if traits & TRANSPARENT or (traits & t.UNREAL and not traits & t.FINITE):
            group.append(token)
        elif head is None or _continues(head, token):
            head = token
            group.append(token)
            if not traits & t.FINITE and token.stem != "have":
                break
        elif not (head.traits & t.COPULA and _names_relation(tokens, at)):
            break
    return head, group


def _continues(helper: Token, token: Token) -> bool:
    """Whether the token is the next verb after "is", "has" or "does"."""
    if helper.traits & t.COPULA:
        return bool(token.traits & _AFTER_COPULA)
    if helper.stem == "have":
        return bool(token.traits & t.PAST) or token.text == "been"
    return bool(token.traits & (t.VERB | t.TOPIC | t.FINITE))


def _names_relation(tokens: list[Token], at: int) -> bool:
    """Whether the article or manner here leads to a relation, as in "is a citizen of"."""
    return bool(tokens[at].traits & (t.ARTICLE | t.MANNER)) and any(
        token.traits & t.RELATION and token.text.endswith(" of")
        for token in tokens[at + 1 : at + 3]
    )
