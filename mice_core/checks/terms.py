"""Terms of the planned analysis that the imputation does not represent, and whether that has flattened them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from mice_core.advice.heldout import some
from mice_core.checks.options import go_compatible
from mice_core.checks.run import Refit, gap_share, number, percent, redrawn, severity_of
from mice_core.errors import InputError
from mice_core.findings import Finding
from mice_core.formula import AnalysisModel, Term
from mice_core.inference import Estimate, fit_analysis, unrepresented
from mice_core.inference.represented import holds
from mice_core.joint import Joint, Layout

_REDRAWS = 4
_MOST_ROWS = 5_000
_LEVEL = 0.01
_SMALLEST_CHANGE = 0.2  # as a share of the term's estimate


def term_findings(refit: Refit) -> tuple[list[Finding], set[str]]:
    """With the variables whose misfit a flattened term explains."""
    layout, analysis = refit.layout, refit.layout.analysis
    findings: list[Finding] = []
    explained: set[str] = set()
    for term in analysis.terms if analysis else ():
        assert analysis
        lacking = [] if term.is_plain else lacking_variables(layout, refit.joint, term)
        flattened = max(_flattened(refit, analysis, term, lacking), key=lambda found: found.size, default=None)
        if flattened:
            findings.append(flattened)
            explained.update(lacking)
        else:
            only_this = replace(analysis, terms=(term,))
            found = unrepresented(layout, refit.joint, only_this)
            findings += [replace(finding, remedy=go_compatible(layout)) for finding in found]
    return findings, explained


def lacking_variables(layout: Layout, joint: Joint, term: Term) -> list[str]:
    assert layout.analysis
    outcomes = set(layout.sources(layout.analysis.formula.outcome_names))
    involved = dict.fromkeys([*layout.sources(term.names), *sorted(outcomes)])
    return [name for name in involved if not all(holds(layout, step, term, outcomes) for step in joint.steps_of(name))]


def _flattened(refit: Refit, analysis: AnalysisModel, term: Term, names: list[str]) -> Iterator[Finding]:
    """Fit the analysis where a variable was observed, then again with its values there drawn from its model.

    The rows are the same both times, so it does not matter how they came to be observed.
    """
    own = [analysis.labels.index(label) for label in term.labels]
    for name in names:
        try:
            observed, others = _estimates(refit, analysis, name)
        except InputError:  # too few rows, or draws that the analysis cannot take
            continue
        real, block = observed.coefficients[own], np.ix_(own, own)
        drawn = np.mean([estimate.coefficients[own] for estimate in others], axis=0)
        noise = observed.covariance[block] + np.mean([e.covariance[block] for e in others], axis=0) / len(others)
        inverse = np.linalg.pinv(noise, rcond=0, hermitian=True)
        strength, change = real @ inverse @ real, (real - drawn) @ inverse @ (real - drawn)
        if chdtrc(len(own), min(strength, change)) > _LEVEL or change < _SMALLEST_CHANGE**2 * strength:
            continue
        kept, share = drawn @ inverse @ real / strength, gap_share(refit.layout, name)
        figures = (
            f"its coefficient is {number(real[0])} with the observed values, and {number(drawn[0])} with"
            if len(own) == 1
            else f"{percent(max(kept, 0))} of its effect is left with"
        )
        message = (
            f"The imputation of {name} {'flattens' if kept < 1 else 'distorts'} {term.text}. Where {name} is "
            f"observed, {figures} values drawn from its model instead."
        )
        severity = severity_of(share, is_large=True)
        yield Finding(
            name, "flattened_term", severity, message, go_compatible(refit.layout), size=abs(1 - kept) * share
        )


def _estimates(refit: Refit, analysis: AnalysisModel, name: str) -> tuple[Estimate, list[Estimate]]:
    layout, rng = refit.layout, np.random.default_rng(0)
    steps = refit.joint.steps_of(name)
    predicted = [refit.predicted(s, some(refit.seen_rows(s.own), _MOST_ROWS // len(steps))) for s in steps]
    rows = np.concatenate([conditional.rows for conditional in predicted])
    unweighted = replace(analysis, plan=analysis.plan.model_copy(update={"weights": None}))
    draws = [np.concatenate([conditional.draw(rng) for conditional in predicted]) for _ in range(_REDRAWS)]
    observed, *others = (
        fit_analysis(unweighted, redrawn(layout, refit.values, rows, name, values))
        for values in (refit.values[name][rows], *draws)
    )
    return observed, others
