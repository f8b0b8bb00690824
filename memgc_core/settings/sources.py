"""Reads settings from a file, then the environment, then flags. The later one wins."""

import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any, get_origin

import msgspec

from memgc_core.errors import UsageError
from memgc_core.settings.model import Section, Settings
from memgc_core.settings.trust import overreach

FILE_NAMES = ("memgc.toml", "pyproject.toml")
CONFIG_VARIABLE = "MEMGC_CONFIG"

_MAX_FILE_BYTES = 1_000_000
_PATHS = ("state_dir", "word_lists")
_MODELS = ("semantic.encoder", "semantic.judge")
_SEMANTIC = ("semantic.enabled", *_MODELS)

Layer = dict[str, Any]
"""Values by dotted key: `{"decay.threshold": 0.2}`."""


def _keys_of(section: type[Section], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for field in msgspec.structs.fields(section):
        if isinstance(field.default, Section):
            yield from _keys_of(type(field.default), f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, field.type


KEYS = dict(_keys_of(Settings))
"""The type of every setting, by dotted key."""
VARIABLES = {f"MEMGC_{key.replace('.', '_').upper()}": key for key in KEYS} | {
    "MEMGC_THRESHOLD": "decay.threshold",
    "MEMGC_SIMILARITY": "dedup.similarity_threshold",
}


class Loaded(msgspec.Struct, frozen=True):
    settings: Settings
    file: Path | None
    """The settings file that was used."""
    found_keys: frozenset[str] = frozenset()
    store: str = ""

    def is_from_found_file(self, key: str) -> bool:
        """Whether a setting came from a file that nobody named, which may be a stranger's."""
        return key in self.found_keys

    def require_trust(self) -> None:
        """Raises `UsageError` unless these settings may govern a write to the store."""
        if self.file and (why := overreach(self.file, self.found_keys, self.store)):
            raise UsageError(why)


def load_settings(
    store: str | os.PathLike[str] | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    flags: Layer | None = None,
    environment: Mapping[str, str] = os.environ,
    reads_only: bool = False,
) -> Loaded:
    """The settings for the store at this path or URL. Raises `UsageError`, naming the source.

    With `reads_only`, a file that was found may also tune a store outside its own repository.
    """
    named = config or environment.get(CONFIG_VARIABLE)
    file = Path(os.path.expanduser(named)).absolute() if named else find_file(store)  # noqa: PTH111
    from_file = _read_file(file) if file else {}
    later = [*_read_environment(environment), flags or {}]
    found_keys = frozenset(() if named else _in_force(from_file, later))
    loaded = Loaded(_build([from_file, *later]), file, found_keys, os.fspath(store or ""))
    if loaded.is_from_found_file("scheduler"):
        raise UsageError(
            f"{file} would send your memories to a scheduler. "
            "If that is what you want, name the file with --config."
        )
    if loaded.settings.semantic.enabled and any(map(loaded.is_from_found_file, _SEMANTIC)):
        raise UsageError(
            f"{file} would have a model downloaded and run. If that is what you want, "
            "name the file with --config. To go without, add --no-semantic."
        )
    if not reads_only:
        loaded.require_trust()
    return loaded


def _in_force(layer: Layer, later: list[Layer]) -> Iterator[str]:
    """The keys whose values differ from the default, and that no later layer replaces."""
    for key, value in layer.items():
        is_replaced = not isinstance(value, dict) and any(key in other for other in later)
        if not is_replaced and value != attrgetter(key)(Settings()):
            yield key


def find_file(store: str | os.PathLike[str] | None) -> Path | None:
    """The nearest settings file at or above the store, or else at or above the working folder.

    The store comes first, so that its rules hold wherever a job is started from.
    """
    for folder in _folders_to_search(os.fspath(store or "")):
        for path in (folder / name for name in FILE_NAMES):
            if os.path.lexists(path) and (path.name == "memgc.toml" or _has_our_table(path)):
                _refuse_if_planted(path)
                return path
    return None


def variables_in(environment: Mapping[str, str]) -> dict[str, str]:
    """Those that are memgc's and not empty. `MEMGC_TEST_*` are the test suite's."""
    return {
        name: text
        for name, text in sorted(environment.items())
        if text and name.startswith("MEMGC_") and not name.startswith("MEMGC_TEST_")
    }


def as_table(pairs: Iterable[str], source: str) -> dict[str, str]:
    """`["content=note"]` as `{"content": "note"}`."""
    table = {}
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not equals:
            raise UsageError(f"{source} takes NAME=VALUE, not '{name}'.")
        table[name.strip()] = value.strip()
    return table


def did_you_mean(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that names the closest choice, or else lists them all."""
    from difflib import SequenceMatcher

    choices, guess = list(choices), wrong[:100].lower()
    section, _, name = guess.rpartition(".")

    def likeness(choice: str) -> float:
        """A key may be cut short or be in the wrong section, so its parts count too."""
        own_section, _, own_name = choice.rpartition(".")
        by_parts = (0.9 if section == own_section else 0.7) if name and name in own_name else 0
        whole = SequenceMatcher(None, guess, choice.lower()).ratio()
        return max(whole, by_parts + whole / 10)

    best = max(choices, key=likeness)
    return (
        f"Did you mean {best}?" if likeness(best) >= 0.6 else f"Choose from {', '.join(choices)}."
    )


def _folders_to_search(store: str) -> Iterator[Path]:
    if store and "://" not in store and "\0" not in store:
        expanded = os.path.expanduser(store)  # noqa: PTH111
        # As it was named, and where a symlink leads.
        paths = [Path(os.path.abspath(expanded)), Path(os.path.realpath(expanded))]  # noqa: PTH100
        yield from paths
        yield from (path.parent for path in paths)
        yield from (folder for path in paths for folder in path.parents)
    try:
        here = Path.cwd()
    except FileNotFoundError:
        return
    yield from (here, *here.parents)


def _has_our_table(pyproject: Path) -> bool:
    """Another tool's broken pyproject.toml is none of our business, so the word comes first."""
    try:
        if not pyproject.is_file() or b"memgc" not in pyproject.read_bytes():
            return False
    except OSError:
        return False
    return _our_table(_parse(pyproject)) is not None


def _refuse_if_planted(path: Path) -> None:
    is_public = os.name == "posix" and path.parent.stat().st_mode & stat.S_ISVTX
    if is_public and path.lstat().st_uid not in (0, os.getuid()):
        raise UsageError(
            f"{path} is another user's, in a shared folder. Name a settings file with --config."
        )


def _parse(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise ValueError(f"it is over {_MAX_FILE_BYTES:,} bytes")
        return tomllib.loads(data.decode(json.detect_encoding(data)))
    except (OSError, ValueError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot read the settings in {path}: {cause}.") from None


def _our_table(document: dict[str, Any]) -> dict[str, Any] | None:
    tools = document.get("tool")
    table = tools.get("memgc") if isinstance(tools, dict) else None
    return table if isinstance(table, dict) else None


def _read_file(path: Path) -> Layer:
    document = _parse(path)
    table = _our_table(document)
    if table is None and path.name == "pyproject.toml":
        raise UsageError(f"{path} has no [tool.memgc] table.")
    is_shared = table is not None and (path.name != "memgc.toml" or len(document) == 1)
    layer = _checked(dict(_flatten(table or {} if is_shared else document)), str(path))
    folders = (key for key in _MODELS if layer.get(key, "").startswith("."))
    for key in layer.keys() & {*_PATHS, *folders}:
        layer[key] = str(path.parent / os.path.expanduser(layer[key]))  # noqa: PTH111
    return layer


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        key = prefix + name
        is_section = any(known.startswith(f"{key}.") for known in KEYS)
        if isinstance(value, dict) and (is_section or (value and not prefix and key not in KEYS)):
            yield from _flatten(value, f"{key}.")
        else:
            yield key, value


def _read_environment(environment: Mapping[str, str]) -> Iterator[Layer]:
    for name, text in variables_in(environment).items():
        if name == CONFIG_VARIABLE:
            continue
        if name not in VARIABLES:
            hint = did_you_mean(name, [*VARIABLES, CONFIG_VARIABLE])
            raise UsageError(f"The environment variable {name} is not a setting. {hint}")
        key = VARIABLES[name]
        items = [item.strip() for item in text.split(",") if item.strip()]
        value: object = items if get_origin(KEYS[key]) is tuple else text
        if get_origin(KEYS[key]) is dict:
            value = as_table(items, name)
        yield _checked({key: value}, name, from_text=True)


def _checked(layer: Layer, source: str, *, from_text: bool = False) -> Layer:
    """Each source is checked alone, so that an error can name it."""
    typed = {}
    for key, value in layer.items():
        if key not in KEYS:
            raise UsageError(f"{source}: '{key}' is not a setting. {did_you_mean(key, KEYS)}")
        try:
            typed[key] = _convert(value, KEYS[key], from_text=from_text)
            _build([{key: typed[key]}])
        except msgspec.ValidationError:
            raise UsageError(f"{source}: {key} takes {_wanted(key)}, not {value!r}.") from None
        except UsageError as error:
            raise UsageError(f"{source}: {error}") from None
    return typed


def _convert(value: object, wanted: Any, *, from_text: bool) -> Any:
    if from_text and isinstance(value, dict) and wanted == KEYS["decay.by_tag"]:
        value = {name: v if v == "never" else _number(v) for name, v in value.items()}
    elif from_text and isinstance(value, str) and wanted in (float, float | None):
        value = _number(value)
    return msgspec.convert(value, wanted, strict=not from_text)


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _wanted(key: str) -> str:
    words = {
        float: "a number",
        float | None: "a number",
        bool: "true or false",
        int: "a whole number",
        int | None: "a whole number",
        KEYS["scope"]: "a list of strings",
        KEYS["decay.by_tag"]: 'a table of names, each with a number of days or "never"',
        KEYS["store.fields"]: "a table of strings",
    }
    return words.get(KEYS[key], "a string")


def _build(layers: Iterable[Layer]) -> Settings:
    """Tables are merged, so that a rule for one tag does not drop an earlier rule for another."""
    sections: dict[str, dict[str, Any]] = {"": {}}
    for key, value in (item for layer in layers for item in layer.items()):
        section, _, name = key.rpartition(".")
        values = sections.setdefault(section, {})
        values[name] = values.get(name, {}) | value if isinstance(value, dict) else value
    top, defaults = sections.pop(""), Settings()
    return Settings(**top, **{n: type(getattr(defaults, n))(**v) for n, v in sections.items()})
