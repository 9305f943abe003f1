"""Histograms in which a point mass keeps a bar of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.evidence import piles
from mice_core.joint import Layout
from mice_core.noticing.view import resolution
from mice_core.plan import Level

_MOST_BINS = 36
_TAIL = 0.005  # the share at either end that may fall off the axis


@dataclass(frozen=True, eq=False)
class Bins:
    edges: Array
    masses: tuple[float, ...] = ()

    @classmethod
    def of(cls, values: Array, masses: Sequence[float] = (), reaching: Sequence[float] = ()) -> Bins:
        """Equal bins over `values` and as far as `reaching`. A few far values do not squeeze the rest."""
        smooth = values[np.isfinite(values) & ~np.isin(values, masses)]
        smooth = smooth if smooth.size else np.array([*masses] or [0.0])
        low, high = np.quantile(smooth, [_TAIL, 1 - _TAIL], method="nearest")
        slack = (high - low) / 4 or np.inf
        low = smooth.min() if smooth.min() >= low - slack else low
        high = smooth.max() if smooth.max() <= high + slack else high
        first, last = min([low, *reaching]), max([high, *reaching])
        width = (last - first) / np.clip(2 * np.sqrt(smooth.size), 5, _MOST_BINS) or abs(low) / 10 or 1.0
        # Bins that hold unequal numbers of recordable values would draw a comb that is not in the data.
        step = resolution(np.unique(smooth))
        width = np.ceil(width / step) * step if step else width
        origin = low - (step / 2 if step else 1e-9 * width)
        positions = np.arange(np.floor((first - origin) / width), np.floor((last - origin) / width) + 2)
        return cls(origin + width * positions, tuple(masses))

    def count(self, values: Array) -> pd.DataFrame:
        """A row a bar: left, right, part ("bin", "mass" or "beyond" the axis), label, count, share."""
        values, edges, width = values[~np.isnan(values)], self.edges, self.edges[1] - self.edges[0]
        smooth = values[~np.isin(values, self.masses)]
        digits = int(np.clip(np.log10(np.abs(edges).max() / width) + 3, 3, 15))
        shown = [f"{edge:,.{digits}g}" for edge in edges]
        labels = [f"{left} to {right}" for left, right in zip(shown, shown[1:])]
        bars = [(a, b, "bin", *rest) for a, b, *rest in zip(edges, edges[1:], labels, np.histogram(smooth, edges)[0])]
        if below := np.sum(smooth < edges[0]):
            bars.insert(0, (edges[0] - width, edges[0], "beyond", f"below {shown[0]}", below))
        if above := np.sum(smooth > edges[-1]):
            bars.append((edges[-1], edges[-1] + width, "beyond", f"above {shown[-1]}", above))
        bars += [(mass, mass, "mass", f"at {mass:g}", np.sum(values == mass)) for mass in self.masses]
        frame = pd.DataFrame(bars, columns=["left", "right", "part", "label", "count"])
        return frame.assign(share=frame["count"] / max(len(values), 1))

    def count_draws(self, values: Array, bounds: tuple[float, float]) -> pd.DataFrame:
        """As `count`, with `impossible`: the share of all draws that are in the bar and beyond the bounds."""
        frame, outside = self.count(values), self.count(values[(values < bounds[0]) | (values > bounds[1])])
        counts = frame["label"].map(dict(zip(outside["label"], outside["count"]))).fillna(0)
        return frame.assign(impossible=counts / frame["count"].sum())


def bars_of_draws(
    observed: Array, draws: Mapping[str, Array], masses: Sequence[float], bounds: tuple[float, float]
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The observed values and each model's draws on one axis, which reaches impossible draws but no wild tail."""
    outside = [values[(values < bounds[0]) | (values > bounds[1])] for values in draws.values()]
    ends = [end for values in outside if values.size for end in np.quantile(values, [0.05, 0.95])]
    span = np.ptp(observed)
    bins = Bins.of(observed, masses, [end for end in ends if observed.min() - span < end < observed.max() + span])
    return bins.count(observed), {label: bins.count_draws(values, bounds) for label, values in draws.items()}


def masses_of(layout: Layout, name: str) -> tuple[float, ...]:
    """The observed values that are point masses: those that the plan names, and any clear pile."""
    column, variable = layout.columns[name], layout.plan.variable(name)
    if column.levels:
        return ()
    observed = column.values[layout.seen(name)]
    named = {mass for mass in variable.point_masses or () if (observed == mass).any()}
    return tuple(sorted(named | {pile.value for pile in piles(observed) if pile.is_clear}))


def marginal(layout: Layout, name: str) -> pd.DataFrame:
    """A numeric variable's histogram, as `Bins.count` gives it. Censored cells make a bar at their limit."""
    column = layout.columns[name]
    observed, masses = column.values[layout.seen(name)], masses_of(layout, name)
    bins = Bins.of(observed, masses)
    frame = bins.count(observed)
    if column.censored is None:
        return frame
    intervals, counts = np.unique(column.censored[:, column.is_censored], axis=1, return_counts=True)
    for (lower, upper), count in zip(intervals.T, counts):
        limit, label = (upper, f"below {upper:g}") if np.isinf(lower) else (lower, f"at {lower:g} or more")
        frame.loc[len(frame)] = [limit, limit, "mass", label, count, 0.0]
    return frame.assign(share=frame["count"] / frame["count"].sum())


def level_shares(positions: Array, levels: Sequence[Level]) -> pd.DataFrame:
    """A row a level, in order: level, count, share."""
    counts = np.bincount(positions[~np.isnan(positions)].astype(int), minlength=len(levels))
    return pd.DataFrame({"level": list(map(str, levels)), "count": counts, "share": counts / max(counts.sum(), 1)})
