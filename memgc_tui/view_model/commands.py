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
from memgc_tui.view_model.model import ViewModel
from memgc_tui.view_model.panes import FindingsPane, Item
from memgc_tui.view_model.states import UNDECIDED, State


@dataclass(frozen=True)
class Question:
    title: str
    text: str
    verb: str
    then: "Command"


Command = Callable[[ViewModel], str | Question | None]


def approve(model: ViewModel) -> str | Question | None:
    items = model.selected
    if len(items) > 1:
        return _ask_to_approve(model, items, "selected")
    if _without_winner(model, items):
        raise UsageError("No winner is proposed: < keeps the left, > the right, n both.")
    _approve(model, items)
    if items and model.pane.state_at(model.pane.cursor.position) is State.BLOCKED:
        return "Approved, but blocked by another decision: it stays."
    return _advance(model)


def reject(model: ViewModel) -> str | None:
    items, last = model.selected, max(model.pane.cursor.selection, default=0)
    remark = _reject(model, items)
    model.pane.cursor.move_to(last)
    ending = _advance(model)
    return remark if len(items) > 1 else ending


def skip(model: ViewModel) -> str | None:
    model.pane.cursor.anchor = None
    return _advance(model)


def clear(model: ViewModel) -> str:
    items, review = model.selected, model.review
    if findings := _findings(items):
        changed = model.stage(lambda: review.clear(findings))
        if not changed and len(items) == 1:
            changed = model.stage(lambda: review.unstage([_pointed(model)]))
    else:
        changed = model.stage(lambda: review.unstage(_records(items)))
    return f"Cleared {counted(changed, 'decision')}." if changed else "No decision was made here."


def approve_shown(model: ViewModel) -> Question:
    return _ask_to_approve(model, _undecided(model, UNDECIDED), "undecided")


def reject_shown(model: ViewModel) -> Question:
    # Rejecting a cluster that is approved in part would take that approval back.
    items = _undecided(model, frozenset({State.OPEN}))
    text = f"{_where(model)}\nTheir memories stay, and are not proposed again until they change."
    title = f"Keep {counted(len(items), 'undecided row')}?"
    return Question(title, text, "Keep", lambda model: _reject(model, items))


def approve_safe(model: ViewModel) -> str:
    before = model.review.prune_count
    shown = [item for pane in model.findings for item in pane.in_states(frozenset({State.OPEN}))]
    if not model.stage(lambda: model.review.approve_safe(_findings(shown))):
        return "Nothing safe is left to approve."
    if model.pane.current and model.pane.state_at(model.pane.cursor.position) not in UNDECIDED:
        _advance(model)
    within = " in this filter" if model.query.text else ""
    more = counted(model.review.prune_count - before, "memory")
    return f"Approved everything safe{within}: {more} to prune. u undoes it."


def choose(model: ViewModel) -> None:
    finding, record = model.pane.current, model.pointed
    if not isinstance(finding, Cluster | Contradiction) or record is None:
        raise UsageError("Only a cluster or a contradiction has a survivor to choose.")
    if isinstance(finding, Contradiction):
        older, newer = finding.older_side[0], finding.newer_side[0]
        decision = model.review.decision_on(finding)
        if decision and decision.chosen:
            record = newer if decision.chosen in finding.older_side else older
        elif finding.has_winner:
            record = older
    model.stage(lambda: model.review.choose(finding, record))


def keep_older(model: ViewModel) -> str | None:
    return _keep_side(model, lambda pair: pair.older_side[0])


def keep_newer(model: ViewModel) -> str | None:
    return _keep_side(model, lambda pair: pair.newer_side[0])


def spare(model: ViewModel) -> None:
    cluster = model.pane.current
    if not isinstance(cluster, Cluster):
        raise UsageError("Only a member of a cluster can be spared.")
    record, decision = _pointed(model), model.review.decision_on(cluster)
    if record.id == ((decision and decision.chosen) or cluster.survivor).id:
        raise UsageError("The survivor always stays. ← and → point at another member.")
    model.stage(lambda: model.review.toggle_spared(cluster, record))


def pin(model: ViewModel) -> str:
    review, items = model.review, model.selected
    if len(items) > 1 and isinstance(items[0], Cluster | Contradiction):
        raise UsageError("Pin the members of a cluster or a pair one at a time.")
    records = [_pointed(model)] if len(items) <= 1 else _single_records(items)
    if all(map(review.is_pinned, records)):
        raise UsageError("Already pinned. K lists pins and takes them back.")
    if all(review.effect_on(record.id) is Effect.PIN for record in records):
        model.stage(lambda: review.unstage(records, PINNED))
        return "The pin is taken back."
    pinned = model.stage(lambda: review.pin(records))
    return f"Staged {counted(pinned, 'pin')}: never to be proposed again."


