import json

import pytest

from memgc_core.errors import StoreError, UsageError
from memgc_core.limits import MAX_FILE_BYTES, MAX_MEMORY_CHARS
from memgc_core.records import MemoryRecord
from tests.stores.files.helpers import page_of, records_of, remove, texts_of, write

NOON = 1_735_732_800_000  # 2025-01-01T12:00:00Z
TEA, JAZZ = {"id": "a", "content": "Likes tea"}, {"id": "b", "content": "Likes jazz"}


def test_a_native_record_is_read_whole(store_of):
    item = TEA | {"createdAt": NOON, "lastAccessedAt": NOON + 5, "accessCount": 3, "tags": ["x"]}
    item |= {"metadata": {"user_id": "dana"}, "confidence": 0.5, "colour": "red"}
    expected = MemoryRecord("a", "Likes tea", NOON, NOON + 5, 3, {"user_id": "dana"}, ["x"], 0.5)
    expected.extra = {"colour": "red"}
    assert records_of(store_of([item])) == [expected]


@pytest.mark.parametrize(
    "document",
    [
        [TEA, JAZZ],
        ["Likes tea", "Likes jazz"],
        ["Likes tea", JAZZ],
        {"version": 2, "memories": [TEA, JAZZ], "labels": ["x", "y"]},
        {"count": 2, "next": None, "results": [{"memory": "Likes tea"}, {"memory": "Likes jazz"}]},
        {"facts": ["Likes tea", "Likes jazz"], "stats": {"app": "Notes"}},
        {"data": {"items": [{"Text": "Likes tea"}, {"fact": "Likes jazz"}]}},
        {"description": "My notes", "memories": [TEA, JAZZ]},
        {"m1": {"text": "Likes tea"}, "m2": {"text": "Likes jazz"}},
        {"memories": {"1": "Likes tea", "2": "Likes jazz"}, "nextId": 3},
        [{"id": 1, "payload": {"data": "Likes tea"}}, {"value": {"content": JAZZ}}],
        f"{json.dumps(TEA)}\r\n\r\n{json.dumps(JAZZ)}",
    ],
)
def test_each_container_gives_the_same_memories(store_of, document):
    page = page_of(store_of(document))
    assert [(r.content, r.scope, r.context) for r in page.records] == [
        ("Likes tea", "", ""),
        ("Likes jazz", "", ""),
    ]
    assert page.problems == []


@pytest.mark.parametrize(
    "document",
    [
        {"dana": [TEA], "eli": [TEA]},
        {"summary": "On one line, yet no record", "dana": [TEA], "eli": [TEA]},
        {"dana": ["Likes tea"], "eli": ["Likes tea"], "new": []},
        {"dana": {"m1": TEA}, "eli": {"m1": TEA}},
        {"memories": {"dana": [TEA], "eli": [TEA]}, "version": 1},
        {"dana": {"age": 3, "facts": ["Likes tea"]}, "eli": {"facts": ["Likes tea"]}},
        [{"user_id": "dana", "memories": [TEA]}, {"user_id": "eli", "memories": [TEA]}],
        {name: {"summary": "A user", "facts": ["Likes tea"]} for name in ("dana", "eli")},
        [{"name": n, "description": "A user", "notes": ["Likes tea"]} for n in ("dana", "eli")],
        '{"from": "dana", "to": "eli", "description": "Friends"}\n'
        '{"name": "dana", "observations": ["Likes tea"]}\n'
        '{"name": "eli", "observations": ["Likes tea"]}',
        {"entities": [{"name": name, "observations": ["Likes tea"]} for name in ("dana", "eli")]},
    ],
)
def test_groups_are_scopes_with_distinct_ids(store_of, document):
    records = records_of(store_of(document))
    assert [(r.scope, r.content) for r in records] == [("dana", "Likes tea"), ("eli", "Likes tea")]
    assert records[0].id != records[1].id


def test_lists_of_strings_beside_other_values_are_read_if_their_names_say_so(store_of):
    document = {"version": 1, "short_term": ["Likes tea"], "userFacts": ["Runs"], "labels": ["x"]}
    assert texts_of(store_of(document)) == ["Likes tea", "Runs"]


def test_a_key_that_carries_meaning_keeps_equal_values_apart(store_of):
    by_key = records_of(store_of({"has_dog": {"value": "yes"}, "has_cat": {"value": "yes"}}))
    assert [record.context for record in by_key] == ["has_dog", "has_cat"]
    (pair,) = records_of(store_of([{"key": "has_dog", "value": "yes"}]))
    assert pair.extra == {"key": "has_dog"}


