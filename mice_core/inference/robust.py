"""Robust covariance by the jackknife: leave out each cluster, or each row, and take one Newton step.

That is exact for least squares. The plain sandwich is far too small with few or unequal clusters, or a rare exposure.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mice_core.arrays import Array

_MOST_AT_ONCE = 2_000_000  # entries of the clusters' information matrices


@dataclass(frozen=True, eq=False)
class Influence:
    """What each row does to a fit."""

    estimate: Array
    covariance: Array  # if the model is right
    information: Array
    roots: Array  # (coefficients, rows): a column's outer product is that row's information
    scores: Array  # (coefficients, rows)

    def jackknife(self, clusters: Array | None) -> Array:
        """The sum of the steps' outer products.

        Of what one cluster alone determines, the others know nothing. It falls to zero without that cluster, and has
        its model's variance on top, so it is never found significant.
        """
        p, ridge = len(self.estimate), 1e-9 * self.information.diagonal().max()
        total = np.zeros((p, p))
        if clusters is None:  # in closed form, but for the rare row that alone determines something
            left = 1 - np.einsum("ij,ij->j", self.roots, np.linalg.solve(self.information, self.roots))
            is_alone = left < 1e-8
            steps = np.linalg.solve(self.information, self.scores) / np.where(is_alone, np.inf, left)
            total, rows, clusters = steps @ steps.T, np.flatnonzero(is_alone), np.arange(len(left))
        else:
            rows = np.argsort(clusters, kind="stable")
        for own, scores in self._totals(rows, clusters[rows]):
            inverse = np.linalg.inv(self.information + ridge * np.eye(p) - own)
            steps = np.einsum("gij,gj->gi", inverse, scores + ridge * self.estimate)
            unknown = ridge * inverse[ridge * np.einsum("gii->g", inverse) > 0.1]  # projects on what was lost
            total += steps.T @ steps + (unknown @ self.covariance @ unknown).sum(axis=0)
        return total

    def _totals(self, rows: Array, labels: Array) -> Iterator[tuple[Array, Array]]:
        """The information and scores of some clusters at a time. `labels` is ascending."""
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        edges, size = np.append(starts, len(rows)), max(_MOST_AT_ONCE // len(self.estimate) ** 2, 1)
        for first in range(0, len(starts), size):
            part = edges[first : first + size + 1]
            chosen, within = rows[part[0] : part[-1]], part[:-1] - part[0]
            roots = self.roots[:, chosen]
            information = np.array([np.add.reduceat(root * roots, within, axis=1) for root in roots])
            yield information.T, np.add.reduceat(self.scores[:, chosen], within, axis=1).T
