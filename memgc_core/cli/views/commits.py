"""What `prune` and `apply` did, what they left, and how to take it back."""

from typing import TYPE_CHECKING, NamedTuple, Self

from memgc_core.cli.options import Options
from memgc_core.cli.output import Output, Span
from memgc_core.cli.views.common import (
    LISTED,
    show_context,
    show_left_undone,
    show_records,
    show_rest,
    store_in_words,
)
from memgc_core.cli.views.journal import command_to_reconsider
from memgc_core.commit.plan import Outcome, Plan, Skipped
from memgc_core.display import counted, estimate_tokens, shown, visible
from memgc_core.records import MemoryRecord

if TYPE_CHECKING:
    from memgc_core.review.budget import Unmet
    from memgc_core.review.unattended import Held, PruneResult

_NOUNS = {"expired": "expiry"}
_DIFF_STYLES = {"-": "red", "+": "green", "@": "cyan"}


class Applied(NamedTuple):
    """Saved decisions as they were carried out, or in a dry run as they would be."""

    plan: Plan
    outcome: Outcome
    edited: list[MemoryRecord]
    pinned: list[MemoryRecord]
    skipped: list[Skipped]
    lapsed: int
    dry_run: bool

    @classmethod
    def of(cls, plan: Plan, outcome: Outcome | None, lapsed: int, *, dry_run: bool) -> Self:
        outcome = outcome or Outcome(pruned=[removal.record for removal in plan.removals])
        missed = {item.record.id for item in outcome.skipped}
        edited = [edit.record for edit in plan.edits if edit.record.id not in missed]
        pinned = [record for record in plan.pins if record.id not in missed]
        return cls(plan, outcome, edited, pinned, plan.blocked + outcome.skipped, lapsed, dry_run)


def tokens_in(records: list[MemoryRecord]) -> int:
    return sum(estimate_tokens(record.content) for record in records)


def command_to_take(options: Options, held: "Held") -> str | None:
    """The `prune` that would take these proposals; `None` if only a person can."""
    return None if held.options is None else _command_to_prune(options, held.options)


def _command_to_prune(options: Options, policy: list[str]) -> str:
    return options.command("memgc prune", *" ".join(policy).split())


def command_to_undo(options: Options, commit: int | None) -> str | None:
    return None if commit is None else options.command("memgc undo", str(commit), scans=False)


def show_pruned(out: Output, options: Options, result: "PruneResult", restored: list[int]) -> None:
    rows = _removal_rows(result.plan, result.pruned)
    if rows:
        verb = "Would prune" if result.dry_run else "Pruned"
        size = f"{len(rows):,} of {counted(result.report.total, 'memory')}"
        out.line(Span(f"{verb} {size}", "bold green"), f" from {store_in_words(options)}.")
    else:
        out.line(Span("Nothing was pruned", "bold"), f" from {store_in_words(options)}.")
    if result.edited:
        verb = "Would edit" if result.dry_run else "Edited"
        out.line(Span(f"{verb} {counted(len(result.edited), 'memory')}", "bold green"), ".")
        rows += [("edited", record) for record in result.edited]
    show_context(out, options)
    if policy := result.policy.options():
        out.line(Span(f"Policy: {' '.join(policy)}", "dim"))
    show_records(out, rows, None if result.dry_run else LISTED)
    if result.pruned:
        _show_effect(out, result.plan, result.pruned, is_whole=not result.skipped)
    _show_diff(out, result.diff)
    show_left_undone(out, result.skipped, result.notes)
    _show_over_budget(out, result.over_budget)
    _show_held(out, options, result)
    for commit in restored[:LISTED]:
        purpose = f"To let prune take what was restored from commit {commit}"
        if not commit:
            purpose = "Some were restored by another path. To take back that and every rejection"
        out.step(purpose, command_to_reconsider(options, commit), indent=2)
    secret_ids = {flag.id for flag in result.report.flags if flag.kind == "secret"}
    if not result.dry_run and any(record.id in secret_ids for _, record in rows):
        show_secret_warning(out, options)
    redo = _command_to_prune(options, policy) if result.dry_run and rows else None
    _show_next(out, options, result.commit, redo)


