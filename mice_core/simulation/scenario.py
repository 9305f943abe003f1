"""A population, the way its values go missing, and one quantity whose true value is known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.arrays import Generator
from mice_core.plan.schema import Family, Plan
from mice_core.simulation.estimators import Estimator, Expression, Table, as_columns
from mice_core.simulation.rules import Rule

ROWS = 1_000
# A study's data and its imputations must never share a stream of random numbers.
IMPUTATION_SEED_OFFSET = 1_000_000

Population = Callable[[Generator, int], pd.DataFrame]


@dataclass(frozen=True)
class Scenario:
    complete: Population
    missing: Mapping[str, Expression]  # each incomplete column's log-odds of being missing
    estimate: Estimator
    truth: float  # where it has no closed form, `large_sample_value()` to six digits
    analysis: str | None = None
    family: Family = "linear"
    rules: tuple[Rule, ...] = ()
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # the right choices, as plan keys
    cluster: str | None = None

    def simulate(self, seed: int, rows: int = ROWS) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One study: its complete table, and the table that its researcher gets."""
        rng = np.random.default_rng(seed)
        complete = self.complete(rng, rows)
        hidden = as_columns(complete)
        columns = dict(hidden)
        for name, odds in self.missing.items():
            columns[name] = np.where(rng.random(rows) < expit(odds(hidden)), np.nan, hidden[name])
        for rule in self.rules:
            columns[rule.column] = rule.recorded(columns)
        return complete, pd.DataFrame(columns)

    def draw(self, seed: int, rows: int = ROWS) -> pd.DataFrame:
        return self.simulate(seed, rows)[1]

    def default_plan(self) -> Plan:
        """What a user would know: the analysis and the rules. Every choice of model stays open."""
        analysis = {"formula": self.analysis, "family": self.family, "cluster": self.cluster} if self.analysis else None
        plan = Plan.from_dict({"analysis": analysis})
        for rule in self.rules:
            plan = plan.with_variable(rule.column, **rule.declared())
        return plan

    def named_plan(self) -> Plan:
        """The default plan with the right models, predictors and auxiliaries' places named."""
        return self.default_plan().updated({"variables": self.models})

    def impossible_cells(self, observed: Table, completed: Table) -> int:
        before, after = as_columns(observed), as_columns(completed)
        broken: dict[str, Any] = {}
        for rule in self.rules:
            broken[rule.column] = broken.get(rule.column, False) | rule.broken(before, after)
        return int(sum(rows.sum() for rows in broken.values()))

    def large_sample_value(self) -> float:
        return self.estimate(self.complete(np.random.default_rng(0), 2_000_000))[0]
