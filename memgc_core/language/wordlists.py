"""Read the bundled word lists, and a user's additions to them."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from memgc_core.errors import UsageError
from memgc_core.language import tokens
from memgc_core.language.tokens import Unit

_BUNDLED = Path(__file__).with_name("words")
# Classes that are looked up by name, and so need no trait.
_PLAIN_CLASSES = (
    *("filler", "opener", "compound", "pointer", "period"),
    *("abbreviation", "international", "datable", "asking"),
)
_VERB_TRAITS = tokens.LIGHT | tokens.INTENT | tokens.ENDING | tokens.CHANGE


class WordLists:
    """The lists as tables. The first entry for a word wins, and a user's are read first."""

    def __init__(self, extra_folder: str | None = None) -> None:
        self.grammar: dict[str, int] = {}
        self.lemmas: dict[str, int] = {}
        self.classes: dict[str, set[str]] = {name: set() for name in _PLAIN_CLASSES}
        self.forms: dict[str, tuple[str, int]] = {}
        self.spellings: dict[str, str] = {}
        self.numbers: dict[str, str] = {}
        self.units: dict[str, Unit] = {}
        self.synonyms: dict[str, str] = {}
        self.phrases: dict[tuple[str, str], tuple[str, int]] = {}
        self.poles: dict[str, tuple[str, bool]] = {}
        self.choices: dict[str, str] = {}
        self.fields: dict[str, str] = {}
        self.kinds: defaultdict[str, list[str]] = defaultdict(list)
        self.exclusions: defaultdict[str, list[str]] = defaultdict(list)
        if extra_folder is not None:
            self._read_folder(Path(extra_folder).expanduser())
        self._read_folder(_BUNDLED)

    def _read_folder(self, folder: Path) -> None:
        readers: dict[str, Callable[[str], None]] = {
            "alternatives.txt": lambda line: self._add_labelled(line, self.choices),
            "antonyms.txt": self._add_antonyms,
            "exclusions.txt": lambda line: self._add_members(line, self.exclusions),
            "fields.txt": lambda line: self._add_labelled(line, self.fields),
            "forms.txt": self._add_forms,
            "grammar.txt": lambda line: self._add_class(line, self.grammar),
            "kinds.txt": lambda line: self._add_members(line, self.kinds),
            "nouns.txt": lambda line: self._add_class(line, self.lemmas),
            "numbers.txt": self._add_number,
            "relations.txt": self._add_relation,
            "spellings.txt": self._add_spellings,
            "synonyms.txt": self._add_synonyms,
            "units.txt": self._add_unit,
            "verbs.txt": lambda line: self._add_class(line, self.lemmas),
        }
        if not folder.is_dir():
            raise UsageError(f"The word list folder {folder} does not exist or is not a folder.")
        for path in sorted(folder.glob("[!.]*.txt")):
            if path.name not in readers:
                raise UsageError(f"{path} is not a word list. The lists are {', '.join(readers)}.")
            _read_file(path, readers[path.name])

    def _add_class(self, line: str, table: dict[str, int]) -> None:
        label, words = _entry(line.lower())
        if label in self.classes:
            self.classes[label].update(words)
            return
        trait = getattr(tokens, label.upper(), 0)
        if trait < tokens.ARTICLE or trait.bit_count() != 1:
            raise ValueError(f"there is no class called '{label}'")
        if trait & _VERB_TRAITS:
            trait |= tokens.VERB
        if trait == tokens.CATEGORY:
            trait |= tokens.ATTRIBUTE
        for word in words:
            table[word] = table.get(word, 0) | trait

    def _add_forms(self, line: str) -> None:
        lemma, words = _entry(line.lower())
        past, others = _sides(words)
        for word in past:
            self.forms.setdefault(word, (lemma, tokens.PAST | tokens.VERB))
        for word in others:
            ending = tokens.ENDS_IN_ING if word.endswith("ing") else tokens.ENDS_IN_S
            self.forms.setdefault(word, (lemma, ending))

    def _add_spellings(self, line: str) -> None:
        spelling, words = _entry(line.lower())
        for word in words:
            self.spellings.setdefault(word, spelling)

    def _add_number(self, line: str) -> None:
        value, words = _entry(line.lower())
        if not value.isdecimal():
            raise ValueError("expected a whole number before the colon")
        cardinals, ordinals = _sides(words)
        self.numbers |= dict.fromkeys(cardinals, value) | dict.fromkeys(ordinals, f"{value}th")

    def _add_unit(self, line: str) -> None:
        label, words = _entry(line)
        dimension, _, size = label.partition(" ")
        if not size.replace(".", "", 1).isdecimal():
            raise ValueError("expected 'dimension size: spellings'")
        for word in words:
            self.units.setdefault(word, Unit(words[0], dimension, float(size)))

    def _add_synonyms(self, line: str, traits: int = 0) -> None:
        head, words = _entry(line.lower())
        self.lemmas.setdefault(head, 0)
        for word in words:
            first, *rest = word.split("_")
            if len(rest) > 1:
                raise ValueError(f"'{word}' has more than two words")
            if rest:
                self.phrases.setdefault((first, rest[0]), (head, traits))
            else:
                self.synonyms.setdefault(word, head)
            self.lemmas.setdefault(first, 0)

    def _add_relation(self, line: str) -> None:
        attribute, phrases = _entry(line.lower())
        if not all("_" in phrase for phrase in phrases):
            raise ValueError("expected phrases such as live_in")
        self._add_synonyms(line, tokens.RELATION | tokens.VERB)
        self.lemmas[attribute] |= tokens.ATTRIBUTE

    def _add_antonyms(self, line: str) -> None:
        near, far = _sides(line.lower().split())
        if not near or not far:
            raise ValueError("expected 'words / their opposites'")
        # A line that repeats a known word joins that word's line.
        axis, flipped = self.poles.get(near[0], (near[0], False))
        for word in near + far:
            self.poles.setdefault(word, (axis, flipped != (word in far)))
            self.lemmas.setdefault(word, 0)

    def _add_labelled(self, line: str, table: dict[str, str]) -> None:
        label, words = _entry(line.lower())
        for word in words:
            table.setdefault(word, label)
            self.lemmas.setdefault(word, 0)

    def _add_members(self, line: str, table: defaultdict[str, list[str]]) -> None:
        label, words = _entry(line.lower())
        table[label] += words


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
    label, _, words = line.partition(":")
    if not label.strip() or not words.split():
        raise ValueError("expected 'label: words'")
    return label.strip(), [word if "_," in word else word.rstrip(",") for word in words.split()]


def _sides(words: list[str]) -> tuple[list[str], list[str]]:
    near, _, far = " ".join(words).partition("/")
    return near.split(), far.split()
