"""The ways in which log entries repeat each other."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memgc_core.flags.routine.entries import Entry
from memgc_core.report import reading_order

MIN_RUNS = 3
# How many words an entry may have that do not recur, and never more than half of its own.
_MAX_NEW_IN_SECTION = 2
_MAX_NEW_IN_REPORT = 25
_RECURRING_SHARE = 0.25
_USUAL_SHARE = 0.75
"""Where this share of a template's lines have the same count, a line with another is news."""


class Series(NamedTuple):
    older: list[Entry]
    """Those that can go."""
    latest: list[Entry]
    """The last run, which stays."""
    strength: float
    example: str
    """The latest entry's text, or its section's heading."""


class Section(NamedTuple):
    """One run of a log that is written a section at a time."""

    log: str
    path: str
    headings: tuple[str, ...]


def find_series(entries: list[Entry], sections: Mapping[Entry, Section]) -> Iterator[Series]:
    """Of one scope's entries, the surest first. No entry is in two series."""
    settled: set[Entry] = set()

    def each(key_of: Callable[[Entry], Hashable]) -> Iterator[list[Entry]]:
        return _gather((entry for entry in entries if entry not in settled), key_of)

    def claim(
        older: list[Entry], latest: list[Entry], strength: float, heading: str = ""
    ) -> Iterator[Series]:
        settled.update(latest)
        if free := [entry for entry in older if entry not in settled]:
            settled.update(free)
            yield Series(free, latest, strength, heading or latest[-1].part.text)

    for alike in _gather(sections, lambda entry: sections[entry].log):
        runs = [sections[entry] for entry in alike]
        yield from claim(*_by_section(alike, runs), 0.8, runs[-1].headings[-1])
    for alike in each(_template_of):
        if len(usual := _without_news(alike)) >= MIN_RUNS and _varies(usual):
            yield from claim(usual, usual[-1:], 0.95)
        settled.update(alike)
    for alike in each(_opening_of):
        yield from claim(*_by_opening(alike), 0.75)
    for alike in each(_passed_check_of):
        if len({entry.moment for entry in alike}) >= MIN_RUNS and _varies(alike):
            yield from claim(alike, _last_run(alike), 0.7)


def _gather(entries: Iterable[Entry], key_of: Callable[[Entry], Hashable]) -> Iterator[list[Entry]]:
    """The entries that share a key, the latest last. A document's parts meet only each other."""
    by_key: defaultdict[Hashable, list[Entry]] = defaultdict(list)
    for entry in entries:
        if key := key_of(entry):
            by_key["" if entry.part.is_whole else entry.part.record.id, key].append(entry)
    return (sorted(alike, key=_order) for alike in by_key.values() if len(alike) >= MIN_RUNS)


def _order(entry: Entry) -> tuple[object, ...]:
    # With no time, the first number is taken for a counter.
    counter = "" if any(entry.moment) or not entry.values else entry.values[0].strip("#:.,")
    return entry.moment, len(counter), counter, reading_order(entry.part.record), entry.part.start


def _varies(alike: list[Entry]) -> bool:
    """Exact repeats are left to be found as duplicates."""
    return any(entry.part.text != alike[0].part.text for entry in alike)


def _last_run(alike: list[Entry]) -> list[Entry]:
    return [entry for entry in alike if entry.moment == alike[-1].moment]


# One template, with its numbers and times changed


def _template_of(entry: Entry) -> Hashable:
    template = entry.template
    is_timed_report = any(entry.moment) and (template.is_of_machine or template.is_done)
    is_logged = template.is_all_clear or is_timed_report or (entry.moment.day and entry.has_clock)
    return template.chore and is_logged and (template.text, entry.names, _subject(entry))


def _subject(entry: Entry) -> str:
    """With no stamp to show a log, the same words under two headings are about two things."""
    return "" if entry.moment.clock or entry.template.is_all_clear else entry.part.record.context


def _without_news(alike: list[Entry]) -> list[Entry]:
    """Leaves out "3 new messages" among many lines of "0 new messages"."""
    news: set[Entry] = set()
    for values in zip(*(entry.values for entry in alike), strict=False):
        counts = [value.rpartition(": ")[2] for value in values]  # Without a stamp before it.
        usual, times = Counter(counts).most_common(1)[0]
        if usual.strip(".,;:()").isdecimal() and times >= _USUAL_SHARE * len(alike):
            news.update(e for e, count in zip(alike, counts, strict=True) if count != usual)
    return [entry for entry in alike if entry not in news]


# Sections under one heading, such as "Heartbeat 10:30"


def _by_section(alike: list[Entry], runs: list[Section]) -> tuple[list[Entry], list[Entry]]:
    if len(set(runs)) < MIN_RUNS:
        return [], []
    # In a long log nearly any word is in two runs, so there it must be in a share of them.
    recurrence = max(MIN_RUNS, round(_RECURRING_SHARE * len(set(runs))))
    familiar = _familiar(alike, runs, recurrence, _MAX_NEW_IN_SECTION)
    fields = {(entry.template.label, run) for entry, run in zip(alike, runs, strict=True)}
    labels = Counter(label for label, _ in fields if label)

    def can_go(entry: Entry) -> bool:
        template = entry.template
        is_field = labels[template.label] >= recurrence
        is_report = is_field or template.chore or template.is_done or template.slots
        is_particular = entry.names or template.identifiers
        is_plain = template.is_all_clear or (is_field and template.is_done and not is_particular)
        return bool(is_report and entry in familiar) or (template.is_short and is_plain)

    older = list(filter(can_go, alike))
    return older, [entry for entry, run in zip(alike, runs, strict=True) if run == runs[-1]]


# Reports that open alike, and go on in other words


def _opening_of(entry: Entry) -> Hashable:
    template = entry.template
    is_chore = template.opens_with_chore or (template.chore and entry.has_clock)
    is_log_line = entry.has_clock or not template.is_short
    is_report = is_chore and template.is_done and is_log_line and any(entry.moment)
    subject = (entry.names, template.identifiers) if template.is_short else ()
    return is_report and (template.opening, subject)


def _by_opening(alike: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    familiar = _familiar(alike, [entry.moment for entry in alike], 2, _MAX_NEW_IN_REPORT)
    older = [entry for entry in alike if entry in familiar]
    return (older, _last_run(alike)) if len(older) > MIN_RUNS and _varies(older) else ([], [])


def _familiar(
    alike: list[Entry], runs: Sequence[Hashable], recurrence: int, max_new: int
) -> set[Entry]:
    """The entries whose words are mostly in at least `recurrence` runs."""
    stems_of: defaultdict[Hashable, set[str]] = defaultdict(set)
    for entry, run in zip(alike, runs, strict=True):
        stems_of[run] |= entry.template.stems
    counts = Counter(stem for stems in stems_of.values() for stem in stems)
    common = {stem for stem, count in counts.items() if count >= recurrence}

    def is_familiar(stems: frozenset[str]) -> bool:
        return bool(stems) and len(stems - common) <= min(max_new, len(stems) // 2)

    return {entry for entry in alike if is_familiar(entry.template.stems)}


# Short notes, in any words, that the same kind of check found nothing


def _passed_check_of(entry: Entry) -> Hashable:
    template = entry.template
    is_passed = template.chore and template.is_all_clear and template.is_short and any(entry.moment)
    return is_passed and (template.chore, entry.names, template.identifiers)
