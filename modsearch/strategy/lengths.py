"""What evolution does with the members of ranges, which are mostly lengths."""

import numpy as np

from modsearch.arrays import Array
from modsearch.metrics.ranking import earlier_equals
from modsearch.robot.numbering import Numbering
from modsearch.strategy.tried import row_hashes

# m. The longest change of a length, and the shortest while they are coarse.
_LONGEST_NUDGE, _COARSE_NUDGE = 0.4, 0.08
# The most parents that differ only in their lengths.
_MOST_ALIKE = 3


class Lengths:
    """Until they `are_fine`, lengths keep to a coarse grid, so that few members need to be made."""

    def __init__(self, numbering: Numbering, random: np.random.Generator) -> None:
        self._numbering, self._random, self.are_fine = numbering, random, False

    def nudged(self, rows: Array) -> Array:
        """Arms with some of their lengths changed, by amounts of one size, which may be any."""
        numbering, random = self._numbering, self._random
        steps = np.maximum(numbering.step_lengths(rows), 1e-9)
        least = 2 if self.are_fine else np.maximum(_COARSE_NUDGE / steps, 2)
        sizes = least * np.maximum(_LONGEST_NUDGE / steps / least, 1) ** random.random((len(rows), 1))
        members, grid = numbering.spans(rows)[0], 2 ** np.log2(sizes * 0.9).astype(int)
        changed = ((members + sizes * random.uniform(-1, 1, rows.shape)) / grid).round().astype(int) * grid
        return numbering.moved_to(rows, np.where(random.random(rows.shape) < 0.5, changed, members))

    def kept_in(self, new: Array, old: Array) -> Array:
        """The `new` modules, each with the length of the `old` one if both are of ranges."""
        numbering = self._numbering
        if not numbering.has_ranges:
            return new
        return np.where(numbering.is_range(old), numbering.moved_to(new, numbering.spans(old)[0]), new)

    def varied(self, rows: Array) -> Array:
        """Which of these rows are among the first few with their modules, lengths apart."""
        if not self._numbering.has_ranges:
            return np.ones(len(rows), bool)
        return earlier_equals(row_hashes(self._numbering.without_lengths(rows))) < _MOST_ALIKE
