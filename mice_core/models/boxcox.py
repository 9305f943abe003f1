"""Normal regression after a power transformation that the data choose (Box and Cox 1964)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from mice_core.arrays import Array, Generator
from mice_core.models.design import Design
from mice_core.models.gaussian import Positive
from mice_core.models.scales import Scale
from mice_core.models.solvers import residual_products

# A negative power has no finite mean, so powers run from 0 (the logarithm) to 2. The profile likelihood is
# smooth: it is computed at a few Chebyshev nodes and interpolated to the rest.
_POWERS = np.linspace(0, 2, 2001)
_NODES = 1 + chebyshev.chebpts1(11)
_INTERPOLATION = chebyshev.chebvander(_POWERS - 1, 10) @ np.linalg.inv(chebyshev.chebvander(_NODES - 1, 10))


@dataclass(frozen=True)
class Power(Scale):
    power: float
    origin: float
    unit: float

    def forward(self, y: Array) -> Array:
        return special.boxcox(np.maximum(y - self.origin, 0) / self.unit, self.power)

    def inverse(self, t: Array) -> Array:
        return self.origin + self.unit * special.inv_boxcox(t, self.power)

    def log_slope(self, y: Array) -> Array:
        return (self.power - 1) * np.log((y - self.origin) / self.unit) - np.log(self.unit)


class BoxCox(Positive):
    title = "Box-Cox"
    assumes = "Positive values that some power, from the logarithm to the square, makes bell-shaped."
    scale = "Box-Cox units, about the log of a ratio"
    complexity = 2

    def scale_for(self, design: Design, y: Array, weights: Array | None, rng: Generator | None) -> Scale:
        # In units of the geometric mean, every power has the same Jacobian, so residuals alone compare them.
        logs = np.log(y - self.origin)
        transformed = np.expm1(np.outer(_NODES, logs - logs.mean())) / _NODES[:, None]
        squares = np.maximum(residual_products(design, transformed, weights).diagonal(), 1e-300)
        profile = -max(len(y) - design.width, 1) / 2 * (_INTERPOLATION @ np.log(squares))
        # Gumbel noise turns the maximum into a draw from the posterior.
        noise = 0 if rng is None else rng.gumbel(size=len(profile))
        return Power(float(_POWERS[np.argmax(profile + noise)]), self.origin, float(np.exp(logs.mean())))
