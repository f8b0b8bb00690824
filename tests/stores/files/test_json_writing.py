import hashlib
import json
import random
import re

import pytest
from msgspec.structs import replace

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord
from memgc_core.stores.files.json import JsonAdapter
from tests.stores.files.helpers import edit, find, records_of, remove, texts_of, write

NOON = 1_735_732_800_000  # 2025-01-01T12:00:00Z
SHAPES = {
    "array": lambda items: items,
    "strings": lambda items: [item["content"] for item in items],
    "no ids": lambda items: [{"text": item["content"], "n": item["id"]} for item in items],
    "wrapper": lambda items: {"version": 1, "results": items, "next": None},
    "by id": lambda items: {item["id"]: {"text": item["content"]} for item in items},
    "by user": lambda items: {u: [i for i in items if i["user"] == u] for u in ("dana", "eli")},
}
STYLES = {
    "compact": lambda value: json.dumps(value, separators=(",", ":")),
    "indented": lambda value: json.dumps(value, indent=2, ensure_ascii=False) + "\n",
    "windows": lambda value: json.dumps(value, indent="\t").replace("\n", "\r\n"),
}


def some_items(rng):
    texts = ['Says "], {" a lot', "Likes tea", "Café 東京 \u2028", "C:\\dir\\"]
    return [
        {"id": f"m{n}", "content": rng.choice(texts), "user": rng.choice(["dana", "eli"])}
        for n in range(rng.randint(1, 9))
    ]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("shape", sorted(SHAPES.keys() - {"strings"}))
def test_a_removal_leaves_what_the_agent_would_have_written(store_of, shape, style):
    rng = random.Random(f"{shape} {style}")
    for _ in range(15):
        items = some_items(rng)
        store = store_of(original := STYLES[style](SHAPES[shape](items)))
        doomed = [record for record in records_of(store) if rng.random() < 0.5]
        gone = {record.extra.get("n", record.id) for record in doomed}
        removed, receipt = remove(store, *doomed)
        left = [item for item in items if item["id"] not in gone]
        assert store.path.read_bytes().decode() == STYLES[style](SHAPES[shape](left))
        write(store, restore=removed, reverts=receipt)
        assert store.path.read_bytes().decode() == original


@pytest.mark.parametrize("shape", SHAPES)
def test_records_go_back_to_their_places_in_a_reformatted_file(store_of, shape):
    rng = random.Random(shape)
    for _ in range(20):
        store = store_of(document := SHAPES[shape](some_items(rng)))
        removed, receipt = remove(store, *(r for r in records_of(store) if rng.random() < 0.5))
        store.path.write_text(json.dumps(json.loads(store.path.read_bytes()), indent=1))
        write(store, restore=removed, reverts=receipt)
        assert json.dumps(json.loads(store.path.read_bytes())) == json.dumps(document)


@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\r"])
def test_lines_keep_their_ending_down_to_none_and_back(store_of, ending):
    lines = [json.dumps({"id": n, "text": f"Fact {n}"}) for n in range(3)]
    store = store_of(original := (ending or "\n").join(lines) + ending, "m.jsonl")
    first, _ = remove(store, "Fact 1", "Fact 2")
    assert store.path.read_bytes().decode() == lines[0] + ending
    second, _ = remove(store, "Fact 0")
    assert store.path.read_bytes() == b""
    write(store, restore=second)
    write(store, restore=first)
    assert store.path.read_bytes().decode() == original


def test_undo_keeps_what_was_written_since_and_renames_a_reused_id(store_of):
    store = store_of([{"id": n, "content": f"Fact {n}"} for n in range(4)])
    removed, receipt = remove(store, "Fact 1", "Fact 3")
    store.save_all([MemoryRecord("9", "First"), *store.load_all(), MemoryRecord("3", "Reused")])
    prepared = write(store, restore=removed, reverts=receipt)
    assert (prepared.refused, prepared.renamed) == ({}, {"3": "10"})
    assert texts_of(store) == ["First", "Fact 0", "Fact 1", "Fact 2", "Fact 3", "Reused"]
    assert json.loads(store.path.read_text())[4] == {"id": 10, "content": "Fact 3"}


