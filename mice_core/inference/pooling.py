"""Rubin's rules."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.formula import AnalysisModel
from mice_core.inference.fitting import Estimate

RATIO_NAMES = {"logistic": "odds ratio", "poisson": "rate ratio", "cox": "hazard ratio"}


def _inferred(estimate: Array, variance: Array, df: Array) -> dict[str, Array]:
    error = np.sqrt(variance)
    half_width = special.stdtrit(df, 0.975) * error
    return {
        "estimate": estimate,
        "std_error": error,
        "df": df,
        "p_value": 2 * special.stdtr(df, -np.abs(estimate / error)),
        "ci_low": estimate - half_width,
        "ci_high": estimate + half_width,
    }


@np.errstate(all="ignore")
def rubin(estimates: Array, variances: Array, complete_df: Array | float) -> dict[str, Array]:
    """Pool along the first axis, with the degrees of freedom of Barnard and Rubin (1999)."""
    m = len(estimates)
    if m < 2:
        raise InputError("Pooling needs at least two imputations.")
    within, between = variances.mean(axis=0), estimates.var(axis=0, ddof=1)
    total = within + (1 + 1 / m) * between
    missing_share = np.where(total > 0, 1 - within / total, 0)
    observed_df = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - missing_share)
    df = 1 / (missing_share**2 / (m - 1) + 1 / observed_df)
    fmi = missing_share + (1 - missing_share) * 2 / (df + 3)
    return _inferred(estimates.mean(axis=0), total, df) | {"fmi": fmi, "mc_error": np.sqrt(between / m)}


def pool(analysis: AnalysisModel, fits: Sequence[Estimate]) -> pd.DataFrame:
    estimates = np.array([fit.coefficients for fit in fits])
    variances = np.array([fit.covariance.diagonal() for fit in fits])
    return _table(analysis, rubin(estimates, variances, min(fit.df for fit in fits)), fits)


@np.errstate(all="ignore")
def single(analysis: AnalysisModel, fit: Estimate) -> pd.DataFrame:
    """The same table for one fit, such as the complete cases'."""
    df = np.full(len(fit.coefficients), float(fit.df))
    return _table(analysis, _inferred(fit.coefficients, fit.covariance.diagonal(), df), [fit])


@np.errstate(over="ignore")
def _table(analysis: AnalysisModel, columns: dict[str, Array], fits: Sequence[Estimate]) -> pd.DataFrame:
    if analysis.family in RATIO_NAMES:
        names = {"ratio": "estimate", "ratio_low": "ci_low", "ratio_high": "ci_high"}
        columns |= {name: np.exp(columns[source]) for name, source in names.items()}
    table = pd.DataFrame(columns, index=pd.Index(analysis.labels, name="term"))
    table.attrs = {"formula": analysis.plan.formula, "family": analysis.family, "event": analysis.event}
    table.attrs |= {"rows": fits[0].rows, "dispersion": float(np.median([fit.dispersion for fit in fits]))}
    return table


def d1_test(analysis: AnalysisModel, fits: Sequence[Estimate]) -> pd.DataFrame:
    """For each term, the test that all its coefficients are zero (Li, Raghunathan and Rubin 1991)."""
    m, complete_df, rows = len(fits), min(fit.df for fit in fits), {}
    position = int(analysis.family != "cox")
    for term in analysis.terms:
        k = len(term.labels)
        span = slice(position, position := position + k)
        unit = np.sqrt(fits[0].covariance.diagonal()[span])
        estimates = np.array([fit.coefficients[span] / unit for fit in fits])
        within = np.mean([fit.covariance[span, span] for fit in fits], axis=0) / np.outer(unit, unit)
        precision, mean = np.linalg.pinv(within), estimates.mean(axis=0)
        increase = max((1 + 1 / m) * np.trace(np.atleast_2d(np.cov(estimates.T)) @ precision) / k, 1e-12)
        statistic = mean @ precision @ mean / (k * (1 + increase))
        # A covariance from few clusters is itself rough, as in Hotelling's T², and from too few it is singular.
        left = complete_df - (k - 1) * bool(analysis.plan.cluster)
        statistic, df = (statistic * left / complete_df, _d1_df(k, m, increase, left)) if left > 0 else (np.nan, np.nan)
        rows[term.text] = {"statistic": statistic, "df1": k, "df2": df, "p_value": special.fdtrc(k, df, statistic)}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("term")


def _d1_df(k: int, m: int, increase: float, complete_df: float) -> float:
    """With Reiter's (2007) correction for small samples, where that is defined."""
    t = k * (m - 1)
    adjusted = (complete_df + 1) / (complete_df + 3) * complete_df
    a = increase * t / (t - 2) if t > 4 else math.inf
    two, four = adjusted - 2 * (1 + a), adjusted - 4 * (1 + a)
    if four <= 0:
        large_sample = t * (1 + 1 / k) * (1 + 1 / increase) ** 2 / 2
        return 1 / (1 / large_sample + (1 + increase) / adjusted)
    b = 1 + a
    rest = two / (b * b * four) + 8 * two / (b * four**2) + 4 / (b * four) + 4 / (four * two)
    rest += 16 * two / four**3 + 8 / four**2
    return 4 + 1 / (1 / four + a * a / (t - 4) * rest)


def imputations_needed(largest_fmi: float, m: int) -> int:
    """For standard errors that vary by 5% between runs, after a pilot of `m` (von Hippel 2020)."""
    fmi = special.expit(special.logit(largest_fmi) + 1.96 * math.sqrt(2 / m))
    return math.ceil(1 + (fmi / 0.05) ** 2 / 2)
