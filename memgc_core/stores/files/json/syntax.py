"""Where JSON values lie in a file's bytes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw

from memgc_core.stores.files.container import Container, Layout

OBJECT, ARRAY, STRING = b'{["'

decode = msgspec.json.Decoder().decode
split_array = msgspec.json.Decoder(list[Raw]).decode
split_object = msgspec.json.Decoder(dict[str, Raw]).decode

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_GAP = re.compile(rb"[\s,]*")
_KEY = re.compile(rb"[\s,]*(" + _STRING + rb")\s*:\s*")
_TOKEN = re.compile(_STRING + rb'|[\[\]{}]|[^\s,:"\[\]{}]+')
_SCALAR = re.compile(_STRING + rb"|(?<![\w.+-])\d++(?![.eE])")
_NOT_A_NUMBER = re.compile(rb"(?:" + _STRING + rb'|[^"NI-]++|-(?!I))*+(NaN|-?Infinity)')
_ESCAPE = re.compile(
    rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)


def kind_of(value: Raw | bytes) -> int:
    """The first byte, which tells an object, an array and a string apart."""
    return memoryview(value)[0]


def fields_of(item: Raw) -> dict[str, Raw]:
    """An object's fields; none for anything else, such as a broken line."""
    try:
        return split_object(item) if kind_of(item) == OBJECT else {}
    except (ValueError, RecursionError, msgspec.DecodeError):
        return {}


def preview(item: Raw) -> Any:
    """An item decoded to see what it is; an empty object if it is broken or no object or string."""
    if kind_of(item) in (OBJECT, STRING):
        with suppress(ValueError, RecursionError, msgspec.DecodeError):
            return decode(item)
    return {}


def scalars_in(value: Raw) -> Iterator[str]:
    """The keys, strings and whole numbers anywhere in a value, even a broken one."""
    for match in _SCALAR.finditer(value):
        token = match[0]
        yield (
            str(preview(Raw(token)))
            if b"\\" in token
            else token.strip(b'"').decode(errors="replace")
        )


def split_lines(data: bytes) -> list[Raw]:
    return list(map(Raw, filter(None, map(bytes.strip, data.splitlines()))))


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
    container.layout = Layout(
        b"", newline, newline if data.endswith(newline[-1:]) or not lines else b""
    )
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
