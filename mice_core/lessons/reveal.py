"""A case's hidden values and true answer, beside what each plan made of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from mice_core.charts import style
from mice_core.charts.teaching import against_truth, scatter, tidy
from mice_core.errors import InputError
from mice_core.lessons.cases import Case
from mice_core.result import Result, impute
from mice_core.simulation import Record, record

YOURS, DRAFT, MENDED = "Your run", "The draft plan", "The mended plan"
_NO_GAPS, _COMPLETE_CASES = "With no gaps", "Complete cases"
_COLOURS = {
    YOURS: style.IMPUTED,
    DRAFT: style.SEVERITY["problem"],
    MENDED: style.MODEL,
    _COMPLETE_CASES: style.OBSERVED,
    _NO_GAPS: style.MUTED,
}


@dataclass(frozen=True, eq=False)
class Reveal:
    case: Case
    records: dict[str, Record]
    shown: str  # the run whose imputed values are set beside the hidden ones
    completed: pd.DataFrame  # its first imputation

    def holds_truth(self, name: str) -> bool:
        return abs(self.records[name].estimate - self.case.scenario.truth) <= self.records[name].half_width

    def scores(self) -> pd.DataFrame:
        """A row for each run: series, estimate, low, high, holds, impossible."""
        rows = [
            (name, estimate, estimate - half, estimate + half, self.holds_truth(name), impossible)
            for name, (estimate, half, impossible) in self.records.items()
        ]
        return pd.DataFrame(rows, columns=["series", "estimate", "low", "high", "holds", "impossible"])

    def hidden(self) -> pd.DataFrame:
        """The cells that the file lacked or misreported, by row number, with their true and their imputed values."""
        case, (complete, observed) = self.case, self.case.tables
        rows = np.flatnonzero(observed[case.variable] != complete[case.variable])
        columns = {
            case.against: complete[case.against],
            "Hidden": complete[case.variable],
            self.shown: self.completed[case.variable],
        }
        return pd.DataFrame({name: values.to_numpy(float)[rows] for name, values in columns.items()}, index=rows + 1)

    def charts(self) -> tuple[style.Spec, style.Spec]:
        case, hidden = self.case, self.hidden()
        meanings = {"Hidden": style.TRUTH, self.shown: style.IMPUTED}
        points = tidy(hidden[case.against].to_numpy(), {name: hidden[name].to_numpy() for name in meanings})
        return (
            against_truth(self.scores(), _COLOURS, case.quantity, case.scenario.truth),
            scatter(points, meanings, (case.against, case.variable)),
        )


def reveal(case: Case, result: Result | None) -> Reveal:
    """With the learner's own `result`, if there is one."""
    records, first_draft = _yardsticks(case)
    if result is None:
        return Reveal(case, records, DRAFT, first_draft)
    tables = [table.apply(pd.to_numeric, errors="coerce").astype(float) for table in result.completed_tables()]
    if tables[0][case.variable].isna().any():
        raise InputError(f"Your run left gaps in '{case.variable}', so it cannot be scored. Impute it, and come back.")
    return Reveal(case, {YOURS: record(case.scenario, case.tables[1], tables)} | records, YOURS, tables[0])


@cache
def _yardsticks(case: Case) -> tuple[dict[str, Record], pd.DataFrame]:
    """The same for every learner, so a server works them out once."""
    complete, observed = case.tables
    plans = {DRAFT: case.draft_plan()} | ({MENDED: case.mended_plan()} if case.mended else {})
    runs = {name: list(impute(observed, plan, workers=1).completed_tables()) for name, plan in plans.items()}
    records = {name: record(case.scenario, observed, tables) for name, tables in runs.items()}
    for name, table in {_COMPLETE_CASES: observed.dropna(), _NO_GAPS: complete}.items():
        records[name] = record(case.scenario, table, [table])._replace(impossible=0.0)  # neither fills a cell
    return records, runs[DRAFT][0]
