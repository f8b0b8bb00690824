"""The table of rules. The first that fits two claims names their clash.

A rule earns its place by a kind and three unrelated examples, which a test asks for.
"""

from collections.abc import Callable

from memgc_core.text.compare.rules import changes, denials, figures, opposites, values
from memgc_core.text.compare.rules.pair import LOOSE, Clash, Pair

__all__ = ["LOOSE", "RULES", "Clash", "Pair"]

RULES: tuple[Callable[[Pair], Clash | None], ...] = (
    denials.same_words_denied,
    opposites.opposite_word,
    opposites.roles_swapped,
    figures.other_figure,
    values.other_value,
    values.other_choice,
    changes.replaced,
    changes.ended,
    denials.part_denied,
    denials.owned_but_denied,
    denials.ruled_out,
)