@pytest.mark.parametrize(
    ("shape", "old", "new"),
    [
        (lambda id, text: [{"id": id, "text": text}], "m1", "m1-restored"),
        (lambda id, text: [{"id": id, "text": text}], "ab" * 16, "[0-9a-f]{32}"),
        (lambda id, text: {id: {"id": id, "text": text}}, "7", "8"),
        (lambda id, text: {"facts": {id: text}}, "drink", "drink-restored"),
    ],
)
def test_a_fresh_id_is_in_the_style_of_the_old(store_of, shape, old, new):
    removed, _ = remove(store_of(shape(old, "Tea")), "Tea")
    store = store_of(shape(old, "Coffee"))
    renamed = write(store, restore=removed).renamed[old]
    assert re.fullmatch(new, renamed)
    assert {r.id: r.content for r in records_of(store)} == {old: "Coffee", renamed: "Tea"}


def test_a_record_that_the_agent_wrote_back_is_not_restored_twice(store_of):
    removed, _ = remove(store_of([{"id": 1, "text": "Tea"}]), "Tea")
    store = store_of([{"id": 1, "text": "Tea"}, {"id": 2, "text": "Jazz"}])
    assert write(store, restore=removed).refused == {}
    assert texts_of(store) == ["Tea", "Jazz"]


@pytest.mark.parametrize(
    ("document", "beside", "part"),
    [
        ({"docstore": {"a1": {"data": "Tea"}}, "index_to_id": {"0": "a1"}}, "x", "index_to_id"),
        ({"memories": [{"id": "a", "text": "Tea"}], "vectors": {"a": [0.5]}}, "x", "vectors"),
        ({"memories": ["Tea"], "wordIndex": {"tea": [0]}}, "x", "wordIndex"),
        ([{"text": "Tea"}], "memories.faiss", "memories.faiss"),
        (["Tea"], "embeddings.npy", "embeddings.npy"),
    ],
)
def test_a_file_with_an_index_is_read_and_not_written(store_of, tmp_path, document, beside, part):
    (tmp_path / beside).touch()
    store = store_of(document)
    with pytest.raises(StoreError, match=f"put .*{part}.* out of step"):
        remove(store, "Tea")
    assert (store.writable, json.loads(store.path.read_text())) == (frozenset(), document)


def test_a_list_that_is_only_named_like_an_index_is_written(store_of):
    store = store_of(
        {
            "vectors": [{"id": "a", "text": "Tea"}],
            "topicIndex": {"food": "many"},
            "embedding": {"size": 384},
        }
    )
    remove(store, "Tea")
    assert texts_of(store) == []


def test_a_survivor_is_followed_when_its_made_up_id_changes(store_of):
    store = store_of([{"text": "Likes tea", "hits": 1}, {"text": "Likes tea", "hits": 2}])
    member, survivor = records_of(store)
    prepared = write(store, delete=[member.id], update=[replace(survivor, access_count=3)])
    assert store.fetch(prepared.renamed.values())[prepared.renamed[survivor.id]].access_count == 3


