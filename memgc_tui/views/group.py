"""A group in the detail view: what stays, and a page of the lines that go."""

from textual.content import Content

from memgc_core.display import counted, sentence
from memgc_core.report import Cluster, Flag
from memgc_core.review import Review
from memgc_tui.view_model.items import GroupRow, Target
from memgc_tui.view_model.panes import state_of_target
from memgc_tui.views.text import (
    GOOD,
    KEY,
    MUTED,
    STATE_STYLES,
    excerpt,
    line,
    located,
    part_of,
    place,
    place_column,
    wrapped,
)

_OPENED_LINES = 4


def staying(group: GroupRow, width: int, room: int) -> list[Content]:
    """A heading, and at most `room` of the survivors or witnesses."""
    records = group.staying
    if not records:
        return []
    more = f", the first {room} shown" if len(records) > room else ""
    heading = Content.assemble(
        ("Stays", f"bold {GOOD}"), (f" · {counted(len(records), 'entry')}{more}", MUTED)
    )
    return [heading, *("  " + located(r, width - 2) for r in records[:room])]


def going(target: Target, review: Review, width: int, *, pointed: bool) -> Content:
    state = state_of_target(target, review)
    start = Content.assemble(
        ("┃ " if pointed else "  ", KEY), (f"{state:<5} ", STATE_STYLES[state])
    )
    text = part_of(target.record.content, target.span)
    start += place_column(target, width - start.cell_length)
    return start + excerpt(text, width - start.cell_length)


def about(target: Target, width: int, *, opened: bool) -> list[Content]:
    """Why the pointed line goes, after more of its text if the group is opened."""
    record, span, finding = target
    lines = []
    if opened:
        lines = wrapped(excerpt(part_of(record.content, span), _OPENED_LINES * width), width)
    if isinstance(finding, Flag):
        lines += wrapped(line(sentence(finding.reason), MUTED), width)
    elif isinstance(finding, Cluster) and opened:
        where = place(finding.survivor, None, width) or line(finding.keep, MUTED)
        lines += wrapped(Content.styled("The copy that stays: ", MUTED) + where, width)
    return lines
