"""For each incomplete variable: do its draws carry the outcome, its link and each term of the analysis?"""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from mice_core.advice.candidates import keeps_form
from mice_core.compatibility.odds import OddsRatios
from mice_core.formula import Expression, Term
from mice_core.inference.represented import holds
from mice_core.joint import Factor, Joint, Layout, Step
from mice_core.joint.parts import RESPONSE

OUTCOME, LINK = "The outcome", "Its link"
REPRESENTED, LOST, NOT_SHOWN, NOT_NEEDED = "represented", "lost", "not shown", "not needed"


def representation(layout: Layout, joint: Joint, odds: OddsRatios) -> pd.DataFrame:
    """A row for each variable and part of the analysis: variable, part, status. The analysis's variables come first."""
    steps = {step.own.name: step for step in reversed(joint.steps)} if layout.analysis else {}
    names = sorted((name for name in layout.incomplete if name in steps), key=layout.auxiliaries.__contains__)
    rows = [(name, *part) for name in names for part in _parts(layout, steps[name], odds)]
    return pd.DataFrame(rows, columns=["variable", "part", "status"])


def has_planned_link(layout: Layout, factor: Factor) -> bool:
    """Whether a model of the outcome has the mean, or the odds or hazard, that the analysis assumes."""
    assert layout.analysis
    if factor.key == RESPONSE:
        return True
    response = layout.analysis.response
    inner = response.parts[0] if response.operation in ("log", "log2", "log10") else response
    is_itself = (inner.operation in ("column", "level") or layout.models_a_binary_column) and inner.names == (
        factor.name,
    )
    is_sum = layout.analysis.family == "linear" and _is_sum(layout, response)
    return factor.model.form == "linear" if is_sum else is_itself and keeps_form(layout, factor.model)


def _is_sum(layout: Layout, value: Expression) -> bool:
    """Whether it only adds and subtracts columns, as a change score does, so that their linear means carry over."""
    if value.operation == "column":
        return value.value not in layout.derived or _is_sum(layout, layout.derived[value.value])
    return value.operation in ("+", "-", "negative", "constant") and all(_is_sum(layout, p) for p in value.parts)


def _parts(layout: Layout, step: Step, odds: OddsRatios) -> Iterator[tuple[str, str]]:
    assert layout.analysis
    name, factors, outcomes = step.own.name, (step.own, *step.later), set(layout.outcomes)
    of_outcome = [factor for factor in factors if factor.key == RESPONSE or factor.name in outcomes]
    met = set(layout.sources(tuple(other for factor in factors for term in factor.terms for other in term.names)))
    met |= {name, layout.plan.by or name}
    # The analysis reads no auxiliary, so what an auxiliary's draws lack is not lost to it.
    lacking = NOT_NEEDED if name in layout.auxiliaries else LOST
    own_terms = [term for term in layout.analysis.terms if name in layout.sources(term.names)]
    mirrored = [] if of_outcome else [term for term in own_terms if odds.can_mirror(name, term)]

    def is_held(term: Term) -> bool:
        return term in mirrored or (holds(layout, step, term, outcomes) and met >= set(layout.sources(term.names)))

    has_outcome = bool(of_outcome) or met >= outcomes
    yield OUTCOME, REPRESENTED if has_outcome else lacking
    if of_outcome:
        yield LINK, REPRESENTED if all(has_planned_link(layout, factor) for factor in of_outcome) else NOT_SHOWN
    elif has_outcome and lacking == LOST:
        yield LINK, REPRESENTED if mirrored else NOT_SHOWN
    else:
        yield LINK, lacking
    for term in layout.analysis.terms:
        is_unsure = not of_outcome and term in own_terms and term not in mirrored
        yield term.text, lacking if not is_held(term) else NOT_SHOWN if is_unsure else REPRESENTED
