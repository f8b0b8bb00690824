"""The review that `prune` makes without a person: everything safe, and nothing else."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, reduce
from operator import or_

import msgspec

from memgc_core.commit.apply import carry_out
from memgc_core.commit.committer import Committer
from memgc_core.commit.plan import Outcome, Plan, Skipped
from memgc_core.errors import StoreError, UsageError
from memgc_core.records import MemoryRecord
from memgc_core.report import Hold, Report
from memgc_core.review.review import Review
from memgc_core.state.journal import Commit
from memgc_core.times import now_ms

INCLUDES = {
    "expired": Hold.NO_USAGE,
    "lasting": Hold.LASTING,
    "repeats": Hold.REPEAT,
    "similar": Hold.SIMILAR,
}
FORCE = Hold.IDLE_SCOPE | Hold.MASS_EXPIRY
_LIFTABLE = reduce(or_, INCLUDES.values(), FORCE)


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


class PruneResult(msgspec.Struct, frozen=True):
    pruned: list[MemoryRecord]
    """What was removed, or in a dry run what would be."""
    held_groups: list[Held]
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


def lifted_by(include: Iterable[str], *, force: bool) -> Hold:
    lifted = FORCE if force else Hold.NONE
    for name in [include] if isinstance(include, str) else include:
        if name not in INCLUDES:
            raise UsageError(f"include takes {', '.join(INCLUDES)}, not {name!r}.")
        lifted |= INCLUDES[name]
    return lifted


def prune(
    review: Review, committer: Committer, lifted: Hold, *, dry_run: bool, diff: bool
) -> PruneResult:
    review.approve_safe(lifted=lifted)
    plan, report = review.plan(), review.report
    if plan.removals and committer.store.refusal:  # In a dry run too, which would promise them.
        raise StoreError(committer.store.refusal)
    outcome = Outcome(pruned=[removal.record for removal in plan.removals])
    shown_diff = None
    if not dry_run:
        outcome = carry_out(plan, Commit("prune", now_ms()), committer, review.decided_elsewhere)
    elif diff and (found := review.preview()):
        going = (removal.record for removal in plan.removals)
        skipped = [Skipped(r, found.refused[r.id]) for r in going if r.id in found.refused]
        pruned = [record for record in outcome.pruned if record.id not in found.refused]
        outcome, shown_diff = Outcome(None, pruned, skipped=skipped, notes=found.notes), found.diff
    held = _held(review, {removal.record.id for removal in plan.removals}, lifted)
    done = outcome.commit, outcome.skipped, outcome.notes
    return PruneResult(outcome.pruned, held, dry_run, report, plan, *done, shown_diff)


def _held(review: Review, going: set[str], lifted: Hold) -> list[Held]:
    """The proposals that are left once these ids go."""
    report = review.report
    members = (member for cluster in report.duplicates for member in cluster.members)
    counts = Counter(("expired", f.hold) for f in report.expired if f.record.id not in going)
    counts.update(("duplicate", m.hold) for m in members if m.record.id not in going)

    @cache
    def offer(wider: Hold) -> tuple[list[str] | None, int]:
        taken = _taken_with(report, wider)
        more = len(taken.keys() - going)
        if not more or _is_most_of_a_scope(review, list(taken.values())):
            return None, 0
        return _options(wider), more

    held = []
    for (kind, hold), count in counts.most_common():
        options = offer(_widened(hold | lifted)) if hold in _LIFTABLE else (None, 0)
        held.append(Held(kind, count, hold.words or ["needed by another proposal"], *options))
    if report.contradictions:
        held.append(Held("contradiction", len(report.contradictions), []))
    if flags := sum(flag.id not in going for flag in report.flags):
        held.append(Held("flag", flags, []))
    return held


def _taken_with(report: Report, lifted: Hold) -> dict[str, MemoryRecord]:
    """What a prune would remove. A survivor stays while a duplicate goes on its account alone."""
    holds = {finding.hold for finding in report.expired}
    passing = {hold for hold in holds if hold in lifted}
    taken = {f.record.id: f.record for f in report.expired if f.hold in passing}
    for cluster in report.duplicates:
        members = {m.record.id: m.record for m in cluster.members if m.hold in lifted}
        if not members.keys() <= taken.keys():
            taken.pop(cluster.keep, None)
        taken |= members
    return taken


def _is_most_of_a_scope(review: Review, records: list[MemoryRecord]) -> bool:
    numbers, keys = review.scoping.number(records)
    sizes = review.report.scopes
    return any(2 * count > sizes[keys[number]] for number, count in Counter(numbers).items())


def _widened(holds: Hold) -> Hold:
    """All that the options for these holds lift."""
    return holds | FORCE if holds & FORCE else holds


def _options(lifted: Hold) -> list[str]:
    names = ",".join(name for name, hold in INCLUDES.items() if hold in lifted)
    return ([f"--include {names}"] if names else []) + (["--force"] if FORCE in lifted else [])
