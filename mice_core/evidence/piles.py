"""Point masses: the piles to which a model must give a chance of their own.

A mass that is missed is smoothed away, so even a small one counts, but only where a mass has a meaning. Whether a pile
is a code or a limit is another matter, which `noticing.piles` puts to the user on stronger evidence.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mice_core.arrays import Array


@dataclass(frozen=True)
class Pile:
    value: float
    count: int
    is_clear: bool  # no smooth distribution, rounded as the other values are, could have made it


def piles(observed: Array) -> list[Pile]:
    """At the lowest value, at zero and at the highest: where point masses have a meaning."""
    distinct, counts = np.unique(observed, return_counts=True)
    if len(distinct) < 5:
        return []
    found = []
    for i in sorted({0, len(distinct) - 1, *np.flatnonzero(distinct == 0).tolist()}):
        usual = np.delete(counts[max(i - 4, 0) : i + 5], min(i, 4)).max()
        is_clear = counts[i] >= 3 * usual + 3 * np.sqrt(usual) and counts[i] >= 0.005 * len(observed)
        if is_clear or (i == 0 and distinct[0] == 0):
            found.append(Pile(float(distinct[i]), int(counts[i]), bool(is_clear)))
    return found
