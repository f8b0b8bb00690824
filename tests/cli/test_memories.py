"""check, touch, and listing and taking back pins and rejections."""

import pytest

from tests.cli.helpers import AT_NOW, memgc, result_of, suggested
from tests.memories import NOW, bystanders, memory


@pytest.fixture
def two_users(shelf):
    return shelf(
        memory("d", "User lives in Oslo", user_id="dana"),
        memory("o", "User likes green tea", user_id="omar"),
    ).path


@pytest.mark.parametrize(
    ("text", "scope", "verdict", "ids"),
    [
        ("User lives in Oslo.", "user_id=dana", "duplicate", ["d"]),
        ("User lives in Oslo.", "dana", "duplicate", ["d"]),
        ("User lives in Lima", "user_id=dana", "contradiction", ["d"]),
        ("User lives in Oslo", "user_id=", "new", []),
        ("User lives in Oslo", "user_id=omar", "new", []),
        ("User lives in Oslo", "user_id=newcomer", "new", []),
    ],
)
def test_check_judges_a_text_in_the_scope_that_it_would_have(two_users, text, scope, verdict, ids):
    result = result_of("check", two_users, text, "--scope", scope)

    assert (result["verdict"], [match["id"] for match in result["matches"]]) == (verdict, ids)
    assert memgc("check", two_users, text, "--scope", scope).stdout.startswith(verdict.title())


def test_check_needs_a_scope_if_there_are_several(two_users):
    assert "user_id=dana" in memgc("check", two_users, "Hello", status=2).stderr
    memgc("check", two_users, "Hello", "--scope", "text=x", status=2)


def test_check_reads_stdin_and_can_gate(store):
    words = "check", store.path, "-", "--fail-on", "duplicate"
    memgc(*words, input="User likes green tea\n", status=1)
    memgc(*words, input="User plays the oboe\n", status=0)
    assert "characters" in memgc(*words, input="", status=2).stderr
    assert "quotes" in memgc("check", store.path, "User", "plays", status=2).stderr


def test_touch_revives_a_memory_and_warns_of_an_id_that_has_gone(store):
    assert result_of("touch", store.path, "stale", "gone") == {
        "touched": ["stale"],
        "missing": ["gone"],
    }
    assert store.records()["stale"]["lastAccessedAt"] == NOW
    assert "stale" not in result_of("prune", store.path)["pruned"]
    assert "'gone'" in memgc("touch", store.path, "gone").stderr


def test_a_pin_is_listed_and_holds_until_it_is_taken_back(store):
    assert result_of("pin", "--file", store.path, "stale", "oslo")["pinned"] == ["stale", "oslo"]
    assert [pin["id"] for pin in result_of("kept", store.path)["pinned"]] == ["stale", "oslo"]
    assert "stale" not in result_of("prune", store.path, "--dry-run")["pruned"]

    listing = memgc("kept", store.path).stdout
    memgc(*(word.replace("ID", "stale") for word in suggested(listing, "unpin")))
    assert "stale" in result_of("prune", store.path)["pruned"]


def test_a_rejection_is_listed_and_holds_until_it_is_taken_back(store):
    review = store.gc().review()
    review.reject(found for found in review.report.expired if found.id == "stale")

    assert [(m["id"], m["kind"]) for m in result_of("kept", store.path)["kept"]] == [
        ("stale", "expired")
    ]
    assert "1 proposal that a person rejected" in memgc("scan", store.path, *AT_NOW).stdout
    assert "stale" not in result_of("prune", store.path)["pruned"]

    assert result_of("reconsider", store.path, "stale") == {"reconsidered": 1}
    assert result_of("prune", store.path)["pruned"] == ["stale"]


@pytest.mark.parametrize("id", ["-7", "two words", "it's"])
def test_the_pin_that_explain_suggests_works_for_any_id(shelf, id):
    store = shelf(memory(id, "Parked on level two", idle=200), *bystanders())

    memgc(*suggested(memgc("explain", store.path, *AT_NOW, "--", id).stdout, "pin"))
    assert result_of("kept", store.path)["pinned"][0]["id"] == id


@pytest.mark.parametrize("command", ["pin", "unpin", "touch", "restore", "reconsider", "explain"])
def test_a_command_without_its_ids_says_so(store, command):
    assert "Name the store, then" in memgc(command, store.path, status=2).stderr


def test_undo_and_prune_print_the_command_that_releases_restored_memories(store):
    pruned = result_of("prune", store.path)["pruned"]
    command = suggested(memgc("undo", store.path).stdout, "reconsider")
    assert command == suggested(memgc("prune", store.path, *AT_NOW).stdout, "reconsider")
    assert "can be proposed and pruned again" in memgc(*command).stdout
    assert result_of("prune", store.path)["pruned"] == pruned


def test_reconsider_takes_ids_a_commit_or_all(store):
    pruned = result_of("prune", store.path)["pruned"]
    memgc("undo", store.path)
    assert "only one" in memgc("reconsider", store.path, "stale", "--all", status=2).stderr
    assert "--all" in memgc("reconsider", store.path, status=2).stderr
    assert result_of("reconsider", store.path, "--all") == {"reconsidered": len(pruned)}


def test_undo_exits_with_3_when_something_cannot_go_back(store):
    memgc("prune", store.path, *AT_NOW)
    store.agent_writes(lambda records: records.pop("tea"))
    result = result_of("undo", store.path, status=3)
    assert result["skipped"] == [{"id": "tea", "reason": "it has gone since the commit"}]
    assert "tea-again" in result["restored"]


def test_prune_tells_how_to_release_what_was_restored_under_an_earlier_name(store):
    pruned = result_of("prune", store.path)["pruned"]
    memgc("undo", store.path)
    path = store.path.rename(store.path.with_name("renamed.json"))
    memgc(*suggested(memgc("prune", path, *AT_NOW).stdout, "reconsider"))
    assert result_of("prune", path)["pruned"] == pruned
