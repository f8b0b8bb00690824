"""Where a row stands, in the word that its list shows."""

from enum import StrEnum

from memgc_core.report import Cluster, Expiry, Finding, Flag
from memgc_core.review import Decision, Effect, Review


class State(StrEnum):
    OPEN = "?"
    PART = "part"
    """A cluster whose safe members are approved, while its held ones still wait."""
    PRUNE = "PRUNE"
    KEEP = "keep"
    PIN = "pin"
    EDIT = "edit"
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
        return _state_of_single(review.effect_on(finding.record.id), decision)
    if decision is None or decision.answer == "open":
        return State.OPEN
    if decision.answer == "reject":
        return State.KEEP
    if any(review.effect_on(record.id) is not Effect.PRUNE for record in decision.remove):
        return State.BLOCKED
    answered = len(decision.remove) + len(decision.keep)
    if isinstance(finding, Cluster) and answered < len(finding.members):
        return State.PART
    return State.PRUNE if decision.remove else State.KEEP


def _state_of_single(effect: Effect, decision: Decision | None) -> State:
    if effect is Effect.PRUNE:
        return State.PRUNE
    answer = decision.answer if decision else "open"
    if answer == "approve":
        return State.BLOCKED
    if effect is Effect.PIN or effect is Effect.EDIT:
        return STATE_OF_EFFECT[effect]
    # Being kept under another finding does not answer this one.
    return State.KEEP if answer == "reject" else State.OPEN
