"""prune and apply, and taking them back."""

import shlex

import pytest

from memgc_core.cli.options import Options
from tests.cli.helpers import AT_NOW, PASSWORD, memgc, result_of, suggested
from tests.memories import bystanders, memory, read, write


def test_prune_removes_what_is_safe_and_counts_what_it_held(store):
    result = result_of("prune", store.path)

    assert sorted(result["pruned"]) == ["stale", "tea-again"]
    assert (result["held"], result["dryRun"], result["commit"]) == (3, False, 1)
    assert [hold["wouldRemove"] for hold in result["holds"]] == [0, 0, 1]
    assert len(store.records()) == 8


def test_no_option_takes_what_needs_a_person(store):
    result = result_of("prune", store.path, "--include", "expired,similar", "--force")
    assert sorted(result["pruned"]) == ["stale", "tea-again"]


def test_a_dry_run_suggests_the_command_that_prunes_the_same(store):
    would = result_of("prune", store.path, "--dry-run", "--threshold", "0")
    text = memgc("prune", store.path, "-n", "--threshold", "0", *AT_NOW).stdout

    assert (would["pruned"], would["dryRun"]) == (["tea-again"], True)
    assert (
        result_of(*suggested(text.partition("To go ahead")[2], "prune"))["pruned"]
        == would["pruned"]
    )


def test_the_undo_that_prune_suggests_gives_back_the_same_bytes(store):
    before = store.path.read_bytes()
    text = memgc("prune", store.path, "--state-dir", "my state", *AT_NOW).stdout
    assert store.path.read_bytes() != before

    memgc(*suggested(text, "undo"))
    assert store.path.read_bytes() == before


HELD = {
    "no usage": [
        memory("old", "Parked on level two", idle=200, count=0),
        memory("new", "Walks to work", count=0),
    ],
    "idle scope": [memory("old", "Parked on level two", idle=70), memory("new", "Hums", idle=45)],
    "lasting": [memory("old", "Has asthma", idle=200), *bystanders()],
    "repeat": [memory("new", "Fed the cat"), memory("old", "Fed the cat", idle=2)],
    "similar": [
        memory("kept", "Likes tea", count=3, metadata={"mood": "calm"}),
        memory("old", "Likes tea", metadata={"mood": "cross"}),
    ],
}


@pytest.mark.parametrize("reason", HELD)
def test_the_command_for_held_proposals_takes_exactly_them(tmp_path, reason):
    path = tmp_path / "it's $my store.json"
    records = [record | {"user_id": "dana b"} for record in HELD[reason]]
    write(path, records + [r | {"id": f"x{r['id']}", "user_id": "omar"} for r in records])
    words = "prune", path, "--scope", "user_id=dana b"

    text = memgc(*words, *AT_NOW).stdout
    (hold,) = result_of(*words)["holds"]
    assert f"({reason}). To remove 1 more" in text
    assert hold["wouldRemove"] == 1
    assert shlex.split(hold["command"])[1:] == suggested(text, "prune")

    before = read(path)
    memgc(*suggested(text, "prune"))
    assert before.keys() - read(path).keys() == {r["id"] for r in records if "old" in r["id"]}


def test_a_suggested_command_carries_a_scope_that_a_variable_set(store, monkeypatch):
    monkeypatch.setenv("MEMGC_SCOPE", "user_id=dana b")
    assert (
        Options().command("memgc prune") == "MEMGC_SCOPE='user_id=dana b' memgc prune memories.json"
    )


def test_jobs_and_scheduler_reach_the_engine(store):
    with Options(jobs=3, scheduler="unused").open() as gc:
        assert (gc.settings.jobs, gc.settings.scheduler) == (3, "unused")


def test_a_suggested_command_never_holds_a_password():
    options = Options(f"postgresql://app:{PASSWORD}@127.0.0.1/agent", threshold=0.2)
    expected = "memgc prune 'postgresql://app:***@127.0.0.1/agent' --force --threshold 0.2"
    assert options.command("memgc prune", "--force") == expected


def test_history_leads_to_an_id_that_can_be_restored(store):
    result_of("prune", store.path)

    (commit,) = result_of("history", store.path)["commits"]
    assert (commit["commit"], commit["removed"], commit["status"]) == (1, 2, "done")
    listing = memgc(*suggested(memgc("history", store.path).stdout, "history")).stdout
    assert "The old build server is called basalt" in listing

    memgc(*(word.replace("ID", "stale") for word in suggested(listing, "restore")))
    assert store.records().keys() & {"stale", "tea-again"} == {"stale"}
    entries = result_of("history", store.path, 1)["entries"]
    assert [entry["id"] for entry in entries if entry["reverted"]] == ["stale"]
    assert result_of("prune", store.path)["pruned"] == []


