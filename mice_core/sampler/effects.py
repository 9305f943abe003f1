"""Random intercepts for any model: one value for each cluster, as the design's last column.

A slope between clusters need not be the slope within them (Mundlak 1978). So an effect is a standard normal plus a
regression on the cluster's context: the means of its complete predictors, and the other variables' effects. The
column's coefficient sets the scale, and is drawn with the other parameters.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mice_core.arrays import Array, Generator
from mice_core.joint.clusters import cluster_means
from mice_core.models import Design, Fit, Restricted
from mice_core.models.solvers import Posterior, cholesky, solve

_CANDIDATES = 4
_PROPOSAL_DF = 8
_CONTEXT_VARIANCE = 9.0  # what the whole context explains beforehand, against the unit variance of the rest


@dataclass(frozen=True, eq=False)
class Effects:
    """The clusters' effects in one fitted model."""

    design: Design
    y: Array
    fit: Fit
    clusters: Array  # of every row, also those that the design leaves out
    context: list[int]  # columns of the design's matrix

    def started(self, rng: Generator) -> tuple[Array, Array]:
        """For a design with no effects yet: a draw at the moment estimate of their standard deviation."""
        rest = self.design.predict(self.fit.coefficients)
        location, sizes = np.eye(len(rest))[0], self._sums(np.ones(len(self.y)))
        nudge = 1e-5 * np.abs(rest[0]).max()
        above, below = (self._log_densities(rest + sign * nudge * location[:, None]) for sign in (1, -1))
        slopes = np.nan_to_num((above - below) / (2 * nudge), posinf=0, neginf=0)
        totals = self._sums(slopes)
        variance = (totals @ totals - slopes @ slopes) / (np.mean(slopes**2) ** 2 * (sizes @ (sizes - 1)))
        loadings = location * np.sqrt(np.nan_to_num(max(variance, 0), posinf=0))
        return self._drawn(rest, loadings, rng.standard_normal(len(sizes)), rng), np.zeros(len(sizes))

    def redrawn(self, current: Array, rng: Generator) -> tuple[Array, Array]:
        """New effects and their prior means. The parameters must be drawn afresh after this."""
        loadings, (shared, context) = self.fit.coefficients[:, -1], self._of_clusters
        root = cholesky(context.T @ context + np.eye(context.shape[1]))
        slopes = Posterior(solve(root, current @ context), root).draw(rng)
        centre = context @ slopes
        rest = self.design.predict(self.fit.coefficients) - np.outer(loadings, (current - centre)[self._labels])
        apart = self._drawn(rest, loadings, current - centre, rng)
        # The coefficients can make up for the effects' scale, and for any part that cluster-wide columns explain.
        # Gibbs steps would take long to move those, so they are drawn from the prior (Liu and Wu 1999).
        if (df := len(apart) - shared.shape[1]) <= len(loadings):
            return centre + apart, centre
        apart -= shared @ (apart @ shared)
        scale = np.sqrt(rng.chisquare(df + len(slopes) - len(loadings)) / (apart @ apart + slopes @ slopes))
        return scale * (centre + apart) + shared @ rng.standard_normal(shared.shape[1]), scale * centre

    @cached_property
    def _labels(self) -> Array:
        return self.clusters if self.design.rows is None else self.clusters[self.design.rows]

    def _sums(self, values: Array) -> Array:
        return np.bincount(self._labels, values, self.clusters.max() + 1)

    @cached_property
    def _of_clusters(self) -> tuple[Array, Array]:
        """Bases for the model's columns that are constant within clusters, and for what the context adds."""
        matrix, own = self.design.matrix, self.design.columns[:-1]
        means = cluster_means((matrix[column] for column in (*own, *self.context)), self.clusters)
        is_shared = [np.abs(matrix[column] - mean[self.clusters]).max() < 1e-9 for column, mean in zip(own, means)]
        shared, others = _basis(means[: len(own)][is_shared].T), means[len(own) :].T
        context = _basis(others - shared @ (shared.T @ others))
        if not context.size:
            return shared, np.zeros((len(shared), 1))
        return shared, context * np.sqrt(_CONTEXT_VARIANCE * len(context) / context.shape[1])

    def _log_densities(self, indices: Array) -> Array:
        distribution, limits = self.fit.distribution(indices), self.design.limits
        return (distribution if limits is None else Restricted(distribution, *limits)).log_density(self.y)

    def _drawn(self, rest: Array, loadings: Array, current: Array, rng: Generator) -> Array:
        """Choose among the current value and a few near the mode, by importance. That leaves the posterior exact."""

        def log_posterior(effects: Array) -> Array:
            densities = self._log_densities(rest + np.outer(loadings, effects[self._labels]))
            return self._sums(np.fmax(densities, -1e4)) - effects * effects / 2

        mode, sd = np.zeros(len(current)), np.ones(len(current))
        for _ in range(2):  # a parabola through three points; the first is already exact for a normal model
            low, middle, high = (log_posterior(mode + step * sd) for step in (-1, 0, 1))
            precision = np.maximum((2 * middle - low - high) / sd**2, 1)
            mode, sd = mode + np.clip((high - low) / (2 * sd * precision), -4, 4), precision**-0.5
        t = np.vstack([(current - mode) / sd, rng.standard_t(_PROPOSAL_DF, (_CANDIDATES, len(current)))])
        candidates = mode + sd * t
        weights = np.array([*map(log_posterior, candidates)]) + (_PROPOSAL_DF + 1) / 2 * np.log1p(t * t / _PROPOSAL_DF)
        return candidates[(weights + rng.gumbel(size=t.shape)).argmax(axis=0), np.arange(len(current))]


def _basis(columns: Array) -> Array:
    directions, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, sizes > 1e-7]
