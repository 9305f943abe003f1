"""The studies on which whole operations and pages are timed. Only the analysis is stated; the rest is advised."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import mice_core as mc
from benchmarks import workloads
from mice_core import examples


def _simulated(rows: int, columns: int) -> tuple[pd.DataFrame, mc.Plan]:
    """The outcome and two of the three covariates have gaps."""
    table = workloads.continuous(np.random.default_rng(0), rows, columns)
    return table, mc.Plan.from_dict({"analysis": {"formula": f"c{columns - 1} ~ c0 + c{columns - 2} + c{columns - 3}"}})


STUDIES: dict[str, Callable[[], tuple[pd.DataFrame, mc.Plan]]] = {
    "example": lambda: (examples.nhanes(), examples.nhanes_plan()),
    "rows": lambda: _simulated(100_000, 20),
    "columns": lambda: _simulated(3_000, 100),
}
