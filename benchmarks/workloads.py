"""Speed workloads: the tables on which the project is timed beside its peers.

A column's first letter gives its kind: c continuous, b binary, o ordinal, n nominal.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.arrays import Array, Generator


def _correlated(rng: Generator, rows: int, columns: int) -> Array:
    common = rng.normal(size=(rows, 3)) @ rng.normal(scale=0.5, size=(3, columns))
    values = common + rng.normal(size=(rows, columns))
    return values / values.std(axis=0)


def _blank(rng: Generator, table: pd.DataFrame, names: list[str], driver: str) -> pd.DataFrame:
    """Blank about a fifth of each named column, at random given the complete `driver`."""
    score = (table[driver] - table[driver].mean()) / table[driver].std()
    for name in names:
        table[name] = table[name].mask(rng.random(len(table)) < expit(-1.5 + 0.7 * score))
    return table


def continuous(rng: Generator, rows: int, columns: int = 20) -> pd.DataFrame:
    names = [f"c{j}" for j in range(columns)]
    table = pd.DataFrame(_correlated(rng, rows, columns), columns=names)
    return _blank(rng, table, names[columns // 2 :], "c0")


def wide(rng: Generator, rows: int) -> pd.DataFrame:
    return continuous(rng, rows, columns=100)


def mixed(rng: Generator, rows: int) -> pd.DataFrame:
    latent = _correlated(rng, rows, 20)
    table = pd.DataFrame(latent[:, :12], columns=[f"c{j}" for j in range(12)])
    for j in range(4):
        table[f"b{j}"] = np.where(latent[:, 12 + j] > 0.3, "yes", "no")
    for j in range(2):
        table[f"o{j}"] = np.array(list("ABCDE"))[np.digitize(latent[:, 16 + j], [-1, -0.3, 0.4, 1.1])]
        utility = np.outer(latent[:, 18 + j], [0, 1, -1, 0.5]) + rng.gumbel(size=(rows, 4))
        table[f"n{j}"] = np.array(["east", "north", "south", "west"])[utility.argmax(axis=1)]
    return _blank(rng, table, ["c8", "c9", "c10", "c11", "b0", "b1", "o0", "o1", "n0", "n1"], "c0")


def _covariates(rng: Generator, rows: int) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.DataFrame(_correlated(rng, rows, 5), columns=[f"c{j}" for j in range(5)])
    effect = table.c0 + 0.5 * table.c0**2 + 0.5 * table.c1 * table.c2 + 0.3 * (table.c1 + table.c3 - table.c4)
    return table, effect


def compatible_linear(rng: Generator, rows: int) -> pd.DataFrame:
    table, effect = _covariates(rng, rows)
    return _blank(rng, table.assign(y=effect + rng.normal(size=rows)), ["c0", "c1", "c2"], "y")


def compatible_logistic(rng: Generator, rows: int) -> pd.DataFrame:
    table, effect = _covariates(rng, rows)
    y = (rng.random(rows) < expit(effect - 1)).astype(int)
    return _blank(rng, table.assign(y=y), ["c0", "c1", "c2"], "y")


def compatible_cox(rng: Generator, rows: int) -> pd.DataFrame:
    table, effect = _covariates(rng, rows)
    event, censoring = rng.exponential(np.exp(-0.5 * effect)), rng.exponential(1.5, rows)
    table = table.assign(time=np.minimum(event, censoring), event=(event < censoring).astype(int))
    return _blank(rng, table, ["c0", "c1", "c2"], "event")


# The right-hand side of every compatible_* analysis.
TERMS = "c0 + I(c0**2) + c1 * c2 + c3 + c4"

WORKLOADS: dict[str, tuple[Callable[[Generator, int], pd.DataFrame], int]] = {
    "continuous": (continuous, 10_000),
    "wide": (wide, 20_000),
    "mixed": (mixed, 10_000),
    "compatible_linear": (compatible_linear, 5_000),
    "compatible_logistic": (compatible_logistic, 5_000),
    "compatible_cox": (compatible_cox, 2_000),
}


def make(name: str, rows: int | None = None, seed: int = 0) -> pd.DataFrame:
    build, usual_rows = WORKLOADS[name]
    return build(np.random.default_rng(seed), rows or usual_rows)
