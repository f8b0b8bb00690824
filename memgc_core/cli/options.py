"""The options that name a store and its settings, shared by every command and by the TUI."""

import inspect
import os
import shlex
from collections.abc import Callable
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, fields
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from memgc_core.display import visible
from memgc_core.errors import UsageError
from memgc_core.secrets.addresses import without_password
from memgc_core.settings.sources import Loaded, as_table, load_settings, variables_in

if TYPE_CHECKING:
    from memgc_core.engine import MemGC

DEFAULT_STORE = "memories.json"

_STORE, _ANALYSIS = "Store", "Analysis"


def _option(panel: str, metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel)


@dataclass(frozen=True)
class Options:
    """Each field is a command-line parameter: see `with_options`."""

    store: Annotated[
        str | None,
        typer.Argument(metavar="STORE", help="The store: a file, a folder or a URL."),
    ] = None
    file: Annotated[
        str | None, _option(_STORE, "STORE", "The store, as an option.", "--file", "-f")
    ] = None
    scope: Annotated[
        list[str] | None, _option(_STORE, "SCOPE", "Only this scope: user_id=dana, or dana.")
    ] = None
    kind: Annotated[
        str | None, _option(_STORE, "NAME", "The kind of store, in place of detection.")
    ] = None
    collection: Annotated[
        str | None, _option(_STORE, "NAME", "The collection, table or JSON key to read.")
    ] = None
    field: Annotated[
        list[str] | None, _option(_STORE, "A=NAME", "The store's name for a field: content=note.")
    ] = None
    config: Annotated[
        str | None, _option(_STORE, "PATH", "The settings file, in place of the nearest.")
    ] = None
    state_dir: Annotated[
        str | None, _option(_STORE, "PATH", "Where the journal and decisions are kept.")
    ] = None
    threshold: Annotated[
        float | None, _option(_ANALYSIS, "0..1", "Expire below this survival (default 0.1).")
    ] = None
    similarity: Annotated[
        float | None, _option(_ANALYSIS, "0..1", "Duplicates from this cosine (default 0.85).")
    ] = None
    semantic: Annotated[
        bool | None,
        _option(_ANALYSIS, "", "Also ask two small local models for reworded memories."),
    ] = None
    now: Annotated[
        str | None, _option(_ANALYSIS, "TIME", "Use this clock: ISO 8601 or Unix ms.")
    ] = None
    jobs: Annotated[
        int | None, _option(_ANALYSIS, "N", "Most processes for a scan (default: all cores).")
    ] = None
    scheduler: Annotated[
        str | None, _option(_ANALYSIS, "ADDRESS", "Analyse on this Dask scheduler.")
    ] = None

    @property
    def named(self) -> str | None:
        """The store that the user named, either way."""
        if None not in (self.store, self.file) and self.store != self.file:
            raise UsageError(f"Name one store, not both {self.store} and --file {self.file}.")
        return self.file if self.store is None else self.store

    @property
    def location(self) -> str:
        named = self.named
        if named is None and Path(DEFAULT_STORE).exists():
            return DEFAULT_STORE
        if not named:  # An unset shell variable must not stand for some other store.
            raise UsageError("Name a store: a file, a folder or a URL. `memgc stores` lists some.")
        return named

    @property
    def shown_location(self) -> str:
        return _without_password(self.location)

    @cached_property
    def loaded(self) -> Loaded:
        """The settings for this store, and the file that they came from."""
        flags = {
            "decay.threshold": self.threshold,
            "dedup.similarity_threshold": self.similarity,
            "semantic.enabled": self.semantic,
            "store.kind": self.kind,
            "store.collection": self.collection,
            "store.fields": as_table(self.field, "--field") if self.field else None,
            "scope": tuple(self.scope) if self.scope else None,
            "state_dir": self.state_dir,
            "jobs": self.jobs,
            "scheduler": self.scheduler,
        }
        given = {key: value for key, value in flags.items() if value is not None}
        if "" in (self.state_dir, self.config, *(self.scope or ())):
            raise UsageError("--state-dir, --config and --scope cannot be empty.")
        store = self.named or (DEFAULT_STORE if Path(DEFAULT_STORE).exists() else None)
        return load_settings(store, config=self.config, flags=given, reads_only=True)

    def open(self, *, reads_only: bool = False) -> "MemGC":
        from memgc_core.engine import MemGC

        with ExitStack() as unless_trusted:
            gc = MemGC.open(self.location, self.loaded.settings, now=self.now)
            unless_trusted.enter_context(gc)
            if not reads_only:
                self.loaded.require_trust()
            unless_trusted.pop_all()
        return gc

    def command(self, start: str, *rest: str, scans: bool = True) -> str:
        """A line to paste into a shell: `start`, this store, `rest`, then the user's options.

        Options of the analysis are carried only if the command `scans`. A password never is.
        """
        store = self.shown_location
        words = [*start.split(), f"./{store}" if store.startswith("-") else store, *rest]
        for option in fields(self)[2:]:
            value = getattr(self, option.name)
            if value is None or (not scans and _is_of_analysis(option.type)):
                continue
            if isinstance(value, bool):
                words.append(f"--{'' if value else 'no-'}{option.name}")
            else:
                for item in map(str, value if isinstance(value, list) else [value]):
                    words += [f"--{option.name.replace('_', '-')}", _without_password(item)]
        # One that was set for this run alone, such as MEMGC_SCOPE, must hold for the next too.
        variables = variables_in(os.environ).items()
        setting = [f"{name}={_quoted(_without_password(text))}" for name, text in variables]
        return " ".join([*setting, *map(_quoted, words)])

    def command_on(self, start: str, id: str) -> str:
        """The line for a command that takes an id, which may look like an option."""
        if id.startswith("-"):
            return f"{self.command(start, scans=False)} -- {_quoted(id)}"
        return self.command(start, id, scans=False)


