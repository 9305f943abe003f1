"""Normal regression on some scale, between bounds or not, with constant or varying spread."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import erf

from mice_core.arrays import Array, Generator
from mice_core.models.base import UNBOUNDED, Fit, Model, needs_positive
from mice_core.models.design import Design
from mice_core.models.distributions import (
    LOG_ROOT_TWO_PI,
    Bound,
    Distribution,
    Gaussian,
    Restricted,
    Transformed,
    log_mass,
)
from mice_core.models.scales import IDENTITY, Log, Logit, Scale
from mice_core.models.solvers import WEAK, LeastSquares, Spread, fit_indices, intercepts

SPREAD_PRIOR = 4.0  # precision of an effect on a log standard deviation


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: Array
    spread: Spread
    mode: Array | None = None

    @classmethod
    def fit(
        cls, design: Design, t: Array, bounds: tuple[Bound, Bound], varies: bool, rng: Generator | None, start: Any
    ) -> Regression:
        squares = LeastSquares.of(design, t)
        is_truncated = _bounds_matter(design, squares, bounds)
        if not (is_truncated or varies):
            mean, sd = squares.draw(rng)
            return cls(mean[None], Spread(math.log(sd), math.log(sd)))

        mean, sd = squares.draw(None)
        centre, unit, p = t.mean(), t.std(), design.width
        widths = (p, p if varies else 1)
        if start is None:
            start = intercepts(widths, [-centre / unit, math.log(sd / unit)])
            start[:p] += mean / unit
        lower, upper = ((bound - centre) / unit for bound in (bounds if is_truncated else UNBOUNDED))
        terms = _likelihood((t - centre) / unit, lower, upper, is_truncated)
        posterior = fit_indices(design, terms, (WEAK, SPREAD_PRIOR), widths, start, rng is not None)
        theta = posterior.draw(rng)
        if rng is not None and not varies:
            # Truncation bends the likelihood in (μ, log σ). In (μ/σ², 1/σ²) it is close to normal, so draw there.
            deviation = theta - posterior.mode
            while abs(deviation[-1]) > 0.4:
                deviation = posterior.deviation(rng)
            precision_ratio = 1 - 2 * deviation[-1]
            theta = posterior.mode + np.append(deviation[:-1] / precision_ratio, -math.log(precision_ratio) / 2)
        theta = theta * np.repeat([unit, 1], widths) + intercepts(widths, [centre, math.log(unit)])
        spread = Spread.seen(design, theta[p:])
        return cls(spread.stack(theta[:p], theta[p:]), spread, posterior.mode)


def _bounds_matter(design: Design, squares: LeastSquares, bounds: tuple[Bound, Bound]) -> bool:
    """Whether ignoring the bounds would move the fit by a tenth of a standard error."""
    if all(isinstance(bound, float) and math.isinf(bound) for bound in bounds):
        return False
    mean, sd = squares.draw(None)
    fitted = design.predict(mean)
    distance = np.clip(np.minimum(fitted - bounds[0], bounds[1] - fitted) / sd, 0, 10)
    return bool((1 + distance) @ np.exp(-0.5 * distance * distance) > 0.25 * math.sqrt(len(fitted)))


def _likelihood(t: Array, lower: Bound, upper: Bound, is_truncated: bool) -> Callable[[list[Array]], Any]:
    """In μ and log σ, with Fisher's information, which for a truncated normal takes its first four moments."""

    def plain(indices: list[Array]) -> Any:
        precision = np.exp(-indices[1])
        r = (t - indices[0]) * precision
        pairs = {(0, 0): precision * precision, (1, 1): 2.0}
        return -(r @ r) / 2 - indices[1].sum(), (r * precision, r * r - 1), lambda: pairs

    def truncated(indices: list[Array]) -> Any:
        mean, precision = indices[0], np.exp(-indices[1])
        r, a, b = ((value - mean) * precision for value in (t, lower, upper))
        mass = log_mass(a, b)
        edge = [0.0] * 4  # a^k φ(a) − b^k φ(b), over the mass between them
        for sign, bound, end in ((1, lower, a), (-1, upper, b)):
            if np.isfinite(bound).any():
                end = np.clip(end, -1e3, 1e3)
                power = sign * np.exp(-0.5 * end * end - LOG_ROOT_TWO_PI - mass)
                for k in range(4):
                    edge[k], power = edge[k] + power, power * end
        m1, m2 = edge[0], 1 + edge[1]

        def pairs() -> dict[tuple[int, int], Array]:
            m3, m4 = 2 * m1 + edge[2], 3 * m2 + edge[3]
            location, spread = np.maximum(m2 - m1 * m1, 1e-12), np.maximum(m4 - m2 * m2, 1e-12)
            most = np.sqrt(location * spread)  # rounding, far in a tail, must not break the covariance
            both = np.clip(m3 - m1 * m2, -most, most)
            return {(0, 0): location * precision * precision, (1, 0): both * precision, (1, 1): spread}

        return -(r @ r) / 2 - indices[1].sum() - mass.sum(), ((r - m1) * precision, r * r - m2), pairs

    return truncated if is_truncated else plain


