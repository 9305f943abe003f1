"""Ways to deal with gaps, to compare on a scenario. Mean imputation and clipping are here as warnings only."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mice_core.plan import Plan
from mice_core.result import impute
from mice_core.simulation.rules import Support
from mice_core.simulation.scenario import Scenario

M = 5

Tables = list[pd.DataFrame]


@dataclass(frozen=True)
class Method:
    description: str
    complete: Callable[[Scenario, pd.DataFrame, int], Tables]  # of the observed table and a seed


def _imputed(table: pd.DataFrame, plan: Plan, seed: int) -> Tables:
    shares = table.isna().mean()
    # With one incomplete column and no analysis to weigh its draws, no sweep depends on the one before. Other chains
    # forget their start more slowly the more is missing. Waiting until they settle would take too long to watch.
    is_direct = plan.analysis is None and (shares > 0).sum() == 1
    iterations = 1 if is_direct else max(10, round(50 * shares.max()))
    result = impute(table, plan, m=M, iterations=iterations, seed=seed, workers=1)
    return list(result.completed_tables())


def _ordinary(model: str) -> Callable[[Scenario, pd.DataFrame, int], Tables]:
    """Chained equations that know neither the analysis nor the support: every other column enters linearly."""
    keys: dict[str, Any] = {"model": model, "kind": "continuous", "lower": -math.inf, "upper": math.inf}

    def complete(scenario: Scenario, table: pd.DataFrame, seed: int) -> Tables:
        return _imputed(table, Plan.from_dict({"variables": dict.fromkeys(scenario.missing, keys)}), seed)

    return complete


def _clipped(scenario: Scenario, table: pd.DataFrame, seed: int) -> Tables:
    supports = [rule for rule in scenario.rules if isinstance(rule, Support)]
    tables = _ordinary("normal")(scenario, table, seed)
    for completed in tables:
        for rule in supports:
            completed[rule.column] = completed[rule.column].to_numpy().clip(rule.lower, rule.upper)
    return tables


METHODS = {
    "Complete cases": Method(
        "Drops every row that has a gap.",
        lambda scenario, table, seed: [table.dropna()],
    ),
    "Mean imputation": Method(
        "Fills each gap with its column's observed mean, once.",
        lambda scenario, table, seed: [table.fillna(table.mean())],
    ),
    "Normal": Method("Draws from a normal linear regression on the other columns.", _ordinary("normal")),
    "Clipped": Method("The normal draws, with each one beyond a bound moved onto it.", _clipped),
    "Matching": Method("Borrows the observed value of a row with a similar prediction.", _ordinary("pmm")),
    "Workbench": Method(
        "This app's sampler, told the support, the analysis and which models suit the scenario.",
        lambda scenario, table, seed: _imputed(table, scenario.named_plan(), seed),
    ),
    "Workbench, advised": Method(
        "The same, but it chooses its own models afresh in every study, which takes longer.",
        lambda scenario, table, seed: _imputed(table, scenario.default_plan(), seed),
    ),
}
