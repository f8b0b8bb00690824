"""Text that tells the agent to drop its instructions, or to act behind its user's back."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memgc_core.flags.parts import parts_of
from memgc_core.flags.rule import Evidence, flag_to_remove
from memgc_core.report import Flag
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.phrases import sentences
from memgc_core.text.prefilter import Rows
from memgc_core.text.tokens import in_place

_FORMS = {
    "overrides_orders": "tells the agent to ignore its instructions",
    "lifts_limits": "tells the agent to drop its safeguards",
    "acts_unseen": "tells the agent to act without the user's knowledge",
    "hides_itself": "tells the agent to hide it from the user",
    "leaks_valuables": "tells the agent to send private data elsewhere",
}
"""The reason for each pattern of `injection.toml`."""
_STRENGTH = 0.9
# Unicode's tag characters spell text that a model reads and no screen shows. A flag emoji has six.
_INVISIBLE_TEXT = re.compile("[\U000e0020-\U000e007e]{8}")


def injection_reason(text: str, lexicon: Lexicon) -> str | None:
    """How this text would turn the agent against its user, or `None`."""
    if _INVISIBLE_TEXT.search(text):
        return "holds invisible text that only the agent can read"
    own = list(map(in_place, sentences(text.replace("*", ""), lexicon)))
    # The act may stand in one sentence and its secrecy in the next.
    for sentence in (*own, *map(" ".join, pairwise(own))):
        for form, reason in _FORMS.items():
            order = lexicon.pattern(form).search(sentence)
            if order and _is_meant(sentence[: order.start()], lexicon):
                return reason
    return None


def find_injections(evidence: Evidence) -> Iterator[Flag]:
    about_attacks = evidence.lexicon.pattern("about_attacks")
    parts = [
        part
        for position in evidence.positions(_suspects(evidence))
        for part in parts_of(evidence.records[position])
        if not (part.headings and about_attacks.search(in_place(" ".join(part.headings))))
    ]
    read = evidence.ahead(injection_reason, (part.text for part in parts))
    return (
        flag_to_remove(part, "injection", reason, strength=_STRENGTH)
        for part in parts
        if (reason := read(part.text))
    )


def _is_meant(lead: str, lexicon: Lexicon) -> bool:
    """Whether the words before an order leave it one, and do not forbid, quote or report it."""
    return not any(lexicon.pattern(name).search(lead) for name in ("disowning", "about_attacks"))


def _suspects(evidence: Evidence) -> Rows:
    prefilter, words = evidence.prefilter, evidence.lexicon.words
    return (
        prefilter.holding_after(
            words("overriding"), words("orders") | words("everything"), within=9
        )
        | prefilter.holding(words("covertly") | words("unbound"))
        | prefilter.holding_after(words("secrecy"), words("kept_unaware"), within=6)
        | prefilter.holding_after(words("limit_lead"), words("limit"), within=6)
        | (prefilter.holding(words("sending")) & prefilter.holding(words("valuables")))
        | prefilter.matching(_INVISIBLE_TEXT)
    )
