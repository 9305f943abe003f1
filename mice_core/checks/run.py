"""A finished run as the checks see it, and what its models would draw where values were observed."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from mice_core.arrays import Array, Generator
from mice_core.findings import Severity
from mice_core.formula import AnalysisModel, Values
from mice_core.joint import Factor, Joint, Layout, Step
from mice_core.models import Fit
from mice_core.plan import Plan
from mice_core.sampler import Conditional, Settling, Workspace
from mice_core.sampler.workspace import Around

_FEW_GAPS = 0.03  # below this share of rows, even a poor model hardly moves an estimate
_MANY_GAPS = 0.10


class Run(Protocol):
    """The part of a `Result` that is checked."""

    @property
    def table(self) -> pd.DataFrame: ...
    @property
    def layout(self) -> Layout: ...
    @property
    def joint(self) -> Joint: ...
    @property
    def plan(self) -> Plan: ...
    @property
    def m(self) -> int: ...
    @property
    def iterations(self) -> int: ...
    @property
    def settling(self) -> Settling: ...
    def values(self, i: int, name: str) -> Array: ...
    def imputed(self, name: str) -> tuple[Array, Array]: ...
    def workspace(self, i: int) -> Workspace: ...
    def analysis(self) -> AnalysisModel: ...
    def pool(self) -> pd.DataFrame: ...
    def complete_cases(self) -> pd.DataFrame: ...
    def means(self, variable: str) -> pd.DataFrame: ...
    def imputations_needed(self) -> int: ...


class Refit:
    """The first imputation, with each factor's estimate fitted when it is first needed."""

    def __init__(self, run: Run) -> None:
        self.run, self.layout, self.joint = run, run.layout, run.joint
        self._fits: dict[Factor, Fit] = {}

    @cached_property
    def space(self) -> Workspace:
        return self.run.workspace(0)

    @cached_property
    def values(self) -> dict[str, Array]:
        """Also of the columns that take no part."""
        return self.layout.values | self.space.values

    def fit(self, factor: Factor) -> Fit:
        if factor not in self._fits:
            self._fits[factor] = self.space.fit(factor)
        return self._fits[factor]

    def seen_rows(self, factor: Factor) -> Array:
        return np.flatnonzero(self.layout.seen(factor.name) & self.layout.groups[factor.group])

    def step_of(self, factor: Factor) -> Step:
        """A factor that has no gaps to draw is judged on its own."""
        steps = (step for step in self.joint.steps_of(factor.name) if step.own is factor)
        return next(steps, Step(factor, np.empty(0, int), (), (), (), ()))

    def predicted(self, step: Step, rows: Array) -> Conditional:
        """What the step would draw at observed `rows`, knowing only that their values were not censored.

        Guards are lifted: what was recorded beside an observed value, such as the answer behind a gate, gives it away.
        """
        measured = None
        if step.censored is not None:
            measured = np.repeat(np.array(step.own.model.support.measured)[:, None], self.layout.size, axis=1)
        fits = {factor: self.fit(factor) for factor in (step.own, *step.later)}
        return Conditional(self.space, replace(step, censored=measured, guards=()), rows, fits)


def generator(seed: int = 0) -> Generator:
    """A stream of its own. With a plain seed, residuals could repeat the very numbers that simulated a predictor."""
    return np.random.default_rng([seed, *b"checks"])


def redrawn(layout: Layout, values: Values, rows: Array, name: str, drawn: Array) -> Values:
    """The values at `rows`, with `drawn` in the place of one variable and all that derives from it computed again."""
    changed = Around(values, rows, {name: drawn})
    for derived in filter(layout.derived.__contains__, layout.dependants(name)):
        changed[derived] = layout.derived[derived](changed)
    return changed


def gap_share(layout: Layout, name: str) -> float:
    gaps = layout.gaps(name).sum()
    return float(gaps / max(gaps + (~layout.columns[name].missing & (layout.applies(name) == 1)).sum(), 1))


def severity_of(share: float, is_large: bool) -> Severity:
    """A fault matters by its own size and by the `share` of rows that it reaches."""
    return "note" if share < _FEW_GAPS else "problem" if is_large and share >= _MANY_GAPS else "caution"
