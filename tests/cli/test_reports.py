"""scan, health, report, explain and stores."""

import json

import pytest

from tests.cli.helpers import AT_NOW, files_in, memgc, result_of, suggested
from tests.memories import DAY, NOW, ago, memory


def test_the_report_has_the_contracts_keys_and_values(store):
    report = result_of("report", store.path)

    assert report["total"] == 10
    assert {e["id"]: (e["safe"], e["holds"]) for e in report["expired"]} == {
        "stale": (True, []),
        "tenured": (False, ["protected"]),
    }
    (cluster,) = report["duplicates"]
    assert cluster["keep"] == "tea"
    assert [(m["id"], m["safe"], m["similarity"]) for m in cluster["members"]] == [
        ("tea-again", True, 1)
    ]
    assert [(c["older"], c["newer"]) for c in report["contradictions"]] == [("oslo", "lima")]
    assert [(f["id"], f["kind"]) for f in report["flags"]] == [("leak", "secret")]
    health = report["health"]
    assert (health["freshness"], health["uniqueness"], health["consistency"]) == (80, 90, 80)
    assert 0 < report["tokensSaved"]["safe"] < report["tokensSaved"]["all"]


def test_scan_health_and_report_agree(store):
    scan, health, report = (result_of(name, store.path) for name in ("scan", "health", "report"))

    assert scan["health"] == report["health"]
    assert report["health"].items() <= health.items()
    assert scan["proposals"] == {
        "expired": {"safe": 1, "held": 1},
        "duplicates": {"safe": 1, "held": 0},
        "contradictions": {"safe": 0, "held": 1},
        "flags": {"safe": 0, "held": 1},
    }


def test_the_text_report_lists_every_proposal_and_its_reason(store):
    text = memgc("report", store.path, *AT_NOW).stdout
    report = result_of("report", store.path)

    entries = [*report["expired"], *report["duplicates"][0]["members"], *report["flags"]]
    assert all(entry["id"] in text for entry in entries)
    assert all(entry["reason"][1:] in text for entry in entries + report["contradictions"])


def test_scan_ends_with_the_prune_that_removes_what_it_called_safe(store):
    text = memgc("scan", store.path, *AT_NOW).stdout

    assert "Remove what is safe (2 memories" in text
    assert "Pruned 2 of 10" in memgc(*suggested(text.splitlines()[-1], "prune")).stdout


def test_the_store_is_positional_an_option_or_the_default_file(store):
    expected = result_of("report", store.path)

    assert result_of("report", "--file", store.path) == expected
    assert result_of("report", "-f", store.path) == expected
    assert result_of("report") == expected


@pytest.mark.parametrize(
    "words",
    ["scan", "health", "report", "explain tea", "check Hi", "history", "kept", "prune -n", "apply"],
)
def test_commands_with_nothing_to_write_create_nothing(store, tmp_path, words):
    before = files_in(tmp_path)
    memgc(*words.split(), "--file", store.path, *AT_NOW)
    assert files_in(tmp_path) == before


def test_the_threshold_and_the_clock_change_what_is_expired(store):
    assert result_of("report", store.path, "--threshold", "0")["expired"] == []
    later = result_of("health", store.path, "--now", "2031-01-01T00:00:00Z")
    assert later["expiredCount"] == 10


def test_the_similarity_changes_what_is_a_duplicate(shelf):
    path = shelf(
        memory("a", "倉庫の鍵は受付の棚にあります"), memory("b", "倉庫の鍵は受付の棚に置いてある")
    ).path

    assert result_of("health", path, "--similarity", "0.4")["duplicateCount"] == 1
    assert result_of("health", path, "--similarity", "0.999")["duplicateCount"] == 0


def test_scope_narrows_a_scan_and_a_mistyped_one_is_an_error(shelf):
    path = shelf(*(memory(name, "Likes tea", user_id=name) for name in ("dana", "omar"))).path

    assert result_of("scan", path, "--scope", "dana")["total"] == 1
    assert "Scope: user_id=omar" in memgc("scan", path, "--scope", "user_id=omar").stdout
    assert "user_id=dana" in memgc("scan", path, "--scope", "dan", status=2).stderr


def test_a_part_of_health_that_cannot_be_measured_says_so(shelf):
    path = shelf({"id": "a", "content": "Likes tea"}).path

    assert result_of("health", path)["freshness"] is None
    assert "cannot be measured" in memgc("health", path).stdout


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("--fail-under 100", 1),
        ("--fail-under 10", 0),
        ("--fail-on junk,contradiction", 1),
        ("--fail-on junk --fail-on secret", 1),
        ("--fail-on flag", 1),
        ("--fail-on expired", 1),
        ("--fail-on duplicate", 1),
        ("--fail-on junk,outdated,problem", 0),
    ],
)
@pytest.mark.parametrize("command", ["scan", "health", "report"])
def test_a_gate_sets_the_status_and_the_result_is_still_printed(store, command, gate, status):
    result = memgc(command, store.path, "--json", *AT_NOW, *gate.split(), status=status)

    assert json.loads(result.stdout)["total"] == 10
    assert ("Gate failed" in result.stderr) == bool(status)


def test_a_score_equal_to_the_gate_passes(store):
    score = result_of("health", store.path)["score"]

    result_of("health", store.path, "--fail-under", score, status=0)
    result_of("health", store.path, "--fail-under", score + 1, status=1)


def test_a_mistyped_gate_is_an_error_and_not_a_pass(store):
    assert "Did you mean secret?" in memgc("health", "--fail-on", "secrets", status=2).stderr
    assert "0 to 100" in memgc("health", "--fail-under", "nan", status=2).stderr


def test_explain_gives_the_day_on_which_a_memory_expires(store):
    expiry = result_of("explain", store.path, "fresh0")["expiresAt"]

    def is_expired(now):
        return "fresh0" in [e["id"] for e in result_of("report", "--now", now)["expired"]]

    assert NOW < expiry < ago(-100)
    assert (is_expired(expiry - DAY), is_expired(expiry + DAY)) == (False, True)
    assert "Expires     2027-03-12" in memgc("explain", store.path, "fresh0", *AT_NOW).stdout


def test_explain_tells_why_a_memory_is_proposed(store):
    assert "A duplicate of tea." in memgc("explain", store.path, "tea-again", *AT_NOW).stdout
    assert "'nobody'" in memgc("explain", store.path, "nobody", status=2).stderr


def test_stores_lists_what_it_finds_with_a_command_that_opens_it(store, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "package.json").write_text('{"name": "app"}')

    found = [item["location"] for item in json.loads(memgc("stores", "--json").stdout)["stores"]]
    assert found[0] == "memories.json"
    assert "package.json" not in found
    assert "10 memories" in memgc(*suggested(memgc("stores").stdout, "scan")).stdout
    assert "not a folder" in memgc("stores", "nowhere", status=2).stderr
