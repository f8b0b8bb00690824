"""Headings that a removal leaves with nothing under them: which go, and where they come back."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from memgc_core.records import digest
from memgc_core.stores.files.journaled import Place, find_places, remember_places
from memgc_core.stores.files.markdown.blocks import BOLD_LEVEL, Blocks, Entry, Opening, Section
from memgc_core.stores.files.markdown.lines import (
    LATER_STEP,
    LineNumbers,
    blanks_after,
    blanks_before,
    line_before,
    line_from,
)
from memgc_core.stores.files.text import TextFile

_RULE = re.compile(rb" {0,3}([-*_])(?:[ \t]*\1){2,}\s*")
# A longer bold line or label may be a rule or a fact itself, which nobody asked to remove.
_MERE_LABEL = re.compile(
    r"[*_]*+(?:(?:[^\s.!]+ ){0,7}[^\s.!]+[:：]"
    r"|(?!(?i:never|always|do|no|use|avoid|only)\b|(?i:don.t))(?:[^\s.!]+ ){0,2}[^\s.!]+)[*_]*"
)
_START = attrgetter("start")


class Emptied(msgspec.Struct):
    """A heading that goes with the last entries under it."""

    opening: Opening
    end: int
    """Where its section ends."""
    rule: tuple[int, int] | None = None
    """A rule that closes it, and would be left next to another."""


class Piece(msgspec.Struct, frozen=True, array_like=True):
    """Whole lines of a section that was removed, as the journal holds them."""

    offset: int
    text: bytes
    is_bullet: bool
    blank_before: bool


class LostHeading(msgspec.Struct, frozen=True, array_like=True):
    """A removed heading, as the journal holds it."""

    section: Section
    pieces: tuple[Piece, ...]
    """Its own lines, and the rule that went with it."""
    line: Place
    """Where it stood among the lines that are not blank."""
    copies: int
    """How often the file opened this section. While it does so less often, this one is missing."""
    blank_after: bool
    """Whether a blank line followed its section."""


def find_emptied(data: bytes, blocks: Blocks, removed: Iterable[Entry]) -> list[Emptied]:
    """In file order. A title stays, and so does a heading that was empty already."""
    gone = {entry.start: entry.end for entry in removed}
    opening_at = {opening.start: opening for opening in blocks.openings}
    emptied = []
    for opening in reversed(blocks.openings):
        at, has_lost = blanks_after(data, opening.end), False
        while at < (opening.list_end or len(data)):
            if at in opening_at and opening_at[at].level <= opening.level:
                break
            if at in gone:
                at, has_lost = gone[at], True
            elif _RULE.fullmatch(line := line_from(data, at)):
                at += len(line)
            else:
                has_lost = False
                break
            at = blanks_after(data, at)
        if has_lost and _may_go(opening, blocks):
            gone[opening.start] = opening.end
            emptied.append(Emptied(opening, at))
    emptied.reverse()
    _take_spare_rules(data, emptied, gone)
    return emptied


def _may_go(opening: Opening, blocks: Blocks) -> bool:
    if opening.start in blocks.repeated_headings:
        return True
    if opening.level >= BOLD_LEVEL:
        return _MERE_LABEL.fullmatch(opening.section[-1].text) is not None
    is_on_top = opening is blocks.openings[0] and opening.start < blocks.entries[0].start
    if not is_on_top and opening.section[-1] != blocks.title:
        return True
    return opening.level > 1 and any(o.level <= opening.level for o in blocks.openings[1:])


def _take_spare_rules(data: bytes, emptied: list[Emptied], gone: dict[int, int]) -> None:
    """Of the two rules round a run of emptied sections, the second goes with the last heading."""
    starts = [item.opening.start for item in emptied]
    at = 0
    for start in starts:
        if start < at:
            continue
        at = start
        while at in gone:
            at = blanks_after(data, gone[at])
        before, after = line_before(data, blanks_before(data, start)), line_from(data, at)
        if _RULE.fullmatch(before) and before.strip() == after.strip():
            emptied[bisect_left(starts, at) - 1].rule = at, at + len(after)


def save(
    file: TextFile, blocks: Blocks, emptied: list[Emptied], cut: list[tuple[int, int]]
) -> list[LostHeading]:
    """What puts each heading back. `cut` holds all the byte ranges that the removal takes."""
    if not emptied:
        return []
    data, (starts, prints) = file.data, _lines(file.data)
    gone = [n for a, b in cut for n in range(bisect_left(starts, a), bisect_left(starts, b))]
    places = remember_places(gone, prints.__getitem__)
    copies = Counter(opening.section for opening in blocks.openings)
    lost = []
    for item in emptied:
        opening = item.opening
        pieces = [_piece(data, opening.start, opening.end, is_bullet=opening.is_bullet)]
        pieces += [_piece(data, *item.rule, is_bullet=False)] if item.rule else []
        line = replace(places[bisect_left(starts, opening.start)], previous="")
        blank_after = blanks_before(data, item.end) < item.end
        lost.append(
            LostHeading(opening.section, tuple(pieces), line, copies[opening.section], blank_after)
        )
    return lost


def _piece(data: bytes, start: int, end: int, *, is_bullet: bool) -> Piece:
    text = data[start:end].rstrip(b"\r\n")
    return Piece(start, text, is_bullet, blank_before=blanks_before(data, start) < start)


def put_back(
    file: TextFile, blocks: Blocks, sections: Mapping[LostHeading, set[Piece]]
) -> Iterator[tuple[int, bytes]]:
    """Offsets, with the lines to insert there, for missing headings and what returns under each."""
    data, newline = file.data, file.newline
    starts, prints = _lines(data)
    runs: dict[int, list[LostHeading]] = {}
    for index, run in sorted(find_places(((h.line, h) for h in sections), prints).items()):
        at = starts[index - 1] + len(line_from(data, starts[index - 1])) if index else 0
        for heading in run:
            at = _clear_of_others(data, blocks, heading, at)
            runs.setdefault(at, []).append(heading)
    for at, run in runs.items():
        pieces = [p for heading in run for p in sorted(sections[heading], key=attrgetter("offset"))]
        lines = [b""] if at and pieces[0].blank_before else []
        lines += pieces[0].text.splitlines()
        for previous, piece in pairwise(pieces):
            lines += [b""] if _is_spaced(previous, piece) else []
            lines += piece.text.splitlines()
        lines += [b""] if run[-1].blank_after and line_from(data, at).strip() else []
        yield at, newline.join([*lines, b""])


def _is_spaced(first: Piece, second: Piece) -> bool:
    were_adjacent = 0 <= second.offset - first.offset - len(first.text) <= len(b"\r\n")
    can_interrupt = second.is_bullet and (first.is_bullet or not LATER_STEP.match(second.text))
    return second.blank_before or not (were_adjacent or can_interrupt)


def _clear_of_others(data: bytes, blocks: Blocks, heading: LostHeading, at: int) -> int:
    """The first place from `at` where the heading takes nothing under it that is there now."""
    top = blocks.sections.get(heading.section[:-1], 0)
    if (
        at <= top
        and LATER_STEP.match(heading.pieces[0].text)
        and not heading.pieces[0].blank_before
    ):
        return blanks_after(data, top)
    at = max(at, top)
    level, openings, entries = heading.section[-1].level, blocks.openings, blocks.entries
    if _RULE.fullmatch(line_from(data, blanks_after(data, at))):
        return at
    if level <= BOLD_LEVEL:
        later = (openings[n] for n in range(bisect_left(openings, at, key=_START), len(openings)))
        end = next((opening.start for opening in later if opening.level <= level), len(data))
        return max(at, blanks_before(data, end))
    index = bisect_right(entries, at - 1, key=_START)
    at = max(at, entries[index - 1].end) if index else at
    while not heading.pieces[0].is_bullet and index < len(entries):
        if not entries[index].is_bullet or entries[index].start > blanks_after(data, at):
            break
        at, index = entries[index].end, index + 1
    return at


def _lines(data: bytes) -> tuple[list[int], list[str]]:
    """The offsets and fingerprints of the lines that are not blank."""
    lines = zip(LineNumbers(data).starts, map(bytes.strip, data.splitlines()), strict=False)
    filled = {start: digest(line.decode("latin-1"), size=5) for start, line in lines if line}
    return list(filled), list(filled.values())
