"""A progress bar on stderr, for work that turns out to be long, and only in a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer

from memgc_core.cli.output import Output

_LONG_SECONDS = 1.0


@contextmanager
def progress_bar(stage: str = "Starting") -> Iterator[Callable[[str, float], None]]:
    """Gives the engine's progress callback. Until there is a share to show, the bar pulses."""
    out = Output.messages()
    if not (out.is_terminal and out.console.is_interactive):
        yield lambda stage, done: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=out.console, transient=True, redirect_stdout=False)
    task = bar.add_task(stage, total=None)

    def advance(stage: str, done: float) -> None:
        # Short of 1, at which Rich would stop the clock while a commit is still being written.
        bar.update(task, description=stage, completed=done, total=1.001 if done else None)

    timer = Timer(_LONG_SECONDS, bar.start)
    timer.start()
    try:
        yield advance
    finally:
        timer.cancel()
        timer.join()
        bar.stop()
