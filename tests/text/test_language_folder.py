import tomllib
from collections import Counter

from memgc_core.text.wordlists import LANGUAGES


def test_no_pattern_hides_one_of_the_same_name_in_another_file():
    files = (LANGUAGES / "en").glob("*.toml")
    names = Counter()
    for path in files:
        names.update(tomllib.loads(path.read_text("utf-8")).get("patterns", {}).keys())
    assert [name for name, count in names.items() if count > 1] == []
