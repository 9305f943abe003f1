"""The one rule by which rows are split along a number."""

from __future__ import annotations

import numpy as np

from mice_core.arrays import Array


def equal_edges(values: Array, most: int) -> Array:
    """The lowest value of each bin but the first, for bins that are about equally full.

    Where there are few values, each is a bin. So is a value that fills one alone, such as a pile of zeros.
    """
    ordered = np.sort(values)
    above_lowest = ordered[1:][ordered[1:] > ordered[:-1]]
    if len(above_lowest) < most:
        return above_lowest
    starts = ordered[-(-np.arange(most) * len(ordered) // most)]
    after_piles = np.searchsorted(above_lowest, starts[1:][starts[1:] == starts[:-1]], side="right")
    return np.union1d(starts[starts > ordered[0]], above_lowest[after_piles[after_piles < len(above_lowest)]])
