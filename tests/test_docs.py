"""The manual of the command line is complete, and what it shows works."""

import json
import os
import re
import runpy
import shlex
import subprocess
from operator import attrgetter
from pathlib import Path

import jsonschema
import msgspec
import pytest
import typer.main

from memgc_core import Settings
from memgc_core.cli.app import app
from memgc_core.cli.gates import REPORT_KINDS
from memgc_core.report_json import report_document, report_schema
from memgc_core.settings.sources import KEYS, load_settings
from memgc_core.times import now_ms
from tests.cli.helpers import MEMGC, memgc, mixed_records, result_of
from tests.memories import NOW, bystanders, memory, read, write

DOCS = Path(__file__).parents[1] / "docs"
PROGRAM = typer.main.get_command(app)
CLI, SETTINGS = ((DOCS / name).read_text("utf-8") for name in ("cli.md", "settings.md"))


@pytest.fixture(autouse=True)
def at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(MEMGC).parent), prepend=os.pathsep)


def block(page, language):
    text = (DOCS / page).read_text("utf-8")
    (code,) = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return code


def write_for_today(path, records):
    """Recipes run on the real clock."""
    times, shift = ("createdAt", "lastAccessedAt"), now_ms() - NOW
    write(path, [record | {name: record[name] + shift for name in times} for record in records])


def long_options(command):
    shown = (parameter for parameter in command.params if not parameter.hidden)
    return {name for parameter in shown for name in parameter.opts if name.startswith("--")}


@pytest.mark.parametrize("name", PROGRAM.commands)
def test_a_command_and_its_options_have_help_and_documentation(name):
    command = PROGRAM.commands[name]
    row = re.search(rf"^\| `memgc {name}\b.*", CLI, re.MULTILINE)[0]
    shared = CLI.partition("## Options of every command")[2].partition("\n## ")[0]

    assert all(parameter.help for parameter in command.params if not parameter.hidden)
    assert long_options(command) <= set(re.findall(r"`(--[a-z0-9-]+)", row + shared))
    assert set(re.findall(r"`(--[a-z0-9-]+)", row)) <= long_options(command)
    example = re.search(r"Example: memgc ([^>\n]*)", command.help)[1]
    command.make_context(name, shlex.split(example)[1:])
    assert f"Usage: memgc {name} " in memgc(name, "--help").stdout


def test_the_programs_own_options_and_the_gates_are_documented():
    assert all(option in CLI for option in long_options(PROGRAM))
    assert all(f"`{kind}`" in CLI for kind in REPORT_KINDS)


def test_the_documented_json_keys_are_the_printed_ones(shelf):
    shelf(*mixed_records())
    steps = "report,scan,health,explain tea,prune,apply,history,restore stale,undo,purge --yes,"
    steps += "remove fresh0 -n,"
    steps += "check Hello,touch tea,suggest tea Wrong,pin tea,unpin tea,kept,reconsider stale"
    printed = {
        step.split()[0]: result_of(*step.split(), "--file", "memories.json")
        for step in steps.split(",")
    }
    printed["stores"] = json.loads(memgc("stores", "--json").stdout)

    rows = re.findall(r"^\| (`.*?) \| (.*) \|$", CLI.partition("\n## JSON")[2], re.MULTILINE)
    words = re.compile(r"`(\w+)`").findall
    documented = {name: set(words(keys)) for names, keys in rows for name in words(names)}
    assert documented == {name: set(result) for name, result in printed.items()}
    assert documented.keys() == PROGRAM.commands.keys() - {"schema", "mcp"}


def test_every_setting_is_documented_with_its_default():
    rows = dict(re.findall(r"^\| `([\w.]+)` \|(.*?)\|", SETTINGS, re.MULTILINE))
    assert rows.keys() == KEYS.keys()
    for key, documented in rows.items():
        if type(default := attrgetter(key)(Settings())) in (int, float):
            assert float(documented) == default


