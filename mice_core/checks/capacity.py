"""Models that ask more of their data than it holds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np

from mice_core.advice import Advisor
from mice_core.checks.options import listed_predictors
from mice_core.checks.run import Refit, gap_share, severity_of
from mice_core.findings import Finding, Remedy
from mice_core.joint import Factor
from mice_core.words import counted, listing

_FEWEST_PER_COEFFICIENT = 3
_FEWEST_POSITIVE = 15


def capacity_findings(refit: Refit) -> Iterator[Finding]:
    layout = refit.layout

    @cache
    def advisor() -> Advisor:
        opened = {name: {"predictors": None} for name in layout.incomplete}
        return Advisor(layout.with_plan(layout.plan.updated({"variables": opened})))

    def shorter(factor: Factor) -> Remedy:
        name, kept = factor.name, advisor().predictors(factor.name)
        if _width(refit, kept) >= _width(refit, listed_predictors(layout, factor)):
            return Remedy("Simplify the analysis, merge rare levels, or report the results as tentative.")
        text = f"Keep only the most useful predictors of {name}: {listing(kept, 8) or 'those of the analysis'}."
        return Remedy(text, {"variables": {name: {"predictors": kept}}})

    for name in layout.incomplete:
        factor = min(refit.joint.factors[name], key=lambda factor: len(refit.seen_rows(factor)))
        column, variable = layout.columns[name], layout.plan.variable(name)
        observed, slopes = column.values[refit.seen_rows(factor)], len(factor.columns) - 1
        commonest = int(np.unique(observed, return_counts=True)[1].max())
        severity, where = severity_of(gap_share(layout, name), False), f" where {factor.group}" * bool(factor.group)
        size = f"The model of {name} has {counted(slopes + 1, 'coefficient')}"
        if factor.model.is_composite or len(column.levels) == 2:
            on_mass = np.isin(observed, variable.point_masses or 0).sum() if factor.model.is_composite else commonest
            cases = len(observed) - int(on_mass)
            what = "off its point mass" if factor.model.is_composite else "in its rarer level"
            if cases < max(min(_FEWEST_POSITIVE, len(observed) / 4), _FEWEST_PER_COEFFICIENT * slopes):
                message = f"{size}, but only {counted(cases, 'observed value')} {what}{where}. It may be unstable."
                yield Finding(name, "few_positive_cases", severity, message, shorter(factor), size=0.02)
                continue
        if len(observed) < _FEWEST_PER_COEFFICIENT * slopes * max(len(column.levels) - 1, 1) ** 0.5:
            message = (
                f"{size} for {counted(len(observed), 'observed value')}{where}. "
                "It may fit chance features, and its imputations may vary more than they need."
            )
            yield Finding(name, "model_too_large", severity, message, shorter(factor), size=0.02)


def _width(refit: Refit, predictors: list[str]) -> int:
    return sum(len(term.labels) for term in refit.layout.bound(predictors))
