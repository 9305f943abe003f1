"""Gamma regression with a log link."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from mice_core.arrays import Array, Generator
from mice_core.models.base import Fit, Model, needs_positive
from mice_core.models.design import Design
from mice_core.models.distributions import Distribution, score_of
from mice_core.models.solvers import WEAK, Spread, fit_indices, intercepts


@dataclass(eq=False)
class GammaDistribution(Distribution):
    mean: Array
    shape: Array

    @np.errstate(all="ignore")
    def log_density(self, y: Array) -> Array:
        scaled = y * self.shape / self.mean
        return np.where(y > 0, self.shape * np.log(scaled) - scaled - np.log(y) - special.gammaln(self.shape), -np.inf)

    def score(self, y: Array) -> Array:
        scaled = np.maximum(y, 0) * self.shape / self.mean
        return score_of(special.gammainc(self.shape, scaled), special.gammaincc(self.shape, scaled))

    def value(self, z: Array) -> Array:
        shape, z = np.broadcast_arrays(self.shape, z)
        tail, scaled = special.ndtr(-np.abs(z)), np.empty(z.shape)
        scaled[z < 0] = special.gammaincinv(shape[z < 0], tail[z < 0])
        scaled[z >= 0] = special.gammainccinv(shape[z >= 0], tail[z >= 0])
        return scaled * self.mean / self.shape

    def sample(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return rng.standard_gamma(self.shape, shape) * (self.mean / self.shape)


class Gamma(Model):
    title = "Gamma"
    assumes = "Positive, right-skewed values with a lighter tail than the log-normal's. Predictors multiply."
    scale = "natural-log units"
    complexity = 1
    has_spread = True

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        unit, p = y.mean(), design.width
        widths = (p, p if self.varying_spread else 1)
        logs = np.log(y / unit)

        def terms(indices: list[Array]) -> Any:
            log_shape = indices[1] if self.varying_spread else indices[1][:1]
            shape, log_ratio = np.exp(log_shape), logs - indices[0]
            ratio = np.exp(log_ratio)
            core = shape * (log_shape + log_ratio - ratio)
            gradients = shape * (ratio - 1), core + shape * (1 - special.digamma(shape))
            pairs = {(0, 0): shape, (1, 1): shape * (shape * special.zeta(2, shape) - 1)}
            return (core - special.gammaln(shape)).sum(), gradients, lambda: pairs

        if start is None:
            start = intercepts(widths, [0, -math.log(np.var(y / unit))])
        precisions = (WEAK, 1.0 if self.varying_spread else WEAK)
        posterior = fit_indices(design, terms, precisions, widths, start, rng is not None)
        theta = posterior.draw(rng) + intercepts(widths, [math.log(unit), 0])
        shape = Spread.seen(design, theta[p:])
        return Fit(
            shape.stack(theta[:p], theta[p:]),
            lambda indices: GammaDistribution(np.exp(indices[0]), shape(indices)),
            lambda y: GammaDistribution(y, np.exp(shape.highest)).log_density(y),
            posterior.mode,
        )

    def refusal(self, y: Array) -> str | None:
        if self.support.lower > 0 or math.isfinite(self.support.upper):
            return "it knows no bound but zero"
        return needs_positive(y, 0)

    def objection(self, y: Array) -> str | None:
        return None if self.support.lower == 0 else "it cannot draw negative values, which are possible"
