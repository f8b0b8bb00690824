"""Commands that analyse a store and change nothing."""

from collections.abc import Callable
from typing import Annotated

import typer

from memgc_core.cli.commands.arguments import Json, one
from memgc_core.cli.gates import FailOn, FailUnder, Gates
from memgc_core.cli.options import Options
from memgc_core.cli.output import Output
from memgc_core.cli.progress import progress_bar
from memgc_core.cli.views import as_json, common, memories, reports
from memgc_core.report import Report


def scan(
    options: Options, json: Json = False, fail_under: FailUnder = None, fail_on: FailOn = None
) -> None:
    """Summarise what could go, and what needs a person.

    Example: memgc scan memories.json
    """
    _look(options, Gates(fail_on, fail_under), as_json.scan if json else reports.show_summary)


def health(
    options: Options, json: Json = False, fail_under: FailUnder = None, fail_on: FailOn = None
) -> None:
    """Score the store from 0 to 100.

    Example: memgc health memories.json --fail-under 80
    """
    _look(options, Gates(fail_on, fail_under), as_json.health if json else reports.show_health)


def report(
    options: Options, json: Json = False, fail_under: FailUnder = None, fail_on: FailOn = None
) -> None:
    """List every proposal with its reason.

    Example: memgc report memories.json --json
    """
    _look(options, Gates(fail_on, fail_under), as_json.report if json else reports.show_report)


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


def _look(options: Options, gates: Gates, view: Callable[[Output, Options, Report], None]) -> None:
    with options.open(reads_only=True) as gc, progress_bar() as progress:
        found = gc.scan(progress)
    common.show_problems(found.problems)
    view(Output.results(), options, found)
    gates.judge_report(found)
