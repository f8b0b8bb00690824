"""A text file as UTF-8 bytes, and byte-range edits to it."""

import codecs
import hashlib
import json
import re
import stat
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path

import msgspec

from memgc_core.errors import StoreError
from memgc_core.limits import MAX_FILE_BYTES

LINES_SUFFIXES = (".jsonl", ".ndjson")

Edit = tuple[int, int, bytes]
"""Replace the bytes from a start to an end offset."""

_NEWLINE = re.compile(rb"\r\n?|\n")
# Python reads either byte order under these names, but writes only the machine's own.
_BIG_ENDIAN_MARKS = {"utf-16": codecs.BOM_UTF16_BE, "utf-32": codecs.BOM_UTF32_BE}


class FileTraits(msgspec.Struct, frozen=True, array_like=True):
    """All that is needed, beside its text, to make a file again. Stored in journals."""

    encoding: str = "utf-8"
    big_endian: bool = False
    mode: int = 0o600
    owner: tuple[int, int] | None = None
    modified_ns: int | None = None


class TextFile(msgspec.Struct, frozen=True):
    """A file's contents. `data` is UTF-8 without a BOM, whatever the encoding on disk."""

    path: Path
    data: bytes
    traits: FileTraits = FileTraits()

    @property
    def newline(self) -> bytes:
        first = _NEWLINE.search(self.data)
        return first[0] if first else b"\n"

    def digest(self) -> bytes:
        return hashlib.sha256(self.data).digest()

    def encoded(self) -> bytes:
        """The bytes as they stand on disk."""
        encoding = self.traits.encoding
        if encoding.startswith("utf-8"):
            return codecs.BOM_UTF8 + self.data if encoding == "utf-8-sig" else self.data
        if self.traits.big_endian:
            return _BIG_ENDIAN_MARKS[encoding] + self.data.decode().encode(f"{encoding}-be")
        return self.data.decode().encode(encoding)


def read_file(path: Path) -> TextFile:
    """Read a whole file. Raises `StoreError` if it is missing, unreadable or past the limit."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise StoreError(f"{path} is not a regular file.")
        if status.st_size > MAX_FILE_BYTES:
            raise StoreError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB.")
        raw = path.read_bytes()
        encoding = json.detect_encoding(raw)
        is_utf8 = encoding.startswith("utf-8")
        data = raw.removeprefix(codecs.BOM_UTF8) if is_utf8 else raw.decode(encoding).encode()
    except FileNotFoundError:
        raise StoreError(f"{path} does not exist.") from None
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise StoreError(f"{path} is not valid {error.encoding}: {error.reason}.") from error
    big_endian = encoding in _BIG_ENDIAN_MARKS and raw.startswith(_BIG_ENDIAN_MARKS[encoding])
    mode, owner = stat.S_IMODE(status.st_mode), (status.st_uid, status.st_gid)
    return TextFile(path, data, FileTraits(encoding, big_endian, mode, owner, status.st_mtime_ns))


def read_start(path: Path, size: int = 65_536) -> str:
    """The first characters of a file, to tell its kind; "" if it cannot be read."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as stream:
            raw = stream.read(size)
    except (OSError, ValueError):
        return ""
    return raw.decode(json.detect_encoding(raw), "replace")


def apply_edits(data: bytes, edits: Iterable[Edit]) -> tuple[bytes, list[Edit]]:
    """The edited bytes, and the edits that lead back. Insertions at one place keep their order."""
    view = memoryview(data)
    pieces: list[bytes | memoryview] = []
    inverse: list[Edit] = []
    position = shift = 0
    for start, end, new in sorted(edits, key=itemgetter(0, 1)):
        if start < position:
            raise ValueError(f"Two edits overlap at byte {start}.")
        pieces += view[position:start], new
        inverse.append((start + shift, start + shift + len(new), data[start:end]))
        shift += len(new) - (end - start)
        position = end
    pieces.append(view[position:])
    return b"".join(pieces), inverse


def line_number(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1
