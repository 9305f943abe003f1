"""Observed against imputed within groups: shapes, ranges and shares, as aggregates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.checks.contrast import IMPUTED, Contrast, Tally
from mice_core.checks.groups import CHANCE
from mice_core.joint import support_of

RANGE = ("lowest", "q25", "median", "q75", "highest")
_CELLS = 56
_FEWEST_FOR_A_CURVE = 8
_SMALLEST_MISS = 0.07  # in cumulative share
_SMALLEST_DIFFERENCE = 0.08
# Standard errors that make a miss, at any of many places in any group. A fit leans towards the rows that it was made
# on, but hardly towards a sample of them, which so strays further by chance.
_MISS, _MISS_OF_A_SAMPLE = 3.5, 4.3


@dataclass(frozen=True, eq=False)
class Axis:
    """Linear or, for a long tail, logarithmic away from zero."""

    points: dict[float, str]
    lowest: float
    highest: float
    softness: float | None = None  # the size below which it is linear

    @classmethod
    def over(cls, *contrasts: Contrast) -> Axis:
        points = dict(sorted(item for contrast in contrasts for item in contrast.points.items()))
        lanes = [lane for c in contrasts for lane in (c.observed.values, np.concatenate([s.values for s in c.imputed]))]
        lanes = [rest for lane in lanes if (rest := lane[~np.isin(lane, list(points))]).size]
        is_safe = contrasts[0].safe
        if is_safe:  # a few gaps, imputed many times, are still a few rows
            lanes = [lane for lane in lanes if len(lane) >= contrasts[0].fewest * len(contrasts[0].imputed)] or lanes[
                :1
            ]
        if not lanes or (is_safe and len(lanes[0]) < contrasts[0].fewest):
            return cls(points, np.nan, np.nan)
        tail = float(np.clip((contrasts[0].fewest - 1) / max(len(lanes[0]) - 1, 1), 0.01, 0.25)) if is_safe else 0
        ends = np.array([np.quantile(lane, [tail, 1 - tail]) for lane in lanes])
        lowest, highest = float(ends.min()), float(ends.max())
        if lowest == highest:
            return cls(points, lowest - 1, highest + 1)
        q10, median, q90 = np.quantile(lanes[0], [0.1, 0.5, 0.9])
        is_long = q10 > 0 and highest - median > 4 * (median - lanes[0].min()) and q90 - median > 1.5 * (median - q10)
        return cls(points, lowest, highest, float(q10 if lowest > 0 else median) if is_long else None)

    @property
    def has_range(self) -> bool:
        return self.lowest < self.highest

    def place(self, values: Array) -> Array:
        """From 0 at the lowest to 1 at the highest."""
        both = np.concatenate([[self.lowest, self.highest], values])
        both = np.arcsinh(both / self.softness * 4) if self.softness else both
        return (both[2:] - both[0]) / (both[1] - both[0])

    def ticks(self) -> dict[float, str]:
        """Round values, by their place."""
        if not self.has_range:
            return {}
        if self.softness and self.highest > 8 * max(self.lowest, 0):
            powers = 10.0 ** np.arange(np.floor(np.log10(self.softness)) - 1, np.log10(self.highest) + 1)
            values = np.concatenate([[0], powers, -powers, 3 * powers, -3 * powers])
        else:
            power = 10 ** np.floor(np.log10((self.highest - self.lowest) / 8))
            step = power * next(k for k in (1, 2, 5, 10) if k * power >= (self.highest - self.lowest) / 9)
            values = step * np.arange(np.ceil(self.lowest / step), self.highest / step + 1)
        ticks: dict[float, str] = {}
        for value, place in zip(values, self.place(values)):
            if 0 <= place <= 1 and all(abs(place - other) > 0.055 for other in ticks):
                ticks[float(place)] = f"{value + 0:,.10g}"
        return dict(sorted(ticks.items()))


@dataclass(frozen=True, eq=False)
class Distributions:
    """Each frame's `group` is a row of `groups`. `imputation` counts from 1; 0 is observed, or all imputations.

    `low` and `high` bound what a right model would give the observed rows. Places are those of `Axis.place`.
    """

    name: str
    by: str | None  # in words
    groups: pd.DataFrame  # label, observed, imputed (numbers of rows), verdict, is_missed
    shares: pd.DataFrame  # of levels and point masses: group, point, source, imputation, value, low, high
    curves: pd.DataFrame  # the other values' density: group, place, source, imputation, value, low, high
    ranges: pd.DataFrame  # of the other values: group, source, imputation, then RANGE and each one's `_place`
    points: list[str]
    upper_points: int  # how many of them lie above most other values
    ticks: dict[float, str]
    implausible: list[tuple[float, float]]  # places beyond a bound, or below zero where nothing observed is
    is_logarithmic: bool
    is_safe: bool  # then `lowest` and `highest` are the 1st and 99th percentiles, or the fifth values from the ends


@np.errstate(all="ignore")
def distributions(contrast: Contrast, by: str | None = None, bins: int = 4, axis: Axis | None = None) -> Distributions:
    """`by` is a column, `CHANCE`, or None for all rows together."""
    axis = axis or Axis.over(contrast)
    groups, split = contrast.grouped(by, bins)
    points, count = np.array(list(axis.points)), len(axis.points)
    levels = [0.01, 0.25, 0.5, 0.75, 0.99] if contrast.safe else [0, 0.25, 0.5, 0.75, 1]
    cells = _CELLS * axis.has_range

    def statistics(values: Array) -> Array:
        """The points' shares, the share of the rest up to each cell's end, and the range of the rest."""
        is_point = values == points[:, None]
        rest = np.sort(values[~is_point.any(axis=0)])
        below = np.searchsorted(axis.place(rest), np.linspace(0, 1, cells + 1) + 1e-9 * np.arange(-1, cells))
        edge = min(contrast.fewest - 1, (len(rest) - 1) / 2)  # in a small group, a percentile is all but the extreme
        ranks = np.clip(np.multiply(levels, len(rest) - 1), edge, len(rest) - 1 - edge)
        reach = np.interp(ranks, np.arange(len(rest)), rest) if rest.size else [np.nan] * 5
        return np.concatenate([is_point.mean(axis=1), below / len(values), reach])

    tally = contrast.tally(len(groups.labels), split, statistics)
    sizes = np.array([tally.observed_rows, *[tally.imputed_rows] * len(tally.imputed)])
    stacked = np.concatenate([tally.observed[None], tally.imputed])
    rest_rows = sizes * (1 - stacked[:, :, :count].sum(axis=2))

    shares = tally.frame(slice(count), point=list(axis.points.values()))
    shares[["low", "high"]] = shares[["low", "high"]].clip(0, 1)
    ranges = tally.frame(slice(-5, None), statistic=RANGE)
    ranges = ranges.pivot(index=["group", "source", "imputation"], columns="statistic", values="value")
    ranges = ranges.reindex(columns=list(RANGE)).rename_axis(columns=None).reset_index()
    for statistic in RANGE:
        ranges[f"{statistic}_place"] = axis.place(ranges[statistic].to_numpy(float)).clip(0, 1)
    curves = _curves(contrast, axis, by, bins, rest_rows)
    if contrast.safe:
        behind = shares["value"] * _of(sizes, shares)
        shares = shares[(behind == 0) | (behind.round() >= contrast.fewest)]
        ranges = ranges[_of(rest_rows, ranges).round() >= contrast.fewest]

    why = ", as some lie beyond a limit" if contrast.column.is_censored.any() else ", as their predictors do"
    verdicts = [_verdict(tally, group, count + cells + 1, why) for group in range(len(groups.labels))]
    table = pd.DataFrame(
        {"label": groups.labels, "observed": tally.observed_rows, "imputed": tally.imputed_rows.round()}
    )
    for lane in ("observed", "imputed"):
        table[lane] = table[lane].where((table[lane] == 0) | (table[lane] >= contrast.fewest)).astype("Int64")
    table["verdict"], table["is_missed"] = zip(*verdicts)
    return Distributions(
        contrast.name,
        "chance of being missing" if by == CHANCE else by,
        table,
        shares,
        curves,
        ranges,
        list(axis.points.values()),
        int(np.sum(axis.place(points) > 0.9)),
        axis.ticks(),
        _implausible(contrast, axis),
        axis.softness is not None,
        contrast.safe,
    )


def _implausible(contrast: Contrast, axis: Axis) -> list[tuple[float, float]]:
    variable = contrast.run.plan.variable(contrast.name)
    lower, upper = variable.bounds
    lower = 0 if variable.lower is None and contrast.observed.values.min() >= 0 else lower
    start, end = axis.place(np.array([lower, upper])).tolist()
    return [(a, b) for a, b in ((0.0, start), (end, 1.0)) if a < b]


def _of(by_series: Array, frame: pd.DataFrame) -> Array:
    """For each row of a frame, its entry in an array shaped (observed, pooled and each imputation; groups)."""
    series = frame["imputation"].to_numpy(int) + (frame["source"] == IMPUTED).to_numpy(int)
    return by_series[series, frame["group"].to_numpy(int)]


def _curves(contrast: Contrast, axis: Axis, by: str | None, bins: int, rest_rows: Array) -> pd.DataFrame:
    """Every series is smoothed alike, and never across zero, a bound or a limit that its values keep to."""
    groups, split = contrast.grouped(by, bins)
    places, points = (np.arange(_CELLS) + 0.5) / _CELLS, list(axis.points)
    observed = axis.place(contrast.observed.values[~np.isin(contrast.observed.values, points)])
    distinct, width = np.unique(observed), 1 / _CELLS
    if distinct.size > 1:  # Silverman's rule for the usual number of gaps, and wide enough to bridge rounding
        usual = np.median(np.nan_to_num(rest_rows[1])).clip(30, 2_000)
        width = max(np.ptp(np.quantile(observed, [0.25, 0.75])) * usual**-0.2, np.median(np.diff(distinct)), width)
    kernel = np.exp(-0.5 * (np.subtract.outer(places, places) / (0.6 * width)) ** 2)
    support = support_of(contrast.column, contrast.run.plan.variable(contrast.name))
    walls = axis.place(np.array([0, *support.bounds, *support.measured]))

    def density(values: Array) -> Array:
        rest = axis.place(values[~np.isin(values, points)])
        lowest = walls[walls <= rest.min(initial=np.inf)].max(initial=-np.inf)
        highest = walls[walls >= rest.max(initial=-np.inf)].min(initial=np.inf)
        reach = kernel * ((places >= lowest) & (places <= highest))
        cells = (rest[(rest >= 0) & (rest <= 1)] * _CELLS).astype(int)
        counts = np.bincount(np.minimum(cells, _CELLS - 1), minlength=_CELLS)
        return (counts / np.maximum(reach.sum(axis=1), 1e-9)) @ reach * _CELLS / len(rest)

    curves = contrast.tally(len(groups.labels), split, density).frame(slice(None), place=places)
    curves["low"] = curves["low"].clip(lower=0)
    is_pooled = (curves["source"] == IMPUTED) & (curves["imputation"] == 0) & (not contrast.safe)
    rows = _of(rest_rows, curves) * np.where(is_pooled, len(contrast.imputed), 1)
    return curves[(rows >= _FEWEST_FOR_A_CURVE) & axis.has_range]


def _verdict(tally: Tally, group: int, count: int, why: str) -> tuple[str, bool]:
    """From the largest distance between shares, as in Kolmogorov's test."""
    seen, gaps = tally.observed_rows[group], tally.imputed_rows[group]
    observed, imputed, expected, error = (
        part[group, :count] for part in (tally.observed, tally.imputed[0], tally.expected, tally.error)
    )
    if seen == 0 and gaps > 0:
        return "Rests on the model alone", True
    redrawn = tally.redrawn_rows[group]
    by_chance = (_MISS if redrawn == seen else _MISS_OF_A_SAMPLE) * error + 2 / max(redrawn, 1)
    if (np.abs(observed - expected) > np.maximum(_SMALLEST_MISS, by_chance)).any():
        return "The model misses the observed", True
    if gaps == 0:
        return "No gaps", False
    if min(seen, gaps) < 10:
        return "Too few to compare", False
    if np.abs(observed - imputed).max() > max(_SMALLEST_DIFFERENCE, 1.1 * np.sqrt(1 / seen + 1 / gaps)):
        return "Differ" + why * bool(np.isfinite(expected).all()), False
    return "Alike", False
