"""The user's text stays text, secrets stay hidden, and any pipe, terminal or locale will do."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from rich.cells import cell_len

from memgc_core.cli.exits import exit_after
from tests.cli.helpers import AT_NOW, MEMGC, PASSWORD, memgc, process, result_of, suggested
from tests.memories import ago, bystanders, memory, write

pty = pytest.importorskip("pty")

MARKUP = "[bold red]loud[/] [/nothing] :smile: \x1b[2J\x1b]0;title\x07 \x9b31m \u202e"
STYLE = re.compile(r"\x1b\[[\d;]*m|\x1b\[\?25[hl]")


def in_terminal(*words, typed=b""):
    """What a real process writes to an 80-column terminal."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    command = [MEMGC, *map(str, words)]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        os.write(ours, typed)
        written = b""
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(ours, 65536):
                written += chunk
    os.close(ours)
    return written.decode()


def every_output(path, id):
    steps = ["scan", "health", "report", ("explain", id), ("check", "Parked on level two")]
    steps += ["prune --dry-run", "prune", "history", "history 1", ("restore", id), "kept"]
    steps += [("reconsider", id), ("pin", id), "kept", ("unpin", id), "undo", "apply"]
    steps += [("touch", f"{id}?")]
    for step in steps:
        words = step.split() if isinstance(step, str) else step
        yield lambda *more, words=words: memgc(*words, "--file", path, *AT_NOW, *more)


@pytest.mark.parametrize("form", [(), ("--json",)], ids=["text", "json"])
def test_no_command_prints_a_control_character_or_a_secret(tmp_path, form):
    path, id = tmp_path / f"{MARKUP.replace('/', '')}.json", f"id {MARKUP}"
    text = f"The staging password is {PASSWORD} {MARKUP}"
    about = {"user_id": MARKUP, "tags": [MARKUP, f"password: {PASSWORD}"]}
    odd = memory(f"odd {MARKUP}", text, accessCount=text)
    write(path, [memory(id, text, idle=200, **about), odd, *bystanders(**about)])

    outputs = "".join(run(*form).output for run in every_output(path, id))
    assert outputs.replace("\n", "").isprintable()
    assert PASSWORD not in outputs
    assert "[bold red]loud[/] [/nothing] :smile:" in outputs


def test_json_gives_back_ids_exactly(shelf):
    store = shelf(memory(MARKUP + "茶😀", "Parked on level two", idle=200), *bystanders())
    assert result_of("prune", store.path)["pruned"] == [MARKUP + "茶😀"]


def test_long_json_is_whole_wherever_its_characters_fall(shelf, monkeypatch):
    monkeypatch.setattr("memgc_core.cli.output._PIECE_BYTES", 3)
    store = shelf(memory("茶😀é", "Parked on level two", idle=200), *bystanders())
    assert result_of("prune", store.path)["pruned"] == ["茶😀é"]


def test_a_suggested_command_spells_an_odd_path_for_the_shell(tmp_path):
    path = tmp_path / "it's\ta\nstore.json"
    write(path, bystanders())
    line = memgc("history", path).stdout.splitlines()[-1].replace("memgc scan", "cat", 1)

    assert subprocess.check_output(["bash", "-c", line]) == path.read_bytes()


def test_in_a_terminal_the_report_is_styled_fits_and_shows_markup_as_text(shelf):
    texts = [MARKUP, "緑茶が好きです。" * 30, "Parked on level two " * 30]
    ids = ["short", "茶", "long" * 15]
    store = shelf(*(memory(*pair, idle=200, count=0) for pair in zip(ids, texts, strict=True)))
    screen = in_terminal("report", store.path.name, *AT_NOW)

    report = STYLE.sub("", screen[screen.index("memories.json") :])
    assert "\x1b[33mheld" in screen
    assert r"[bold red]loud[/] [/nothing] :smile: \x1b" in report
    assert "\x1b" not in report
    assert max(map(cell_len, report.splitlines())) <= 80


