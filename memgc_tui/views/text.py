"""The palette, and the few ways in which text is made safe and fitted to a width."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest

from rich.cells import cell_len
from textual.content import Content

from memgc_core import MemoryRecord, display
from memgc_tui.view_model.items import Target
from memgc_tui.view_model.states import State

MUTED = "$foreground-muted"
FAINT = "$foreground 25%"
ACCENT = "$text-primary"
KEY = "bold $text-accent"
PLACE = "$text-secondary"
GOOD = "$text-success"
WARN = "$text-warning"
BAD = "$text-error"
# Underlined as well as coloured, so that it still shows with NO_COLOR.
DIFFERENT = "bold underline $text-warning"

STATE_STYLES = {
    State.OPEN: MUTED,
    State.PART: WARN,
    State.PRUNE: f"bold {BAD}",
    State.KEEP: GOOD,
    State.PIN: ACCENT,
    State.EDIT: ACCENT,
    State.NOTED: MUTED,
    State.BLOCKED: f"bold {WARN}",
}
BLANK = Content()

_FURTHEST_DIFFERENCE = 400
_USUAL_PLACE = (24, 20)
# Terminals disagree on the width of joined emoji, which breaks borders. Apart, they agree.
_EMOJI_GLUE = re.compile("\ufe0f|\u200d(?=[\u2600-\u27bf\U0001f300-\U0001faff])")


def line(text: str, style: str = "") -> Content:
    """Text from a store or an error, with secrets masked and control characters spelt out."""
    return Content.styled(_shown(text, False), style)


def paragraphs(text: str, style: str = "") -> Content:
    return Content.styled(_shown(text, True).expandtabs(4), style)


def excerpt(text: str, width: int, style: str = "") -> Content:
    """The start of a memory, in at most `width` cells."""
    return clipped(Content.styled(_excerpt(text, max(width, 1)) or "(empty)", style), width)


def place(record: MemoryRecord, span: tuple[int, int] | None, width: int) -> Content:
    """Its "file:line", which loses its folders and then its start if it is too wide."""
    where = display.location(record, span)
    if cell_len(where) > width:
        where = where.rpartition("/")[2]
    return tail(line(where, PLACE), width)


def place_column(target: Target, width: int, widths: tuple[int, int] = _USUAL_PLACE) -> Content:
    """The start of a list's line: "file:line", or else an entity's name, in a fixed width.

    `widths` are those of the longest in the list, with folders and without.
    """
    record, span, _ = target
    room, (whole, short) = max(width * 2 // 5, 12), widths
    column = whole if whole <= room else min(short, room)
    where = place(record, span, column) or line(record.scope, PLACE)
    return padded(where, column) + " " if where and column else BLANK


def located(record: MemoryRecord, width: int, text: str | None = None) -> Content:
    """One line of a list: where a memory is, and the start of its text."""
    where = place_column(Target(record), width)
    return where + excerpt(record.content if text is None else text, width - where.cell_length)


def part_of(text: str, span: tuple[int, int] | None) -> str:
    """The span of a text, or all of one with a secret, part of which would not be masked."""
    return text[slice(*span)] if span and not has_secret(text) else text


def has_secret(text: str) -> bool:
    return _shown(text, True) != _EMOJI_GLUE.sub("", display.visible(text, multiline=True))


def tail(content: Content, width: int) -> Content:
    """Shortened from its start, since the end of a path says most."""
    if len(content) <= width:
        return content
    return Content.styled("…", MUTED) + content[-max(width - 1, 1) :]


def excerpts_apart(a: str, b: str, width: int) -> tuple[Content, Content]:
    """Two excerpts, which skip the texts' common opening if that is all they would show."""
    a, b = _excerpt(a, _FURTHEST_DIFFERENCE), _excerpt(b, _FURTHEST_DIFFERENCE)
    same = common_start(a, b)
    if max(cell_len(a), cell_len(b)) > width and cell_len(a[:same]) > width // 2 and a != b:
        start = a.rfind(" ", 0, max(same - width // 4, 0)) + 1
        start = start if cell_len(a[start:same]) < width - 4 else same
        a, b = (f"…{text[start:]}" if start else text for text in (a, b))
    return clipped(Content(a), width), clipped(Content(b), width)


def common_start(a: str, b: str) -> int:
    """How many characters two texts open with alike."""
    return bisect_left(range(min(len(a), len(b))), True, key=lambda n: a[: n + 1] != b[: n + 1])


def clipped(content: Content, width: int) -> Content:
    return content.truncate(max(width, 1), ellipsis=True)


def padded(content: Content, width: int) -> Content:
    content = clipped(content, width)
    return content.pad_right(width - content.cell_length)


def spread(left: Content, right: Content, width: int) -> Content:
    """One line with a part at each end. The right one gives way."""
    room = width - left.cell_length - 2
    if room < min(right.cell_length, 8):
        return clipped(left, width)
    right = clipped(right, room)
    return left.pad_right(width - left.cell_length - right.cell_length) + right


def wrapped(content: Content, width: int) -> list[Content]:
    if content.cell_length <= width and "\n" not in content.plain:
        return [content]
    return content.wrap(max(width, 2))


def side_by_side(left: list[Content], right: list[Content], left_width: int) -> list[Content]:
    return [padded(a, left_width) + b for a, b in zip_longest(left, right, fillvalue=BLANK)]


def dotted(parts: Iterable[Content]) -> Content:
    return Content.styled(" · ", MUTED).join([part for part in parts if part])


def flowed(parts: list[Content], width: int) -> list[Content]:
    """Dotted lines that break between parts, never inside one."""
    lines: list[list[Content]] = []
    room = 0
    for part in parts:
        if part.cell_length > room:
            lines.append([])
            room = width
        lines[-1].append(part)
        room -= part.cell_length + 3
    return [clipped(dotted(parts), width) for parts in lines]


def with_keys(template: str, style: str = "") -> Content:
    """The app's own words, in which `backticks` mark keys."""
    parts = enumerate(template.split("`"))
    return Content.assemble(*((part, KEY if number % 2 else style) for number, part in parts))


# Masking reads a whole text, and the same few rows are drawn over and over.
@lru_cache(maxsize=1024)
def _excerpt(text: str, width: int) -> str:
    return _EMOJI_GLUE.sub("", display.excerpt(text, width))


@lru_cache(maxsize=1024)
def _shown(text: str, multiline: bool) -> str:
    return _EMOJI_GLUE.sub("", display.shown(text, multiline=multiline))
