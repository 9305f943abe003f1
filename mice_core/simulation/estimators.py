"""One quantity and its variance from a completed table.

These fits share nothing with the project's own, so that they can judge it, and are plain NumPy
because a simulation makes thousands of them.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.arrays import Array

Columns = Mapping[str, Array]
Table: TypeAlias = pd.DataFrame | Columns
Expression = Callable[[Columns], Array]
Term = str | Expression  # a column's name, or a function of the columns
Estimate = tuple[float, float]  # a value and its variance
Estimator = Callable[[Table], Estimate]
Fit = Callable[[Array, Columns], Estimate]  # of a design's last coefficient


def as_columns(table: Table) -> Columns:
    return {str(name): np.asarray(values) for name, values in table.items()}


def mean_of(term: Term) -> Estimator:
    def estimate(table: Table) -> Estimate:
        values = _evaluate(term, as_columns(table))
        return values.mean(), values.var(ddof=1) / len(values)

    return estimate


def last_coefficient(fit: Fit, *terms: Term) -> Estimator:
    def estimate(table: Table) -> Estimate:
        columns = as_columns(table)
        design = np.column_stack([_evaluate(term, columns) for term in terms])
        # Centring leaves the slopes as they are, and keeps large units from costing digits.
        return fit(design - design.mean(axis=0), columns)

    return estimate


def linear(design: Array, columns: Columns) -> Estimate:
    solver, coefficients, residuals = _least_squares(design, columns["y"])
    spread = residuals @ residuals / (len(design) - 1 - design.shape[1])
    return coefficients[-1], spread * solver[-1] @ solver[-1]


def robust(design: Array, columns: Columns) -> Estimate:
    """Least squares with HC3 errors."""
    solver, coefficients, residuals = _least_squares(design, columns["y"])
    leverage = 1 / len(design) + np.einsum("ij,ji->i", design, solver)
    return coefficients[-1], np.sum((solver[-1] * residuals / (1 - leverage)) ** 2)


def clustered(design: Array, columns: Columns) -> Estimate:
    """Least squares with errors that are robust to the clusters in `site`."""
    solver, coefficients, residuals = _least_squares(design, columns["y"])
    totals = np.bincount(np.unique(columns["site"], return_inverse=True)[1], solver[-1] * residuals)
    return coefficients[-1], totals @ totals * len(totals) / (len(totals) - 1 - design.shape[1])


def logistic(design: Array, columns: Columns) -> Estimate:
    return _canonical(design, columns["y"], expit, lambda mean: mean * (1 - mean))


def poisson(design: Array, columns: Columns) -> Estimate:
    """Counts `y`, with the log of `exposure` as an offset."""
    return _canonical(design, columns["y"], lambda eta: columns["exposure"] * np.exp(eta), lambda mean: mean)


def cox(design: Array, columns: Columns) -> Estimate:
    """A Cox model of `time` and `event`, without ties."""
    order = np.argsort(-columns["time"])
    design, event = design[order], columns["event"][order].astype(float)

    def derivatives(eta: Array) -> tuple[Array, Array]:
        risk = np.exp(eta)
        at_risk = risk.cumsum()
        centre = (design * risk[:, None]).cumsum(axis=0) / at_risk[:, None]
        hazard = (event / at_risk)[::-1].cumsum()[::-1]
        return event @ (design - centre), (design.T * risk * hazard) @ design - (centre.T * event) @ centre

    return _newton(design, derivatives)


def _evaluate(term: Term, columns: Columns) -> Array:
    return np.asarray(columns[term] if isinstance(term, str) else term(columns), dtype=float)


def _least_squares(centred: Array, y: Array) -> tuple[Array, Array, Array]:
    solver = np.linalg.inv(centred.T @ centred) @ centred.T
    coefficients = solver @ y
    return solver, coefficients, y - y.mean() - centred @ coefficients


def _canonical(
    slopes: Array, y: Array, mean_at: Callable[[Array], Array], variance_at: Callable[[Array], Array]
) -> Estimate:
    design = np.column_stack([np.ones(len(y)), slopes])

    def derivatives(eta: Array) -> tuple[Array, Array]:
        mean = mean_at(eta)
        return (y - mean) @ design, (design.T * variance_at(mean)) @ design

    return _newton(design, derivatives)


def _newton(design: Array, derivatives: Callable[[Array], tuple[Array, Array]]) -> Estimate:
    """Maximise a likelihood from its score and information at a linear predictor."""
    coefficients, eta = np.zeros(design.shape[1]), np.zeros(len(design))
    for _ in range(200):
        score, information = derivatives(eta)
        covariance = np.linalg.inv(information)
        step = covariance @ score
        change = design @ step
        largest = np.abs(change).max()
        if largest < 1e-7:
            return coefficients[-1] + step[-1], covariance[-1, -1]
        share = min(1, 3 / largest)  # a full step can overshoot on a row far in the tail
        coefficients += share * step
        eta += share * change
    raise ArithmeticError("The fit did not converge.")