def with_options(
    command: Callable[..., None], *, scans: bool = True, words: bool = False
) -> Callable[..., None]:
    """Turn `command(options: Options, ...)` into a function whose parameters Typer can read.

    Unless it `scans`, the options of the analysis are accepted but left out of its help.
    With `words`, its second parameter is a list of the arguments that follow STORE.
    """
    own = list(inspect.signature(command).parameters.values())[1:]
    shared = [
        inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=option.type if scans else _hidden_if_of_analysis(option.type),
        )
        for option in fields(Options)
    ]

    @wraps(command)
    def run(**values: Any) -> None:
        options = {parameter.name: values.pop(parameter.name) for parameter in shared}
        if words:
            following = list(values[own[0].name] or [])
            if options["file"] is not None and options["store"] is not None:
                # With --file, what was parsed as STORE is the first of the other arguments.
                following.insert(0, options.pop("store"))
            values[own[0].name] = following
        command(Options(**options), **values)

    parameters = [shared[0], *(p.replace(kind=p.KEYWORD_ONLY) for p in own), *shared[1:]]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _is_of_analysis(annotation: Any) -> bool:
    return bool(get_args(annotation)[1].rich_help_panel == _ANALYSIS)


def _hidden_if_of_analysis(annotation: Any) -> Any:
    if not _is_of_analysis(annotation):
        return annotation
    value_type, option = get_args(annotation)
    option = copy(option)
    option.hidden = True
    return Annotated[value_type, option]


def _without_password(word: str) -> str:
    return word if os.path.lexists(word) else without_password(word)


def _quoted(word: str) -> str:
    """Control characters are spelt in the shell's own escapes, which are safe to print."""
    if word.isprintable() and visible(word) == word:
        return shlex.quote(word)
    data = word.encode("utf-8", "surrogateescape")
    plain = set(range(32, 127)) - set(b"'\\")
    return "$'" + "".join(chr(b) if b in plain else f"\\x{b:02x}" for b in data) + "'"
