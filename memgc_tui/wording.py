"""Phrases that several screens use."""

from memgc_core.decisions import EDITED, PINNED
from memgc_core.display import counted
from memgc_core.review import Review


def staged(review: Review) -> str:
    """Such as "101 to prune, 1 kept"; empty if nothing is staged."""
    kinds = review.kept_by_kind
    kept = kinds.total() - kinds[PINNED] - kinds[EDITED]
    parts = {
        "to prune": review.prune_count,
        "blocked": review.blocked_count,
        "kept": kept,
        "to pin": kinds[PINNED],
        "to edit": kinds[EDITED],
    }
    text = ", ".join(f"{number:,} {what}" for what, number in parts.items() if number)
    return text or (counted(len(review.decisions), "choice") if review.decisions else "")
