"""A cache for work on words, which is asked for millions of times in a large scan."""

from collections.abc import Callable, Hashable
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_MOST_ENTRIES = 1 << 18


class _Memo(dict[K, V]):
    def __init__(self, compute: Callable[[K], V]) -> None:
        self._compute = compute

    def __missing__(self, key: K) -> V:
        if len(self) >= _MOST_ENTRIES:
            self.clear()
        value = self[key] = self._compute(key)
        return value


def memoised(compute: Callable[[K], V]) -> Callable[[K], V]:
    """A bounded cache whose hit is one dict lookup. `lru_cache` also reorders a list for each."""
    return _Memo(compute).__getitem__
