"""A linear mean with errors of any shape: the outcome model that keeps a linear analysis's terms as they are."""

from __future__ import annotations

from typing import Any

import numpy as np

from mice_core.arrays import Array, Generator
from mice_core.models.base import UNBOUNDED, Fit, Model
from mice_core.models.design import Design
from mice_core.models.distributions import Gaussian, Transformed
from mice_core.models.flexible import Scores
from mice_core.models.gaussian import Regression
from mice_core.models.scales import IDENTITY, Linear
from mice_core.models.solvers import LeastSquares

_SCORES = np.linspace(-5, 5, 401)
_MASSES = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()


class FlexibleErrors(Model):
    title = "Linear with flexible errors"
    assumes = "A linear mean on the variable's own scale, with errors of one shape that is learnt from the data."
    scale = "the variable's own units"
    complexity = 3
    has_spread = True
    form = "linear"
    is_for_outcomes = True

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        regression = Regression.fit(design, y, UNBOUNDED, self.varying_spread, rng, start)
        indices = design.predict(regression.coefficients)
        if len(indices) > 1:
            # Weighting by the spread would, where the mean is not quite linear, fit another line than the analysis
            # does. So the mean is unweighted least squares, drawn by adding fresh errors of that spread.
            noise = 0 if rng is None else regression.spread(indices) * rng.standard_normal(len(y))
            regression.coefficients[0] = LeastSquares.of(design, y + noise).posterior.mode
            indices[0] = design.predict(regression.coefficients[0])
        residuals = (y - indices[0]) / regression.spread(indices)
        scale = Scores.fit(IDENTITY, Design.of(rows=len(y)), residuals, residuals, None, rng)
        scores = scale.forward(residuals)
        errors = Transformed(Gaussian(scores.mean(), scores.std()), scale)
        # The regression drew the mean and the spread; the errors give only the shape.
        quantiles = errors.value(_SCORES)
        mean = _MASSES @ quantiles
        sd = np.sqrt(_MASSES @ (quantiles - mean) ** 2)
        # The margin covers a peak that falls between two of the quantiles.
        peak = errors.log_density(quantiles).max() + 0.07 + np.log(sd) - regression.spread.lowest

        def distribution(indices: Array) -> Transformed:
            unit = regression.spread(indices) / sd
            return Transformed(errors, Linear(indices[0] - mean * unit, unit))

        return Fit(regression.coefficients, distribution, lambda y: peak, regression.mode, self.support.bounds)

    def objection(self, y: Array) -> str | None:
        return "its likelihood cannot allow for censoring" if self.support.measured != UNBOUNDED else None