def test_undo_takes_a_commit_number_after_the_store_or_the_file_option(store):
    memgc("pin", store.path, "tea")
    memgc("pin", store.path, "oslo")
    memgc("pin", store.path, "lima")

    assert result_of("undo", "--file", store.path, 1)["reverted"] == ["tea"]
    assert result_of("undo", store.path, 2)["reverted"] == ["oslo"]
    assert result_of("undo", store.path)["commit"] == 3
    assert "Nothing to undo" in memgc("undo", store.path, status=2).stderr
    assert "no commit 9" in memgc("history", store.path, 9, status=2).stderr
    assert "Name the store, then the commit" in memgc("undo", 1, status=2).stderr
    assert "not 'last'" in memgc("undo", store.path, "last", status=2).stderr


def test_undo_never_overwrites_an_id_that_is_in_use_again(store):
    result_of("prune", store.path)
    store.agent_writes(lambda records: records.update(stale=memory("stale", "Something new")))

    assert "back as stale-restored" in memgc("undo", store.path).stdout
    assert store.records()["stale"]["content"] == "Something new"


def test_undo_says_what_could_not_go_back_and_tries_again(store):
    result_of("prune", store.path)
    pruned = store.path.read_bytes()
    store.path.write_text('{"other": ["Something else"]}')

    assert "holds something else now" in memgc("undo", store.path, status=3).stdout
    store.path.write_bytes(pruned)
    memgc("undo", store.path, "1")
    assert "stale" in store.records()


def test_purge_in_a_script_needs_yes(store):
    result_of("prune", store.path)

    assert "--yes" in memgc("purge", store.path, status=2, input="y\n").stderr
    assert len(result_of("history", store.path)["commits"]) == 1
    assert result_of("purge", store.path, "--yes")["purged"] == 3
    assert result_of("history", store.path)["commits"] == []


def test_a_pruned_secret_can_be_purged_alone_with_the_suggested_command(shelf, tmp_path):
    leak = memory("leak", f"The staging password is {PASSWORD}", idle=200)
    store = shelf(leak, memory("old", "Parked on level two", idle=200), *bystanders())
    text = memgc("prune", store.path, *AT_NOW).stdout
    state = tmp_path / ".memgc/state.sqlite3"
    assert PASSWORD.encode() in state.read_bytes()

    memgc(*suggested(text, "purge"), "--yes")
    assert PASSWORD.encode() not in state.read_bytes()
    assert result_of("undo", store.path)["restored"] == ["old"]


def test_apply_commits_saved_decisions_that_still_hold(store):
    review = store.gc().review()
    review.approve(review.report.contradictions)
    review.prune([review.records["fresh0"]])
    review.edit(review.records["fresh1"], "Edited")
    review.pin([review.records["fresh2"]])
    review.keep([review.records["stale"]])
    store.agent_writes(lambda records: records["fresh0"].update(content="Rewritten by the agent"))

    would = result_of("apply", store.path, "--dry-run")
    assert "1 decision lapsed" in memgc("apply", store.path, "--dry-run", *AT_NOW).stdout
    result = result_of("apply", store.path)

    expected = {"pruned": ["oslo"], "edited": ["fresh1"], "pinned": ["fresh2"], "lapsed": 1}
    assert expected.items() <= would.items() and expected.items() <= result.items()
    records = store.records()
    assert (len(records), records["fresh1"]["content"]) == (9, "Edited")
    assert "stale" in result["kept"]
    assert "Nothing to apply" in memgc("apply", store.path, *AT_NOW).stdout


def test_a_secret_in_a_field_fails_the_gate_and_is_purged(shelf):
    cookie = {"cookie": "sid=7d1f0c9b2a"}
    store = shelf(memory("stale", "The gate sticks", idle=300, metadata=cookie), *bystanders())
    assert "7d1f" not in memgc("report", store.path, "--fail-on", "secret", status=1).output
    assert "purge" in memgc("prune", store.path, *AT_NOW).stdout
    assert result_of("purge", store.path, "--secrets", "--yes")["purged"] == 1
    assert b"7d1f" not in (store.path.parent / ".memgc/state.sqlite3").read_bytes()
