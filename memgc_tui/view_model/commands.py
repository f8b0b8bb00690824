"""What each deciding key asks of the review.

A command returns a remark for the status line, or a question to ask first. It raises `UsageError`
if it does not apply where the cursor is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memgc_core.decisions import PINNED
from memgc_core.display import counted
from memgc_core.errors import UsageError
from memgc_core.flags.secrets import redact as without_secrets
from memgc_core.records import MemoryRecord
from memgc_core.report import Cluster, Contradiction, Finding
from memgc_core.review import Effect
from memgc_tui.desk.desk import Desk
from memgc_tui.desk.panes import FindingsPane, Item
from memgc_tui.desk.states import UNDECIDED, State


@dataclass(frozen=True)
class Question:
    title: str
    text: str
    verb: str
    then: "Command"


Command = Callable[[Desk], str | Question | None]


def approve(desk: Desk) -> str | Question | None:
    items = desk.selected
    if len(items) > 1:
        return _ask_to_approve(desk, items, "selected")
    if _without_winner(desk, items):
        raise UsageError("No winner is proposed: < keeps the left, > the right, n both.")
    _approve(desk, items)
    if items and desk.pane.state_at(desk.pane.cursor.position) is State.BLOCKED:
        return "Approved, but blocked by another decision: it stays."
    return _advance(desk)


def reject(desk: Desk) -> str | None:
    items, last = desk.selected, max(desk.pane.cursor.selection, default=0)
    remark = _reject(desk, items)
    desk.pane.cursor.move_to(last)
    ending = _advance(desk)
    return remark if len(items) > 1 else ending


def skip(desk: Desk) -> str | None:
    desk.pane.cursor.anchor = None
    return _advance(desk)


def clear(desk: Desk) -> str:
    items, review = desk.selected, desk.review
    if findings := _findings(items):
        changed = desk.stage(lambda: review.clear(findings))
        if not changed and len(items) == 1:
            changed = desk.stage(lambda: review.unstage([_pointed(desk)]))
    else:
        changed = desk.stage(lambda: review.unstage(_records(items)))
    return f"Cleared {counted(changed, 'decision')}." if changed else "No decision was made here."


def approve_shown(desk: Desk) -> Question:
    return _ask_to_approve(desk, _undecided(desk, UNDECIDED), "undecided")


def reject_shown(desk: Desk) -> Question:
    # Rejecting a cluster that is approved in part would take that approval back.
    items = _undecided(desk, frozenset({State.OPEN}))
    text = f"{_where(desk)}\nTheir memories stay, and are not proposed again until they change."
    title = f"Keep {counted(len(items), 'undecided row')}?"
    return Question(title, text, "Keep", lambda desk: _reject(desk, items))


def approve_safe(desk: Desk) -> str:
    before = desk.review.prune_count
    shown = [item for pane in desk.findings for item in pane.in_states(frozenset({State.OPEN}))]
    if not desk.stage(lambda: desk.review.approve_safe(_findings(shown))):
        return "Nothing safe is left to approve."
    if desk.pane.current and desk.pane.state_at(desk.pane.cursor.position) not in UNDECIDED:
        _advance(desk)
    within = " in this filter" if desk.query.text else ""
    more = counted(desk.review.prune_count - before, "memory")
    return f"Approved everything safe{within}: {more} to prune. u undoes it."


def choose(desk: Desk) -> None:
    finding, record = desk.pane.current, desk.pointed
    if not isinstance(finding, Cluster | Contradiction) or record is None:
        raise UsageError("Only a cluster or a contradiction has a survivor to choose.")
    if isinstance(finding, Contradiction):
        older, newer = finding.older_side[0], finding.newer_side[0]
        decision = desk.review.decision_on(finding)
        if decision and decision.chosen:
            record = newer if decision.chosen in finding.older_side else older
        elif finding.has_winner:
            record = older
    desk.stage(lambda: desk.review.choose(finding, record))


def keep_older(desk: Desk) -> str | None:
    return _keep_side(desk, lambda pair: pair.older_side[0])


def keep_newer(desk: Desk) -> str | None:
    return _keep_side(desk, lambda pair: pair.newer_side[0])


def spare(desk: Desk) -> None:
    cluster = desk.pane.current
    if not isinstance(cluster, Cluster):
        raise UsageError("Only a member of a cluster can be spared.")
    record, decision = _pointed(desk), desk.review.decision_on(cluster)
    if record.id == ((decision and decision.chosen) or cluster.survivor).id:
        raise UsageError("The survivor always stays. ← and → point at another member.")
    desk.stage(lambda: desk.review.toggle_spared(cluster, record))


def pin(desk: Desk) -> str:
    review, items = desk.review, desk.selected
    if len(items) > 1 and isinstance(items[0], Cluster | Contradiction):
        raise UsageError("Pin the members of a cluster or a pair one at a time.")
    records = [_pointed(desk)] if len(items) <= 1 else _single_records(items)
    if all(map(review.is_pinned, records)):
        raise UsageError("Already pinned. K lists pins and takes them back.")
    if all(review.effect_on(record.id) is Effect.PIN for record in records):
        desk.stage(lambda: review.unstage(records, PINNED))
        return "The pin is taken back."
    pinned = desk.stage(lambda: review.pin(records))
    return f"Staged {counted(pinned, 'pin')}: never to be proposed again."


def redact(desk: Desk) -> str:
    record = _pointed(desk)
    text = desk.review.text_of(record)
    if (clean := without_secrets(text)) == text:
        raise UsageError("This memory's text holds no secret, and its fields cannot be edited.")
    desk.stage(lambda: desk.review.edit(record, clean))
    return "Staged: the memory stays, without its secret."


def undo(desk: Desk) -> str:
    return f"Undid {counted(n, 'decision')}." if (n := desk.undo()) else "Nothing to undo."


def redo(desk: Desk) -> str:
    return f"Redid {counted(n, 'decision')}." if (n := desk.redo()) else "Nothing to redo."


def discard(desk: Desk) -> str:
    return f"Discarded {counted(desk.stage(desk.review.discard), 'decision')}. u brings them back."


def edit(record: MemoryRecord, text: str) -> Command:
    def command(desk: Desk) -> str:
        changed = desk.stage(lambda: desk.review.edit(record, text))
        return "The edit is staged." if changed else "The text is unchanged."

    return command


def _ask_to_approve(desk: Desk, items: list[Item], which: str) -> Question:
    findings = _findings(items)
    if findings:
        held = sum(not finding.safe for finding in findings)
        lines = [_where(desk), f"Safe: {len(items) - held:,}. Held for a person to read: {held:,}."]
    else:
        lines = [_where(desk), "Every one of these memories would go, proposed or not."]
    if waiting := _without_winner(desk, items):
        lines.append(f"Left undecided, as no winner is chosen: {waiting:,}.")

    def then(desk: Desk) -> str:
        last = max(desk.pane.cursor.selection, default=0)
        approved = _approve(desk, items)
        desk.pane.cursor.move_to(last)
        _advance(desk)
        return f"Approved {counted(approved, 'row')}. u undoes it."

    verb = "Approve" if findings else "Prune"
    return Question(f"{verb} {counted(len(items), f'{which} row')}?", "\n".join(lines), verb, then)


def _approve(desk: Desk, items: Sequence[Item]) -> int:
    if findings := _findings(items):
        return desk.stage(lambda: desk.review.approve(findings))
    return desk.stage(lambda: desk.review.prune(_records(items)))


def _reject(desk: Desk, items: Sequence[Item]) -> str:
    if findings := _findings(items):
        changed = desk.stage(lambda: desk.review.reject(findings))
    else:
        changed = desk.stage(lambda: desk.review.keep(_records(items)))
    return f"Kept {counted(changed, 'row')}. u undoes it."


def _keep_side(desk: Desk, side: Callable[[Contradiction], MemoryRecord]) -> str | None:
    pair = desk.pane.current
    if not isinstance(pair, Contradiction):
        raise UsageError("Only a contradiction has sides.")
    desk.stage(lambda: desk.review.approve_keeping(pair, side(pair)))
    if desk.pane.state_at(desk.pane.cursor.position) is State.BLOCKED:
        return "Approved, but blocked by another decision: the other side stays."
    return _advance(desk)


def _advance(desk: Desk) -> str | None:
    """Never wraps or leaves the pane: a held-down `y` must not reach what was skipped."""
    pane = desk.pane
    if (position := pane.next_undecided(1)) is not None:
        pane.cursor.move_to(position)
        return None
    if not isinstance(pane, FindingsPane) or pane.decided < len(pane.items):
        return "No undecided row below. [ goes back to one, tab to the next pane."
    if all(other.decided == len(other.items) for other in desk.findings):
        return "Everything is decided. c previews the commit."
    return "This pane is done. tab goes to the next."


def _undecided(desk: Desk, states: frozenset[State]) -> list[Item]:
    if not isinstance(desk.pane, FindingsPane) and not desk.query.text:
        raise UsageError("That would be the whole store. Filter with / or select with v first.")
    if not (items := desk.pane.in_states(states)):
        raise UsageError("No undecided row is shown here.")
    return items


def _without_winner(desk: Desk, items: Sequence[Item]) -> int:
    pairs = (item for item in items if isinstance(item, Contradiction) and not item.has_winner)
    return sum(not ((d := desk.review.decision_on(pair)) and d.chosen) for pair in pairs)


def _where(desk: Desk) -> str:
    matching = f", matching “{desk.query.text}”" if desk.query.text else ""
    return f"In the {desk.pane.kind.title} pane{matching}."


def _pointed(desk: Desk) -> MemoryRecord:
    if (record := desk.pointed) is None:
        raise UsageError("There is no memory here.")
    return record


def _findings(items: Sequence[Item]) -> list[Finding]:
    return [item for item in items if not isinstance(item, MemoryRecord)]


def _records(items: Sequence[Item]) -> list[MemoryRecord]:
    return [item for item in items if isinstance(item, MemoryRecord)]


def _single_records(items: Sequence[Item]) -> list[MemoryRecord]:
    singles = (item for item in items if not isinstance(item, Cluster | Contradiction))
    return [item if isinstance(item, MemoryRecord) else item.record for item in singles]
