"""A script removes a copy only if its text, fields, occasion and place are all the same."""

import json

import pytest

from memgc_core import MemGC
from memgc_core.report import Hold
from tests.memories import DAY, NOW, ago, ids, members, memory

STANDING = "The ferry to Hailuoto leaves from the north pier"
MINUTE = 1 / 1440


def hold_of(store):
    """The hold on the one member."""
    (member,) = members(store.gc().scan()).values()
    return member.hold


def pruned_from(path, text, **options):
    path.write_text(text, "utf-8")
    return [record.content for record in MemGC.open(path, now=NOW).prune(**options).pruned]


@pytest.mark.parametrize(
    "fields",
    [
        {"reviewer": "osk"},
        {"metadata": {"shared": False}},
        {"metadata": {"room": {"floor": 2}}},
        {"tags": ["client:norr"]},
        {"tags": ["deprecated"]},
        {"status": "superseded"},
        {"invalid_at": ago(2)},
        {"expiresAt": ago(-9)},
        {"metadata": {"ttl": 60}},
    ],
)
def test_a_field_on_one_side_only_is_a_difference(shelf, fields):
    store = shelf(memory("a", STANDING, count=5), memory("b", STANDING, **fields))
    assert hold_of(store) == Hold.SIMILAR
    assert store.gc().prune(include=["repeats"]).pruned == []


@pytest.mark.parametrize(
    "name", ["client", "due_at", "date", "commit_hash", "actor_id", "stored_at"]
)
def test_the_reason_names_the_field_that_differs(shelf, name):
    store = shelf(*(memory(id, STANDING, metadata={name: id, "lang": "en"}) for id in "ab"))
    assert members(store.gc().scan())["b"].why_held == f"they differ in '{name}'"


@pytest.mark.parametrize(
    "name", ["source", "hash", "embedding", "lastSeenAt", "session_id", "threadId", "use_count"]
)
def test_bookkeeping_may_differ_or_be_missing(shelf, name):
    values = {"a": {name: "1"}, "b": {name: "2"}, "c": {"note": None}}
    store = shelf(*(memory(id, STANDING, metadata=values[id]) for id in values))
    assert len(store.gc().prune().pruned) == 2


def test_mem0_platform_runs_are_not_merged(shelf):
    store = shelf(*(memory(id, STANDING, session_id=id, synthesized=False) for id in "ab"))
    assert store.gc().prune().pruned == []


def test_each_owners_copies_merge_among_themselves(shelf):
    owners = {"a1": "aino", "a2": "aino", "b1": "bruno", "b2": "bruno", "c": "cleo"}
    store = shelf(*(memory(id, "Is allergic to latex", patient=owners[id]) for id in owners))
    assert ids(store.gc().prune().pruned) == ["a2", "b2"]


@pytest.mark.parametrize("tags", [("project:wren", "project:otter"), ("scope:home", "user=ada")])
def test_a_scoping_tag_is_a_scope(shelf, tags):
    store = shelf(*(memory(tag, STANDING, tags=[tag, "boats"]) for tag in tags))
    assert list(store.gc().scan().findings()) == []


OCCASIONS = [
    "Lent Ruut 20 euros",
    "Ansa watered the orchids",
    "Took the evening tablet",
    "The backup has failed",
    "Passport interview in three weeks",
    "Is currently out of the office",
    "Imre is reading the report",
    "The plumber comes on Friday",
    "Standup is at 9 am tomorrow",
    "Will call the bank",
    "Buy lamp oil",
    "5 km run",
    "Blood pressure: 130/85",
    "Ha preso la medicina",
    "薬を飲んだ",
]


@pytest.mark.parametrize("text", OCCASIONS)
def test_an_occasion_is_the_same_only_within_a_quarter_of_an_hour(shelf, text):
    ages = {"a": 1, "b": 1 + 14 * MINUTE, "c": 1 + 16 * MINUTE, "d": 3}
    store = shelf(*(memory(id, text, age=age, count=5 * (id == "a")) for id, age in ages.items()))
    assert ids(store.gc().prune().pruned) == ["b"]
    assert {member.hold for member in members(store.gc().scan()).values()} == {Hold.REPEAT}
    assert store.gc().prune().pruned == []
    assert ids(store.gc().prune(include=["repeats"]).pruned) == ["c", "d"]


