"""Scenarios that state an analysis and estimate one of its coefficients."""

import math

import numpy as np
import pandas as pd

from mice_core.arrays import Generator
from mice_core.simulation.estimators import cox, last_coefficient, linear, logistic, robust
from mice_core.simulation.rules import Support
from mice_core.simulation.scenario import Scenario
from mice_core.simulation.scenarios.parts import (
    BEFORE_OUTCOME,
    COVARIATES_ONLY,
    NORMAL_OUTCOME,
    ZERO_OR_LOGNORMAL,
    cost,
    from_nhanes,
    model,
    rising_with,
    standardised,
    x_squared,
)

_AUXILIARIES = [f"z{j}" for j in range(10)]
_BY_Y = {"x": rising_with("y", -0.6)}
_SLOPE = last_coefficient(linear, "x")
_CURVATURE = last_coefficient(linear, "x", x_squared)


def _auxiliary_linear(rng: Generator, n: int) -> pd.DataFrame:
    x = rng.normal(size=n)
    z = rng.normal(0.5 * x, np.sqrt(0.75))
    return pd.DataFrame({"y": rng.normal(2 + 3 * x + 2 * z, 2), "x": x, "z": z})


def _quadratic(rng: Generator, n: int) -> pd.DataFrame:
    z = rng.normal(size=n)
    x = rng.normal(0.5 * z, 1)
    return pd.DataFrame({"y": rng.normal(1 + 2 * x + 0.5 * x**2, 1), "x": x, "z": z})


def _follows_outcome(rng: Generator, n: int) -> pd.DataFrame:
    """The auxiliary is a later, noisy measurement of the outcome."""
    x = rng.normal(size=n)
    y = rng.normal(1 + 2 * x + 0.5 * x**2, 1)
    return pd.DataFrame({"y": y, "x": x, "z": rng.normal(y, 1)})


def _many_auxiliaries(rng: Generator, n: int) -> pd.DataFrame:
    x = rng.normal(size=n)
    auxiliaries = {name: rng.normal(0.5 * x, 1) for name in _AUXILIARIES}
    return pd.DataFrame({"y": rng.normal(1 + 2 * x + 0.5 * x**2, 2), "x": x, **auxiliaries})


def _logistic_binary(rng: Generator, n: int) -> pd.DataFrame:
    z = rng.random(n) < 0.5
    x = rng.random(n) < np.where(z, 0.6, 0.2)
    y = rng.random(n) < np.where(x, 0.25, 0.10)
    return pd.DataFrame({"y": y, "x": x, "z": z}).astype(float)


def _interaction(rng: Generator, n: int) -> pd.DataFrame:
    x = rng.normal(size=n)
    w = rng.normal(0.5 * x, np.sqrt(0.75))
    return pd.DataFrame({"y": rng.normal(x + w + x * w, 2), "x": x, "w": w})


def _skewed_covariate(rng: Generator, n: int) -> pd.DataFrame:
    z = rng.normal(size=n)
    x = rng.lognormal(0.3 * z, 0.7)
    return pd.DataFrame({"y": rng.normal(x, 1.5), "x": x, "z": z})


def _skewed_quadratic(rng: Generator, n: int) -> pd.DataFrame:
    x = rng.lognormal(np.log(np.sqrt(3.2)), np.sqrt(np.log(1.25)), n)
    return pd.DataFrame({"y": rng.normal(4 - 4 * x + x**2, 4), "x": x})


def _zeros_covariate(rng: Generator, n: int) -> pd.DataFrame:
    z = rng.normal(size=n)
    x = cost(rng, z)
    return pd.DataFrame({"y": rng.normal(0.5 * x + z, 2), "x": x, "z": z})


def _cox_quadratic(rng: Generator, n: int) -> pd.DataFrame:
    z = rng.normal(size=n)
    x = rng.normal(0.5 * z, 1)
    event, censoring = rng.exponential(np.exp(-x - 0.5 * x**2 - z)), rng.exponential(1.5, n)
    return pd.DataFrame({"time": np.minimum(event, censoring), "event": (event < censoring) * 1.0, "x": x, "z": z})


