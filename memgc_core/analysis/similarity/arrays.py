"""Array steps that the parts of the search share."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
U = TypeVar("U")

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Bounds are loosened by this much, so that rounding can add a candidate but never lose one.
MARGIN = 1e-6
# The work is bound by memory, so more threads than this gain little.
THREADS = min(os.cpu_count() or 1, 4)
# Elements in a block of work. Temporaries of this size stay in the processor's cache.
BLOCK = 1 << 18


def blocks(sizes: Ints) -> list[slice]:
    """Cut items into consecutive runs whose sizes add up to about `BLOCK`."""
    block_of = (np.cumsum(sizes, dtype=np.int64) - sizes) // BLOCK
    cuts = [*np.flatnonzero(starts_run(block_of)).tolist(), len(sizes)]
    return [slice(start, stop) for start, stop in pairwise(cuts)]


def in_threads(work: Callable[[T], U], items: Sequence[T]) -> list[U]:
    """`map` on several cores, for work that NumPy and SciPy do outside the interpreter lock."""
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items))


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`range(start, start + count)` for each start and count, end to end."""
    result: Ints = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    result += np.arange(len(result))
    return result


def starts_run(values: NDArray[Any]) -> Mask:
    """Whether each value differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def offsets_of(sizes: Ints) -> Ints:
    """Where each item starts when all are laid end to end, and then where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def mass_before(weights: Floats) -> Floats:
    """The sum of the squared weights before each position, and then of all."""
    mass = np.zeros(len(weights) + 1)
    np.cumsum(np.square(weights), out=mass[1:])
    return mass
