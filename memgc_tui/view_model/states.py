"""Where a row stands, in the word that its list shows."""

from collections.abc import Iterable
from enum import StrEnum

from memgc_core.report import Cluster, Expiry, Finding, Flag
from memgc_core.review import Decision, Effect, Review
from memgc_tui.view_model.items import targets_of


class State(StrEnum):
    OPEN = "?"
    PART = "part"
    """A cluster or group of which some lines are approved, while others still wait."""
    PRUNE = "PRUNE"
    KEEP = "keep"
    PIN = "pin"
    EDIT = "edit"
    NOTED = "noted"
    BLOCKED = "BLOCKED"


UNDECIDED = frozenset({State.OPEN, State.PART})

STATE_OF_EFFECT = {
    Effect.UNDECIDED: State.OPEN,
    Effect.PRUNE: State.PRUNE,
    Effect.KEEP: State.KEEP,
    Effect.PIN: State.PIN,
    Effect.EDIT: State.EDIT,
    Effect.BLOCKED: State.BLOCKED,
}


def state_of(finding: Finding, decision: Decision | None, review: Review) -> State:
    if isinstance(finding, (Expiry, Flag)):
        return _state_of_single(finding, decision, review)
    if decision is None:
        # With nothing left for it to remove, there is nothing to decide.
        effects = (review.effect_on(target.record.id) for target in targets_of(finding))
        return State.PRUNE if all(effect is Effect.PRUNE for effect in effects) else State.OPEN
    if decision.answer == "open":
        return State.OPEN
    if decision.answer == "reject":
        return State.KEEP
    if any(review.effect_on(record.id) is not Effect.PRUNE for record in decision.remove):
        return State.BLOCKED
    answered = len(decision.remove) + len(decision.keep)
    if isinstance(finding, Cluster) and answered < len(finding.members):
        return State.PART
    return State.PRUNE if decision.remove else State.KEEP


def state_of_group(states: Iterable[State]) -> State:
    found = set(states)
    if found & UNDECIDED:
        return State.PART if found & {State.PART, State.PRUNE, State.EDIT} else State.OPEN
    order = (State.BLOCKED, State.PRUNE, State.EDIT, State.KEEP, State.PIN, State.NOTED)
    return next(state for state in order if state in found)


def _state_of_single(finding: Expiry | Flag, decision: Decision | None, review: Review) -> State:
    record = finding.record
    if (effect := review.effect_on(record.id)) is Effect.PRUNE:
        return State.PRUNE
    if decision and decision.answer == "approve":
        if decision.remove:
            return State.BLOCKED
        return State.EDIT if decision.is_repair else State.NOTED
    if effect is Effect.PIN:
        return State.PIN
    # A person's own edit answers every finding on the memory. Another finding's answer does not.
    if effect is Effect.EDIT and review.text_of(record) != record.content:
        return State.EDIT
    return State.KEEP if decision and decision.answer == "reject" else State.OPEN
