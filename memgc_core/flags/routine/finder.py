"""Picks the texts that may be log entries, and flags all but the latest of each series."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from textwrap import shorten

from memgc_core.flags.parts import Part, parts_of, whole
from memgc_core.flags.routine.entries import Entry, Reader
from memgc_core.flags.routine.headings import Headings
from memgc_core.flags.routine.series import Series, find_series
from memgc_core.flags.rule import Evidence, flag_to_remove
from memgc_core.records import Loading, MemoryRecord, digest
from memgc_core.report import Flag, Group
from memgc_core.secrets import mask

KIND = "routine"
_MAX_ENTRY_CHARS = 1_500
"""A longer memory is a document, whose parts are the entries."""
_MAX_CUTS = 200
"""In one document, since each flag holds a whole new text. The rest show once these are cut."""
_NUMBERED = re.compile(r"\s*\d+[.)] ")


def find_routine(evidence: Evidence) -> Iterator[Flag]:
    reader = Reader(evidence.lexicon)
    headings = Headings(evidence.lexicon, reader)
    for scope, (with_chore, placed) in _by_scope(evidence).items():
        forms = headings.recurring(placed, with_chore)
        logged = (record for record in placed if headings.section(whole(record), forms))
        entries, sections = [], {}
        for record in {record.id: record for record in (*with_chore, *logged)}.values():
            for part in _candidates(record):
                entry = None if headings.is_barred(part.headings) else reader.entry(part)
                if entry and not _is_step(entry):
                    entries.append(entry)
                    if any(entry.moment) and (section := headings.section(part, forms)):
                        sections[entry] = section
        for series in find_series(entries, sections):
            yield from _flags(scope, series)


def _by_scope(evidence: Evidence) -> dict[str, tuple[list[MemoryRecord], list[MemoryRecord]]]:
    """The records that name a chore, and those that stand under a heading."""
    terms = (evidence.lexicon.words(name) for name in ("chore", "machine_chore", "counted_chore"))
    records = evidence.records
    with_chore = evidence.positions(evidence.prefilter.holding(frozenset().union(*terms)))
    placed = [n for n, record in enumerate(records) if record.place and record.place.headings]
    found = defaultdict[str, tuple[list[MemoryRecord], list[MemoryRecord]]](lambda: ([], []))
    for side, positions in enumerate((with_chore, placed)):
        for position in positions:
            found[evidence.scope_key(position)][side].append(records[position])
    return found


def _candidates(record: MemoryRecord) -> Iterable[Part]:
    place = record.place
    if place and place.loading is Loading.INSTRUCTIONS:
        return ()
    is_topic = place and place.index_line is not None
    if not is_topic and len(record.content) <= _MAX_ENTRY_CHARS:
        return (whole(record),)
    return (part for part in parts_of(record) if part.end - part.start <= _MAX_ENTRY_CHARS)


def _is_step(entry: Entry) -> bool:
    """Steps repeat on purpose. A report with its own time is none, whatever list it stands in."""
    record = entry.part.record
    is_listed = (record.place and record.place.is_step) or _NUMBERED.match(
        record.content, entry.part.start
    )
    return bool(is_listed) and not (entry.has_clock and entry.template.is_done)


def _flags(scope: str, series: Series) -> Iterator[Flag]:
    latest = series.latest[-1].part
    title = f'Routine like "{shorten(mask(series.example), 60, placeholder="…")}"'
    group = Group(f"{KIND}:{digest(scope, latest.record.id, str(latest.start))}", title)
    count = len(series.older) + len(series.latest)
    reason = f"one of {count:,} routine entries, of which the latest stays"
    for part in _joined(series.older):
        yield flag_to_remove(
            part, KIND, reason, witness=latest.record, strength=series.strength, group=group
        )


def _joined(entries: list[Entry]) -> Iterable[Part]:
    """Their parts, with neighbours in a document joined into one."""
    parts = [entry.part for entry in entries]
    if parts[0].is_whole:
        return parts
    joined: list[Part] = []
    for part in sorted(parts, key=lambda part: part.start):
        if joined and not part.record.content[joined[-1].end : part.start].strip():
            joined[-1] = joined[-1]._replace(end=part.end)
        else:
            joined.append(part)
    return joined[:_MAX_CUTS]
