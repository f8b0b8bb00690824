"""Tasks, problems and plans that a later entry reports as done, fixed or dropped."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log

from memgc_core.flags.finished.entries import Matter, Outcome, read_matters, read_outcomes
from memgc_core.flags.finished.notes import Note, Notebook, quoted
from memgc_core.report import Flag

_OUTCOMES_PER_WORD = 8
"""How many outcomes that share a word are compared with a matter. It keeps the search linear."""
_SITTING_MS = 3_600_000
"""A problem and a fix that are written within this time need fewer words in common."""


def find_settled(book: Notebook) -> Iterator[tuple[Flag, Note]]:
    """Each flag, with the note that closes its matter."""
    matters = read_matters(book)
    for scope, outcomes in read_outcomes(matters, book).items():
        index = _Index(outcomes, matters[scope])
        for matter in matters[scope]:
            if found := index.settling(matter):
                witness, strength = found
                entry = f"{quoted(witness.part.text)}{witness.whereabouts}"
                reason = f"is {matter.kind.value} that another entry closes: {entry}"
                yield matter.note.flag(reason, strength, witness=witness.record), witness


class _Index:
    """One scope's outcomes, by word and in order."""

    def __init__(self, outcomes: list[Outcome], matters: list[Matter]) -> None:
        self._outcomes = sorted(outcomes, key=lambda outcome: outcome.note.order)
        self._orders = [outcome.note.order for outcome in self._outcomes]
        self._ranks: defaultdict[str, list[int]] = defaultdict(list)
        for rank, outcome in enumerate(self._outcomes):
            for word in outcome.words | outcome.tickets:
                self._ranks[word].append(rank)
        everything = [*(o.words for o in outcomes), *(m.words for m in matters)]
        counts = Counter(word for words in everything for word in words)
        # The project's name is in every entry, and shows nothing.
        self._weights = {word: log(1 + (len(everything) + 10) / n) for word, n in counts.items()}

    def settling(self, matter: Matter) -> tuple[Note, float] | None:
        """The outcome that best shows the matter to be closed, with the strength of that."""
        first = bisect_right(self._orders, matter.note.order) if matter.note.day else 0
        ranks: set[int] = set()
        for word in matter.words | matter.tickets:
            having = self._ranks.get(word, [])
            start = bisect_right(having, first - 1)
            ranks.update(having[start : start + _OUTCOMES_PER_WORD])
        scored = (
            (strength, -rank)
            for rank in ranks
            if (strength := self._strength(matter, self._outcomes[rank]))
        )
        best = max(scored, default=None)
        return best and (self._outcomes[-best[1]].note, best[0])

    def _strength(self, matter: Matter, outcome: Outcome) -> float:
        shared = matter.words & outcome.words
        same_ticket = matter.tickets & outcome.tickets
        if (len(shared) < min(2, len(matter.words)) or not shared) and not same_ticket:
            return 0
        if not _can_close(matter, outcome):
            return 0
        if same_ticket and same_ticket == matter.tickets and outcome.closes:
            return 0.85
        if _is_in_passing(matter, outcome, shared):
            return 0
        share = self._weigh(shared) / self._weigh(matter.words)
        if matter.kind is Matter.Kind.PLAN:
            is_same = matter.names <= outcome.gist and share >= 0.75
            return 0.75 if is_same else 0
        if outcome.closes and _in_one_sitting(matter.note, outcome.note):
            return 0.9 if share >= 0.75 else 0.75 if share >= 0.25 else 0
        # Further apart, each must be mostly about the other.
        common = self._weigh(matter.words & outcome.gist)
        if common < 0.35 * self._weigh(outcome.gist - outcome.verbs):
            return 0
        share = common / self._weigh(matter.words)
        return 0.85 if share >= 0.9 else 0.7 if share >= 0.7 else 0

    def _weigh(self, words: frozenset[str]) -> float:
        return sum(sorted(map(self._weights.__getitem__, words)))


def _is_in_passing(matter: Matter, outcome: Outcome, shared: frozenset[str]) -> bool:
    """Whether the outcome is about something else, and only has the matter's one or two words."""
    if len(matter.words) > 2 or len(outcome.words - shared - outcome.verbs) < len(shared):
        return False
    return len(shared) < 2 or not (outcome.closes or matter.verb in outcome.verbs)


def _can_close(matter: Matter, outcome: Outcome) -> bool:
    if matter.tickets and outcome.tickets and not matter.tickets & outcome.tickets:
        return False
    if not _may_follow(matter, outcome.note):
        return False
    if matter.kind is Matter.Kind.PROBLEM:
        return outcome.fixes
    if matter.verb in outcome.verbs:
        return True
    if matter.is_check:  # "Test the importer" is not done because the importer was written.
        return outcome.drops or (outcome.closes and matter.verb in outcome.words)
    return outcome.drops if matter.kind is Matter.Kind.PLAN else outcome.closes or matter.is_making


def _may_follow(matter: Matter, later: Note) -> bool:
    """Whether the outcome came later. An undated task may be reported anywhere as done."""
    note = matter.note
    if (note.record.id, note.part.start) == (later.record.id, later.part.start):
        return False
    times = note.record.asserted_at, later.record.asserted_at
    if note.day and later.day and (note.day, times[0] or 0) != (later.day, times[1] or 0):
        return (note.day, times[0] or 0) < (later.day, times[1] or 0)
    if not (note.record.place and later.record.place):
        return note.record is later.record and note.part.start < later.part.start
    if matter.kind is Matter.Kind.TASK and (note.home, note.headings) == (
        later.home,
        later.headings,
    ):
        return True  # In one list, a tick may stand above its task or below it.
    if note.day or matter.kind is not Matter.Kind.TASK:
        # A problem is often told in order to explain the fix that stands beside it.
        is_apart = note.headings != later.headings or not note.path
        return note.path == later.path and note.order < later.order and is_apart
    # The same small task can come up under each of several features.
    return matter.is_listed or note.headings == later.headings


def _in_one_sitting(note: Note, later: Note) -> bool:
    first, second = note.record.asserted_at, later.record.asserted_at
    return bool(first and second and 0 < second - first <= _SITTING_MS)