@pytest.mark.parametrize("time", [None, "2027-01-10"])
def test_an_occasion_with_no_time_of_day_is_held(shelf, time):
    store = shelf(*({"id": id, "content": "Lent Ruut 20 euros", "createdAt": time} for id in "ab"))
    assert hold_of(store) == Hold.REPEAT


@pytest.mark.parametrize("text", ["Pulse is 71", "User pays Ruut 20 euros", "Reports a cramp"])
def test_a_log_in_the_present_tense_keeps_each_day(shelf, text):
    store = shelf(*(memory(id, text, age=age) for id, age in {"a": 1, "b": 1, "c": 2}.items()))
    assert ids(store.gc().prune().pruned) == ["b"]


def test_two_days_in_the_future_are_two_facts(shelf):
    store = shelf(*(memory(str(n), "The yard is closed", timestamp=ago(-n)) for n in (30, 60)))
    assert hold_of(store) == Hold.REPEAT


def test_each_days_double_write_of_an_event_is_merged(shelf):
    ages = {"a1": 1, "a2": 1, "b1": 2, "b2": 2}
    store = shelf(*(memory(id, "Lent Ruut 20 euros", age=age) for id, age in ages.items()))
    assert ids(store.gc().prune().pruned) == ["a2", "b2"]


def test_imported_notes_keep_their_own_days(shelf):
    text = "Ansa watered the orchids today"
    store = shelf(*(memory(str(n), text, metadata={"seen_at": ago(n)}) for n in (3, 4)))
    assert store.gc().prune().pruned == []


@pytest.mark.parametrize(
    "text",
    [
        "User prefers aisle seats",
        "Likes rye bread",
        "The gateway uses mutual TLS",
        "Ruut's flat is on the third floor",
        "Allergic to latex",
        "Never deploy on a Friday",
        "Use tabs in Makefiles",
        "Backups run every night at 02:00",
        "Ruut was born in Tartu",
        "Doesn't eat pork",
        "Preferred editor: Helix",
    ],
)
def test_a_standing_statement_is_the_same_on_any_day(shelf, text):
    assert hold_of(shelf(memory("a", text, age=30), memory("b", text))) == Hold.NONE


@pytest.mark.parametrize(
    "text",
    ["He is afraid of dogs", "It listens on port 70", "Their key is blue", "This is optional"],
)
def test_a_text_that_leans_on_its_neighbours_is_held(shelf, text):
    assert hold_of(shelf(memory("a", text), memory("b", text))) == Hold.REPEAT


@pytest.mark.parametrize(
    ("text", "sources", "hold"),
    [
        ("My blood type is AB", ("chat", "mail"), Hold.REPEAT),
        ("My blood type is AB", ("aino", "aino"), Hold.NONE),
        ("Is allergic to latex", ("aino", "bruno"), Hold.REPEAT),
        ("Is allergic to latex", ("chat", "import"), Hold.NONE),
        ("Ruut is allergic to latex", ("aino", "bruno"), Hold.NONE),
    ],
)
def test_a_text_that_leans_on_its_source_needs_the_same_source(shelf, text, sources, hold):
    store = shelf(*(memory(id, text, source=s) for id, s in zip("ab", sources, strict=True)))
    assert hold_of(store) == hold


@pytest.mark.parametrize("pointer", [{"see": "b"}, {"metadata": {"links": [{"to": "b"}]}}])
def test_a_copy_that_another_record_names_is_held(shelf, pointer):
    store = shelf(memory("a", STANDING), memory("b", STANDING), memory("c", "Hens lay", **pointer))
    assert hold_of(store) == Hold.PROTECTED


