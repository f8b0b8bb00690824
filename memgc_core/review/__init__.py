"""From a report to a plan: the decisions, and the rules that no set of them can break."""

from memgc_core.review.decision import Decision
from memgc_core.review.review import Review
from memgc_core.review.staged import Change, Effect

__all__ = ["Change", "Decision", "Effect", "Review"]
