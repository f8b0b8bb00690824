"""Two claims, as every rule is given them."""

from typing import NamedTuple

from memgc_core.text.compare import guards
from memgc_core.text.compare.gist import Alignment, Gist, swapped
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.memo import lazy
from memgc_core.text.tokens import has

# Confidences: about the share of such findings that were real in stores not seen before.
WORD_FOR_WORD = 0.9
"""The same words, denied."""
DIRECT = 0.7
"""The same words, with one value replaced."""
INFERRED = 0.6
"""One side says more, or the clash rests on a word list."""
LOOSE = 0.3
"""Only the sentence's shape says that there is one value, or its subject may be anyone."""


class Clash(NamedTuple):
    kind: str
    confidence: float
    reason: str
    is_loose: bool = False
    """Whether only the sentence's shape says that there is one value."""


class Pair:
    """An older claim `a` and a newer claim `b`."""

    def __init__(self, a: Gist, b: Gist, lexicon: Lexicon) -> None:
        self.a, self.b, self.lexicon = a, b, lexicon
        self.is_same_time = not guards.differ_in_time(a, b)
        self.both_affirm = not a.denials and not b.denials
        self.may_have_one_value = self.both_affirm and not guards.adds_one_more(a, b)

    @lazy
    def aligned(self) -> Alignment:
        return Alignment(self.a.words, self.b.words)

    @lazy
    def has_same_subject(self) -> bool:
        """Whether each subject's words are in both claims: "Ivo's eyes", "Ivo has eyes"."""
        mine, theirs, shared = self.a.subject, self.b.subject, self.aligned.shared
        return mine <= shared and theirs <= shared and not swapped(self.a, self.b)

    def denied_and_affirmed(self) -> tuple[Gist, Gist] | None:
        if self.both_affirm:
            return None
        for denied, affirmed in ((self.a, self.b), (self.b, self.a)):
            if denied.negated and denied.denials == 1 and not affirmed.denials:
                return None if guards.denies_only_part(denied, affirmed) else (denied, affirmed)
        return None


def gives_quality(gist: Gist) -> bool:
    """Whether "has" gives a quality, as in "has high blood pressure", and not a possession."""
    return "perfect" in gist.verb and not has(gist.claim.value, "indefinite")
