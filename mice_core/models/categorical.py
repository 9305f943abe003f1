"""Logistic regression, for two categories or for several without an order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from mice_core.arrays import Array, Generator
from mice_core.models.base import Fit, Model, certain
from mice_core.models.design import Design
from mice_core.models.distributions import Finite
from mice_core.models.solvers import WEAK, fit_indices, intercepts


@dataclass(eq=False)
class Bernoulli(Finite):
    log_odds: Array
    outcomes: Array

    @cached_property
    def probabilities(self) -> Array:
        return expit(np.array([-self.log_odds, self.log_odds]))

    @np.errstate(over="ignore")
    def log_density(self, y: Array) -> Array:
        against = np.where(y == self.outcomes[1], -1.0, 1.0) * self.log_odds
        return np.where((y == self.outcomes[0]) | (y == self.outcomes[1]), 0, -np.inf) - np.log(1 + np.exp(against))


@dataclass(eq=False)
class Categories(Finite):
    log_odds: Array  # of each outcome but the first, against the first
    outcomes: Array

    @cached_property
    def probabilities(self) -> Array:
        return softmax(np.concatenate([np.zeros_like(self.log_odds[:1]), self.log_odds]), axis=0)


class Logistic(Model):
    title = "Logistic"
    assumes = "Two categories, whose log odds are linear in the predictors."
    scale = "log odds"
    kinds = ("binary",)
    form = "logistic"

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        outcomes = np.array(self.support.outcomes or (0.0, 1.0))
        against = np.where(y == outcomes[1], -1.0, 1.0)

        def terms(indices: list[Array]) -> Any:
            inverse = 1 + np.exp(against * indices[0])  # of the probability of what was seen
            seen = 1 / inverse
            return -np.log(inverse).sum(), (against * (seen - 1),), lambda: {(0, 0): seen * (1 - seen)}

        if start is None:
            start = intercepts([design.width], [np.log(((against < 0).sum() + 0.5) / ((against > 0).sum() + 0.5))])
        posterior = fit_indices(design, terms, [WEAK], [design.width], start, rng is not None)
        events = int(np.count_nonzero(against < 0))
        coefficients = posterior.draw_given(min(events, len(y) - events) / design.width, rng)
        return Fit(coefficients[None], lambda indices: Bernoulli(indices[0], outcomes), certain, posterior.mode)


class Multinomial(Model):
    title = "Multinomial"
    assumes = "Categories in no order, each with log odds that are linear in the predictors."
    scale = "log odds of the second level"
    kinds = ("nominal", "ordinal", "binary")
    complexity = 2

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        outcomes = np.array(self.support.outcomes)
        is_seen = outcomes[:, None] == y
        widths = [design.width] * (len(outcomes) - 1)

        def terms(indices: list[Array]) -> Any:
            odds = np.exp(indices)
            total = 1 + odds.sum(axis=0)
            p = odds / total
            return (
                np.vdot(indices, is_seen[1:]) - np.log(total).sum(),
                is_seen[1:] - p,
                lambda: {(a, b): p[a] * ((a == b) - p[b]) for a in range(len(p)) for b in range(a + 1)},
            )

        if start is None:
            counts = is_seen.sum(axis=1) + 0.5
            start = intercepts(widths, np.log(counts[1:] / counts[0]))
        posterior = fit_indices(design, terms, [WEAK] * len(widths), widths, start, rng is not None)
        coefficients = posterior.draw_given(is_seen.sum(axis=1).min() / design.width, rng).reshape(len(widths), -1)
        return Fit(coefficients, lambda indices: Categories(indices, outcomes), certain, posterior.mode)

    def objection(self, y: Array) -> str | None:
        return "with two levels it is the logistic model" if len(self.support.outcomes) == 2 else None
