"""What each deciding key asks of the review.

A command returns a remark for the status line, or a question to ask first. It raises `UsageError`
if it does not apply where the cursor is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memgc_core import MemoryRecord, UsageError
from memgc_core.display import counted
from memgc_core.report import Cluster, Contradiction, Finding, Flag
from memgc_core.review import PINNED, Effect, Review
from memgc_tui.view_model.items import GroupRow, Item, findings_in, targets_of
from memgc_tui.view_model.model import ViewModel
from memgc_tui.view_model.panes import FindingsPane, MemoriesPane
from memgc_tui.view_model.states import UNDECIDED, State

# Rejecting a row that is approved in part would take that approval back.
_UNTOUCHED = frozenset({State.OPEN})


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
    if findings := findings_in(items):
        changed = model.stage(lambda: review.clear(findings))
        if not changed and len(items) == 1:
            changed = model.stage(lambda: review.unstage([_pointed(model)]))
    else:
        changed = model.stage(lambda: review.unstage(_records(items)))
    return f"Cleared {counted(changed, 'decision')}." if changed else "No decision was made here."


def approve_shown(model: ViewModel) -> Question:
    return _ask_to_approve(model, _undecided(model, UNDECIDED), "undecided")


def reject_shown(model: ViewModel) -> Question:
    return _ask_to_reject(model, _undecided(model, _UNTOUCHED), "undecided")


def approve_kind(model: ViewModel) -> Question:
    kind, items = _undecided_of_kind(model, UNDECIDED)
    return _ask_to_approve(model, items, f"“{kind}”")


def reject_kind(model: ViewModel) -> Question:
    kind, items = _undecided_of_kind(model, _UNTOUCHED)
    return _ask_to_reject(model, items, f"“{kind}”")


def remove(model: ViewModel) -> str:
    record = _pointed(model)
    model.stage(lambda: model.review.prune([record]))
    if obstacle := model.review.obstacle(record.id):
        return f"Approved, but it stays: {obstacle}."
    return "Staged: the whole memory goes. u undoes it."


def approve_safe(model: ViewModel) -> str:
    before = model.review.prune_count
    shown = [item for pane in model.findings for item in pane.in_states(_UNTOUCHED)]
    if not model.stage(lambda: model.review.approve_safe(findings_in(shown))):
        return "Nothing safe is left to approve."
    _leave_if_decided(model)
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
    review, item, target = model.review, model.pane.current, model.target
    if target is None or not isinstance(item, Cluster | GroupRow):
        raise UsageError("Only a member of a cluster or a line of a group can be spared.")
    record, _, finding = target
    if isinstance(finding, Cluster):
        decision = review.decision_on(finding)
        if record.id == ((decision and decision.chosen) or finding.survivor).id:
            raise UsageError("The survivor always stays. ← and → point at another member.")
        model.stage(lambda: review.toggle_spared(finding, record))
    elif isinstance(finding, Flag):
        step = review.reject
        if review.answer_to(finding) == "reject":
            is_approved = "approve" in map(review.answer_to, findings_in([item]))
            step = review.approve if is_approved else review.clear
        model.stage(lambda: step([finding]))


def pin(model: ViewModel) -> str:
    review, items = model.review, model.selected
    if len(items) > 1 and any(isinstance(i, Cluster | Contradiction | GroupRow) for i in items):
        raise UsageError("Pin the members of a cluster, pair or group one at a time.")
    records = [_pointed(model)] if len(items) <= 1 else [targets_of(i)[0].record for i in items]
    if all(map(review.is_pinned, records)):
        raise UsageError("Already pinned. K lists pins and takes them back.")
    if all(review.effect_on(record.id) is Effect.PIN for record in records):
        model.stage(lambda: review.unstage(records, PINNED))
        return "The pin is taken back."
    pinned = model.stage(lambda: review.pin(records))
    return f"Staged {counted(pinned, 'pin')}: never to be proposed again."


def redact(model: ViewModel) -> str:
    record = _pointed(model)
    model.stage(lambda: model.review.redact(record))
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
    proposals = [item for item in items if not isinstance(item, MemoryRecord)]
    if proposals:
        items = list(proposals)
        held = sum(not proposal.safe for proposal in proposals)
        lines = [
            _where(model),
            f"Safe: {len(items) - held:,}. Held for a person to read: {held:,}.",
        ]
        if any(isinstance(item, GroupRow) for item in items):
            entries = sum(len(targets_of(item)) for item in items)
            lines.append(f"With the lines of their groups, that is {counted(entries, 'entry')}.")
    else:
        lines = [_where(model), "Every one of these memories would go, proposed or not."]
    if waiting := _without_winner(model, items):
        lines.append(f"Left undecided, as no winner is chosen: {waiting:,}.")

    def then(model: ViewModel) -> str:
        last = max(model.pane.cursor.selection, default=0)
        approved = _approve(model, items)
        model.pane.cursor.move_to(last)
        _advance(model)
        return f"Approved {counted(approved, 'proposal' if proposals else 'removal')}. u undoes it."

    verb = "Approve" if proposals else "Prune"
    return Question(f"{verb} {counted(len(items), f'{which} row')}?", "\n".join(lines), verb, then)


def _ask_to_reject(model: ViewModel, items: list[Item], which: str) -> Question:
    def then(model: ViewModel) -> str:
        remark = _reject(model, items)
        _leave_if_decided(model)
        return remark

    text = f"{_where(model)}\nTheir memories stay, and are not proposed again until they change."
    return Question(f"Keep {counted(len(items), f'{which} row')}?", text, "Keep", then)


def _approve(model: ViewModel, items: Sequence[Item]) -> int:
    if findings := _to_approve(items, model.review):
        return model.stage(lambda: model.review.approve(findings))
    return model.stage(lambda: model.review.prune(_records(items)))


def _reject(model: ViewModel, items: Sequence[Item]) -> str:
    if findings := findings_in(items):
        changed = model.stage(lambda: model.review.reject(findings))
    else:
        changed = model.stage(lambda: model.review.keep(_records(items)))
    return f"Kept {counted(changed, 'entry')}. u undoes it."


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
    waiting = [other for other in model.findings if other.decided < len(other.items)]
    if not waiting and not isinstance(pane, MemoriesPane):
        return "Everything is decided. c previews the commit."
    if pane in waiting or not isinstance(pane, FindingsPane):
        return "No undecided row below. [ goes back to one, tab to the next pane."
    number = model.panes.index(waiting[0]) + 1
    return f"This pane is done. {number} goes to {waiting[0].kind.title}."


def _leave_if_decided(model: ViewModel) -> None:
    if model.pane.current and model.pane.state_at(model.pane.cursor.position) not in UNDECIDED:
        _advance(model)


def _undecided_of_kind(model: ViewModel, states: frozenset[State]) -> tuple[str, list[Item]]:
    if not isinstance(model.pane, FindingsPane) or model.pane.current is None:
        raise UsageError("Go to a row in one of the panes 1 to 4 first.")
    kind, items = model.pane.of_current_kind(states)
    if not items:
        raise UsageError(f"No undecided “{kind}” row is shown here.")
    return kind, items


def _undecided(model: ViewModel, states: frozenset[State]) -> list[Item]:
    if isinstance(model.pane, MemoriesPane) and not model.query.text:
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


def _to_approve(items: Sequence[Item], review: Review) -> list[Finding]:
    """Their findings, less the lines spared from a group. Approving a rejected group takes all."""
    findings: list[Finding] = []
    for item in items:
        if isinstance(item, GroupRow):
            wanted = [f for f in item.findings if review.answer_to(f) != "reject"]
            findings += wanted or item.findings
        elif not isinstance(item, MemoryRecord):
            findings.append(item)
    return findings


def _records(items: Sequence[Item]) -> list[MemoryRecord]:
    return [item for item in items if isinstance(item, MemoryRecord)]
