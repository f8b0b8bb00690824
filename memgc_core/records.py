"""One memory, in the shape that every store is read into."""

import re
from enum import IntEnum
from hashlib import blake2b
from typing import Any
from urllib.parse import unquote

import msgspec

PIN = "pinned"
ACCESS_SLACK_MS = 60_000
"""Stores stamp an access time as they write. Only one this much later shows a real read."""
OCCASION_MS = 15 * 60_000
"""Two copies written this close together report one event."""

_LINE_END = re.compile(r"\r\n?|\n")
# These go into stored identities, so the list must not change between releases.
_OWNER_NAMES = {"userid", "agentid", "runid", "appid", "tenantid", "project", "namespace"}


class Loading(IntEnum):
    """When an agent reads a file. Of two copies, the one that it reads first stays."""

    INSTRUCTIONS = 0
    EVERY_SESSION = 1
    ON_DEMAND = 2


class Filing(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """The `scope` and `extra` that go into a Markdown record's id, identity and fingerprint.

    Stored decisions hold those hashes, so these values must not change between releases.
    """

    scope: str
    extra: dict[str, Any]
    kin: tuple[str, ...] = ()
    """A file can grow from one memory into many, or shrink back. These are the lasting ids or
    identities that it has when read the other way, and a decision to keep any keeps this too."""


class Place(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, eq=False):
    """Where a memory stands, in a file or list whose order means something.

    Equality leaves out what shifts when the file changes elsewhere: positions, lines and loading.
    """

    position: int
    """Grows along the file or list."""
    path: str = ""
    """Its Markdown file, relative to the store's folder."""
    lines: tuple[int, int] | None = None
    """Its first and last line in that file, from 1."""
    passage: str = ""
    """Names the run of entries that it is in. The same words elsewhere may be another fact."""
    headings: tuple[str, ...] = ()
    """Every heading and label above it as written, outermost first."""
    is_step: bool = False
    """Whether it is a step of a procedure or a turn of a chat, which can repeat on purpose."""
    loading: Loading = Loading.EVERY_SESSION
    text_line: int = 0
    """The line on which its text begins, below any front matter or marker comments."""
    filing: Filing | None = None
    index_line: str | None = None
    """For a topic file, the line that lists it in its index, or "" if none does."""
    saved_at: int | None = None
    """When its file last changed, so the memory is at least that old."""
    is_instruction: bool = False
    """Whether its file is one of instructions or rules, whenever the agent loads it."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and self._lasting == other._lasting

    def __ne__(self, other: object) -> bool:  # A Struct does not derive it from `__eq__`.
        return not self == other

    def __hash__(self) -> int:
        return hash(self._lasting)

    @property
    def _lasting(self) -> tuple[object, ...]:
        return self.path, self.passage, self.headings, self.index_line


class MemoryRecord(msgspec.Struct, gc=False, omit_defaults=True):
    """A memory. Times are Unix milliseconds, and `None` always means unknown.

    memgc never changes a record in place, so a store may share equal `metadata`, `tags` and
    `extra` values between the records that it reads.
    """

    id: str
    content: str
    created_at: int | None = None
    last_accessed_at: int | None = None
    access_count: int | None = None
    metadata: dict[str, Any] = {}
    tags: list[str] = []
    confidence: float | None = None
    updated_at: int | None = None
    expires_at: int | None = None
    """When the store itself says that the memory ends."""
    extra: dict[str, Any] = {}
    """The record's other fields, under the store's own names."""
    scope: str = ""
    """A boundary set by the store's structure: an entity, a namespace, a key in a map of users."""
    context: str = ""
    """Where it stands, when that is part of its meaning: the headings above a bullet."""
    stored_id: str | None = None
    """Set only when `id` had to be made up: the repeated id, or "" where the store has none."""
    place: Place | None = None

    @property
    def pinned(self) -> bool:
        """Whether the record itself carries a pin."""
        if (PIN in self.metadata and _is_true(self.metadata[PIN])) or (
            PIN in self.extra and _is_true(self.extra[PIN])
        ):
            return True
        return bool(self.tags) and any(tag.lower() == PIN for tag in self.tags)

    @property
    def is_ticked(self) -> bool:
        return self.content.startswith(("[x]", "[X]"))

    @property
    def asserted_at(self) -> int | None:
        """When its text was last written."""
        return max(self.created_at or 0, self.updated_at or 0) or None

    @property
    def last_active_at(self) -> int | None:
        return max(self.created_at or 0, self.updated_at or 0, self.last_accessed_at or 0) or None

    @property
    def has_usage(self) -> bool:
        """Whether its use is known. A count with no time leaves open when those accesses were."""
        return self.last_accessed_at is not None or self.access_count == 0

    @property
    def ends_at(self) -> int | None:
        """Its expiry date, unless it was read after that: then the store does not end it."""
        if self.expires_at is None:
            return None
        outlived = (self.last_accessed_at or 0) > self.expires_at + ACCESS_SLACK_MS
        return None if outlived else self.expires_at

    @property
    def owners(self) -> list[str]:
        """Its usual scope fields, which tell it from the same text elsewhere if its id does not."""
        fields = (*self.extra.items(), *self.metadata.items())
        named = ((name.replace("_", "").lower(), value) for name, value in fields)
        return sorted(f"{name}={value}" for name, value in named if value and name in _OWNER_NAMES)

    @property
    def lasting_id(self) -> str:
        """The part of the id that stays the same whatever happens to other records."""
        return self.id if self.stored_id is None else self.stored_id

    @property
    def identity(self) -> str:
        """Names this memory with this text. What a person decided lasts as long as it does."""
        owners = () if self.stored_id is None else self.owners
        return digest(self.lasting_id, self.filed_scope, self.content, *owners)

    @property
    def filed_scope(self) -> str:
        return self.place.filing.scope if self.place and self.place.filing else self.scope

    @property
    def fingerprint(self) -> str:
        """Differs once the record has changed. Its place shifts as a file grows, so is left out."""
        return blake2b(encode(self.filed), digest_size=12).hexdigest()

    @property
    def filed(self) -> "MemoryRecord":
        """The record as made-up ids and stored decisions know it, which is without its place."""
        if self.place is None:
            return self
        filing = self.place.filing or self
        return msgspec.structs.replace(self, scope=filing.scope, extra=filing.extra, place=None)

    def edited(self, text: str) -> "MemoryRecord":
        """With a new text. For a topic file, a bullet that links to it is its index line."""
        # Without the white space that its file would not give back.
        place, text = self.place, text.strip()
        if place and place.lines:
            lines = _LINE_END.split(text)
            text = "\n".join(map(str.rstrip, lines) if place.index_line is None else lines)
        if place and place.index_line is not None and "\n" not in text and text[:3] == "- [":
            name = place.path.rpartition("/")[2]
            if f"]({name})" in unquote(text):
                place = msgspec.structs.replace(place, index_line=text)
                return msgspec.structs.replace(self, place=place)
        return msgspec.structs.replace(self, content=text)

    def lines_of(self, start: int, end: int) -> tuple[int, int] | None:
        """The first and last line in its file of `content[start:end]`; `None` if it has no file."""
        if self.place is None or self.place.lines is None:
            return None
        top, bottom = self.place.text_line or self.place.lines[0], self.place.lines[1]
        first = top + len(_LINE_END.findall(self.content, 0, start))
        last = first + len(_LINE_END.findall(self.content[start:end].rstrip()))
        return min(first, bottom), min(last, bottom)


class Problem(msgspec.Struct, frozen=True):
    """Something odd in a store. A record with a problem is not analysed and never written."""

    where: str
    message: str


def digest(*parts: str, size: int = 12) -> str:
    """A short hash that is the same in every process and release."""
    data = "\0".join(parts).encode("utf-8", "surrogatepass")
    return blake2b(data, digest_size=size).hexdigest()


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


encode = msgspec.json.Encoder(enc_hook=_plain).encode
"""Records, and whatever a store put in their metadata, as JSON."""


def _is_true(value: object) -> bool:
    # Stores without booleans write 1 or "true", and a missed pin would be a wrong removal.
    return value is not None and str(value).lower() in {"true", "1", "yes"}
