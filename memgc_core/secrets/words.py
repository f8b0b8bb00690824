"""The language's words around secrets, read without the lexicon, which masking cannot wait for."""

import tomllib
from functools import cache
from importlib.resources import files


def pattern(name: str) -> str:
    return _table()[name].replace("\n", "")


def words(name: str) -> frozenset[str]:
    return frozenset(_table()[name].split())


@cache
def _table() -> dict[str, str]:
    source = files("memgc_core.text").joinpath("languages", "en", "secrets.toml")
    table: dict[str, str] = tomllib.loads(source.read_text("utf-8"))["secrets"]
    return table
