"""Standardised predictors, held a column to a row of the array, with the intercept first."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mice_core.arrays import Array


@dataclass(frozen=True, eq=False)
class Design:
    """Some columns and rows of a shared matrix. Least squares never needs to copy them out."""

    matrix: Array
    prior: Array  # the precision, over the chosen columns, of effects of size one
    columns: Array
    rows: Array | None = None
    known_gram: Array | None = None
    limits: Array | None = None  # (2, rows): each row's own bounds on the response
    known_cross: tuple[Array, Array] | None = None  # a response y, and X'(y − mean of y)

    @classmethod
    def of(cls, *predictors: Array, rows: int | None = None) -> Design:
        """A design of its own, from predictors that are already of moderate size."""
        matrix = np.array([np.ones(rows or len(predictors[0])), *predictors])
        columns = np.arange(len(matrix))
        return cls(matrix, weak_prior(matrix @ matrix.T, np.zeros(len(matrix), bool)), columns)

    @property
    def size(self) -> int:
        return self.matrix.shape[1] if self.rows is None else len(self.rows)

    @property
    def width(self) -> int:
        return len(self.columns)

    @cached_property
    def x(self) -> Array:
        chosen = self.matrix.take(self.columns, axis=0)
        return chosen if self.rows is None else chosen.take(self.rows, axis=1)

    @property
    def gram(self) -> Array:
        return self._gram if self.known_gram is None else self.known_gram

    @cached_property
    def _gram(self) -> Array:
        return self.x @ self.x.T

    @property
    def _uses_whole_matrix(self) -> bool:
        return self.known_gram is not None and "x" not in self.__dict__ and 2 * self.width > len(self.matrix)

    def cross(self, y: Array) -> Array:
        """X'y, for one response or a stack of them."""
        if not self._uses_whole_matrix:
            return self.x @ y.T
        if self.rows is not None:
            padded = np.zeros((*y.shape[:-1], self.matrix.shape[1]))
            padded[..., self.rows] = y
            y = padded
        return (self.matrix @ y.T)[self.columns]

    def predict(self, coefficients: Array) -> Array:
        if not self._uses_whole_matrix:
            return coefficients @ self.x
        padded = np.zeros((*coefficients.shape[:-1], len(self.matrix)))
        padded[..., self.columns] = coefficients
        return padded @ self.matrix if self.rows is None else (padded @ self.matrix).take(self.rows, axis=-1)

    def take(self, positions: Array) -> Design:
        limits = None if self.limits is None else self.limits[:, positions]
        return Design(self.x.take(positions, axis=1), self.prior, np.arange(self.width), limits=limits)


def weak_prior(gram: Array, is_indicator: Array) -> Array:
    """A prior on the size of the linear index over all rows, not on single coefficients.

    So it holds back what the fitted rows cannot see (separation, a pattern that only incomplete rows have), and
    leaves alone a column and its square, however alike they are. A rare level weighs too little in that measure,
    so an indicator's effect has a prior of its own.
    """
    prior = gram / gram[0, 0]
    prior[0, :] = prior[:, 0] = 0
    own = np.where(is_indicator, 1.0, 1e-6)
    own[np.diag(prior) < 1e-12] = 1.0
    own[0] = 0.05
    return prior + np.diag(own)
