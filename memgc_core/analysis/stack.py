"""Keeps a scan's speed from depending on how deep its caller's stack is.

CPython keeps frames in 16 KB chunks. In 3.11 and 3.12, each call that crosses into the next maps
and unmaps it (python/cpython#142183). At an unlucky depth, a small scan takes 50% longer. A frame
of half a megabyte gets a chunk twice its size, which has room for all that it calls.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def with_room(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return function(*args, **kwargs)


with_room.__code__ = with_room.__code__.replace(co_stacksize=1 << 16)