def test_the_journal_holds_no_text_of_untouched_records(store_of):
    store = store_of(["left secret", "Likes tea", "right secret"])
    (removed,), receipt = remove(store, "Likes tea")
    assert b"secret" not in removed.saved + receipt


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (NOON, NOON + 90_500),
        (NOON // 1000, NOON // 1000 + 90),
        (NOON / 1000, NOON / 1000 + 90.5),
        (str(NOON // 1000), str(NOON // 1000 + 90)),
        ("2025-01-01T12:00:00.000Z", "2025-01-01T12:01:30.500Z"),
        ("2025-01-01 12:00:00", "2025-01-01 12:01:30"),
        ("2025-01-01T04:00:00.000000-08:00", "2025-01-01T04:01:30.500000-08:00"),
    ],
)
def test_a_time_is_written_in_the_stores_own_name_and_format(store_of, before, after):
    store = store_of([{"text": "a", "last_used": before}, {"text": "b"}])
    for text in "ab":
        edit(store, text, last_accessed_at=NOON + 90_500, access_count=1, tags=["x"])
    expected = [{"text": text, "last_used": after} for text in "ab"]
    assert store.path.read_text() == json.dumps(expected)


def test_an_update_touches_only_what_differs(store_of):
    template = (
        '[{ "id":"a", "content":"caf\\u00e9", \n "metadata":{ "k":1e3%s }, "accessCount":%d }]'
    )
    store = store_of(template % ("", 1))
    edit(store, "café", access_count=7, metadata={"k": 1000.0, "pinned": True})
    assert store.path.read_text() == template % (', "pinned": true', 7)
    edit(store, "café", access_count=1, metadata={"k": 1000.0})
    assert store.path.read_text() == template % ("", 1)


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"separators": (",", ":")}])
def test_a_list_of_tags_keeps_its_layout(store_of, style):
    store = store_of(json.dumps([{"text": "a", "tags": ["x", "y"]}], **style))
    edit(store, "a", tags=["x", "y", "z"])
    assert store.path.read_text() == json.dumps([{"text": "a", "tags": ["x", "y", "z"]}], **style)


def test_fields_in_metadata_and_comma_separated_tags_stay_as_they_are(store_of):
    store = store_of([{"content": "a", "tags": "x,y", "metadata": {"access_count": 1}}])
    edit(store, "a", access_count=2, tags=["x", "y", "z"], metadata={"pinned": True})
    assert json.loads(store.path.read_text()) == [
        {"content": "a", "tags": "x,y,z", "metadata": {"access_count": 2, "pinned": True}}
    ]


def test_an_edit_renews_mem0s_hash(store_of):
    def item(text):
        return {"id": "a", "memory": text, "hash": hashlib.md5(text.encode()).hexdigest()}

    store = store_of({"results": [item("Likes tea")]})
    edit(store, "Likes tea", content="Likes coffee")
    assert json.loads(store.path.read_text()) == {"results": [item("Likes coffee")]}


def test_an_edit_never_leaves_a_stale_vector(store_of):
    store = store_of([{"id": "a", "content": "x", "embedding": [0.5]}])
    with pytest.raises(StoreError, match="vector would go stale"):
        edit(store, "x", content="y")
    store.update(MemoryRecord("a", "y", extra={"embedding": [0.25]}))
    assert json.loads(store.path.read_text()) == [{"id": "a", "content": "y", "embedding": [0.25]}]


def test_a_repeated_key_is_edited_where_readers_see_it(store_of):
    store = store_of('[{"id": "a", "hits": 12, "content": "x", "hits": 1}]')
    edit(store, "x", access_count=5)
    assert store.path.read_text() == '[{"id": "a", "hits": 12, "content": "x", "hits": 5}]'
    store = store_of('{"m1": {"text": "x"}, "m1": {"text": "y"}}')
    with pytest.raises(StoreError, match='"m1" twice'):
        remove(store, "y")


def test_save_all_creates_a_native_file(tmp_path):
    store = JsonAdapter(tmp_path / "new.json")
    record = MemoryRecord("a", "Likes tea", NOON, NOON, 0, {"k": 1}, ["x"], extra={"own": [1]})
    store.save_all([record])
    native = {"id": "a", "content": "Likes tea", "createdAt": NOON, "lastAccessedAt": NOON}
    native |= {"accessCount": 0, "metadata": {"k": 1}, "tags": ["x"], "own": [1]}
    assert json.loads(store.path.read_text()) == [native]
    assert store.load_all() == [record]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_four_methods_bring_back_all_that_they_removed(store_of, shape):
    items = [item | {"embedding": [0.5, 1.5]} for item in some_items(random.Random(5))]
    store = store_of(document := SHAPES[shape](items))
    records = store.load_all()
    store.delete_many([records[1].id, "no such id"])
    assert len(store.load_all()) == len(records) - 1
    store.save_all(records)
    assert json.loads(store.path.read_bytes()) == document


def test_updating_a_missing_record_is_an_error(store_of):
    store = store_of(["Likes tea"])
    with pytest.raises(StoreError, match="no memory with the id 'gone'"):
        store.update(replace(find(store, "Likes tea"), id="gone"))
