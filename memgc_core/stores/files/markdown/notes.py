"""A file of many entries: Markdown bullets and paragraphs, or Hermes's separated entries."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import attrgetter

import msgspec

from memgc_core.errors import StoreError
from memgc_core.records import Filing, MemoryRecord, Place, digest
from memgc_core.stores.files import journaled
from memgc_core.stores.files.container import Container, Layout
from memgc_core.stores.files.journaled import find_places, remember_places
from memgc_core.stores.files.markdown.agents import (
    DAILY_NOTE,
    HERMES_SEPARATOR,
    is_instructions,
    loading,
)
from memgc_core.stores.files.markdown.blocks import MARKER, Blocks, Entry, Heading, Section
from memgc_core.stores.files.text import Edit, TextFile
from memgc_core.times import parse_time

_DATE_HEADING = re.compile(
    r"(?:\w+day,? )?(\d{4}-\d\d-\d\d)(?:[ ,(]+\w+day\)?)?(?:[ T]\d\d:[\d:]+\s?\w*)?"
    r"|\d\d?:\d\d(?: ?[ap]m)?|[a-z]{3,9}\.? \d\d?,? \d{4}|\d\d? [a-z]{3,9} \d{4}",
    re.IGNORECASE,
)
_BLANK_LINES = re.compile(rb"(?:[ \t]*\r?\n)*")
_UNDERLINE = re.compile(rb" {0,3}(?:-+|=+)[ \t]*(?:\r?\n|\Z)")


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


class Notes(ABC):
    """One file's entries."""

    def __init__(
        self, name: str, file: TextFile, entries: list[Entry], landmarks: Sequence[Entry] = ()
    ) -> None:
        self.name, self.file, self.entries, self._landmarks = name, file, entries, landmarks
        self._loading = loading(file.path)

    @abstractmethod
    def record(self, entry: Entry) -> MemoryRecord:
        """Raises `UnicodeDecodeError` if its bytes are not text."""

    @abstractmethod
    def rewrite(self, entry: Entry, text: str) -> Edit:
        """The edit that gives an entry a new text."""

    @abstractmethod
    def splice(self, removed: Collection[int], restored: list[SavedEntry]) -> list[Edit]:
        """Edits that remove entries by index, and put saved ones back near their old places."""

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
                    blank_before=_blanks_before(data, entry.start) < entry.start,
                    blank_after=_blanks_after(data, entry.end) > entry.end,
                    is_hermes=isinstance(self, HermesNotes),
                )
        return saved

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate(map(len, self.file.data.splitlines(keepends=True)), initial=0))

    def _place(self, entry: Entry, filing: Filing) -> Place:
        body = self.file.data[entry.text_start : entry.end]
        text_start = entry.end - len(body.lstrip())
        first = self.line_at(entry.start)
        last = max(first, self.line_at(entry.text_start + len(body.rstrip()) - 1))
        passage, headings = _describe(entry.section, entry.passage)
        return Place(
            entry.start,
            self.name,
            (first, last),
            passage,
            headings,
            entry.is_step,
            self._loading,
            min(self.line_at(text_start), last),
            filing,
        )

    @cached_property
    def _sections(self) -> dict[Section, list[Entry]]:
        sections = defaultdict(list)
        for entry in sorted([*self.entries, *self._landmarks], key=attrgetter("start")):
            sections[entry.section].append(entry)
        return dict(sections)

    def _fingerprints(self, entries: list[Entry]) -> list[str]:
        """Of first lines only, since what stands below a label comes and goes."""
        lines = (self.file.data[e.text_start : e.end].partition(b"\n")[0] for e in entries)
        return [digest(line.strip().decode("latin-1"), size=5) for line in lines]

    def _encode(self, text: str, indent: int = 0) -> bytes:
        first, *rest = text.strip().encode(errors="replace").splitlines() or [b""]
        if not first:
            raise StoreError(f"An entry in {self.file.path} cannot be empty. Remove it instead.")
        return self.file.newline.join([first, *(line and b" " * indent + line for line in rest)])


