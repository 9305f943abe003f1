"""Splines and normal scores. Knots come from the observed values, so every imputation shares them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from mice_core.arrays import Array


@dataclass(frozen=True)
class NaturalSpline:
    """Restricted cubic spline (Harrell): the value itself, then one column for each inner knot. Linear outside."""

    knots: tuple[float, ...]

    @classmethod
    def over(cls, observed: Array, df: int) -> NaturalSpline:
        edge = 0.1 if df == 2 else 0.05
        return cls(tuple(np.quantile(observed, np.linspace(edge, 1 - edge, df + 1)).tolist()))

    def __call__(self, x: Array) -> list[Array]:
        *inner, before_last, last = self.knots
        span = last - self.knots[0]

        def cube(knot: float) -> Array:
            beyond = np.maximum(x - knot, 0) / span
            return beyond * beyond * beyond

        tail, end = cube(before_last), cube(last)
        slope = (tail - end) / (last - before_last)
        return [x, *(span * (cube(knot) - end - (last - knot) * slope) for knot in inner)]


@dataclass(frozen=True)
class BSpline:
    """Cubic B-splines, less the first, which the intercept stands for."""

    knots: tuple[float, ...]

    @classmethod
    def over(cls, observed: Array, df: int) -> BSpline:
        return cls(tuple(np.quantile(observed, np.linspace(0, 1, df - 1)).tolist()))

    def __call__(self, x: Array) -> list[Array]:
        from scipy import interpolate

        knots = np.pad(self.knots, 3, mode="edge")
        basis = interpolate.BSpline(knots, np.eye(len(knots) - 4)[:, 1:], 3)(x)
        return list(np.moveaxis(basis, -1, 0))


def score_knots(observed: Array) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Values and their normal scores, for a broken line that stays level beyond the observed range."""
    ordered, n = np.sort(observed), len(observed)
    knots = np.unique(ordered[np.rint((n - 1) * ndtr(np.linspace(-4, 4, 17))).astype(int)])
    middle_ranks = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")) / 2
    return tuple(knots.tolist()), tuple(ndtri(middle_ranks / n).tolist())


# Name: the basis and its fewest degrees of freedom.
SPLINES: dict[str, tuple[type[NaturalSpline] | type[BSpline], int]] = {
    "cr": (NaturalSpline, 2),
    "ns": (NaturalSpline, 2),
    "bs": (BSpline, 3),
}
