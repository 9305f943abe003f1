"""Rows in clusters, which the analysis names."""

import numpy as np
import pandas as pd

from mice_core.arrays import Array, Generator
from mice_core.simulation.estimators import Columns, clustered, last_coefficient
from mice_core.simulation.scenario import Scenario


def _sites(rng: Generator, n: int, size: int) -> tuple[Array, int]:
    """Of unequal sizes."""
    count = -(-n // size)
    return np.sort(rng.integers(count, size=n)), count


def _cluster_trial(rng: Generator, n: int) -> pd.DataFrame:
    site, count = _sites(rng, n, 20)
    arm, baseline = site % 2 * 1.0, 0.5 * rng.normal(size=count)[site] + rng.normal(size=n)
    y = arm + 0.5 * baseline + 0.5 * rng.normal(size=count)[site] + rng.normal(size=n)
    return pd.DataFrame({"y": y, "arm": arm, "baseline": baseline, "site": site})


def _schools(rng: Generator, n: int) -> pd.DataFrame:
    """One covariate describes the pupil and one the school."""
    site, count = _sites(rng, n, 10)
    funding = rng.normal(size=count)[site]
    x = 0.3 * funding + 0.5 * rng.normal(size=count)[site] + rng.normal(size=n)
    y = 0.5 * funding + 0.5 * x + 0.5 * rng.normal(size=count)[site] + rng.normal(size=n)
    return pd.DataFrame({"y": y, "x": x, "funding": funding, "site": site})


def _whole_schools(columns: Columns) -> Array:
    """Every second school with a high mean outcome withholds its funding, as does every tenth of the others."""
    site = columns["site"]
    means = np.bincount(site, columns["y"])[site] / np.bincount(site)[site]
    return np.where(site % np.where(means > 0, 2, 10) == 0, np.inf, -3.0)


def _households(rng: Generator, n: int) -> pd.DataFrame:
    """The slope is 1 between households and 0.5 within them, so 0.75 over all."""
    site, count = _sites(rng, n, 2)
    shared = rng.normal(size=count)[site]
    x = shared + rng.normal(size=n)
    y = 0.5 * x + 0.5 * shared + rng.normal(size=count)[site] + rng.normal(size=n)
    return pd.DataFrame({"y": y, "x": x, "site": site})


SCENARIOS = {
    "cluster_trial": Scenario(
        _cluster_trial,
        {"y": lambda c: -0.5 + 0.8 * c["baseline"]},
        last_coefficient(clustered, "baseline", "arm"),
        truth=1.0,
        analysis="y ~ baseline + arm",
        models={"y": {"model": "normal"}},
        cluster="site",
    ),
    "schools": Scenario(
        _schools,
        {"x": lambda c: -1 + 0.6 * c["y"], "funding": _whole_schools},
        last_coefficient(clustered, "x", "funding"),
        truth=0.5,
        analysis="y ~ x + funding",
        models={"x": {"model": "normal"}, "funding": {"model": "normal"}},
        cluster="site",
    ),
    "households": Scenario(
        _households,
        {"x": lambda c: -0.7 + 0.5 * c["y"]},
        last_coefficient(clustered, "x"),
        truth=0.75,
        analysis="y ~ x",
        models={"x": {"model": "normal"}},
        cluster="site",
    ),
}
