"""The bullets and paragraphs of a long memory, each of which can be flagged by itself."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memgc_core.records import MemoryRecord

_WHOLE_UP_TO_LINES = 3
_LINE = re.compile(r"^.*\n?", re.MULTILINE)
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,3}[.)]) +")
_FENCE = re.compile(r"\s*(?:```|~~~)")


class Part(NamedTuple):
    """A span of a record's text: all of a short one, or whole lines of a long one."""

    record: MemoryRecord
    start: int
    end: int
    headings: tuple[str, ...]
    """Those above it, in its file and then within its record."""

    @property
    def is_whole(self) -> bool:
        return self.end - self.start == len(self.record.content)

    @property
    def text(self) -> str:
        """Without its bullet, as a record's own text is."""
        text = self.record.content[self.start : self.end]
        if self.is_whole:
            return text
        return text[bullet.end() if (bullet := _BULLET.match(text)) else 0 :].strip()

    @property
    def rest(self) -> str:
        """The record's text without this part."""
        return (self.record.content[: self.start] + self.record.content[self.end :]).strip()


def whole(record: MemoryRecord) -> Part:
    return Part(record, 0, len(record.content), record.place.headings if record.place else ())


def parts_of(record: MemoryRecord) -> list[Part]:
    """A short record is one part. In a long one, a bullet takes in all that is nested in it."""
    if record.content.count("\n") < _WHOLE_UP_TO_LINES:
        return [whole(record)]
    return list(_blocks(whole(record))) or [whole(record)]


def _blocks(everything: Part) -> Iterator[Part]:
    record, above = everything.record, list[tuple[int, str]]()
    start = end = indent = -1
    is_fenced = follows_blank = False

    def block() -> Iterator[Part]:
        if start >= 0:
            yield Part(record, start, end, everything.headings + tuple(t for _, t in above))

    for line in _LINE.finditer(record.content):
        text = line[0]
        if not text.strip():
            follows_blank = True
            continue
        own_indent = len(text) - len(text.lstrip())
        if not is_fenced and (heading := _HEADING.match(text)):
            yield from block()
            start, level = -1, len(heading[1])
            above[:] = [*(h for h in above if h[0] < level), (level, heading[2].strip())]
            continue
        is_bullet, is_nested = bool(_BULLET.match(text)), 0 <= indent < own_indent
        opens = is_bullet or (follows_blank and not _FENCE.match(text))
        if start < 0 or (opens and not is_fenced and not is_nested):
            yield from block()
            start, indent = line.start(), own_indent if is_bullet else -1
        is_fenced ^= bool(_FENCE.match(text))
        end, follows_blank = line.end(), False
    yield from block()
