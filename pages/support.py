"""What each variable can be: the evidence, and the questions that only the user can answer."""

import math
from collections.abc import Mapping
from typing import Any

import streamlit as st

from mice_core.advice.answers import Changes, Question, answered, assumptions, presumed, questions
from mice_core.charts import histograms, style
from mice_core.errors import InputError
from mice_core.joint import Layout
from mice_core.noticing import support_evidence
from mice_core.shape import level_shares, marginal
from mice_core.shape.contradictions import Contradiction, contradictions
from mice_core.ui import overview, session, support_form, widgets
from mice_core.ui.questions import decline
from mice_core.ui.text import code, listed, literal
from mice_core.ui.wording import evidence_in_words, range_in_words, support_in_words
from mice_core.words import counted

_MOST_CODES = 10  # impossible values that one click may turn into gaps


def answer(answers: Mapping[str, Changes]) -> None:
    now = session.require_table()
    plan = now.plan
    for name, changes in answers.items():
        plan = answered(now.table, plan, name, changes)
        if now.plan.variable(name).model and plan.variable(name).model is None:
            st.toast(f"A model for {code(name)} will be suggested afresh.", icon=":material/refresh:")
    session.update(plan=plan)


def answer_button(label: str, answers: Mapping[str, Changes], **options: Any) -> None:
    st.button(label, on_click=widgets.guarded(answer), args=(answers,), **options)


def ask(question: Question, position: int) -> None:
    found = question.finding
    name = str(found.variable)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            st.markdown(f"{widgets.badge(found.severity, 'Question')} {literal(found.message)}")
            st.caption(literal(f"{'If so: ' * ('Yes' in question.answers)}{found.remedy.text}"))
        for label, changes in (question.answers or {"Noted": {}}).items():
            key = f"answer {position} {label}"
            if changes:
                answer_button(literal(label), {name: changes}, key=key)
            else:
                st.button(label, key=key, on_click=decline, args=(found,))


def show_contradiction(found: Contradiction, name: str, changes: Changes, position: int) -> None:
    widgets.verdict("problem" if found.is_fatal else "caution", literal(found.message))
    st.dataframe(found.rows.rename_axis("Row"), height=min(35 * len(found.rows) + 38, 180))
    if 0 < len(found.values) <= _MOST_CODES:
        codes = [*changes.get("missing_codes", layout.plan.variable(name).missing_codes or ()), *found.values]
        mended = {name: {**changes, "missing_codes": codes}}
        answer_button("They are errors: treat them as missing", mended, key=f"errors {position}")


def picture(name: str) -> tuple[style.Spec, list[str]]:
    column, observed = layout.columns[name], layout.values[name][layout.seen(name)]
    if column.levels:
        words = [f"{len(observed):,} values in {counted(len(column.levels), 'level')}. Only these are imputed."]
        return style.spec(histograms.levels(level_shares(observed, column.levels), name)), words
    bars = marginal(layout, name)
    span = bars["right"].max() - bars["left"].min()
    bounds = {
        label: bound
        for label, bound in zip(("Lower bound", "Upper bound"), layout.plan.variable(name).bounds)
        if math.isfinite(bound) and bars["left"].min() - span <= bound <= bars["right"].max() + span
    }
    words = evidence_in_words(support_evidence(observed))
    if censored := int(column.is_censored.sum()):
        words.append(f"Besides these, {counted(censored, 'value')} known only to lie beyond a limit.")
    return style.spec(histograms.histogram(bars, name, bounds, 300)), words


def row(name: str) -> dict[str, Any]:
    column, variable, observed = layout.columns[name], layout.plan.variable(name), layout.columns[name].observed
    assumed, own = assumptions(variable), [question for question in asked if question.finding.variable == name]
    stated = {key: value for key, value in variable.model_dump().items() if key not in assumed}
    open_points = [
        ("problem" if c.is_fatal else "caution", "contradicted") for c in contradictions(table, layout, name)
    ]
    open_points += [(q.finding.severity, f"{q.finding.kind.replace('_', ' ')}?") for q in own]
    states = {severity for severity, _ in open_points} | {"note" if assumed else "fine"}
    span = range_in_words(observed.min(), observed.max()) if observed.size else ""
    return {
        "state": next(state for state in widgets.MARKS if state in states),
        "Variable": name,
        "Gaps": int(layout.gaps(name).sum()),
        "Observed": counted(len(column.levels), "level") if column.levels else span,
        "Open": ", ".join(dict.fromkeys(words for _, words in open_points)),
        "Assumed": support_in_words(assumed),
        "You said": support_in_words(stated),
    }


