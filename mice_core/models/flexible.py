"""Normal regression on the variable's own normal scores, given its predictors.

The scores are a broken line in the value (or its log, or logit, which keeps the support). Its slopes are fitted by
likelihood together with the regression, and drawn like any other parameter.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from mice_core.arrays import Array, Generator
from mice_core.models.design import Design
from mice_core.models.gaussian import OnAScale
from mice_core.models.scales import IDENTITY, Log, Logit, Scale
from mice_core.models.solvers import newton, residual_products

_FEWEST_IN_TAIL = 12
_SMOOTHNESS = 6.0  # prior precision of the step between neighbouring log slopes


@dataclass(frozen=True, eq=False)
class Scores(Scale):
    base: Scale
    knots: Array
    slopes: Array  # of each segment: one more than the knots
    intercepts: Array

    @classmethod
    def fit(
        cls, base: Scale, design: Design, y: Array, measured: Array, weights: Array | None, rng: Generator | None
    ) -> Scale:
        """Knots lie among the `measured` values: nothing is known of the shape beyond a censoring limit."""
        t, knots = base.forward(y), _knots(np.sort(base.forward(measured)))
        if not knots.size:
            return base
        edges = np.concatenate([[t.min()], knots, [t.max()]])
        unit = t.std()
        ramps = np.minimum(np.maximum(t, edges[:-1, None]), edges[1:, None]) / unit
        products = residual_products(design, ramps, weights)
        counts = np.bincount(_segment(t, knots), minlength=len(knots) + 1) * max(1 - design.width / len(t), 0.1)

        def objective(log_slopes: Array) -> tuple[float, Array, Callable[[], Array]]:
            slopes = np.exp(log_slopes)
            squares = slopes * (products @ slopes)
            information = products * np.outer(slopes, slopes) + np.diag(counts)
            return counts @ log_slopes - squares.sum() / 2, counts - squares, lambda: information

        steps = np.diff(np.eye(len(counts)), axis=0)
        level = math.log(counts.sum() / max(products.sum(), 1e-300)) / 2
        posterior = newton(objective, np.full(len(counts), level), _SMOOTHNESS * steps.T @ steps, rng is not None)
        slopes = np.exp(posterior.draw(rng)) / unit
        # Beyond the data nothing is known of a tail, so it is taken to be no heavier than the middle suggests.
        typical = np.average(slopes, weights=counts)
        knots, slopes = edges, np.concatenate([[max(slopes[0], typical)], slopes, [max(slopes[-1], typical)]])
        intercepts = np.concatenate([[0], np.cumsum((slopes[:-1] - slopes[1:]) * knots)]) - slopes[0] * knots[0]
        return cls(base, knots, slopes, intercepts)

    def forward(self, y: Array) -> Array:
        t = self.base.forward(y)
        segment = _segment(t, self.knots)
        return self.intercepts[segment] + self.slopes[segment] * t

    def inverse(self, t: Array) -> Array:
        segment = _segment(t, self.intercepts[1:] + self.slopes[1:] * self.knots)
        return self.base.inverse((t - self.intercepts[segment]) / self.slopes[segment])

    def log_slope(self, y: Array) -> Array:
        return self.with_log_slope(y)[1]

    def with_log_slope(self, y: Array) -> tuple[Array, Array]:
        t, log_slope = self.base.with_log_slope(y)
        segment = _segment(t, self.knots)
        return self.intercepts[segment] + self.slopes[segment] * t, np.log(self.slopes)[segment] + log_slope


def _segment(x: Array, knots: Array) -> Array:
    # With so few knots, counting them beats a binary search.
    return np.less.outer(knots, x).view(np.int8).sum(axis=0, dtype=np.int8).astype(np.intp)


def _knots(ordered: Array) -> Array:
    """Evenly spaced in normal scores, so that the tails get their share, and each between two distinct values."""
    n = len(ordered)
    if n < 2 * _FEWEST_IN_TAIL:
        return np.empty(0)
    reach = min(-ndtri(_FEWEST_IN_TAIL / n), 2.6)
    ranks = n * ndtr(np.linspace(-reach, reach, 1 + int(2 * reach / 0.5)))
    above = np.unique(np.searchsorted(ordered, ordered[ranks.astype(int)], side="right"))
    above = above[above < n]
    return (ordered[above - 1] + ordered[above]) / 2


class Flexible(OnAScale):
    title = "Flexible (normal scores)"
    assumes = "Any shape, as long as some increasing rescaling, learnt from the data, makes the errors bell-shaped."
    scale = "residual standard deviations of its normal scores"
    complexity = 3

    def scale_for(self, design: Design, y: Array, weights: Array | None, rng: Generator | None) -> Scale:
        (lower, upper), (limit, top) = self.bounds, self.support.measured
        base: Scale = IDENTITY
        if math.isfinite(lower) and y.min() > lower:
            base = Logit(lower, upper) if math.isfinite(upper) and y.max() < upper else Log(lower)
        return Scores.fit(base, design, y, y[(y >= limit) & (y < top)], weights, rng)