@pytest.mark.parametrize(
    "value",
    [
        *(NOON, NOON // 1000, NOON / 1000, str(NOON), "2025-01-01T12:00:00.0000000Z"),
        *("2025-01-01 12:00:00", "2025-01-01T04:00:00-08:00"),
    ],
)
@pytest.mark.parametrize("name", ["createdAt", "created_at", "timestamp", "ts"])
def test_times_are_read_in_any_usual_form(store_of, name, value):
    assert records_of(store_of([TEA | {name: value}]))[0].created_at == NOON


def test_zero_and_null_are_unknown(store_of):
    (record,) = records_of(store_of([TEA | {"createdAt": 0, "accessCount": None, "tags": None}]))
    assert record == MemoryRecord("a", "Likes tea")


def test_usage_in_metadata_is_lifted_out_of_it(store_of):
    items = [
        TEA | {"metadata": {"access_count": 4, "topic": "food"}},
        JAZZ | {"metadata": {"access_count": "often"}},
    ]
    assert [(r.access_count, r.metadata) for r in records_of(store_of(items))] == [
        (4, {"topic": "food"}),
        (None, {"access_count": "often"}),
    ]


def test_an_envelope_shows_the_pin_and_user_inside_it(store_of):
    item = {"id": 2**63 + 1, "payload": {"data": "Likes tea", "user_id": "dana", "pinned": True}}
    (record,) = records_of(store_of([item]))
    assert (record.id, record.extra["user_id"], record.pinned) == (str(2**63 + 1), "dana", True)


def test_vectors_are_not_decoded_and_forbid_edits(store_of):
    vector = [0.25] * 1536
    store = store_of([TEA | {"embedding": vector}, JAZZ | {"metadata": {"vector": vector}}])
    assert "0.25" not in repr(records_of(store))
    assert "content" not in store.writable
    assert store.load_all()[0].extra == {"embedding": vector}


def test_a_field_that_only_sounds_like_a_vector_is_kept(store_of):
    (record,) = records_of(store_of([TEA | {"attack_vector": "network", 'odd "key"': 1}]))
    assert record.extra == {"attack_vector": "network", 'odd "key"': 1}


def test_made_up_ids_do_not_depend_on_order(store_of):
    items = [{"id": 1, "text": "x", "n": 1}, {"id": 1, "text": "x", "n": 2}, {"text": "y"}]
    forwards = records_of(store_of(items))
    assert len({record.id for record in forwards}) == 3
    assert forwards == records_of(store_of(items[::-1]))[::-1]


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        (b'{"id": "z", "content": 42}', '"content": not text'),
        (b'{"id": "z", "content": "x", "accessCount": -1}', '"accessCount": not a count'),
        (b'{"id": "z", "content": "x", "createdAt": "last tuesday"}', '"createdAt": not an ISO'),
        (b'{"id": "z", "content": "x", "createdAt": 1e999}', "out of range"),
        (b'{"id": "z", "content": "x", "confidence": NaN}', "NaN"),
        (b'{"id": "z", "content": "NaN", "score": -Infinity}', "-Infinity"),
        (b'{"id": "z", "content": "cut \\ud83d"}', "lone surrogate"),
        (b'{"id": "z", "content": "caf\xe9"}', "not valid UTF-8"),
        (b'{"id": "z"}', "no text field"),
        (b'{"id": "z", "content": "%s"}' % (b"x" * (MAX_MEMORY_CHARS + 1)), "longer than"),
        (b'{"id": "z", "content": "x", "a": %s}' % (b"[" * 150 + b"]" * 150), "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize(
    ("template", "place"), [(b"[%s, %s, %s]", "record 2"), (b"%s\n%s\n%s", "line 2")]
)
def test_an_odd_record_is_named_and_left_alone(store_of, odd, cause, template, place):
    store = store_of(template % (json.dumps(TEA).encode(), odd, json.dumps(JAZZ).encode()))
    page = page_of(store)
    assert [record.id for record in page.records] == ["a", "b"]
    (problem,) = page.problems
    assert problem.where == f'{store.name}, {place} (id "z")'
    assert cause in problem.message
    original = store.path.read_bytes()
    removed, receipt = remove(store, *page.records)
    assert store.path.read_bytes() in (odd, b"[%s]" % odd)
    write(store, restore=removed, reverts=receipt)
    assert store.path.read_bytes() == original


def test_a_torn_last_line_does_not_block_the_rest(store_of):
    page = page_of(store_of(f'{json.dumps(TEA)}\n{{"id": "b", "cont', "log.jsonl"))
    assert [record.id for record in page.records] == ["a"]
    assert page.problems[0].message == "it is not valid JSON"


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("", "is empty"),
        ('[\n{"content": "Likes tea"},\n{"cont', "ends in the middle"),
        ('[\n{"content": "Likes tea"},\n]', "trailing comma.* on line 3"),
        ('[\n// mine\n"Likes tea"]', "a comment on line 2"),
        ('```json\n["Likes tea"]\n```', "a Markdown code fence on line 1"),
        ([TEA | {"hits": "many"}] * 2, '"hits": not a.*--field access_count=$'),
        ("<html></html>", "not valid JSON"),
        ("[" * 100_000, "nested deeper"),
        ("42", "no list of memories"),
        ({"name": "dana", "city": "Lisbon"}, "no list of memories"),
        ({"name": "app", "keywords": ["a", "b"]}, "keywords.*--collection"),
        ([{"id": "a", "learning": "Likes green tea"}], "--field content=learning"),
        ([{"role": r, "content": "ok"} for r in ("user", "assistant")], "chat transcript"),
        ({"conversations": [{"user": "hi", "bot": "hello"}]}, "chat transcript"),
        (["User: yes", "AI: Done"] * 2, "chat transcript"),
        ([{"speaker": name, "text": "ok"} for name in ("Dana", "Eli")], "chat transcript"),
        ([{"isUser": flag, "text": "ok"} for flag in (True, False)], "chat transcript"),
        ([{"role": "user", "content": "yes"}] * 2, "chat transcript"),
        ([{"id": r, "role": r, "content": "ok"} for r in ("user", "agent")], "chat transcript"),
        ({"7": {"history": [{"role": "user", "content": "hi"}], "summary": ""}}, "chat transcript"),
        ([{"id": "x" * 30, "at": "2025-01-01T12:00:00Z", "idea": "Row"}], "are: idea\\. "),
        ({"chat_log": [{"text": "ok"}] * 2}, "chat transcript"),
        (
            {
                "dana": [{"role": role, "content": "ok"} for role in ("user", "assistant")],
                "eli": [{"role": "user", "content": "ok"}] * 2,
            },
            "chat transcript",
        ),
        ({"command_history": ["ls", "ls"]}, "command_history.*--collection"),
        ({"sides": ["left", "left"], "scores": [1, 2]}, "sides.*--collection"),
        ({"ids": ["a"], "documents": ["Likes tea"]}, "parallel lists"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_is_no_store_says_why(store_of, document, message):
    with pytest.raises(StoreError, match=rf"memories\.json.*{message}"):
        records_of(store_of(document))


def test_a_file_past_the_limit_is_refused_unread(store_of):
    store = store_of("[]")
    with store.path.open("r+b") as stream:
        stream.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(StoreError, match="larger than the limit"):
        records_of(store)


def test_options_map_fields_and_choose_the_list(store_of):
    document = {"a": {"b": [{"lesson": "Likes tea", "text": "raw", "when": NOON, "date": "?"}]}}
    fields = {"content": "lesson", "createdAt": "when"}
    (record,) = records_of(store_of(document, collection="a.b", fields=fields))
    assert (record.content, record.created_at, record.scope) == ("Likes tea", NOON, "")
    assert texts_of(store_of([TEA | {"confidence": "high"}], fields={"confidence": ""})) == [
        "Likes tea"
    ]
    with pytest.raises(UsageError, match="Did you mean content"):
        records_of(store_of([TEA], fields={"contnet": "x"}))


def test_every_part_with_text_that_was_not_read_is_named(store_of):
    document = {
        "version": "1.2",
        "about": "Dana rows on most Sundays",
        "long_term": {"memories": [TEA], "archive": [JAZZ], "saved_at": "2025-01-01"},
        "favourites": {"soup": "leek"},
        "moods": [{"at": "2025-01-01", "mood": "calm"}],
        "history": [{"role": "user", "content": "hi"}],
        "edges": [{"from": "a", "to": "b", "label": "is like"}],
        "scores": [1, 2],
    }
    (problem,) = page_of(store_of(document)).problems
    assert ": about, long_term.archive, favourites.soup, moods, history. " in problem.message


@pytest.mark.parametrize(
    ("value", "expected"), [("2025-01-01", NOON + 43_200_000), (NOON, NOON), (3600, None)]
)
def test_an_expiry_is_never_read_early(store_of, value, expected):
    assert records_of(store_of([TEA | {"expiration_date": value}]))[0].expires_at == expected


def test_a_date_that_may_be_part_of_the_fact_is_still_compared(store_of):
    store = store_of([TEA | {"date": "2025-01-01T12:00"}, JAZZ | {"date": "3 March"}])
    assert [(record.created_at, record.extra["date"]) for record in records_of(store)] == [
        (NOON, "2025-01-01T12:00"),
        (None, "3 March"),
    ]
    assert "created_at" not in store.writable


@pytest.mark.parametrize(
    "item",
    [
        {"content": "Likes tea", "memories": ["m1", "m2"]},
        {"summary": "Likes tea", "conversation": "c1", "user": "dana", "model": "small"},
    ],
)
def test_a_record_is_not_taken_for_a_group_or_a_chat(store_of, item):
    assert texts_of(store_of([item])) == ["Likes tea"]


def test_a_broken_first_line_is_told_from_a_cut_off_document(store_of):
    assert texts_of(store_of(f'{{"id": "b", "cont\n{json.dumps(TEA)}\n')) == ["Likes tea"]
    with pytest.raises(StoreError, match="ends in the middle"):
        records_of(store_of(f'{{"memories": [\n{json.dumps(TEA)}\n'))
