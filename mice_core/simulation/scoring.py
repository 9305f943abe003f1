"""Judge any imputer. Rubin's rules are written afresh here, so the project's pooling has no part in the verdict."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from mice_core.simulation.estimators import Table, as_columns
from mice_core.simulation.scenario import Scenario


class Record(NamedTuple):
    """What one study gave."""

    estimate: float
    half_width: float  # of the 95% interval
    impossible: float  # cells in an average completed table


class Summary(NamedTuple):
    """What many studies gave. A Monte Carlo error has its figure's units, and needs two studies."""

    studies: int
    bias_percent: float
    bias_mc_error: float
    coverage_percent: float
    coverage_mc_error: float
    interval_width: float
    width_mc_error: float
    impossible_per_table: float
    impossible_mc_error: float


def record(scenario: Scenario, observed: Table, completed: Iterable[Table]) -> Record:
    """Pool one study. A single table, such as the complete cases, gets its own normal interval."""
    before = as_columns(observed)
    tables = [as_columns(table) for table in completed]
    m = len(tables)
    estimates, variances = np.array([scenario.estimate(table) for table in tables]).T
    between = (1 + 1 / m) * estimates.var(ddof=1) if m > 1 else 0.0
    total = variances.mean() + between
    df = (m - 1) * (total / between) ** 2 if between > 0 else math.inf
    return Record(
        estimate=float(estimates.mean()),
        half_width=float(stdtrit(df, 0.975) * np.sqrt(total)),
        impossible=sum(scenario.impossible_cells(before, table) for table in tables) / m,
    )


def summarise(truth: float, records: Sequence[Record]) -> Summary:
    estimate, half_width, impossible = np.array(records).T
    error = estimate - truth
    figures = np.array([100 * error / truth, 100 * (np.abs(error) <= half_width), 2 * half_width, impossible])
    studies = len(records)
    errors = figures.std(axis=1, ddof=1) / math.sqrt(studies) if studies > 1 else np.full(len(figures), np.nan)
    return Summary(studies, *np.column_stack([figures.mean(axis=1), errors]).ravel().tolist())


def score(scenario: Scenario, studies: Iterable[tuple[Table, Iterable[Table]]]) -> Summary:
    """Judge an imputer from each study's observed table and the completed tables that it made."""
    return summarise(scenario.truth, [record(scenario, observed, completed) for observed, completed in studies])
