"""Where everything is normal and linear, the implied analysis follows from means and covariances."""

from __future__ import annotations

import numpy as np

from mice_core.arrays import Array
from mice_core.compatibility.fitted import FittedJoint
from mice_core.joint.parts import key_of
from mice_core.models.distributions import Gaussian

_SKEWNESS, _KURTOSIS = 0.3, 0.6  # beyond three standard errors, still close enough to normal


def derive(fitted: FittedJoint) -> tuple[Array, float] | None:
    """The implied coefficients and residual variance, or None unless the joint is normal and linear."""
    layout, space, analysis = fitted.layout, fitted.space, fitted.layout.analysis
    assert analysis
    if analysis.family != "linear" or analysis.response.operation != "column" or layout.order:
        return None
    outcome = analysis.response.value
    drawn = [*fitted.mutual, *([outcome] if layout.is_compatible else [])]
    if not all(name in fitted.factors for name in drawn):
        return None
    factors = [fitted.factors[name] for name in drawn]
    terms = {key_of(term): term for held in (analysis.terms, *(f.terms for f in factors)) for term in held}
    errors = [fitted.fit(f).given(np.zeros((len(fitted.fit(f).coefficients), 2))) for f in factors]
    spreads = [float(error.sd) for error in errors if isinstance(error, Gaussian) and np.ndim(error.sd) == 0]
    if len(spreads) < len(drawn) or not all(term.is_plain for term in terms.values()):
        return None

    # One coordinate for each drawn variable, then the constant and each column that keeps its observed values.
    given = [term for term in terms.values() if term.names[0] not in drawn]
    labels = [*drawn, "", *(label for term in given for label in term.labels)]
    columns = [np.ones(space.size), *(column for term in given for column in term(space.values))]
    if outcome not in labels:
        labels, columns = [*labels, outcome], [*columns, space.values[outcome]]
    place, count = {label: i for i, label in enumerate(labels)}, len(drawn)
    if not set(analysis.labels[1:]) <= set(place):
        return None
    kept = [count, *(place[label] for label in analysis.labels[1:])]
    centre = np.array([*(space.values[name].mean() for name in drawn), 0, *(column.mean() for column in columns[1:])])
    observed = np.array(columns) - centre[count:, None]
    if not _are_normal(observed, [i - count for i in kept if i >= count]):
        return None

    slopes = np.zeros((count, len(labels)))
    for row, factor in zip(slopes, factors):
        coefficients = fitted.fit(factor).coefficients[0]
        held = [place[label] for term in factor.terms for label in term.labels]
        row[held] = coefficients[1:] / space.standard.unit[factor.columns[1:]]
        row[count] = coefficients[0] + row[held] @ (centre[held] - space.standard.centre[factor.columns[1:]])
    slopes[:, count] -= centre[:count]
    moments = _moments(slopes, np.square(spreads), len(fitted.mutual), observed @ observed.T / space.size)
    if moments is None:
        return None
    unit, y = np.sqrt(moments.diagonal()[kept]), place[outcome]
    implied = np.linalg.solve(moments[np.ix_(kept, kept)] / np.outer(unit, unit), moments[kept, y] / unit) / unit
    variance = moments[y, y] - implied @ moments[kept, y]
    implied[0] += centre[y] - implied @ centre[kept]
    return implied, float(variance)


def _moments(slopes: Array, variances: Array, mutual: int, given: Array) -> Array | None:
    """Second moments of the drawn variables and the given columns. None if the regressions have no joint."""
    count = len(slopes)
    inverse = np.linalg.inv(np.eye(count) - slopes[:, :count])
    # Conditionals given each other have the covariance (I - B)⁻¹D (Besag 1974). A later variable adds its own error.
    noise = (inverse * variances)[:mutual, :mutual]
    noise = (noise + noise.T) / 2
    if (np.linalg.eigvalsh(noise / np.sqrt(np.outer(variances, variances))[:mutual, :mutual]) <= 0).any():
        return None
    carried = np.vstack([np.eye(mutual), slopes[mutual:, :mutual]])
    means = np.vstack([inverse @ slopes[:, count:], np.eye(len(given))])
    moments = means @ given @ means.T
    moments[:count, :count] += carried @ noise @ carried.T + np.diag(variances * (np.arange(count) >= mutual))
    return moments


def _are_normal(columns: Array, analysed: list[int]) -> bool:
    """Whether the complete columns that the analysis averages over are normal, given those that it keeps."""
    others, n = np.delete(columns, analysed, axis=0), columns.shape[1]
    left = others - np.linalg.lstsq(columns[analysed].T, others.T)[0].T @ columns[analysed]
    z = left / left.std(axis=1, keepdims=True)
    is_even = np.abs((z**3).mean(axis=1)) < _SKEWNESS + 3 * np.sqrt(6 / n)
    return bool((is_even & (np.abs((z**4).mean(axis=1) - 3) < _KURTOSIS + 3 * np.sqrt(24 / n))).all())
