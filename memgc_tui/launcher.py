"""The `memgc-tui` command: from arguments to an open store, and back to the shell."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from memgc_core.cli.exits import exit_after
from memgc_core.cli.help import PlainHelpCommand
from memgc_core.cli.options import Options, with_options
from memgc_core.cli.output import Output
from memgc_core.errors import UsageError

if TYPE_CHECKING:
    from memgc_core.engine import MemGC
    from memgc_tui.session import Session


class _Stores(ExitStack):
    """Opens the store that was named or picked, or the demo, and cleans up after it."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = self._given = options

    def open(self, location: str | None) -> "MemGC":
        if location is not None:
            self.options = replace(self._given, store=location, file=None)
            return self.enter_context(self.options.open())
        from memgc_tui.demo import open_demo

        folder = self.enter_context(TemporaryDirectory(prefix="memgc-demo-"))
        return open_demo(Path(folder), self._given.loaded.settings, self._given.now)


def launch(
    options: Options,
    demo: Annotated[bool, typer.Option("--demo", help="Open a scratch demo store.")] = False,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Look, and write nothing.")
    ] = False,
    version: Annotated[bool, typer.Option("--version", "-V", help="Show the version.")] = False,
) -> None:
    """Review what has gone stale in an AI agent's memory. Nothing changes until you commit.

    With no STORE, it offers those in this folder and in agents' usual places.

    Example: memgc-tui memories.json
    """
    if version:
        from memgc_core.cli.commands.about import show_version

        show_version()
        return
    named = options.named
    if demo and named is not None:
        raise UsageError("--demo opens its own store, so it takes no other.")
    with _Stores(options) as stores:
        gc = stores.open(None if demo else options.location) if demo or named is not None else None
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            command = options.command("memgc report") if named else "memgc --help"
            raise UsageError(f"memgc-tui needs a terminal. In a script or a pipe, use: {command}")
        from memgc_tui.app import ReviewApp

        app = ReviewApp(gc or stores.open, read_only=read_only, demo=demo)
        app.run_to_end()
        _say_what_is_staged(app.session, stores.options)


def _say_what_is_staged(session: "Session", options: Options) -> None:
    from memgc_tui.wording import staged

    if session.model and not session.demo and (what := staged(session.model.review)):
        output = Output.messages()
        output.prose(f"Saved, and not committed: {what}.")
        output.step("Carry on", options.command("memgc-tui"))
        output.step("Or commit as it stands", options.command("memgc apply"))


command_line = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
command_line.command(name="memgc-tui", cls=PlainHelpCommand)(with_options(launch))


def main() -> None:
    exit_after(partial(command_line, standalone_mode=False))
