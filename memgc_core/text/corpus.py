"""Many texts as arrays of word ids, so that work on a word is done once however often it occurs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)

# Small enough that the split words of a chunk stay in the processor's cache.
_CHUNK_TEXTS = 200


@dataclass(frozen=True)
class Tokens(Generic[T]):
    """Text `i` is `[vocabulary[t] for t in ids[offsets[i]:offsets[i + 1]]]`."""

    vocabulary: list[T]
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, chunks: Iterable[Sequence[Sequence[T]]]) -> Self:
        numbers: defaultdict[T, int] = defaultdict(count().__next__)
        ids = [np.empty(0, np.int32)]
        lengths = [0]
        for chunk in chunks:
            lengths.extend(map(len, chunk))
            ids.append(np.fromiter(map(numbers.__getitem__, chain.from_iterable(chunk)), np.int32))
        return cls(list(numbers), np.concatenate(ids), np.cumsum(lengths, dtype=np.int64))

    def expand(self, parts_of: Callable[[T], Sequence[U]]) -> "Tokens[U]":
        """Replace each token by any number of others, calling `parts_of` once for each."""
        parts: Tokens[U] = Tokens.of([[parts_of(token) for token in self.vocabulary]])
        sizes = np.diff(parts.offsets).astype(np.int32)[self.ids]
        ends = np.zeros(len(sizes) + 1, np.int32)
        np.cumsum(sizes, out=ends[1:])
        sources = np.repeat(parts.offsets.astype(np.int32)[self.ids] - ends[:-1], sizes)
        sources += np.arange(ends[-1], dtype=np.int32)
        return Tokens(parts.vocabulary, parts.ids[sources], ends[self.offsets].astype(np.int64))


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
