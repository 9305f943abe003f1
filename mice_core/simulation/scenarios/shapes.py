"""Scenarios with no analysis: a mean or a tail share, which only a model of the right shape recovers."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mice_core.arrays import Array, Generator
from mice_core.simulation.estimators import Expression, mean_of
from mice_core.simulation.rules import Support
from mice_core.simulation.scenario import Population, Scenario
from mice_core.simulation.scenarios.parts import ZERO_OR_LOGNORMAL, cost, from_nhanes, model, standardised

_BY_Z: dict[str, Expression] = {"y": lambda t: -0.4 + 1.2 * t["z"]}


def _given_z(draw: Callable[[Generator, Array], Array]) -> Population:
    def complete(rng: Generator, n: int) -> pd.DataFrame:
        z = rng.normal(size=n)
        return pd.DataFrame({"y": draw(rng, z), "z": z})

    return complete


def _test_score(rng: Generator, z: Array) -> Array:
    from scipy.stats import truncnorm

    mean = 80 + 15 * z
    return truncnorm.rvs(-mean / 20, (100 - mean) / 20, mean, 20, random_state=rng)


SCENARIOS = {
    "skewed_tail": Scenario(
        _given_z(lambda rng, z: rng.lognormal(1.5 + 0.5 * z, 0.4)),
        _BY_Z,
        mean_of(lambda t: t["y"] > 10),
        truth=0.104929,
        rules=(Support("y"),),
        models={"y": model("lognormal", "z")},
    ),
    "bounded_score": Scenario(
        _given_z(_test_score),
        _BY_Z,
        mean_of(lambda t: t["y"] > 90),
        truth=0.19706,
        rules=(Support("y", upper=100.0),),
        models={"y": model("truncated", "z")},
    ),
    "zeros_mean": Scenario(
        _given_z(cost),
        _BY_Z,
        mean_of("y"),
        truth=2.39993,
        rules=(Support("y"),),
        models={"y": model("two_part", "z") | ZERO_OR_LOGNORMAL},
    ),
    "widening_spread": Scenario(
        _given_z(lambda rng, z: rng.normal(z, np.exp(0.5 * z))),
        _BY_Z,
        mean_of(lambda t: t["y"] > 3),
        truth=0.048682,
        models={"y": model("normal", "z") | {"varying_spread": True}},
    ),
    "nhanes_tail": Scenario(
        from_nhanes("hba1c", "age", "male", "bmi", "hdl"),
        {"y": lambda t: -0.6 + 0.7 * standardised(t["age"]) + 0.4 * standardised(t["bmi"])},
        mean_of(lambda t: t["y"] > 6.45),
        truth=0.146194,
        rules=(Support("y"),),
        models={"y": model("flexible", "age", "male", "bmi", "hdl")},
    ),
}
