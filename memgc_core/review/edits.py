"""Joins the edits that several decisions make to one memory."""

import re
from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix
from typing import NamedTuple

from memgc_core.commit.plan import Edit, Skipped
from memgc_core.review.decision import Decision

_BARE_HEADING = re.compile(r"^((#{1,6}) [^\n]*\S)(?:\s*\Z|\s*\n(?=#{1,6} )(?!\2#))", re.MULTILINE)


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
        content = record.content.strip()  # Or each cut would also seem to change the ends.
        splices = [(d.is_repair, _splice(content, (d.text or "").strip())) for d in own]
        for _, new in sorted(splices, key=lambda s: (s[0], s[1].start - s[1].end, s[1].start)):
            clashes = [old for old in taken if new.start < old.end and old.start < new.end]
            if not clashes:
                taken.append(new)
            elif not new.text and not any(old.text for old in clashes):
                taken.append(new)  # Two cuts that meet are one wider cut.
            elif any(old.text for old in clashes):
                skipped.append(Skipped(record, "another edit changes the same words"))
        text = own[0].text or "" if len(own) == 1 else _applied(content, taken)
        if all(decision.is_repair for decision in own):
            text = _without_emptied_headings(record.content, text)
        edits.append(Edit(record, text))
    return edits, skipped


def _without_emptied_headings(old: str, new: str) -> str:
    """A heading inside a memory goes with the last of its lines."""
    were_bare = {heading[1] for heading in _BARE_HEADING.finditer(old)}
    while True:
        shorter = _BARE_HEADING.sub(lambda bare: bare[0] if bare[1] in were_bare else "", new)
        if shorter == new or not shorter.strip():
            return new
        new = shorter.strip()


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
