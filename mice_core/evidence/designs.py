"""Regressions on completed values, outside the sampler."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from mice_core.arrays import Array
from mice_core.formula import Term, Values, quoted
from mice_core.joint import Layout, Step
from mice_core.joint.parts import RESPONSE
from mice_core.models import Design
from mice_core.models.categorical import Logistic
from mice_core.models.design import weak_prior
from mice_core.models.solvers import cholesky, solve
from mice_core.sampler.workspace import Around


@np.errstate(all="ignore")
def design_of(terms: Sequence[Term], values: Values, rows: Array) -> Design:
    """The terms at `rows`, standardised over those rows."""
    around = Around(values, rows, {})
    matrix = np.array([np.ones(len(rows)), *(column for term in terms for column in term(around))])
    matrix[~np.isfinite(matrix)] = 0
    is_indicator = np.array([False, *(term.is_indicator for term in terms for _ in term.labels)])
    centre = np.append(0, matrix[1:].mean(axis=1))
    matrix -= centre[:, None]
    sd = np.sqrt(np.einsum("ij,ij->i", matrix, matrix) / len(rows))
    matrix /= np.where(is_indicator, 1, np.where(sd > 1e-13 * np.abs(centre), sd, np.inf))[:, None]
    return Design(matrix, weak_prior(matrix @ matrix.T, is_indicator), np.arange(len(matrix)))


def plain_terms(layout: Layout, names: Iterable[str]) -> tuple[Term, ...]:
    return layout.bound([quoted(name) for name in names])


def added_value(base: Design, extra: Array, y: Array) -> tuple[float, int]:
    """The score statistic, and its degrees of freedom, for adding the columns `extra` to a regression of `y`.

    Its variance is a sandwich, so uneven spread is not mistaken for a missing term.
    """
    root = cholesky(base.gram + 1e-6 * base.prior)
    both = np.vstack([extra, y])
    left = both - solve(root, base.x @ both.T).T @ base.x
    # Orthonormal directions that the base does not hold already.
    sizes, directions = np.linalg.eigh(left[:-1] @ left[:-1].T)
    new = directions[:, sizes > 1e-9 * max(np.einsum("ij,ij->", extra, extra), 1e-300)].T @ left[:-1]
    if not len(new):
        return 0.0, 0
    scores = new * left[-1]
    total = scores.sum(axis=1)
    return float(total @ np.linalg.lstsq(scores @ scores.T, total)[0]), len(new)


def chance_of_missing(layout: Layout, step: Step, values: Values, rows: Array) -> Array:
    """For each of `rows`, the chance that the step's variable is missing, given all that its draws depend on."""
    name, later = step.own.name, step.later
    names = [other for factor in (step.own, *later) for term in factor.terms for other in term.names]
    names += [other for factor in later for other in (layout.outcomes if factor.key == RESPONSE else [factor.name])]
    barred = {name, *layout.dependants(name)}
    design = design_of(plain_terms(layout, (n for n in dict.fromkeys(names) if n not in barred)), values, rows)
    is_missing = layout.gaps(name) & ~layout.columns[name].is_censored
    return expit(design.predict(Logistic().fit(design, is_missing[rows].astype(float)).coefficients[0]))


def normal_scores(values: Array) -> Array:
    """By rank, so that a few wild values decide nothing. Gaps stay gaps."""
    return ndtri(pd.Series(values).rank().to_numpy() / (np.sum(~np.isnan(values)) + 1))
