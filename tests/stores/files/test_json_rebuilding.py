"""Restoring memories whose list has left the file, or no longer looks like one."""

import json

import pytest

from tests.stores.files.helpers import records_of, remove, write

TEA, JAZZ = {"text": "Likes tea"}, {"text": "Likes jazz"}
DANA = {"name": "dana", "memories": [TEA, JAZZ]}
ELI = {"name": "eli", "memories": []}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize(
    ("before", "left", "after"),
    [
        ({"dana": [TEA, JAZZ]}, {}, None),
        ({"dana": [TEA, JAZZ], "eli": []}, {"eli": []}, None),
        ({"v": 1, "a": {"dana": [TEA], "eli": [JAZZ]}}, {"v": 1}, None),
        ({"memories": {"m1": TEA, "m2": JAZZ}}, {"v": 2}, {"v": 2}),
        ({"v": 1, "m1": TEA, "m2": JAZZ}, {"v": 1}, None),
        ([ELI, DANA], [ELI], None),
        ([DANA], [], None),
        ([DANA], [{"name": "dana"}], None),
        ({"entities": [DANA]}, {"entities": []}, None),
        ({"facts": [TEA, JAZZ]}, "", None),
    ],
)
def test_what_is_missing_of_the_way_is_made_again(
    store_of, before, left, after, indent, one_by_one
):
    store = store_of(before)
    removed, _ = remove(store, *records_of(store))
    store.path.write_text(left if left == "" else json.dumps(left, indent=indent))
    for batch in [[item] for item in removed] if one_by_one else [removed]:
        assert write(store, restore=batch).refused == {}
    assert json.loads(store.path.read_text()) == (before | after if after else before)


def test_lines_return_to_a_file_that_is_down_to_its_header(store_of):
    original = "".join(json.dumps(line) + "\n" for line in ({"version": 1}, TEA, JAZZ))
    store = store_of(original, "memories.jsonl")
    for item in remove(store, *records_of(store))[0]:
        write(store, restore=[item])
    assert store.path.read_text() == original


def test_a_value_that_took_the_lists_place_is_not_overwritten(store_of):
    store = store_of({"dana": [TEA]})
    removed, _ = remove(store, "Likes tea")
    store.path.write_text('{"dana": "opted out"}')
    assert list(write(store, restore=removed).refused.values()) == ["dana holds something else now"]
    assert store.path.read_text() == '{"dana": "opted out"}'


def test_a_record_and_an_owner_can_return_to_one_empty_list(store_of):
    first, _ = remove(store_of([DANA]), "Likes tea")
    second, _ = remove(store := store_of([JAZZ]), "Likes jazz")
    write(store, restore=first + second)
    assert json.loads(store.path.read_text()) == [JAZZ, DANA | {"memories": [TEA]}]
