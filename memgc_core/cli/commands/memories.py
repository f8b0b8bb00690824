"""Commands about single memories: one about to be written, recalled, pinned or kept."""

import sys
from collections import Counter
from typing import Annotated

import typer

from memgc_core.cli.commands.arguments import Ids, Json, one, some
from memgc_core.cli.gates import Gates
from memgc_core.cli.options import Options
from memgc_core.cli.output import Output
from memgc_core.cli.progress import progress_bar
from memgc_core.cli.views import as_json, memories
from memgc_core.errors import UsageError
from memgc_core.limits import MAX_MEMORY_CHARS

_CHECK_KINDS = ("duplicate", "similar", "contradiction", "secret", "injection", "junk")


def check(
    options: Options,
    text: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="The new memory, or - for stdin.")
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(metavar="KINDS", help=f"Exit with 1 on any of: {', '.join(_CHECK_KINDS)}."),
    ] = None,
    json: Json = False,
) -> None:
    """Tell if a text is new, a duplicate or a contradiction.

    It also reports secrets and junk. Here --scope names the scope that the new memory would have.

    Example: memgc check memories.json "User lives in Oslo" --scope user_id=dana
    """
    gates, new = Gates(fail_on, known=_CHECK_KINDS), one(text, "the new memory's text")
    if new == "-":
        new = _read_stdin()
    with options.open(reads_only=True) as gc, progress_bar("Indexing"):
        result = gc.check(new)
    (as_json.check if json else memories.show_check)(Output.results(), result)
    gates.judge(Counter([*(m.kind for m in result.matches), *(f.kind for f in result.flags)]))


def touch(options: Options, ids: Ids = None, json: Json = False) -> None:
    """Record that memories were recalled, so they decay later.

    Example: memgc touch memories.json m1 m3
    """
    wanted = some(ids, "the ids that were recalled")
    with options.open() as gc:
        touched = gc.touch(wanted)
    missing = sorted(set(wanted) - set(touched))
    if json:
        Output.results().json({"touched": touched, "missing": missing})
    else:
        memories.show_touched(Output.results(), touched, missing)


def suggest(
    options: Options,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID REASON", help="The memory's id, and why it should change."),
    ] = None,
    replacement: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Its whole new text. With none, it would go.")
    ] = None,
    json: Json = False,
) -> None:
    """Ask a person to remove or reword a memory.

    The store is not changed. The suggestion waits in reports and in memgc-tui.

    Example: memgc suggest memories.json m1 "Dana has moved" --replacement "Dana lives in Lima"
    """
    what = "an id and a reason, in quotes if it has spaces"
    if not words or len(words) != 2:
        raise UsageError(f"Name the store, then {what}.")
    some([*words, replacement or ""], what)
    with options.open() as gc:
        flag = gc.suggest(words[0], words[1], replacement)
    if json:
        as_json.suggested(Output.results(), flag)
    else:
        memories.show_suggested(Output.results(), options, flag)


def mcp(options: Options) -> None:
    """Give an agent memgc's tools, as an MCP server on stdio.

    It can remove only what is safe, and suggest the rest. To set it up in Claude Code:
    claude mcp add memgc -- memgc mcp STORE

    Example: memgc mcp memories.json
    """
    try:
        from memgc_core.mcp_server.server import Server
    except ImportError as error:
        from memgc_core.extras import install_command

        raise UsageError(f"This needs an extra ({error}): {install_command('mcp')}") from None
    with options.open() as gc:
        Server(gc).run()


def pin(options: Options, ids: Ids = None, json: Json = False) -> None:
    """Keep memories from ever being proposed for removal.

    Example: memgc pin memories.json m1
    """
    wanted = some(ids, "the ids to pin")
    with options.open() as gc:
        outcome = gc.pin(wanted)
    if json:
        as_json.pin_changes(Output.results(), "pinned", outcome)
    else:
        memories.show_pinned(Output.results(), options, outcome)


def unpin(options: Options, ids: Ids = None, json: Json = False) -> None:
    """Take back pins.

    Example: memgc unpin memories.json m1
    """
    wanted = some(ids, "the ids to unpin")
    with options.open() as gc:
        outcome = gc.unpin(wanted)
    if json:
        as_json.pin_changes(Output.results(), "unpinned", outcome)
    else:
        memories.show_unpinned(Output.results(), options, outcome)


def kept(options: Options, json: Json = False) -> None:
    """List the pins and the rejected proposals.

    Example: memgc kept memories.json
    """
    with options.open(reads_only=True) as gc, progress_bar("Reading the store"):
        remembered = gc.remembered()
    (as_json.kept if json else memories.show_kept)(Output.results(), options, remembered)


def reconsider(
    options: Options,
    ids: Ids = None,
    commit: Annotated[
        int | None, typer.Option(metavar="N", help="The memories restored from this commit.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every rejection and restore. Pins stay.")
    ] = False,
    json: Json = False,
) -> None:
    """Take back rejections, so that prune may act again.

    Example: memgc reconsider memories.json --commit 3
    """
    if bool(ids) + (commit is not None) + everything > 1:
        raise UsageError("Give ids, --commit or --all, and only one of them.")
    if commit is None and not everything:
        ids = some(ids, "ids from `memgc kept`, --commit N or --all")
    with options.open() as gc:
        if ids:
            count = gc.forget(ids)
        else:
            count = gc.forget_all() if commit is None else gc.forget_commit(commit)
    if json:
        Output.results().json({"reconsidered": count})
    else:
        memories.show_reconsidered(Output.results(), options, count)


def _read_stdin() -> str:
    try:
        return sys.stdin.read(MAX_MEMORY_CHARS + 2).removeprefix("\ufeff").removesuffix("\n")
    except UnicodeDecodeError as error:
        raise UsageError(f"The text on stdin is not {error.encoding}.") from None
