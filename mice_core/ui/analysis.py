"""Stating an analysis, by typing its formula or by picking columns."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import Any

import streamlit as st

from mice_core.advice import reopened
from mice_core.columns import Column
from mice_core.errors import InputError
from mice_core.formula import quoted
from mice_core.joint import Layout
from mice_core.plan import Family, Level
from mice_core.ui import session, widgets
from mice_core.ui.text import code, literal

FAMILIES = {"linear": "Linear", "logistic": "Logistic", "poisson": "Poisson", "cox": "Cox"}
_OUTCOMES = {
    "linear": "A number (linear)",
    "logistic": "Yes or no (logistic)",
    "poisson": "A count (Poisson)",
    "cox": "Time to an event (Cox)",
}
_SYNTAX = (
    "As in R or statsmodels: `y ~ x + z`. `x * z` adds an interaction, `I(x**2)` a square, `ns(x, df=3)` a spline and "
    "`log(x)` a logarithm. For Cox, `Surv(time, event) ~ x`. Put a name that has spaces between backticks."
)
_MOST_PAIRED = 20  # predictors, of which every pair is offered


def fields(layout: Layout, formula: str, family: Family, state: Callable[[str, Family], None], key: str) -> None:
    """The formula, the family and the picker, for a horizontal container. Any change calls `state`."""

    def typed(text: str) -> None:
        is_survival = text.strip().startswith("Surv(")
        state(text.strip(), "cox" if is_survival else "linear" if family == "cox" else family)

    example = "outcome ~ exposure + age + sex"
    widgets.bound(st.text_input, "Formula", formula, typed, key=f"{key} formula", placeholder=example, help=_SYNTAX)
    widgets.bound(
        st.selectbox,
        "Regression",
        family,
        lambda chosen: state(formula, chosen),
        key=f"{key} family",
        options=FAMILIES,
        format_func=FAMILIES.get,
        width=125,
    )
    if st.button("Pick columns", icon=":material/checklist:", key=f"{key} picker"):
        _picker(layout, state)


@st.dialog("Build the analysis", width="medium")
def _picker(layout: Layout, state: Callable[[str, Family], None]) -> None:
    names, planned, labelled = layout.usable, layout.analysis, widgets.labelled()
    left, right = st.columns(2)
    first = planned.formula.outcome_names[0] if planned else None
    outcome = left.selectbox("Outcome", names, names.index(first) if first in names else None, labelled)
    if outcome is None:
        return
    families = _families_for(layout.columns[outcome])
    usual = families.index(planned.family) if planned and outcome == first and planned.family in families else 0
    family = right.selectbox("It is", families, usual, format_func=_OUTCOMES.__getitem__, key=f"family of {outcome}")
    response, taken = _response(layout, outcome, family)
    others = [name for name in names if name not in taken]
    known = [name for name in (planned.formula.covariate_names if planned else ()) if name in others]
    predictors = st.multiselect("Predictors: the exposure, and what you adjust for", others, known, labelled)
    numbers = [name for name in predictors if not layout.columns[name].levels]
    left, right = st.columns(2)
    held = planned.formula.predictors if planned else ()
    squares = [name for name in numbers if f"I({quoted(name)} ** 2)" in held]
    squared = left.multiselect("With a squared term", numbers, squares, placeholder="None")
    numbers = [name for name in numbers if name not in squared]
    splines = [name for name in numbers if any(term.startswith(f"ns({quoted(name)},") for term in held)]
    splined = right.multiselect("As a smooth curve", numbers, splines, placeholder="None")
    pairs = list(combinations(predictors[:_MOST_PAIRED], 2))
    products = [pair for pair in pairs if planned and any({*term.names} == {*pair} for term in planned.terms)]
    crossed = st.multiselect("Interactions", pairs, products, format_func=" × ".join, placeholder="None")

    term = {name: f"ns({quoted(name)}, df=3)" if name in splined else quoted(name) for name in predictors}
    terms = [*term.values(), *(f"I({quoted(name)}**2)" for name in squared)]
    terms += [f"{term[one]}:{term[other]}" for one, other in crossed]
    formula = f"{response} ~ {' + '.join(terms) or '1'}"
    st.code(formula, language=None, wrap_lines=True)
    if st.button("Use this analysis", type="primary", disabled=not (predictors and response)):
        widgets.guarded(state)(formula, family)
        st.rerun()


def _families_for(outcome: Column) -> list[Family]:
    if outcome.kind == "binary" or outcome.has_text_levels:
        return ["logistic"] if outcome.has_text_levels else ["logistic", "linear"]
    if outcome.levels:
        return ["linear", "logistic", "poisson", "cox"]
    return ["poisson", "linear", "cox"] if outcome.kind == "count" else ["linear", "poisson", "cox"]


def _response(layout: Layout, outcome: str, family: Family) -> tuple[str, list[str | None]]:
    """The formula's left side, empty while it is incomplete, and the columns in it."""
    if family == "logistic":
        column = layout.columns[outcome]
        level = _event(column, st)
        is_plain = column.levels.index(level) == column.event
        return (quoted(outcome) if is_plain else f"I({quoted(outcome)} == {level!r})"), [outcome]
    if family == "cox":
        left, right = st.columns(2)
        categories = [name for name in layout.usable if layout.columns[name].levels and name != outcome]
        status = left.selectbox("The column that tells an event from censoring", categories, None)
        event = status and f"{quoted(status)} == {_event(layout.columns[status], right)!r}"
        return (f"Surv({quoted(outcome)}, {event})" if event else ""), [outcome, status]
    return quoted(outcome), [outcome]


