"""Remembering which rows have been tried, by their hashes."""

from functools import cache

import numpy as np

from modsearch.arrays import Array


def row_hashes(rows: Array) -> Array:
    """A 64-bit hash of each row."""
    return np.asarray((rows + 1).astype(np.uint64) @ _hash_factors(rows.shape[1]))


@cache
def _hash_factors(width: int) -> Array:
    return np.random.default_rng(0).integers(0, 2**64, width, np.uint64) | np.uint64(1)


class Tried:
    """A set of rows, kept as sorted 64-bit hashes in a few runs of growing size."""

    def __init__(self) -> None:
        self._runs: list[Array] = []

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    def lacks(self, rows: Array) -> Array:
        """Which rows are not in the set."""
        hashes, new = row_hashes(rows), np.ones(len(rows), bool)
        for run in self._runs:
            new &= run[np.searchsorted(run, hashes) % len(run)] != hashes
        return new

    def take_new(self, rows: Array, most: int) -> Array:
        """Add the first `most` distinct rows that the set lacks, and return them."""
        rows = rows[self.lacks(rows)]
        rows = rows[np.sort(np.unique(row_hashes(rows), return_index=True)[1])[:most]]
        run = np.sort(row_hashes(rows))
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.sort(np.concatenate([self._runs.pop(), run]), kind="stable")
        self._runs += [run] if len(run) else []
        return rows
