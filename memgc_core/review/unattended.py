"""The review that `prune` makes without a person: everything safe, and nothing else."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from memgc_core.commit.apply import carry_out
from memgc_core.commit.committer import Committer
from memgc_core.commit.plan import Outcome, Plan, Skipped
from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord
from memgc_core.report import Hold, Report
from memgc_core.review.review import Review
from memgc_core.state.journal import Commit
from memgc_core.times import now_ms

INCLUDES = {"expired": Hold.NO_USAGE, "similar": Hold.DIFFERS | Hold.REORDERS}
FORCE = Hold.IDLE_SCOPE | Hold.MASS_EXPIRY


class Held(msgspec.Struct, frozen=True):
    """Proposals of one kind that were left for the same reasons."""

    kind: str
    """"expired", "duplicate", "contradiction" or "flag"."""
    count: int
    reasons: list[str]
    options: list[str] | None
    """The options with which `prune` would take them; `None` if only a person can."""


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

    @property
    def held(self) -> int:
        return sum(group.count for group in self.held_groups)


def lifted_by(include: Iterable[str], *, force: bool) -> Hold:
    lifted = FORCE if force else Hold.NONE
    for name in [include] if isinstance(include, str) else include:
        if name not in INCLUDES:
            raise UsageError(f"include takes {' or '.join(map(repr, INCLUDES))}, not {name!r}.")
        lifted |= INCLUDES[name]
    return lifted


def prune(review: Review, committer: Committer, lifted: Hold, *, dry_run: bool) -> PruneResult:
    review.approve_safe(lifted=lifted)
    plan, report = review.plan(), review.report
    outcome = Outcome(pruned=[removal.record for removal in plan.removals])
    if not dry_run:
        outcome = carry_out(plan, Commit("prune", now_ms()), committer, review.decided_elsewhere)
    held = held_in(report, {removal.record.id for removal in plan.removals}, lifted)
    return PruneResult(
        outcome.pruned, held, dry_run, report, plan, outcome.commit, outcome.skipped, outcome.notes
    )


def held_in(report: Report, going: set[str], lifted: Hold = Hold.NONE) -> list[Held]:
    """The proposals that are left once these ids go."""
    members = (member for cluster in report.duplicates for member in cluster.members)
    counts = Counter(("expired", f.hold) for f in report.expired if f.record.id not in going)
    counts.update(("duplicate", m.hold) for m in members if m.record.id not in going)
    held = [
        Held(kind, count, hold.words or ["needed by another proposal"], _options(hold, lifted))
        for (kind, hold), count in counts.most_common()
    ]
    if report.contradictions:
        held.append(Held("contradiction", len(report.contradictions), [], None))
    if flags := sum(flag.id not in going for flag in report.flags):
        held.append(Held("flag", flags, [], None))
    return held


def _options(hold: Hold, lifted: Hold) -> list[str] | None:
    liftable = {f"--include {name}": holds for name, holds in INCLUDES.items()} | {"--force": FORCE}
    if hold in lifted or hold & (Hold.KEPT | Hold.PROTECTED):
        return None
    return [option for option, holds in liftable.items() if holds & (hold | lifted)]
