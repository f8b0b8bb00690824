"""A table as its database describes it, and its keys as text."""

from collections.abc import Sequence
from enum import Enum, auto
from urllib.parse import unquote

import msgspec

from memgc_core.stores.databases.rows import join_id


class Kind(Enum):
    PLAIN = auto()
    JSON = auto()
    """Read and written as JSON text."""
    BULK = auto()
    """Bytes or a list of numbers, which its name may show to be a vector."""
    VECTOR = auto()


class Column(msgspec.Struct, frozen=True):
    kind: Kind
    type: str = ""
    """In the database's own words."""
    is_generated: bool = False


class Table(msgspec.Struct, frozen=True):
    name: str
    """As `--collection` names it: with its schema, if that is not on the search path."""
    columns: dict[str, Column]
    key: tuple[str, ...]
    """The columns that tell its rows apart. The database's own row number may be one."""
    sql: str = ""
    """Its name, quoted for a statement."""


def key_text(values: Sequence[object]) -> str:
    """One text for the values of a key. Any characters may be in them."""
    first, *rest = values
    text = first.hex() if isinstance(first, bytes) else str(first)
    return join_id(text, key_text(rest)) if rest else text


def key_parts(keys: Sequence[str], width: int) -> list[tuple[str, ...]]:
    """The values of each key, as text. Keys with too few parts are left out."""
    split = (key.split("/", width - 1) for key in keys)
    return [(*map(unquote, parts[:-1]), parts[-1]) for parts in split if len(parts) == width]
