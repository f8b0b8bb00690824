import pytest

from memgc_core.flags.relearned import text_key
from memgc_core.times import DAY_MS
from tests.flags.helpers import NOW, evidence, find_flags, memory

FORGOTTEN = {text_key("ann", "Likes café food"): NOW - 10 * DAY_MS}


def flags_of(text, days_old=1, scope="ann"):
    return find_flags(evidence([memory(text, days_old, scope=scope)], forgotten=FORGOTTEN))


@pytest.mark.parametrize(
    "text", ["Likes café food", " likes  CAFÉ\nfood. ", "Likes cafe\u0301 food !"]
)
@pytest.mark.parametrize("days_old", [1, 30, None])
def test_removed_text_that_is_back_is_flagged(text, days_old):
    [flag] = flags_of(text, days_old)
    assert flag.kind == "relearned"
    assert "2026-06-20" in flag.reason


@pytest.mark.parametrize("text", ["Food likes café", "Likes café food a lot", "Likes. Café food"])
def test_other_text_is_not(text):
    assert flags_of(text) == []


def test_another_scope_is_not():
    assert flags_of("Likes café food", scope="bob") == []


def test_the_key_that_journals_hold_never_changes():
    # pragma: allowlist nextline secret
    assert text_key("ann", "Likes café food.") == "b6afbb2907a249c1cf141aaa36a13434"
