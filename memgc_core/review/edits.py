"""Joins the edits that several decisions make to one memory."""

from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix
from typing import NamedTuple

from memgc_core.commit.plan import Edit, Skipped
from memgc_core.review.decision import Decision


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def combined_edits(decisions: Iterable[Decision]) -> tuple[list[Edit], list[Skipped]]:
    """One edit for each memory, and the changes that are left out because another covers them.

    A person's own edit comes first, and then the repairs that change the most.
    """
    by_id: defaultdict[str, list[Decision]] = defaultdict(list)
    for decision in decisions:
        by_id[decision.keep[0].id].append(decision)
    edits, skipped = [], []
    for own in by_id.values():
        record, taken = own[0].keep[0], list[_Splice]()
        splices = [(d.is_repair, _splice(record.content, d.text or "")) for d in own]
        for _, new in sorted(splices, key=lambda s: (s[0], s[1].start - s[1].end, s[1].start)):
            clashes = [old for old in taken if new.start < old.end and old.start < new.end]
            if not clashes:
                taken.append(new)
            elif not new.text and not any(old.text for old in clashes):
                taken.append(new)  # Two cuts that meet are one wider cut.
            elif any(old.text for old in clashes):
                skipped.append(Skipped(record, "another edit changes the same words"))
        text = own[0].text or "" if len(own) == 1 else _applied(record.content, taken)
        edits.append(Edit(record, text))
    return edits, skipped


def _splice(old: str, new: str) -> _Splice:
    """The one stretch in which two texts differ, widened to whole lines if it is a cut."""
    start = len(commonprefix([old, new]))  # noqa: RUF071
    same_end = len(commonprefix([old[start:][::-1], new[start:][::-1]]))  # noqa: RUF071
    end, text = len(old) - same_end, new[start : len(new) - same_end]
    # Lines that open alike make a cut ambiguous: "- a\n- b" less "a\n- " is also less "- a\n".
    back = start - (old.rfind("\n", 0, start) + 1)
    if not text and back and old[start - back : start] == old[end - back : end]:
        return _Splice(start - back, end - back, "")
    return _Splice(start, end, text)


def _applied(text: str, splices: list[_Splice]) -> str:
    pieces, position = list[str](), 0
    for splice in sorted(splices):
        pieces += text[position : splice.start], splice.text
        position = max(position, splice.end)
    return ("".join(pieces) + text[position:]).strip()
