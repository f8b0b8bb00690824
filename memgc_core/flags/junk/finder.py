"""Search a store for junk: narrow it, judge each text and its parts, and make the flags."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

from memgc_core.flags.junk import residue, rules
from memgc_core.flags.junk.rules import Junk, judge
from memgc_core.flags.junk.suspects import suspects
from memgc_core.flags.parts import Part, parts_of, whole
from memgc_core.flags.rule import Evidence, flag_to_remove
from memgc_core.report import Flag, Group
from memgc_core.text.lexicon import Lexicon

_WORD = re.compile(r"\w+")
_COURTESIES_TO_A_PARTNER = 2
"""A name that is thanked, asked or cheered in this many texts is a party to the conversation."""


def find_junk(evidence: Evidence) -> Iterator[Flag]:
    by_scope = defaultdict(list)
    for position in evidence.positions(suspects(evidence)):
        by_scope[evidence.scope_key(position)].append(whole(evidence.records[position]))
    texts = (memory.text for memories in by_scope.values() for memory in memories)
    alone = cache(evidence.ahead(_judge_alone, texts))
    return chain.from_iterable(
        _Scope(scope, evidence.lexicon, alone).flags(memories)
        for scope, memories in by_scope.items()
    )


def _judge_alone(text: str, lexicon: Lexicon) -> Junk | None:
    return judge(text, lexicon, frozenset())


def _has_context(part: Part) -> bool:
    """Whether a heading, an entity or the rest of its memory says what it is about."""
    record = part.record
    return bool(
        part.headings or record.context or not part.is_whole or "entityType" in record.extra
    )


class _Scope:
    """The search of one scope, which first learns who its user talks to."""

    def __init__(self, key: str, lexicon: Lexicon, alone: Callable[[str], Junk | None]) -> None:
        self._key, self._lexicon, self._alone = key, lexicon, alone
        self._partners: frozenset[str] = frozenset()
        self._judge = cache(lambda text, partners: judge(text, lexicon, partners))

    def flags(self, memories: list[Part]) -> Iterator[Flag]:
        found = filter(None, map(self._junk_in, {memory.text for memory in memories}))
        addressed = Counter(name for junk in found for name in junk.addressees)
        self._partners = frozenset(n for n in addressed if addressed[n] >= _COURTESIES_TO_A_PARTNER)
        for memory in memories:
            if flag := self._removal(memory):
                yield flag
                continue
            parts = [part for part in parts_of(memory.record) if not part.is_whole]
            cuts = list(filter(None, map(self._removal, parts)))
            yield from cuts or self._unwrapping(memory)

    def _junk_in(self, text: str) -> Junk | None:
        junk = self._alone(text)
        if junk or not self._partners:
            return junk
        named = self._partners.intersection(_WORD.findall(text.lower()))
        return self._judge(text, named) if named else None

    def _removal(self, part: Part) -> Flag | None:
        junk = self._junk_in(part.text)
        if residue.is_session_source(part.text, part.headings, self._lexicon):
            junk = rules.SESSION_HEADER
        if not junk or (junk.needs_isolation and _has_context(part)):
            return None
        path = part.record.place.path if part.record.place else ""
        group = Group(f"junk:{self._key}:{path}:{junk.group}", junk.group) if junk.group else None
        return flag_to_remove(part, "junk", junk.reason, strength=junk.strength, group=group)

    def _unwrapping(self, memory: Part) -> list[Flag]:
        """A real message in an envelope is worth keeping, so only the envelope is to go."""
        message = residue.unwrapped(memory.text, self._lexicon)
        if message == memory.text.strip():
            return []
        reason, strength = rules.WRAPPED.reason, rules.WRAPPED.strength
        return [Flag(memory.record, "junk", reason, replacement=message, strength=strength)]