def show_applied(out: Output, options: Options, applied: Applied) -> None:
    plan, outcome = applied.plan, applied.outcome
    groups = {"edited": applied.edited, "pinned": applied.pinned, "kept": plan.kept}
    rows = _removal_rows(plan, outcome.pruned)
    rows += [(label, record) for label, records in groups.items() for record in records]
    if rows:
        counts = {"pruned": outcome.pruned} | groups
        done = ", ".join(f"{len(some):,} {label}" for label, some in counts.items() if some)
        verb = "Would apply" if applied.dry_run else "Applied"
        out.line(Span(f"{verb} the saved decisions", "bold green"), f": {done}.")
    else:
        out.line(Span("Nothing to apply", "bold"), f" to {store_in_words(options)}.")
    show_context(out, options)
    show_records(out, rows, None if applied.dry_run else LISTED)
    if outcome.pruned:
        _show_effect(out, plan, outcome.pruned, is_whole=not outcome.skipped)
    if applied.lapsed:
        lapsed = counted(applied.lapsed, "decision")
        out.prose(f"{lapsed} lapsed, because the memories have changed or gone since.", "yellow")
    show_left_undone(out, applied.skipped, outcome.notes)
    if outcome.journal_holds_secrets:
        show_secret_warning(out, options)
    if rows:
        redo = options.command("memgc apply") if applied.dry_run else None
        _show_next(out, options, outcome.commit, redo)
    else:
        out.line()
        out.step("Decide, and quit without committing", options.command("memgc-tui"))


def _removal_rows(plan: Plan, pruned: list[MemoryRecord]) -> list[tuple[str, MemoryRecord]]:
    kinds = {removal.record.id: removal.kind for removal in plan.removals}
    return [(kinds.get(record.id, "removed"), record) for record in pruned]


def _show_effect(out: Output, plan: Plan, pruned: list[MemoryRecord], *, is_whole: bool) -> None:
    """The forecast of health holds only if the whole plan was carried out."""
    health = f"Health {plan.health_before} → {plan.health_after}. " if is_whole else ""
    out.prose(f"{health}About {counted(tokens_in(pruned), 'token')} saved.")


def _show_diff(out: Output, diff: str | None) -> None:
    if diff:
        out.line()
        for line in visible(diff, multiline=True).splitlines():
            out.line(Span(line, _DIFF_STYLES.get(line[:1], "")))


def _show_over_budget(out: Output, unmet: list["Unmet"]) -> None:
    if unmet:
        out.line()
        out.line(Span(f"Still over budget: {counted(len(unmet), 'scope')}.", "bold yellow"))
        out.prose("All that is left is lasting, protected, pinned, kept or an instruction.")
        for scope in unmet[:LISTED]:
            size = f"{counted(scope.memories, 'memory')}, about {counted(scope.tokens, 'token')}"
            out.line("  ", Span(shown(scope.scope) or "(no scope)", "cyan"), f"  {size}")
        show_rest(out, len(unmet) - LISTED)


def _show_held(out: Output, options: Options, result: "PruneResult") -> None:
    if not result.held:
        return
    out.line()
    out.line(Span(f"Held {counted(result.held, 'proposal')}:", "bold yellow"))
    groups: dict[tuple[str | None, int, int], list[str]] = {}
    for held in result.held_groups:
        reasons = f" ({', '.join(held.reasons)})" if held.reasons else ""
        what = counted(held.count, _NOUNS.get(held.kind, held.kind)) + reasons
        offer = command_to_take(options, held), held.would_remove, held.would_edit
        groups.setdefault(offer, []).append(what)
    for_a_person = groups.pop((None, 0, 0), [])
    for (command, more, edits), whats in groups.items():
        effects = {f"remove {more:,} more": more, f"edit {edits:,}": edits}
        effect = " and ".join(words for words, count in effects.items() if count)
        out.step(f"{', '.join(whats)}. To {effect}", str(command), indent=2)
    if for_a_person:
        purpose = f"{', '.join(for_a_person)}. A person should decide"
        out.step(purpose, options.command("memgc-tui"), indent=2)
        if len(result.report.scopes) > LISTED and not result.policy.options():
            out.step("For many scopes, see the policies", "memgc prune --help", indent=2)


def show_secret_warning(out: Output, options: Options) -> None:
    out.line()
    command = options.command("memgc purge", "--secrets", scans=False)
    out.step("The journal still holds a secret that left the store. To erase it", command)


def _show_next(out: Output, options: Options, commit: int | None, for_real: str | None) -> None:
    if for_real:
        out.line()
        out.step("This was a dry run, so nothing was written. To go ahead", for_real)
    elif undo := command_to_undo(options, commit):
        out.line()
        out.step(f"This is commit {commit}. To undo it", undo)
