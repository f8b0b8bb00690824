"""Health scope by scope, and findings as a pull request's annotations."""

import re
import shlex
from pathlib import Path

from tests.cli.helpers import AT_NOW, PASSWORD, memgc, mixed_records, result_of, suggested
from tests.memories import bystanders


def test_scopes_are_listed_worst_first_and_score_as_they_do_alone(shelf):
    messy = [record | {"user_id": "zoe"} for record in mixed_records()]
    clean = [record | {"id": f"a{n}"} for n, record in enumerate(bystanders(user_id="abe"))]
    store = shelf(*clean, *messy)
    scopes = result_of("health", store.path, "--by-scope")["scopes"]

    assert [row["scope"] for row in scopes] == [{"user_id": "zoe"}, {"user_id": "abe"}]
    assert [row.pop("flagCount") for row in scopes] == [1, 0]
    for row in scopes:
        alone = result_of("health", store.path, "--scope", row.pop("scope")["user_id"])
        assert row.items() <= alone.items()
    output = memgc("health", store.path, "--by-scope", *AT_NOW).stdout
    assert "Scope: user_id=zoe" in memgc(*suggested(output, "report")).stdout


def test_annotations_are_escaped_masked_and_placed_from_the_repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (folder := tmp_path / "a,b: c").mkdir()
    twice = "- Keep 100% of the logs\n  ::error::planted\n"
    (folder / "MEMORY.md").write_text(f"{twice}{twice}- The staging password is {PASSWORD}\n")
    monkeypatch.chdir(folder)
    output = memgc("report", "MEMORY.md", "--format", "github").stdout
    secret, duplicate, _ = output.splitlines()

    place = "file=a%2Cb%3A c/MEMORY.md"
    assert secret.startswith(f"::error {place},line=5,endLine=5,title=memgc%3A secret::")
    assert duplicate.startswith(f"::warning {place},line=3,endLine=4,")
    assert "100%25 of" in duplicate
    assert PASSWORD not in output


def test_a_memory_with_no_line_is_named_in_its_annotation(store):
    output = memgc("report", store.path, "--format", "github", *AT_NOW).stdout
    assert "::notice title=memgc%3A expired::stale " in output
    assert PASSWORD not in output


def test_the_pre_commit_hook_fails_on_a_secret(tmp_path):
    hook = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    fields = dict(re.findall(r"^  (\w+): (.*)", hook, re.MULTILINE))
    words = fields["entry"].split()[1:] + shlex.split(fields["args"].strip("[]").replace(", ", " "))
    assert re.search(fields["files"].strip("'"), "AGENTS.md")

    (tmp_path / "AGENTS.md").write_text("- Keep commits small\n")
    memgc(*words)
    (tmp_path / "AGENTS.md").write_text(f"- The staging password is {PASSWORD}\n")
    memgc(*words, status=1)
