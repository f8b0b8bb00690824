"""Commands that analyse a store and change nothing."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from memgc_core.cli.commands.arguments import Json, one
from memgc_core.cli.gates import FailOn, FailUnder, Gates
from memgc_core.cli.options import Options
from memgc_core.cli.output import Output
from memgc_core.cli.progress import progress_bar
from memgc_core.cli.views import as_json, common, github, memories, reports
from memgc_core.errors import UsageError
from memgc_core.report import Report

View = Callable[[Output, Options, Report], None]


def scan(
    options: Options, json: Json = False, fail_under: FailUnder = None, fail_on: FailOn = None
) -> None:
    """Summarise what could go, and what needs a person.

    Example: memgc scan memories.json
    """
    _look(options, Gates(fail_on, fail_under), as_json.scan if json else reports.show_summary)


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


def health(
    options: Options,
    by_scope: Annotated[
        bool, typer.Option("--by-scope", help="List the scopes, the worst first.")
    ] = False,
    json: Json = False,
    fail_under: FailUnder = None,
    fail_on: FailOn = None,
) -> None:
    """Score the store from 0 to 100.

    Example: memgc health memories.json --fail-under 80
    """
    view: View = reports.show_scopes if by_scope else reports.show_health
    if json:
        view = partial(as_json.health, by_scope=by_scope)
    _look(options, Gates(fail_on, fail_under), view)


def report(
    options: Options,
    form: Annotated[
        Format | None, typer.Option("--format", help="With github, annotate a pull request.")
    ] = None,
    json: Json = False,
    fail_under: FailUnder = None,
    fail_on: FailOn = None,
) -> None:
    """List every proposal with its reason.

    Example: memgc report memories.json --json
    """
    if json and form not in (None, Format.JSON):
        raise UsageError(f"Give --json or --format {form}, not both.")
    view = as_json.report if json or form is Format.JSON else reports.show_report
    _look(
        options,
        Gates(fail_on, fail_under),
        github.show_annotations if form is Format.GITHUB else view,
    )


def explain(
    options: Options,
    id: Annotated[list[str] | None, typer.Argument(metavar="ID", help="The memory's id.")] = None,
    json: Json = False,
) -> None:
    """Tell why a memory is or is not proposed.

    Also tells the day on which it will expire.

    Example: memgc explain memories.json m1
    """
    wanted = one(id, "one memory's id")
    with options.open(reads_only=True) as gc, progress_bar("Scanning"):
        explanation, now = gc.explain(wanted), gc.now()
    if json:
        as_json.explanation(Output.results(), options, explanation)
    else:
        memories.show_explanation(Output.results(), options, explanation, now)


def _look(options: Options, gates: Gates, view: View) -> None:
    with options.open(reads_only=True) as gc, progress_bar() as progress:
        found = gc.scan(progress)
    common.show_problems(found.problems)
    view(Output.results(), options, found)
    gates.judge_report(found)
