"""Sets of columns that a linear equation nearly ties together, in a table with gaps. Arrays only."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mice_core.arrays import Array

_ROWS = 400
_NEIGHBOURS = 60  # on either side, so that very wide tables take linear time
_MOST_TERMS = 40
_UNEXPLAINED = 0.01  # of the variance, at most


def dependent_sets(columns: Array) -> Iterator[tuple[int, ...]]:
    """Positions among `columns`, which has a row for each variable, NaN where missing.

    Each variable in turn is regressed on the others, chosen one at a time on the rows where the chosen are
    observed. With many incomplete variables no row is complete, so one decomposition of them all would not do.
    """
    is_seen = ~np.isnan(columns)
    filled, counts = np.where(is_seen, columns, 0), np.maximum(is_seen.sum(1, keepdims=True), 1)
    centred = np.where(is_seen, filled - filled.sum(1, keepdims=True) / counts, 0)
    scaled = centred / np.maximum(np.sqrt((centred**2).sum(1, keepdims=True) / counts), 1e-300)
    for target in range(len(columns)):
        start = max(0, min(target - _NEIGHBOURS, len(columns) - 2 * _NEIGHBOURS))
        near, rows = slice(start, start + 2 * _NEIGHBOURS), np.flatnonzero(is_seen[target])
        if sources := _explaining(scaled[near], is_seen[near], target - start, rows):
            yield tuple(sorted([target, *(start + source for source in sources)]))


def _explaining(columns: Array, is_seen: Array, target: int, rows: Array) -> list[int]:
    chosen: list[int] = []
    unexplained = 1.0
    while len(rows) >= 2 * len(chosen) + 8:
        values, seen = columns[:, rows[:_ROWS]], is_seen[:, rows[:_ROWS]]
        count = values.shape[1]
        basis = np.linalg.qr(np.column_stack([np.ones(count), *values[chosen]]))[0]
        left = (values - (values @ basis) @ basis.T) * seen
        residual, spread = left[target], values[target].var() * count
        if spread < 1e-12:
            return []
        unexplained = residual @ residual / spread
        if unexplained < 1e-13 or len(chosen) == _MOST_TERMS:
            break
        lengths, shared = np.einsum("ij,ij->i", left, left), seen.sum(1)
        gains = (left @ residual) ** 2 / (np.maximum(lengths, 1e-300) * (seen @ residual**2) + 1e-300)
        gains[(lengths < 1e-10 * count) | (shared < 2 * len(chosen) + 10)] = 0
        gains[target] = 0
        best = int(np.argmax(gains * np.minimum(shared, 50)))
        # Each of k equal parts explains 1/k of their total, and chance about 8/n at best.
        if gains[best] < min(0.25, 13 / max(shared[best], 1)):
            break
        chosen.append(best)
        rows = rows[is_seen[best, rows]]
    return _needed(columns[:, rows[:_ROWS]], target, chosen) if unexplained < _UNEXPLAINED else []


def _needed(values: Array, target: int, chosen: list[int]) -> list[int]:
    """Without the columns that later choices made idle."""
    while chosen:
        slopes, errors = regression(values[target], values[chosen])
        weakest = int(np.argmin(np.abs(slopes) / errors))
        if abs(slopes[weakest]) > 6 * errors[weakest]:
            break
        chosen = chosen[:weakest] + chosen[weakest + 1 :]
    return chosen


def regression(target: Array, sources: Array) -> tuple[Array, Array]:
    """Slopes and their standard errors, with an intercept and without the rows that fit worst, which may be typos."""
    scale = np.maximum(sources.std(1), 1e-300)
    design = np.column_stack([np.ones(len(target)), ((sources.T - sources.mean(1)) / scale)])
    keep = np.ones(len(target), bool)
    for _ in range(2):
        inverse = np.linalg.pinv(design[keep])
        coefficients = inverse @ target[keep]
        residual = np.abs(target - design @ coefficients)
        noise = max(np.sqrt((residual[keep] ** 2).sum() / max(keep.sum() - design.shape[1], 1)), 1e-9 * target.std())
        keep = residual <= 4 * noise
    return coefficients[1:] / scale, (noise * np.linalg.norm(inverse, axis=1)[1:] + 1e-300) / scale
