"""Commands that make a commit."""

from typing import TYPE_CHECKING, Annotated

import typer

from memgc_core.cli.commands.arguments import DryRun, Json
from memgc_core.cli.options import Options
from memgc_core.cli.output import Output
from memgc_core.cli.progress import progress_bar
from memgc_core.cli.views import as_json, commits, common
from memgc_core.report import Finding, records_in

if TYPE_CHECKING:
    from memgc_core.engine import MemGC
    from memgc_core.review.unattended import PruneResult

_INCLUDES = ("expired", "lasting", "repeats", "similar")
Include = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KINDS",
        help=f"Also take what is held for these reasons: {', '.join(_INCLUDES)}.",
        autocompletion=lambda: _INCLUDES,
    ),
]
Force = Annotated[
    bool, typer.Option("--force", help="Also take what is held for an idle scope or mass expiry.")
]
Diff = Annotated[bool, typer.Option("--diff", help="In a dry run, show the changes to each file.")]


def prune(
    options: Options,
    dry_run: DryRun = False,
    include: Include = None,
    force: Force = False,
    diff: Diff = False,
    json: Json = False,
) -> None:
    """Remove what is safe to remove. Never prompts.

    Example: memgc prune memories.json --dry-run
    """
    included = [name.strip() for names in include or () for name in names.split(",")]
    with options.open() as gc, progress_bar() as progress:
        result = gc.prune(
            dry_run=dry_run, include=included, force=force, diff=diff, progress=progress
        )
        restored = _restored_and_held(gc, result)
    common.show_problems(result.report.problems)
    if json:
        as_json.pruned(Output.results(), options, result, restored)
    else:
        lifts = [word for name in included for word in ("--include", name)] + ["--force"] * force
        commits.show_pruned(Output.results(), options, result, lifts, restored)


def apply(options: Options, dry_run: DryRun = False, json: Json = False) -> None:
    """Commit the decisions that were saved in memgc-tui.

    Each is checked again against the store as it is now.

    Example: memgc apply memories.json
    """
    with options.open() as gc, progress_bar() as progress:
        review = gc.review(progress, read_only=dry_run)
        plan = review.plan()
        has_work = review.resumed or review.lapsed
        outcome = review.commit() if has_work and not dry_run else None
    common.show_problems(review.report.problems)
    applied = commits.Applied.of(plan, outcome, review.lapsed, dry_run=dry_run)
    (as_json.applied if json else commits.show_applied)(Output.results(), options, applied)


def _restored_and_held(gc: "MemGC", result: "PruneResult") -> list[int]:
    """The numbers of the commits from which memories were restored that this prune has held."""
    findings: list[Finding] = [*result.report.expired, *result.report.duplicates]
    records = (record for finding in findings for record in records_in(finding))
    return list(gc.restored_from(records)) if result.held else []
