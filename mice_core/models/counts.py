"""Poisson and negative binomial regression with a log link, counted from the lowest possible value."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from mice_core.arrays import Array, Generator
from mice_core.models.base import Fit, Model
from mice_core.models.design import Design
from mice_core.models.distributions import Distribution, score_of
from mice_core.models.solvers import WEAK, fit_indices, intercepts


@dataclass(eq=False)
class Counts(Distribution):
    """Variance mean + mean²/size. An infinite size is the Poisson."""

    mean: Array
    size: float
    lowest: float

    @np.errstate(all="ignore")
    def log_density(self, y: Array) -> Array:
        k, mean, size = y - self.lowest, self.mean, self.size
        density = special.xlogy(k, mean) - special.gammaln(k + 1)
        if math.isinf(size):
            density = density - mean
        else:
            ways = special.gammaln(k + size) - special.gammaln(size) - k * math.log(size)
            density = density + ways - (k + size) * np.log1p(mean / size)
        return np.where((k >= 0) & (k == np.floor(k)), density, -np.inf)

    def score(self, y: Array) -> Array:
        k = np.floor(np.clip(y - self.lowest, -1, 1e15))
        if math.isinf(self.size):
            below, above = special.gammaincc(k + 1, self.mean), special.gammainc(k + 1, self.mean)
        else:
            share = self.mean / (self.mean + self.size)
            below, above = special.betainc(self.size, k + 1, 1 - share), special.betainc(k + 1, self.size, share)
        return np.where(k < 0, -np.inf, score_of(below, above))

    def score_below(self, y: Array) -> Array:
        return self.score(np.ceil(y) - 1)

    def value(self, z: Array) -> Array:
        """By doubling and then halving, which unlike a library's quantile reaches the far upper tail."""
        z, mean = np.broadcast_arrays(np.minimum(z, 37), self.mean)
        low, high = np.full(z.shape, self.lowest - 1), self.lowest + np.ceil(np.minimum(mean, 1e12))
        unsure = np.ones(z.shape, bool)
        while unsure.any():
            unsure[unsure] = Counts(mean[unsure], self.size, self.lowest).score(high[unsure]) < z[unsure]
            unsure &= high < 1e14
            low[unsure], high[unsure] = high[unsure], 2 * high[unsure] + 1
        while (unsure := high - low > 1).any():
            middle = np.floor((low[unsure] + high[unsure]) / 2)
            is_enough = Counts(mean[unsure], self.size, self.lowest).score(middle) >= z[unsure]
            low[unsure], high[unsure] = np.where(is_enough, [low[unsure], middle], [middle, high[unsure]])
        return high

    def sample(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        rate = self.mean if math.isinf(self.size) else self.mean * rng.standard_gamma(self.size, shape) / self.size
        return self.lowest + rng.poisson(np.minimum(rate, 1e15), shape)


class Poisson(Model):
    title = "Poisson"
    assumes = "Counts whose variance equals their mean. Predictors multiply."
    scale = "natural-log units"
    kinds = ("count",)
    form = "poisson"

    @property
    def lowest(self) -> float:
        return float(np.ceil(max(self.support.lower, 0)))

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        k = y - self.lowest

        def terms(indices: list[Array]) -> Any:
            mean = np.exp(indices[0])
            return k @ indices[0] - mean.sum(), (k - mean,), lambda: {(0, 0): mean}

        if start is None:
            start = intercepts([design.width], [math.log(k.mean() + 0.5 / len(k))])
        posterior = fit_indices(design, terms, [WEAK], [design.width], start, rng is not None)
        return self._fit(posterior.draw_given(np.count_nonzero(k) / design.width, rng), math.inf, posterior.mode)

    def _fit(self, coefficients: Array, size: float, mode: Array) -> Fit:
        lowest = self.lowest
        return Fit(
            coefficients[None],
            lambda indices: Counts(np.exp(indices[0]), size, lowest),
            lambda y: Counts(y - lowest, size, lowest).log_density(y),
            mode,
            (-math.inf, self.support.upper),
        )


class NegativeBinomial(Poisson):
    title = "Negative binomial"
    assumes = "Counts that vary more than their mean alone explains. Predictors multiply."
    complexity = 1

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        k, widths = y - self.lowest, (design.width, 1)
        distinct, position = np.unique(k, return_inverse=True)

        def terms(indices: list[Array]) -> Any:
            mean, size = np.exp(indices[0]), np.exp(indices[1][0])
            ways = special.gammaln(distinct + size) - special.gammaln(size) - distinct * indices[1][0]
            by_ways = special.digamma(distinct + size) - special.digamma(size)
            excess, damping = np.log1p(mean / size), size / (size + mean)
            by_size = size * (by_ways[position] - excess) + damping * (mean - k)
            # The size's expected information has no closed form; its squared gradients estimate it.
            pairs = {(0, 0): mean * damping, (1, 1): by_size * by_size}
            value = ways[position].sum() + k @ indices[0] - (k + size) @ excess
            return value, (damping * (k - mean), by_size), lambda: pairs

        if start is None:
            start = intercepts(widths, [math.log(k.mean() + 0.5 / len(k)), 1.0])
        posterior = fit_indices(design, terms, (WEAK, 2.0), widths, start, rng is not None)
        theta = posterior.draw_given(np.count_nonzero(k) / design.width, rng)
        # Nearly Poisson data bound the size from below only; in its reciprocal the likelihood is close to normal.
        shift = theta[-1] - posterior.mode[-1]
        return self._fit(theta[:-1], math.exp(posterior.mode[-1]) / max(abs(1 - shift), 1e-3), posterior.mode)
