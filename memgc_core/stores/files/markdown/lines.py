"""Lines of text as byte offsets, whichever line ends a file uses."""

import re
from bisect import bisect_right
from collections import deque
from itertools import accumulate
from operator import itemgetter

from memgc_core.stores.files.text import Edit

FRONT_MATTER = re.compile(
    rb"\A---[ \t]*(?>\r\n?|\n)(.*?[\r\n])??---[ \t]*(?:\r\n?|\n|\Z)", re.DOTALL
)
LATER_STEP = re.compile(rb" *(?!1[.)])\d+[.)] ")
"""A numbered item that Markdown reads as more text, if it comes directly below a paragraph."""

_BLANK_LINES = re.compile(rb"(?:[ \t]*(?:\r\n?|\n))*")
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)?")


class LineNumbers:
    def __init__(self, data: bytes) -> None:
        self.starts = list(accumulate(map(len, data.splitlines(keepends=True)), initial=0))

    def at(self, offset: int) -> int:
        """The line that holds this byte, from 1."""
        return bisect_right(self.starts, offset)


def line_from(data: bytes, offset: int) -> bytes:
    """The rest of a line, with its line end."""
    return _LINE.match(data, offset)[0]  # type: ignore[index]


def line_before(data: bytes, offset: int) -> bytes:
    """The line that ends here, with its line end. Only the last 4 KiB of a longer one."""
    size = 128
    while len(lines := data[max(0, offset - size) : offset].splitlines(True)) < 2 and size < 4_096:
        size *= 32
    return lines[-1] if lines else b""


def blanks_after(data: bytes, offset: int) -> int:
    """Where the blank lines end that begin here."""
    return _BLANK_LINES.match(data, offset).end()  # type: ignore[union-attr]


def blanks_before(data: bytes, offset: int) -> int:
    """Where the blank lines begin that end here."""
    while offset and not (line := line_before(data, offset)).strip():
        offset -= len(line)
    return offset


def then_insert(edits: list[Edit], insertions: list[Edit]) -> list[Edit]:
    """One list of edits that has the effect of `edits`, and then of insertions in their result."""
    pending, result, shift = deque(sorted(insertions, key=itemgetter(0))), [], 0
    for start, end, text in sorted(edits, key=itemgetter(0, 1)):
        pieces, done = [], 0
        while pending and (inside := pending[0][0] - start - shift) <= len(text):
            new = pending.popleft()[2]
            if inside < 0:
                result.append((start + inside, start + inside, new))
            else:
                pieces += [text[done:inside], new]
                done = inside
        result.append((start, end, b"".join([*pieces, text[done:]])))
        shift += len(text) - (end - start)
    return result + [(at - shift, at - shift, new) for at, _, new in pending]
