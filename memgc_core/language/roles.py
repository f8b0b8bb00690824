"""Who does what to whom."""

from memgc_core.language import tokens as t
from memgc_core.language.claims import USER, Claim

_DONE_BY_THE_VALUE = frozenset({"manag", "mentor", "coach", "lead", "employ"})


def _roles(claim: Claim) -> dict[str, str]:
    """For each stem, the part that it plays: doer, object, or the preposition before it."""
    passive = claim.head_traits & t.PAST and claim.tokens[claim.verb].traits & t.COPULA
    equation = claim.head_traits & t.COPULA
    # In "Ann reports to Bo" and "Ann is managed by Bo", it is Bo who manages.
    relation = claim.head_traits & t.RELATION and claim.head_stem in _DONE_BY_THE_VALUE
    role = "object" if passive or equation or relation else "doer"
    found: dict[str, str] = {}
    for at, token in enumerate(claim.tokens):
        if token is claim.head and at >= claim.verb:
            role = "doer" if relation else "object"
        elif token.traits & (t.PREPOSITION | t.CONDITION | t.BOUND) or token.text in (
            "then",
            "rather than",
            "instead of",
        ):
            role = "doer" if passive and token.text == "by" else token.text
        elif token.traits & (t.TOPIC | t.NUMBER | t.CALENDAR):
            owns = at + 1 < len(claim.tokens) and claim.tokens[at + 1].traits & t.POSSESSIVE
            found.setdefault(token.stem, "of" if owns else role)
        elif token.traits & t.SELF and not token.traits & t.DETERMINER:
            found.setdefault(USER, role)
    return found


def swapped(a: Claim, b: Claim) -> tuple[str, str] | None:
    """Two stems that play each other's parts, as in "Ann manages Bo" and "Bo manages Ann"."""
    theirs = _roles(b)
    moves: dict[tuple[str, str], str] = {}
    for stem, role in _roles(a).items():
        other = theirs.get(stem, role)
        if other != role:
            if (other, role) in moves:
                return moves[other, role], stem
            moves[role, other] = stem
    return None
