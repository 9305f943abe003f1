"""Scores on held-out rows, weighted to resemble the missing ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from mice_core.arrays import Array
from mice_core.evidence import chance_of_missing, design_of
from mice_core.formula import Term
from mice_core.joint import Factor, Layout
from mice_core.models import Design, Distribution, Fit, Model, Restricted
from mice_core.models.distributions import log_mass
from mice_core.sampler import Conditional, Workspace

CLEARLY = 1.5  # standard errors
LEAST_GAIN = 0.003  # in log score per row; with many rows, any difference is significant
_FOLDS = 4
_SEED = (0, 0x6D696365)  # no seed that simulated data might come from
_MOST_ROWS = 3_000
_LARGEST_WEIGHT = 2.5  # times the mean odds of being missing
_LARGEST_LOSS = 5.0  # in one row's log score, so that an outlier cannot drown the standard error
_ANYWHERE = [[-np.inf], [np.inf]]
SCORES = np.linspace(-4.5, 4.5, 31)[:, None]  # where a distribution is integrated


@dataclass(frozen=True)
class Gain:
    """A paired difference in log score, per row."""

    mean: float
    error: float

    @classmethod
    def of(cls, better: Array, worse: Array, weights: Array | None = None) -> Gain:
        with np.errstate(invalid="ignore"):
            differences = np.clip(np.nan_to_num(better - worse), -_LARGEST_LOSS, _LARGEST_LOSS)
        weights = np.full(len(differences), 1 / len(differences)) if weights is None else weights
        mean = float(weights @ differences)
        return cls(mean, float(np.linalg.norm(weights * (differences - mean))))

    @property
    def is_clear(self) -> bool:
        return self.mean > max(CLEARLY * self.error, LEAST_GAIN)


def folds(model: Model, design: Design, y: Array) -> Iterator[tuple[Array, Fit]]:
    """Each fold's positions, with the model fitted to the others."""
    fold = np.random.default_rng(0).permutation(len(y)) % _FOLDS
    for k in range(_FOLDS):
        training = np.flatnonzero(fold != k)
        fit = model.fit(design.take(training), y[training])
        yield np.flatnonzero(fold == k), fit


def some(rows: Array, most: int = _MOST_ROWS) -> Array:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


class Trial:
    """One variable of a pilot imputation, on which models are tried.

    A model is fitted as the sampler would fit it, and scored on observed cells alone. Where later factors weigh the
    variable, it is scored under their normalised product: observed rows are a fair sample of that, and not of the
    model itself.
    """

    def __init__(self, layout: Layout, space: Workspace, factor: Factor) -> None:
        self.layout, self.space, self.factor, name = layout, space, factor, factor.name
        column = layout.columns[name]
        self.rows = some(space.kept(factor.left_out))
        self.y = space.values[factor.key][self.rows]
        self.is_censored = column.is_censored[self.rows]
        self.is_scored = layout.seen(name)[self.rows] | self.is_censored
        self.limits = space.limits(factor, self.rows)
        self.interval = _intervals(self.y, self.is_scored, factor.model.support.is_whole)
        if column.censored is not None:
            self.interval = np.where(self.is_censored, column.censored[:, self.rows], self.interval)

        self.weights, self.product = np.ones(self.is_scored.sum()), None
        for step in space.joint.steps_of(name):
            if step.later:
                self.product = Conditional.fitted(space, step, self.rows)
            rows = np.union1d(self.rows, some(step.rows))
            chance = chance_of_missing(layout, step, space.values, rows)[np.searchsorted(rows, self.rows)]
            odds = (chance / np.maximum(1 - chance, 1e-3))[self.is_scored]
            self.weights = np.minimum(odds, _LARGEST_WEIGHT * odds.mean())
        self.weights /= self.weights.sum()
        self._designs: dict[tuple[str, ...], Design] = {}
        self._folds: dict[tuple[Model, Design], list[tuple[Array, Fit]]] = {}

    def design(self, terms: Sequence[Term]) -> Design:
        key = tuple(term.text for term in terms)
        if key not in self._designs:
            self._designs[key] = replace(design_of(terms, self.space.values, self.rows), limits=self.limits)
        return self._designs[key]

    def held_out(self, model: Model, design: Design) -> Iterator[tuple[Array, Distribution]]:
        if (model, design) not in self._folds:
            self._folds[model, design] = list(folds(model, design, self.y))
        for positions, fit in self._folds[model, design]:
            positions = positions[self.is_scored[positions]]
            distribution = fit.given(fit.coefficients @ design.x[:, positions])
            yield (
                positions,
                distribution if self.limits is None else Restricted(distribution, *self.limits[:, positions]),
            )

    def nodes(self, distribution: Distribution, positions: Array) -> tuple[Array, Array]:
        """Values and log masses that stand for the distribution times the later factors, not normalised."""
        if distribution.outcomes is None:
            values, log_masses = distribution.value(SCORES), -(SCORES**2) / 2 - logsumexp(-(SCORES**2) / 2)
        else:
            values = np.repeat(distribution.outcomes[:, None], len(positions), axis=1)
            log_masses = distribution.log_density(values)
        weight = np.zeros(values.shape) if self.product is None else self.product.weight(values, positions)
        return values, np.fmax(log_masses + weight, -np.inf)

    @np.errstate(all="ignore")
    def scores(self, model: Model, design: Design) -> Array | None:
        """Each scored row's log probability of its interval, up to a constant of the row. None if the fit fails."""
        scores = np.zeros(len(self.y))
        try:
            for positions, distribution in self.held_out(model, design):
                scores[positions] = log_mass(*map(distribution.score, self.interval[:, positions]))
                if self.product:
                    scores[positions] -= self._log_total(distribution, positions)
                if self.product and (is_censored := self.is_censored[positions]).any():
                    # The later factors are all that tells where, beyond its limit, such a cell lies.
                    beyond = Restricted(distribution, *np.where(is_censored, self.interval[:, positions], _ANYWHERE))
                    scores[positions] += np.where(is_censored, self._log_total(beyond, positions), 0)
        except (FloatingPointError, OverflowError):
            return None
        return np.where(np.isfinite(scores), scores, -1e3)[self.is_scored]

    def _log_total(self, distribution: Distribution, positions: Array) -> Array:
        log_masses = self.nodes(distribution, positions)[1]
        peak = log_masses.max(axis=0)
        return peak + np.log(np.exp(log_masses - peak).sum(axis=0))

    def gain(self, better: Array, worse: Array) -> Gain:
        return Gain.of(better, worse, self.weights)

    @np.errstate(all="ignore")
    def residuals(self, model: Model, design: Design) -> Array:
        residuals = model.fit(design, self.y).at(design).residual(self.y, np.random.default_rng(_SEED))
        return np.clip(np.nan_to_num(residuals), -4, 4)


def _intervals(y: Array, is_scored: Array, is_whole: bool) -> Array:
    """Each value's share of the line, so that densities and point masses are scored on the same events."""
    if is_whole:
        return np.array([y - 0.5, y + 0.5])
    distinct = np.unique(y[is_scored])
    gaps = np.diff(distinct) if len(distinct) > 1 else np.ones(1)
    position = np.minimum(np.searchsorted(distinct, y), len(distinct) - 1)
    return np.array([y - np.append(gaps[0], gaps)[position] / 2, y + np.append(gaps, gaps[-1])[position] / 2])
