"""Writing to a store that other programs write to as well."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from memgc_core.errors import StoreChangedError

T = TypeVar("T")

_ATTEMPTS = 8


def retrying(attempt: Callable[[], T]) -> T:
    """Start over whenever another program gets its write in first."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(StoreChangedError):
            return attempt()
    return attempt()