def test_a_copy_that_an_edge_names_is_held(tmp_path):
    nodes = [memory("a", STANDING), memory("b", STANDING), memory("c", "Hens lay")]
    graph = json.dumps({"memories": nodes, "links": [{"source": "c", "target": "b"}]})
    assert pruned_from(tmp_path / "graph.json", graph, include=["repeats", "similar"]) == []


@pytest.mark.parametrize(
    ("between", "is_safe"),
    [
        ("", True),
        ("Ruut keeps bees", True),
        ("The ferry is in dock for repairs", False),
    ],
)
@pytest.mark.parametrize("name", ["notes.md", "notes.json"])
def test_nothing_on_its_topic_may_stand_between_copies_in_a_file(tmp_path, name, between, is_safe):
    lines = list(filter(None, [STANDING, between, STANDING]))
    text = json.dumps(lines) if name.endswith("json") else "".join(f"- {s}\n" for s in lines)
    assert pruned_from(tmp_path / name, text) == [STANDING] * is_safe


@pytest.mark.parametrize(
    "text",
    [
        "- Press the green button\n- Wait for the beep\n- Press the green button\n",
        "- Ruut is my aunt\n- Lives in Cork\n- Imre is my uncle\n- Lives in Cork\n",
        "- Met Ruut at the yard\n- Keeps bees\n- Met Imre at the yard\n- Keeps bees\n",
        "- Use tabs\n- Switched to spaces\n- Use tabs\n",
        "- 2027-01-01\n- The gate is locked\n- 2027-01-02\n- The gate is locked\n",
        "<!-- Ruut -->\n- Keeps bees\n<!-- Imre -->\n- Keeps bees\n",
        "1. Use the side door\n2. Use the side door\n",
        "## Winter\n\n- The gate is locked\n\n## Summer\n\n- The gate is locked\n",
    ],
)
def test_steps_and_lines_under_other_headings_are_held(tmp_path, text):
    assert pruned_from(tmp_path / "notes.md", text) == []


@pytest.mark.parametrize("retired", [{"merged_into": "x"}, {"is_active": False}, {"deleted": True}])
@pytest.mark.parametrize("extra", [{"count": 9}, {"pinned": True}])
def test_a_live_copy_stays_beside_a_retired_one_whatever_is_included(shelf, retired, extra):
    store = shelf(memory("a", STANDING, **retired, **extra), memory("b", STANDING))
    store.gc().prune(include=["similar", "repeats"], force=True)
    assert "b" in store.records()


def test_a_retired_memory_contradicts_nothing(shelf):
    old = memory("a", "Imre drinks coffee", age=9, invalid_at=ago(2))
    assert shelf(old, memory("b", "Imre does not drink coffee")).gc().scan().contradictions == []


@pytest.mark.parametrize(
    ("fields", "after"),
    [
        (lambda at: {"createdAt": at}, {"createdAt": ago(2)}),
        (
            lambda at: {"createdAt": at, "updatedAt": at},
            {"createdAt": ago(30), "updatedAt": ago(2)},
        ),
        (
            lambda at: {"createdAt": at, "lastAccessedAt": at, "accessCount": 1},
            {"createdAt": ago(30), "lastAccessedAt": ago(2), "accessCount": 2},
        ),
    ],
)
def test_a_merged_fact_never_looks_older_than_its_last_statement(shelf, fields, after):
    store = shelf(
        {"id": "first", "content": "Imre drinks coffee", "confidence": 1} | fields(ago(30)),
        {"id": "denial", "content": "Imre does not drink coffee"} | fields(ago(9)),
        {"id": "again", "content": "Imre drinks coffee"} | fields(ago(2)),
    )
    before = store.path.read_bytes()
    assert ids(store.gc().prune().pruned) == ["again"]
    assert store.records()["first"].items() >= after.items()
    (pair,) = store.gc(now=NOW + DAY).scan().contradictions
    assert (pair.older, pair.newer, pair.has_winner) == ("denial", "first", True)
    store.gc().undo()
    assert store.path.read_bytes() == before
