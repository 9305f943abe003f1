"""The clusters that an analysis names, and the columns that describe a whole cluster."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.columns import Column, Columns
from mice_core.errors import InputError
from mice_core.formula import Expression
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


def cluster_wide(
    columns: Columns, conditions: Mapping[str, Expression], order: Iterable[str], clusters: Array
) -> dict[str, Column]:
    """The columns with one value for each cluster. What one of its rows records is known for the others."""
    found: dict[str, Column] = {}
    for name in dict.fromkeys([*order, *columns]):
        column, gates = columns[name], conditions[name].names if name in conditions else ()
        if column.set_aside or column.question or not found.keys() >= set(gates):
            continue
        recorded = np.flatnonzero(~column.missing | column.is_censored)
        source = np.empty(clusters.max() + 1, int)
        source[clusters], source[clusters[recorded]] = np.arange(len(clusters)), recorded
        filled = column.take(source[clusters])
        if _agree(column.take(recorded), filled.take(recorded), len(recorded) - np.unique(clusters[recorded]).size):
            found[name] = filled
    return found


def _agree(recorded: Column, filled: Column, repeats: int) -> bool:
    if not (repeats and np.array_equal(recorded.values, filled.values, equal_nan=True)):
        return False
    limits = [column.censored for column in (recorded, filled) if column.censored is not None]
    if limits and not np.array_equal(limits[0], limits[1], equal_nan=True):
        return False
    shares = np.unique(recorded.values, return_counts=True)[1] / len(recorded.values)
    return bool(-repeats * np.log(shares @ shares) > _BEYOND_CHANCE)
