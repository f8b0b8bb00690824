"""Commands that make a commit."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from memgc_core.cli.commands.arguments import (
    DryRun,
    Ids,
    Json,
    Mem0History,
    Yes,
    require_terminal,
    some,
)
from memgc_core.cli.options import Options
from memgc_core.cli.output import Output
from memgc_core.cli.progress import progress_bar
from memgc_core.cli.views import as_json, commits, common, removal
from memgc_core.display import counted
from memgc_core.errors import StoreError
from memgc_core.report import Finding, records_in
from memgc_core.settings.model import INCLUDE_NAMES

if TYPE_CHECKING:
    from memgc_core.engine import MemGC
    from memgc_core.engine.removing import RemoveResult
    from memgc_core.review.unattended import PruneResult

_POLICIES = "Policies"
Include = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KINDS",
        help=f"Also take these: {', '.join(INCLUDE_NAMES)}.",
        autocompletion=lambda: INCLUDE_NAMES,
        rich_help_panel=_POLICIES,
    ),
]
Force = Annotated[
    bool,
    typer.Option(
        "--force",
        help="Also take what is held for an idle scope or mass expiry.",
        rich_help_panel=_POLICIES,
    ),
]
Diff = Annotated[bool, typer.Option("--diff", help="In a dry run, show the changes to each file.")]


def _limit(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=_POLICIES)


def prune(
    options: Options,
    dry_run: DryRun = False,
    include: Include = None,
    force: Force = False,
    min_confidence: Annotated[
        float | None, _limit("0..1", "Take contradictions from this confidence (default 0.9).")
    ] = None,
    max_memories: Annotated[int | None, _limit("N", "Hold each scope to N memories.")] = None,
    max_tokens: Annotated[int | None, _limit("N", "Hold each scope to about N tokens.")] = None,
    diff: Diff = False,
    json: Json = False,
) -> None:
    """Remove what is safe to remove. Never prompts.

    Policies take more, but never what a person has pinned or kept.

    Example: memgc prune memories.json --dry-run
    """
    included = [name.strip() for names in include or () for name in names.split(",")]
    with options.open() as gc, progress_bar() as progress:
        result = gc.prune(
            dry_run=dry_run,
            include=included or None,
            force=force,
            min_confidence=min_confidence,
            max_memories=max_memories,
            max_tokens=max_tokens,
            diff=diff,
            progress=progress,
        )
        restored = _restored_and_held(gc, result)
    common.show_problems(result.report.problems)
    (as_json.pruned if json else commits.show_pruned)(Output.results(), options, result, restored)


def remove(
    options: Options,
    ids: Ids = None,
    before: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Those last written before this: 2026-01-31, or 90d."),
    ] = None,
    match: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Those that hold this text, in any case.")
    ] = None,
    regex: Annotated[
        bool, typer.Option("--regex", help="Read --match as a regular expression.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Also take pinned and kept ones.")] = False,
    purge: Annotated[
        bool, typer.Option("--purge", help="Leave no trace in memgc's state. Cannot be undone.")
    ] = False,
    mem0_history: Mem0History = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Remove memories by id, scope, age or text. Asks first.

    Only those that pass every selector go. --scope with --purge erases a user, pins and all.

    Example: memgc remove memories.json --scope user_id=dana --purge
    """

    def confirm(preview: "RemoveResult") -> bool:
        if yes or not (preview.removed or purge):
            return True
        removal.show_preview(Output.messages(), options, preview)
        require_terminal("Nothing was removed.")
        question = "Remove and erase for good?" if purge else "Remove them?"
        return typer.confirm(question, default=False, err=True)

    with options.open() as gc:
        result = gc.remove(
            some(ids, "the ids to remove") if ids else (),
            scope=options.scope or (),  # A scope from the settings narrows, and never selects.
            before=before,
            match=match,
            regex=regex,
            force=force,
            purge=purge,
            mem0_history=mem0_history,
            dry_run=dry_run,
            confirm=confirm,
        )
    common.show_problems(result.problems)
    out = Output.results()
    if json:
        as_json.removed(out, options, result)
    elif result.dry_run and not dry_run:
        out.line("Nothing was removed.")
    else:
        (removal.show_preview if dry_run else removal.show_removed)(out, options, result)
    if result.skipped:
        raise StoreError(f"{counted(len(result.skipped), 'memory')} could not be removed.")


def apply(options: Options, dry_run: DryRun = False, json: Json = False) -> None:
    """Commit the decisions that were saved in memgc-tui.

    Each is checked again against the store as it is now.

    Example: memgc apply memories.json
    """
    with options.open() as gc, progress_bar() as progress:
        review, _ = gc.review_in_steps(progress, read_only=dry_run)
        plan = review.plan()
        if plan.removals or plan.edits:
            gc.store.require_writable()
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
