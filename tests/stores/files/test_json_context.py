"""What a record's surroundings in a JSON file say about it."""

import json

import pytest

from memgc_core.errors import StoreError
from tests.stores.files.helpers import page_of, records_of, remove, write

A, B = {"id": "a", "text": "Likes tea"}, {"id": "b", "text": "Likes jazz"}
PETS = [{"user_id": "dana", "pet": pet, "notes": ["Is chipped"]} for pet in ("Brin", "Moss")]


def test_only_records_with_no_id_and_no_time_have_a_place(store_of):
    items = ["First", A, {"text": "Dated", "ts": 1_735_732_800}, {"text": "Last"}]
    places = [record.place for record in records_of(store_of({"notes": items}))]
    assert [place and (place.position, place.passage, place.is_step) for place in places] == [
        (0, "notes", False),
        None,
        None,
        (3, "notes", False),
    ]


@pytest.mark.parametrize(
    ("document", "fields"),
    [
        ([A | {"role": "user"}, B | {"role": "agent"}], {"content": "text"}),
        ([A | {"role": "planner"}, B | {"role": "critic"}], {}),
        ([A | {"from": "user"}, B | {"from": "agent"}], {}),
        ([A | {"type": "human"}, B | {"type": "human"}], {}),
        (["User: yes", "User: yes"], {}),
    ],
)
def test_what_may_be_a_chat_is_read_as_steps(store_of, document, fields):
    assert [r.place.is_step for r in records_of(store_of(document, fields=fields))] == [True] * 2


@pytest.mark.parametrize(
    ("document", "named"),
    [
        ({"memories": [A, B], "edges": [{"source": "b", "target": "elsewhere"}]}, {"b"}),
        ({"memories": [A, B], "recent": {"a": 3}}, {"a"}),
        ({"memories": [A, B], "focus": "a"}, {"a"}),
        ({"dana": {"memories": [A, B]}, "links": [["a", "b"]]}, {"a", "b"}),
        ([{"name": "dana", "memories": [A, B], "starred": ["b"]}], {"b"}),
        ([A, B, {"from": "a", "to": "z"}], {"a"}),
        (f'{json.dumps(A)}\n{json.dumps(B)}\n{{"parent": "b", "te', {"b"}),
        ({"memories": [A | {"id": 1}, B | {"id": 2}], "version": 1, "pairs": [[2, 9]]}, {"2"}),
    ],
)
def test_ids_that_anything_outside_the_records_points_at_are_named(store_of, document, named):
    assert page_of(store_of(document)).named == named


def test_a_link_among_the_records_is_no_problem(store_of):
    node = {"id": "n1", "properties": {"title": "Slow", "description": "Reads twice"}}
    page = page_of(store_of([node, {"id": "r1", "from": "n1", "to": "n2"}]))
    assert ([record.content for record in page.records], page.problems) == (["Reads twice"], [])


def test_a_groups_fields_are_its_memories_own_and_tell_namesakes_apart(store_of):
    store = store_of(PETS)
    brin, moss = records_of(store)
    assert (brin.extra, moss.extra) == ({"pet": "Brin"}, {"pet": "Moss"})
    assert brin.filed.extra == {}
    write(store, restore=remove(store, brin)[0])
    assert json.loads(store.path.read_text()) == PETS


def test_a_flat_map_is_read_only_from_a_file_that_is_named_for_memories(store_of):
    facts = {"spare key": "under the mat", "bins": "Tuesday"}
    assert {r.context: r.content for r in records_of(store_of(facts))} == facts
    with pytest.raises(StoreError, match="no list of memories"):
        records_of(store_of(facts, "settings.json"))


def test_a_number_that_may_be_a_user_keeps_records_apart(store_of):
    records = records_of(store_of({key: {"text": "Is diabetic"} for key in ("15550142", "12")}))
    assert [record.context for record in records] == ["15550142", ""]
