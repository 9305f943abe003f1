"""The same population, with another share of its values missing, for another reason."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import expit

from mice_core.simulation.estimators import Columns, Expression, as_columns
from mice_core.simulation.scenario import Scenario
from mice_core.simulation.scenarios.parts import rising_with

Mechanism = Literal["MCAR", "MAR", "MNAR"]

# (a column, its scenario's log-odds of being missing) -> the log-odds under the mechanism, up to a constant
_ODDS: dict[Mechanism, Callable[[str, Expression], Expression]] = {
    "MCAR": lambda name, odds: lambda t: np.zeros(len(t[name])),
    "MAR": lambda name, odds: odds,
    "MNAR": lambda name, odds: rising_with(name, 0.0),
}
_CALIBRATION_ROWS = 20_000


def with_missingness(scenario: Scenario, share: float, mechanism: Mechanism) -> Scenario:
    """Each incomplete column loses `share` of its values on average. A seed's complete table stays as it was."""
    many = as_columns(scenario.complete(np.random.default_rng(0), _CALIBRATION_ROWS))
    missing = {name: _reaching(share, _ODDS[mechanism](name, odds), many) for name, odds in scenario.missing.items()}
    return replace(scenario, missing=missing)


def _reaching(share: float, odds: Expression, many: Columns) -> Expression:
    from scipy.optimize import brentq

    sample = odds(many)
    offset = brentq(lambda shift: expit(sample + shift).mean() - share, -40, 40, xtol=1e-6)
    return lambda t: odds(t) + offset
