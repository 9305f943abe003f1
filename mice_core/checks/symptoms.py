"""Patterns in residuals that would be standard normal noise under a right model.

A symptom must be beyond noise and large enough to matter. It only points at a fault: one fault has several symptoms.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import chdtrc, ndtr

from mice_core.arrays import Array
from mice_core.columns import Column
from mice_core.models import Design
from mice_core.models.solvers import cholesky, solve

# The share of the residuals' variance that a pattern must explain.
_SMALLEST = {"curvature": 0.02, "omitted_predictor": 0.03, "spread": 0.02, "shape": 0.025}
_SHAPE_ORDERS = 5
_MOST_INTERACTING = 5

Features = Mapping[tuple[str, ...], Array]  # the columns that a pattern involves -> (features, rows)


@dataclass(frozen=True)
class Symptom:
    kind: str
    size: float
    columns: tuple[str, ...] = ()


def symptoms(
    z: Array,
    y: Array,
    design: Design,
    used: Mapping[str, Array],
    unused: Mapping[str, Array],
    columns: Mapping[str, Column],
    level: float,
) -> Iterator[Symptom]:
    """`used` and `unused` hold the columns in and out of the model; `level` is each test's rate of false alarms."""
    plain: Features = {(name,): _plain(columns[name], values) for name, values in used.items()}
    bends = {key: _bends(block) for key, block in plain.items()}
    others: Features = {(name,): _plain(columns[name], values) for name, values in unused.items()}
    omitted = {key: np.vstack([block, _bends(block)]) for key, block in others.items()}
    uneven = {key: np.vstack([block, bends[key][:3]]) for key, block in plain.items()}
    intercept = Design.of(rows=len(z))
    yield from _strongest("curvature", {**bends, **_products(plain, y)}, z, design, level)
    yield from _strongest("omitted_predictor", omitted, z, design, level)
    yield from _strongest("spread", uneven, np.abs(z), intercept, level)

    # Neyman's smooth test, whose polynomials are bounded, so that a few outliers are not a wrong shape.
    means = legvander(2 * ndtr(z) - 1, _SHAPE_ORDERS)[:, 1:].mean(axis=0)
    statistic = len(z) * means**2 @ (2 * np.arange(1, _SHAPE_ORDERS + 1) + 1)
    size = (statistic - 3) / len(z)  # a fitted location and scale leave about three of the orders free
    if chdtrc(_SHAPE_ORDERS - 1, statistic) < level and size >= _SMALLEST["shape"]:
        yield Symptom("shape", float(size))


def _strongest(kind: str, features: Features, target: Array, base: Design, level: float) -> Iterator[Symptom]:
    """Score tests of all the features at once, with sandwich variances so that uneven spread is not a missing term."""
    owners = [key for key, block in features.items() for _ in range(len(block))]
    if not owners:
        return
    both = np.vstack([*features.values(), target])
    before = both.var(axis=1) * len(target)
    both -= solve(cholesky(base.gram + 1e-6 * base.prior), base.x @ both.T).T @ base.x
    squares = np.einsum("ij,ij->i", both, both)
    scores = both[:-1] * both[-1]
    total = scores.sum(axis=1)
    is_clear = chdtrc(1, total**2 / np.einsum("ij,ij->i", scores, scores)) < level / len(owners)
    is_new = squares[:-1] > 1e-6 * before[:-1] + 1e-12
    sizes = np.where(is_clear & is_new, total**2 / (squares[:-1] * squares[-1]) - 1 / len(target), 0)
    if sizes.max() >= _SMALLEST[kind]:
        yield Symptom(kind, float(sizes.max()), owners[sizes.argmax()])


def _standard(values: Array) -> Array:
    """With gaps at the mean."""
    known = values[~np.isnan(values)]
    return np.nan_to_num((values - known.mean()) / (known.std() or 1)) if known.size else np.zeros(len(values))


def _plain(column: Column, values: Array) -> Array:
    if len(column.levels) > 2 and (column.has_text_levels or column.kind == "nominal"):
        return np.equal.outer(np.arange(len(column.levels)), values).astype(float)
    return _standard(values)[None]


def _bends(plain: Array) -> Array:
    """Polynomials in a number's ranks, which no outlier can sway, and a square that reaches further into the tails."""
    distinct, positions, counts = np.unique(plain[0], return_inverse=True, return_counts=True)
    if len(distinct) <= 3:
        return plain[:0]
    ranks = (2 * counts.cumsum() - counts)[positions] / len(positions) - 1
    return np.vstack([np.minimum(plain * plain, 9), legvander(ranks, 4).T[1:]])


def _products(plain: Features, y: Array) -> dict[tuple[str, ...], Array]:
    """Interactions among the predictors that are most related to the variable."""
    response = _standard(y)
    strength = {key: np.abs(block @ response / (block.std(axis=1) + 1e-9)).max() for key, block in plain.items()}
    leading = sorted((key for key in plain if len(plain[key]) <= 6), key=strength.__getitem__)[-_MOST_INTERACTING:]
    return {
        (*a, *b): (plain[a][:, None] * plain[b]).reshape(-1, len(y))
        for a, b in combinations(reversed(leading), 2)
        if min(len(plain[a]), len(plain[b])) == 1
    }
