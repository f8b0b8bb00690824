"""A file of many entries, and Hermes's kind of it, in which a line of § parts them."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter

import msgspec

from memgc_core.errors import StoreError
from memgc_core.records import Filing, Loading, MemoryRecord, Place, digest
from memgc_core.stores.files import journaled
from memgc_core.stores.files.container import Container, Layout
from memgc_core.stores.files.journaled import find_places, remember_places
from memgc_core.stores.files.markdown.blocks import MARKER, Entry, Section
from memgc_core.stores.files.markdown.headings import LostHeading
from memgc_core.stores.files.markdown.lines import (
    LineNumbers,
    blanks_after,
    blanks_before,
    line_from,
)
from memgc_core.stores.files.markdown.roles import HERMES_SEPARATOR, Role
from memgc_core.stores.files.text import Edit, TextFile


class SavedEntry(msgspec.Struct, frozen=True, array_like=True):
    """A removed entry, as the journal holds it."""

    file: str
    text: bytes
    section: Section
    place: journaled.Place
    is_bullet: bool
    blank_before: bool
    blank_after: bool
    is_hermes: bool
    headings: tuple[LostHeading, ...] = ()
    """Those above it that went with it, outermost first."""
    offset: int = 0


class Notes(ABC):
    """One file's entries."""

    def __init__(
        self,
        name: str,
        file: TextFile,
        role: Role,
        entries: list[Entry],
        landmarks: Sequence[Entry] = (),
    ) -> None:
        self.name, self.file, self.role = name, file, role
        self.entries, self._landmarks = entries, landmarks
        self.lines = LineNumbers(file.data)
        self.unloaded = range(0)
        """The bytes that the agent leaves out, because the file is too long."""

    @abstractmethod
    def record(self, entry: Entry) -> MemoryRecord:
        """Raises `UnicodeDecodeError` if its bytes are not text."""

    @abstractmethod
    def rewrite(self, entry: Entry, text: str) -> Edit:
        """The edit that gives an entry a new text."""

    @abstractmethod
    def splice(
        self, rewrites: list[Edit], removed: Collection[int], restored: list[SavedEntry]
    ) -> list[Edit]:
        """The rewrites, with edits that remove entries by index and put saved ones back."""

    def would_regroup(self, removed: Collection[int]) -> set[int]:
        """Those of these entries without which another would read differently."""
        return set()

    def source(self, entry: Entry) -> bytes:
        return self.file.data[entry.start : entry.end].rstrip()

    def is_unloaded(self, entry: Entry) -> bool:
        return entry.start < self.unloaded.stop and entry.end > self.unloaded.start + 1

    def save(self, removed: Collection[int]) -> dict[int, SavedEntry]:
        data, saved = self.file.data, {}
        index_at = {self.entries[index].start: index for index in removed}
        for section, members in self._sections.items():
            doomed = [rank for rank, entry in enumerate(members) if entry.start in index_at]
            prints = self._fingerprints(members) if doomed else []
            for rank, place in remember_places(doomed, prints.__getitem__).items():
                entry = members[rank]
                saved[index_at[entry.start]] = SavedEntry(
                    self.name,
                    data[entry.start : entry.end].rstrip(b"\r\n"),
                    section,
                    place,
                    entry.is_bullet,
                    blank_before=blanks_before(data, entry.start) < entry.start,
                    blank_after=blanks_after(data, entry.end) > entry.end,
                    is_hermes=self.role.is_hermes,
                    offset=entry.start,
                )
        return saved

    def _place(self, entry: Entry, filing: Filing) -> Place:
        body = self.file.data[entry.text_start : entry.end]
        first = self.lines.at(entry.start)
        last = max(first, self.lines.at(entry.text_start + len(body.rstrip()) - 1))
        section, headings = _describe(entry.section)
        remarks = bisect_left(self._remarks, entry.start)
        return Place(
            entry.start,
            self.name,
            (first, last),
            f"{section}.{0 if entry.passage is None else entry.passage + 1}.{remarks}",
            headings,
            entry.is_step,
            Loading.ON_DEMAND if self.is_unloaded(entry) else self.role.loading,
            min(self.lines.at(entry.end - len(body.lstrip())), last),
            filing,
            saved_at=(self.file.traits.modified_ns or 0) // 1_000_000 or None,
            is_instruction=self.role.is_instructions,
        )

    @cached_property
    def _remarks(self) -> list[int]:
        """Where lines open with a comment that is no marker. It may say whom the rest is about."""
        lines = re.finditer(rb"(?m)^<!--.*", self.file.data)
        return [line.start() for line in lines if not MARKER.match(line[0].decode("latin-1"))]

    @cached_property
    def _sections(self) -> dict[Section, list[Entry]]:
        sections = defaultdict(list)
        for entry in sorted([*self.entries, *self._landmarks], key=attrgetter("start")):
            sections[entry.section].append(entry)
        return dict(sections)

    def _fingerprints(self, entries: list[Entry]) -> list[str]:
        """Of first lines only, since what stands below a label comes and goes."""
        lines = (line_from(self.file.data, entry.text_start) for entry in entries)
        return [digest(line.strip().decode("latin-1"), size=5) for line in lines]

    def _encode(self, text: str, indent: int = 0) -> bytes:
        first, *rest = text.strip().encode(errors="replace").splitlines() or [b""]
        if not first:
            raise StoreError(f"An entry in {self.file.path} cannot be empty. Remove it instead.")
        return self.file.newline.join([first, *(line and b" " * indent + line for line in rest)])


class HermesNotes(Notes):
    """Hermes refuses its own next edit if it finds an empty entry or a stray separator."""

    def __init__(self, name: str, file: TextFile, role: Role) -> None:
        data = file.data
        self._container = container = Container(data, 0, len(data))
        container.layout = Layout(b"", file.newline + "§".encode() + file.newline, b"")
        start = 0
        separators = [match.span() for match in HERMES_SEPARATOR.finditer(data)]
        for end, following in [*separators, (len(data.rstrip()), 0)]:
            if data[start:end].strip():
                container.starts.append(start)
                container.ends.append(end)
            start = following + len(line_from(data, following))
        spans = zip(container.starts, container.ends, strict=True)
        super().__init__(name, file, role, [Entry(start, start, end) for start, end in spans])

    def record(self, entry: Entry) -> MemoryRecord:
        lines = self.file.data[entry.start : entry.end].splitlines()
        place = self._place(entry, Filing(self.name, {}))
        text = b"\n".join(lines).decode().strip()
        return MemoryRecord("", text, scope=self.role.scope, place=place)

    def rewrite(self, entry: Entry, text: str) -> Edit:
        if HERMES_SEPARATOR.search(new := self._encode(text)):
            raise StoreError(f"A line of only § would split the entry in {self.file.path}.")
        return entry.start, entry.end, new

    def splice(
        self, rewrites: list[Edit], removed: Collection[int], restored: list[SavedEntry]
    ) -> list[Edit]:
        prints = self._fingerprints(self.entries) if restored else []
        inserted = find_places(((saved.place, saved.text) for saved in restored), prints)
        return rewrites + self._container.splice(removed, inserted)


@lru_cache(maxsize=64)
def _describe(section: Section) -> tuple[str, tuple[str, ...]]:
    """A short name for a section, and its headings."""
    name = digest(*(f"{heading.level} {heading.text}" for heading in section), size=5)
    return name, tuple(heading.text for heading in section)
