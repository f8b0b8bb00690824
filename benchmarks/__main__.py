"""Time whole processes side by side, on generated stores, and print Markdown tables.

Run it from the repository's root on a quiet Linux or macOS machine, with the `bench` extra.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import psutil

from benchmarks.bench import STORES, Bench, module
from benchmarks.groups import GROUPS, Row

# These are modules that generate their own data and print their own tables.
_MODULES = ("stores", "tui", "extremes")
_NAMES = (*GROUPS, *_MODULES)


def main() -> int:
    arguments = _parse_arguments()
    memory = psutil.virtual_memory().total / 1e9
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB, "
        f"Python {platform.python_version()}. Median time and highest peak of {arguments.repeat}."
    )
    with tempfile.TemporaryDirectory(prefix="memgc-benchmarks-") as scratch:
        folder = (arguments.data or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(folder, dict(arguments.store), arguments.repeat, arguments.shrink)
        succeeded = [_run_group(name, bench) for name in arguments.groups or _NAMES]
    return 0 if all(succeeded) else 1


def _run_group(name: str, bench: Bench) -> bool:
    print(f"\n## {name}\n", flush=True)
    try:
        if name in _MODULES:
            subprocess.run(module(name), env=bench.environment, check=True)
        else:
            print(f"{GROUPS[name].__doc__}\n\n{_table(GROUPS[name](bench))}", flush=True)
    except subprocess.CalledProcessError as error:
        print(f"Failed: `{' '.join(error.cmd)}`", flush=True)
        print((error.stderr or b"").decode(errors="replace"), file=sys.stderr)
        return False
    return True


def _table(rows: Iterable[Row]) -> str:
    lines = [
        "| Store | Process | Time | CPU time | Peak memory | Time compared | Result |",
        "|---|---|--:|--:|--:|---|---|",
    ]
    for store, process, run, found, comparison in rows:
        used = f"{run.cpu_seconds:.2f} s | {run.peak_bytes / 1e6:,.0f} MB"
        cost = f"{run.seconds:.2f} s | {used if run.peak_bytes else '|'}"
        lines.append(f"| {store} | {process} | {cost} | {comparison} | {found.strip()} |")
    return "\n".join(lines)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(_NAMES)}; default: all")
    add("--repeat", type=_positive, default=3, help="runs of each process; default: 3")
    add("--shrink", type=_positive, default=1, help="divide the generated stores' sizes by this")
    add("--data", type=Path, metavar="FOLDER", help="keep generated stores here for the next run")
    add(
        "--store",
        type=_named_file,
        action="append",
        default=[],
        metavar="NAME=FILE",
        help=f"read this JSON store in place of a generated one: {', '.join(STORES)}",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.groups if name not in _NAMES]:
        parser.error(f"no group is named {unknown[0]}; choose from {', '.join(_NAMES)}")
    return arguments


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def _named_file(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if name not in STORES:
        raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(STORES)}")
    if not Path(file).is_file():
        raise argparse.ArgumentTypeError(f"'{file}' is not a file")
    return name, Path(file).resolve()


if __name__ == "__main__":
    sys.exit(main())
