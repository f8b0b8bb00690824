"""Read a language's folder, and a user's additions to its word lists."""

import tomllib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from memgc_core.errors import UsageError

LANGUAGES = Path(__file__).with_name("languages")


class Unit(NamedTuple):
    name: str
    dimension: str
    size: float


class WordLists:
    """The lists as tables. The first entry for a word wins, and a user's are read first.

    A `.txt` file that has no reader of its own holds word classes, so a finder adds its words
    by adding a file. The `.toml` files hold tables and patterns, which users cannot extend.
    """

    def __init__(self, language: str = "en", extra_folder: str | None = None) -> None:
        self.classes: defaultdict[str, set[str]] = defaultdict(set)
        self.function_classes: set[str] = set()
        """The classes of `grammar.txt`, whose words are never inflected."""
        self.forms: dict[str, tuple[str, bool]] = {}
        """For an irregular form: its plain form, and whether it is a past tense."""
        self.spellings: dict[str, str] = {}
        self.synonyms: dict[str, str] = {}
        self.relations: dict[str, str] = {}
        self.choices: dict[str, str] = {}
        self.fields: dict[str, str] = {}
        self.poles: dict[str, tuple[str, bool]] = {}
        """For a word with an opposite: the first word of its line, and whether it opposes that."""
        self.cardinals: dict[str, int] = {}
        self.ordinals: dict[str, int] = {}
        self.units: dict[str, Unit] = {}
        self.kinds: defaultdict[str, set[str]] = defaultdict(set)
        self.exclusions: defaultdict[str, set[str]] = defaultdict(set)
        self.tables: dict[str, Any] = {}
        self.patterns: dict[str, str] = {}

        bundled = LANGUAGES / language
        for path in sorted(bundled.glob("*.toml")):
            tables = tomllib.loads(path.read_text("utf-8"))
            self.patterns |= tables.pop("patterns", {})
            self.tables |= tables
        files = sorted(bundled.glob("*.txt"))
        if extra_folder is not None:
            self._read_additions(Path(extra_folder).expanduser(), files)
        for path in files:
            _read_file(path, self._reader(path.name) or self._class_reader(path.name))

    def _read_additions(self, folder: Path, bundled: list[Path]) -> None:
        if not folder.is_dir():
            raise UsageError(f"The word list folder {folder} does not exist or is not a folder.")
        names = [path.name for path in bundled]
        known = set(self.tables["classes_without_effect"])
        for path in bundled:
            if not self._reader(path.name):
                _read_file(path, lambda line: known.add(_entry(line)[0]))

        def add_to_class(line: str) -> None:
            label, words = _entry(line.lower())
            if label not in known:
                raise ValueError(f"there is no class called '{label}'")
            self.classes[label].update(words)

        for path in sorted(folder.glob("[!.]*.txt")):
            if path.name not in names:
                raise UsageError(f"{path} is not a word list. The lists are {', '.join(names)}.")
            _read_file(path, self._reader(path.name) or add_to_class)

    def _reader(self, name: str) -> Callable[[str], None] | None:
        readers: dict[str, Callable[[str], None]] = {
            "alternatives.txt": lambda line: _add_labelled(line, self.choices),
            "antonyms.txt": self._add_antonyms,
            "exclusions.txt": lambda line: _add_members(line, self.exclusions),
            "fields.txt": lambda line: _add_labelled(line, self.fields),
            "forms.txt": self._add_forms,
            "kinds.txt": lambda line: _add_members(line, self.kinds),
            "numbers.txt": self._add_number,
            "relations.txt": self._add_relation,
            "spellings.txt": lambda line: _add_labelled(line, self.spellings),
            "synonyms.txt": self._add_synonyms,
            "units.txt": self._add_unit,
        }
        return readers.get(name)

    def _class_reader(self, name: str) -> Callable[[str], None]:
        def add(line: str) -> None:
            label, words = _entry(line.lower())
            self.classes[label].update(words)
            if name == "grammar.txt":
                self.function_classes.add(label)

        return add

    def _add_forms(self, line: str) -> None:
        lemma, words = _entry(line.lower())
        past, others = _sides(words)
        for word in past + others:
            self.forms.setdefault(word, (lemma, word in past))

    def _add_number(self, line: str) -> None:
        value, words = _entry(line.lower())
        if not value.isdecimal():
            raise ValueError("expected a whole number before the colon")
        cardinals, ordinals = _sides(words)
        self.cardinals |= dict.fromkeys(cardinals, int(value))
        self.ordinals |= dict.fromkeys(ordinals, int(value))

    def _add_unit(self, line: str) -> None:
        label, words = _entry(line)
        dimension, _, size = label.partition(" ")
        if not size.replace(".", "", 1).isdecimal():
            raise ValueError("expected 'dimension size: spellings'")
        for word in words:
            self.units.setdefault(word, Unit(words[0], dimension, float(size)))

    def _add_synonyms(self, line: str) -> None:
        if long := [word for word in _entry(line)[1] if word.count(" ") > 1]:
            raise ValueError(f"'{long[0]}' has more than two words")
        _add_labelled(line, self.synonyms)

    def _add_relation(self, line: str) -> None:
        if any(phrase.count(" ") != 1 for phrase in _entry(line)[1]):
            raise ValueError("expected phrases such as live_in")
        _add_labelled(line, self.relations)

    def _add_antonyms(self, line: str) -> None:
        near, far = _sides(line.lower().split())
        if not near or not far:
            raise ValueError("expected 'words / their opposites'")
        # A line that repeats a known word joins that word's line.
        axis, flipped = self.poles.get(near[0], (near[0], False))
        for word in near + far:
            self.poles.setdefault(word, (axis, flipped != (word in far)))


def _add_labelled(line: str, table: dict[str, str]) -> None:
    label, words = _entry(line.lower())
    for word in words:
        table.setdefault(word, label)


def _add_members(line: str, table: defaultdict[str, set[str]]) -> None:
    label, words = _entry(line.lower())
    table[label].update(words)


def _read_file(path: Path, add: Callable[[str], None]) -> None:
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read the word list {path} as UTF-8 text: {error}") from error
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            try:
                add(line)
            except ValueError as error:
                raise UsageError(f"{path}, line {number}: {error}.") from error


def _entry(line: str) -> tuple[str, list[str]]:
    """The label and words of `label: word other_word`. An underscore joins a phrase."""
    label, _, words = line.partition(":")
    if not label.strip() or not words.split():
        raise ValueError("expected 'label: words'")
    return label.strip(), [word.rstrip(",").replace("_", " ") for word in words.split()]


def _sides(words: list[str]) -> tuple[list[str], list[str]]:
    middle = words.index("/") if "/" in words else len(words)
    return words[:middle], words[middle + 1 :]
