"""`impute`, and all that can be asked of what it returns."""

from __future__ import annotations

import hashlib
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mice_core import inference
from mice_core.advice import advised
from mice_core.errors import InputError
from mice_core.findings import Finding, ranked
from mice_core.formula import AnalysisModel, parse_formula
from mice_core.imputations import Imputations
from mice_core.inference.curves import FittedCurve, fitted_curve
from mice_core.joint import compile_joint
from mice_core.plan import Analysis, Family, Plan, as_plan
from mice_core.sampler import Chain, Progress, run_chains
from mice_core.sampler.run import BLOCK, Executor
from mice_core.software import installed

if TYPE_CHECKING:
    from mice_core.sensitivity import Curve

MOST_IMPUTATIONS = 1_000
MOST_ITERATIONS = 5_000


def impute(
    table: pd.DataFrame,
    plan: Plan | Mapping[str, Any] | None = None,
    m: int = 20,
    iterations: int | None = None,
    seed: int = 1,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Result:
    """Impute `table` `m` times. `suggest` fills in what the plan leaves open.

    `iterations=None` runs until the chains have settled. Long runs use `workers` processes (all cores by default)
    or the given `executor`, such as a Dask client; the numbers are the same either way.
    """
    _require_settings(m, iterations, workers)
    _require_whole("The seed", seed, 0, 2**63 - 1)
    layout = advised(table, as_plan(plan), progress)
    # Under pandas' copy-on-write, a shallow copy is safe from later edits to the user's table.
    start = Result(table.copy(deep=False), layout, compile_joint(layout), (Chain(int(seed), 0),))
    return start.extended(m, iterations, workers, executor, progress)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Imputations):
    software: Mapping[str, str] = field(default_factory=installed)  # the versions that made it

    def extended(
        self,
        m: int | None = None,
        iterations: int | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """More imputations or more iterations, with the numbers that asking `impute` for them would have given."""
        m = self.m if m is None else m
        _require_settings(m, iterations, workers)
        # A chain can be continued only from the end of a whole block.
        kept = self.chains[:m] if self.iterations % BLOCK == 0 and self.iterations <= (iterations or 0) else ()
        chains = [*kept, *(Chain(self.seed, index) for index in range(len(kept), m))]
        options: dict[str, Any] = {
            "workers": workers or os.cpu_count() or 1,
            "executor": executor,
            "progress": progress,
        }
        return replace(self, chains=run_chains(self.joint, chains, iterations, **options), software=installed())

    def analysis(self, formula: str | None = None, family: Family | None = None) -> AnalysisModel:
        """The planned analysis, or another with the same clusters and weights and, for its outcome, its family."""
        planned = self.plan.analysis
        if formula is None and planned is None:
            raise InputError("The plan states no analysis. Give a formula, as in pool('y ~ x').")
        if formula is None and family is None and self.layout.analysis:
            return self.layout.analysis
        if formula and planned and parse_formula(formula).outcome == parse_formula(planned.formula).outcome:
            family = family or planned.family
        changes = {"formula": formula or (planned and planned.formula), "family": family}
        stated = self.plan.updated({"analysis": changes}).analysis
        assert isinstance(stated, Analysis)
        return AnalysisModel.of(stated, self.layout.columns)

    def pool(self, formula: str | None = None, family: Family | None = None) -> pd.DataFrame:
        """A row for each term. `.attrs["findings"]` names any term that the imputation did not represent."""
        analysis = self.analysis(formula, family)
        table = inference.pool(analysis, self._fits(analysis))
        table.attrs["findings"] = inference.unrepresented(self.layout, self.joint, analysis)
        for finding in table.attrs["findings"]:
            if finding.severity != "note" and formula is not None:
                warnings.warn(finding.message, stacklevel=2)
        return table

    def test(self, formula: str | None = None, family: Family | None = None) -> pd.DataFrame:
        """For each term, the D1 test that all its coefficients are zero."""
        _require_whole("For a test, m", self.m, 2, MOST_IMPUTATIONS)
        analysis = self.analysis(formula, family)
        return inference.d1_test(analysis, self._fits(analysis))

    def complete_cases(self, formula: str | None = None, family: Family | None = None) -> pd.DataFrame:
        """The analysis of the rows that need no imputation."""
        analysis = self.analysis(formula, family)
        return inference.single(analysis, inference.fit_analysis(analysis, self.layout.values, self.layout.clusters))

    def curve(
        self, along: str, by: str | None = None, formula: str | None = None, family: Family | None = None
    ) -> FittedCurve:
        """What the analysis predicts along one variable, for levels of another, with the rest at typical values."""
        analysis = self.analysis(formula, family)
        return fitted_curve(self.layout, analysis, self._fits(analysis), along, by)

    def means(self, variable: str, by: str | None = None) -> pd.DataFrame:
        """The pooled mean of a number, or the pooled share of each level of a category."""
        return inference.pooled_means(self, variable, by, self.layout.clusters)

    def imputations_needed(self, formula: str | None = None, family: Family | None = None) -> int:
        """For the analysis or, with none, for the imputed variables' means."""
        if formula is None and self.plan.analysis is None:
            fmi = max((self.means(name)["fmi"].max() for name in self.joint.imputed), default=0)
        else:
            analysis = self.analysis(formula, family)
            fmi = inference.pool(analysis, self._fits(analysis))["fmi"].max()
        return inference.imputations_needed(fmi, self.m)

    def check(
        self, formula: str | None = None, family: Family | None = None, progress: Progress | None = None
    ) -> list[Finding]:
        """Findings, the most serious first. With a formula, also on that further analysis."""
        from mice_core.checks import check

        if "run" not in self._found:
            self._found["run"] = check(self, progress)
        further = (
            [] if formula is None else inference.unrepresented(self.layout, self.joint, self.analysis(formula, family))
        )
        return ranked([*self._found["run"], *further])

    def sensitivity(
        self,
        variable: str | None = None,
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
        **keys: Any,
    ) -> Curve:
        """The plan's sensitivity analysis, or one of `variable`. `keys` are `deltas`, `where` and `term`."""
        from mice_core.sensitivity import trace_curve

        if variable is None and self.plan.sensitivity is None:
            raise InputError("The plan states no sensitivity analysis. Name a variable, as in sensitivity('bmi').")
        plan = self.plan if variable is None else Plan()
        asked = plan.updated({"sensitivity": {**keys, **({"variable": variable} if variable else {})}}).sensitivity
        assert asked
        return trace_curve(self, asked, workers, executor, progress)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a study file, which holds the data too. `Study.load(path).result` reads it back."""
        from mice_core.study import Study

        Study.of(self).save(path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the HTML report, which holds aggregates only. It runs the plan's sensitivity analysis, if any."""
        from mice_core.report import save_report
        from mice_core.study import Study

        save_report(Study.of(self).with_sensitivity(), path)

    @cached_property
    def digest(self) -> str:
        """Differs whenever an imputed value or the analysis does."""
        stated = self.plan.analysis.model_dump(exclude_defaults=True) if self.plan.analysis else {}
        digest = hashlib.sha256(repr((self.m, sorted(stated.items()))).encode())
        for name in sorted(self.layout.incomplete):
            digest.update(np.nan_to_num(self.imputed(name)[1]).astype("<f8").tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def _found(self) -> dict[str, list[Finding]]:
        return {}

    def _fits(self, analysis: AnalysisModel) -> list[inference.Estimate]:
        if analysis.plan not in self._fitted:
            names = [*analysis.names, *filter(None, [analysis.plan.weights])]
            self.require_completed(*names)
            self._fitted[analysis.plan] = [
                inference.fit_analysis(analysis, {name: self.values(i, name) for name in names}, self.layout.clusters)
                for i in range(self.m)
            ]
        return self._fitted[analysis.plan]

    @cached_property
    def _fitted(self) -> dict[Analysis, list[inference.Estimate]]:
        return {}


def _require_settings(m: int, iterations: int | None, workers: int | None) -> None:
    _require_whole("m", m, 1, MOST_IMPUTATIONS)
    if iterations is not None:
        _require_whole("iterations", iterations, 1, MOST_ITERATIONS)
    if workers is not None:
        _require_whole("workers", workers, 1, 1_024)


def _require_whole(name: str, value: object, lowest: int, highest: int) -> None:
    if not (isinstance(value, int | np.integer) and lowest <= value <= highest):
        raise InputError(f"{name} must be a whole number from {lowest} to {highest:,}, not {value!r}.")
