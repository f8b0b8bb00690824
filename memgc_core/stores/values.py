"""The values that an adapter's records hold, to the journal and back with their types intact."""

from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from importlib import import_module
from typing import Any
from uuid import UUID

_PLAIN = (type(None), bool, float, str, bytes)
_FROM_TEXT: dict[type, Callable[[str], Any]] = {
    int: int,
    Decimal: Decimal,
    UUID: UUID,
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
    time: time.fromisoformat,
}
_COLLECTIONS = (list, tuple, set, frozenset, dict)
_TYPE_NAMED: dict[str, type] = {kind.__name__: kind for kind in (*_FROM_TEXT, *_COLLECTIONS)}


def tagged(value: Any) -> Any:
    """A form that MessagePack can hold. Raises `TypeError` for what would not come back whole."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind in _FROM_TEXT:
        return [kind.__name__, str(value)]
    if kind in _COLLECTIONS:
        return [kind.__name__, list(map(tagged, value.items() if kind is dict else value))]
    if kind.__module__ == "numpy":
        return ["numpy", [str(value.dtype), tagged(value.tolist())]]
    raise TypeError(f"it holds a {kind.__name__}")


def untagged(form: Any) -> Any:
    if not isinstance(form, list):
        return form
    name, body = form
    if name == "numpy":
        return import_module("numpy").array(untagged(body[1]), dtype=body[0])[()]
    kind = _TYPE_NAMED[name]
    return _FROM_TEXT[kind](body) if kind in _FROM_TEXT else kind(map(untagged, body))
