"""Candidates for short texts: the rows that share a *key*, a run of up to three rare features.

Take the first features that two unit vectors share, rarest first. All else that they share comes
after the last of those. So each vector has a *bound*: its norm over those features and everything
after them. By Cauchy-Schwarz the cosine is at most the product of the two bounds. A row therefore
needs only the keys whose bound reaches the threshold, and a sentence has about four.

A key that many rows are likely to have is replaced by its extensions with one more feature. That
choice depends on the key alone, so two neighbours always make it alike.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from memgc_core.analysis.similarity.arrays import (
    MARGIN,
    Floats,
    Ints,
    Mask,
    blocks,
    in_threads,
    offsets_of,
    ranges,
    starts_run,
)
from memgc_core.analysis.similarity.vectors import Vectors

# Keys grow with the square of a text's length. A row with more is *long*, and left to postings.
MAX_KEYS = 300
# A key of one feature, then of two, is extended if more rows than this should have it by chance.
EXTEND_ABOVE = (6.0, 0.5)

# An entry is one integer, so that one plain sort groups them: the key's hash, a *loss*, the row.
# The loss is log(bound) / log(threshold) in 255ths, rounded down: two bounds multiply to the
# threshold only if their losses add up to 255 or less. Hashes that collide only add candidates.
_LOSS_BITS = 8
_MAX_LOSS = (1 << _LOSS_BITS) - 1
_HASH_MULTIPLIER = np.int64(0x5851F42D4C957F2D)


class KeyTable:
    """For each short row, the short rows that share a key with it and have a high enough bound."""

    def __init__(self, vectors: Vectors, threshold: float) -> None:
        self.long: Mask = np.zeros(len(vectors), np.bool_)
        row_bits = len(vectors).bit_length()
        row_mask = (1 << row_bits) - 1

        def entries_of(rows: slice) -> Ints:
            block = _Block(vectors, rows, threshold)
            hashes, losses, owners = block.entries()
            self.long[rows] = block.long
            heads = (hashes >> row_bits) & ~_MAX_LOSS | losses
            return np.asarray(heads << row_bits | (owners + rows.start))

        entries = np.concatenate(
            [np.empty(0, np.int64), *in_threads(entries_of, blocks(vectors.lengths))]
        )
        entries.sort()
        alone = starts_run(entries >> row_bits + _LOSS_BITS)
        alone[:-1] &= alone[1:]
        entries = entries[~alone]
        self._rows = (entries & row_mask).astype(np.int32)
        entries >>= row_bits
        # Within a key the least loss comes first, so an entry's partners are a run from its start.
        firsts = np.flatnonzero(starts_run(entries >> _LOSS_BITS))
        starts = np.repeat(firsts, np.diff(firsts, append=len(entries)))
        counts = np.searchsorted(entries, entries ^ _MAX_LOSS, side="right") - starts
        useful = np.flatnonzero(counts > (starts == np.arange(len(starts))))
        by_row = np.sort(self._rows[useful].astype(np.int64) << 32 | useful) & 0xFFFFFFFF
        self._starts, self._counts = starts[by_row], counts[by_row]
        self._offsets = offsets_of(np.bincount(self._rows[by_row], minlength=len(vectors)))
        self.work: Ints = np.diff(offsets_of(self._counts)[self._offsets])
        """How many candidates each row has."""

    def candidates(self, rows: Ints) -> tuple[Ints, Ints]:
        """Pairs of one of `rows` and a candidate for it, with repeats."""
        entries = ranges(self._offsets[rows], self._offsets[rows + 1] - self._offsets[rows])
        partners = self._rows[ranges(self._starts[entries], self._counts[entries])]
        return np.repeat(rows, self.work[rows]), partners


@dataclass
class _Keys:
    """Keys of one length, as columns."""

    row: Ints
    after: Ints
    """The position in the block that follows the key's last feature."""
    mass: Floats
    """The row's squared norm over the key's features."""
    hash: Ints
    expected: Floats
    """How many rows would have the key if features were independent."""

    def take(self, chosen: Ints) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))


class _Block:
    """Makes the keys of consecutive rows."""

    def __init__(self, vectors: Vectors, rows: slice, threshold: float) -> None:
        self._features, self._weights, self._offsets = vectors.block(rows)
        self._frequency = vectors.frequency
        self._scope_size = vectors.scope_size[rows]
        self._needed = max(threshold - MARGIN, threshold / 2) ** 2
        self._mass_before = np.zeros(len(self._weights) + 1)
        np.cumsum(np.square(self._weights), out=self._mass_before[1:])
        self._mass_at_end = self._mass_before[self._offsets[1:]]
        self.long: Mask = np.zeros(len(self._scope_size), np.bool_)

    def entries(self) -> tuple[Ints, Ints, Ints]:
        """The hash, loss and row of every key of the short rows."""
        size = len(self.long)
        empty = _Keys(
            np.arange(size),
            self._offsets[:-1],
            np.zeros(size),
            np.zeros(size, np.int64),
            self._scope_size.astype(np.float64),
        )
        keys = empty
        found: list[tuple[Ints, Floats, Ints]] = []
        for limit in (*EXTEND_ABOVE, np.inf):
            keys = self._extend(keys)
            common = keys.expected > limit
            # An extended key still stands for the neighbours that share nothing after it.
            rest = self._mass_at_end[keys.row] - self._mass_before[keys.after]
            bounds: NDArray[np.float64] = keys.mass + rest * ~common
            kept = np.flatnonzero(bounds >= self._needed)
            found.append((keys.hash[kept], bounds[kept], keys.row[kept]))
            keys = keys.take(np.flatnonzero(common))
        hashes, bounds, rows = (np.concatenate(column) for column in zip(*found, strict=True))
        losses = (np.log(bounds) * (_MAX_LOSS / np.log(self._needed))).astype(np.int64)
        short = ~self.long[rows]
        return hashes[short], losses[short], rows[short]

    def _extend(self, keys: _Keys) -> _Keys:
        """Each key with each later feature that leaves its bound high enough."""
        latest = self._mass_at_end[keys.row] + keys.mass - self._needed
        stops = np.searchsorted(self._mass_before, latest, side="right")
        counts = np.maximum(np.minimum(stops, self._offsets[keys.row + 1]) - keys.after, 0)
        self.long |= np.bincount(keys.row, counts, len(self.long)) > MAX_KEYS
        counts[self.long[keys.row]] = 0
        positions = ranges(keys.after, counts)
        features = self._features[positions]
        frequency = self._frequency[features]
        shared = np.flatnonzero(frequency > 1)
        parents = np.repeat(np.arange(len(counts)), counts)[shared]
        positions, rows = positions[shared], keys.row[parents]
        return _Keys(
            rows,
            positions + 1,
            keys.mass[parents] + np.square(self._weights[positions]),
            (keys.hash[parents] + features[shared] + 1) * _HASH_MULTIPLIER,
            keys.expected[parents] * frequency[shared] / self._scope_size[rows],
        )
