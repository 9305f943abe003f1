"""One analysis of one table."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.formula import AnalysisModel, Values
from mice_core.models.cox import RiskSets
from mice_core.models.solvers import newton, solve


@dataclass(frozen=True, eq=False)
class Estimate:
    coefficients: Array
    covariance: Array
    df: float  # with complete data
    rows: int
    dispersion: float = 1.0  # of counts that vary more than a Poisson analysis assumes


def fit_analysis(analysis: AnalysisModel, values: Values, clusters: Array | None = None) -> Estimate:
    """Fit on the rows that have every variable. `clusters` labels each row, if the analysis names a cluster."""
    with np.errstate(all="ignore"):
        y = analysis.response(values)
        x = np.array([np.ones(len(y)), *(column for term in analysis.terms for column in term(values))])
        offset = sum((offset(values) for offset in analysis.offsets), np.zeros(len(y)))
    weights = analysis.weights(values) if analysis.weights else None
    is_present = ~np.any([np.isnan(values[name]) for name in analysis.names], axis=0)
    if not np.isfinite(y + offset + x.sum(axis=0))[is_present].all():
        raise InputError(
            "A term of this analysis is undefined for some imputed values, such as the logarithm of a negative. "
            "Give the variable a lower bound, or make this the planned analysis, and impute again."
        )
    if weights is not None:
        is_present &= weights > 0
    if not is_present.all():
        x, y, offset = x[:, is_present], y[is_present], offset[is_present]
        weights, clusters = (None if array is None else array[is_present] for array in (weights, clusters))
    if len(y) <= len(x):
        raise InputError(f"The analysis has {len(x)} coefficients, but only {len(y)} rows to fit them on.")

    # Standardised columns keep the fit exact whatever the units; `back` returns to the user's.
    centre = np.append(0, x[1:].mean(axis=1))
    x -= centre[:, None]
    unit = np.sqrt(np.einsum("ij,ij->i", x, x) / len(y))
    unit[unit <= 1e-13 * np.abs(centre)] = np.inf
    x /= unit[:, None]
    _require_full_rank(x, ["Intercept", *(label for term in analysis.terms for label in term.labels)])
    back = np.diag(1 / unit)
    back[0] -= centre / unit
    dispersion = 1.0
    if analysis.family == "cox":
        back, x = back[1:, 1:], x[1:]
        coefficients, covariance, unsure, df = _cox(x, y, weights, clusters)
    else:
        fit, dispersion = _generalised_linear(analysis.family, x.T, y, offset, weights, clusters)
        coefficients, covariance, unsure, df = fit.params, fit.cov_params(), fit.normalized_cov_params, len(y) - len(x)
    # Under separation some rows' log odds or log rates are left all but undetermined.
    if analysis.family != "linear" and not np.einsum("ij,ij->j", unsure @ x, x).max() < 1e4:
        label = analysis.labels[len(x) - 1 - int(np.nan_to_num(unsure.diagonal()[::-1], nan=np.inf).argmax())]
        raise InputError(
            f"The {analysis.family} analysis has no finite estimate for '{label}', which predicts the outcome "
            "perfectly. Merge its rare levels or leave the term out."
        )
    if clusters is not None:
        df = min(df, np.unique(clusters).size - 1)
    return Estimate(back @ coefficients, back @ covariance @ back.T, max(df, 1), len(y), dispersion)


def _require_full_rank(x: Array, labels: list[str]) -> None:
    root, failed = lapack.dpotrf(x @ x.T / x.shape[1], lower=1)
    is_redundant = root.diagonal()[: failed - 1 if failed else None] < 1e-7
    if failed or is_redundant.any():
        label = labels[is_redundant.argmax() if is_redundant.any() else failed - 1]
        raise InputError(
            f"The analysis cannot estimate '{label}': it is constant, or follows exactly from the terms before it."
        )


def _generalised_linear(
    family: str, x: Array, y: Array, offset: Array, weights: Array | None, clusters: Array | None
) -> tuple[Any, float]:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS, WLS

    errors: dict[str, Any] = {}
    if clusters is not None:
        if np.unique(clusters).size < 2:
            raise InputError("Cluster-robust errors need at least two clusters.")
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": clusters}}
    elif weights is not None:  # sampling weights are not precisions, so only a sandwich gives right errors
        errors = {"cov_type": "HC1"}
    with warnings.catch_warnings(action="ignore"):  # separation is refused by name, above
        if family == "linear":
            fit = (OLS(y, x, hasconst=True) if weights is None else WLS(y, x, weights, hasconst=True)).fit(**errors)
        else:
            distribution = families.Binomial() if family == "logistic" else families.Poisson()
            scaled = None if weights is None else weights / weights.mean()
            fit = GLM(y, x, distribution, offset=offset, var_weights=scaled).fit(**errors)
            if family == "poisson" and not errors and (dispersion := _overdispersion(y, fit.mu, fit.df_resid)) > 1:
                return fit.model.fit(fit.params, cov_type="HC0"), dispersion
    return fit, 1.0


def _overdispersion(y: Array, mean: Array, df: float) -> float:
    """Pearson's ratio of the variance to the mean, or 1 unless the score test of Dean and Lawless (1989) rejects it."""
    is_beyond_chance = np.sum((y - mean) ** 2 - y) > 1.645 * np.sqrt(2 * mean @ mean)
    return float(np.sum((y - mean) ** 2 / mean) / df) if is_beyond_chance else 1.0


def _cox(x: Array, y: Array, weights: Array | None, clusters: Array | None) -> tuple[Array, Array, Array, float]:
    """Coefficients, their covariance, the inverse information, and df.

    With Efron's ties, as in R. Fitted here, because statsmodels loops over the event times in Python.
    """
    if not (y > 0).any():
        raise InputError("The Cox analysis has no events.")
    sets = RiskSets(y, None if weights is None else weights / weights.mean())
    x = x[:, sets.order]
    objective, coefficients = sets.objective(x), np.zeros(len(x))
    with np.errstate(all="ignore"):
        for _ in range(8):  # each restart tightens the last, and lets a diverging coefficient show
            posterior = newton(objective, coefficients, 1e-10 * np.eye(len(x)), for_draw=False)
            coefficients, step = posterior.mode, posterior.mode - coefficients
            if np.abs(step).max() < 1e-7:
                break
    covariance = inverse = solve(posterior.root, np.eye(len(x)))
    if clusters is not None or weights is not None:
        totals = sets.scores(x, coefficients)
        if clusters is not None:
            totals = np.array([np.bincount(clusters[sets.order], score) for score in totals])
        covariance = inverse @ totals @ totals.T @ inverse
    return coefficients, covariance, inverse, len(sets.events) - len(x)
