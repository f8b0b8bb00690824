"""How quickly the review app starts and answers: `python -m benchmarks.tui [SIZE]`.

The real `memgc-tui` runs in a 120x36 pseudo-terminal. A time runs from writing a key to reading
the last byte of the repaint that it causes, so it includes saving the decision.
"""

import fcntl
import json
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path

from benchmarks.generate import NOW, write_store

SIZE = 100_000
STARTS = 5
PRESSES = 100
REPEATS = 5

_COMMAND = (sys.executable, "-m", "memgc_tui", "--now", NOW)
_QUIET_SECONDS = 0.15
_PATIENCE_SECONDS = 60


class Terminal:
    def __init__(self, descriptor: int, process: subprocess.Popen[bytes]) -> None:
        self._descriptor, self.process = descriptor, process

    def send(self, keys: str) -> None:
        os.write(self._descriptor, keys.encode())

    def wait_for(self, text: str) -> str:
        """Returns all that was written until then."""
        seen = b""
        while text.encode() not in seen:
            if not (data := self._read(_PATIENCE_SECONDS)):
                raise TimeoutError(f"{text!r} never appeared")
            seen += data
        return seen.decode(errors="replace")

    def wait_for_exit(self) -> None:
        with suppress(OSError):  # How Linux says that the other end was closed.
            while self._read(_PATIENCE_SECONDS):
                pass
        if self.process.wait():
            raise subprocess.CalledProcessError(self.process.returncode, self.process.args)

    def press(self, keys: str, until: str | None = None) -> float:
        """Milliseconds until the screen is still, having shown the text `until`."""
        start = time.perf_counter()
        self.send(keys)
        if until:
            self.wait_for(until)
        elif not self._read(_PATIENCE_SECONDS):
            raise TimeoutError(f"{keys!r} drew nothing")
        return (self.settle() - start) * 1000

    def settle(self) -> float:
        """Read until the screen is still, and return when it last changed."""
        last = time.perf_counter()
        while self._read(_QUIET_SECONDS):
            last = time.perf_counter()
        return last

    def _read(self, timeout: float) -> bytes:
        ready = select.select([self._descriptor], [], [], timeout)[0]
        return os.read(self._descriptor, 1 << 16) if ready else b""


@contextmanager
def running(
    command: Sequence[object], variables: Mapping[str, str] = os.environ
) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 36, 120, 0, 0))
    environment = {**variables, "TERM": "xterm-256color", "COLUMNS": "120", "LINES": "36"}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(list(map(str, command)), env=environment, **streams) as process:
        os.close(theirs)
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            os.close(ours)


def first_paint(store: Path) -> float:
    start = time.perf_counter()
    with running([*_COMMAND, store]) as terminal:
        terminal.wait_for("Scanning")
        return (time.perf_counter() - start) * 1000


def key_presses(terminal: Terminal, panes: dict[str, str]) -> Iterator[tuple[str, float, int]]:
    for pane, name in panes.items():
        terminal.press(f"5{pane}")
        # In turn, as `y` stays on a row that is blocked, and pressing it again saves nothing.
        presses = [(terminal.press("j"), terminal.press("y")) for _ in range(PRESSES)]
        for what, times in zip(("Move", "Approve"), zip(*presses, strict=True), strict=True):
            yield f"{what} in {name}, p95", statistics.quantiles(times, n=20)[-1], 30


def pane_changes(terminal: Terminal) -> Iterator[tuple[str, float, int]]:
    times = [terminal.press("\t") for _ in range(PRESSES // 2)]
    yield "Change pane, p95", statistics.quantiles(times, n=20)[-1], 30


def filters(terminal: Terminal) -> Iterator[tuple[str, float, int]]:
    terminal.press("45")
    times = []
    for _ in range(REPEATS):
        terminal.press("/")
        times.append(terminal.press("never -the is:held\r", until="Filter: never"))
        terminal.press("\x1b", until="Sort")
    yield "Filter every pane, median", statistics.median(times), 200


def bulk_decisions(terminal: Terminal) -> Iterator[tuple[str, float, int]]:
    terminal.press("4")
    safe, shown, undone = [], [], []
    for _ in range(REPEATS):
        safe.append(terminal.press("a", until="Approved everything"))
        undone.append(terminal.press("u", until="Undid"))
        terminal.press("Y", until="undecided rows?")
        shown.append(terminal.press("y", until="Approved"))
        terminal.press("u", until="Undid")
    yield "Approve everything safe, median", statistics.median(safe), 200
    yield "Undo that, median", statistics.median(undone), 200
    yield "Approve all expired, median", statistics.median(shown), 200


def as_daily_notes(store: Path) -> Path:
    """A workspace beside the store with the same texts, 500 to a note."""
    texts = [" ".join(record["content"].split()) for record in json.loads(store.read_bytes())]
    notes = store.parent / "workspace/memory"
    notes.mkdir(parents=True)
    (notes.parent / "MEMORY.md").write_text("# Memory\n", "utf-8")
    for day, start in enumerate(range(0, len(texts), 500)):
        bullets = "".join(f"- {text}\n" for text in texts[start : start + 500])
        (notes / f"{date(2025, 1, 1) + timedelta(day)}.md").write_text(bullets, "utf-8")
    return notes.parent


def measure(store: Path) -> Iterator[tuple[str, float, int]]:
    yield "First paint, median", statistics.median(first_paint(store) for _ in range(STARTS)), 500
    with running([*_COMMAND, store]) as terminal:
        terminal.wait_for("decided")
        terminal.settle()
        yield from key_presses(terminal, {"4": "expired", "2": "duplicates", "3": "contradictions"})
        yield from pane_changes(terminal)
        yield from filters(terminal)
        yield from bulk_decisions(terminal)
    with running([*_COMMAND, as_daily_notes(store)]) as terminal:
        terminal.wait_for("decided")
        terminal.settle()
        yield from key_presses(terminal, {"2": "Markdown duplicates", "6": "the view by file"})
        times = [terminal.press("f") for _ in range(PRESSES // 2)]
        yield "To the file and back, p95", statistics.quantiles(times, n=20)[-1], 30


def main(size: int = SIZE) -> None:
    print(f"| With {size:,} memories | Time | Target |\n|---|---:|---:|")
    with tempfile.TemporaryDirectory(prefix="memgc-benchmarks-") as folder:
        # An installed package starts from compiled bytecode, which the first start here writes.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = folder
        store = write_store(Path(folder, "memories.json"), size, users=max(size // 1000, 1))
        for name, milliseconds, target in measure(store):
            print(f"| {name} | {milliseconds:.0f} ms | {target} ms |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
