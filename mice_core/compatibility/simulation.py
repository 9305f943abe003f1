"""A large table drawn from the fitted joint. Variables that have no model keep their observed values."""

from __future__ import annotations

import numpy as np

from mice_core.arrays import Array, Generator
from mice_core.compatibility.fitted import FittedJoint
from mice_core.joint.parts import RESPONSE
from mice_core.models import Restricted

ROWS = 40_000
_SWEEPS = 6  # they start from the completed table, which is already close to the joint


def simulate(fitted: FittedJoint, rng: Generator) -> dict[str, Array]:
    layout, space = fitted.layout, fitted.space
    assert layout.analysis
    rows = np.resize(np.arange(space.size), space.size * -(-ROWS // space.size))
    values, matrix = {key: stored[rows] for key, stored in space.values.items()}, space.matrix.take(rows, axis=1)

    def redraw(name: str) -> None:
        factor = fitted.factors[name]
        distribution = fitted.fit(factor).given(fitted.coefficients(factor) @ matrix)
        if any(factor.row_bounds) and factor.model.has_density:
            ends = zip(factor.row_bounds, (-np.inf, np.inf))
            distribution = Restricted(distribution, *(bound(values) if bound else end for bound, end in ends))
        before, values[factor.key] = values[factor.key], distribution.sample(rng, rows.shape)
        columns = dict(fitted.changed_columns(name, values))
        # As in the sampler, a value that leaves a term undefined is not taken.
        if not (is_defined := np.isfinite(sum(columns.values(), values[factor.key]))).all():
            values[factor.key] = np.where(is_defined, values[factor.key], before)
            columns = dict(fitted.changed_columns(name, values))
        for position, column in columns.items():
            matrix[position] = column

    for name in fitted.mutual * (_SWEEPS if len(fitted.mutual) > 1 else 1):
        redraw(name)
    if not layout.models_response_itself:
        for name in layout.outcomes if layout.is_compatible else ():
            if name in fitted.factors:
                redraw(name)
        values[RESPONSE] = layout.analysis.response(values)
    elif layout.analysis.family == "cox":
        log_risk = fitted.coefficients(fitted.factors[RESPONSE])[0] @ matrix
        values[RESPONSE] = _survival(log_risk, float(np.mean(values[RESPONSE] > 0)), rng)
    else:
        redraw(RESPONSE)
    return values


def _survival(log_risk: Array, event_share: float, rng: Generator) -> Array:
    """A Cox analysis sees only the order of times, so any baseline serves. Follow-up ends at the data's event share."""
    times = rng.standard_exponential(len(log_risk)) * np.exp(-log_risk)
    end = np.quantile(times, event_share)
    return np.where(times <= end, times, -end)
