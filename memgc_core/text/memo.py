"""Caches for what a large scan asks millions of times.

The collector is paused during a scan, so none of them may put its owner in a cycle.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from types import MethodType
from typing import Any, Generic, ParamSpec, Self, TypeVar, cast, overload
from weakref import proxy

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
P = ParamSpec("P")


class _Memo(dict[K, V]):
    def __init__(self, compute: Callable[[K], V], most: int) -> None:
        self._compute, self._most = compute, most

    def __missing__(self, key: K) -> V:
        if len(self) >= self._most:
            self.clear()
        value = self[key] = self._compute(key)
        return value


def memoised(compute: Callable[[K], V], most: int = 1 << 18) -> Callable[[K], V]:
    """A bounded cache whose hit is one dict lookup. `lru_cache` also reorders a list for each."""
    return _Memo(compute, most).__getitem__


def cached_method(method: Callable[P, V], most: int | None = None) -> Callable[P, V]:
    """A cache for the method's own object to keep. It works only while that object lives."""
    assert isinstance(method, MethodType)
    unowned = partial(method.__func__, proxy(method.__self__))
    return cast(Callable[P, V], lru_cache(most)(unowned))


class lazy(Generic[V]):  # noqa: N801 It is used as a decorator.
    """`cached_property` without the lock that makes Python 3.11's three times as slow."""

    def __init__(self, compute: Callable[[Any], V]) -> None:
        self._compute, self._name = compute, compute.__name__

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> V: ...
    def __get__(self, instance: object, owner: type) -> Self | V:
        if instance is None:
            return self
        value = self._compute(instance)
        setattr(instance, self._name, value)
        return value


shared: Callable[[frozenset[str]], frozenset[str]] = memoised(frozenset)
"""One object for equal sets. Even an empty one takes 216 bytes, and most words have the same."""
