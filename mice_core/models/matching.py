"""Predictive mean matching: donors are scored with the estimate, recipients with a draw."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr

from mice_core.arrays import Array, Generator
from mice_core.models.base import Fit, Model, certain
from mice_core.models.design import Design
from mice_core.models.distributions import Distribution, score_of
from mice_core.models.solvers import LeastSquares

DONORS = 5


@dataclass(eq=False)
class Donors(Distribution):
    pool: Array  # the observed values, in the order of their scores
    first: Array  # for each row, the position of the first of its donors
    count: int
    untied: Callable[[Array], Array]  # a position -> one picked afresh among those of equal score

    @cached_property
    def values(self) -> Array:
        """(donors, rows), equally likely."""
        return self.pool[self.untied(self.first + np.arange(self.count)[:, None])]

    def _share(self, test: np.ufunc, y: Array) -> Array:
        return np.mean([test(donor, y) for donor in self.values], axis=0)

    @np.errstate(divide="ignore")
    def log_density(self, y: Array) -> Array:
        return np.log(self._share(np.equal, y))

    def score(self, y: Array) -> Array:
        return score_of(self._share(np.less_equal, y), self._share(np.greater, y))

    def score_below(self, y: Array) -> Array:
        return score_of(self._share(np.less, y), self._share(np.greater_equal, y))

    def value(self, z: Array) -> Array:
        rank = np.clip(np.ceil(ndtr(z) * len(self.values) - 1e-9) - 1, 0, None).astype(int)
        return np.sort(self.values, axis=0)[rank, np.arange(self.values.shape[1])]

    def sample(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        return self.pool[self.untied(self.first + (rng.random(shape) * self.count).astype(int))]


class Matching(Model):
    title = "Predictive mean matching"
    assumes = "Each gap takes the value of one of five rows with a similar prediction. It cannot extrapolate."
    scale = "the variable's own units"
    kinds = ("continuous", "count", "ordinal", "binary")
    complexity = 9
    has_density = False

    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        squares = LeastSquares.of(design, y)
        scores = design.predict(squares.posterior.mode)
        order = scores.argsort()
        scores, y, count = scores.take(order), y.take(order), min(DONORS, len(y))
        # The nearest donors are a window of the sorted scores, which moves on at the midpoint of its two ends.
        moves = scores[:-count] + scores[count:]
        is_new = scores[1:] > scores[:-1] + 1e-12 * (scores[-1] - scores[0])
        chooser = rng or np.random.default_rng(0)

        def untied(positions: Array) -> Array:
            if is_new.all():
                return positions
            edges = np.concatenate([[0], np.flatnonzero(is_new) + 1, [len(y)]])
            block = np.append(0, np.cumsum(is_new))[positions]
            return chooser.integers(edges[block], edges[block + 1])

        def distribution(indices: Array) -> Donors:
            return Donors(y, moves.searchsorted(2 * indices[0]), count, untied)

        return Fit(squares.draw(rng)[0][None], distribution, certain)

    def objection(self, y: Array) -> str | None:
        return "it cannot extrapolate, and its intervals are too narrow when missingness follows a predictor"
