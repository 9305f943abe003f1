"""Posterior modes and draws: conjugate for least squares, Newton and Laplace for the rest."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from scipy.linalg import lapack

from mice_core.arrays import Array, Generator
from mice_core.models.design import Design

WEAK = 1 / 2.5**2  # prior precision of an effect, in standard deviations or log odds
_FEW_CASES, _RESAMPLED = 5, 32

# Parameters -> log likelihood, its gradient, and a function that gives the information.
Objective = Callable[[Array], tuple[float, Array, Callable[[], Array]]]
# Indices -> log likelihood, each row's gradient, and each row's information for the pairs (a, b <= a) that have any.
RowTerms = Callable[[list[Array]], tuple[float, Sequence[Array], Callable[[], dict[tuple[int, int], Array | float]]]]


@dataclass(frozen=True, eq=False)
class Posterior:
    """A normal distribution, given by its mode and the lower Cholesky factor of its precision."""

    mode: Array
    root: Array

    def deviation(self, rng: Generator) -> Array:
        return lapack.dtrtrs(self.root, rng.standard_normal(len(self.mode)), lower=1, trans=1)[0]

    def draw(self, rng: Generator | None) -> Array:
        return self.mode if rng is None else self.mode + self.deviation(rng)


@dataclass(frozen=True, eq=False)
class Approximation(Posterior):
    """The normal distribution at a posterior's mode."""

    log_posterior: Callable[[Array], float]

    def draw_given(self, cases_each: float, rng: Generator | None) -> Array:
        """With few cases for each coefficient, some normal draws would make a rare outcome common.

        Then one of several is chosen, by its importance under the exact posterior.
        """
        if rng is None or cases_each >= _FEW_CASES:
            return self.draw(rng)
        deviations = np.array([self.deviation(rng) for _ in range(_RESAMPLED)])
        weights = [self.log_posterior(self.mode + deviation) for deviation in deviations]
        weights += np.sum((deviations @ self.root) ** 2, axis=1) / 2 + rng.gumbel(size=_RESAMPLED)
        return self.mode + deviations[np.fmax(weights, -np.inf).argmax()]


def cholesky(precision: Array) -> Array:
    root, failed = lapack.dpotrf(precision, lower=1)
    if failed:  # rounding can tip a nearly singular matrix over
        root, failed = lapack.dpotrf(precision + np.diag(1e-8 * np.abs(precision.diagonal()) + 1e-10), lower=1)
    if failed:
        raise FloatingPointError("the information matrix is not positive definite")
    return root


def solve(root: Array, right: Array) -> Array:
    return lapack.dpotrs(root, right, lower=1)[0]


@dataclass(frozen=True, eq=False)
class LeastSquares:
    posterior: Posterior  # for a residual standard deviation of one
    squares: float
    df: int

    @classmethod
    def of(cls, design: Design, y: Array) -> LeastSquares:
        centre = y.sum() / len(y)
        centred, known = y - centre, design.known_cross
        cross, total = known[1] if known and known[0] is y else design.cross(centred), centred @ centred
        if not math.isfinite(total):
            raise FloatingPointError("some values are not finite")
        root = cholesky(design.gram + WEAK * design.prior)
        mode = solve(root, cross)
        squares = max(total - mode @ (2 * cross - design.gram @ mode), 1e-14 * total, 1e-300)
        mode[0] += centre
        return cls(Posterior(mode, root), squares, max(len(y) - design.width, 1))

    def draw(self, rng: Generator | None) -> tuple[Array, float]:
        """Coefficients and the residual standard deviation."""
        if rng is None:
            return self.posterior.mode, math.sqrt(self.squares / self.df)
        sd = math.sqrt(self.squares / rng.chisquare(self.df))
        return self.posterior.mode + sd * self.posterior.deviation(rng), sd


def residual_products(design: Design, responses: Array, weights: Array | None) -> Array:
    """Cross-products of what least squares leaves of each of `responses`, which is (responses, rows)."""
    responses = responses - responses.mean(axis=1, keepdims=True)
    weighted = responses if weights is None else responses * weights
    gram = design.gram if weights is None else (rooted := design.x * np.sqrt(weights)) @ rooted.T
    cross = design.cross(weighted)
    return weighted @ responses.T - cross.T @ solve(cholesky(gram + WEAK * design.prior), cross)


