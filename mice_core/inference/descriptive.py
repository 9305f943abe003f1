"""Pooled means and proportions, overall or by group."""

from __future__ import annotations

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.formula.expressions import column_named
from mice_core.imputations import Imputations
from mice_core.inference.pooling import rubin


@np.errstate(all="ignore")
def pooled_means(run: Imputations, name: str, by: str | None, clusters: Array | None) -> pd.DataFrame:
    """A row for each group, and for each level of a category. The plan's weights and clusters apply."""
    levels = column_named(name, run.layout.columns).levels
    groups = column_named(by, run.layout.columns).levels if by else ("All",)
    if not groups:
        raise InputError(f"'{by}' is not a category, so it cannot form groups.")
    run.require_completed(name, *filter(None, [by]))
    weighted_by = run.layout.analysis and run.layout.analysis.weights
    all_weights = weighted_by(run.layout.values) if weighted_by else np.ones(run.layout.size)
    parts = []
    for i in range(run.m):
        values = run.values(i, name)
        group = run.values(i, by) if by else np.zeros(len(values))
        rows = np.flatnonzero(~np.isnan(values + group) & (all_weights > 0))
        weights = all_weights[rows]
        responses = [values[rows] == position for position in range(len(levels))] or [values[rows]]
        units = None if clusters is None else clusters[rows]
        parts.append([_means(y, weights, group[rows].astype(int), len(groups), units) for y in responses])
    stacked: Array = np.array(parts).transpose(2, 0, 3, 1).reshape(3, run.m, -1)
    estimates, variances, dfs = stacked
    names = [by or "group", name if name != by else "level"]
    index = pd.MultiIndex.from_product([groups, levels or ["mean"]], names=names)
    table = pd.DataFrame(rubin(estimates, variances, dfs.min(axis=0)), index).drop(columns="p_value")
    if levels:  # on the logit scale, the interval of a proportion stays between 0 and 1
        p = table["estimate"]
        odds_factor = np.exp((table["ci_high"] - p) / (p * (1 - p)))
        table["ci_low"], table["ci_high"] = (p / (p + (1 - p) * odds_factor**sign) for sign in (1, -1))
    return table


def _means(y: Array, weights: Array, group: Array, count: int, clusters: Array | None) -> tuple[Array, Array, Array]:
    """Each group's mean, its variance by the jackknife over rows or clusters, and its degrees of freedom."""
    total = np.bincount(group, weights, count)
    mean = np.bincount(group, weights * y, count) / total
    deviations: Array = weights * (y - mean[group])
    if clusters is not None:
        cells, cell = np.unique(clusters * count + group, return_inverse=True)
        group, deviations, weights = cells % count, np.bincount(cell, deviations), np.bincount(cell, weights)
    units = np.bincount(group, minlength=count)
    steps = deviations / (total[group] - weights)
    return mean, np.bincount(group, steps**2, count) * (units - 1) / units, units - 1.0
