"""Everything that can be said of a plan's compatibility before it is run."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mice_core.advice import Advisor
from mice_core.arrays import Array
from mice_core.compatibility import structure
from mice_core.compatibility.fitted import FittedJoint
from mice_core.compatibility.implied import Implied, implied
from mice_core.compatibility.odds import OddsRatios, pairs
from mice_core.compatibility.record import Record, record
from mice_core.compatibility.representation import representation
from mice_core.compatibility.verdict import Verdict, caveats, imputed_for_analysis, judge
from mice_core.errors import InputError
from mice_core.joint import Layout, compile_joint
from mice_core.sampler import Progress
from mice_core.sampler.chain import one_thread


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    verdict: Verdict
    caveats: list[str]
    variables: pd.DataFrame  # variable, place, gaps, model
    dependencies: pd.DataFrame  # variable, predictor, how
    auxiliaries: pd.DataFrame  # variable, place, is_suggested, adds, chance
    representation: pd.DataFrame  # variable, part, status
    pairs: pd.DataFrame  # first, second, status, disagreement, why
    implied: Implied | None
    _fitted: FittedJoint
    _rows: Array  # of the table, that the pilot holds

    @property
    def representation_table(self) -> pd.DataFrame:
        """`representation`, with a row for each variable and a column for each part of the analysis."""
        long = self.representation
        wide = long.pivot(index="variable", columns="part", values="status")
        return wide.loc[long["variable"].unique(), long["part"].unique()]

    def records(self, name: str) -> Array:
        """Positions in the table of the gaps that `record` can show, the most complete records first."""
        layout, steps = self._fitted.layout, self._fitted.space.joint.steps_of(name)
        rows = steps[0].rows if steps else self._rows[:0]
        gaps = np.sum([layout.columns[other].missing[rows] for other in layout.incomplete], axis=0)
        return self._rows[rows[np.argsort(gaps, kind="stable")]] if len(rows) else rows

    def record(self, name: str, row: int) -> Record:
        """What the gap in `name` at position `row` is drawn from, at the parameters' estimates."""
        if row not in self.records(name):
            raise InputError(f"The pilot imputation has no gap in '{name}' at position {row}.")
        step = self._fitted.space.joint.steps_of(name)[0]
        with np.errstate(all="ignore"):
            return record(self._fitted, step, int(np.searchsorted(self._rows, row)))

    def __repr__(self) -> str:
        return f"<{self.verdict}>"


def assess(layout: Layout, progress: Progress | None = None) -> Assessment:
    """For a layout whose plan is filled in: `Layout.of(table, suggest(table, plan))`, or a result's `layout`."""
    report = progress or (lambda share, text: None)
    joint, advisor = compile_joint(layout), Advisor(layout)
    with one_thread(), np.errstate(all="ignore"):
        report(0.0, "Fitting the joint model to a trial imputation")
        fitted = FittedJoint(*advisor.pilot)
        report(0.5, "Comparing the variables' models")
        odds = OddsRatios(fitted)
        parts, paired = representation(layout, joint, odds), pairs(odds)
        report(0.6, "Finding the analysis that the joint model implies")
        found: Implied | str = "The analysis reads no imputed value."
        try:
            if imputed_for_analysis(layout) and not layout.plan.by:
                found = implied(fitted)
        except (InputError, FloatingPointError, np.linalg.LinAlgError) as error:
            found = f"The analysis could not be fitted to rows from the joint model. {error}"
        auxiliaries = structure.auxiliaries(layout, fitted if isinstance(found, Implied) else None)
    return Assessment(
        judge(layout, joint, parts, paired, found),
        list(caveats(layout, paired, auxiliaries)),
        structure.variables(layout, joint),
        structure.dependencies(layout, joint),
        auxiliaries,
        parts,
        paired,
        found if isinstance(found, Implied) else None,
        fitted,
        advisor.rows,
    )
