"""Parameters that several commands share."""

import os
import sys
from typing import Annotated

import typer

from memgc_core.cli.options import Options
from memgc_core.errors import UsageError

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", "-n", help="Show what would change, and write nothing.")
]
Ids = Annotated[list[str] | None, typer.Argument(metavar="ID...", help="The memories' ids.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Mem0History = Annotated[
    str | None, typer.Option(metavar="FILE", help="Mem0's history.db, if not in its default place.")
]


def require_terminal(why: str) -> None:
    """Call it before asking a question, which a script could not answer."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError(f"{why} Add --yes to go ahead.")


def some(words: list[str] | None, what: str) -> list[str]:
    if not words:
        raise UsageError(f"Name the store, then {what}.")
    for word in words:
        try:
            word.encode()
        except UnicodeEncodeError:
            raise UsageError(f"'{word}' is not valid text in this terminal's encoding.") from None
    return list(dict.fromkeys(words))


def one(words: list[str] | None, what: str) -> str:
    if words and len(words) > 1:
        raise UsageError(f"Give just {what} after the store, in quotes if it has spaces.")
    return some(words, what)[0]


def commit_number(options: Options, words: list[str] | None) -> int | None:
    if not words:
        if options.store and options.store.isdecimal() and not os.path.lexists(options.store):
            raise UsageError(f"Name the store, then the commit: STORE {options.store}.")
        return None
    word = one(words, "one commit's number")
    if not word.isdecimal() or len(word) > 18:
        raise UsageError(f"COMMIT is a number from `memgc history`, not '{word}'.")
    return int(word)
