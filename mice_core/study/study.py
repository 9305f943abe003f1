"""Everything that a user has brought, decided and run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from mice_core.plan import Plan
from mice_core.result import Result


@dataclass(frozen=True)
class Settings:
    m: int = 20
    iterations: int | None = None
    seed: int = 1


@dataclass(frozen=True, eq=False)
class Study:
    table: pd.DataFrame
    name: str  # of the data, as the user knows it
    plan: Plan = field(default_factory=Plan)
    settings: Settings = Settings()
    result: Result | None = None
    kept: Mapping[str, Result] = field(default_factory=dict)  # earlier runs, for comparison

    @property
    def is_out_of_date(self) -> bool:
        """Whether the plan or the settings have changed since the result was made."""
        result, settings = self.result, self.settings
        if result is None:
            return False
        has_settings = (result.m, result.seed) == (settings.m, settings.seed)
        has_iterations = settings.iterations in (None, result.iterations)
        return not (has_settings and has_iterations and self.plan.imputes_like(result.plan))
