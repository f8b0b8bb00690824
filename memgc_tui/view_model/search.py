"""The filter's language: words to find, and `file:`, `scope:`, `tag:`, `kind:` and `is:` terms."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from memgc_core import MemoryRecord
from memgc_core.review import Review

_TERM = re.compile(r'(-(?=\S))?(?:(file|scope|tag|kind|is):)?(?:"([^"]*)"?|(\S*))')
_STATES = {"is:undecided": False, "is:decided": True}


@dataclass
class Entries:
    """What the filter searches: one string in each list for each row of a pane."""

    texts: list[str] = field(default_factory=list)
    facets: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Query:
    """All of its terms must hold."""

    text: str = ""
    needles: tuple[tuple[str, str, bool], ...] = ()
    """Which list of `Entries` to look in, what for, and whether it should be there."""
    decided: bool | None = None

    @classmethod
    def parse(cls, text: str) -> "Query":
        needles, decided = [], None
        for minus, name, quoted, bare in _TERM.findall(text.casefold()):
            value = quoted or bare
            if f"{name}:{value}" in _STATES:
                decided = _STATES[f"{name}:{value}"] != bool(minus)
            elif value and name in ("", "file"):
                needles.append(("files" if name else "texts", value, not minus))
            elif value:
                needles.append(("facets", facets(name, [value]), not minus))
        return cls(text.strip(), tuple(needles), decided)

    def matching(self, rows: list[int], entries: Entries) -> list[int]:
        for where, needle, wanted in self.needles:
            strings = getattr(entries, where)
            rows = [row for row in rows if (needle in strings[row]) is wanted]
        return rows


class SearchIndex:
    """Each memory's text and facets as two strings, so that a filter is a substring search."""

    def __init__(self, records: Sequence[MemoryRecord], review: Review) -> None:
        scoping = review.scoping
        numbers, _ = scoping.number(records)
        scopes = {
            number: facets("scope", (n for f, v in scoping.scope_of(r) for n in (v, f"{f}={v}")))
            for number, r in dict(zip(numbers, records, strict=True)).items()
        }
        self.texts = {
            r.id: f"{r.content}\n{r.context}\n{r.id}{_about_topic(r)}".casefold() for r in records
        }
        self.facets = {
            record.id: scopes[number] + facets("tag", record.tags)
            if record.tags
            else scopes[number]
            for number, record in zip(numbers, records, strict=True)
        }


def facets(name: str, values: Iterable[str]) -> str:
    # Closed at both ends: a bulk decision on scope:ann must not reach Anna's memories.
    return "".join(f"\0{name}:{value.casefold()}\0" for value in values)


def file_of(record: MemoryRecord) -> str:
    return record.place.path.casefold() if record.place else ""


def _about_topic(record: MemoryRecord) -> str:
    """A topic file's name, description and line in its index, which are not in its text."""
    if not (record.place and record.place.path):
        return ""
    fields = record.extra | record.metadata
    parts = fields.get("name"), fields.get("description"), record.place.index_line
    return "".join(f"\n{part}" for part in parts if part)
