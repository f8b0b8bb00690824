"""The removals that bring each scope within its budget, after all other decisions."""

from collections import Counter

import msgspec

from memgc_core.display import estimate_tokens
from memgc_core.records import MemoryRecord
from memgc_core.review.decision import Decision
from memgc_core.review.edits import combined_edits
from memgc_core.review.review import Review
from memgc_core.scopes import label
from memgc_core.settings import PruneConfig

BUDGET = "budget"
"""The kind of these decisions, and so of their entries in the journal."""


class Unmet(msgspec.Struct, frozen=True):
    """A scope that stays over its budget, since all that is left in it must stay."""

    scope: str
    memories: int
    tokens: int


def within_budget(review: Review, budget: PruneConfig) -> tuple[list[Decision], list[Unmet]]:
    if not review.report.over_budget:
        return [], []
    going = {id: review.records[id] for id in review.going}
    members = {c.keep: [m.record for m in c.members] for c in review.report.duplicates}
    texts = new_texts(review)
    gone, saved = _savings(review, going, texts)
    decisions, unmet = [], []
    for over in review.report.over_budget:
        count, tokens = over.memories - gone[over.scope], over.tokens - saved[over.scope]
        for record in over.spare:
            if budget.allows(count, tokens):
                break
            if record.id not in going and texts.get(record.id) != "":
                # Copies that went on its account must now go on their own, or it would stay.
                copies = (copy for copy in members.get(record.id, ()) if copy.id in going)
                key = f"{BUDGET}:{record.id}"
                decisions.append(Decision(key, BUDGET, "approve", (record, *copies)))
                count -= 1
                tokens -= estimate_tokens(texts.get(record.id, record.content))
        if not budget.allows(count, tokens):
            unmet.append(Unmet(label(over.scope), count, tokens))
    return decisions, sorted(unmet, key=lambda scope: (-scope.memories, scope.scope))


def new_texts(review: Review) -> dict[str, str]:
    """By id, what the staged repairs leave of each memory. One with nothing left is removed."""
    edits, _ = combined_edits(d for d in review.decisions.values() if d.text is not None)
    return {e.record.id: e.after.content for e in edits if e.record.id not in review.going}


def _savings(
    review: Review, going: dict[str, MemoryRecord], texts: dict[str, str]
) -> tuple[Counter[str], Counter[str]]:
    """By scope: the memories and the tokens that removals and new `texts` take away."""
    records = [*going.values(), *(review.records[id] for id in texts)]
    numbers, keys = review.scoping.number(records)
    memories, tokens = Counter[str](), Counter[str]()
    for record, number in zip(records, numbers, strict=True):
        left = texts.get(record.id, "")
        memories[keys[number]] += not left
        tokens[keys[number]] += estimate_tokens(record.content) - estimate_tokens(left)
    return memories, tokens
