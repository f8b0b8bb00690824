"""The `finished` flag: work that is done, and notes that mattered only while it went on.

notes       what the rules read: a memory or a part of one, with its headings and its day
marked      items that say so themselves: ticked, struck through, DONE, SUPERSEDED
entries     notes read as open matters, or as outcomes
settled     a task, problem or plan that a later entry reports as done, fixed or dropped
snapshots   "Next steps" and "Current status" that a newer one, or time, has overtaken
passing     progress notes, readings of the clock, promises and moods
"""

from collections.abc import Iterable
from itertools import chain

from memgc_core.flags.finished.marked import find_marked
from memgc_core.flags.finished.notes import Notebook
from memgc_core.flags.finished.passing import find_passing
from memgc_core.flags.finished.settled import find_settled
from memgc_core.flags.finished.snapshots import find_snapshots
from memgc_core.flags.rule import Evidence
from memgc_core.report import Flag


def find_finished(evidence: Evidence) -> Iterable[Flag]:
    """One flag for each note. A snapshot's comes first, so that its section stays one decision."""
    book = Notebook(evidence)
    settled = list(find_settled(book))
    # The entry that shows a task to be done must outlive that task.
    witnesses = {flag.witness.id for flag in settled if flag.witness}
    spent = (f for f in chain(find_marked(book), find_passing(book)) if f.id not in witnesses)
    flags: dict[tuple[str, tuple[int, int] | None], Flag] = {}
    for flag in chain(find_snapshots(book), settled, spent):
        flags.setdefault((flag.id, flag.span), flag)
    return sorted(flags.values(), key=lambda flag: flag.span or (0, 0))
