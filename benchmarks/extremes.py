"""Stores of awkward shapes, each at two sizes: `python -m benchmarks.extremes [SHAPE ...]`.

Ten times the size should take at most about ten times as long.
"""

import argparse
import os
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from itertools import count
from pathlib import Path

import msgspec

from benchmarks.bench import memgc
from benchmarks.generate import DAY, NOW, records
from benchmarks.measure import measure
from benchmarks.sentences import Sentences

_ROUTINE = (
    "Heartbeat at {clock}: inbox checked, nothing urgent.",
    "{clock} Backup finished in {n} seconds with no errors.",
    "Polled the queue at {clock}, {n} jobs waiting. No action needed.",
)


def routine(folder: Path, size: int, supply: Sentences) -> Path:
    """Daily logs of 200 lines, nearly all from three templates."""
    rng = random.Random(0)
    (folder / "memory").mkdir()
    (folder / "MEMORY.md").write_text(f"# Memory\n\n- {supply.english()}\n")
    for number in range(max(size // 200, 1)):
        day = date.fromtimestamp(NOW / 1000) - timedelta(number)
        lines = (
            rng.choice(_ROUTINE).format(clock=f"{m // 60:02}:{m % 60:02}", n=rng.randrange(900))
            if rng.random() < 0.97
            else supply.english()
            for m in range(0, 1400, 7)
        )
        (folder / "memory" / f"{day}.md").write_text(f"# {day}\n\n{_bullets(lines)}")
    return folder


def entries(folder: Path, size: int, supply: Sentences) -> Path:
    """One Markdown file, with a heading for every twenty entries."""
    sections = (
        f"## Area {number}\n\n{_bullets(supply.english() for _ in range(20))}\n"
        for number in range(max(size // 20, 1))
    )
    (folder / "MEMORY.md").write_text("# Memory\n\n" + "".join(sections))
    return folder / "MEMORY.md"


def topics(folder: Path, size: int, supply: Sentences) -> Path:
    """Topic files with front matter, and their index."""
    index = []
    for number in range(size):
        summary, body = supply.english(), " ".join(supply.english() for _ in range(3))
        front = f"name: Topic {number}\ndescription: {summary}\ntype: project"
        (folder / f"topic_{number}.md").write_text(f"---\n{front}\n---\n\n{body}\n")
        index.append(f"[Topic {number}](topic_{number}.md) - {summary}")
    (folder / "MEMORY.md").write_text(_bullets(index))
    return folder


def commits(folder: Path, size: int, supply: Sentences) -> Path:
    """Notes on 200 files, in a repository whose commits each add and delete a file."""
    history = (
        f"commit refs/heads/main\ncommitter A <a@example.com> {NOW // 1000 - size + n} +0000\n"
        f"data 0\nM 644 inline {_module(n)}\ndata {len(str(n))}\n{n}\nD {_module(n - 500)}\n"
        for n in range(size)
    )
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    fast_import = ["git", "-C", str(folder), "fast-import", "--quiet"]
    subprocess.run(fast_import, input="".join(history), text=True, check=True)
    notes = (f"{supply.english()} See `{_module(size - 20 * n)}`." for n in range(1, 201))
    (folder / "MEMORY.md").write_text(_bullets(notes))
    return folder / "MEMORY.md"


def _module(number: int) -> str:
    return f"src/area_{number % 40}/module_{number}.py"


def contained(folder: Path, size: int, supply: Sentences) -> Path:
    """One memory that every other contains."""
    core = "The staging cluster runs in the Lisbon region."
    texts = iter([core, *(f"{core} {supply.english()}" for _ in range(size))])
    return _json_store(folder, size + 1, texts.__next__)


def reports(folder: Path, size: int, supply: Sentences) -> Path:
    """Texts of ten sentences that differ in one number."""
    body, numbers = " ".join(supply.english() for _ in range(9)), count(1)
    return _json_store(folder, size, lambda: f"{body} The export wrote {next(numbers)} rows.")


def copies(folder: Path, size: int, supply: Sentences) -> Path:
    """One text that reports an event, so that no copy is safe to remove."""
    return _json_store(folder, size, lambda: "User paid the window cleaner.")


SHAPES = {
    shape.__name__: (shape, size)
    for shape, size in (
        (routine, 100_000),
        (entries, 20_000),
        (topics, 5_000),
        (commits, 50_000),
        (contained, 10_000),
        (reports, 50_000),
        (copies, 100_000),
    )
}


def write_shape(name: str, folder: Path, size: int) -> Path:
    """Write a store into an empty folder, and return the path to scan."""
    return SHAPES[name][0](folder, size, Sentences(random.Random(size)))


def _bullets(lines: Iterable[str]) -> str:
    return "".join(f"- {line}\n" for line in lines)


def _json_store(folder: Path, size: int, next_text: Callable[[], str]) -> Path:
    store = [record | {"content": next_text()} for record in records(size, shape="copies")]
    (folder / "store.json").write_bytes(msgspec.json.encode(store))
    return folder / "store.json"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.extremes", description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"any of {', '.join(SHAPES)}")
    names = parser.parse_args().shapes or SHAPES
    if unknown := [name for name in names if name not in SHAPES]:
        parser.error(f"no shape is named {unknown[0]}")
    print("| Store | Size | Time | Peak memory |\n|---|--:|--:|--:|")
    for name in names:
        shape, largest = SHAPES[name]
        for size in (largest // 10, largest):
            with tempfile.TemporaryDirectory(prefix="memgc-benchmarks-") as folder:
                path = write_shape(name, Path(folder), size)
                run = measure(memgc("report", path, "--json", "--now", NOW + DAY), dict(os.environ))
            cost = f"{run.seconds:.2f} s | {run.peak_bytes / 1e6:,.0f} MB"
            print(f"| {shape.__doc__} | {size:,} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
