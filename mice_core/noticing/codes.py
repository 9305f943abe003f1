"""Numbers that stand for "no answer"."""

from __future__ import annotations

import numpy as np

from mice_core.arrays import Array

# Surveys count down from a run of nines (99, 98, 97), or repeat a digit (77 refused, 88 does not apply).
_NINES = [10.0**digits - 1 for digits in range(1, 10)]
_HIGH = np.unique(
    [code for nines in _NINES for code in (nines, nines - 1, nines - 2, nines * 8 / 9, nines * 7 / 9)]
    + [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
)
_CODES = np.concatenate([-_HIGH[::-1], np.arange(-6.0, 0.0), _HIGH])
_FEWEST_OTHERS = 5


def suspect_codes(values: Array) -> list[float]:
    """The customary codes for missing that lie too far from all other values to be measurements.

    Conservative, because imputation waits for an answer about each.
    """
    values = values[np.isfinite(values)]
    if not values.size:
        return []
    ends = np.array([values.min(), values.max()])
    if not _is_code(ends).any():
        return []
    distinct, counts = np.unique(values, return_counts=True)
    is_code = _is_code(distinct)
    if is_code.all():
        return []
    # Only the unbroken runs of codes at either end can be set apart from the rest.
    first, last = np.flatnonzero(~is_code)[[0, -1]]
    stop = next((i for i in range(last + 1, len(distinct)) if _stands_apart(distinct[first:], counts[first:], i - first)), len(distinct))  # fmt: skip
    distinct, counts, high = distinct[:stop], counts[:stop], distinct[stop:]
    start = next((i for i in range(first, 0, -1) if _stands_below(distinct, counts, i)), 0)
    return [*distinct[:start].tolist(), *high.tolist()]


def _is_code(values: Array) -> Array:
    # Files in single precision hold 99.9 only roughly.
    return np.isin(values.clip(-1e10, 1e10).astype(np.float32), _CODES.astype(np.float32))


def _stands_apart(distinct: Array, counts: Array, split: int) -> bool:
    """Whether the values from `split` on are cut off from those before."""
    rest, rest_counts, code, times = distinct[:split], counts[:split], distinct[split], counts[split:].sum()
    if rest_counts.sum() < _FEWEST_OTHERS:
        return False
    gap, span = code - rest[-1], rest[-1] - rest[0]
    is_whole = np.array_equal(rest, np.rint(rest))
    if abs(code) < 10:
        # A single digit is a code only beside a short scale that stops abruptly, unlike a count, which trails off.
        is_scale = is_whole and len(rest) == span + 1 and min(abs(rest[0]), abs(rest[-1])) <= 1
        is_abrupt = rest_counts[-1] >= max(3, 0.03 * rest_counts.sum())
        is_answer = distinct[-1] == 9 or (times >= 3 and gap >= 3)
        return bool(is_scale and is_abrupt and is_answer and gap >= (2 if times >= 10 else 4 if span > 1 else 5))
    if times == 1:
        return bool(gap > span * (1 if abs(distinct[-1]) in _NINES and rest_counts.sum() >= 15 else 5))
    # In a thin tail no measurement comes twice, so a repeated value needs less of a gap.
    is_thin = rest_counts[rest > rest[-1] - gap].sum() < 0.25 * rest_counts.sum()
    return bool(gap > span or (gap > 0.25 * span and times >= 3 and (is_thin or abs(code) > 100 or span <= 12)))


def _stands_below(distinct: Array, counts: Array, split: int) -> bool:
    """Whether the values before `split` are cut off from those after."""
    code, rest, times = distinct[split - 1], distinct[split:], counts[:split].sum()
    if code >= 0 or counts[split:].sum() < _FEWEST_OTHERS:
        return False
    if code < -10:
        return bool(rest[0] >= 0) or _stands_apart(-distinct[::-1], counts[::-1], len(rest))
    if rest[0] < 0:
        return False
    # A change score or a centred scale runs through zero in steps like its others. A code jumps.
    is_whole = np.array_equal(rest, np.rint(rest))
    jumps = rest[0] - code >= (4 if is_whole else 1) and (times >= 3 or rest[0] - code > 0.25 * np.ptp(rest))
    return bool(jumps and len(rest) > 1 and (len(rest) > 2 or code <= -7))
