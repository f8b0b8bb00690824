import random
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memgc_core.flags.outdated import find_outdated, outdated_flag
from memgc_core.flags.relearned import text_key
from memgc_core.flags.rule import Rule
from memgc_core.flags.scan import FINDERS
from memgc_core.secrets import labels, secret_spans
from memgc_core.secrets.search import find_secrets
from memgc_core.stores.base import LoadLimit
from memgc_core.text.lexicon import load_lexicon
from memgc_core.text.prefilter import Prefilter
from tests.flags import test_junk, test_outdated, test_secrets
from tests.flags.helpers import evidence, find_flags, memory

RULES = [finder for finder in FINDERS if finder in Rule.__subclasses__()]

EXAMPLES = [
    *(text for texts in test_junk.JUNK.values() for text in texts),
    *test_junk.FACTS,
    *(text for text, _ in test_outdated.OVER),
    *test_outdated.STILL_GOOD,
    *(key for key, _ in test_secrets.KEYS),
    *(frame.format(secret) for frame, secret in test_secrets.LABELLED),
    *test_secrets.HARMLESS,
]

PATTERN = load_lexicon().pattern
ANY_TIME = re.compile(PATTERN("time").pattern.replace(PATTERN("time_opening").pattern, ""))


def assert_no_flag_is_sieved_out(texts):
    records = [memory(text, 900, id=f"{i:05}") for i, text in enumerate(texts)]
    given = evidence(records, forgotten={text_key("", text): 1 for text in texts[::7]})
    judged = [
        (record.id, rule.kind, reason)
        for rule in (rule_type(given) for rule_type in RULES)
        for position, record in enumerate(records)
        if (reason := rule.judge(position))
    ]
    kinds = {rule.kind for rule in RULES}
    flags = find_flags(given)
    assert [(flag.id, flag.kind, flag.reason) for flag in flags if flag.kind in kinds] == judged
    outdated = (outdated_flag(record, given.now, given.lexicon) for record in records)
    assert list(find_outdated(given)) == list(filter(None, outdated))


def mutated(text, rng):
    words = text.split(" ")
    at = rng.randrange(len(words))
    match rng.randrange(5):
        case 0:
            words[at] = words[at].upper()
        case 1:
            words[at] = rng.choice('("*—İé\0') + words[at] + rng.choice(["", ")", "…", ","])
        case 2:
            del words[at]
        case 3:
            words[at:] = rng.choice(EXAMPLES).split(" ")[at:]
        case 4:
            words[at : at + 2] = [rng.choice("\n\t\u00a0-/").join(words[at : at + 2])]
    return " ".join(words)


def test_the_sieve_hides_no_flag_among_variants_of_the_examples():
    rng = random.Random(0)
    assert_no_flag_is_sieved_out([mutated(text, rng) for text in EXAMPLES * 30])


@pytest.mark.parametrize(
    ("frame", "pattern"),
    [
        ("Will go by {}", ANY_TIME),
        ("Currently {}", PATTERN("passing_state")),
        ("Debugging {}", PATTERN("now")),
    ],
    ids=["date", "passing", "now"],
)
@settings(
    derandomize=True, max_examples=100, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(data=st.data())
def test_the_sieve_hides_nothing_that_a_pattern_can_match(frame, pattern, data):
    text = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=st.characters(codec="ascii")))
    assert_no_flag_is_sieved_out([frame.format(text)])
    assert PATTERN("time").findall(text) == ANY_TIME.findall(text)


@settings(
    derandomize=True, max_examples=200, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.from_regex(labels._LABEL, fullmatch=True), st.sampled_from(["4821", "a:b1c2d3e4f5"]))
def test_the_hints_hide_no_label(label, value):
    text = f"{label}: {value}"
    assert bool(secret_spans(text)) == bool(find_secrets(text, text.lower()))


def test_the_sieve_spares_the_rules_ordinary_text():
    given = evidence([memory("Ann has two cats and works in a bakery near the river.")])
    prefilter = Prefilter(given.corpus.words)
    assert [list(rule(given).suspects(prefilter)) for rule in RULES] == [[]] * len(RULES)


def test_flags_come_by_kind_then_id_in_any_record_order():
    records = [
        memory("Flies tomorrow, and the password is hunter2", 30, id="c"),
        memory("ok", id="b"),
        memory("ok", id="a"),
    ]
    for ordered in (records, records[::-1]):
        flags = [(flag.kind, flag.id) for flag in find_flags(evidence(ordered))]
        assert flags == [("secret", "c"), ("junk", "a"), ("junk", "b"), ("outdated", "c")]


def test_an_empty_store_has_no_flags():
    assert find_flags(evidence([])) == []


def test_overflow_says_what_would_make_room():
    records = [memory("Uses tabs", id="early"), memory("Deploys on Fridays", id="late")]
    limit = LoadLimit("MEMORY.md", "late", "cutting 14 lines would make room")
    [flag] = find_flags(evidence(records, overflows=[limit]))
    assert (flag.id, flag.kind) == ("late", "overflow")
    assert flag.reason == limit.reason


def test_a_spaced_off_full_stop_is_not_the_last_word():
    texts = ["Fired the kiln .", "Glaze notes: .", "Glaze notes:", ".", ""]
    given = evidence([memory(text, id=str(n)) for n, text in enumerate(texts)])
    rows = given.prefilter.last_word(lambda word: not word.isalpha())
    assert given.positions(rows) == [1, 2, 3]
