"""One analysis of one table."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.formula import AnalysisModel, Values
from mice_core.inference.robust import Influence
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
    count = len(y) if clusters is None else np.unique(clusters).size
    if count < 2:
        raise InputError("Cluster-robust errors need at least two clusters.")
    weights = None if weights is None else weights / weights.mean()
    if analysis.family == "cox":
        if analysis.plan.cluster in analysis.names:
            raise InputError("A Cox analysis cannot have its cluster as a term too. Keep one of the two.")
        back, x = back[1:, 1:], x[1:]
        fit, unsure = _cox(x, y, weights, clusters, count)
    else:
        fit, unsure = _generalised_linear(analysis.family, x, y, offset, weights, clusters, count)
    # Under separation some rows' log odds or log rates are left all but undetermined.
    if analysis.family != "linear" and not np.einsum("ij,ij->j", unsure @ x, x).max() < 1e4:
        label = analysis.labels[len(x) - 1 - int(np.nan_to_num(unsure.diagonal()[::-1], nan=np.inf).argmax())]
        raise InputError(
            f"The {analysis.family} analysis has no finite estimate for '{label}', which predicts the outcome "
            "perfectly. Merge its rare levels or leave the term out."
        )
    df = max(min(fit.df, count - 1), 1)
    return replace(fit, coefficients=back @ fit.coefficients, covariance=back @ fit.covariance @ back.T, df=df)


def _require_full_rank(x: Array, labels: list[str]) -> None:
    root, failed = lapack.dpotrf(x @ x.T / x.shape[1], lower=1)
    is_redundant = root.diagonal()[: failed - 1 if failed else None] < 1e-7
    if failed or is_redundant.any():
        label = labels[is_redundant.argmax() if is_redundant.any() else failed - 1]
        raise InputError(
            f"The analysis cannot estimate '{label}': it is constant, or follows exactly from the terms before it."
        )


def _generalised_linear(
    family: str, x: Array, y: Array, offset: Array, weights: Array | None, clusters: Array | None, count: int
) -> tuple[Estimate, Array]:
    """With the inverse information."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS, WLS

    with warnings.catch_warnings(action="ignore"):  # separation is refused by name, above
        if family == "linear":
            fit = (OLS(y, x.T, hasconst=True) if weights is None else WLS(y, x.T, weights, hasconst=True)).fit()
        else:
            distribution = families.Binomial() if family == "logistic" else families.Poisson()
            fit = GLM(y, x.T, distribution, offset=offset, var_weights=weights).fit()
    dispersion = _overdispersion(y, fit.mu, fit.df_resid) if family == "poisson" else 1.0
    covariance = fit.cov_params()
    # Sampling weights are not precisions, so they need robust errors too.
    if clusters is not None or weights is not None or dispersion > 1:
        mean, weights = fit.fittedvalues, np.ones(len(y)) if weights is None else weights
        roots = x * np.sqrt(weights * (1 if family == "linear" else distribution.variance(mean)))
        slopes, scores = np.append(0, fit.params[1:]), x * (weights * (y - mean))
        total = Influence(slopes, covariance, roots @ roots.T, roots, scores).jackknife(clusters)
        covariance = total * (count - 1) / count
    return Estimate(fit.params, covariance, len(y) - len(x), len(y), dispersion), fit.normalized_cov_params


def _overdispersion(y: Array, mean: Array, df: float) -> float:
    """Pearson's ratio of the variance to the mean, or 1 unless the score test of Dean and Lawless (1989) rejects it."""
    is_beyond_chance = np.sum((y - mean) ** 2 - y) > 1.645 * np.sqrt(2 * mean @ mean)
    return float(np.sum((y - mean) ** 2 / mean) / df) if is_beyond_chance else 1.0


def _cox(x: Array, y: Array, weights: Array | None, clusters: Array | None, count: int) -> tuple[Estimate, Array]:
    """Efron's ties, as in R. Fitted here, because statsmodels loops over the event times in Python."""
    if not (y > 0).any():
        raise InputError("The Cox analysis has no events.")
    sets = RiskSets(y, weights)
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
        scores, roots = sets.shares(x, coefficients)
        labels = None if clusters is None else clusters[sets.order]
        total = Influence(coefficients, inverse, posterior.root @ posterior.root.T, roots, scores).jackknife(labels)
        covariance = total * count / (count - 1)  # the baseline hazard takes the leverage of an intercept
    return Estimate(coefficients, covariance, len(sets.events) - len(x), len(y)), inverse
