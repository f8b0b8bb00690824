"""Writes styled text to a terminal, and plain, unwrapped text to anything else.

Nothing is parsed as markup, and control characters are always spelt out. Masking secrets is left
to the views, which know which words are the user's.
"""

import codecs
import json
import os
import sys
import textwrap
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self, TextIO

import msgspec

from memgc_core.display import excerpt, visible
from memgc_core.errors import StoreError

if TYPE_CHECKING:
    from rich.console import Console

_PIPED_EXCERPT = 200
_PIECE_BYTES = 1 << 20
_LEAST_ROOM = 30
_OWN_LINE_INDENT = 9
_ASCII_GLYPHS = str.maketrans({"•": "*", "…": "~", "█": "#", "░": ".", "→": ">", "·": "-"})


class Span(NamedTuple):
    text: str
    style: str = ""
    """In Rich's words: "bold green"."""


Part = str | Span


class Output:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._encoding = stream.encoding or "utf-8"
        self._is_unicode = self._encoding.lower().startswith("utf")
        self.is_terminal = stream.isatty()

    @classmethod
    def results(cls) -> Self:
        return cls(sys.stdout)

    @classmethod
    def messages(cls) -> Self:
        return cls(sys.stderr)

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console

        return Console(file=self._stream, markup=False, emoji=False, highlight=False)

    @cached_property
    def width(self) -> int:
        return self.console.width

    def line(self, *parts: Part) -> None:
        """One line, however long."""
        self._write("".join(map(self._rendered, parts)).rstrip(" ") + "\n")

    def prose(self, text: str, style: str = "", *, indent: int = 0) -> None:
        """Sentences, wrapped between words in a terminal."""
        text = visible(text)
        lines = _wrapped(text, self._room(indent)) if self.is_terminal else [text]
        for line in lines:
            self.line(" " * indent, Span(line, style))

    def memory(self, *before: Part, text: str) -> None:
        """One line that ends with as much of a memory's text as fits, its secrets masked."""
        if not self.is_terminal:
            self.line(*before, excerpt(text, _PIPED_EXCERPT))
            return
        from rich.cells import cell_len, set_cell_size

        used = sum(cell_len(part if isinstance(part, str) else part.text) for part in before)
        if self.width - used < _LEAST_ROOM:  # After a long id, the text gets a line of its own.
            self.line(*before)
            before, used = (" " * _OWN_LINE_INDENT,), _OWN_LINE_INDENT
        room = self._room(used)
        short = excerpt(text, room)
        if cell_len(short) > room:
            short = set_cell_size(short, room - 1).rstrip() + "…"
        self.line(*before, short)

    def step(self, purpose: str, command: str, *, indent: int = 0) -> None:
        """What to do next. The command has a line to itself, so that it can be copied."""
        self.prose(f"{purpose}:", indent=indent)
        self.line(" " * (indent + 2), Span(command, "bold cyan"))

    def json(self, value: object, *, indented: bool = False) -> None:
        """In ASCII, which reads the same in every locale and cannot drive a terminal."""
        try:
            data = msgspec.json.encode(value)
        except UnicodeEncodeError:  # Half of a surrogate pair, or a file name that is not UTF-8.
            data = json.dumps(msgspec.to_builtins(value)).encode()
        else:
            data = msgspec.json.format(data) if indented or self.is_terminal else data
        # In pieces, since one emoji makes a whole string take four bytes for each character.
        pieces = (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))
        for text in codecs.iterdecode(pieces, "utf-8"):
            self._write(text.encode("ascii", "json_escape").decode())
        self._write("\n")

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._give_up(error)

    def _room(self, used: int) -> int:
        return max(self.width - used, _LEAST_ROOM)

    def _rendered(self, part: Part) -> str:
        if isinstance(part, str):
            return visible(part)
        if not (part.style and self.is_terminal):
            return visible(part.text)
        return self._styles(part.style).replace("\0", visible(part.text))

    @cached_property
    def _styles(self) -> Callable[[str], str]:
        """Rich takes a fifth of a millisecond to print a line, so it renders each style once."""

        @cache
        def around_nul(style: str) -> str:
            with self.console.capture() as capture:
                self.console.print("\0", style=style, end="")
            return capture.get()

        return around_nul

    def _write(self, text: str) -> None:
        if not (self._is_unicode or text.isascii()):
            data = text.translate(_ASCII_GLYPHS).encode(self._encoding, "backslashreplace")
            text = data.decode(self._encoding)
        try:
            self._stream.write(text)
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        """A reader that has seen enough, like `head`, is no failure, and a gate still counts."""
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, self._stream.fileno())
        os.close(nowhere)
        if not isinstance(error, BrokenPipeError) and self._stream is not sys.stderr:
            raise StoreError(f"Cannot write the output: {error.strerror}.") from None


@lru_cache(maxsize=4096)
def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]


def _json_escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error("json_escape", _json_escape)
