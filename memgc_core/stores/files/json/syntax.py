"""Where JSON values lie in a file's bytes, and how to add and remove them in its own layout."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Raw

from memgc_core.stores.files.text import Edit

OBJECT, ARRAY, STRING = b'{["'

decode = msgspec.json.Decoder().decode
split_array = msgspec.json.Decoder(list[Raw]).decode
split_object = msgspec.json.Decoder(dict[str, Raw]).decode

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_GAP = re.compile(rb"[\s,]*")
_KEY = re.compile(rb"[\s,]*(" + _STRING + rb")\s*:\s*")
_TOKEN = re.compile(_STRING + rb'|[\[\]{}]|[^\s,:"\[\]{}]+')
_NOT_A_NUMBER = re.compile(rb"(?:" + _STRING + rb'|[^"NI-]++|-(?!I))*+(NaN|-?Infinity)')
_ESCAPE = re.compile(
    rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)


def kind_of(value: Raw | bytes) -> int:
    """The first byte, which tells an object, an array and a string apart."""
    return memoryview(value)[0]


def mask_flaws(data: bytes) -> tuple[bytes, dict[int, str]]:
    """Overwrite what Python and JavaScript write but JSON forbids, so that the rest can be read.

    Returns bytes of the same length, and what stood at each overwritten offset.
    """
    masked, flaws = bytearray(data), {}
    position = 0
    while match := _NOT_A_NUMBER.match(data, position):
        start, position = match.span(1)
        masked[start:position] = b"1" * (position - start)
        flaws[start] = f"it holds {match[1].decode()}, which is not a JSON number"
    for match in _ESCAPE.finditer(data):
        if match[1]:
            masked[match.start(1) : match.end(1)] = b"ufffd"
            flaws[match.start()] = "its text holds half of a character (a lone surrogate)"
    return bytes(masked), flaws


class Layout(msgspec.Struct, frozen=True, array_like=True):
    """The bytes before, between and after the items of a container."""

    lead: bytes
    separator: bytes
    trail: bytes


class Container:
    """The offsets of the items in an array, an object, or a file of lines."""

    def __init__(self, data: bytes, start: int, end: int) -> None:
        self.data = data
        self.start, self.end = start, end
        """What lies between the brackets."""
        self.starts: list[int] = []
        """Where each item starts: in an object, at its key."""
        self.value_starts = self.starts
        self.ends: list[int] = []
        self.keys: list[str] = []

    @cached_property
    def layout(self) -> Layout:
        if not self.starts:
            return Layout(b"", b", ", b"")
        data, starts, ends = self.data, self.starts, self.ends
        lead, trail = data[self.start : starts[0]], data[ends[-1] : self.end]
        separator = data[ends[0] : starts[1]] if len(starts) > 1 else b"," + lead
        return Layout(lead, separator, trail)

    def splice(
        self,
        removed: Collection[int],
        inserted: Mapping[int, Sequence[bytes]],
        layout_if_empty: Layout | None = None,
    ) -> list[Edit]:
        """Edits that remove items by index, and insert others before an index."""
        starts, ends = self.starts, self.ends
        layout = layout_if_empty if layout_if_empty and not starts else self.layout
        separator = layout.separator
        last_kept = len(starts) - 1
        while last_kept in removed:
            last_kept -= 1
        # Up to the last item that stays, a separator follows each item. Past it, one leads each.
        edits = [(starts[i], starts[i + 1], b"") for i in removed if i < last_kept]
        tail: list[bytes] = []
        for i, items in sorted(inserted.items()):
            if i <= last_kept:
                edits.append((starts[i], starts[i], separator.join([*items, b""])))
            else:
                tail += items
        if last_kept < 0:
            body = layout.lead + separator.join(tail) + layout.trail if tail else b""
            return [(self.start, self.end, body)] if tail or removed else []
        if tail or last_kept < len(starts) - 1:
            edits.append((ends[last_kept], ends[-1], separator.join([b"", *tail])))
        return edits


def locate_array(data: bytes, start: int, end: int, items: Sequence[Raw]) -> Container:
    """The array that lies from `start` to `end`, given its items."""
    container = Container(data, start + 1, end - 1)
    position, skip = start + 1, _GAP.match
    add_start, add_end = container.starts.append, container.ends.append
    for size in map(len, items):
        position = skip(data, position).end()  # type: ignore[union-attr]
        add_start(position)
        add_end(position := position + size)
    return container


def locate_object(data: bytes, start: int, end: int) -> Container:
    """The object that lies from `start` to `end`. A repeated key is listed each time."""
    values = split_object(memoryview(data)[start:end])
    container = Container(data, start + 1, end - 1)
    container.value_starts = []
    position = start + 1
    while match := _KEY.match(data, position, end):
        key, position = decode(match[1]), match.end()
        container.keys.append(key)
        container.starts.append(match.start(1))
        container.value_starts.append(position)
        value = values[key]
        if data.startswith(value, position) and data[position + len(value)] in b",} \t\r\n":
            position += len(value)
        else:
            position = _end_of_value(data, position)
        container.ends.append(position)
    return container


def locate_lines(data: bytes, lines: Sequence[Raw], newline: bytes) -> Container:
    """A whole JSON Lines file, given its stripped lines."""
    container = Container(data, 0, len(data))
    position = 0
    for line in lines:
        container.starts.append(position := data.index(line, position))
        container.ends.append(position := position + len(line))
    container.layout = Layout(b"", newline, newline if data.endswith(b"\n") or not lines else b"")
    return container


def _end_of_value(data: bytes, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(data, start):
        depth += (token[0] in b"[{") - (token[0] in b"]}")
        if depth == 0:
            return token.end()
    return len(data)


def depth_of(value: Any) -> int:
    """How deeply a decoded value is nested."""
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [x for item in level for x in (item.values() if isinstance(item, dict) else item)]
    return depth
