"""Finding the right store for a path or URL, among those installed."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from memgc_core.errors import MemgcError, StoreError, UsageError
from memgc_core.secrets.addresses import without_password, without_secrets_of
from memgc_core.settings import StoreConfig
from memgc_core.stores.base import Store

GROUP = "memgc.stores"

# JSON is asked first so that the commonest store loads no other. Any SQL database is a store of
# tables, and a database's folder may well hold a Markdown file, so those two are asked last.
_DETECTION_ORDER = {"mcp": -2, "json": -1, "table": 1, "markdown": 2}


def open_store(location: str, config: StoreConfig = StoreConfig()) -> Store:  # noqa: B008
    """Open a path or URL as `config.kind`, or else as the first kind that recognises it.

    Raises `UsageError` for a kind that is not installed, and otherwise `StoreError`.
    """
    if location.startswith("~"):
        location = _expand_home(location)
    kind = config.kind or detect_kind(location, config)
    if kind is None:
        raise StoreError(_explain_unknown(location))
    if kind not in _installed():
        raise UsageError(f"There is no store kind {kind!r}. Installed: {', '.join(kinds())}.")
    try:
        return _open(_installed()[kind].load(), location, config)
    except MemgcError:
        raise
    except Exception as error:
        # Another package's message may quote the URL, so neither it nor its traceback goes as is.
        shown = without_password(location)
        cause = without_secrets_of(location, f"{type(error).__name__}: {error}")
        raise StoreError(f"The {kind} store could not open {shown}: {cause}") from None


def kinds() -> list[str]:
    """The names of the installed stores. Imports none of them."""
    return sorted(_installed())


def detect_kind(location: str, config: StoreConfig) -> str | None:
    """The first installed kind that recognises the location."""
    return next((kind for kind, answer in _ask_each(location, config) if answer is True), None)


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=GROUP)}


def _ask_each(location: str, config: StoreConfig) -> Iterator[tuple[str, bool | Exception]]:
    for kind in sorted(kinds(), key=lambda name: _DETECTION_ORDER.get(name, 0)):
        try:
            detect = getattr(_installed()[kind].load(), "detect", None)
            answer: bool | Exception = bool(detect and detect(location, config))
        except Exception as error:  # One broken plugin must not take the other stores with it.
            answer = error
        yield kind, answer


def _open(plugin: Any, location: str, config: StoreConfig) -> Store:
    if isinstance(plugin, type) and issubclass(plugin, Store):
        return plugin.open(location, config)
    from memgc_core.stores.adapter import as_store

    return as_store(plugin(location))


def _expand_home(location: str) -> str:
    try:
        return str(Path(location).expanduser())
    except RuntimeError:  # No such user: the tilde is part of the name.
        return location


def _explain_unknown(location: str) -> str:
    shown = without_password(location)
    if "://" not in location:
        try:
            Path(location).stat()
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return f"{shown} does not exist."
        except OSError as error:
            return f"Cannot read {shown}: {error.strerror}."
    broken = [
        f" The {kind} store failed: {without_secrets_of(location, str(answer))}"
        for kind, answer in _ask_each(location, StoreConfig())
        if isinstance(answer, Exception)
    ]
    inside = f"`memgc stores {shown}` lists those in it. " if Path(shown).is_dir() else ""
    return (
        f"{shown} is not a memory store that memgc recognises. {inside}"
        f"Name its kind with --kind: {', '.join(kinds())}.{''.join(broken)}"
    )
