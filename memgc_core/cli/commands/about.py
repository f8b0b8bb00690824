"""Commands that need no store."""

import os
from pathlib import Path
from typing import Annotated

import typer

from memgc_core.cli.commands.arguments import Json
from memgc_core.cli.output import Output
from memgc_core.cli.views import as_json
from memgc_core.cli.views.stores import show_stores
from memgc_core.errors import UsageError
from memgc_core.report_json import report_schema


def stores(
    folder: Annotated[
        Path, typer.Argument(metavar="[FOLDER]", help="Where to look.", show_default=False)
    ] = Path(),
    json: Json = False,
) -> None:
    """List the stores here and in agents' usual places.

    Example: memgc stores
    """
    from memgc_core.stores.discovery import find_stores

    if not os.path.isdir(folder):  # noqa: PTH112
        raise UsageError(f"{folder} is not a folder.")
    (as_json.stores if json else show_stores)(Output.results(), find_stores(folder))


def schema(json: Annotated[bool, typer.Option("--json", hidden=True)] = True) -> None:
    """Print the JSON Schema of `report --json`.

    Example: memgc schema > report.schema.json
    """
    Output.results().json(report_schema(), indented=True)


def show_version() -> None:
    from importlib.metadata import version

    Output.results().line(f"memgc {version('memgc-tui')}")
