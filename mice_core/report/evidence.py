"""What several sections of a report draw on, worked out once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd

from mice_core.compatibility import Assessment, assess
from mice_core.errors import InputError
from mice_core.findings import Finding
from mice_core.report.privacy import FEWEST, Privacy
from mice_core.result import Result
from mice_core.study import Study
from mice_core.study.review import Subject, subjects

T = TypeVar("T")
_OF_RUNS: WeakKeyDictionary[Result, dict[object, Any]] = WeakKeyDictionary()


class Evidence:
    def __init__(self, study: Study) -> None:
        self.result = study.require_result()
        self.layout, self.privacy, self.is_out_of_date = self.result.layout, Privacy(self.result), study.is_out_of_date
        # The report describes what was run, so sign-offs are held against that.
        plan = self.result.plan.model_copy(update={"sensitivity": study.plan.sensitivity})
        self.study = replace(study, plan=plan, settings=Study.of(self.result).settings)

    def once(self, key: object, work: Callable[[], T]) -> T:
        """For work that depends on the imputations alone, so that a report after a new comment need not repeat it."""
        done = _OF_RUNS.setdefault(self.result, {})
        if key not in done:
            done[key] = work()
        return done[key]

    @cached_property
    def subjects(self) -> list[Subject]:
        return subjects(self.study, self.layout, self.result.check())

    def words(self, finding: Finding) -> tuple[str, str]:
        """Its message and its remedy, safe to send."""
        about = finding.variable, finding.predictor
        return self.privacy.text(finding.message, *about), self.privacy.text(finding.remedy.text, *about)

    @cached_property
    def analysed(self) -> set[str]:
        """The variables that the analysis reads, with their sources."""
        layout = self.layout
        return {*layout.covariates, *layout.outcomes, *(layout.analysis.names if layout.analysis else ())}

    @cached_property
    def by_weight(self) -> list[str]:
        """The variables with enough gaps to show: the analysis's first, then those with findings, then by gaps."""
        gaps = {name: int(self.layout.gaps(name).sum()) for name in self.layout.incomplete}
        flagged = {finding.variable for finding in self.result.check() if finding.severity != "note"}
        shown = [name for name in gaps if min(gaps[name], self.layout.seen(name).sum()) >= FEWEST]
        return sorted(shown, key=lambda name: (name not in self.analysed, name not in flagged, -gaps[name]))

    @cached_property
    def assessment(self) -> Assessment | str:
        """Or why there is none."""
        try:
            return self.once(assess, lambda: assess(self.layout))
        except InputError as error:
            return self.privacy.text(str(error))

    @cached_property
    def pooled(self) -> pd.DataFrame | str:
        return self._estimates(complete_cases=False)

    @cached_property
    def complete(self) -> pd.DataFrame | str:
        return self._estimates(complete_cases=True)

    @cached_property
    def thin(self) -> set[str]:
        return self.privacy.thin_terms(self.layout.analysis) if self.layout.analysis else set()

    def _estimates(self, complete_cases: bool) -> pd.DataFrame | str:
        """Without the terms that rest on too few people; or why there are none."""
        if self.layout.analysis is None:
            return "The plan states no analysis."
        try:
            table = self.result.complete_cases() if complete_cases else self.result.pool()
        except InputError as error:
            return self.privacy.text(str(error))
        thin = self.privacy.thin_terms(self.layout.analysis, True) if complete_cases else self.thin
        return table[~table.index.isin(thin)]
