"""The table of rules. The first that fits two claims names their clash.

A rule earns its place by a kind and three unrelated examples, which a test asks for.
"""

from collections.abc import Callable
from math import inf

from memgc_core.text.compare.rules import changes, denials, figures, opposites, values
from memgc_core.text.compare.rules.pair import LOOSE, Clash, Pair

__all__ = ["LOOSE", "RULES", "Clash", "Pair", "first_clash"]

_NEAR, _ANY = 4, inf
"""The most words that only one of two claims has, where a rule can fit them."""

RULES: dict[Callable[[Pair], Clash | None], float] = {
    denials.same_words_denied: _NEAR,
    opposites.opposite_word: _NEAR,
    opposites.roles_swapped: _NEAR,
    figures.other_figure: _NEAR,
    values.other_value: _ANY,
    values.other_choice: _NEAR,
    changes.replaced: _ANY,
    changes.ended: _ANY,
    denials.part_denied: _ANY,
    denials.owned_but_denied: _ANY,
    denials.ruled_out: _ANY,
}
_FOR_ANY = [rule for rule, reach in RULES.items() if reach == _ANY]


def first_clash(pair: Pair) -> Clash | None:
    is_near = len(pair.a.words.keys() ^ pair.b.words) <= _NEAR
    for rule in RULES if is_near else _FOR_ANY:
        if clash := rule(pair):
            return clash
    return None
