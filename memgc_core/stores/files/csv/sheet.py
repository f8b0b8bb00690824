"""A delimited file's header and rows, and where each row lies in its bytes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, islice

from memgc_core.errors import StoreError
from memgc_core.limits import MAX_FILE_BYTES
from memgc_core.stores.files.container import Container, Layout
from memgc_core.stores.files.text import TextFile, line_number
from memgc_core.stores.mapping.names import ATTRIBUTES, Names

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20
_NUMBER = re.compile(r"[\d\s.,:/-]+")

csv.field_size_limit(max(csv.field_size_limit(), min(MAX_FILE_BYTES, 2**31 - 1)))


class Sheet:
    """`rows` has every row of the file: any titles, the header, the memories and blank ones."""

    def __init__(self, file: TextFile, names: Names) -> None:
        lines = _lines_of(file)
        self.delimiter, self.header_index = _find_header(lines, names)
        self.rows: list[list[str]] = []
        self.first_lines = [0]
        """Where each row starts, from 0, and then where the last one ends."""
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                self.rows.append(cells)
                self.first_lines.append(reader.line_num)
        except csv.Error as error:
            raise StoreError(
                f"{file.path} has a stray or unclosed quote in the row that starts on line "
                f'{self.first_lines[-1] + 1}. Inside a quoted cell, write a quote as "".'
            ) from error
        self.header = self.rows[self.header_index] if self.rows else []
        self.columns = _unique(self.header)
        self._file = file

    def container(self) -> Container:
        data, newline = self._file.data, self._file.newline
        lines = data.splitlines(keepends=True)
        offsets = [0, *accumulate(map(len, lines))]
        container = Container(data, 0, len(data))
        container.starts += [offsets[line] for line in self.first_lines[:-1]]
        last_lines = (line - 1 for line in self.first_lines[1:])
        container.ends += [offsets[line] + len(lines[line].rstrip(b"\r\n")) for line in last_lines]
        container.layout = Layout(b"", newline, b"")
        return container

    def render(self, cells: Sequence[str], like: bytes) -> bytes:
        """A row without its line end, with every cell quoted if the row it replaces had that."""
        quotes_all = like.startswith(b'"') and like.endswith(b'"') and len(cells) > 1
        quotes_all = quotes_all or any(cell.startswith(" ") for cell in cells)
        csv.writer(
            stream := io.StringIO(),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL,
        ).writerow(cells)
        return stream.getvalue().removesuffix("\r\n").encode()


def _lines_of(file: TextFile) -> list[str]:
    try:
        return list(io.StringIO(file.data.decode(), newline=""))
    except UnicodeDecodeError as error:
        raise StoreError(
            f"{file.path} is not valid UTF-8, on line {line_number(file.data, error.start)}. "
            'Save it as "CSV UTF-8".'
        ) from error


def _find_header(lines: list[str], names: Names) -> tuple[str, int]:
    """The delimiter, and the index of the row that names a text and the most other attributes."""
    best, found = (False, 0, 0), (_DELIMITERS[0], 0)
    for delimiter in _DELIMITERS:
        for index, cells in _possible_headers(lines, delimiter):
            known = [attribute for attribute in ATTRIBUTES if names.find(attribute, cells)]
            score = "content" in known or bool(names.triple(cells)), len(known), len(cells)
            if score > best:
                best, found = score, (delimiter, index)
    return found


def _possible_headers(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The first rows that hold no number, and more cells than any title above them."""
    widest, reader = 0, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    with suppress(csv.Error):
        for index, row in enumerate(islice(reader, _ROWS_ABOVE_HEADER)):
            cells = [cell.strip() for cell in row if cell.strip()]
            if len(cells) > widest and not (widest and any(map(_NUMBER.fullmatch, cells))):
                yield index, cells
            widest = max(widest, len(cells))


def _unique(header: list[str]) -> list[str]:
    """A name for every column, so that a blank or repeated one hides no cell."""
    names = [cell.strip() for cell in header]
    uses: Counter[str] = Counter()
    for number, name in enumerate(names):
        uses[name] += 1
        if not name or uses[name] > 1:
            names[number] = f"{name} (column {number + 1})".lstrip()
    return names
