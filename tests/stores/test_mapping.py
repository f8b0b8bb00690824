"""Field mapping, on rows as SQL, Arrow and CSV give them."""

import json
import pickle
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from memgc_core.records import MemoryRecord
from memgc_core.stores.mapping import Mapper, Profile, UnreadableError
from memgc_core.stores.mapping.names import text_candidates
from memgc_core.times import DAY_MS

NOON = 1_735_732_800_000  # 2025-01-01T12:00:00Z


def change(mapper, row, **attributes):
    (record,) = mapper.read([row])
    return mapper.updated(row, record, replace(record, **attributes))


def test_columns_are_matched_by_their_usual_names():
    row = {"Fact ID": 7, "Fact": "Rows", "added_at": datetime(2025, 1, 1, 12), "owner": "dana"}
    mapper = Mapper({})
    assert mapper.read([row]) == [MemoryRecord("7", "Rows", NOON, extra={"owner": "dana"})]
    assert mapper.writable == {"content", "created_at"}
    assert pickle.loads(pickle.dumps(mapper)).record(row) == mapper.record(row)


def test_a_profile_overrides_the_usual_names_and_the_user_overrides_both():
    row = {"n": 1, "title": "Ferry", "story": "Leaves at six", "hits": 0, "team": "t", "blob": b"1"}
    profile = Profile(
        fields={"id": "n", "access_count": ""},
        text=("title", "story"),
        scope=("team",),
        ignored=("blob",),
    )
    mapper = Mapper({}, profile)
    extra = {"hits": 0, "team": "t"}
    assert mapper.read([row]) == [MemoryRecord("1", "Ferry\nLeaves at six", extra=extra, scope="t")]
    assert "content" not in mapper.writable
    assert Mapper({"content": "story"}, profile).record(row).content == "Leaves at six"


def test_fields_that_hold_json_as_text_are_read_and_written_as_text():
    row = {"memory": '"Rows"', "topics": '["sport"]', "metadata": '{"hits": 2, "by": "dana"}'}
    mapper = Mapper({}, Profile(json_fields=("memory",)))
    assert mapper.record(row) == MemoryRecord("", "Rows", None, None, 2, {"by": "dana"}, ["sport"])
    assert change(mapper, row, content="Sails", access_count=3, tags=["sport", "sea"]) == {
        "memory": '"Sails"',
        "topics": '["sport", "sea"]',
        "metadata": '{"hits": 3, "by": "dana"}',
    }
    blank = row | {"metadata": None}
    assert change(mapper, blank, metadata={"pinned": True})["metadata"] == '{"pinned": true}'


@pytest.mark.parametrize("zone", [None, UTC])
def test_a_time_column_gets_a_time_back(zone):
    row = {"text": "Rows", "created_at": datetime(2025, 1, 2, tzinfo=zone)}
    changed = change(Mapper({}), row, created_at=NOON)
    assert changed["created_at"] == datetime(2025, 1, 1, 12, tzinfo=zone)


@pytest.mark.parametrize(
    "odd", [{"confidence": "high"}, {"tags": [1]}, {"metadata": "a note"}, {"uid": "dana"}]
)
def test_a_field_that_may_mean_something_else_is_compared_and_never_written(odd):
    row = {"text": "Rows"} | odd
    assert Mapper({}).record(row).extra == odd
    assert change(Mapper({}), row, confidence=0.5, tags=["x"], metadata={"pinned": True}) == row


def test_only_a_lenient_profile_reads_past_an_odd_time_and_none_past_odd_usage():
    row, lenient = {"text": "Rows", "created_at": "in spring"}, Mapper({}, Profile(lenient=True))
    assert Mapper({}).read([row]) == ['"created_at": not an ISO 8601 or Unix time']
    assert lenient.record(row).extra == {"created_at": "in spring"}
    with pytest.raises(UnreadableError, match="hits"):
        lenient.record({"text": "Rows", "hits": "many"})


@pytest.mark.parametrize(
    ("fields", "lasts"),
    [
        ({"ttl": 7200}, 7_200_000),
        ({"metadata": {"ttl": "7200"}}, 7_200_000),
        ({"ttlSeconds": 30}, 30_000),
        ({"ttl_days": 2}, 2 * DAY_MS),
        ({"ttl": 30}, 30 * DAY_MS),
        ({"ttl": NOON // 1000 + 60}, 60_000),
        ({"ttl": 7200, "updated_at": NOON + 5000}, 7_205_000),
        ({"ttl": 0}, None),
        ({"ttl": -1}, None),
        ({"ttl": "long"}, None),
    ],
)
def test_a_time_to_live_never_ends_early(fields, lasts):
    (record,) = Mapper({}).read([{"text": "Rows", "created_at": NOON} | fields])
    assert record.expires_at == (lasts and NOON + lasts)


def test_the_fields_of_a_triple_or_a_profile_are_its_text():
    triple = {"subject": "Dana", "predicate": "rows_on", "object": "Sundays", "context": "club"}
    profile = {"name": "Dana", "pets": ["Brin"], "city": None}
    rows = [{"kind": "Triple", "content": triple}, {"kind": "Profile", "content": profile}]
    assert [(r.content, r.extra) for r in Mapper({}).read(rows)] == [
        ("Dana rows on Sundays", {"kind": "Triple", "context": "club"}),
        ('name: Dana\npets: ["Brin"]', {"kind": "Profile"}),
    ]


def test_no_way_of_reading_drops_a_field():
    inner = {"text": "Rows", "id": "v2", "who": "v3", "meta": {"date": "2025-01-01", "k": "v4"}}
    row = {"id": "v0", "who": "v1", "payload": inner, "note": "v5", "ttl": "v6", "uid": "v7"}
    row["value"] = row.pop("note")
    mapper = Mapper({"content": "payload.text"})
    record = mapper.record(row)
    assert mapper.read([row]) == mapper.read_columns({k: [v] for k, v in row.items()}) == [record]
    kept = json.dumps([record.id, record.metadata, record.extra])
    assert all(value in kept for value in [*(f"v{n}" for n in range(8)), "2025-01-01"])


def test_an_id_or_a_time_is_never_suggested_as_the_text():
    row = {"ref": "3f2a9c1e-77b0-4c1d-9e55-0a1b2c3d4e5f", "seen": "2025-01-01T12:00:00Z"}
    row |= {"sessionId": "a very long session name", "mood": "calm", "x": {"lesson": "Row early"}}
    assert text_candidates([row]) == ["x.lesson", "mood"]