def redact(model: ViewModel) -> str:
    record = _pointed(model)
    text = model.review.text_of(record)
    if (clean := without_secrets(text)) == text:
        raise UsageError("This memory's text holds no secret, and its fields cannot be edited.")
    model.stage(lambda: model.review.edit(record, clean))
    return "Staged: the memory stays, without its secret."


def undo(model: ViewModel) -> str:
    return f"Undid {counted(n, 'decision')}." if (n := model.undo()) else "Nothing to undo."


def redo(model: ViewModel) -> str:
    return f"Redid {counted(n, 'decision')}." if (n := model.redo()) else "Nothing to redo."


def discard(model: ViewModel) -> str:
    return (
        f"Discarded {counted(model.stage(model.review.discard), 'decision')}. u brings them back."
    )


def edit(record: MemoryRecord, text: str) -> Command:
    def command(model: ViewModel) -> str:
        changed = model.stage(lambda: model.review.edit(record, text))
        return "The edit is staged." if changed else "The text is unchanged."

    return command


def _ask_to_approve(model: ViewModel, items: list[Item], which: str) -> Question:
    findings = _findings(items)
    if findings:
        held = sum(not finding.safe for finding in findings)
        lines = [
            _where(model),
            f"Safe: {len(items) - held:,}. Held for a person to read: {held:,}.",
        ]
    else:
        lines = [_where(model), "Every one of these memories would go, proposed or not."]
    if waiting := _without_winner(model, items):
        lines.append(f"Left undecided, as no winner is chosen: {waiting:,}.")

    def then(model: ViewModel) -> str:
        last = max(model.pane.cursor.selection, default=0)
        approved = _approve(model, items)
        model.pane.cursor.move_to(last)
        _advance(model)
        return f"Approved {counted(approved, 'row')}. u undoes it."

    verb = "Approve" if findings else "Prune"
    return Question(f"{verb} {counted(len(items), f'{which} row')}?", "\n".join(lines), verb, then)


def _approve(model: ViewModel, items: Sequence[Item]) -> int:
    if findings := _findings(items):
        return model.stage(lambda: model.review.approve(findings))
    return model.stage(lambda: model.review.prune(_records(items)))


def _reject(model: ViewModel, items: Sequence[Item]) -> str:
    if findings := _findings(items):
        changed = model.stage(lambda: model.review.reject(findings))
    else:
        changed = model.stage(lambda: model.review.keep(_records(items)))
    return f"Kept {counted(changed, 'row')}. u undoes it."


def _keep_side(model: ViewModel, side: Callable[[Contradiction], MemoryRecord]) -> str | None:
    pair = model.pane.current
    if not isinstance(pair, Contradiction):
        raise UsageError("Only a contradiction has sides.")
    model.stage(lambda: model.review.approve_keeping(pair, side(pair)))
    if model.pane.state_at(model.pane.cursor.position) is State.BLOCKED:
        return "Approved, but blocked by another decision: the other side stays."
    return _advance(model)


def _advance(model: ViewModel) -> str | None:
    """Never wraps or leaves the pane: a held-down `y` must not reach what was skipped."""
    pane = model.pane
    if (position := pane.next_undecided(1)) is not None:
        pane.cursor.move_to(position)
        return None
    if not isinstance(pane, FindingsPane) or pane.decided < len(pane.items):
        return "No undecided row below. [ goes back to one, tab to the next pane."
    if all(other.decided == len(other.items) for other in model.findings):
        return "Everything is decided. c previews the commit."
    return "This pane is done. tab goes to the next."


def _undecided(model: ViewModel, states: frozenset[State]) -> list[Item]:
    if not isinstance(model.pane, FindingsPane) and not model.query.text:
        raise UsageError("That would be the whole store. Filter with / or select with v first.")
    if not (items := model.pane.in_states(states)):
        raise UsageError("No undecided row is shown here.")
    return items


def _without_winner(model: ViewModel, items: Sequence[Item]) -> int:
    pairs = (item for item in items if isinstance(item, Contradiction) and not item.has_winner)
    return sum(not ((d := model.review.decision_on(pair)) and d.chosen) for pair in pairs)


def _where(model: ViewModel) -> str:
    matching = f", matching “{model.query.text}”" if model.query.text else ""
    return f"In the {model.pane.kind.title} pane{matching}."


def _pointed(model: ViewModel) -> MemoryRecord:
    if (record := model.pointed) is None:
        raise UsageError("There is no memory here.")
    return record


def _findings(items: Sequence[Item]) -> list[Finding]:
    return [item for item in items if not isinstance(item, MemoryRecord)]


def _records(items: Sequence[Item]) -> list[MemoryRecord]:
    return [item for item in items if isinstance(item, MemoryRecord)]


def _single_records(items: Sequence[Item]) -> list[MemoryRecord]:
    singles = (item for item in items if not isinstance(item, Cluster | Contradiction))
    return [item if isinstance(item, MemoryRecord) else item.record for item in singles]
