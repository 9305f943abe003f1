"""A distribution for each row. Rows are the last axis; candidates for them broadcast along the first.

Probabilities are carried as normal scores, z = Φ⁻¹(cdf), which keep both far tails exact and cost a normal model
nothing.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from mice_core.arrays import Array, Generator
from mice_core.models.scales import Scale

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
Bound = Array | float


class Distribution(ABC):
    outcomes: Array | None = None  # its values, if they are few enough to list

    @abstractmethod
    def log_density(self, y: Array) -> Array:
        """Or the log probability, where `y` has one."""

    @abstractmethod
    def score(self, y: Array) -> Array:
        """The normal score of P(Y ≤ y)."""

    @abstractmethod
    def value(self, z: Array) -> Array:
        """The quantile at the normal score `z`."""

    def score_below(self, y: Array) -> Array:
        """The normal score of P(Y < y)."""
        return self.score(y)

    def cdf(self, y: Array) -> Array:
        return ndtr(self.score(y))

    def quantile(self, u: Array) -> Array:
        return self.value(ndtri(u))

    def sample(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return self.value(rng.standard_normal(shape))

    def residual(self, y: Array, rng: Generator) -> Array:
        """Standard normal under a right model (Dunn and Smyth 1996): the score, randomised across a point mass."""
        below, at = np.broadcast_arrays(self.score_below(y), self.score(y))
        return np.where(below < at, between(below, at, rng.standard_normal(at.shape)), at)


def score_of(below: Array, above: Array) -> Array:
    """The normal score of a probability given with its complement, from whichever is the more exact."""
    return np.copysign(ndtri(np.maximum(np.minimum(below, above), 0)), below - above)


@np.errstate(all="ignore")
def log_mass(a: Bound, b: Bound) -> Array:
    """log(Φ(b) − Φ(a)), mirrored into the lower tail, where Φ does not round to one."""
    near, far = log_ndtr(np.minimum(b, -a)), log_ndtr(np.minimum(a, -b))
    return np.where(a < b, near + np.log(-np.expm1(far - near)), -np.inf)


@np.errstate(all="ignore")
def between(a: Bound, b: Bound, z: Array) -> Array:
    """The quantile at score `z` of a standard normal restricted to [a, b]."""
    mass = log_mass(a, b)
    below = np.logaddexp(log_ndtr(a), mass + log_ndtr(z))
    above = np.logaddexp(log_ndtr(-b), mass + log_ndtr(-z))
    return np.copysign(ndtri_exp(np.minimum(below, above)), below - above)


@dataclass(eq=False)
class Gaussian(Distribution):
    mean: Bound
    sd: Bound

    def log_density(self, y: Array) -> Array:
        z = (y - self.mean) / self.sd
        return -0.5 * z * z - (np.log(self.sd) + LOG_ROOT_TWO_PI)

    def score(self, y: Array) -> Array:
        return (y - self.mean) / self.sd

    def value(self, z: Array) -> Array:
        return self.mean + self.sd * z


@dataclass(eq=False)
class Transformed(Distribution):
    """Y, where `scale.forward(Y)` follows `base`."""

    base: Distribution
    scale: Scale

    @np.errstate(all="ignore")
    def log_density(self, y: Array) -> Array:
        t, log_slope = self.scale.with_log_slope(y)
        return np.fmax(self.base.log_density(t) + log_slope, -np.inf)  # NaN, off the scale, becomes impossible

    @np.errstate(all="ignore")
    def score(self, y: Array) -> Array:
        return self.base.score(self.scale.forward(y))

    def value(self, z: Array) -> Array:
        return self.scale.inverse(self.base.value(z))

    def sample(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return self.scale.inverse(self.base.sample(rng, shape))


@dataclass(eq=False)
class Restricted(Distribution):
    """`base`, given that it lies between two bounds."""

    base: Distribution
    lower: Bound
    upper: Bound

    def __post_init__(self) -> None:
        self.outcomes = self.base.outcomes

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        return self.base.score_below(np.asarray(self.lower)), self.base.score(np.asarray(self.upper))

    @cached_property
    def log_kept(self) -> Array:
        """The log of the share of `base` that lies between the bounds."""
        a, b = self._ends
        if np.all(b == np.inf):
            return log_ndtr(-a)
        return log_mass(a, b)

    def log_density(self, y: Array) -> Array:
        # With the bounds hundreds of deviations out, the difference below is only rounding, and can be huge.
        is_possible = (y >= self.lower) & (y <= self.upper) & (self.log_kept > -1e5)
        return np.where(is_possible, self.base.log_density(y) - self.log_kept, -np.inf)

    @np.errstate(all="ignore")
    def _rescored(self, z: Array) -> Array:
        a, b = self._ends
        below, above = log_mass(a, z), log_mass(z, b)
        return np.copysign(ndtri_exp(np.minimum(np.minimum(below, above) - self.log_kept, 0)), below - above)

    def score(self, y: Array) -> Array:
        return self._rescored(self.base.score(y))

    def score_below(self, y: Array) -> Array:
        return self._rescored(self.base.score_below(y))

    def value(self, z: Array) -> Array:
        # The bounds only undo rounding: the quantile itself lies between them.
        return np.clip(self.base.value(between(*self._ends, z)), self.lower, self.upper)

    def sample(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        """A score that falls between the bounds is already a draw; the others are drawn again, by inversion."""
        a, b = self._ends
        z = rng.standard_normal(shape)
        outside = np.nonzero((z <= a) | (z >= b))
        if outside[0].size:
            a, b = np.broadcast_to(a, shape)[outside], np.broadcast_to(b, shape)[outside]
            z[outside] = between(a, b, rng.standard_normal(len(a)))
        return self.base.value(z)


class Finite(Distribution):
    """A few ascending `outcomes`, each with a probability."""

    outcomes: Array

    @property
    @abstractmethod
    def probabilities(self) -> Array:
        """Shaped (outcomes, ..., rows)."""

    def _sum_where(self, test: np.ufunc, y: Array) -> Array:
        return np.asarray(sum(p * test(outcome, y) for outcome, p in zip(self.outcomes, self.probabilities)))

    @np.errstate(divide="ignore")
    def log_density(self, y: Array) -> Array:
        return np.log(self._sum_where(np.equal, y))

    def score(self, y: Array) -> Array:
        return score_of(self._sum_where(np.less_equal, y), self._sum_where(np.greater, y))

    def score_below(self, y: Array) -> Array:
        return score_of(self._sum_where(np.less, y), self._sum_where(np.greater_equal, y))

    def value(self, z: Array) -> Array:
        below = self.probabilities.cumsum(axis=0)[:-1]
        above = self.probabilities[::-1].cumsum(axis=0)[-2::-1]
        return self.outcomes[sum(z > step for step in score_of(below, above))]

    def sample(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        u = rng.random(shape)
        return self.outcomes[sum(u > below for below in self.probabilities.cumsum(axis=0)[:-1])]