def test_the_settings_examples_load(shelf, tmp_path):
    shelf(*bystanders())
    (tmp_path / "memgc.toml").write_text(block("settings.md", "toml"))
    (tmp_path / "example.py").write_text(block("settings.md", "python"))
    decay = runpy.run_path("example.py")["gc"].settings.decay
    assert decay.by_tag == {"allergy": "never", "task": 7}

    variables = dict(re.findall(r"export (\w+)=(.*)", block("settings.md", "sh")))
    assert load_settings(config=os.devnull, environment=variables).settings.decay == decay


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "report.schema.json").read_text("utf-8"))
    assert published == report_schema(), "Run: memgc schema > docs/report.schema.json"
    assert published == json.loads(memgc("schema").stdout)


def test_a_real_report_fits_the_schema_and_a_damaged_one_does_not(shelf):
    store = shelf(*mixed_records(), memory("odd", "Walks to work", accessCount="many"))
    report = result_of("report", store.path)
    assert all(report[key] for key in ("expired", "duplicates", "contradictions", "problems"))

    jsonschema.validate(report, report_schema())
    assert (
        json.loads(msgspec.json.encode(report_document(store.gc().scan()))).keys() == report.keys()
    )
    del report["duplicates"][0]["members"][0]["safe"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, report_schema())


def test_the_cron_recipe_prunes_and_logs_in_silence(tmp_path):
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/memgc").symlink_to(MEMGC)
    (tmp_path / "agent").mkdir()
    write_for_today(tmp_path / "agent/memories.json", mixed_records())
    command = block("automation.md", "crontab").split(maxsplit=5)[5]

    crons = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    result = subprocess.run(["sh", "-c", command], env=crons, capture_output=True, check=True)
    (night,) = (tmp_path / "agent/prunes.jsonl").read_text().splitlines()
    assert sorted(json.loads(night)["pruned"]) == ["stale", "tea-again"]
    assert result.stdout + result.stderr == b""


@pytest.mark.parametrize(("records", "status"), [(bystanders(), 0), (mixed_records(), 1)])
def test_the_ci_recipe_fails_only_a_bad_store(tmp_path, records, status):
    write_for_today(tmp_path / "memories.json", records)

    assert subprocess.call(["sh", "-c", block("automation.md", "sh")]) == status
    assert json.loads((tmp_path / "report.json").read_text())["total"] == len(records)


@pytest.fixture
def danas(tmp_path):
    path = tmp_path / "memories.json"
    write_for_today(path, [memory("home", "User lives in Oslo", user_id="dana")])
    return path


def test_the_agent_recipe_skips_a_duplicate_and_records_recalls(danas, tmp_path, capsys):
    (tmp_path / "recipe.py").write_text(block("agents.md", "python"))
    recipe = runpy.run_path("recipe.py")

    assert not recipe["worth_saving"]("User lives in Oslo.", "dana")
    assert recipe["worth_saving"]("User lives in Oslo.", "omar")
    assert recipe["worth_saving"]("User lives in Lima", "dana")
    assert capsys.readouterr().out == "Clashes with: ['home']\n"
    assert not recipe["worth_saving"]("Okay, thanks!", "dana")
    recipe["after_saving"]("pet", "User has a parrot", "omar")
    assert not recipe["worth_saving"]("User has a parrot", "omar")
    recipe["after_recall"]([{"id": "home"}])
    assert read(danas)["home"]["accessCount"] == 3


def test_the_shell_hook_recipe_does_the_same(danas):
    use = """
        worth_saving "User lives in Oslo." dana; echo $?
        worth_saving "User plays the oboe" dana; echo $?
        after_recall home
    """
    output = subprocess.check_output(["bash", "-c", block("agents.md", "bash") + use])

    assert output.split()[:2] == [b"1", b"0"]
    assert read(danas)["home"]["accessCount"] == 2


def test_the_operators_recipe_runs(tmp_path):
    danas = [record | {"user_id": "dana"} for record in mixed_records()]
    write_for_today(tmp_path / "users.json", danas)
    (tmp_path / "memgc.toml").write_text(block("automation.md", "toml"))
    script = block("automation.md", "console").replace("$ ", "").replace("--dry-run", "")

    subprocess.run(["sh", "-ec", f"STORE=users.json\n{script}"], check=True)
    assert read(tmp_path / "users.json") == {}
