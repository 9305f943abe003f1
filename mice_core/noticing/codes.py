"""Numbers that stand for "no answer"."""

from __future__ import annotations

import numpy as np

from mice_core.arrays import Array

# Surveys count down from a run of nines (99, 98, 97), or repeat a digit (77 refused, 88 does not apply).
_NINES = [10**digits - 1 for digits in range(1, 10)]
_WHOLE = [code for nines in _NINES for code in (nines, nines - 1, nines - 2, nines // 9 * 8, nines // 9 * 7)]
_FRACTIONS = np.array([99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99])
_HIGH = np.concatenate([_WHOLE, _FRACTIONS, _FRACTIONS.astype(np.float32)])
_CODES = frozenset([*_HIGH.tolist(), *(-_HIGH).tolist(), *range(-6, 0)])
_FEWEST_OTHERS = 3


def suspect_codes(values: Array) -> list[float]:
    """The customary codes for missing that lie too far from all other values to be measurements.

    Conservative, because imputation waits for an answer about each.
    """
    values = values[np.isfinite(values)]
    if not values.size or _CODES.isdisjoint([float(values.min()), float(values.max())]):
        return []
    distinct, counts = np.unique(values.astype(float), return_counts=True)
    # Only the unbroken runs of codes at either end can be set apart from the rest.
    first = next((i for i, value in enumerate(distinct) if value not in _CODES), None)
    if first is None:
        return []
    last = next(i for i in reversed(range(len(distinct))) if distinct[i] not in _CODES)
    above = (i for i in range(last + 1, len(distinct)) if _stands_above(distinct[first:], counts[first:], i - first))
    stop = next(above, len(distinct))
    start = next((i for i in range(first, 0, -1) if _stands_below(distinct[:stop], counts[:stop], i)), 0)
    return [*distinct[:start].tolist(), *distinct[stop:].tolist()]


def _stands_above(distinct: Array, counts: Array, split: int) -> bool:
    """Whether the values from `split` on are cut off from those before."""
    rest, rest_counts, code, times = distinct[:split], counts[:split], distinct[split], counts[split:].sum()
    if rest_counts.sum() < _FEWEST_OTHERS:
        return False
    gap, span = code - rest[-1], rest[-1] - rest[0]
    if code < 10:
        return code > 0 and _ends_a_scale(rest, rest_counts, gap, times, has_nine=9 in distinct[split:])
    if gap > 8 * max(span, 1):
        return True
    if gap < 5 or (len(rest) > 2 and np.mean(np.floor(rest) % 10 == 9) > 0.5):  # prices end in 9
        return False
    if times >= 3 and gap > 0.25 * span and gap > 2 * np.diff(rest[-5:]).max(initial=0):
        return True  # no tail is empty for so long and then hits one value again and again
    # A skewed variable leaves wide gaps at its top. By Hill's estimate of the tail, one this wide has chance e^-7.
    top = np.repeat(rest[-20:], np.minimum(rest_counts[-20:], 20))[-20:]
    if rest_counts.sum() < 10 or gap < span or not {*distinct[split:]} & {*_NINES, *_FRACTIONS}:
        return False
    if rest[0] < 0 or top[0] == 0:
        return bool(gap > 4 * span)
    return bool(np.log(code / top[-1]) > 7 / times * np.log(top / top[0]).mean())


def _ends_a_scale(rest: Array, counts: Array, gap: float, times: int, has_nine: bool) -> bool:
    """A single digit is a code only beside a short scale that stops abruptly, unlike a count, which trails off."""
    if not np.array_equal(rest, np.rint(rest)) or not 0 <= rest[0] <= 2 or len(rest) < 2:
        return False
    is_abrupt = counts[-1] >= max(3, 0.05 * counts.sum()) or (rest[0] > 0 and counts[0] < 0.4 * counts.sum())
    if times >= 3:
        is_unlike_chance = rest[0] > 0 or times >= 10 or (gap >= 3 and counts.sum() >= 100)
        return bool(gap >= 5 or (is_unlike_chance and (gap >= 3 or (gap >= 2 and is_abrupt and has_nine))))
    return bool(has_nine and is_abrupt and gap >= 4)


def _stands_below(distinct: Array, counts: Array, split: int) -> bool:
    """Whether the values before `split` are cut off from those after."""
    code, rest, times = distinct[split - 1], distinct[split:], counts[:split].sum()
    if code >= 0 or counts[split:].sum() < _FEWEST_OTHERS:
        return False
    if code < -10:
        return bool(rest[0] >= 0) or _stands_above(-distinct[::-1], counts[::-1], len(rest))
    if rest[0] < 0 or len(rest) < 2:
        return False
    # A change score or a centred scale runs through zero in steps like its others. A code jumps.
    gap, step = rest[0] - code, np.diff(rest[:6]).mean()
    if times >= 3:
        return bool(gap >= max(1, 3 * step))
    others = counts[split:].sum()  # a small sample leaves wide gaps in its tails
    return bool(others >= (20 if code == -9 else 60) and gap >= max(4, 5 * step, 0.2 * np.ptp(rest)))
