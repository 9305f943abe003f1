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
    column = column_named(name, run.layout.columns)
    groups = column_named(by, run.layout.columns).levels if by else ("All",)
    if not groups:
        raise InputError(f"'{by}' is not a category, so it cannot form groups.")
    weighted_by = run.plan.analysis and run.plan.analysis.weights
    estimates, variances, dfs = [], [], []
    for i in range(run.m):
        values = run.values(i, name)
        group = run.values(i, by) if by else np.zeros(len(values))
        rows = np.flatnonzero(~np.isnan(values + group))
        weights = run.values(i, weighted_by)[rows] if weighted_by else np.ones(len(rows))
        values, group = values[rows], group[rows].astype(int)
        # A mean's variance, by linearisation: the spread of its units' totals. A unit is a row or a cluster.
        cells, cell = np.unique(
            (rows if clusters is None else clusters[rows]) * len(groups) + group, return_inverse=True
        )
        total, units = (np.bincount(*pair, len(groups)) for pair in ((group, weights), (cells % len(groups), None)))
        for y in [values == position for position in range(len(column.levels))] or [values]:
            mean = np.bincount(group, weights * y, len(groups)) / total
            squares = np.bincount(cell, weights * (y - mean[group])) ** 2
            estimates.append(mean)
            variances.append(np.bincount(cells % len(groups), squares, len(groups)) / total**2 * units / (units - 1))
            dfs.append(units - 1.0)
    stacked = (
        np.reshape(part, (run.m, -1, len(groups))).transpose(0, 2, 1).reshape(run.m, -1)
        for part in (estimates, variances, dfs)
    )
    estimate, variance, df = stacked
    index = pd.MultiIndex.from_product(
        [groups, column.levels or ["mean"]], names=[by or "group", name if name != by else "level"]
    )
    table = pd.DataFrame(rubin(estimate, variance, df.min(axis=0)), index).drop(columns="p_value")
    if column.levels:  # on the logit scale, the interval of a proportion stays between 0 and 1
        p = table["estimate"]
        odds_factor = np.exp((table["ci_high"] - p) / (p * (1 - p)))
        table["ci_low"], table["ci_high"] = (p / (p + (1 - p) * odds_factor**sign) for sign in (1, -1))
    return table
