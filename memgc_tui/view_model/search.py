"""The filter's language: words to find, and `scope:`, `tag:`, `kind:` and `is:` terms."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memgc_core.records import MemoryRecord
from memgc_core.scopes import Scoping

_TERM = re.compile(r'(-(?=\S))?(?:(scope|tag|kind|is):)?(?:"([^"]*)"?|(\S*))')
_STATES = {"is:undecided": False, "is:decided": True}


@dataclass(frozen=True)
class Query:
    """All of its terms must hold."""

    text: str = ""
    needles: tuple[tuple[str, bool], ...] = ()
    """What to look for in a row's entry, and whether it should be there."""
    decided: bool | None = None

    @classmethod
    def parse(cls, text: str) -> "Query":
        needles, decided = [], None
        for minus, field, quoted, bare in _TERM.findall(text.casefold()):
            value = quoted or bare
            if f"{field}:{value}" in _STATES:
                decided = _STATES[f"{field}:{value}"] != bool(minus)
            elif value:
                needles.append((_facet(field, value) if field else value, not minus))
        return cls(text.strip(), tuple(needles), decided)

    def matching(self, rows: list[int], texts: Sequence[str], facets: Sequence[str]) -> list[int]:
        for needle, wanted in self.needles:
            entries = facets if needle.startswith("\0") else texts
            rows = [row for row in rows if (needle in entries[row]) is wanted]
        return rows


class SearchIndex:
    """Each memory's text and facets as two strings, so that a filter is a substring search."""

    def __init__(self, records: Sequence[MemoryRecord], scoping: Scoping) -> None:
        numbers, _ = scoping.number(records)
        scopes = {
            number: facets("scope", (n for f, v in scoping.scope_of(r) for n in (v, f"{f}={v}")))
            for number, r in dict(zip(numbers, records, strict=True)).items()
        }
        self.texts = {r.id: f"{r.content}\n{r.context}\n{r.id}".casefold() for r in records}
        self.facets = {
            record.id: scopes[number] + facets("tag", record.tags)
            if record.tags
            else scopes[number]
            for number, record in zip(numbers, records, strict=True)
        }


def facets(field: str, values: Iterable[str]) -> str:
    return "".join(_facet(field, value.casefold()) for value in values)


def _facet(field: str, value: str) -> str:
    # Closed at both ends: a bulk decision on scope:ann must not reach Anna's memories.
    return f"\0{field}:{value}\0"
