"""Whether the imputation represents each term of the planned analysis, and whether it has flattened any."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import chdtrc

from mice_core.advice.heldout import some
from mice_core.checks.options import go_compatible
from mice_core.checks.run import Refit, gap_share, generator, redrawn, severity_of
from mice_core.errors import InputError
from mice_core.findings import Finding, ranked
from mice_core.formula import AnalysisModel, Term
from mice_core.inference import Estimate, fit_analysis, unrepresented
from mice_core.inference.represented import holds
from mice_core.joint import Layout
from mice_core.words import number, percent

_REDRAWS = 5
_MOST_ROWS = 5_000
_LEVEL = 0.01
_LEVEL_IF_HELD = 0.0005  # for a term that the models hold, which is suspected of nothing beforehand
_SMALLEST_CHANGE = 0.2  # as a share of the term's estimate

_Estimates = tuple[Estimate, list[Estimate]]  # with the observed values, and with each redraw


def term_findings(refit: Refit) -> tuple[list[Finding], set[str]]:
    """With the variables whose misfit a flattened term explains."""
    layout, analysis = refit.layout, refit.layout.analysis
    if analysis is None:
        return [], set()
    outcomes = set(layout.sources(analysis.formula.outcome_names))
    estimates = cache(partial(_estimates, refit, analysis))
    flattened: list[Finding] = []
    distorted: list[Finding] = []
    others: list[Finding] = []
    explained: set[str] = set()
    for term in analysis.terms:
        involved = [name for name in layout.incomplete if name in outcomes or name in layout.sources(term.names)]
        lacking = [n for n in involved if not all(holds(layout, s, term, outcomes) for s in refit.joint.steps_of(n))]
        if lacking:  # a plain term that is lacking is an omitted predictor
            suspects, level = [] if term.is_plain else lacking, _LEVEL
        else:  # a model can hold a term on another scale, as a log-normal covariate does a linear analysis's
            suspects, level = [] if layout.is_compatible else involved, _LEVEL_IF_HELD
        found = [_flattened(layout, term, name, fits, level) for name in suspects if (fits := estimates(name))]
        if any(found):
            (flattened if lacking else distorted).extend(ranked(filter(None, found))[:1])
            explained.update(lacking)
        elif lacking:
            others += unrepresented(layout, refit.joint, replace(analysis, terms=(term,)))
    # A wrong model moves several coefficients at once. If it lacks a term, that is the cause.
    worst = {finding.variable: finding for finding in reversed(ranked(distorted)) if finding.variable not in explained}
    others = [replace(finding, remedy=go_compatible(layout)) for finding in others]
    return [*flattened, *worst.values(), *others], explained


def _flattened(layout: Layout, term: Term, name: str, estimates: _Estimates, level: float) -> Finding | None:
    assert layout.analysis
    (observed, others), own = estimates, [layout.analysis.labels.index(label) for label in term.labels]
    real, each = observed.coefficients[own], np.array([estimate.coefficients[own] for estimate in others])
    drawn, deviations = each.mean(axis=0), each - each.mean(axis=0)
    inverse = np.linalg.inv(observed.covariance[np.ix_(own, own)] + deviations.T @ deviations / len(each))
    strength, change = real @ inverse @ real, (real - drawn) @ inverse @ (real - drawn)
    if not (chdtrc(len(own), min(strength, change)) < level and change > _SMALLEST_CHANGE**2 * strength):
        return None
    kept, share = drawn @ inverse @ real / strength, gap_share(layout, name)
    figures = (
        f"its coefficient is {number(real[0])} with the observed values, and {number(drawn[0])} with"
        if len(own) == 1
        else f"{percent(max(kept, 0))} of its effect is left with"
    )
    message = (
        f"The imputation of {name} {'flattens' if kept < 1 else 'distorts'} the term {term.text}. Where {name} is "
        f"observed, {figures} values drawn from its model instead."
    )
    severity, size = severity_of(share, is_large=True), min(abs(1 - kept), 1) * share
    return Finding(name, "flattened_term", severity, message, go_compatible(layout), size=size)


def _estimates(refit: Refit, analysis: AnalysisModel, name: str) -> _Estimates | None:
    """Fit the analysis where a variable was observed, then again with its values there drawn from its model.

    The rows are the same both times, so it does not matter how they came to be observed.
    """
    layout, rng, steps = refit.layout, generator(), refit.joint.steps_of(name)
    predicted = [refit.predicted(step, some(refit.seen_rows(step.own), _MOST_ROWS // len(steps))) for step in steps]
    if not predicted:
        return None
    unweighted = replace(analysis, plan=analysis.plan.model_copy(update={"weights": None}))
    rows = np.concatenate([conditional.rows for conditional in predicted])
    draws = [np.concatenate([conditional.draw(rng) for conditional in predicted]) for _ in range(_REDRAWS)]
    try:
        observed, *others = (
            fit_analysis(unweighted, redrawn(layout, refit.values, rows, name, values))
            for values in (refit.values[name][rows], *draws)
        )
    except InputError:  # too few rows, or draws that the analysis cannot take
        return None
    return observed, others
