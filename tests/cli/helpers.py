"""Runs memgc as a user would, on a small store with every kind of proposal."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from memgc_core.cli.app import app
from tests.memories import NOW, bystanders, memory

MEMGC = str(Path(sys.executable).with_name("memgc"))
AT_NOW = ("--now", str(NOW))
PASSWORD = "Tr0ub4dor-x91"


def mixed_records():
    return [
        memory("stale", "The old build server is called basalt", idle=200),
        memory("tenured", "The billing team sits on the third floor", idle=900, count=25),
        memory("tea", "User likes green tea", count=5),
        memory("tea-again", "User likes green tea."),
        memory("oslo", "User lives in Oslo", age=20),
        memory("lima", "User lives in Lima", age=2),
        memory("leak", f"The staging password is {PASSWORD}"),
        *bystanders(),
    ]


def memgc(*words, status=0, **options):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def result_of(*words, status=0):
    """What a command prints with --json, at the tests' fixed time."""
    return json.loads(memgc(words[0], "--json", *AT_NOW, *words[1:], status=status).stdout)


def process(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([MEMGC, *map(str, words)], check=False, timeout=120, **options)


def suggested(output, command):
    """The arguments of the first line in the output that suggests this command."""
    lines = (line.strip() for line in output.splitlines())
    return shlex.split(next(line for line in lines if line.startswith(f"memgc {command} ")))[1:]


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
