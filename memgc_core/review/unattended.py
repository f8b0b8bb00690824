"""The review that `prune` makes without a person: what is safe, and what a policy takes."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import msgspec
from msgspec.structs import replace

from memgc_core.commit.apply import carry_out, preview
from memgc_core.commit.committer import Committer
from memgc_core.commit.plan import Outcome, Plan, Removal, Skipped
from memgc_core.decisions import CONTRADICTION, DUPLICATE, EXPIRED, MANUAL
from memgc_core.display import sentence
from memgc_core.records import MemoryRecord
from memgc_core.report import Contradiction, Finding, Flag, Hold, Report
from memgc_core.review.budget import BUDGET, Unmet, new_texts, within_budget
from memgc_core.review.decision import decide_safely
from memgc_core.review.policy import CONTRADICTIONS, LIFTABLE, Policy
from memgc_core.review.review import Review
from memgc_core.review.staged import Effect
from memgc_core.settings import PruneConfig
from memgc_core.settings.model import INCLUDE_NAMES
from memgc_core.state.journal import Commit
from memgc_core.times import now_ms

# A memory with one of these flags is no good reason to remove the one that it contradicts.
_DISCREDITING = ("injection", "junk", "relearned")


class Held(msgspec.Struct, frozen=True):
    """Proposals of one kind that were left for the same reasons."""

    kind: str
    """"expired", "duplicate", "contradiction" or "flag"."""
    count: int
    reasons: list[str]
    options: list[str] | None = None
    """The options with which `prune` would take them; `None` if only a person should."""
    would_remove: int = 0
    """How many more memories those options would remove, these among them."""
    would_edit: int = 0


class PruneResult(msgspec.Struct, frozen=True):
    pruned: list[MemoryRecord]
    """What was removed, or in a dry run what would be."""
    edited: list[MemoryRecord]
    """The same for edits, each record as it was before."""
    held_groups: list[Held]
    over_budget: list[Unmet]
    policy: Policy
    dry_run: bool
    report: Report
    plan: Plan
    commit: int | None = None
    skipped: list[Skipped] = []
    notes: list[str] = []
    diff: str | None = None
    """In a dry run that asked for it, the masked changes to a store's files."""

    @property
    def held(self) -> int:
        return sum(group.count for group in self.held_groups)


def prune(
    review: Review, committer: Committer, policy: Policy, *, dry_run: bool, diff: bool
) -> PruneResult:
    takeable = _Takeable(review, policy.config.min_confidence)
    review.approve_safe(lifted=policy.lifted)
    review.approve(takeable.taken_by(policy))
    for_budget, unmet = within_budget(review, policy.config)
    review.stage(for_budget)
    plan, report = _with_policies_named(review, policy), review.report
    if plan.removals or plan.edits:
        committer.store.require_writable()
    outcome = Outcome(pruned=[removal.record for removal in plan.removals])
    shown_diff = None
    if not dry_run:
        outcome = carry_out(plan, Commit("prune", now_ms()), committer, review.decided_elsewhere)
    elif diff and (found := preview(plan, committer)):
        changed = [*outcome.pruned, *(edit.record for edit in plan.edits)]
        skipped = [Skipped(r, found.refused[r.id]) for r in changed if r.id in found.refused]
        pruned = [record for record in outcome.pruned if record.id not in found.refused]
        outcome, shown_diff = Outcome(None, pruned, skipped=skipped, notes=found.notes), found.diff
    missed = {item.record.id for item in outcome.skipped}
    edited = [edit.record for edit in plan.edits if edit.record.id not in missed]
    if for_budget:
        review.undo()  # What a budget takes depends on the rest, so each offer works it out anew.
    held = _held(review, plan, policy, takeable)
    done = outcome.commit, outcome.skipped, outcome.notes, shown_diff
    return PruneResult(outcome.pruned, edited, held, unmet, policy, dry_run, report, plan, *done)


class _Takeable:
    """The contradictions and flags that `--include` can take, whichever names it was given."""

    def __init__(self, review: Review, min_confidence: float) -> None:
        self._review, self._min_confidence = review, min_confidence
        self._discredited = {f.id for f in review.report.flags if f.kind in _DISCREDITING}

    def name_for(self, finding: Contradiction | Flag) -> str | None:
        """The name that takes it; `None` if only a person can."""
        if isinstance(finding, Flag):
            name, changed = finding.kind, [finding.record]
            is_open = name in INCLUDE_NAMES and (finding.removes or finding.replacement is not None)
            if name == "restated" and finding.witness and finding.witness.id in self._review.going:
                return None  # The memory that was to go on saying it is going too.
        else:
            name, changed = CONTRADICTIONS, list(finding.older_side)
            is_open = finding.has_winner and finding.confidence >= self._min_confidence
            is_open = is_open and finding.newer not in self._discredited
        is_kept = any(r.pinned or self._review.decided.protects(r.id) for r in changed)
        return name if is_open and not is_kept and not finding.by_model else None

    def taken_by(self, policy: Policy) -> Iterator[Contradiction | Flag]:
        report, include = self._review.report, policy.config.include
        yield from (f for f in report.flags if f.kind in include and self.name_for(f))
        if CONTRADICTIONS in include:
            yield from filter(self.name_for, report.contradictions)


