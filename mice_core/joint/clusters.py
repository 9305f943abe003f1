"""The clusters that an analysis names, and the columns that describe a whole cluster."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.columns import Column, Columns
from mice_core.errors import InputError
from mice_core.plan import Plan

_BEYOND_CHANCE = 20  # minus the log of the chance that so many values agree within clusters by accident


def clusters_of(table: pd.DataFrame, plan: Plan, columns: Columns) -> Array | None:
    """Each row's cluster, numbered from 0."""
    name = plan.analysis and plan.analysis.cluster
    if not name or name not in columns:
        return None
    labels = pd.factorize(table.iloc[:, list(columns).index(name)])[0]
    if labels.min() < 0:
        raise InputError(f"The cluster '{name}' is missing in {np.sum(labels < 0):,} rows.")
    return labels


def cluster_means(columns: Iterable[Array], clusters: Array) -> Array:
    """Shaped (columns, clusters)."""
    return np.array([np.bincount(clusters, column) for column in columns]) / np.bincount(clusters)


def cluster_wide(plan: Plan, columns: Columns, clusters: Array) -> dict[str, Column]:
    """The columns with one value for each cluster. What one of its rows records is known for the others."""
    found = {}
    for name, column in columns.items():
        is_plain = not (column.set_aside or column.question or plan.variable(name).only_if) and column.censored is None
        if is_plain and (values := _cluster_values(column, clusters)) is not None:
            found[name] = replace(column, values=values[clusters])
    return found


def _cluster_values(column: Column, clusters: Array) -> Array | None:
    labels, observed = clusters[~column.missing], column.observed
    values = np.full(clusters.max() + 1, np.nan)
    values[labels] = observed
    if (values[labels] != observed).any():
        return None
    shares = np.unique(observed, return_counts=True)[1] / len(observed)
    repeats = len(observed) - np.count_nonzero(~np.isnan(values))
    return values if -repeats * np.log(shares @ shares) > _BEYOND_CHANCE else None
