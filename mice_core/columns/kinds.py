"""What a column holds, when the plan does not say."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from mice_core.arrays import Array
from mice_core.plan import Kind, Level

_LONGEST_SCALE = 11  # 0 to 10
DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?([ T].*)?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4}( .*)?")
_SAYS_NO = re.compile(
    r"(?i)(\d\W+)?(n|0|false|none|never|absent|neg(ative)?|controls?|alive|survived|healthy|well|normal|unaffected"
    r"|(no|not|non)([\W_].*)?|non\w+|nein)"
)
_NUMBERED = re.compile(r"(\D*?)((?:^-)?\d+(?:\.\d+)?)")
_SERIES = (ascii_lowercase, ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii"))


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


def event_of(levels: Sequence[Level]) -> int | None:
    """Of two levels, the one that does not say no, or else the second. In a survey's 1 and 2, either may mean yes."""
    if len(levels) != 2:
        return None
    if not any(isinstance(level, str) for level in levels):
        return int(np.argmax(levels)) if min(levels) <= 0 else None  # type: ignore[operator]
    first, second = (bool(_SAYS_NO.fullmatch(str(level).strip())) for level in levels)
    return 0 if second and not first else 1


def evident_order(labels: Sequence[Level]) -> list[Level] | None:
    """The labels in order, if they carry one themselves: by a number, or as A, B, C or I, II, III."""
    numbered = [_NUMBERED.match(str(label)) for label in labels]
    numbers = [float(match[2]) for match in numbered if match]
    if len(set(numbers)) == len(labels) and len({match[1] for match in numbered if match}) == 1:
        return [labels[i] for i in np.argsort(numbers)]
    ordered = sorted(labels, key=lambda label: str(label).lower())
    last_words = [str(label).lower().rpartition(" ")[2] for label in ordered]
    return ordered if any(last_words == [*series[: len(labels)]] for series in _SERIES) else None
