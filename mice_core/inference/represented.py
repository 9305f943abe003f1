"""Whether the imputation models hold each term of an analysis. One that they lack is biased towards zero."""

from __future__ import annotations

import numpy as np

from mice_core.findings import Finding, Remedy, Severity
from mice_core.formula import AnalysisModel, Term
from mice_core.joint import Factor, Joint, Layout, Step
from mice_core.joint.parts import RESPONSE

_FEW = 0.02  # the share of rows below which a flattened term hardly moves


def unrepresented(layout: Layout, joint: Joint, analysis: AnalysisModel) -> list[Finding]:
    outcomes = set(layout.sources(analysis.formula.outcome_names))
    adopt = Remedy(
        "Make this the planned analysis, and impute compatibly with it.",
        {"analysis": {"formula": analysis.plan.formula, "family": analysis.family, "compatible": True}},
    )
    findings = []
    for term in analysis.terms:
        # A straight term matters to every variable of the analysis; a curve or product to those that it involves.
        involved = {*outcomes, *layout.sources(analysis.names if term.is_plain else term.names)}
        steps = [step for step in joint.steps if step.own.name in involved and step.tie is None]
        lacking = [step for step in steps if not holds(layout, step, term, outcomes)]
        if lacking:
            share = np.unique(np.concatenate([step.rows for step in lacking])).size / layout.size
            names = list(dict.fromkeys(step.own.name for step in lacking))
            message = (
                f"The imputation of {', '.join(names)} does not represent how the outcome depends on {term.text}. "
                f"That affects {share:.1%} of the rows, and pulls its estimate towards zero."
            )
            severity: Severity = "note" if share < _FEW else "caution" if share < 5 * _FEW else "problem"
            findings.append(Finding(names[0], "unrepresented_term", severity, message, adopt, size=share))
    return findings


def holds(layout: Layout, step: Step, term: Term, outcomes: set[str]) -> bool:
    """Whether the step's draws carry the relation between `term` and the outcome's variables."""

    def responses(factor: Factor) -> set[str]:
        return set(layout.outcomes) if factor.key == RESPONSE else {factor.name}

    factors = (step.own, *step.later)
    varying = [name for name in term.names if name != layout.plan.by]
    if not varying:
        return True
    for factor in factors:
        if responses(factor) & outcomes and any(_covers(held, term, layout.plan.by) for held in factor.terms):
            return True
    if len(varying) > 1 or not all(factor.is_plain for factor in term.factors):
        return False
    # A linear term needs only that the two variables meet, in either direction.
    met = {name for factor in factors for held in factor.terms for name in layout.sources(held.names)}
    met = met.union(*map(responses, factors), {layout.plan.by} if layout.plan.by else ())
    return met >= outcomes | set(layout.sources(tuple(varying)))


def _covers(held: Term, term: Term, by: str | None) -> bool:
    """The same factors, leaving aside the column that groups are imputed by; or a spline, for any curve."""
    wanted = {factor.inner for factor in term.factors if factor.inner.names != (by,)}
    have = {factor.inner for factor in held.factors if factor.inner.names != (by,)}
    is_spline = len(held.factors) == 1 and len(held.labels) > 1 and not held.is_indicator
    if is_spline and not term.is_indicator and {name for inner in wanted for name in inner.names} == set(held.names):
        return True
    return wanted == have and (by in term.names or len(held.labels) >= len(term.labels))
