"""From a report to a plan: the decisions, and the rules that no set of them can break.

An interface finds here the review, and the types and kinds of decision that it hands out.
"""

from memgc_core.commit.plan import Outcome, Plan, Purged
from memgc_core.decisions import CHOSEN, DUPLICATE, EDITED, EXPIRED, MANUAL, PINNED, RESTORED
from memgc_core.review.decision import Decision, key_of, kind_of
from memgc_core.review.review import Review, require_fit_text
from memgc_core.review.staged import Change, Effect
from memgc_core.stores.base import Preview

__all__ = [
    "CHOSEN",
    "DUPLICATE",
    "EDITED",
    "EXPIRED",
    "MANUAL",
    "PINNED",
    "RESTORED",
    "Change",
    "Decision",
    "Effect",
    "Outcome",
    "Plan",
    "Preview",
    "Purged",
    "Review",
    "key_of",
    "kind_of",
    "require_fit_text",
]
