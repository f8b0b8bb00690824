"""The `memgc` program and its commands."""

from functools import partial
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from memgc_core.cli.commands import about, journal, memories, removing, reports
from memgc_core.cli.exits import WRONG_USAGE, exit_after
from memgc_core.cli.help import PlainHelpCommand
from memgc_core.cli.options import with_options

_SECTIONS = {
    "Look": ("scan", "health", "report", "explain"),
    "Clean up": ("prune", "remove", "apply"),
    "Take back": ("history", "undo", "restore", "purge"),
    "Keep": ("pin", "unpin", "kept", "reconsider"),
    "In the agent's loop": ("check", "touch", "suggest", "mcp"),
}


class _Program(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width, left = max(map(len, self.commands)), dict(self.commands)
        for title, names in {**_SECTIONS, "More": tuple(left)}.items():
            commands = {name: left.pop(name) for name in names if name in left}
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), c.get_short_help_str(70)) for name, c in commands.items()]
                )

    def main(self, *args: Any, **kwargs: Any) -> NoReturn:
        kwargs["standalone_mode"] = False
        exit_after(partial(super().main, *args, **kwargs))


app = typer.Typer(
    name="memgc",
    cls=_Program,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


@app.callback(invoke_without_command=True)
def memgc(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", "-V", help="Show the version.")] = False,
) -> None:
    """Find what has gone stale in an AI agent's memory, and remove it safely.

    Start with `memgc scan STORE`, which changes nothing. Every removal can be undone.
    """
    if version:
        about.show_version()
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(WRONG_USAGE)


for command in (
    with_options(reports.scan),
    with_options(reports.health),
    with_options(reports.report),
    with_options(reports.explain, words=True),
    with_options(removing.prune),
    with_options(removing.remove, words=True),
    with_options(removing.apply),
    with_options(journal.history, scans=False, words=True),
    with_options(journal.undo, scans=False, words=True),
    with_options(journal.restore, scans=False, words=True),
    with_options(journal.purge, scans=False),
    with_options(memories.check, words=True),
    with_options(memories.touch, words=True),
    with_options(memories.suggest, scans=False, words=True),
    with_options(memories.mcp),
    with_options(memories.pin, scans=False, words=True),
    with_options(memories.unpin, scans=False, words=True),
    with_options(memories.kept, scans=False),
    with_options(memories.reconsider, scans=False, words=True),
    about.stores,
    about.schema,
):
    app.command(cls=PlainHelpCommand)(command)