def _event(column: Column, area: Any) -> Level:
    usual = len(column.levels) - 1 if column.event is None else column.event
    return area.selectbox("The event is", column.levels, usual, format_func=str)


def planned(layout: Layout) -> None:
    """The planned analysis. What cannot be used stays in the fields, with the cause, and the plan stays as it was."""
    analysis = layout.analysis
    stated = (analysis.plan.formula, analysis.family, None) if analysis else ("", "linear", None)
    formula, family, refusal = session.notes().get("draft analysis", stated)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fields(layout, formula, family, _state, "planned")
        with st.popover("Design", icon=":material/settings:"):
            _design(layout)
    if refusal:
        standing = f"The analysis is still {code(stated[0])}." if analysis else "No analysis is planned yet."
        widgets.verdict("problem", f"{literal(refusal)} {standing}")
    elif analysis is None:
        st.caption(
            "Type your analysis, or use **Pick columns**. The imputations then keep the relations that it estimates."
        )
    elif remarks := _remarks(layout):
        st.caption(" ".join(remarks))


def _state(formula: str, family: Family) -> None:
    try:
        _change({"analysis": {"formula": formula, "family": family} if formula else None})
        if formula or family == "linear":
            session.notes().pop("draft analysis", None)
        else:
            session.notes()["draft analysis"] = ("", family, None)
    except InputError as error:
        session.notes()["draft analysis"] = (formula, family, str(error))


def _change(changes: dict[str, Any]) -> None:
    plan = session.require_table().plan
    if plan.updated(changes) != plan:
        session.update(plan=reopened(plan.updated(changes)))


def _remarks(layout: Layout) -> list[str]:
    assert layout.analysis
    stated, event, by = layout.analysis.plan, layout.analysis.event, layout.plan.by
    remarks = [
        event and f"The event is {code(event)}.",
        by and f"Each level of {code(by)} is imputed separately.",
        stated.cluster and f"Standard errors are robust to clusters of {code(stated.cluster)}.",
        stated.weights and f"Rows are weighted by {code(stated.weights)}.",
        not stated.compatible and "Imputation is by ordinary chained equations, not compatibly with the analysis.",
    ]
    return [remark for remark in remarks if isinstance(remark, str)]


def _design(layout: Layout) -> None:
    stated = layout.plan.analysis
    complete = [column for column in layout.columns.values() if not column.missing.any()]

    def choose(label: str, value: str | None, names: list[str], changes: Callable[[Any], Any], **more: Any) -> None:
        widgets.bound(
            st.selectbox,
            label,
            value or "",
            lambda name: _change(changes(name or None)),
            options=list(dict.fromkeys(["", value or "", *names])),
            format_func=lambda name: name or "None",
            **more,
        )

    groups = [column.name for column in complete if column.levels and not column.set_aside]
    reason = "Such as a trial's arms. Every relation may then differ between the groups."
    choose("Impute separately by", layout.plan.by, groups, lambda name: {"by": name}, help=reason)
    if stated is None:
        st.caption("Clusters and weights belong to an analysis. State one first.")
        return
    numbers = [column.name for column in complete if not (column.has_text_levels or column.set_aside)]
    names = [column.name for column in complete]
    choose("Clusters, such as schools or sites", stated.cluster, names, lambda name: {"analysis": {"cluster": name}})
    choose("Sampling weights", stated.weights, numbers, lambda name: {"analysis": {"weights": name}})
    widgets.bound(
        st.toggle,
        "Impute compatibly with the analysis",
        stated.compatible,
        lambda is_on: _change({"analysis": {"compatible": is_on}}),
        help="Keeps curves and interactions intact. Ordinary chained equations flatten them.",
    )