def test_in_a_pipe_nothing_is_wrapped(store, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    text = memgc("report", store.path, *AT_NOW).stdout

    assert re.search(r"^  safe +stale +The old build server is called basalt$", text, re.MULTILINE)
    assert suggested(text, "prune") == ["prune", str(store.path), *AT_NOW]


@pytest.mark.parametrize(("answer", "commits_left"), [(b"\n", 1), (b"y\n", 0)])
def test_purge_asks_in_a_terminal_and_the_default_is_no(store, answer, commits_left):
    result_of("prune", store.path)

    assert "Erase for good?" in in_terminal("purge", store.path, typed=answer)
    assert len(result_of("history", store.path)["commits"]) == commits_left


def test_output_survives_an_ascii_locale(shelf):
    store = shelf(memory("茶", "Café 緑茶", idle=9, expiresAt=ago(2)), *bystanders())
    result_of("prune", store.path)
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}

    assert rb"Caf\xe9 \u7dd1\u8336" in process("history", store.path, 1, env=ascii_only).stdout
    listed = json.loads(process("history", store.path, 1, "--json", env=ascii_only).stdout)
    assert listed["entries"][0]["content"] == "Café 緑茶"


@pytest.mark.parametrize(
    ("words", "status"), [("schema", 0), ("--help", 0), ("report --fail-on secret", 1)]
)
def test_a_closed_pipe_is_silent_and_keeps_the_status(store, words, status):
    reader, writer = os.pipe()
    os.close(reader)
    result = process(*words.split(), stdout=writer)
    os.close(writer)

    assert result.returncode == status
    assert all(line.startswith(b"Gate failed") for line in result.stderr.splitlines())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_an_error(store):
    with Path("/dev/full").open("w") as full:
        result = process("history", stdout=full)
    assert result.returncode == 3
    assert result.stderr == b"Error: Cannot write the output: No space left on device.\n"


def test_closed_streams_keep_the_status(store):
    script = f"{MEMGC} history <&- >&- 2>&-; echo $?; {MEMGC} history none <&- >&- 2>&-; echo $?"
    assert subprocess.check_output(["sh", "-c", script]).split() == [b"0", b"3"]


def test_a_crash_is_not_taken_for_a_failed_gate(capsys):
    with pytest.raises(SystemExit) as leaving:
        exit_after(lambda: int(f"The password is {PASSWORD}"))

    traceback = capsys.readouterr().err
    assert leaving.value.code == 70
    assert "ValueError" in traceback and PASSWORD not in traceback


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_stores_lists_a_file_whose_name_is_not_utf8(tmp_path):
    write(tmp_path / "memories\udcff.json", bystanders())

    found = json.loads(memgc("stores", "--json").stdout)["stores"]
    assert found[0]["location"] == "memories\udcff.json"
    assert r"$'memories\xff.json'" in memgc("stores").stdout


def test_ctrl_c_ends_without_a_traceback(store, tmp_path):
    os.mkfifo(tmp_path / "slow.toml")
    command = [MEMGC, "prune", "--config", "slow.toml"]
    # A shell's background job ignores the signal, and so would all that it starts.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed) as running:
        with (tmp_path / "slow.toml").open("w"):  # Returns once memgc is reading it.
            running.send_signal(signal.SIGINT)
        assert running.wait(60) == 130
        assert running.stderr.read() == b"Interrupted.\n"


def modules_after(*words):
    program = (
        "import atexit, sys; from memgc_core.cli import main\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    command = [sys.executable, "-c", program, *words]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    return {name.partition(".")[0] for name in modules}


@pytest.mark.parametrize("words", ["--help", "prune --help", "--version", "history"])
def test_commands_that_do_not_scan_import_nothing_heavy(store, words):
    result_of("prune", store.path)
    heavy = {"numpy", "scipy", "sklearn", "joblib", "textual", "rich", "chromadb", "psycopg"}
    modules = modules_after(*words.split())

    assert "memgc_core" in modules
    assert not modules & heavy


def test_a_prune_does_not_import_textual(store):
    modules = modules_after("prune", *AT_NOW)

    assert "numpy" in modules
    assert not modules & {"textual", "memgc_tui"}


def test_the_alias_is_the_same_program():
    version = subprocess.check_output([Path(MEMGC).with_name("mem-gc"), "--version"], text=True)
    assert re.fullmatch(r"memgc \d+\.\d+\.\d+\n", version)


@pytest.mark.parametrize(
    ("typed", "offered"), [("memgc pr", "prune"), ("memgc prune --inc", "--include")]
)
def test_the_shell_can_complete_commands_and_options(typed, offered):
    request = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    result = process(env=os.environ | request | {"_MEMGC_COMPLETE": "complete_bash"})
    assert result.stdout.decode().split() == [offered]
