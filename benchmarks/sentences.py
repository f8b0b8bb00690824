"""Invented sentences that read like an agent's memories, with word frequencies like real text's."""

import random
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, product

_HEADS = {
    "subject": "User|I|The user|She|He|We|My sister|My manager|The team|Our client|My friend",
    "adverb": "usually|still|recently|sometimes|also|always|finally|mostly|quietly|happily",
    "verb": "liked|used|bought|wanted|made|found|needed|tried|shared|visited|fixed|planned|read|"
    "cooked|watched|reviewed|painted|borrowed|tested|ordered|studied|collected|repaired|sold",
    "adjective": "good|small|old|big|local|free|red|quiet|cheap|fast|green|simple|warm|spare|"
    "weekly|wooden|shared|spicy|modern|digital|rare|heavy|bright|formal",
    "noun": "work|music|food|family|book|house|project|school|coffee|garden|report|car|game|film|"
    "meeting|dog|trip|database|recipe|camera|budget|piano|server|bicycle|class|invoice|jacket|"
    "podcast|kitchen|release|ticket|map|lamp|contract|novel|boat|dashboard|tent|poster|market",
    "link": "for|with|in|at|from|on|about|near|after|before|during|behind",
    "owner": "the|a|my|the|a|her|his|their|our|that",
    "taste": "like|love|enjoy|prefer|hate|want|have|own|need|do not like|do not have|miss",
    "kin": "mother|father|wife|husband|sister|brother|son|daughter|boss|neighbour|dog|cat",
    "role": "teacher|nurse|student|engineer|chef|lawyer|driver|writer|farmer|doctor|pilot|baker",
    "when": "today|last year|next week|soon|every day|right now|this summer|tomorrow|on Fridays",
    "name": "Lisbon|Maya|Osaka|Omar|Denver|Priya|Nairobi|Jonas|Quito|Elena|Perth|Tariq",
}
# How many invented words follow the real ones, and how each ends.
_TAILS = {
    "verb": (900, "ed"),
    "adjective": (1_500, "ic"),
    "noun": (9_000, ""),
    "name": (4_000, "a"),
}
_CLAUSES = (
    "{subject} {verb} {owner} {noun}",
    "{subject} {verb} {owner} {adjective} {noun}",
    "{subject} {adverb} {verb} {noun} and {noun}",
    "{subject} {verb} {number} {adjective} {noun}s",
    "{subject} said that {name} {verb} {owner} {noun}",
    "{subject} would like to have {owner} {adjective} {noun}",
    "{name} {adverb} {verb} {owner} {noun} {noun}",
    "{name} is {owner} {adjective} {noun}",
    "The {noun} of {owner} {noun} is {adjective}",
)
# People say the same few kinds of thing about themselves, so these are most of the look-alikes.
_PERSONAL = (
    "I {taste} {noun}",
    "I {taste} {adjective} {noun}",
    "I {taste} {noun} and {noun}",
    "I am a {adjective} {role}",
    "I work as a {role} in {name}",
    "I live in {name}",
    "I have {number} {noun}s",
    "My favourite {noun} is {noun}",
    "My {kin} is a {role}",
    "My {kin} {verb} {owner} {noun}",
    "I am going to buy {owner} {noun} {when}",
    "I am currently working on {owner} {noun}",
    "I just finished {owner} {noun} {noun}",
    "I used to be a {role}",
    "You asked me about {owner} {noun}",
)
_PERSONAL_SHARE = 0.5
_ECHO_SHARE = 0.08
_DETAILS = (
    "{link} {owner} {noun}",
    "{link} {owner} {adjective} {noun}",
    "{link} {name}",
    "{link} {noun}",
    "because it is {adjective}",
    "{when}",
    "and I {taste} {noun}",
    "but my {kin} is not {adjective}",
    "and {verb} {owner} {noun}",
    "when {owner} {noun} was {adjective}",
)
_SLOT = re.compile(r"\{(\w+)\}")
_HAN = [chr(code) for code in range(0x4E00, 0x4E00 + 3 * 2_500, 3)]


class Sentences:
    """An endless supply of sentences, the same for the same seed."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._said: list[tuple[str, list[str]]] = []
        self._draw = {slot: self._zipf(words) for slot, words in _vocabulary().items()}

    def english(self) -> str:
        """Some are an earlier sentence with two slots filled anew: a look-alike, but no copy."""
        rng = self._rng
        if self._said and rng.random() < _ECHO_SHARE:
            pattern, words = rng.choice(self._said)
            slots, words = _SLOT.findall(pattern), list(words)
            for place in rng.choices(range(len(slots)), k=2):
                words[place] = self._draw[slots[place]]()
        else:
            clause = rng.choice(_PERSONAL if rng.random() < _PERSONAL_SHARE else _CLAUSES)
            pattern = " ".join([clause, *rng.choices(_DETAILS, k=rng.choice((1, 1, 2, 2, 3)))])
            words = [self._draw[slot]() for slot in _SLOT.findall(pattern)]
            self._said.append((pattern, words))
        return _SLOT.sub("{}", pattern).format(*words) + "."

    def cjk(self) -> str:
        """Han characters with no spaces, so that nearly every text is one new raw word."""
        words = (self._draw["han"]() for _ in range(self._rng.randint(5, 14)))
        return self._rng.choice(("用户", "我", "她", "团队")) + "".join(words) + "。"

    def _zipf(self, words: list[str]) -> Callable[[], str]:
        totals = list(accumulate((rank + 3) ** -1.1 for rank in range(len(words))))

        def draws() -> Iterator[str]:
            while True:
                yield from self._rng.choices(words, cum_weights=totals, k=1_000)

        return draws().__next__


@cache
def _vocabulary() -> dict[str, list[str]]:
    rng = random.Random(0)
    stems = list(map("".join, product("bdfgklmprstvz", "aeiou", "bdgklmnprtv", "aeiou", "klmnprt")))
    rng.shuffle(stems)
    words = {slot: head.split("|") for slot, head in _HEADS.items()}
    for slot, (count, ending) in _TAILS.items():
        words[slot] += [stems.pop() + ending for _ in range(count)]
    words["name"] = [name.capitalize() for name in words["name"]]
    words["number"] = [str(number) for number in range(2, 500)]
    words["han"] = ["".join(rng.choices(_HAN, k=rng.choice((1, 2, 2, 3)))) for _ in range(8_000)]
    return words
