"""Scenarios about how values reach the file: derived, censored or skipped."""

import math

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.arrays import Generator
from mice_core.simulation.estimators import last_coefficient, linear, mean_of
from mice_core.simulation.rules import Derived, DetectionLimit, Skip, Support, TopCode
from mice_core.simulation.scenario import Scenario
from mice_core.simulation.scenarios.parts import NORMAL_OUTCOME, model, rising_with, standardised, x_squared


def _derived_covariate(rng: Generator, n: int) -> pd.DataFrame:
    height = rng.normal(1.7, 0.09, n)
    weight = rng.lognormal(np.log(27 * height**2), 0.18)
    x = weight / height**2
    return pd.DataFrame({"y": rng.normal(0.02 * (x - 25) ** 2, 1), "x": x, "weight": weight, "height": height})


def _derived_outcome(rng: Generator, n: int) -> pd.DataFrame:
    x, before = rng.normal(size=n), rng.normal(50, 10, n)
    after = rng.normal(10 + 0.8 * before + 2 * x + x**2, 5)
    return pd.DataFrame({"y": after - before, "x": x, "before": before, "after": after})


def _exposure(rng: Generator, n: int) -> pd.DataFrame:
    """About a third of the concentrations lie below the limit of 0.6."""
    z = rng.normal(size=n)
    x = rng.lognormal(0.5 * z, 1)
    return pd.DataFrame({"y": rng.normal(1 + np.log(x) + 0.5 * z, 1.5), "x": x, "z": z})


def _income(rng: Generator, n: int) -> pd.DataFrame:
    """About a sixth of the incomes lie above the code of 80."""
    z = rng.normal(size=n)
    return pd.DataFrame({"y": rng.lognormal(math.log(40) + 0.5 * z, 0.5), "z": z})


def _smoking(rng: Generator, n: int) -> pd.DataFrame:
    z = rng.normal(size=n)
    smoker = (rng.random(n) < expit(-0.5 + 0.7 * z)) * 1.0
    cigarettes = smoker * rng.lognormal(2.3 + 0.2 * z, 0.5)
    y = rng.normal(0.2 * cigarettes + z, 2)
    return pd.DataFrame({"y": y, "smoker": smoker, "cigarettes": cigarettes, "z": z})


SCENARIOS = {
    "derived_covariate": Scenario(
        _derived_covariate,
        {"weight": rising_with("y", -1, 0.7), "height": rising_with("y", -1.5, 0.3)},
        last_coefficient(linear, "x", x_squared),
        truth=0.02,
        analysis="y ~ x + I(x**2)",
        rules=(
            Support("weight"),
            Support("height"),
            Derived("x", "weight / height**2", lambda t: t["weight"] / t["height"] ** 2),
        ),
        models={
            "weight": model("lognormal", "log(height)"),
            "height": model("truncated", "log(weight)"),
            **NORMAL_OUTCOME,
        },
    ),
    "derived_outcome": Scenario(
        _derived_outcome,
        {"after": lambda t: -0.6 + 0.7 * t["x"] + 0.7 * standardised(t["before"])},
        last_coefficient(linear, "x", x_squared),
        truth=1.0,
        analysis="y ~ x + I(x**2)",
        rules=(Derived("y", "after - before", lambda t: t["after"] - t["before"]),),
        models={"after": model("normal", "before", "x", "I(x**2)")},
    ),
    "detection_limit": Scenario(
        _exposure,
        {"x": rising_with("y", -1.6, 0.7)},
        last_coefficient(linear, "z", lambda t: np.log(t["x"])),
        truth=1.0,
        analysis="y ~ log(x) + z",
        rules=(Support("x"), DetectionLimit("x", 0.6)),
        models={"x": model("lognormal", "z"), **NORMAL_OUTCOME},
    ),
    "top_code": Scenario(
        _income,
        {"y": rising_with("z", -1.4, 0.7)},
        mean_of("y"),
        truth=40 * math.exp(0.25),
        rules=(Support("y"), TopCode("y", 80.0)),
        models={"y": model("lognormal", "z")},
    ),
    "skip_pattern": Scenario(
        _smoking,
        {"smoker": rising_with("y", -1.8, 0.6), "cigarettes": rising_with("y", -1.2, 0.8)},
        last_coefficient(linear, "z", "cigarettes"),
        truth=0.2,
        analysis="y ~ cigarettes + z",
        rules=(Support("cigarettes"), Skip("cigarettes", "smoker")),
        models={"smoker": model("logistic", "z"), "cigarettes": model("lognormal", "z"), **NORMAL_OUTCOME},
    ),
}
