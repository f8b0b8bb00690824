import subprocess
import sys

import pytest

from memgc_core.errors import UsageError
from memgc_core.text.highlight import differences
from memgc_core.text.lexicon import load_lexicon
from tests.text.helpers import conflicts_in


@pytest.mark.parametrize(
    ("word", "terms"),
    [
        ("(Tea),", ("tea",)),
        ("The", ()),
        ("don't", ("do", "not")),
        ("C++.", ("c++",)),
        ("C#", ("c#",)),
        ("-40", ("-40",)),
        ("20.4.", ("20.4",)),
        ("src/app.py", ("src/app.py",)),
        ("倉庫の鍵。", ("倉庫", "庫の", "の鍵")),
        ("🐢🚲", ("🐢", "🚲")),
        ("Счета", ("счета",)),
    ],
)
def test_terms(word, terms):
    assert load_lexicon().terms(word) == terms


@pytest.mark.parametrize(
    ("name", "line", "older", "newer"),
    [
        ("antonyms.txt", "glazed / matte", "The bowl is glazed", "The bowl is matte"),
        (
            "alternatives.txt",
            "clay: stoneware, porcelain",
            "The bowl is stoneware",
            "The bowl is porcelain",
        ),
        ("relations.txt", "berth: moored_at", "Tern is moored at Hull", "Tern is moored at Leith"),
        ("kinds.txt", "pet: axolotl", "I have no pets", "I have an axolotl"),
        ("grammar.txt", "negation: nej", "Ivo fiskar lax", "Ivo fiskar nej lax"),
    ],
)
def test_a_folder_extends_the_bundled_lists(tmp_path, name, line, older, newer):
    (tmp_path / name).write_bytes(f"\ufeff# mine\r\n\r\n{line}\r\n".encode())
    lexicon = load_lexicon(str(tmp_path))
    assert not conflicts_in([older, newer])
    assert conflicts_in([older, newer], lexicon=lexicon)
    assert conflicts_in(["The wiki is public", "The wiki is private"], lexicon=lexicon)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("antonyms.txt", b"# mine\nglazed matte", r"antonyms.txt, line 2: expected 'words / their"),
        ("verbs.txt", b"wobbly: fire", "line 1: there is no class called 'wobbly'"),
        ("synonyms.txt", b"kiln oven", "line 1: expected 'label: words'"),
        ("units.txt", b"length: furlong", "line 1: expected 'dimension size"),
        ("antonym.txt", b"a / b", "is not a word list. The lists are alternatives.txt"),
        ("kinds.txt", "pet: kätzchen".encode("utf-16"), "as UTF-8 text"),
    ],
)
def test_a_bad_list_is_refused_with_its_place(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=message):
        load_lexicon(str(tmp_path))


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        load_lexicon(str(tmp_path / "absent"))


def test_highlighting_loads_no_numpy():
    code = "import sys, memgc_core.text.highlight; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def marked(a, b):
    spans = differences(a, b, load_lexicon())
    return tuple([text[i:j] for i, j in found] for text, found in zip((a, b), spans, strict=True))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Ivo lives in Graz.", "Ivo lives in San Jose", (["Graz"], ["San Jose"])),
        ("Ivo is ready", "Ivo is not ready", ([], ["not"])),
        ("The user has two cats.", "user has 2 cats", ([], [])),
        ("Ivo can't swim", "Ivo cannot swim", ([], [])),
        ("周一要备份", "周一不要备份", ([], ["不"])),
        ("", "(new)", ([], ["new"])),
    ],
)
def test_differences_are_the_words_that_differ(a, b, expected):
    assert marked(a, b) == expected


def test_differences_in_long_texts():
    words = [f"w{n % 997}x{n % 13}" for n in range(5_000)]
    changed = [*words[:5], "early", *words[6:4_990], "late", *words[4_991:]]
    assert marked(" ".join(words), " ".join(changed))[1] == ["early", "late"]
