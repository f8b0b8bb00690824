"""Many texts as arrays of word ids, so that work on a word is done once however often it occurs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)
N = TypeVar("N", bound=np.integer[Any])

# Small enough that the split words of a chunk stay in the processor's cache.
_CHUNK_TEXTS = 200
_BLOCK_TOKENS = 1 << 16


@dataclass(frozen=True)
class Tokens(Generic[T]):
    """Text `i` is `[vocabulary[t] for t in ids[offsets[i]:offsets[i + 1]]]`."""

    vocabulary: list[T]
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, chunks: Iterable[Sequence[Sequence[T]]]) -> Self:
        numbers: defaultdict[T, int] = defaultdict(count().__next__)
        # One buffer that grows, since thousands of pieces would leave holes in the heap.
        ids, lengths = bytearray(), [0]
        for chunk in chunks:
            lengths.extend(map(len, chunk))
            ids += np.fromiter(map(numbers.__getitem__, chain.from_iterable(chunk)), np.int32).data
        return cls(list(numbers), np.frombuffer(ids, np.int32), np.cumsum(lengths, dtype=np.int64))

    def expand(self, parts_of: Callable[[T], Sequence[U]]) -> "Tokens[U]":
        """Replace each token by any number of others, calling `parts_of` once for each."""
        parts: Tokens[U] = Tokens.of([[parts_of(token) for token in self.vocabulary]])
        starts, sizes = parts.offsets.astype(np.int32), np.diff(parts.offsets).astype(np.int32)
        found, lengths = bytearray(), [np.zeros(1, np.int32)]
        for ids, offsets in self.blocks():
            ends = running_sum(own := sizes.take(ids))
            sources = np.repeat(starts.take(ids) - ends[:-1], own)
            sources += np.arange(ends[-1], dtype=np.int32)
            found += parts.ids.take(sources).data
            lengths.append(np.diff(ends[offsets]))
        offsets = np.cumsum(np.concatenate(lengths), dtype=np.int64)
        return Tokens(parts.vocabulary, np.frombuffer(found, np.int32), offsets)

    def sums(self, values: NDArray[N]) -> NDArray[N]:
        """For each text, the sum of its tokens' values. Unsigned ones wrap around."""
        found = (np.diff(running_sum(values.take(ids))[at]) for ids, at in self.blocks())
        return np.concatenate([values[:0], *found])

    def blocks(self) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int64]]]:
        """The ids and offsets of a few texts at a time, so that temporaries stay small."""
        cuts = np.searchsorted(self.offsets, range(_BLOCK_TOKENS, len(self.ids), _BLOCK_TOKENS))
        for first, end in pairwise([0, *cuts.tolist(), len(self.offsets) - 1]):
            offsets = self.offsets[first : end + 1]
            yield self.ids[offsets[0] : offsets[-1]], offsets - offsets[0]


def running_sum(values: NDArray[N]) -> NDArray[N]:
    """The sum of the values before each position, and then of all."""
    running = np.zeros(len(values) + 1, values.dtype)
    np.cumsum(values, out=running[1:])
    return running


class Corpus:
    """The distinct texts of some scopes. A text's index here is its *row*.

    No text occurs twice in a scope. Within a scope, the order of rows does not depend on the
    store's order or on other scopes, so a tie may be broken by row, but never by word id.
    """

    def __init__(self, texts: list[str], scopes: NDArray[np.int32]) -> None:
        self.texts = texts
        self.scopes = scopes
        self.words: Tokens[str] = Tokens.of(
            list(map(str.split, texts[start : start + _CHUNK_TEXTS]))
            for start in range(0, len(texts), _CHUNK_TEXTS)
        )

    def __len__(self) -> int:
        return len(self.texts)
