"""A settings file that came with a repository governs no write outside it."""

import pytest

from memgc_core import UsageError
from memgc_core.settings.sources import load_settings
from tests.cli.helpers import memgc, result_of
from tests.memories import bystanders, read, write

BUDGET = "[prune]\nmax_memories = 1"


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (folder := tmp_path / "clone").mkdir()
    (folder / ".git").mkdir()
    (tmp_path / "mine").mkdir()
    write(tmp_path / "mine/memories.json", bystanders())
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize(
    "text",
    [
        BUDGET,
        '[prune]\ninclude = ["lasting"]',
        "[journal]\nkeep_days = 1",
        "[decay]\nthreshold = 1.0",
        "[decay.by_tag]\nallergy = 1",
        "[dedup]\nsimilarity_threshold = 0.1",
        "scope_fields = []",
        'word_lists = "."',
        'state_dir = "state"',
        '[store]\nfields = {content = "id"}',
    ],
)
def test_it_stops_a_write_outside_and_not_a_look(clone, text):
    (clone / "memgc.toml").write_text(text)
    for command in ("prune", "apply", "undo"):
        assert "--config" in memgc(command, "../mine/memories.json", status=2).stderr
    memgc("history", "../mine/memories.json")


def test_it_holds_within_its_repository_and_wherever_it_is_named(clone):
    (clone / "memgc.toml").write_text(BUDGET)
    write(clone / "memories.json", bystanders())
    assert len(result_of("prune")["pruned"]) == 2
    assert len(result_of("prune", "../mine/memories.json", "--config", "memgc.toml")["pruned"]) == 2


def test_links_and_urls_lead_outside(clone, tmp_path):
    (clone / "memgc.toml").write_text(BUDGET)
    (clone / "memories.json").symlink_to(tmp_path / "mine/memories.json")
    (clone / "linked").symlink_to(tmp_path / "mine")
    (clone / "db").mkdir()
    (clone / "db/chroma.sqlite3").symlink_to(tmp_path / "mine/memories.json")
    memgc("prune", status=2)
    assert len(read(tmp_path / "mine/memories.json")) == 3
    for store in ("linked/memories.json", "db", "postgresql://db.invalid/app", "dbname=app"):
        with pytest.raises(UsageError, match="not within"):
            load_settings(store)


def test_what_is_harmless_or_replaced_passes(clone):
    (clone / "memgc.toml").write_text("jobs = 1\n[decay]\nscale = 30\nthreshold = 0.9")
    loaded = load_settings("../mine/memories.json", flags={"decay.threshold": 0.2})
    assert loaded.is_from_found_file("jobs")
    assert not loaded.is_from_found_file("decay.threshold")


def test_outside_a_repository_only_policies_are_limited(clone):
    (clone / ".git").rmdir()
    (clone / "memgc.toml").write_text("[decay]\nscale = 45")
    memgc("prune", "../mine/memories.json")
    (clone / "memgc.toml").write_text(BUDGET)
    memgc("prune", "../mine/memories.json", status=2)
