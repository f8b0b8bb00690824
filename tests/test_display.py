import sys
import unicodedata

import pytest

from memgc_core.display import age, estimate_tokens, excerpt, masked_fields, shown, visible
from memgc_core.secrets import MASK
from tests.flags.helpers import fake

KEY = fake("gh" + "p_", 36)


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("\x1b]0;title\x07", r"\x1b]0;title\x07"),
        ("a\rb\x00\x7f\x9b", r"a\rb\x00\x7f\x9b"),
        ("\u202egnp.exe\u2066", r"\u202egnp.exe\u2066"),
        ("\ud83d", r"\ud83d"),
        ("a\u200fb\u061c\u200b\ufeff\u3164", r"a\u200fb\u061c\u200b\ufeff\u3164"),
        ("ok\U000e0072\U000e006d", r"ok\U000e0072\U000e006d"),
        ("pa\u200dss\ufe0f", r"pa\u200dss\ufe0f"),
        ("❤\ufe0f\ufe0f\U000e0100", "❤\ufe0f" + r"\ufe0f\U000e0100"),
    ],
)
@pytest.mark.parametrize("multiline", [False, True])
def test_control_characters_are_spelt_out(text, escaped, multiline):
    assert visible(text, multiline=multiline) == escaped


def test_no_character_survives_that_could_drive_a_terminal_or_break_a_line():
    result = visible("".join(map(chr, range(sys.maxunicode + 1))))
    assert not {"Cc", "Cf", "Cs", "Zl", "Zp"} & set(map(unicodedata.category, result))


def test_line_breaks_stay_only_when_asked_for():
    assert visible("a\r\nb\u2028c\td") == r"a\r\nb\u2028c\td"
    assert visible("a\r\nb\u2028c\td", multiline=True) == "a\nb\nc\td"


@pytest.mark.parametrize(
    "text", ["👩‍👩‍👧 ❤️ 🇳🇴", "日本語\u3000한국어", "می\u200cخواهم", "[red]a\\b[/]"]
)
def test_real_text_is_untouched(text):
    assert shown(text) == text


def test_a_secret_is_masked_unless_revealed():
    assert shown(f"\x1b {KEY}") == rf"\x1b {MASK}"
    assert shown(f"\x1b {KEY}", reveal=True) == rf"\x1b {KEY}"


@pytest.mark.parametrize("width", range(60))
def test_an_excerpt_fits_and_never_shows_the_start_of_a_secret(width):
    line = excerpt(f"CI uses\n{KEY} for\x1b the nightly job", width)
    assert len(line) <= width
    assert "gh" + "p" not in line
    assert line.isprintable()


def test_an_excerpt_is_marked_only_when_cut():
    assert excerpt("  one\n\n two  ", 7) == "one two"
    assert excerpt("one two three", 8) == "one two…"


def test_fields_are_masked_by_key_and_by_value_at_any_depth():
    fields = {
        "apiKey": "plain",  # pragma: allowlist secret
        "db": {"password": 1234, "hosts": ["a", f"uses {KEY}"]},
        "note\x1b": "my password is hunter2",
        "max_tokens": 4096,
        "author": "ann",
        "secret": False,
    }
    assert masked_fields(fields) == {
        "apiKey": MASK,
        "db": f'{{"password": "{MASK}", "hosts": ["a", "uses {MASK}"]}}',
        r"note\x1b": f"my password is {MASK}",
        "max_tokens": "4096",
        "author": "ann",
        "secret": "false",  # pragma: allowlist secret
    }


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("a", 1), ("word" * 10, 10), ("喜欢喝绿茶", 5), ("\ud83d", 1)]
)
def test_token_estimate(text, tokens):
    assert estimate_tokens(text) == tokens


@pytest.mark.parametrize(
    ("hours", "words"), [(412 * 24 + 3, "412d"), (5.9, "5h"), (0.5, "30m"), (0, "now"), (-9, "now")]
)
def test_age(hours, words):
    assert age(hours * 3_600_000) == words
