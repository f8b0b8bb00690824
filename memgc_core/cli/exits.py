"""How each way of ending becomes one message and an exit status."""

import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import typer

from memgc_core.cli.gates import GateFailedError
from memgc_core.cli.output import Output
from memgc_core.cli.views.common import show_failure
from memgc_core.display import shown
from memgc_core.errors import MemgcError, UsageError

GATE_FAILED, WRONG_USAGE, STORE_FAILED, BUG, INTERRUPTED = 1, 2, 3, 70, 130


def exit_after(program: Callable[[], Any]) -> NoReturn:
    """`program` runs a Typer app with `standalone_mode=False`."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # A daemon may start us with it closed.
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: PTH123, SIM115
    try:
        try:
            status = program()
        finally:
            Output.results().flush()
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except SystemExit as leaving:
        # Typer answers a closed pipe with 1, which here means a failed gate.
        status = 0 if isinstance(leaving.__context__, BrokenPipeError) else leaving.code
    except Exception as error:
        status = _explain(error)
    if status == INTERRUPTED:
        Output.messages().line("Interrupted.")
    sys.exit(status)


def _explain(error: Exception) -> int:
    if isinstance(error, GateFailedError):
        show_failure("Gate failed", str(error))
        return GATE_FAILED
    if isinstance(error, MemgcError):
        show_failure("Error", str(error))
        return WRONG_USAGE if isinstance(error, UsageError) else STORE_FAILED
    if isinstance(error, typer.TyperException):
        show_failure("Error", error.format_message())
        if context := getattr(error, "ctx", None):
            Output.messages().line(f"See `{context.command_path} --help`.")
        return WRONG_USAGE
    from traceback import format_exception

    # Python's own status for a crash is 1, which a script would take for a failed gate.
    for line in shown("".join(format_exception(error)), multiline=True).splitlines():
        Output.messages().line(line)
    show_failure("Error", "This is a bug in memgc. Please report it with the lines above.")
    return BUG
