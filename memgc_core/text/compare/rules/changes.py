"""The newer claim says that the older one has stopped being true."""

from memgc_core.text.claims import Mood, Tense
from memgc_core.text.compare.gist import Gist, noun_phrase, quote, senses
from memgc_core.text.compare.rules.pair import DIRECT, INFERRED, Clash, Pair
from memgc_core.text.tokens import Form, Kind, Token, has


def ended(pair: Pair) -> Clash | None:
    """The newer says that what the older has or does has been given up.

    "Left" ends only a relation such as "works at", since one also leaves a key or a tip.
    """
    a, b = pair.a, pair.b
    if b.verb.isdisjoint(("ending", "leaving")) or "ending" in a.verb or not pair.both_affirm:
        return None
    if "leaving" in b.verb and ("relation" not in a.verb or a.claim.is_copular):
        return None
    if b.claim.tense not in (Tense.PAST, Tense.PERFECT) and not b.claim.passive:
        return None
    if a.claim.tense not in (Tense.PRESENT, Tense.PROGRESSIVE) or b.claim.mood is not Mood.FACT:
        return None
    if b.claim.passive and has(b.claim.subject[-1:], "kin"):
        return None  # A relative who is retired is still a relative.
    given_up = senses(b.claim.subject if b.claim.passive else noun_phrase(b.claim.value))
    if not given_up or not (b.claim.passive or a.subject == b.subject):
        return None
    if has(b.claim.value[:1], "indefinite") or any(
        t.kind is Kind.NUMBER for t in given_up.values()
    ):
        return None  # One of several.
    if not given_up.keys() <= a.words.keys() or not _holds(a, list(given_up.values())[-1]):
        return None
    verb = [b.claim.verb] if b.claim.verb else []
    return Clash(
        "change", INFERRED, f"The newer one says {quote(verb)} of {quote(given_up.values())}"
    )


def _holds(gist: Gist, thing: Token) -> bool:
    """Whether the claim says that its subject does this, or has or uses it."""
    verb = gist.claim.verb
    if verb and verb.stem == thing.stem:
        return thing.form is Form.ING or "possessing" in gist.verb
    is_object = thing.stem in senses(noun_phrase(gist.claim.value))
    return is_object and bool(gist.verb & {"possessing", "perfect", "owning", "relation"})


def replaced(pair: Pair) -> Clash | None:
    """The newer says "switched from X" or "instead of X", where the older has X."""
    a, b = pair.a, pair.b
    is_switch = "change" in b.verb and not b.denials and "towards" in b.classes
    marker = "from" if is_switch else "instead"
    if marker not in b.classes or a.denials or "change" in a.verb or "taste" in a.verb:
        return None
    if a.claim.tense is not Tense.PRESENT or b.claim.tense is Tense.FUTURE:
        return None
    at = next(i for i, token in enumerate(b.tokens) if marker in token.classes)
    former = senses(noun_phrase(b.tokens[at + 1 :]))
    if not former or not former.keys() <= a.words.keys():
        return None
    # All else that the older says must be in the newer, or it may be about another use of X.
    is_used = marker == "from" and a.subject == b.subject and a.verb & {"choosing", "relation"}
    if not pair.aligned.only_b or not (
        is_used or all(token is a.claim.verb for token in pair.aligned.only_a)
    ):
        return None
    if former.keys() & senses(b.tokens[:at]).keys() or (
        pair.aligned.only_a and marker == "instead"
    ):
        return None
    return Clash("change", DIRECT, f"The newer one replaces {quote(former.values())}")
