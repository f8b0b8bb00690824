"""The `memgc-tui` command: from arguments to an open store, and back to the shell."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from memgc_core import UsageError
from memgc_core.cli.exits import exit_after
from memgc_core.cli.help import PlainHelpCommand
from memgc_core.cli.options import Options, with_options
from memgc_core.cli.output import Output
from memgc_tui.demo import Demo

if TYPE_CHECKING:
    from memgc_core import MemGC


class _Stores(ExitStack):
    """Opens the store that was named or picked, or the demo, and cleans up after it."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self._given = options
        self._demos: dict[Demo, MemGC] = {}
        self.options: dict[object, Options] = {}
        """By store: the options that open it again."""

    def open(self, which: str | Demo) -> "MemGC":
        if isinstance(which, str):
            options = replace(self._given, store=which, file=None)
            gc = self.enter_context(options.open())
            self.options[gc.store] = options
            return gc
        if which not in self._demos:
            folder = Path(self.enter_context(TemporaryDirectory(prefix="memgc-demo-")))
            self._demos[which] = which.open(folder, self._given.loaded.settings, self._given.now)
        return self._demos[which]


def launch(
    options: Options,
    demo: Annotated[bool, typer.Option("--demo", help="Open a scratch demo project.")] = False,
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
        gc = None if named is None else stores.open(options.location)
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            command = options.command("memgc report") if named else "memgc --help"
            raise UsageError(f"memgc-tui needs a terminal. In a script or a pipe, use: {command}")
        from memgc_tui.app import ReviewApp

        app = ReviewApp(gc or stores.open, read_only=read_only, demo=demo)
        app.run_to_end()
        session = app.session
        if session.model and not session.demo and (staged := session.model.review.summary):
            _say_how_to_carry_on(staged, stores.options[session.gc.store])


def _say_how_to_carry_on(staged: str, options: Options) -> None:
    output = Output.messages()
    output.prose(f"Saved, and not committed: {staged}.")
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
