"""Everything that a user has brought, decided and run."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike

import pandas as pd

from mice_core.errors import InputError
from mice_core.files import replacing
from mice_core.plan import Plan
from mice_core.result import Result
from mice_core.sampler import Progress
from mice_core.sensitivity import Curve, trace_curve
from mice_core.study.comments import Comment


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
    sensitivity: Curve | None = None  # the last one run; see `current_sensitivity`
    comments: tuple[Comment, ...] = ()

    @classmethod
    def of(cls, result: Result, name: str = "data") -> Study:
        return cls(result.table, name, result.plan, Settings(result.m, result.iterations, result.seed), result)

    @classmethod
    def load(cls, source: str | PathLike[str] | bytes) -> Study:
        """From a study file's path or content. Nothing is imputed again, and nothing in the file is executed."""
        from mice_core.study.file import read
        from mice_core.tables.read import content_of

        return read(content_of(source))

    def to_bytes(self) -> bytes:
        from mice_core.study.file import write

        write(self, buffer := io.BytesIO())
        return buffer.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        """Atomically. The file holds the data, so a new one can be read by its owner alone."""
        from mice_core.study.file import write

        with replacing(path, is_private=True) as file:
            write(self, file)

    def require_result(self) -> Result:
        if self.result is None:
            raise InputError("Nothing has been imputed yet, so there is nothing to report.")
        return self.result

    @property
    def is_out_of_date(self) -> bool:
        """Whether the plan or the settings have changed since the result was made."""
        result, settings = self.result, self.settings
        if result is None:
            return False
        has_settings = (result.m, result.seed) == (settings.m, settings.seed)
        has_iterations = settings.iterations in (None, result.iterations)
        return not (has_settings and has_iterations and self.plan.imputes_like(result.plan))

    @property
    def current_sensitivity(self) -> Curve | None:
        """The stored sensitivity analysis, if it is the one that the plan asks of this result."""
        curve, asked = self.sensitivity, self.plan.sensitivity
        if not (curve and asked and self.result and curve.run == self.result.digest and curve.answers(asked)):
            return None
        return curve.following(asked.term) if asked.term in curve.terms else curve

    def with_sensitivity(self, workers: int | None = None, progress: Progress | None = None) -> Study:
        """With the plan's sensitivity analysis run, if it has one that has not been."""
        if self.result is None or self.plan.sensitivity is None or self.current_sensitivity:
            return self
        return replace(self, sensitivity=trace_curve(self.result, self.plan.sensitivity, workers, None, progress))
