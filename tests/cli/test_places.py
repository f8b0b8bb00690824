"""Reports say where each memory is, and a dry run can show its diff."""

import json

import pytest

from tests.cli.helpers import AT_NOW, memgc, result_of
from tests.memories import memory

KEY = "gh" + "p_" + "Zq8xLm2Vt7Rk4Nw9Bc3Hy6Jd1Fs5Pa0UeG2i"
NOTES = f"# Notes\n\n- The token is {KEY}\n- Likes dark\n  rye bread\n- Likes dark rye bread\n"


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "MEMORY.md").write_text(NOTES)
    return tmp_path / "MEMORY.md"


def test_a_report_describes_each_memory_that_it_names(notes):
    report = result_of("report", notes)
    ((member,),) = (cluster["members"] for cluster in report["duplicates"])
    (flag,) = report["flags"]
    assert member["relation"] == "same"
    assert report["memories"][report["duplicates"][0]["keep"]]["lines"] == [4, 5]
    assert report["memories"][member["id"]] == {
        "text": "Likes dark rye bread",
        "scope": {},
        "path": "MEMORY.md",
        "lines": [6, 6],
    }
    assert report["memories"][flag["id"]]["text"] == "The token is ••••••••"
    assert "MEMORY.md:6  Likes dark rye bread" in memgc("report", notes).stdout


def test_a_memory_outside_markdown_has_a_scope_and_no_place(shelf):
    store = shelf(*(memory(id, "Likes rye", userId="dana") for id in "ab"), memory("c", "Hums"))
    described = {"text": "Likes rye", "scope": {"user_id": "dana"}}
    assert result_of("report", store.path)["memories"] == {"a": described, "b": described}


def test_a_dry_run_shows_a_masked_diff_and_writes_nothing(notes):
    text = memgc("prune", notes, "--dry-run", "--diff").stdout
    assert "\n-- Likes dark rye bread\n" in text
    assert " - The token is ••••••••" in text
    assert "\n-- Likes dark rye bread\n" in result_of("prune", notes, "--dry-run", "--diff")["diff"]
    assert (notes.read_text(), [path.name for path in notes.parent.iterdir()]) == (
        NOTES,
        [notes.name],
    )


def test_a_diff_needs_a_dry_run(notes):
    assert "--dry-run" in memgc("prune", notes, "--diff", status=2).stderr
    assert notes.read_text() == NOTES


def test_the_instruction_file_wins_a_contradiction_with_the_agents_notes(tmp_path):
    (tmp_path / "CLAUDE.md").write_text("- The default region is Dublin\n")
    (tmp_path / "MEMORY.md").write_text("## 2027-01-10\n\n- The default region is Oslo\n")
    report = result_of("report", tmp_path)
    (pair,) = report["contradictions"]
    assert (report["memories"][pair["newer"]]["path"], pair["hasWinner"]) == ("CLAUDE.md", True)


@pytest.mark.parametrize(
    "records", [[], [{"content": "Likes rye"}, {"content": 1}, {"content": 2}]]
)
def test_a_store_that_is_empty_or_mostly_unreadable_fails_a_gate(tmp_path, records):
    (tmp_path / "m.json").write_text(json.dumps(records))
    memgc("health", tmp_path / "m.json", "--fail-under", "10", *AT_NOW, status=1)
    assert result_of("health", tmp_path / "m.json")["score"] is None


def test_a_flag_lowers_its_part_of_health_even_with_no_times(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(["Likes rye", "Hums", "Keeps bees", "null"]))
    health = result_of("health", tmp_path / "m.json")
    assert (health["freshness"], health["retrievalUtility"], health["score"]) == (None, 75, 92)


@pytest.mark.parametrize("cell", ["k3ttle-Dr4w", '"k3""ttle-Dr4w"'])
@pytest.mark.parametrize("scope", [(), ("--scope", "user_id=ana")])
def test_a_diff_masks_a_field_of_a_row_that_it_only_passes(tmp_path, cell, scope):
    rows = ["id,content,user_id,password", "1,Likes figs,ana,", "2,Likes figs,ana,"]
    (tmp_path / "m.csv").write_text("\n".join([*rows, f"3,Keeps bees,bo,{cell}\n"]))
    diff = result_of("prune", "m.csv", "--dry-run", "--diff", *scope)["diff"]
    assert "Keeps bees" in diff
    assert "Dr4w" not in diff


def test_a_reason_that_opens_with_a_path_keeps_its_case(tmp_path):
    (tmp_path / "notes.md").write_text("- Likes figs\n")
    (id,) = result_of("remove", "notes.md", "--match", "figs", "--dry-run")["removed"]
    memgc("suggest", "notes.md", id, "docs/diet.md says otherwise")
    for form in ("text", "github"):
        assert "docs/diet.md says" in memgc("report", "notes.md", "--format", form).stdout
