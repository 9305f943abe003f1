"""Values that occur too often: at a detection limit, at a top code, on round numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from mice_core.arrays import Array
from mice_core.findings import Finding, Remedy, Severity
from mice_core.names import TIME
from mice_core.noticing.view import Seen, View, mentions
from mice_core.words import written

_FEWEST_VALUES = 12  # fewer make a scale, whose ends are often its commonest answers
_CEILINGS = (1, 10, 100)  # of a share, a rating and a percentage
_SCORED = re.compile(r"(?i)score|percent|pct|%|(^|[\W_])(vas|qol|scale|share|proportion|rating)($|[\W_\d])")


def is_pile(counts: Array, position: int) -> bool:
    """Whether a distinct value is far commoner than those around it, beyond chance.

    Any value may be asked about, so this takes more evidence than `evidence.piles` does for a model's point masses.
    """
    reach = max(5, len(counts) // 5)

    def around(reach: int) -> Array:
        return np.concatenate(
            [counts[max(position - reach, 0) : position], counts[position + 1 : position + 1 + reach]]
        )

    count = counts[position]
    if len(counts) < _FEWEST_VALUES or count < max(5, 0.01 * counts.sum()):
        return False
    usual = around(3).mean()
    return bool(count >= 3 * usual and count - usual >= 5 * np.sqrt(usual) and count >= 1.5 * around(reach).max())


def _is_explained(column: Seen, value: float, bound: str) -> bool:
    is_mass = column.states("point_masses") and value in (column.variable.point_masses or ())
    is_bound = column.states(bound) and getattr(column.variable, bound) == value
    return is_mass or is_bound or column.states("derived") or column.variable.kind == "ordinal"


def detection_limits(view: View) -> Iterator[Finding]:
    for column in view.numeric:
        distinct, counts = column.tally
        lowest, following = distinct[:2]
        is_count = lowest == 1 and following == 2 and column.step == 1
        if lowest <= 0 or lowest > distinct[-1] / 3 or is_count or not is_pile(counts, 0):
            continue
        if column.states("detection_limit") or _is_explained(column, lowest, "lower"):
            continue
        limit = _limit_behind(distinct)
        evidence = f"and no other value below {written(limit)}" if limit > lowest else "its lowest"
        message = (
            f"'{column.name}' has {counts[0]:,} values of {written(lowest)}, {evidence}. "
            f"Is {written(limit)} a detection limit, so that their true values lie below it?"
        )
        remedy = column.remedy(f"Impute these values below {written(limit)}.", detection_limit=limit)
        yield Finding(column.name, "detection_limit", "caution", message, remedy, size=counts[0] / counts.sum())


def _limit_behind(distinct: Array) -> float:
    """Laboratories write the limit itself, or else the limit over √2 or 2, which leaves a gap."""
    lowest, following, step = distinct[0], distinct[1], np.diff(distinct[1:8]).mean()
    for factor in (2, np.sqrt(2)):
        if following >= 0.95 * factor * lowest and following - lowest > 2.5 * step:
            guess = float(f"{factor * lowest:.3g}")
            return guess if guess <= following <= guess + 5 * step else float(following)
    return float(following if following - lowest > 8 * step else lowest)


def top_codes(view: View) -> Iterator[Finding]:
    formula = view.plan.analysis.formula if view.plan.analysis else ""
    survival = re.match(r"\s*Surv\(.*~", formula)  # follow-up that ends for all at once is censored already
    for column in view.numeric:
        distinct, counts = column.tally
        top = float(distinct[-1])
        is_ceiling = top <= 0 or top in _CEILINGS
        if is_ceiling or not is_pile(counts, len(counts) - 1) or (survival and mentions(survival[0], column.name)):
            continue
        if column.states("top_code") or _is_explained(column, top, "upper"):
            continue
        message = (
            f"'{column.name}' has {counts[-1]:,} values of {written(top)}, its highest. "
            f"Is that a top code, which stands for {written(top)} or more?"
        )
        remedy = column.remedy(f"Impute these values at or above {written(top)}.", top_code=top)
        severity: Severity = "caution" if column.has_gaps else "note"
        yield Finding(column.name, "top_code", severity, message, remedy, size=counts[-1] / counts.sum())


def reached_ceiling(distinct: Array, counts: Array) -> float | None:
    """A customary end of a scale, if several values lie on it and none beyond."""
    is_reached = len(distinct) >= _FEWEST_VALUES and distinct[0] >= 0 and distinct[-1] in _CEILINGS and counts[-1] > 1
    return float(distinct[-1]) if is_reached else None


def ceilings(view: View) -> Iterator[Finding]:
    for column in view.numeric:
        (distinct, counts), variable = column.tally, column.variable
        is_answered = any(map(column.states, ("upper", "top_code", "levels"))) or variable.derived
        if not column.has_gaps or is_answered or len(distinct) < _FEWEST_VALUES or variable.kind == "ordinal":
            continue
        top = next((end for end in _CEILINGS if 0.8 * end <= distinct[-1] <= end and distinct[0] >= 0), None)
        is_likely = _SCORED.search(column.name) or (distinct[-1] == top and not TIME.search(column.name))
        if top and (is_likely or reached_ceiling(distinct, counts)):
            message = (
                f"'{column.name}' runs from {written(distinct[0])} to {written(distinct[-1])}. "
                f"Is it a score or a share that cannot exceed {top}?"
            )
            remedy = column.remedy(f"Never impute it above {top}.", upper=float(top))
            severity: Severity = "note" if variable.upper == top else "caution"
            yield Finding(column.name, "ceiling", severity, message, remedy, size=counts[-1] / counts.sum())


def heaping(view: View) -> Iterator[Finding]:
    analysis = view.plan.analysis
    for column in view.numeric:
        if not column.has_gaps or column.states("model") or column.states("derived") or not (found := _heaps(column)):
            continue
        unit, share = found
        message = (
            f"{share:.0%} of the values of '{column.name}' are multiples of {written(unit)}, far more than their "
            "neighbours suggest. Were they rounded when reported, and should imputed values be heaped alike?"
        )
        if analysis and analysis.compatible and mentions(analysis.formula, column.name):
            remedy = Remedy("Matching would keep the heaps, but bias your analysis. Imputed values stay unrounded.")
        else:
            remedy = column.remedy("Impute by matching, which draws observed values.", model="pmm")
        yield Finding(column.name, "heaping", "note", message, remedy, size=share)


def _heaps(column: Seen) -> tuple[float, float] | None:
    """The unit whose multiples most exceed their neighbours, and the share of values on them."""
    distinct, counts = column.tally
    if not column.step or len(distinct) < _FEWEST_VALUES or counts.max() < 3:
        return None
    is_inner = (distinct != 0) & (distinct > distinct[0]) & (distinct < distinct[-1])  # piles there have other causes
    ticks, best, found = np.rint(distinct / column.step), 0.1 * counts[is_inner].sum(), None
    lower, upper = np.quantile(distinct, [0.25, 0.75], weights=counts, method="inverted_cdf")  # fine heaps do no harm
    for unit in np.outer(10.0 ** (np.floor(np.log10(column.step)) + np.arange(4)), [5, 10]).ravel():
        period = round(unit / column.step)
        if period < 4 or unit < 0.08 * (upper - lower) or not np.isclose(period * column.step, unit, atol=0):
            continue
        phase = ticks % period
        on = counts[is_inner & (phase == 0)]
        beside = counts[(phase == 1) | (phase == period - 1)].sum() / 2
        excess = on.sum() - beside
        is_spread = (on >= 3).sum() >= 3 and on.max() < 0.7 * on.sum()
        if is_spread and excess > max(1.1 * best, beside, 4.5 * np.sqrt(on.sum() + beside / 2)):
            best, found = excess, (float(unit), on.sum() / counts[is_inner].sum())
    return found
