"""Summaries of residuals that are standard normal under a right model, each with the range that chance allows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtrc, chdtri, ndtri

from mice_core.arrays import Array
from mice_core.evidence import equal_edges
from mice_core.plan import Level

_MOST_GROUPS = 10
_FEWEST_IN_GROUP = 25
_QUANTILES = 120


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows by a predictor's levels, or in bins of about equal size."""

    x: Array
    levels: Sequence[Level]
    member: Array  # each row's group
    rows: Array  # in each group

    @classmethod
    def of(cls, x: Array, levels: Sequence[Level] = ()) -> Groups:
        most = len(levels) or min(max(len(x) // _FEWEST_IN_GROUP, 2), _MOST_GROUPS)
        member = np.searchsorted(equal_edges(x, most), x, side="right")
        return cls(x, levels, member, np.bincount(member))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """x (the group's median; NaN for a level), label, rows."""
        parts = np.split(np.sort(self.x), self.rows.cumsum()[:-1])
        if self.levels:
            centres, labels = [np.nan] * len(parts), [str(self.levels[int(part[0])]) for part in parts]
        else:
            centres = [part[(len(part) - 1) // 2] for part in parts]
            labels = [" to ".join(dict.fromkeys(f"{end:,.4g}" for end in part[[0, -1]])) for part in parts]
        return pd.DataFrame({"x": centres, "label": labels, "rows": self.rows})

    def mean(self, values: Array) -> Array:
        return np.bincount(self.member, values) / self.rows

    def sd(self, values: Array) -> Array:
        """NaN in a group of one."""
        squares = np.bincount(self.member, (values - self.mean(values)[self.member]) ** 2)
        return np.sqrt(squares / np.where(self.rows > 1, self.rows - 1, np.nan))


def trend(residuals: Array, groups: Groups) -> pd.DataFrame:
    """A row a group: x, label, rows; mean and sd, each with the _low and _high of a right model's 95% range."""
    error, df = ndtri(0.975) / np.sqrt(groups.rows), np.where(groups.rows > 1, groups.rows - 1, np.nan)
    return groups.frame.assign(
        mean=groups.mean(residuals),
        mean_low=-error,
        mean_high=error,
        sd=groups.sd(residuals),
        sd_low=np.sqrt(chdtri(df, 0.975) / df),
        sd_high=np.sqrt(chdtri(df, 0.025) / df),
    )


def quantiles(residuals: Array) -> pd.DataFrame:
    """Points of a normal Q-Q plot: expected, residual, and the low and high of that order statistic's 95% range."""
    count = len(residuals)
    expected = _expected(count)
    shown = np.unique(np.searchsorted(expected, np.linspace(expected[0], expected[-1], _QUANTILES)))
    shown = np.arange(count) if count <= _QUANTILES else shown
    low, high = ndtri(betaincinv(shown + 1, count - shown, [[0.025], [0.975]]))
    return pd.DataFrame({"expected": expected[shown], "residual": np.sort(residuals)[shown], "low": low, "high": high})


def distance_from_normal(residuals: Array) -> float:
    """The sum of squares about the Q-Q plot's line: a few units under a right model, whatever the number of rows."""
    return float(np.sum((np.sort(residuals) - _expected(len(residuals))) ** 2))


def _expected(count: int) -> Array:
    """Normal order statistics, by Blom's positions."""
    return ndtri((np.arange(count) + 0.625) / (count + 0.25))


def shares(observed: Array, drawn: Array, values: Mapping[str, float], groups: Groups) -> pd.DataFrame:
    """How often each of `values` occurs: x, label, rows, outcome, observed with its low and high, predicted.

    `drawn` is shaped (draws, rows). The interval is Wilson's, at 95%.
    """
    frames, weight = [], ndtri(0.975) ** 2 / groups.rows
    for outcome, value in values.items():
        share = groups.mean(observed == value)
        centre, reach = share + weight / 2, np.sqrt(weight * share * (1 - share) + weight**2 / 4)
        low, high = (centre - reach) / (1 + weight), (centre + reach) / (1 + weight)
        predicted = groups.mean((drawn == value).mean(axis=0))
        frames.append(groups.frame.assign(outcome=outcome, observed=share, low=low, high=high, predicted=predicted))
    return pd.concat(frames, ignore_index=True)


def moment(values: Array, order: int) -> float:
    """Standardised: 3 is the skewness and 4 the kurtosis."""
    centred = values - values.mean()
    return float(np.mean((centred / centred.std()) ** order)) if centred.any() else 0.0


@dataclass(frozen=True)
class Departure:
    """How much a mean differs between groups, beyond what chance would give."""

    size: float  # the standard deviation of the groups' true means
    p_value: float

    @classmethod
    def each(cls, values: Array, groupings: Mapping[str, Groups]) -> dict[str, Departure]:
        centred, variance = values - values.mean(), values.var()
        squares, found = centred * centred, dict.fromkeys(groupings, cls(0.0, 1.0))
        for name, groups in groupings.items():
            if len(rows := groups.rows) < 2 or not variance > 0:
                continue
            between = np.bincount(groups.member, centred) ** 2 / rows
            # Where the spread is uneven, chance moves some groups' means further than others'.
            noise = np.maximum((np.bincount(groups.member, squares) - between) / np.maximum(rows - 1, 1), variance)
            excess = max(between.sum() - (len(rows) - 1) * variance, 0) / len(values)
            found[name] = cls(float(np.sqrt(excess)), float(chdtrc(len(rows) - 1, (between / noise).sum())))
        return found