def _with_policies_named(review: Review, policy: Policy) -> Plan:
    """The plan, with each reason ending in the options that let a held proposal through."""
    plan, report, config = review.plan(), review.report, policy.config
    if not policy.options():
        return plan
    holds = {(EXPIRED, finding.id): finding.hold for finding in report.expired}
    holds |= {(DUPLICATE, m.id): m.hold for cluster in report.duplicates for m in cluster.members}
    repairs: dict[str, dict[str, None]] = {}
    for decision in (d for d in review.decisions.values() if d.is_repair):
        repairs.setdefault(decision.keep[0].id, {})[decision.kind] = None

    @cache
    def ending(hold: Hold, *kinds: str) -> str:
        behind = Policy.lifting(hold)
        if kinds == (BUDGET,):
            behind = Policy(replace(config, include=()))
        elif kinds:
            names = tuple(CONTRADICTIONS if kind == CONTRADICTION else kind for kind in kinds)
            behind = Policy(PruneConfig(names, config.min_confidence))
        return f" Policy: {options}." if (options := " ".join(behind.options())) else ""

    def named(removal: Removal) -> Removal:
        id, kind, reason = removal.record.id, removal.kind, sentence(removal.reason)
        if (kind, id) in holds:
            return replace(removal, reason=reason + ending(holds[kind, id]))
        if kind == BUDGET:
            reason = "Among the least useful in a scope over its budget."
        kinds = repairs[id] if kind == MANUAL else [kind]  # Repairs have left nothing of it.
        return replace(removal, reason=reason + ending(Hold.NONE, *kinds))

    edits = [
        replace(edit, by_policy="As proposed." + ending(Hold.NONE, *repairs[edit.record.id]))
        for edit in plan.edits
    ]
    return replace(plan, removals=list(map(named, plan.removals)), edits=edits)


def _held(review: Review, plan: Plan, policy: Policy, takeable: _Takeable) -> list[Held]:
    """The proposals that the plan leaves."""
    report, going = review.report, {removal.record.id for removal in plan.removals}
    members = (member for cluster in report.duplicates for member in cluster.members)
    holds = Counter(("expired", f.hold) for f in report.expired if f.id not in going)
    holds.update(("duplicate", m.hold) for m in members if m.id not in going)
    pairs = Counter(
        takeable.name_for(pair)
        for pair in report.contradictions
        if not any(all(r.id in going for r in side) for side in (pair.older_side, pair.newer_side))
    )
    repaired = {key for key, decision in review.decisions.items() if decision.is_repair}
    left = (f for f in report.flags if f.id not in going and review.key_of(f) not in repaired)
    flags = Counter((flag.kind, takeable.name_for(flag)) for flag in left)
    unsafe: list[Finding] = [expiry for expiry in report.expired if not expiry.safe]
    unsafe += (cluster for cluster in report.duplicates if not cluster.safe)

    @cache
    def offer(wider: Policy | None) -> tuple[list[str] | None, int, int]:
        if report.refusal or wider is None or wider == policy.widened(()):
            return None, 0, 0
        findings = unsafe if wider.lifted != policy.lifted else []
        taken, edited = _tried(review, wider, takeable, findings)
        # Under a budget, what a wider policy takes spares as much of the rest.
        added = len(taken) - len(going) if policy.config.has_budget else len(taken - going)
        more = max(added, 0), len(edited - {e.record.id for e in plan.edits})
        if not any(more) or _empties_a_scope(review, taken, going):
            return None, 0, 0
        return wider.options(), *more

    held = []
    for (kind, hold), count in holds.most_common():
        least = Policy.lifting(hold)
        wider = policy.widened(least.config.include, force=least.force)
        words = hold.words or ["needed by another proposal"]
        held.append(Held(kind, count, words, *offer(wider if hold in LIFTABLE else None)))
    groups = [("contradiction", count, list[str](), name) for name, count in pairs.most_common()]
    groups += [("flag", count, [kind], name) for (kind, name), count in flags.items()]
    return held + [
        Held(kind, count, words, *offer(policy.widened([name]) if name else None))
        for kind, count, words, name in groups
    ]


def _tried(
    review: Review, policy: Policy, takeable: _Takeable, findings: list[Finding]
) -> tuple[set[str], set[str]]:
    """The ids that a wider policy would remove, and those it would edit. `findings` are held."""
    lifted = policy.lifted
    steps = [
        review.stage(filter(None, (decide_safely(f, review.key_of, lifted) for f in findings))),
        review.approve(takeable.taken_by(policy)),
        review.stage(within_budget(review, policy.config)[0]),
    ]
    texts = new_texts(review)
    emptied = {id for id, text in texts.items() if not text and review.effect_on(id) == Effect.EDIT}
    taken = {*review.going, *emptied}
    for _ in filter(None, steps):
        review.undo()
    return taken, {id for id, text in texts.items() if text}


def _empties_a_scope(review: Review, taken: set[str], going: set[str]) -> bool:
    """Whether most of a scope would be gone, and more of it than is going anyway."""
    ids, scopes = list(taken), review.report.scopes
    numbers, keys = review.scoping.number([review.records[id] for id in ids])
    losing_more = {number for id, number in zip(ids, numbers, strict=True) if id not in going}
    counts = Counter(numbers)
    return any(2 * counts[number] > scopes[keys[number]].total for number in losing_more)