class OnAScale(Model):
    """What the normal models share. Each says which scale it uses, and may learn it from the data."""

    has_spread = True

    @property
    def bounds(self) -> tuple[float, float]:
        return self.support.bounds

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        weights, mode = start or (None, None)
        if self.varying_spread and start is None:
            # A learnt scale must not mistake uneven spread for heavy tails, so it is weighted by a first fit.
            weights = self.fit(design, y, None, (None, None)).mode[0]
        if weights is not None and len(weights) != len(y):
            weights = None
        scale = self.scale_for(design, y, weights, rng)
        forward = (lambda values: values) if scale is IDENTITY else scale.forward
        lower, upper = map(float, self.bounds if scale is IDENTITY else map(forward, map(np.asarray, self.bounds)))
        bounds: tuple[Bound, Bound] = (lower, upper)
        if design.limits is not None:
            bounds = (np.maximum(lower, forward(design.limits[0])), np.minimum(upper, forward(design.limits[1])))
        regression = Regression.fit(design, forward(y), bounds, self.varying_spread, rng, mode)
        if len(regression.coefficients) > 1:
            weights = regression.spread(design.predict(regression.coefficients)) ** -2
            weights = weights / weights.mean()
        return normal_fit(regression, scale, (lower, upper), (weights, regression.mode))


def normal_fit(regression: Regression, scale: Scale, bounds: tuple[float, float], mode: Any = None) -> Fit:
    """`bounds` are on the transformed scale."""

    def distribution(indices: Array) -> Distribution:
        normal: Distribution = Gaussian(indices[0], regression.spread(indices))
        if bounds != UNBOUNDED:
            normal = Restricted(normal, *bounds)
        return normal if scale is IDENTITY else Transformed(normal, scale)

    def ceiling(y: Array) -> Array | float:
        # Wherever the mean lies, the bounds keep at least the mass within the nearer one's distance of the value.
        peak = -regression.spread.lowest - LOG_ROOT_TWO_PI
        if bounds != UNBOUNDED:
            t = scale.forward(y)
            room = np.minimum(t - bounds[0], bounds[1] - t) * math.exp(-regression.spread.lowest)
            peak = peak - np.log(erf(room / math.sqrt(2)))
        return peak if scale is IDENTITY else peak + scale.log_slope(y)

    return Fit(regression.coefficients, distribution, ceiling, mode)


class Normal(OnAScale):
    title = "Normal"
    assumes = "Symmetric, bell-shaped errors around a linear mean. Any value is possible."
    scale = "the variable's own units"
    form = "linear"

    @property
    def bounds(self) -> tuple[float, float]:
        return UNBOUNDED

    def objection(self, y: Array) -> str | None:
        return None if self.support.bounds == UNBOUNDED else "it can draw values outside the bounds"


class Truncated(OnAScale):
    title = "Truncated normal"
    assumes = "A bell shape cut off at true bounds, with no pile of values on them."
    scale = "the variable's own units"
    form = "linear"

    def objection(self, y: Array) -> str | None:
        has_bound = self.support.bounds != UNBOUNDED
        return None if has_bound else "there is no bound, so it is the normal model"


class Positive(OnAScale):
    """Measured from zero or, if values can be negative, from their lower bound."""

    @property
    def origin(self) -> float:
        return min(self.support.lower, 0.0) if math.isfinite(self.support.lower) else 0.0

    def refusal(self, y: Array) -> str | None:
        return needs_positive(y, self.origin)

    def objection(self, y: Array) -> str | None:
        return None if math.isfinite(self.support.lower) else "it cannot draw negative values, which are possible"


class LogNormal(Positive):
    title = "Log-normal"
    assumes = "Positive, right-skewed values whose logarithm is bell-shaped. Predictors multiply."
    scale = "natural-log units"
    form = "log"

    def scale_for(self, design: Design, y: Array, weights: Array | None, rng: Generator | None) -> Scale:
        return Log(self.origin)


class Proportion(OnAScale):
    title = "Logit-normal"
    assumes = "A share strictly between two bounds, thinning out towards both, whose logit is bell-shaped."
    scale = "logit units"

    def scale_for(self, design: Design, y: Array, weights: Array | None, rng: Generator | None) -> Scale:
        return Logit(*self.bounds)

    def refusal(self, y: Array) -> str | None:
        if not np.isfinite(self.bounds).all():
            return "it needs a lower and an upper bound"
        return "some values lie on a bound" if np.isin(y, self.bounds).any() else None
