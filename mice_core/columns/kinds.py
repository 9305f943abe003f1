"""What a column holds, when the plan does not say."""

import re

import numpy as np

from mice_core.arrays import Array
from mice_core.names import IDENTIFIER
from mice_core.plan import Kind

_LONGEST_SCALE = 11  # 0 to 10
DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?([ T].*)?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4}( .*)?")


def kind_of_numbers(observed: Array) -> Kind:
    if not is_whole(observed):
        return "binary" if np.unique(observed[:50]).size <= 2 and np.unique(observed).size == 2 else "continuous"
    distinct, counts = np.unique(observed, return_counts=True)
    if len(distinct) == 2:
        return "binary"
    # A count trails off at the top, where a rating scale stops short.
    trails_off = distinct[0] == 0 and len(distinct) > 5 and counts[-1] < 0.01 * len(observed)
    if np.ptp(distinct) < _LONGEST_SCALE and len(observed) >= 3 * len(distinct) and not trails_off:
        return "ordinal"
    is_small = 0 <= distinct[0] <= 1 and np.median(observed) <= 10 and np.median(observed) < distinct[-1] / 2
    return "count" if is_small else "continuous"


def is_whole(values: Array) -> bool:
    return bool(np.array_equal(values, np.rint(values)))


def is_identifier(name: str, numbers: Array | None) -> bool:
    """Named like one, or numbering the rows in order. `numbers` is None for text."""
    if numbers is None:
        return bool(IDENTIFIER.search(name))
    if IDENTIFIER.search(name):
        return is_whole(numbers) and np.unique(numbers).size > 2
    return len(numbers) >= 20 and bool((np.diff(numbers[:20]) == 1).all() and (np.diff(numbers) == 1).all())
