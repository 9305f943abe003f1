"""The worked examples as distributions, shared by the lessons and their exercises."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from mice_core.arrays import Array, Generator
from mice_core.models.categorical import Bernoulli
from mice_core.models.distributions import Distribution, Gaussian, Transformed
from mice_core.models.scales import Log
from mice_core.sampler import draws

_SCORES = np.linspace(-12, 12, 2401)  # normal scores, fine enough for every digit that a lesson prints
_LOG_WEIGHTS = Gaussian(0.0, 1.0).log_density(_SCORES)


def lognormal(mean: float, sd: float) -> Distribution:
    return Transformed(Gaussian(mean, sd), Log())


def event(probability: float | Array) -> Distribution:
    return Bernoulli(logit(probability), np.array([0.0, 1.0]))


def value_at(distribution: Distribution, z: float) -> float:
    return float(distribution.value(np.asarray(z)))


def quantile_at(distribution: Distribution, u: float) -> float:
    return float(distribution.quantile(np.asarray(u)))


def share_below(distribution: Distribution, y: float) -> float:
    return float(distribution.cdf(np.asarray(y)))


def density(distribution: Distribution, y: Array) -> Array:
    return np.exp(distribution.log_density(y))


def moments(distribution: Distribution) -> tuple[float, float]:
    """The mean and the standard deviation."""
    return _moments(distribution.value(_SCORES), np.exp(_LOG_WEIGHTS))


def _moments(values: Array, weights: Array) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return float(mean), float(np.average((values - mean) ** 2, weights=weights) ** 0.5)


@dataclass(frozen=True)
class Product:
    """What one gap is drawn from compatibly: its covariate model times the likelihood of the outcome `y`."""

    covariate: Distribution
    outcome: Callable[[Array], Gaussian]  # of the covariate's value
    y: float

    def likelihood(self, x: Array) -> Array:
        """As a share of the most that it could be."""
        return np.exp(self._log_weight(x))

    def _log_weight(self, x: Array) -> Array:
        outcome = self.outcome(x)
        return outcome.log_density(np.asarray(self.y)) - outcome.log_density(np.asarray(outcome.mean))

    @cached_property
    def _masses(self) -> tuple[Array, Array]:
        values = self.covariate.value(_SCORES)
        return values, np.exp(_LOG_WEIGHTS + self._log_weight(values)) * (_SCORES[1] - _SCORES[0])

    def density(self, x: Array) -> Array:
        return density(self.covariate, x) * self.likelihood(x) / self._masses[1].sum()

    def moments(self) -> tuple[float, float]:
        return _moments(*self._masses)

    def sample(self, rng: Generator, count: int) -> Array:
        """By the sampler's own routine."""
        with np.errstate(all="ignore"):
            return draws.draw(lambda rows: self.covariate, lambda x, rows: self._log_weight(x), count, True, rng)


def normal_example(y: float, z: float, effect: float = 2.0) -> Product:
    """X is standard normal, Z given X is N(0.5X, 0.75), and Y given both is N(2 + 3X + effect·Z, 4)."""
    return Product(Gaussian(0.5 * z, 0.75**0.5), lambda x: Gaussian(2 + 3 * x + effect * z, 2.0), y)


def implied_analysis(x: float, effect: float = 2.0) -> tuple[float, float]:
    """The mean and variance of Y given X alone in the normal example, by averaging over Z."""
    auxiliary = Gaussian(0.5 * x, 0.75**0.5).value(_SCORES)
    mean, sd = _moments(2 + 3 * x + effect * auxiliary, np.exp(_LOG_WEIGHTS))
    return mean, sd**2 + 4


def quadratic_outcome(x: Array, curvature: float = 0.5) -> Gaussian:
    return Gaussian(1 + 2 * x + curvature * x**2, 1.0)


@dataclass(frozen=True)
class Odds:
    """The logistic example for one record: the odds of X = 1 before and after its outcome is seen."""

    prior: float
    ratio: float

    @classmethod
    def of(cls, exposed: float, risks: tuple[float, float], y: int) -> Odds:
        """`exposed` is P(X = 1) given the record's Z, and `risks` are P(Y = 1) for X = 0 and X = 1."""
        prior = density(event(exposed), np.array([0.0, 1.0]))
        likelihood = density(event(np.array(risks)), np.asarray(y))
        return cls(float(prior[1] / prior[0]), float(likelihood[1] / likelihood[0]))

    @property
    def posterior(self) -> float:
        return self.prior * self.ratio

    @property
    def probability(self) -> float:
        return self.posterior / (1 + self.posterior)
