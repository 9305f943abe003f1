"""Pieces that several scenarios share."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.arrays import Array, Generator
from mice_core.simulation.estimators import Columns, Expression
from mice_core.simulation.scenario import Population

NORMAL_OUTCOME = {"y": {"model": "normal"}}
BEFORE_OUTCOME = {"role": "before_outcome"}
COVARIATES_ONLY = {"role": "covariates_only"}
ZERO_OR_LOGNORMAL = {"point_masses": [0], "positive_part": "lognormal"}


def model(name: str, *predictors: str) -> dict[str, Any]:
    return {"model": name, "predictors": predictors}


def standardised(values: Array) -> Array:
    return (values - values.mean()) / values.std(ddof=1)


def rising_with(column: str, intercept: float, slope: float = 1.0) -> Expression:
    """Log-odds that are linear in a standardised column."""
    return lambda t: intercept + slope * standardised(t[column])


def x_squared(t: Columns) -> Array:
    return t["x"] ** 2


def cost(rng: Generator, z: Array) -> Array:
    positive = rng.random(len(z)) < expit(-0.4 + 0.9 * z)
    return np.where(positive, rng.lognormal(1.5 + 0.3 * z, 0.4), 0.0)


@cache
def _nhanes() -> pd.DataFrame:
    with (files("mice_core") / "examples" / "nhanes_adults.csv").open("rb") as file:
        table = pd.read_csv(file)
    return table.assign(male=table.sex == "Male")


def from_nhanes(outcome: str, *others: str) -> Population:
    """Resample real complete records: no model here is exactly right, as in practice."""

    @cache
    def people() -> pd.DataFrame:
        return _nhanes()[[outcome, *others]].dropna().astype(float).rename(columns={outcome: "y"})

    return lambda rng, n: people().iloc[rng.integers(len(people()), size=n)].reset_index(drop=True)