class HermesNotes(Notes):
    """Hermes refuses its own next edit if it finds an empty entry or a stray separator."""

    def __init__(self, name: str, file: TextFile) -> None:
        data = file.data
        self._container = container = Container(data, 0, len(data))
        container.layout = Layout(b"", file.newline + "§".encode() + file.newline, b"")
        start = 0
        separators = [match.span() for match in HERMES_SEPARATOR.finditer(data)]
        for end, following in [*separators, (len(data.rstrip()), 0)]:
            if data[start:end].strip():
                container.starts.append(start)
                container.ends.append(end)
            start = following
        spans = zip(container.starts, container.ends, strict=True)
        super().__init__(name, file, [Entry(start, start, end) for start, end in spans])

    def record(self, entry: Entry) -> MemoryRecord:
        text = self.file.data[entry.start : entry.end].decode()
        place = self._place(entry, Filing(self.name, {}))
        return MemoryRecord("", text.strip().replace("\r\n", "\n"), scope=self.name, place=place)

    def rewrite(self, entry: Entry, text: str) -> Edit:
        if "§" in map(str.strip, text.split("\n")):
            raise StoreError(f"A line of only § would split the entry in {self.file.path}.")
        return entry.start, entry.end, self._encode(text)

    def splice(self, removed: Collection[int], restored: list[SavedEntry]) -> list[Edit]:
        prints = self._fingerprints(self._sections.get((), [])) if restored else []
        inserted = find_places(((saved.place, saved.text) for saved in restored), prints)
        return self._container.splice(removed, inserted)


