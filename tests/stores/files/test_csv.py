import codecs
import random

import pytest

from memgc_core.errors import StoreError
from tests.stores.files.helpers import edit, page_of, records_of, remove, texts_of, write

NOON = 1_735_732_800_000  # 2025-01-01T12:00:00Z
DAY = 86_400_000
TEXTS = ["Likes tea", 'Says "hi",\r\ntwice; often', "Café 東京"]
CLEAN = 'id,memory\n1,Likes tea\n2,"Says ""hi"",\r\ntwice; often"\n3,Café 東京\n'
SEMICOLONS = CLEAN.replace("id,", "id;").replace("1,", "1;").replace("2,", "2;").replace("3,", "3;")
SAVED = {
    "clean": CLEAN.encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "semicolons and a BOM": codecs.BOM_UTF8 + SEMICOLONS.encode(),
    "a separator line": f"sep=;\n{SEMICOLONS}".encode(),
    "tabs in UTF-16": SEMICOLONS.replace(";", "\t").replace("twice\t", "twice;").encode("utf-16"),
    "a title": f"Memory,\nExported by the bot\n\n{CLEAN}".encode(),
    "blank rows": CLEAN.replace("\n3", "\n\n,\n3").encode() + b",\n\n",
    "a repeated header": CLEAN.replace("\n3", "\nid,memory\n3").encode(),
    "spaces": CLEAN.replace("id,memory", " ID , Memory ").replace("2,", "2, ").encode(),
}


@pytest.fixture
def sheet_of(store_of):
    return lambda contents, **config: store_of(contents, "memories.csv", **config)


@pytest.mark.parametrize("form", SAVED)
def test_each_way_of_saving_gives_the_same_memories(sheet_of, form):
    page = page_of(sheet_of(SAVED[form]))
    assert [(r.id, r.content, r.extra) for r in page.records] == [
        (str(number), text, {}) for number, text in enumerate(TEXTS, 1)
    ]
    assert page.problems == []


@pytest.mark.parametrize("form", SAVED)
def test_other_rows_keep_their_bytes_and_removed_ones_return_to_their_places(sheet_of, form):
    rng = random.Random(form)
    for _ in range(8):
        store, doomed = sheet_of(SAVED[form]), rng.sample(TEXTS, rng.randint(1, 3))
        removed, _ = remove(store, *doomed)
        assert texts_of(store) == [text for text in TEXTS if text not in doomed]
        write(store, restore=removed)
        assert store.path.read_bytes() == SAVED[form]


def test_an_update_changes_one_row_in_its_own_formats(sheet_of):
    head = "text;last_used;hits;tags;metadata\r\n"
    other = 'b ;2025-01-01 12:00:00;1;"x, y";"{""k"": 1}"\r\n'
    store = sheet_of(f"{head}a;;;;\r\n{other}")
    changes = {"last_accessed_at": NOON + 90_000, "access_count": 2, "tags": ["x", "z"]}
    edit(store, "a", content="a;\nc", metadata={"pinned": True}, **changes)
    row = '"a;\nc";2025-01-01 12:01:30;2;x, z;"{""pinned"": true}"\r\n'
    assert store.path.read_bytes().decode() == head + row + other


def test_a_row_returns_to_a_file_whose_columns_and_ids_have_changed(sheet_of):
    removed, _ = remove(sheet_of("id,text,who\n1,Tea,dana\n2,Jazz,\n"), "Tea", "Jazz")
    store = sheet_of("text;id\nNew;2\n")
    prepared = write(store, restore=removed)
    assert prepared.refused == {"1": 'the file no longer has its column "who"'}
    assert {r.id: r.content for r in records_of(store)} == {"2": "New", "3": "Jazz"}


def test_no_cell_is_hidden_by_a_blank_or_repeated_name(sheet_of):
    page = page_of(sheet_of("text,who,who,\nTea,dana,eli,x\nJazz\nRows,a,b,c,d\n"))
    assert list(page.records[0].extra.values()) == ["dana", "eli", "x"]
    assert [record.place.position for record in page.records] == [1, 2]
    assert [(p.where[-6:], p.message) for p in page.problems] == [
        ("line 4", "it has more cells than the header")
    ]


@pytest.mark.parametrize(
    "times",
    [
        ("1/1/2025 12:00 PM", "1/14/2025 12:00 PM"),
        ("01/01/25 12:00", "14/01/25 12:00"),
        ("01.01.2025 12:00:00", "14.01.2025 12:00:00"),
        ("2025-01-01 12:00", '"Jan 14, 2025 12:00"'),
    ],
)
def test_local_dates_are_read_and_never_written(sheet_of, times):
    store = sheet_of("text,created\na,{}\nb,{}\n".format(*times))
    assert [record.created_at for record in records_of(store)] == [NOON, NOON + 13 * DAY]
    assert "created_at" not in store.writable


def test_local_numbers_are_read_and_a_row_of_totals_is_left_alone(sheet_of):
    page = page_of(sheet_of("text;hits;confidence;who\nTea;1.200;0,5;dana \n;1 200;;\n"))
    assert [(r.access_count, r.confidence, r.extra) for r in page.records] == [
        (1200, 0.5, {"who": "dana"})
    ]
    assert [problem.message for problem in page.problems] == ["it has no text"]


def test_a_vector_is_not_decoded_and_forbids_edits(sheet_of):
    store = sheet_of(f'text,embedding\nTea,"{[0.25] * 40_000}"\n')
    assert "0.25" not in repr(records_of(store))
    with pytest.raises(StoreError, match="cannot be edited"):
        edit(store, "Tea", content="Coffee")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "is empty"),
        ('text\nTea\n"Jazz\nRows\n', "unclosed quote in the row that starts on line 3"),
        (b"text\ncaf\xe9\n", "not valid UTF-8, on line 2"),
        ("id,kind,lesson\n1,fact,Row early\n", "--field content=lesson"),
        ("role,content\nuser,yes\nuser,yes\n", "chat transcript"),
        ("text,created\nTea,02/03/2025\n", "line 2.*day or the month.*--field created_at=$"),
        ("text,created\nTea,45658\n", "line 2.*saved as a number"),
        ("text,created\nTea,1.73573E+12\n", "line 2.*saved as a number"),
    ],
)
def test_a_file_that_is_no_store_says_why(sheet_of, contents, message):
    with pytest.raises(StoreError, match=rf"memories\.csv.*{message}"):
        records_of(sheet_of(contents))
