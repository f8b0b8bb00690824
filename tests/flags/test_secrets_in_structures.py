"""A secret that is named by something beside it, and not by its own key."""

import pytest

from memgc_core.secrets import mask_field
from tests.memories import memory

VALUE = "Fake" + "Plover7731xq"


@pytest.mark.parametrize(
    "fields",
    [
        {"cookies": {"sid": VALUE}},
        {"env": [{"name": "DB_PASSWORD", "value": VALUE}]},
        {"args": ["psql", "--password", VALUE]},
    ],
)
def test_it_is_flagged_and_masked(shelf, fields):
    report = shelf(memory("m", "The yard has a gate", metadata=fields)).gc().scan()
    assert [flag.kind for flag in report.flags] == ["secret"]
    assert VALUE not in str(mask_field("metadata", fields))
