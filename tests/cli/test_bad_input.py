"""Each gives the right result or one clear message, and loses nothing."""

import json
import os
import subprocess

import pytest

from tests.cli.helpers import AT_NOW, MEMGC, PASSWORD, files_in, memgc, result_of
from tests.memories import ago, bystanders, memory

STALE = memory("stale", "Parked on level two", idle=200)


@pytest.mark.parametrize("command", ["scan", "prune", "apply"])
@pytest.mark.parametrize(
    "data",
    [None, json.dumps(bystanders()).encode()[:-30], b"<html>Not found</html>", b"\0\xff\xfe" * 9],
    ids=["missing", "truncated", "html", "binary"],
)
def test_an_unreadable_file_is_one_message_that_names_it(tmp_path, command, data):
    if data is not None:
        (tmp_path / "broken.json").write_bytes(data)
    before = files_in(tmp_path)

    result = memgc(command, "broken.json", "--json", status=3)
    (message,) = result.stderr.splitlines()
    assert "broken.json" in message
    assert (result.stdout, files_in(tmp_path)) == ("", before)


def test_an_empty_list_is_a_healthy_store(shelf):
    assert "Nothing to clean up" in memgc("scan", shelf().path).stdout
    assert result_of("prune")["pruned"] == []


def test_a_file_of_no_bytes_is_not_taken_for_a_store(tmp_path):
    (tmp_path / "memories.json").touch()
    assert "empty" in memgc("prune", status=3).stderr


@pytest.mark.parametrize(
    "fault",
    [
        {"content": 7},
        {"accessCount": "many"},
        {"accessCount": float("nan")},
        {"lastAccessedAt": float("nan")},
        {"createdAt": [2020]},
    ],
    ids=str,
)
def test_an_odd_record_is_reported_and_left_and_blocks_nothing(shelf, fault):
    store = shelf(STALE, memory("odd", "Walks to work", idle=200) | fault, *bystanders())
    before = json.dumps(store.records()["odd"])

    result = memgc("prune", store.path, "--json", *AT_NOW)
    assert json.loads(result.stdout)["pruned"] == ["stale"]
    assert "memories.json" in result.stderr and "odd" in result.stderr
    assert json.dumps(store.records()["odd"]) == before
    memgc("health", store.path, "--fail-on", "problem", status=1)


def test_many_odd_records_make_few_warnings(shelf):
    odd = [memory(f"odd{n}", "Walks to work", accessCount="many") for n in range(50)]
    result = memgc("report", shelf(*bystanders(60), *odd).path, "--json")

    assert len(result.stderr.splitlines()) == 11 and "40 more" in result.stderr
    assert len(json.loads(result.stdout)["problems"]) == 50


def test_of_two_records_with_one_id_only_the_expired_one_goes(shelf):
    store = shelf(STALE, memory("stale", "Walks to work"), *bystanders())

    assert len(result_of("prune", store.path)["pruned"]) == 1
    assert store.records()["stale"]["content"] == "Walks to work"


def test_a_time_in_the_future_expires_nothing(shelf):
    future = memory("future", "Walks to work", lastAccessedAt=ago(-4000))
    assert result_of("prune", shelf(future, *bystanders()).path)["pruned"] == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--threshold 1.5", "threshold"),
        ("--threshold nan", "threshold"),
        ("--threshold low", "--threshold"),
        ("--similarity 0", "similarity"),
        ("--jobs 0", "jobs"),
        ("--now yesterday", "ISO 8601"),
        ("--include all", "expired, lasting, repeats, similar"),
        ("--field content", "NAME=VALUE"),
        ("--kind redis", "Installed:"),
        ("--state-dir=", "cannot be empty"),
        ("--config nowhere.toml", "nowhere.toml"),
        ("--file other.json", "one store"),
        ("--dryrun", "--dry-run"),
    ],
)
def test_wrong_usage_names_its_cause_and_changes_nothing(store, tmp_path, words, cause):
    before = files_in(tmp_path)

    assert cause in memgc("prune", store.path, *words.split(), status=2).stderr
    assert files_in(tmp_path) == before


def test_an_empty_argument_does_not_stand_for_the_default_store(store):
    assert "Name a store" in memgc("prune", "", status=2).stderr


def test_an_id_that_is_not_text_is_refused(store):
    assert "not valid text" in memgc("restore", store.path, "caf\udce9", status=2).stderr


def test_with_no_store_it_points_to_the_stores_command():
    assert "memgc stores" in memgc("scan", status=2).stderr


def test_a_usage_error_does_not_repeat_a_password(store):
    url = f"postgresql://app:{PASSWORD}@127.0.0.1/agent"
    for words in ([store.path, url], [store.path, "--file", url], ["--threshold", url]):
        assert PASSWORD not in memgc("scan", *words, status=2).output


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_folder_can_be_scanned_and_a_prune_says_why_not(store, tmp_path):
    before = files_in(tmp_path)
    tmp_path.chmod(0o555)
    try:
        scan, prune = (unprivileged(name, store.path, *AT_NOW) for name in ("scan", "prune"))
    finally:
        tmp_path.chmod(0o755)

    assert (scan.returncode, prune.returncode) == (0, 3)
    (message,) = prune.stderr.decode().splitlines()
    assert "Permission denied" in message and str(tmp_path) in message
    assert files_in(tmp_path) == before


def unprivileged(*words):
    """Root ignores permissions, unless the process gives up that capability."""
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    command = [*(drop if os.geteuid() == 0 else []), MEMGC, *map(str, words)]
    return subprocess.run(command, capture_output=True, check=False, timeout=120)


def test_unreadable_state_stops_a_prune_but_not_a_scan(store, tmp_path):
    (tmp_path / ".memgc").mkdir()
    (tmp_path / ".memgc/state.sqlite3").write_text("damaged" * 100)

    assert "state.sqlite3" in memgc("prune", store.path, *AT_NOW, status=3).stderr
    assert "state.sqlite3" in memgc("scan", store.path, *AT_NOW).stderr
    assert len(store.records()) == 10


@pytest.mark.parametrize(
    ("name", "text", "beside", "why"),
    [
        ("mem0.json", '["Likes figs", "Likes figs"]', "mem0.faiss", "out of step"),
        ("m.csv", "id,content\n1,Likes figs\n2,Likes figs\n", "index.faiss", "out of step"),
        ("memories/raw_memories.md", "- Likes figs\n" * 2, "memory_summary.md", "regenerates"),
    ],
)
def test_nothing_is_promised_for_a_store_that_is_not_written(tmp_path, name, text, beside, why):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.with_name(beside).touch()

    summary = memgc("scan", name).stdout
    assert why in summary
    assert "memgc prune" not in summary
    assert why in memgc("prune", name, "--dry-run", "--include", "repeats", status=3).stderr
    assert why in memgc("remove", name, "--match", "figs", "--dry-run", status=3).stderr
