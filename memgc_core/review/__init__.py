"""From a report to a plan: the decisions, and the rules that no set of them can break."""

from memgc_core.review.decision import Decision
from memgc_core.review.ledger import Change, Fate
from memgc_core.review.review import Review

__all__ = ["Change", "Decision", "Fate", "Review"]
