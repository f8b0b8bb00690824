from itertools import combinations

import pytest

from memgc_core.text.lexicon import load_lexicon
from memgc_core.text.same import canonical, fixed_words

LEXICON = load_lexicon()


def fixed(text):
    return sorted(part for word in text.split() for part in fixed_words(word, LEXICON))


@pytest.mark.parametrize(
    "spellings",
    [
        ("on 2031-11-25", "on 25 November 2031", "on Nov 25th, 2031", "on the 25th of Nov 2031"),
        ("on 2031-05-03", "on May 3, 2031", "on 03 May 2031"),
        ("at 3 pm", "at 3:00 pm", "at 03:00pm"),
        ("at 11:05 am", "at 11.05 am"),
        ("in twenty-five minutes", "in 25 minutes", "in 25 min"),
        ("with eleven guests", "with 11 guests"),
        ("with 12,000 guests", "with 12000 guests"),
    ],
)
def test_spellings_of_one_figure_have_the_same_fixed_words(spellings):
    for a, b in combinations((f"The fair opens {words}" for words in spellings), 2):
        assert canonical(a, LEXICON) == canonical(b, LEXICON)
        assert fixed(a) == fixed(b)


def test_lines_of_a_template_differ_in_their_fixed_words():
    lines = {tuple(fixed(f"The export wrote {number} rows.")) for number in range(2_000)}
    assert len(lines) == 2_000