class MarkdownNotes(Notes):
    """A bullet owns all that is nested in it, unless it is only a label for the bullets below."""

    def __init__(self, name: str, file: TextFile) -> None:
        self._blocks = Blocks(file.data)
        self._is_dated = not is_instructions(file.path)
        daily = DAILY_NOTE.fullmatch(file.path.name)
        self._day = daily[1] if daily else None
        self._settings: dict[Section, tuple[str, str, str | None]] = {}
        super().__init__(name, file, self._blocks.entries, self._blocks.landmarks)

    def record(self, entry: Entry) -> MemoryRecord:
        data = self.file.data
        lines = data[entry.text_start : entry.end].splitlines() or [b""]
        first, *rest = (line.decode().rstrip() for line in lines)
        rest = [line[: entry.indent].lstrip() + line[entry.indent :] for line in rest]
        text = MARKER.sub("", "\n".join([first, *rest])).strip()
        context, dates, day = self._setting(entry.section)
        metadata = dict(_marker_fields(data[entry.start : entry.end].decode()))
        # Copies of one text share an id but for its number. This tells a decision which it meant.
        passage = f"passage {entry.passage + 1}" if entry.passage else ""
        step = entry.step and f"step {entry.step}"
        address = " › ".join(filter(None, (self.name, dates, passage, step)))
        scope = "" if self._is_dated else self.name
        place = self._place(entry, Filing(scope, {"place": address}))
        record = MemoryRecord(
            "", text, metadata=metadata, scope=scope, context=context, place=place
        )
        with suppress(ValueError):
            record.created_at = parse_time(day) if self._is_dated else None
        return record

    def rewrite(self, entry: Entry, text: str) -> Edit:
        old = self.file.data[entry.text_start : entry.end].rstrip(b"\r\n")
        markers = "".join(f" {match[0].strip()}" for match in MARKER.finditer(old.decode()))
        new = self._encode(text, entry.indent) + markers.encode()
        return entry.text_start, entry.text_start + len(old), new

    def splice(self, removed: Collection[int], restored: list[SavedEntry]) -> list[Edit]:
        cuts = [self._cut(start, end) for start, end in self._runs(removed)]
        by_section = defaultdict(list)
        for saved in restored:
            by_section[saved.section].append(saved)
        # Where two meet, the inner section's go first, to stay under their label.
        sections = sorted(by_section, key=lambda s: -len(s) if s in self._blocks.sections else 0)
        insertions = [new for s in sections for new in self._put_back(s, by_section[s])]
        # Sections that are gone come back last, so that they take nothing else under them.
        insertions.sort(key=lambda insertion: insertion[0] < 0)
        return cuts + self._settle(insertions, cuts)

    def _setting(self, section: Section) -> tuple[str, str, str | None]:
        """A section's meaningful headings, its date headings, and the day that it is about."""
        if section not in self._settings:
            texts = [h.text.strip("*_: ") for h in section if h != self._blocks.title]
            dates = [match for match in map(_DATE_HEADING.fullmatch, texts) if match]
            self._settings[section] = (
                " › ".join(text for text in texts if not _DATE_HEADING.fullmatch(text)),
                " › ".join(match[0] for match in dates),
                next((match[1] for match in reversed(dates) if match[1]), self._day),
            )
        return self._settings[section]

    def _runs(self, removed: Collection[int]) -> list[list[int]]:
        """The byte ranges of removed entries, joined where only blank lines lie between."""
        runs: list[list[int]] = []
        for entry in (self.entries[index] for index in sorted(removed)):
            if runs and _blanks_after(self.file.data, runs[-1][1]) == entry.start:
                runs[-1][1] = entry.end
            else:
                runs.append([entry.start, entry.end])
        return runs

    def _cut(self, start: int, end: int) -> Edit:
        """Remove lines, and keep the wider of the gaps on their two sides."""
        data = self.file.data
        before, after = _blanks_before(data, start), _blanks_after(data, end)
        if after == len(data):
            if before and not data.endswith((b"\n", b"\r")):
                before = len(data[:before].rstrip(b"\r\n"))
            return before, end, b""
        if start == 0 and data.startswith(b"---", after):
            return start, after, self.file.newline  # On the first line, a rule opens front matter.
        if start == 0 or start - before > after - end:
            return start, after, b""
        would_make_heading = after == end and _UNDERLINE.match(data, end)
        return before, end, self.file.newline if would_make_heading else b""

    def _put_back(self, section: Section, items: list[SavedEntry]) -> Iterator[tuple[int, bytes]]:
        """Offsets, or -1 for the end of the file, with the whole lines to insert there."""
        members, newline = self._sections.get(section, []), self.file.newline
        places = find_places(((saved.place, saved) for saved in items), self._fingerprints(members))
        for rank, run in places.items():
            text = b"".join(
                (newline if number and _is_spaced(run[number - 1], saved) else b"")
                + newline.join([*saved.text.splitlines(), b""])
                for number, saved in enumerate(run)
            )
            if rank == 0 and members and members[0].start not in self._blocks.repeated_headings:
                following = members[0]
                is_tight = run[-1].is_bullet and following.is_bullet and not run[-1].blank_after
                lead = b"" if run[0].is_bullet else self._gap_needed_at(following.start)
                yield following.start, lead + text + (b"" if is_tight else newline)
                continue
            at = members[rank - 1].end if rank else self._blocks.sections.get(section, -1)
            lead = newline if at and (run[0].blank_before or not run[0].is_bullet) else b""
            if at < 0:
                lead = self._headings(section) + lead
            elif self._runs_on(at, run[-1]):
                text += newline
            yield at, lead + text

    def _gap_needed_at(self, offset: int) -> bytes:
        return self.file.newline if 0 < offset == _blanks_before(self.file.data, offset) else b""

    def _runs_on(self, offset: int, last: SavedEntry) -> bool:
        """Whether the line at this offset would become part of an entry put before it."""
        line = self.file.data[offset : offset + 80].partition(b"\n")[0].strip()
        return bool(line) and not (last.is_bullet and re.match(rb"[-*+] |\d+[.)] |#+ |<!--", line))

    def _headings(self, section: Section) -> bytes:
        newline = self.file.newline
        missing: list[Heading] = [h for h in section if h.source and h != self._blocks.title]
        return b"".join(newline + heading.source + newline for heading in missing)

    def _settle(self, insertions: list[tuple[int, bytes]], cuts: list[Edit]) -> list[Edit]:
        """Make edits of insertions, clear of the cuts and of an unfinished last line."""
        data, newline, edits = self.file.data, self.file.newline, []
        for at, text in insertions:
            offset = len(data) if at < 0 else at
            if cut := bisect_left(cuts, (offset,)):
                offset = max(offset, cuts[cut - 1][1])
            if offset == len(data) and data and not data.endswith((b"\n", b"\r")):
                text = newline + text.removesuffix(newline)
            edits.append((offset, offset, text))
        return edits


@lru_cache(maxsize=64)
def _describe(section: Section, passage: int) -> tuple[str, tuple[str, ...]]:
    """A name for one passage of a section, and the headings above it."""
    name = digest(*(f"{heading.level} {heading.text}" for heading in section), size=5)
    return f"{name}.{passage + 1}", tuple(heading.text for heading in section)


def _is_spaced(first: SavedEntry, second: SavedEntry) -> bool:
    return second.blank_before or not (first.is_bullet and second.is_bullet)


def _marker_fields(source: str) -> Iterator[tuple[str, str]]:
    for marker in MARKER.findall(source):
        for field in marker.split("|"):
            key, _, value = field.partition(":")
            yield key.strip(), value.strip() or "true"


def _blanks_after(data: bytes, offset: int) -> int:
    return _BLANK_LINES.match(data, offset).end()  # type: ignore[union-attr]


def _blanks_before(data: bytes, offset: int) -> int:
    """Where the blank lines begin that end at the start of this line."""
    while offset:
        previous = data.rfind(b"\n", 0, offset - 1) + 1
        if data[previous:offset].strip():
            break
        offset = previous
    return offset
