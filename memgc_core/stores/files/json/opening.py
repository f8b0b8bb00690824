"""Telling a document from a file of lines, and explaining a file that is neither."""

import re

import msgspec
from msgspec import Raw

from memgc_core.errors import StoreError
from memgc_core.limits import MAX_NESTING
from memgc_core.stores.files.json.outline import Outline
from memgc_core.stores.files.json.syntax import (
    OBJECT,
    STRING,
    kind_of,
    mask_flaws,
    split_lines,
    split_object,
)
from memgc_core.stores.files.text import LINES_SUFFIXES, TextFile, line_number
from memgc_core.stores.mapping.names import Names

_FIRST_LINE = re.compile(rb"\s*([^\r\n]*)")
_NOT_JSON = {b"/": "a comment", b"```": "a Markdown code fence", b"'": "a single quote"}


def outline_of(
    file: TextFile, names: Names, collection: str | None, entities: bool
) -> tuple[Outline, dict[int, str]]:
    """The outline, and by offset the flaws that had to be masked to get it."""
    try:
        try:
            return _walk(file, file.data, names, collection, entities), {}
        except msgspec.DecodeError:
            masked, flaws = mask_flaws(file.data)
            if not flaws:
                raise
            return _walk(file, masked, names, collection, entities), flaws
    except msgspec.DecodeError as error:
        raise StoreError(_explain_syntax(file, str(error))) from error
    except UnicodeDecodeError as error:
        raise StoreError(f"{file.path} is not valid UTF-8. Save it as UTF-8.") from error
    except RecursionError:
        limit = f"the limit of {MAX_NESTING} levels"
        raise StoreError(f"{file.path} is nested deeper than {limit}.") from None


def _walk(
    file: TextFile, data: bytes, names: Names, collection: str | None, entities: bool
) -> Outline:
    outline = Outline(str(file.path), data, names)
    root = None if entities else _single_document(file, data)
    if root is not None and not collection and kind_of(root) == OBJECT:
        is_one_line = data.count(b"\n", 0, len(data.rstrip())) == 0
        expected = file.path.suffix.lower() in LINES_SUFFIXES
        if is_one_line and outline.is_line(split_object(root), expected=expected):
            root = None
    if root is None:
        outline.add_lines(split_lines(data), file.newline, owners=entities)
    else:
        outline.add_document(root, data.index(kind_of(root)), collection)
    return outline


def _single_document(file: TextFile, data: bytes) -> Raw | None:
    """The file's one value, or `None` if it is a file of lines."""
    has_lines_suffix = file.path.suffix.lower() in LINES_SUFFIXES
    try:
        root = msgspec.json.decode(data, type=Raw)
    except msgspec.DecodeError:
        first = _FIRST_LINE.match(data)[1].rstrip()  # type: ignore[index]
        last = data[-1_000_000:].rstrip().rpartition(b"\n")[2]
        # One bad first line does not make a document, unless it opens one.
        is_whole = not first.startswith(b"[") and not first.endswith((b"[", b"{", b","))
        if not first or _is_line(first) or (is_whole and (has_lines_suffix or _is_line(last))):
            return None
        raise
    return None if has_lines_suffix and kind_of(root) == STRING else root


def _is_line(line: bytes) -> bool:
    try:
        return kind_of(msgspec.json.decode(line, type=Raw)) in (OBJECT, STRING)
    except msgspec.DecodeError:
        return False


def _explain_syntax(file: TextFile, message: str) -> str:
    if "truncated" in message:
        return (
            f"{file.path} ends in the middle of its JSON. Was it cut off, or is it being written?"
        )
    found = re.search(r": (.*) \(byte (\d+)\)", message)
    if found is None:
        return f"{file.path} is not valid JSON: {message}."
    offset = int(found[2])
    causes = (cause for mark, cause in _NOT_JSON.items() if file.data.startswith(mark, offset))
    line = line_number(file.data, offset)
    return f"{file.path} is not valid JSON: {next(causes, found[1])} on line {line}."
