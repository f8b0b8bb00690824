"""Stable hashes, and the groups of items that share one."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Pairs = tuple[Positions, Positions]

# Every two members of a group are compared up to this size. A word in more clauses is not rare.
SMALL_GROUP = 12
_PAIRS_PER_BATCH = 1 << 16


def mix(values: NDArray[np.integer]) -> Hashes:
    """Spread integers over 64 bits, so that sums of them rarely collide (SplitMix64)."""
    mixed: Hashes = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> shift
        mixed *= np.uint64(factor)
    mixed ^= mixed >> 31
    return mixed


def hashes(words: Iterable[str]) -> Hashes:
    """The same in every process and every corpus, unlike `hash` and word ids."""
    return mix(np.array([crc32(word.encode("utf-8", "replace")) for word in words], np.uint64))


def running_sum(values: Hashes) -> Hashes:
    """`result[j] - result[i]` is the sum of `values[i:j]`."""
    sums = np.zeros(len(values) + 1, np.uint64)
    np.cumsum(values, out=sums[1:])
    return sums


def joined(batches: Iterable[Pairs]) -> Pairs:
    nothing = np.empty(0, np.int64)
    left, right = zip((nothing, nothing), *batches, strict=True)
    return np.concatenate(left), np.concatenate(right)


def distinct(left: Positions, right: Positions, scopes: NDArray[np.int32]) -> Pairs:
    """Each pair of two items once, the lower first. A hash may collide, so scopes are checked."""
    wanted = (left != right) & (scopes[left] == scopes[right])
    codes = np.sort((np.minimum(left, right) << 32 | np.maximum(left, right))[wanted])
    codes = codes[firsts(codes)]
    return codes >> 32, codes & 0xFFFFFFFF


def firsts(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Where each run of equal values starts."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def with_leaders(items: Positions, keys: Hashes, rank: Positions) -> Pairs:
    """Pair each item with the one of highest rank among those that have its key."""
    order = np.lexsort((-rank, keys))
    items, starts = items[order], firsts(keys[order])
    return items, items[starts][np.cumsum(starts) - 1]


class Groups:
    """Items that share a key and a scope. Key and item share one integer, which sorts fastest."""

    def __init__(self, keys: Hashes, items: Positions, salts: Hashes) -> None:
        """`salts` has the hash of the scope of every possible item."""
        self._item_bits = np.uint64((1 << len(salts).bit_length()) - 1)
        packed = salts.take(items)
        packed += keys
        packed &= ~self._item_bits
        packed |= items.view(np.uint64)
        packed.sort()
        self._packed = packed[firsts(packed)]

    @cached_property
    def _spans(self) -> tuple[Positions, Positions]:
        """The start and size of each group of two or more."""
        same = np.zeros(len(self._packed) + 1, np.bool_)
        np.less_equal(self._packed[1:] ^ self._packed[:-1], self._item_bits, out=same[1:-1])
        edges = np.flatnonzero(same[1:] != same[:-1])
        return edges[::2], edges[1::2] - edges[::2] + 1

    def _items(self, at: Positions | slice) -> Positions:
        return (self._packed[at] & self._item_bits).view(np.int64)

    def members(self, at_least: int = 2) -> tuple[Positions, Positions]:
        """The items of every group of that size, ascending, and the number of each one's group."""
        starts, sizes = self._spans
        starts, sizes = starts[sizes >= at_least], sizes[sizes >= at_least]
        groups = np.repeat(np.arange(len(sizes)), sizes)
        at = (starts - np.cumsum(sizes) + sizes)[groups] + np.arange(len(groups))
        return self._items(at), groups

    def pairs(self) -> Iterator[Pairs]:
        """Every pair within each small group, in batches."""
        starts, sizes = self._spans
        starts, sizes = starts[sizes <= SMALL_GROUP], sizes[sizes <= SMALL_GROUP]
        pending: list[Pairs] = []
        for size in np.flatnonzero(np.bincount(sizes)).tolist():
            items = self._items(starts[sizes == size, None] + np.arange(size))
            left, right = _pairs_among(size)
            step = _PAIRS_PER_BATCH // len(left)
            for start in range(0, len(items), step):
                batch = items[start : start + step]
                pending.append((batch[:, left].ravel(), batch[:, right].ravel()))
                if len(batch) == step:
                    yield joined(pending)
                    pending = []
        yield joined(pending)

    def find(self, keys: Hashes, salt: np.uint64, most: int) -> list[Positions]:
        """For each key, up to `most` of its items."""
        low = (keys + salt) & ~self._item_bits
        starts = self._packed.searchsorted(low).tolist()
        ends = self._packed.searchsorted(low | self._item_bits, "right").tolist()
        spans = zip(starts, ends, strict=True)
        return [self._items(slice(start, min(end, start + most))) for start, end in spans]


@cache
def _pairs_among(size: int) -> tuple[Positions, ...]:
    return tuple(np.triu_indices(size, 1))
