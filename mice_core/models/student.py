"""Linear regression with Student-t errors, for heavy tails on both sides."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from mice_core.arrays import Array, Generator
from mice_core.models.base import UNBOUNDED, Fit, Model
from mice_core.models.design import Design
from mice_core.models.distributions import Distribution
from mice_core.models.solvers import WEAK, LeastSquares, fit_indices, intercepts


@dataclass(eq=False)
class StudentDistribution(Distribution):
    centre: Array
    unit: float
    df: float

    def log_density(self, y: Array) -> Array:
        t = (y - self.centre) / self.unit
        peak = -special.betaln(self.df / 2, 0.5) - math.log(self.unit * math.sqrt(self.df))
        return peak - (self.df + 1) / 2 * np.log1p(t * t / self.df)

    def score(self, y: Array) -> Array:
        t = (y - self.centre) / self.unit
        return np.copysign(special.ndtri(special.stdtr(self.df, -np.abs(t))), t)

    def value(self, z: Array) -> Array:
        return self.centre + self.unit * np.copysign(special.stdtrit(self.df, special.ndtr(-np.abs(z))), z)

    def sample(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return self.centre + self.unit * rng.standard_t(self.df, shape)


def _df(parameter: float) -> float:
    """Above 2, so that the variance exists; the prior centres it on 8."""
    return 2 + 6 * math.exp(min(parameter, 8))


class Student(Model):
    title = "Student t"
    assumes = "Symmetric errors around a linear mean, with more far-out values than a bell shape allows."
    scale = "the variable's own units"
    complexity = 2
    form = "linear"

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        centre, unit, widths = y.mean(), y.std(), (design.width, 1, 1)
        standard = (y - centre) / unit

        def terms(indices: list[Array]) -> Any:
            sd, df = math.exp(min(max(indices[1][0], -100), 100)), _df(indices[2][0])
            t = (standard - indices[0]) / sd
            weight, stretch = (df + 1) / (df + t * t), df - 2
            by_df = special.digamma((df + 1) / 2) - special.digamma(df / 2) - np.log1p(t * t / df)
            gradients = weight * t / sd, weight * t * t - 1, stretch * (by_df + (weight * t * t - 1) / df) / 2
            in_df = special.zeta(2, df / 2) - special.zeta(2, (df + 1) / 2) - 2 * (df + 5) / (df * (df + 1) * (df + 3))
            pairs = {  # Fisher's information (Lange, Little and Taylor 1989)
                (0, 0): (df + 1) / (df + 3) / sd**2,
                (1, 1): 2 * df / (df + 3),
                (2, 1): -2 * stretch / ((df + 1) * (df + 3)),
                (2, 2): float(in_df * stretch**2 / 4),
            }
            return StudentDistribution(indices[0], sd, df).log_density(standard).sum(), gradients, lambda: pairs

        if start is None:
            mean, sd = LeastSquares.of(design, standard).draw(None)
            start = np.append(mean, [math.log(0.8 * sd), 0])
        posterior = fit_indices(design, terms, (WEAK, WEAK, 10.0), widths, start, rng is not None)
        theta = posterior.draw(rng)
        sd, df = unit * math.exp(theta[-2]), _df(theta[-1])
        return Fit(
            (unit * theta[:-2] + intercepts(widths[:1], [centre]))[None],
            lambda indices: StudentDistribution(indices[0], sd, df),
            lambda y: StudentDistribution(y, sd, df).log_density(y),
            posterior.mode,
            self.support.bounds,
        )

    def objection(self, y: Array) -> str | None:
        is_near_bound = np.min(np.abs(np.median(y) - np.array(self.support.bounds))) < 3 * y.std()
        is_cut = is_near_bound or self.support.measured != UNBOUNDED
        return "its likelihood takes no account of a nearby bound or limit" if is_cut else None
