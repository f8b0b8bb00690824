"""Candidates that share a *key*: one rare feature, or a pair of them.

Take the first one or two features that two unit vectors share, rarest first. All else that they
share comes later. So each vector has a *bound*: its norm over those features and everything after
them. By Cauchy-Schwarz the cosine is at most the product of the two bounds. A row therefore needs
only the keys whose bound reaches the threshold, and a sentence has about three.
"""

from itertools import pairwise

import numpy as np

from memgc_core.analysis.similarity.arrays import (
    BLOCK,
    MARGIN,
    Floats,
    Ints,
    Mask,
    blocks,
    in_threads,
    mass_before,
    offsets_of,
    ranges,
    starts_run,
)
from memgc_core.analysis.similarity.vectors import Vectors

# Pairs of features grow with the square of a text's length. A row with more is *long*.
MAX_PAIRS = 300
# A feature of this few rows is a good enough key alone.
RARE = 3

# An entry is one integer, so that one plain sort groups them: the key's hash, a *loss*, the row.
# The loss is log(bound) / log(threshold) in 255ths, rounded down: two bounds multiply to the
# threshold only if their losses add up to 255 or less. Hashes that collide only add candidates.
_LOSS_BITS = 8
_MAX_LOSS = (1 << _LOSS_BITS) - 1
_HASH_MULTIPLIER = np.int64(0x5851F42D4C957F2D)


class KeyTable:
    """For each row, the rows that share a key with it and have a high enough bound.

    With `paired`, candidates are far fewer, but the rows marked `long` are left out on both sides.
    """

    def __init__(self, vectors: Vectors, threshold: float, *, paired: bool) -> None:
        self.long: Mask = np.zeros(len(vectors), np.bool_)
        self._row_bits = len(vectors).bit_length()
        needed = max(threshold - MARGIN, threshold / 2) ** 2

        def entries_of(rows: slice) -> Ints:
            hashes, bounds, owners, self.long[rows] = _keys(vectors, rows, needed, paired)
            losses = (np.log(bounds) * (_MAX_LOSS / np.log(needed))).astype(np.int64)
            heads = (hashes >> self._row_bits) & ~_MAX_LOSS | losses
            return np.asarray(heads << self._row_bits | (owners + rows.start))

        # A lower threshold makes more keys, so its blocks get fewer rows.
        parts = blocks(vectors.lengths * round(1 + 4 * (1 - needed)))
        entries = np.concatenate([np.empty(0, np.int64), *in_threads(entries_of, parts)])
        entries.sort()
        self._rows, starts, counts = self._find_partners(entries)
        del entries
        useful = np.flatnonzero(counts)
        by_row = self._rows[useful].astype(np.int64)
        self._offsets = offsets_of(np.bincount(by_row, minlength=len(vectors)))
        by_row <<= 32
        by_row |= useful
        by_row.sort()
        by_row &= 0xFFFFFFFF
        self._starts, self._counts = starts[by_row], counts[by_row]
        self.work: Ints = np.diff(offsets_of(self._counts)[self._offsets])
        """How many candidates each row has."""

    def candidates(self, rows: Ints) -> tuple[Ints, Ints]:
        """Pairs of one of `rows` and a candidate for it, with repeats."""
        entries = ranges(self._offsets[rows], self._offsets[rows + 1] - self._offsets[rows])
        partners = self._rows[ranges(self._starts[entries], self._counts[entries])]
        return np.repeat(rows, self.work[rows]), partners

    def _find_partners(self, entries: Ints) -> tuple[Ints, Ints, Ints]:
        """Each entry's row, and the start and length of its run of partners (0 if only itself)."""
        rows, starts, counts = (np.zeros(len(entries), np.int32) for _ in range(3))
        key_shift = self._row_bits + _LOSS_BITS
        row_mask = (1 << self._row_bits) - 1

        def find(part: slice) -> None:
            ours = entries[part]
            rows[part] = ours & row_mask
            firsts = np.flatnonzero(starts_run(ours >> key_shift))
            # Within a key the least loss comes first, so partners are a run from the key's start.
            start = np.repeat(firsts, np.diff(firsts, append=len(ours)))
            last = ours ^ (_MAX_LOSS << self._row_bits) | row_mask
            count = np.searchsorted(ours, last, side="right") - start
            counts[part] = count * (count > (start == np.arange(len(ours))))
            starts[part] = start + part.start

        cuts = np.searchsorted(entries, entries[::BLOCK] >> key_shift << key_shift)
        in_threads(find, [slice(*span) for span in pairwise([*cuts.tolist(), len(entries)])])
        return rows, starts, counts


def _keys(
    vectors: Vectors, rows: slice, needed: float, paired: bool
) -> tuple[Ints, Floats, Ints, Mask]:
    """The hash, squared bound and row of each key of a block, and which of its rows are long."""
    features, weights, offsets = vectors.block(rows)
    before = mass_before(weights)
    at_end = before[offsets[1:]]

    def reach(owners: Ints, starts: Ints, mass: Floats | float) -> Ints:
        """How many features from `starts` on leave a high enough bound, given `mass` before."""
        stops = np.searchsorted(before, at_end[owners] + mass - needed, side="right")
        return np.asarray(np.maximum(np.minimum(stops, offsets[owners + 1]) - starts, 0))

    owners: Ints = np.arange(len(at_end))
    counts = reach(owners, offsets[:-1], 0.0)
    firsts, owners = ranges(offsets[:-1], counts), np.repeat(owners, counts)
    frequency = vectors.frequency[features[firsts]]
    mass = np.square(weights[firsts])
    hashes = (features[firsts] + np.int64(1)) * _HASH_MULTIPLIER

    # The choice depends on the feature alone, so two neighbours always make it alike.
    extended = (frequency > RARE) & paired
    counts = reach(owners, firsts + 1, mass) * extended
    long = np.bincount(owners, counts, len(at_end)) > MAX_PAIRS
    counts[long[owners]] = 0
    seconds, parents = ranges(firsts + 1, counts), np.repeat(np.arange(len(counts)), counts)

    # An extended feature still stands alone for the neighbours that share nothing after it.
    bounds = np.where(extended, mass, at_end[owners] - before[firsts])
    alone = np.flatnonzero((bounds >= needed) & (frequency > 1) & ~long[owners])
    pair_hashes = (hashes[parents] + features[seconds]) * _HASH_MULTIPLIER
    pair_bounds = (mass + at_end[owners])[parents] - before[seconds]
    return (
        np.concatenate([hashes[alone], pair_hashes]),
        np.concatenate([bounds[alone], pair_bounds]),
        np.concatenate([owners[alone], owners[parents]]),
        long,
    )
