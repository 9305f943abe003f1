"""One chain's completed data, with a design matrix and its cross-products that are updated in place."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mice_core.arrays import Array, Generator
from mice_core.errors import InputError
from mice_core.joint import Factor, Joint, Step
from mice_core.joint.clusters import cluster_means
from mice_core.joint.parts import key_of
from mice_core.models import Design, Fit
from mice_core.models.design import weak_prior
from mice_core.models.gaussian import Normal
from mice_core.sampler.effects import Effects
from mice_core.sampler.start import starting_values

_FIRST_DRAWS_OF_EFFECTS = 3


@dataclass(frozen=True, eq=False)
class Standard:
    """How the design's columns are centred and scaled, so that no prior depends on a column's units."""

    centre: Array
    unit: Array
    prior: Array

    @classmethod
    def of(cls, joint: Joint) -> Standard:
        if cls not in joint.memo:
            matrix = _raw_matrix(joint, starting_values(joint, np.random.default_rng(0)))
            of_terms = (term.is_indicator for term in joint.terms for _ in term.labels)
            is_indicator = np.array([False, *of_terms, *(False for _ in joint.multilevel)])
            centre = np.append(0, matrix[1:].mean(axis=1))
            matrix -= centre[:, None]
            gram = matrix @ matrix.T
            sd = np.sqrt(gram.diagonal() / gram[0, 0])
            unit = np.where(is_indicator, 1, np.where(sd > 1e-13 * np.abs(centre), sd, 1 + np.abs(centre)))
            joint.memo[cls] = cls(centre, unit, weak_prior(gram / np.outer(unit, unit), is_indicator))
        return joint.memo[cls]


@np.errstate(all="ignore")
def _raw_matrix(joint: Joint, values: Mapping[str, Array]) -> Array:
    size = len(next(iter(values.values())))
    matrix = np.zeros((1 + sum(len(term.labels) for term in joint.terms) + len(joint.multilevel), size))
    matrix[0] = 1
    for term in joint.terms:
        span = joint.spans[key_of(term)]
        for position, column in zip(span, term(values)):
            # A start can leave a computed term undefined; the first draw of its cells mends that.
            is_defined = np.isfinite(column)
            matrix[position] = column if is_defined.all() else np.where(is_defined, column, column[is_defined].mean())
    return matrix


class Workspace:
    def __init__(
        self, joint: Joint, cells: Mapping[str, Array], rng: Generator | None = None, warming_up: bool = False
    ) -> None:
        """The effects of clusters are drawn given the cells, so that a chain need keep nothing else."""
        self.joint, self.standard = joint, Standard.of(joint)
        self.values = dict(joint.known)
        for key, rows in joint.gaps.items():
            self.values[key] = joint.known[key].copy()
            self.values[key][rows] = cells[key]
        self.matrix = _raw_matrix(joint, self.values)
        self.matrix -= self.standard.centre[:, None]
        self.matrix *= 1 / self.standard.unit[:, None]
        self.gram = self.matrix @ self.matrix.T
        self.size = self.matrix.shape[1]
        self._block: tuple[Array, Array] | None = None
        self._modes: dict[Factor, Any] = {}
        self._squares: dict[Factor, tuple[Array, Array, Array]] = {}
        self._own_columns = {
            term.names[0]: joint.spans[key_of(term)]
            for term in joint.terms
            if term.is_plain and term.factors[0].basis is None and term.factors[0].inner.operation == "column"
        }
        self._kept: dict[int, tuple[Array, Array]] = {}
        self.effects: dict[Factor, tuple[Array, Array]] = {}  # of the clusters, and their prior means
        for factor in joint.multilevel * _FIRST_DRAWS_OF_EFFECTS:
            self.draw_effects(factor, rng := rng or np.random.default_rng([0, *b"effects"]), warming_up)

    def cells(self) -> dict[str, Array]:
        return {key: self.values[key][rows] for key, rows in self.joint.gaps.items()}

    def block(self, rows: Array) -> Array:
        """The design matrix at `rows`. A step asks for the same rows several times, so the last block is kept."""
        if self._block is None or self._block[0] is not rows:
            self._block = rows, self.matrix.take(rows, axis=1, mode="clip")  # skips the slow check of bounds
        return self._block[1]

    def _cluster_means(self, factor: Factor, rows: Array | None) -> Array:
        clusters = self.joint.clusters
        assert clusters is not None
        return cluster_means(self.matrix[factor.columns], clusters)[:, clusters if rows is None else clusters[rows]]

    def indices(self, factor: Factor, fit: Fit, rows: Array) -> Array:
        if factor.is_by_cluster:
            return fit.coefficients @ self._cluster_means(factor, rows)
        padded = np.zeros((len(fit.coefficients), len(self.matrix)))
        padded.T[factor.columns] = fit.coefficients.T
        return padded @ self.block(rows)

    def kept(self, left_out: Array) -> Array:
        """The other rows."""
        if id(left_out) not in self._kept:
            self._kept[id(left_out)] = left_out, np.delete(np.arange(self.size), left_out)
        return self._kept[id(left_out)][1]

    def limits(self, factor: Factor, rows: Array | slice) -> Array | None:
        """(2, rows): the bounds that other columns set."""
        if not any(factor.row_bounds):
            return None
        far = np.full(self.size, np.inf)
        lower, upper = (bound(self.values) if bound else end for bound, end in zip(factor.row_bounds, (-far, far)))
        return np.array([lower[rows], upper[rows]])

    def sample(self, factor: Factor, warming_up: bool = False) -> tuple[Design, Array]:
        """The predictors and responses that `factor` is fitted on."""
        if factor not in self._squares:
            # A response that is a column of the matrix too gets its cross-products with no further work.
            columns = np.array([*factor.columns, *self._own_columns.get(factor.key, ())])
            square = columns[:, None] * len(self.matrix) + columns
            p = len(factor.columns)
            self._squares[factor] = columns, square, self.standard.prior.take(square[:p, :p])
        columns, square, prior = self._squares[factor]
        left_out = factor.first_left_out if warming_up else factor.left_out
        y, rows, p = self.values[factor.key], None, len(prior)
        if left_out.size:
            rows = self.kept(left_out)
            y = y.take(rows)
        limits = self.limits(factor, slice(None) if rows is None else rows)
        if factor.is_by_cluster:
            return Design(self._cluster_means(factor, rows), prior, np.arange(p), limits=limits), y
        if len(left_out) >= len(y):
            return Design(self.matrix, prior, factor.columns, rows, None, limits), y
        # Subtracting the few rows left out is cheaper than adding up the rest.
        if not left_out.size:
            gram = self.gram.take(square)
        elif 2 * p > len(block := self.block(left_out)):
            gram = (self.gram - block @ block.T).take(square)
        else:
            block = block[columns]
            gram = self.gram.take(square) - block @ block.T
        cross = None
        if len(columns) > p:
            cross = y, self.standard.unit[columns[p]] * (gram[p, :p] - gram[0, :p] * (gram[p, 0] / len(y)))
        return Design(self.matrix, prior, factor.columns, rows, gram[:p, :p], limits, cross), y

    def fit(self, factor: Factor, rng: Generator | None = None, warming_up: bool = False) -> Fit:
        """A draw of the factor's parameters given the current values or, without `rng`, their estimate."""
        design, y = self.sample(factor, warming_up)
        try:
            fit = factor.model.fit(design, y, rng, self._modes.get(factor))
        except (FloatingPointError, OverflowError) as error:
            raise InputError(
                f"The {factor.model.title} model of '{factor.name}' cannot be fitted ({error}). "
                "Give it fewer predictors or a simpler model."
            ) from None
        self._modes[factor] = fit.mode
        return fit

    @np.errstate(all="ignore")
    def draw_effects(self, factor: Factor, rng: Generator, warming_up: bool = False) -> None:
        """Matching has no density, so its clusters take the effects of a normal model."""
        assert self.joint.clusters is not None
        design, y = self.sample(factor, warming_up)
        source = rng if factor in self.effects else None
        fit = self.fit(factor, source, warming_up) if factor.model.has_density else Normal().fit(design, y, source)
        effects = Effects(design, y, fit, self.joint.clusters, self.joint.context(factor))
        self.set_effects(factor, *(effects.redrawn(self.effects[factor][0], rng) if source else effects.started(rng)))

    def set_effects(self, factor: Factor, effects: Array, centres: Array) -> None:
        self.effects[factor], position = (effects, centres), factor.columns[-1]
        self.matrix[position] = effects[self.joint.clusters]
        self.gram[position] = self.gram[:, position] = self.matrix @ self.matrix[position]
        self._block = None

    def write(self, step: Step, drawn: Mapping[str, Array]) -> None:
        """Put new values in the step's rows, and bring all that depends on them up to date."""
        rows, block = step.rows, self.block(step.rows)
        around = Around(self.values, rows, drawn)
        for rule in step.rules:
            around[rule.key] = np.where(rule.is_free[rows], rule.formula(around), around[rule.key])
        for key in (*drawn, *(rule.key for rule in step.rules)):
            if key in self.joint.gaps:
                self.values[key][rows] = around[key]
        for term in step.terms:
            for position, column in zip(self.joint.spans[key_of(term)], term(around)):
                column = (column - self.standard.centre[position]) / self.standard.unit[position]
                if not math.isfinite(column @ column):
                    column = np.where(np.isfinite(column), column, 0)
                change = column - block[position]
                products = block @ change
                row = self.gram[position] + products
                row[position] = row[position] + products[position] + change @ change
                self.gram[position] = self.gram[:, position] = row
                block[position] = self.matrix[position][rows] = column


class Around(dict[str, Array]):
    """Values at some rows, fetched when first asked for, with `overrides` in place of the stored ones."""

    def __init__(self, values: Mapping[str, Array], rows: Array, overrides: Mapping[str, Array]) -> None:
        super().__init__(overrides)
        self.stored, self.rows = values, rows

    def __missing__(self, key: str) -> Array:
        self[key] = self.stored[key].take(self.rows)
        return self[key]
