"""Proportional-odds regression: P(Y ≤ k) = expit(threshold k − index)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit

from mice_core.arrays import Array, Generator
from mice_core.models.base import Fit, Model, certain
from mice_core.models.design import Design
from mice_core.models.distributions import Finite
from mice_core.models.solvers import WEAK, newton

_MOST_LEVELS = 60


@dataclass(eq=False)
class Ordered(Finite):
    index: Array
    thresholds: Array  # from -inf to inf
    outcomes: Array

    @cached_property
    def probabilities(self) -> Array:
        # This product form, unlike a difference of two probabilities, stays exact in both tails.
        distance = np.add.outer(self.thresholds, -self.index)
        gaps = -np.expm1(-np.diff(self.thresholds)).reshape(-1, *[1] * self.index.ndim)
        return expit(distance[1:]) * expit(-distance[:-1]) * gaps

    @np.errstate(all="ignore")
    def log_density(self, y: Array) -> Array:
        level = np.searchsorted(self.outcomes[:-1], y)
        low, high = self.thresholds[level], self.thresholds[level + 1]
        gap = np.where(self.outcomes[level] == y, -np.expm1(low - high), 0)
        return np.log(gap / ((1 + np.exp(self.index - high)) * (1 + np.exp(low - self.index))))


class Ordinal(Model):
    title = "Ordinal (proportional odds)"
    assumes = "Ordered values, where a predictor shifts the odds of every step by the same factor."
    scale = "log odds of a higher level"
    kinds = ("ordinal", "binary", "count")
    complexity = 1

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        outcomes = np.array(self.support.outcomes)
        level, k, p = np.searchsorted(outcomes[:-1], y), len(outcomes), design.width
        x = design.x
        # The intercept stands for the first threshold; the rest follow by log gaps, which keeps them in order.
        counts = np.bincount(level, minlength=k)
        reach = np.tri(k + 1, k - 2, -2)  # which gaps add up to each threshold

        def thresholds(log_gaps: Array) -> Array:
            return np.concatenate([[-np.inf, 0], np.cumsum(np.exp(log_gaps)), [np.inf]])

        def objective(theta: Array) -> tuple[float, Array, Callable[[], Array]]:
            gaps, cuts, index = np.exp(theta[p:]), thresholds(theta[p:]), theta[:p] @ x
            up_to, from_on = expit(cuts[level + 1] - index), expit(index - cuts[level])
            inner = counts[1:-1] + 0.5  # half a case in each level keeps an empty one open
            value = np.log(up_to * from_on).sum() + inner @ np.log(-np.expm1(-gaps))
            by_cut = np.bincount(level + 1, 1 - up_to, k + 1) - np.bincount(level, 1 - from_on, k + 1)
            slope = 1 / np.expm1(gaps)
            gradient = np.append(x @ (up_to - from_on), gaps * (by_cut @ reach + inner * slope))

            def information() -> Array:
                high, low = up_to * (1 - up_to), from_on * (1 - from_on)
                weights = np.zeros((k + 1, len(y)))
                weights[level + 1, np.arange(len(y))], weights[level, np.arange(len(y))] = high, low
                jacobian = reach * gaps
                mixed = -(x @ weights.T) @ jacobian
                own = (jacobian.T * weights.sum(axis=1)) @ jacobian + np.diag(inner * slope * (1 + slope) * gaps**2)
                return np.block([[(x * (high + low)) @ x.T, mixed], [mixed.T, own]])

            return value, gradient, information

        if start is None:
            cuts = logit(np.cumsum(counts + 0.5)[:-1] / (len(y) + k / 2))
            start = np.concatenate([[-cuts[0]], np.zeros(p - 1), np.log(np.diff(cuts))])
        posterior = newton(objective, start, block_diag(WEAK * design.prior, 0.01 * np.eye(k - 2)), rng is not None)
        theta = posterior.mode
        if rng is not None:
            # Drawn on the thresholds' own scale, a rare first level would otherwise unsettle all the others.
            deviation = posterior.deviation(rng)
            linear, exact = np.exp(theta[p:]) * deviation[p:], np.exp(theta[p:]) * np.expm1(deviation[p:])
            deviation[0] += (exact - linear) @ (np.cumsum(counts[::-1])[::-1][2:] / len(y))
            theta = theta + deviation
        cuts = thresholds(theta[p:])
        return Fit(theta[None, :p], lambda indices: Ordered(indices[0], cuts, outcomes), certain, posterior.mode)

    def refusal(self, y: Array) -> str | None:
        if not 2 <= len(self.support.outcomes) <= _MOST_LEVELS:
            return f"it needs between 2 and {_MOST_LEVELS} distinct values"
        return None

    def objection(self, y: Array) -> str | None:
        return "with two levels it is the logistic model" if len(self.support.outcomes) == 2 else None
