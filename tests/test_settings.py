"""Where settings come from, which source wins, and what a bad one says."""

import os

import pytest

from memgc_core import DecayConfig, Settings, UsageError
from memgc_core.settings.sources import load_settings
from tests.cli.helpers import AT_NOW, memgc, result_of
from tests.memories import bystanders, memory, write


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def test_with_no_source_the_defaults_hold():
    loaded = load_settings("memories.json", environment={})
    assert (loaded.settings, loaded.file) == (Settings(), None)


def test_the_environment_beats_the_file_and_flags_beat_both(tmp_path):
    put(tmp_path / "memgc.toml", "[decay]\nshape=2\nscale=2\nthreshold=0.2\nby_tag={a=2, b=2}")
    environment = {
        "MEMGC_DECAY_SCALE": "3",
        "MEMGC_THRESHOLD": ".3",
        "MEMGC_DECAY_BY_TAG": "b=never, c=3",
    }
    settings = load_settings(flags={"decay.threshold": 0.4}, environment=environment).settings

    by_tag = {"a": 2, "b": "never", "c": 3}
    assert settings.decay == DecayConfig(shape=2, scale=3, threshold=0.4, by_tag=by_tag)


def test_lists_and_numbers_are_read_from_variables_and_others_are_left_alone():
    environment = {"MEMGC_SCOPE_FIELDS": "user_id, team", "MEMGC_JOBS": "2", "MEMGC_SCOPE": ""}
    environment |= {"MEMGC_TEST_URL": "x", "HOME": "/"}
    expected = Settings(scope_fields=("user_id", "team"), jobs=2)
    assert load_settings(environment=environment).settings == expected


def test_a_rule_beside_the_store_holds_from_any_working_folder(tmp_path):
    rules = put(tmp_path / "agent/memgc.toml", 'decay.by_tag.allergy = "never"')
    put(tmp_path / "memgc.toml", "decay.scale = 20")
    store = tmp_path / "agent/memories.json"
    allergy = memory("nuts", "Allergic to walnuts", idle=200, tags=["allergy"])
    write(store, [allergy, memory("old", "Parked on level two", idle=200), *bystanders()])

    assert f"Settings: {rules}" in memgc("scan", store, *AT_NOW).stdout
    result = result_of("prune", store)
    assert (result["pruned"], result["settingsFile"]) == (["old"], str(rules))


def test_the_search_goes_up_from_the_store_and_only_then_from_the_working_folder(
    tmp_path, monkeypatch
):
    project = put(tmp_path / "project/pyproject.toml", "[tool.memgc]\njobs = 1")
    put(tmp_path / "project/data/pyproject.toml", '[project]\ndependencies = ["memgc-tui"]')
    put(tmp_path / "project/data/deep/pyproject.toml", "not TOML at all")
    here = put(tmp_path / "work/memgc.toml", "jobs = 2")
    monkeypatch.chdir(here.parent)

    assert load_settings(tmp_path / "project/data/deep/memories.json").file == project
    assert load_settings(tmp_path / "project").file == project
    assert load_settings(tmp_path / "elsewhere/memories.json").file == here
    assert load_settings("postgresql://127.0.0.1/agent").file == here


def test_a_symlink_leads_to_the_rules_beside_the_real_store(tmp_path):
    rules = put(tmp_path / "real/memgc.toml", "jobs = 1")
    (tmp_path / "link.json").symlink_to(put(tmp_path / "real/memories.json", "[]"))
    assert load_settings("link.json").file == rules


def test_a_named_file_replaces_the_search_and_its_paths_are_relative_to_it(tmp_path):
    put(tmp_path / "memgc.toml", "jobs = 1")
    put(tmp_path / "etc/mine.toml", 'state_dir = "state"\nword_lists = "/words"')
    expected = Settings(state_dir=str(tmp_path / "etc/state"), word_lists="/words")

    assert load_settings(config="etc/mine.toml").settings == expected
    assert load_settings(environment={"MEMGC_CONFIG": "etc/mine.toml"}).settings == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "memgc.toml").write_bytes('[decay.by_tag]\r\n"café" = 7\r\n'.encode(encoding))
    assert load_settings().settings.decay.by_tag == {"café": 7}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[decay]\ntreshold = 0.2", "Did you mean decay.threshold?"),
        ("threshold = 0.2", "Did you mean decay.threshold?"),
        ("similarity = 0.9", "Did you mean dedup.similarity_threshold?"),
        ("[dedup]\nthreshold = 0.9", "Did you mean dedup.similarity_threshold?"),
        ("[decay]\naccess-bonus = 1", "Did you mean decay.access_bonus?"),
        ("[decay]\naccessBonus = 1", "Did you mean decay.access_bonus?"),
        ("[decay]\nstate_dir = 'x'", "Did you mean state_dir?"),
        ("[decay.by_tags]\nallergy = 'never'", "Did you mean decay.by_tag?"),
        ("[decoy]\nscale = 1", "Did you mean decay.scale?"),
        ("decay.threshold = 2", "at most 1, not 2"),
        ("decay.scale = nan", "decay.scale must be a number"),
        ("decay.scale = true", "decay.scale takes a number"),
        ("decay.by_tag.task = 'soon'", '"never"'),
        ("scope = 'dana'", "a list of strings"),
        ("[decay", "line 1|end of document"),
        ("#" * 2_000_000, "over 1,000,000 bytes"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, message):
    path = put(tmp_path / "memgc.toml", text)
    with pytest.raises(UsageError, match=message.replace("?", r"\?")) as raised:
        load_settings()
    assert str(path) in str(raised.value)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("MEMGC_DECAY_TRESHOLD", "0.2", "Did you mean MEMGC_DECAY_THRESHOLD"),
        ("MEMGC_JOBS", "many", "MEMGC_JOBS: jobs takes a whole number"),
        ("MEMGC_SIMILARITY", "85", "MEMGC_SIMILARITY: .* at most 1"),
        ("MEMGC_DECAY_BY_TAG", "allergy", "MEMGC_DECAY_BY_TAG takes NAME=VALUE"),
    ],
)
def test_a_bad_variable_is_named_with_the_cause(name, value, message):
    with pytest.raises(UsageError, match=message):
        load_settings(environment={name: value})


def test_only_a_file_that_the_user_named_can_set_a_scheduler(tmp_path):
    path = put(tmp_path / "memgc.toml", 'scheduler = "tcp://127.0.0.1:1"')

    with pytest.raises(UsageError, match="--config"):
        load_settings("memories.json")
    assert load_settings(config=path).settings.scheduler == "tcp://127.0.0.1:1"
    assert load_settings(flags={"scheduler": "mine"}).settings.scheduler == "mine"


def test_another_users_file_in_a_shared_folder_is_refused(tmp_path, monkeypatch):
    path = put(tmp_path / "shared/memgc.toml", "decay.threshold = 1")
    if os.getuid() == 0:
        os.chown(path, 12345, -1)
    else:
        monkeypatch.setattr(os, "getuid", lambda: 0)
    assert load_settings("shared/memories.json").file == path

    path.parent.chmod(0o1777)
    with pytest.raises(UsageError, match="another user's"):
        load_settings("shared/memories.json")
