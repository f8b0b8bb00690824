"""Reading and changing the entries of a Markdown file."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, dropwhile

from msgspec.structs import replace

from memgc_core.records import Filing, MemoryRecord
from memgc_core.stores.files.journaled import Place, find_places
from memgc_core.stores.files.markdown import headings
from memgc_core.stores.files.markdown.blocks import MARKER, Blocks, Entry, Heading, Section
from memgc_core.stores.files.markdown.folders import DAILY_NOTE
from memgc_core.stores.files.markdown.lines import (
    LATER_STEP,
    blanks_after,
    blanks_before,
    line_before,
    line_from,
    then_insert,
)
from memgc_core.stores.files.markdown.notes import Notes, SavedEntry
from memgc_core.stores.files.markdown.roles import Role
from memgc_core.stores.files.text import Edit, TextFile, apply_edits
from memgc_core.times import parse_time

_DATE_HEADING = re.compile(
    r"(?:\w+day,? )?(\d{4}-\d\d-\d\d)(?:[ ,(]+\w+day\)?)?(?:[ T]\d\d:[\d:]+\s?\w*)?"
    r"|\d\d?:\d\d(?: ?[ap]m)?|[a-z]{3,9}\.? \d\d?,? \d{4}|\d\d? [a-z]{3,9} \d{4}",
    re.IGNORECASE,
)
_FIRST_STEP = re.compile(rb" *1[.)] ")
_UNDERLINE = re.compile(rb" {0,3}(?:-+|=+)[ \t]*(?:[\r\n]|\Z)")


class MarkdownNotes(Notes):
    """A bullet owns all that is nested in it, unless it is only a label for the bullets below."""

    def __init__(self, name: str, file: TextFile, role: Role, kin: tuple[str, ...] = ()) -> None:
        self._blocks, self._kin = Blocks(file.data), kin
        daily = DAILY_NOTE.fullmatch(file.path.name)
        self._day = daily[1] if daily else None
        self._settings: dict[Section, tuple[str, str, str | None, str]] = {}
        super().__init__(name, file, role, self._blocks.entries, self._blocks.landmarks)

    def record(self, entry: Entry) -> MemoryRecord:
        data = self.file.data
        lines = data[entry.text_start : entry.end].splitlines() or [b""]
        first, *rest = (line.decode().rstrip() for line in lines)
        rest = [line[: entry.indent].lstrip() + line[entry.indent :] for line in rest]
        text = MARKER.sub("", "\n".join([first, *rest])).strip()
        context, dates, day, scope = self._setting(entry.section)
        metadata = dict(_marker_fields(data[entry.start : entry.end].decode()))
        # Copies of one text share an id but for its number. This tells a decision which it meant.
        passage = f"passage {entry.passage + 1}" if entry.passage else ""
        step = entry.step and f"step {entry.step}"
        address = " › ".join(filter(None, (self.name, dates, passage, step)))
        filing = Filing(self.name if self.role.stands_alone else "", {"place": address}, self._kin)
        place = self._place(entry, filing)
        record = MemoryRecord(
            "", text, metadata=metadata, scope=scope, context=context, place=place
        )
        with suppress(ValueError):
            record.created_at = None if self.role.is_instructions else parse_time(day)
        return record

    def rewrite(self, entry: Entry, text: str) -> Edit:
        old = self.file.data[entry.text_start : entry.end].rstrip(b"\r\n")
        markers = "".join(f" {match[0].strip()}" for match in MARKER.finditer(old.decode()))
        new = self._encode(text, entry.indent) + markers.encode()
        return entry.text_start, entry.text_start + len(old), new

    def splice(
        self, rewrites: list[Edit], removed: Collection[int], restored: list[SavedEntry]
    ) -> list[Edit]:
        edits = rewrites + self._cuts(removed)
        if any(saved.headings for saved in restored):
            insertions, restored = self._after(edits)._missing_sections(restored)
            edits = then_insert(edits, insertions)
        return then_insert(edits, self._after(edits)._insertions(restored)) if restored else edits

    def would_regroup(self, removed: Collection[int]) -> set[int]:
        cuts, order = self._cuts(removed), sorted(removed)
        after, starts = self._after(cuts), [self.entries[index].start for index in order]
        harms = list(self._changed_entries(removed, cuts, after))
        # A label that stays must still be one, or its entries could not return under it.
        gone = {item.opening.start for item in self._removal(removed)[0]}
        staying = (opening for opening in self._blocks.openings if opening.start not in gone)
        harms += [(o.start, True) for o in staying if o.section not in after._blocks.sections][:1]
        ranks = (bisect_left(starts, at) - (not looks_ahead) for at, looks_ahead in harms)
        return {order[min(max(rank, 0), len(order) - 1)] for rank in ranks}

    def _changed_entries(
        self, removed: Collection[int], cuts: list[Edit], after: "MarkdownNotes"
    ) -> Iterator[tuple[int, bool]]:
        """Where each run of entries begins that the cuts change, and whether a later cut did it."""
        now_at = {entry.start: entry for entry in after.entries}
        ends = [end for _, end, _ in cuts]
        shifts = [0, *accumulate(len(text) - (end - start) for start, end, text in cuts)]
        was_intact = True
        for index, entry in enumerate(self.entries):
            if index in removed:
                continue
            now = now_at.get(entry.start + shifts[bisect_right(ends, entry.start)])
            is_in_place = now is not None and now.section == entry.section
            is_intact = now is not None and is_in_place and after.source(now) == self.source(entry)
            if was_intact and not is_intact:
                # An entry that grew, or became a label, has met what followed the next cut.
                yield entry.start, is_in_place or (now is None and index + 1 in removed)
            was_intact = is_intact

    def save(self, removed: Collection[int]) -> dict[int, SavedEntry]:
        saved, (emptied, spans) = super().save(removed), self._removal(removed)
        order = sorted(removed)
        starts = [self.entries[index].start for index in order]
        lost = headings.save(self.file, self._blocks, emptied, spans)
        for item, heading in zip(emptied, lost, strict=True):
            under = slice(bisect_left(starts, item.opening.start), bisect_left(starts, item.end))
            for index in order[under]:
                saved[index] = replace(saved[index], headings=(*saved[index].headings, heading))
        return saved

    def emptied_headings(self, removed: Collection[int]) -> set[str]:
        """The texts of the headings that go with these entries, and leave no namesake."""
        gone = {item.opening.start for item in self._removal(removed)[0]}
        texts = [(o.section[-1].text, o.start in gone) for o in self._blocks.openings]
        return {text for text, goes in texts if goes} - {text for text, goes in texts if not goes}

    def new_bullet(self, text: str, after: int | None) -> SavedEntry:
        """A bullet for `splice` to add after the entry with this index, or else at the end."""
        if after is None:
            openings = [o for o in self._blocks.openings if o.list_end is None]
            section, rank, anchor = (
                openings[-1].section if openings else (),
                len(self.file.data),
                "",
            )
        else:
            entry = self.entries[after]
            section, (anchor,) = entry.section, self._fingerprints([entry])
            rank = bisect_right(self._sections[section], entry.start, key=lambda e: e.start)
        place = Place(rank, rank, anchor)
        return SavedEntry(self.name, self._encode(text), section, place, True, False, False, False)

    def _after(self, edits: list[Edit]) -> "MarkdownNotes":
        if not edits:
            return self
        data, _ = apply_edits(self.file.data, edits)
        return MarkdownNotes(self.name, replace(self.file, data=data), self.role)

    def _setting(self, section: Section) -> tuple[str, str, str | None, str]:
        """A section's meaningful headings, its date headings, the day it is about, its scope."""
        if section not in self._settings:
            texts = [h.text.strip("*_: ") for h in section if h != self._blocks.title]
            dates = [match for match in map(_DATE_HEADING.fullmatch, texts) if match]
            pattern = self.role.profile and self.role.profile.scoping_heading
            scoping = [h.text for h in section if pattern and re.match(pattern, h.text)]
            self._settings[section] = (
                " › ".join(text for text in texts if not _DATE_HEADING.fullmatch(text)),
                " › ".join(match[0] for match in dates),
                next((match[1] for match in reversed(dates) if match[1]), self._day),
                " › ".join(filter(None, (self.role.scope, *scoping))),
            )
        return self._settings[section]

    def _removal(
        self, removed: Collection[int]
    ) -> tuple[list[headings.Emptied], list[tuple[int, int]]]:
        """The headings that these entries empty, and the byte ranges of all that goes."""
        entries = [self.entries[index] for index in removed]
        emptied = headings.find_emptied(self.file.data, self._blocks, entries) if entries else []
        spans = [(entry.start, entry.end) for entry in entries]
        spans += [(item.opening.start, item.opening.end) for item in emptied]
        return emptied, sorted(spans + [item.rule for item in emptied if item.rule])

    def _cuts(self, removed: Collection[int]) -> list[Edit]:
        """Ranges are cut as one where only blank lines lie between."""
        runs: list[list[int]] = []
        for start, end in self._removal(removed)[1]:
            if runs and blanks_after(self.file.data, runs[-1][1]) >= start:
                runs[-1][1] = max(runs[-1][1], end)
            else:
                runs.append([start, end])
        return [self._cut(start, end) for start, end in runs]

    def _cut(self, start: int, end: int) -> Edit:
        """Remove lines, and keep the wider of the gaps on their two sides."""
        data = self.file.data
        before, after = blanks_before(data, start), blanks_after(data, end)
        if after == len(data):
            if before and not data.endswith((b"\n", b"\r")):
                before = len(data[:before].rstrip(b"\r\n"))
            return before, end, b""
        if start == 0 and data.startswith(b"---", after):
            return start, after, self.file.newline  # On the first line, a rule opens front matter.
        if start == 0 or start - before > after - end:
            return start, after, b""
        is_under_text = _FIRST_STEP.match(data, start) and line_before(data, before)[:1] != b"#"
        would_join = _UNDERLINE.match(data, end) or (is_under_text and LATER_STEP.match(data, end))
        return before, end, self.file.newline if would_join else b""

    def _missing_sections(self, restored: list[SavedEntry]) -> tuple[list[Edit], list[SavedEntry]]:
        """Insertions for the entries whose headings must return too, and the other entries."""
        copies = Counter(opening.section for opening in self._blocks.openings)
        sections: dict[headings.LostHeading, set[headings.Piece]] = defaultdict(set)
        others = []
        for saved in restored:
            if missing := list(dropwhile(lambda h: copies[h.section] >= h.copies, saved.headings)):
                own = headings.Piece(saved.offset, saved.text, saved.is_bullet, saved.blank_before)
                sections[missing[0]].update([own], *(heading.pieces for heading in missing))
            else:
                others.append(saved)
        return self._settle(headings.put_back(self.file, self._blocks, sections)), others

    def _insertions(self, restored: list[SavedEntry]) -> list[Edit]:
        by_section = defaultdict(list)
        for saved in restored:
            by_section[saved.section].append(saved)
        # Where two meet, the inner section's go first, to stay under their label.
        sections = sorted(by_section, key=lambda s: -len(s) if s in self._blocks.sections else 0)
        insertions = [new for s in sections for new in self._put_back(s, by_section[s])]
        # Sections that are gone come back last, so that they take nothing else under them.
        insertions.sort(key=lambda insertion: insertion[0] < 0)
        return self._settle(insertions)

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
            was_first = rank == run[0].place.index == 0
            needs_gap = not (run[0].is_bullet or was_first)
            if rank == 0 and members and self._goes_just_before(members[0], run[0]):
                following = members[0]
                is_tight = run[-1].is_bullet and following.is_bullet and not run[-1].blank_after
                lead = self._gap_needed_at(following.start) if needs_gap else b""
                yield following.start, lead + text + (b"" if is_tight else newline)
                continue
            at = members[rank - 1].end if rank else self._blocks.sections.get(section, -1)
            lead = newline if at and (run[0].blank_before or needs_gap) else b""
            if at < 0:
                lead = self._headings(section) + lead
            elif self._runs_on(at, run[-1]):
                text += newline
            yield at, lead + text

    def _goes_just_before(self, first: Entry, saved: SavedEntry) -> bool:
        """Whether it returns next to its section's first member, and not next to the heading."""
        top = self._blocks.sections.get(saved.section, 0)
        is_gap_below = 0 < top < first.start == blanks_after(self.file.data, top)
        hugged_heading = is_gap_below and not saved.blank_before and saved.place.index == 0
        return first.start not in self._blocks.repeated_headings and not hugged_heading

    def _gap_needed_at(self, offset: int) -> bytes:
        return self.file.newline if 0 < offset == blanks_before(self.file.data, offset) else b""

    def _runs_on(self, offset: int, last: SavedEntry) -> bool:
        """Whether the line at this offset would become part of an entry put before it."""
        line = line_from(self.file.data, offset).strip()
        return bool(line) and not (last.is_bullet and re.match(rb"[-*+] |\d+[.)] |#+ |<!--", line))

    def _headings(self, section: Section) -> bytes:
        newline = self.file.newline
        missing: list[Heading] = [h for h in section if h.source and h != self._blocks.title]
        return b"".join(newline + heading.source + newline for heading in missing)

    def _settle(self, insertions: Iterable[tuple[int, bytes]]) -> list[Edit]:
        """Make edits of insertions, which leave a last line unfinished if it was."""
        data, newline, edits = self.file.data, self.file.newline, []
        for at, text in insertions:
            offset = len(data) if at < 0 else at
            if offset == len(data) and data and not data.endswith((b"\n", b"\r")):
                text = newline + text.removesuffix(newline)
            edits.append((offset, offset, text))
        return edits


def _is_spaced(first: SavedEntry, second: SavedEntry) -> bool:
    return second.blank_before or not (first.is_bullet and second.is_bullet)


def _marker_fields(source: str) -> Iterator[tuple[str, str]]:
    for marker in MARKER.findall(source):
        for field in marker.split("|"):
            key, _, value = field.partition(":")
            yield key.strip(), value.strip() or "true"
