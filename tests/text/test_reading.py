from datetime import date

import pytest

from memgc_core.text.claims import Mood, Tense, read_claims
from memgc_core.text.lexicon import load_lexicon
from memgc_core.text.time import When, read_times
from memgc_core.text.tokens import Kind

LEXICON = load_lexicon()
MONDAY = date(2026, 3, 2)


def written(tokens):
    return " ".join(token.written for token in tokens)


def test_tokens_know_their_place_and_kind():
    text = "Don't run `make  all` in src/app.py (5kg), 倉庫。"
    found = [(text[start:end], token.kind) for token, start, end in LEXICON.spans(text)]
    assert [piece for piece in found if piece[1] is not Kind.MARK] == [
        *[(word, Kind.WORD) for word in ("Do", "n't", "run")],
        ("make  all", Kind.CODE),
        ("in", Kind.WORD),
        ("src/app.py", Kind.CODE),
        ("5", Kind.NUMBER),
        ("kg", Kind.WORD),
        ("倉庫", Kind.UNSPACED),
    ]


@pytest.mark.parametrize(
    ("text", "subject", "verb", "value", "tense", "mood", "negated"),
    [
        ("Likes tea", "", "Likes", "tea", Tense.PRESENT, Mood.FACT, False),
        ("Paid Tom $50", "", "Paid", "Tom $50", Tense.PAST, Mood.FACT, False),
        ("Allergic to nuts", "", None, "Allergic to nuts", Tense.PRESENT, Mood.FACT, False),
        ("Never push to main", "", "push", "to main", Tense.PRESENT, Mood.ORDER, True),
        ("- Ivo doesn't swim.", "Ivo", "swim", "", Tense.PRESENT, Mood.FACT, True),
        ("I have no pets", "I", "have", "no pets", Tense.PRESENT, Mood.FACT, True),
        ("The logs are kept", "The logs", "kept", "", Tense.PRESENT, Mood.FACT, False),
        ("Tests run on CI", "Tests", "run", "on CI", Tense.PRESENT, Mood.FACT, False),
        ("Ivo is moving house", "Ivo", "moving", "house", Tense.PROGRESSIVE, Mood.FACT, False),
        ("Ivo has left", "Ivo", "left", "", Tense.PERFECT, Mood.FACT, False),
        ("Used to swim", "", "swim", "", Tense.PAST, Mood.FACT, False),
        ("We'll sail", "We", "sail", "", Tense.FUTURE, Mood.FACT, False),
        ("Ivo hopes to sail", "Ivo", "hopes", "to sail", Tense.PRESENT, Mood.WISH, False),
        ("Is it late?", "", "Is", "it late", Tense.PRESENT, Mood.QUESTION, False),
        ("Kiln: gas", "", None, "gas", None, Mood.FACT, False),
    ],
)
def test_a_clause_is_read(text, subject, verb, value, tense, mood, negated):
    (claim,) = read_claims(text, LEXICON)
    assert (written(claim.subject), written(claim.value)) == (subject, value)
    assert (claim.verb and claim.verb.written) == verb
    assert (claim.tense, claim.mood, claim.negated) == (tense, mood, negated)


def test_clauses_conditions_and_labels():
    text = "Ivo swims if it is dry.\nBoat: red\nI ski but hate ice"
    first, second, third, fourth = read_claims(text, LEXICON)
    assert written(first.condition) == "if it is dry"
    assert (written(second.label), second.is_labelled_value) == ("Boat", True)
    assert written(third.tokens) == "I ski"
    assert (written(fourth.subject), written(fourth.tokens)) == ("I", "hate ice")


@pytest.mark.parametrize(
    "text", ["Sie wohnt in Graz", "Vive en Lima con su gato", "周一要备份", "Zq"]
)
def test_another_language_is_not_read(text):
    (claim,) = read_claims(text, LEXICON)
    assert (claim.readable, claim.tense, claim.verb) == (False, None, None)


@pytest.mark.parametrize(
    ("text", "words", "when", "last_day"),
    [
        ("Due on 5th March 2031.", "5th March 2031", When.DATED, date(2031, 3, 5)),
        ("Moved in 2019", "2019", When.DATED, date(2019, 12, 31)),
        ("Due Friday, March 13", "Friday, March 13", When.NAMED, date(2026, 3, 13)),
        ("Due on Friday", "Friday", When.NAMED, date(2026, 3, 6)),
        ("Flies next week", "next week", When.AHEAD, date(2026, 3, 15)),
        ("Flew last month", "last month", When.BEHIND, date(2026, 2, 28)),
        ("Flew two days ago", "two days ago", When.BEHIND, date(2026, 2, 28)),
        ("Flies in 3 weeks", "in 3 weeks", When.SPAN, date(2026, 3, 23)),
        ("Is away right now", "right now", When.NOW, MONDAY),
        ("Wakes at 6:30 am", "6:30 am", When.CLOCK, None),
        ("Swims on Mondays", "Mondays", When.RECURRING, None),
    ],
)
def test_a_time_is_read(text, words, when, last_day):
    (mention,) = read_times(text, LEXICON)
    assert (text[mention.start : mention.end], mention.when) == (words, when)
    assert mention.last_day(MONDAY) == last_day


@pytest.mark.parametrize("text", ["May is kind", "Due 31 February 2031", "Uses port 2024"])
def test_what_only_looks_like_a_time(text):
    assert not read_times(text, LEXICON)


@pytest.mark.parametrize(
    ("text", "tied"),
    [
        ("Is currently away", True),
        ("明天开会", True),
        ("Swims daily", False),
        ("Born in 1990", False),
    ],
)
def test_tied_to_its_day(text, tied):
    assert any(time.is_relative for time in read_times(text, LEXICON)) is tied
