"""The real command, in a pipe and in a terminal."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.tui import running
from memgc_tui.keys import KEYS
from tests.memories import NOW
from tests.tui.stores import PASSWORD, everything, gone, secret

COMMAND = [sys.executable, "-m", "memgc_tui"]


def launch(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("memories.json", 2, "use: memgc report memories.json"),
        ("--demo", 2, "needs a terminal"),
        ("missing.json", 3, "missing.json does not exist"),
        ("memories.json --threshold 7", 2, "decay.threshold"),
        ("memories.json --demo", 2, "takes no other"),
        ("--colour", 2, "--colour"),
    ],
)
def test_an_error_before_the_start_is_one_line(shelf, monkeypatch, arguments, status, words):
    monkeypatch.chdir(shelf(*everything()).path.parent)
    result = launch(*arguments.split())

    assert (result.returncode, result.stdout) == (status, "")
    assert words in result.stderr
    assert result.stderr.replace("See `python -m memgc_tui --help`.\n", "").count("\n") == 1


def test_nothing_numeric_is_loaded_before_the_first_scan():
    script = """
import sys, memgc_tui.launcher, memgc_tui.app
memgc_tui.app.ReviewApp(lambda store: None, demo=True)
print([name for name in ("numpy", "scipy", "sklearn") if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_keys_typed_ahead_keep_their_order_and_decisions_survive_a_kill(shelf):
    store = shelf(*everything())
    with running([*COMMAND, store.path, "--now", NOW]) as terminal:
        terminal.wait_for("decided")
        terminal.settle()
        # Were any letter of the filter taken as a command, y or a would approve more.
        terminal.send("4jy/-y ladda\x7fer\ry")
        shown = terminal.wait_for("2/4 decided")
        assert "ladder" in shown or terminal.wait_for("ladder")
        os.kill(terminal.process.pid, signal.SIGKILL)
    store.gc().review().commit()
    assert gone(store, everything()) == ["old2", "old3"]


def test_quitting_says_how_to_carry_on(shelf):
    store = shelf(*everything())
    with running([*COMMAND, store.path, "--now", NOW]) as terminal:
        terminal.wait_for("decided")
        terminal.press("4yq", until="Quit without committing?")
        terminal.send("q")
        terminal.wait_for("memgc apply")
        assert terminal.process.wait() == 0


def test_a_truncated_store_ends_with_status_3(shelf):
    store = shelf(*everything())
    store.path.write_text('[{"id": "a", "content": "cut')
    with running([*COMMAND, store.path]) as terminal:
        terminal.wait_for("Error")
        assert terminal.process.wait() == 3


def test_the_library_entry_reviews_and_commits(shelf):
    store = shelf(*everything())
    script = "import sys, memgc_core, memgc_tui\n"
    script += f"memgc_tui.run(memgc_core.MemGC.open(sys.argv[1], now={NOW}))"
    with running([sys.executable, "-c", script, store.path]) as terminal:
        terminal.wait_for("decided")
        terminal.press("4ycy", until="0/3 decided")
    assert gone(store, everything()) == ["old1"]


def test_a_crash_prints_no_memory(shelf):
    script = "import memgc_tui.launcher, memgc_tui.view_model.commands as c\n"
    script += "c.approve = lambda model: (text := model.pointed.content) / 0\n"
    script += "memgc_tui.launcher.main()"
    with running([sys.executable, "-c", script, shelf(*secret()).path]) as terminal:
        terminal.wait_for("decided")
        terminal.send("y")
        assert PASSWORD not in terminal.wait_for("This is a bug in memgc")
        assert terminal.process.wait() == 70


def test_the_manual_lists_every_key():
    manual = (Path(__file__).parents[2] / "docs/review.md").read_text("utf-8")
    first_cells = re.findall(r"^\| (`.*?) \|", manual, re.MULTILINE)
    documented = set(re.findall(r"`(.+?)`", " ".join(first_cells)))
    assert {word for key in KEYS for word in key.shown.split()} - documented == {"to"}