SCENARIOS = {
    "auxiliary_linear": Scenario(
        _auxiliary_linear,
        {"x": lambda t: -0.6 + 0.8 * standardised(t["y"]) - t["z"]},
        _SLOPE,
        truth=4.0,
        analysis="y ~ x",
        models={"x": model("normal", "z"), "z": BEFORE_OUTCOME, **NORMAL_OUTCOME},
    ),
    "quadratic": Scenario(
        _quadratic,
        _BY_Y,
        _CURVATURE,
        truth=0.5,
        analysis="y ~ x + I(x**2)",
        models={"x": model("normal", "z"), "z": COVARIATES_ONLY, **NORMAL_OUTCOME},
    ),
    "follows_outcome": Scenario(
        _follows_outcome,
        {"x": rising_with("z", -0.6)},
        _CURVATURE,
        truth=0.5,
        analysis="y ~ x + I(x**2)",
        models={"x": model("normal"), "z": {"role": "after_outcome", "model": "normal"}, **NORMAL_OUTCOME},
    ),
    "many_auxiliaries": Scenario(
        _many_auxiliaries,
        _BY_Y | dict.fromkeys(_AUXILIARIES, rising_with("y", -1.5, 0.3)),
        _CURVATURE,
        truth=0.5,
        analysis="y ~ x + I(x**2)",
        models={
            "x": model("normal", *_AUXILIARIES),
            **dict.fromkeys(_AUXILIARIES, model("normal", "x") | COVARIATES_ONLY),
            **NORMAL_OUTCOME,
        },
    ),
    "logistic_binary": Scenario(
        _logistic_binary,
        {"x": lambda t: -1.5 + t["y"] + 1.5 * t["z"]},
        last_coefficient(logistic, "x"),
        truth=math.log(3),
        analysis="y ~ x",
        family="logistic",
        models={"x": model("logistic", "z"), "z": COVARIATES_ONLY},
    ),
    "interaction": Scenario(
        _interaction,
        dict.fromkeys(["x", "w"], rising_with("y", -1)),
        last_coefficient(linear, "x", "w", lambda t: t["x"] * t["w"]),
        truth=1.0,
        analysis="y ~ x * w",
        models={"x": model("normal", "w"), "w": model("normal", "x"), **NORMAL_OUTCOME},
    ),
    "skewed_covariate": Scenario(
        _skewed_covariate,
        _BY_Y,
        _SLOPE,
        truth=1.0,
        analysis="y ~ x",
        rules=(Support("x"),),
        models={"x": model("lognormal", "z"), "z": COVARIATES_ONLY, **NORMAL_OUTCOME},
    ),
    "skewed_quadratic": Scenario(
        _skewed_quadratic,
        _BY_Y,
        _CURVATURE,
        truth=1.0,
        analysis="y ~ x + I(x**2)",
        rules=(Support("x"),),
        models={"x": model("lognormal"), **NORMAL_OUTCOME},
    ),
    "zeros_covariate": Scenario(
        _zeros_covariate,
        _BY_Y,
        last_coefficient(linear, "z", "x"),
        truth=0.5,
        analysis="y ~ x + z",
        rules=(Support("x"),),
        models={"x": model("two_part", "z") | ZERO_OR_LOGNORMAL, **NORMAL_OUTCOME},
    ),
    "cox_quadratic": Scenario(
        _cox_quadratic,
        {"x": lambda t: -1.2 + t["event"] + 0.5 * t["z"]},
        last_coefficient(cox, "z", "x", x_squared),
        truth=0.5,
        analysis="Surv(time, event) ~ x + I(x**2) + z",
        family="cox",
        models={"x": model("normal", "z")},
    ),
    "nhanes_regression": Scenario(
        from_nhanes("hdl", "age", "male", "bmi", "alcohol_g", "systolic_bp"),
        {"bmi": rising_with("y", -0.8, 0.8), "alcohol_g": rising_with("age", -1.2, 0.5)},
        last_coefficient(robust, "age", "male", "alcohol_g", "bmi"),
        truth=-0.61835,
        analysis="y ~ age + male + alcohol_g + bmi",
        rules=(Support("bmi"), Support("alcohol_g")),
        models={
            "y": {"model": "flexible_errors"},
            "bmi": model("flexible", "age", "male", "alcohol_g", "systolic_bp"),
            "alcohol_g": model("two_part", "age", "male", "bmi", "systolic_bp")
            | {"point_masses": [0], "positive_part": "flexible"},
            "systolic_bp": BEFORE_OUTCOME,
        },
    ),
}
