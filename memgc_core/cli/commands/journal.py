"""Commands that read the journal, take commits back or erase them."""

from functools import partial
from typing import Annotated

import typer

from memgc_core.cli.commands.arguments import (
    Ids,
    Json,
    Mem0History,
    Yes,
    commit_number,
    require_terminal,
    some,
)
from memgc_core.cli.options import Options
from memgc_core.cli.output import Output
from memgc_core.cli.progress import progress_bar
from memgc_core.cli.views import as_json, journal
from memgc_core.commit.plan import Outcome, Purged
from memgc_core.display import counted
from memgc_core.errors import StoreError, UsageError
from memgc_core.times import now_ms, parse_cutoff

CommitNumber = Annotated[
    list[str] | None, typer.Argument(metavar="[COMMIT]", help="A commit's number.")
]


def history(options: Options, commit: CommitNumber = None, json: Json = False) -> None:
    """List the commits, or the memories in one of them.

    Example: memgc history memories.json 3
    """
    number, out = commit_number(options, commit), Output.results()
    with options.open(reads_only=True) as gc:
        commits = gc.history()
        if number is None:
            (as_json.history if json else journal.show_history)(out, options, commits)
        elif named := next((c for c in commits if c.number == number), None):
            view = as_json.entries if json else journal.show_entries
            view(out, options, named, gc.entries(named))
        else:
            where = " in this scope" if gc.settings.scope else ""
            raise UsageError(f"{gc.store.name} has no commit {number}{where}.")


def undo(options: Options, commit: CommitNumber = None, json: Json = False) -> None:
    """Revert the last commit, or the one named.

    Whatever was written to the store since then is kept. Exits with 3 if anything cannot go back.

    Example: memgc undo memories.json
    """
    number = commit_number(options, commit)
    with options.open() as gc, progress_bar("Undoing"):
        outcome = gc.undo(number)
    (as_json.taken_back if json else journal.show_undone)(Output.results(), options, outcome)
    _fail_unless_whole(outcome)


def restore(
    options: Options,
    ids: Ids = None,
    commit: Annotated[
        int | None, typer.Option(metavar="N", help="From this commit, in place of the latest.")
    ] = None,
    json: Json = False,
) -> None:
    """Put back single memories that were removed or edited.

    Example: memgc restore memories.json m1 m3
    """
    wanted = some(ids, "the ids to restore; `memgc history STORE COMMIT` lists them")
    with options.open() as gc, progress_bar("Restoring"):
        outcome = gc.restore(wanted, commit)
    (as_json.taken_back if json else journal.show_restored)(Output.results(), options, outcome)
    _fail_unless_whole(outcome)


def purge(
    options: Options,
    secrets: Annotated[
        bool, typer.Option("--secrets", help="Erase only the entries that hold a secret.")
    ] = False,
    before: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Erase only older commits: 2026-01-31, or 90d."),
    ] = None,
    mem0_history: Mem0History = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Erase the journal for good. Keeps pins and rejections.

    What is erased can no longer be undone or restored. The store itself does not change.
    Memories that were removed from Mem0 are erased from its history.db too.

    Example: memgc purge memories.json --secrets
    """
    with options.open() as gc:
        cutoff = None if before is None else parse_cutoff(before, now_ms())
        commits = [commit for commit in gc.history() if cutoff is None or commit.at < cutoff]
        if commits and not yes:
            require_terminal("A purge cannot be undone.")
            journal.show_purge_warning(Output.messages(), options, commits, secrets_only=secrets)
            yes = typer.confirm("Erase for good?", default=False, err=True)
        with progress_bar("Erasing"):
            erase = partial(gc.erase, secrets_only=secrets, mem0_history=mem0_history)
            purged = erase(before=before) if yes else Purged()
    (as_json.purged if json else journal.show_purged)(Output.results(), purged)


def _fail_unless_whole(outcome: Outcome) -> None:
    if missed := len(outcome.skipped):
        raise StoreError(
            f"{counted(missed, 'memory')} could not be put back as before, and"
            f" {'is' if missed == 1 else 'are'} still in the journal."
        )