def newton(objective: Objective, start: Array, prior: Array, for_draw: bool) -> Approximation:
    """Climb to the mode, halving any step that overshoots. `prior` is the precision of a normal prior about zero.

    The decrement is the squared length of the next step in standard errors. Once it is under a half, that step
    lands far closer to the mode than a draw will.
    """
    tolerance = 0.5 if for_draw else 1e-4
    theta, best, step, root = start, -math.inf, np.zeros(len(start)), None
    decrement = math.inf
    for _ in range(200):
        log_likelihood, gradient, information = objective(theta + step)
        pull = prior @ (theta + step)
        value = log_likelihood - float(pull @ (theta + step)) / 2
        if not value >= best - 1e-9 * abs(best):
            step = step / 2
            continue
        theta, best, gradient = theta + step, value, gradient - pull
        # After a step of a standard error or so in each direction, the information has barely changed.
        if root is None or not for_draw or decrement > len(theta) or gradient @ solve(root, gradient) > 0.05:
            root = cholesky(information() + prior)
        step = solve(root, gradient)
        decrement = float(gradient @ step)
        if decrement < tolerance:
            break
    if root is None or not math.isfinite(decrement):
        raise FloatingPointError("the likelihood is not finite")
    mode = theta + step if decrement < tolerance else theta
    return Approximation(mode, root, lambda at: objective(at)[0] - at @ prior @ at / 2)


def fit_indices(
    design: Design,
    terms: RowTerms,
    precisions: Sequence[float],
    widths: Sequence[int],
    start: Array,
    for_draw: bool,
) -> Approximation:
    """Newton's method for a likelihood of several indices. One of width 1 is a constant: the intercept alone."""
    edges = [0, *accumulate(widths)]
    spans = [slice(a, b) for a, b in zip(edges, edges[1:])]
    xs = [design.x[:width] for width in widths]
    prior = np.zeros((edges[-1], edges[-1]))
    for span, width, precision in zip(spans, widths, precisions):
        prior[span, span] = precision * design.prior[:width, :width]

    def objective(theta: Array) -> tuple[float, Array, Callable[[], Array]]:
        log_likelihood, gradients, pairs = terms([theta[span] @ x for span, x in zip(spans, xs)])

        def information() -> Array:
            matrix = np.zeros_like(prior)
            for (a, b), weight in pairs().items():
                if isinstance(weight, float):
                    block = weight * design.gram[: widths[a], : widths[b]]
                elif a == b:  # a product of a matrix with itself takes half the work
                    rooted = xs[a] * np.sqrt(np.abs(weight))
                    block = rooted @ rooted.T
                else:
                    block = (xs[a] * weight) @ xs[b].T
                matrix[spans[a], spans[b]], matrix[spans[b], spans[a]] = block, block.T
            return matrix

        return log_likelihood, np.concatenate([x @ gradient for x, gradient in zip(xs, gradients)]), information

    return newton(objective, start, prior, for_draw)


def intercepts(widths: Sequence[int], values: Sequence[float]) -> Array:
    """Parameters for `fit_indices` with these intercepts and no effects."""
    start = np.zeros(sum(widths))
    start[[0, *accumulate(widths[:-1])]] = values
    return start


@dataclass(frozen=True, eq=False)
class Spread:
    """A log spread: one number, or the second index, held near the range that the data showed.

    A log-linear spread is not to be trusted far out: too small, it would make a row's likelihood a spike.
    """

    lowest: float
    highest: float

    @classmethod
    def seen(cls, design: Design, coefficients: Array) -> Spread:
        if len(coefficients) == 1:
            return cls(float(coefficients[0]), float(coefficients[0]))
        index = np.sort(design.predict(coefficients))
        low, middle, usual, high = index[[len(index) // 100, len(index) // 2, -1 - len(index) // 50, -1]].tolist()
        high = min(high, 2 * usual - middle)  # an imputed outlier must not widen its own next draw without end
        if not math.isfinite(high - low):
            raise FloatingPointError("the spread is not finite")
        return cls(low, high + min((high - middle) / 2, 0.5))

    def stack(self, location: Array, spread: Array) -> Array:
        return location[None] if self.lowest == self.highest else np.array([location, spread])

    def __call__(self, indices: Array) -> Array:
        if self.lowest == self.highest:
            return np.exp(self.lowest)
        return np.exp(np.minimum(np.maximum(indices[1], self.lowest), self.highest))
