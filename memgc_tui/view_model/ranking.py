"""The kinds into which a pane's rows fall, and the order in which they are first shown."""

from collections.abc import Sequence
from functools import cache

from memgc_core.report import Cluster, Contradiction, Expiry, Hold
from memgc_tui.view_model.items import GroupRow, Proposal, is_notice, targets_of

_RELATIONS = ("same", "contained", "similar")
_PASTED = "pasted"
_STRONG = 0.8


def kind_of_row(row: Proposal) -> str:
    """The heading that it is listed under. One key decides all the rows of a kind."""
    match row:
        case Expiry():
            return _held_for(row.hold)
        case GroupRow():
            first = row.findings[0]
            return _PASTED if isinstance(first, Cluster) else first.kind
        case Cluster() if any(Hold.MODEL in member.hold for member in row.members):
            return _held_for(Hold.MODEL)
        case Cluster():
            # The loosest member names it, so that approving "same" takes no rewording along.
            return max({member.relation for member in row.members}, key=_RELATIONS.index)
        case Contradiction():
            return "contradiction"
        case _:
            return row.kind


def strength_of(row: Proposal) -> float:
    """How sure its weakest part is, from 0 to 1. Age alone, and a notice, count as 0."""
    match row:
        case Expiry():
            return 0
        case GroupRow():
            return min(map(strength_of, row.findings))
        case Cluster():
            return min(m.similarity if m.relation == "similar" else 1 for m in row.members)
        case Contradiction():
            return row.confidence
        case _:
            return 0 if is_notice(row) else row.strength


def has_strong(rows: Sequence[Proposal]) -> bool:
    return any(strength_of(row) >= _STRONG for row in rows)


def ranked(rows: Sequence[Proposal]) -> tuple[list[Proposal], list[str]]:
    """The rows and their kinds: by kind, those with only weak rows last, then the strongest first.

    Within a kind, a file's rows stay together in reading order.
    """
    by_kind: dict[str, list[Proposal]] = {kind: [] for kind in ("safe", _PASTED, *_RELATIONS)}
    for row in rows:
        by_kind.setdefault(kind_of_row(row), []).append(row)
    kinds = sorted(by_kind, key=lambda kind: has_strong(by_kind[kind]), reverse=True)
    in_order = [row for kind in kinds for row in _strongest_first(by_kind[kind])]
    return in_order, [kind for kind in kinds for _ in by_kind[kind]]


def _strongest_first(rows: list[Proposal]) -> list[Proposal]:
    rows = sorted(rows, key=strength_of, reverse=True)
    by_file: dict[object, list[Proposal]] = {}
    for number, row in enumerate(rows):
        place = targets_of(row)[0].record.place
        by_file.setdefault((place and place.path) or number, []).append(row)
    for of_file in by_file.values():
        if len(of_file) > 1:
            of_file.sort(key=lambda row: targets_of(row)[0].order)
    return [row for of_file in by_file.values() for row in of_file]


@cache
def _held_for(hold: Hold) -> str:
    return ", ".join(hold.words) or "safe"