def summarise(rows: list[dict[str, Any]]) -> None:
    pressing = [row["Variable"] for row in rows if row["state"] in ("problem", "caution")]
    # An assumption that an open question casts doubt on is confirmed by answering that question.
    unconfirmed = {
        row["Variable"]: assumptions(layout.plan.variable(row["Variable"])) for row in rows if not row["Open"]
    }
    unconfirmed = {name: keys for name, keys in unconfirmed.items() if keys}
    with st.container(horizontal=True, vertical_alignment="center"):
        if any(row["state"] == "problem" for row in rows):
            blocking = listed(row["Variable"] for row in rows if row["state"] == "problem")
            widgets.verdict("problem", f"Nothing can be imputed until you settle {blocking}.")
        elif pressing:
            widgets.verdict("caution", f"Only you can answer for {listed(pressing)}.")
        elif unconfirmed:
            widgets.verdict("note", "Nothing needs an answer. What is assumed below holds unless you say otherwise.")
        else:
            widgets.verdict("fine", "Nothing needs an answer.")
        if unconfirmed:
            answer_button(
                f"Confirm {counted(len(unconfirmed), 'assumption')}",
                unconfirmed,
                key="confirm all",
                help="Of the variables with no open question.",
            )


def edit(name: str) -> None:
    changes = support_form.edits(layout, name)
    proposed = layout
    if changes:
        proposed = session.cached(
            "proposal", lambda: Layout.of(table, answered(table, plan, name, changes)), plan, name, changes
        )
    found = contradictions(table, proposed, name)
    for position, contradiction in enumerate(found):
        show_contradiction(contradiction, name, changes, position)
    is_refused = any(contradiction.is_fatal for contradiction in found)
    answer_button("Save answers", {name: changes}, key="save", type="primary", disabled=not changes or is_refused)


widgets.header(
    "Support", "Which values can each variable take? The data give hints, but only you know how it was measured."
)
study, stored = session.require_table(), session.layout()
table, plan = study.table, study.plan
layout = session.cached("presumed", lambda: presumed(table, stored), stored)
asked = session.cached("questions", lambda: questions(table, layout), layout)
questioned = {question.finding.variable for question in asked}
names = [
    name
    for name in layout.columns
    if name in questioned or name in layout.usable and (stored.columns[name].missing.any() or name in layout.derived)
]
rows = session.cached("support rows", lambda: [row(name) for name in names], layout)
if rows:
    summarise(rows)
    states = overview.overview(rows, {"Gaps": 50, "Observed": 105, "Open": 105, "Assumed": 300, "You said": 190})
else:
    widgets.verdict(
        "fine", "No variable has gaps. One with a detection limit or a code for missing may still need them."
    )
    states = {}
states |= {name: "fine" for name in layout.usable if name not in states}
if not states:
    raise InputError("No column of this table can be modelled. The Data page says why.")

name = overview.pick(states)
own = [question for question in asked if question.finding.variable == name]
for position, question in enumerate(own):
    ask(question, position)
if assumed := assumptions(layout.plan.variable(name)):
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"{widgets.badge('note', 'Assumed')} {literal(support_in_words(assumed))}", width="content")
        if not own:
            answer_button("Confirm", {name: assumed}, key="confirm")

evidence, answers = st.columns(2, gap="medium")
with evidence:
    drawn, words = session.cached("support picture", lambda: picture(name), layout, name)
    widgets.chart(drawn, "support")
    st.markdown("  \n".join(map(literal, words)))
with answers, widgets.refusals():
    edit(name)
widgets.next_step("shape")
