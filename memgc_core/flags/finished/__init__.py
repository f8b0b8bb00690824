"""The `finished` flag: work that is done, and notes that mattered only while it went on.

notes       what the rules read: a memory or a part of one, with its headings and its day
marked      items that say so themselves: ticked, struck through, DONE, SUPERSEDED
entries     notes read as open matters, or as outcomes
settled     a task, problem or plan that a later entry reports as done, fixed or dropped
snapshots   "Next steps" and "Current status" that a newer one, or time, has overtaken
passing     progress notes, readings of the clock, promises and moods
"""

from collections.abc import Iterator
from itertools import chain

from memgc_core.flags.finished.marked import find_marked
from memgc_core.flags.finished.notes import Notebook
from memgc_core.flags.finished.passing import find_passing
from memgc_core.flags.finished.settled import find_settled
from memgc_core.flags.finished.snapshots import find_snapshots
from memgc_core.flags.rule import Evidence
from memgc_core.report import Flag


def find_finished(evidence: Evidence) -> Iterator[Flag]:
    """One flag for each note. A snapshot's comes first, so that its section stays one decision."""
    book = Notebook(evidence)
    settled = list(find_settled(book))
    # The entry that shows a task to be done must outlive that task.
    witnesses = {(note.record.id, note.part.start) for _, note in settled}
    spent = (f for f in chain(find_marked(book), find_passing(book)) if _spot(f) not in witnesses)
    flags: dict[tuple[str, int], Flag] = {}
    for flag in chain(find_snapshots(book), (flag for flag, _ in settled), spent):
        flags.setdefault(_spot(flag), flag)
    yield from sorted(flags.values(), key=_spot)


def _spot(flag: Flag) -> tuple[str, int]:
    return flag.id, flag.span[0] if flag.span else 0
