"""Simulated studies with one trap each: open one, work through the real pages, and reveal the truth."""

import pandas as pd
import streamlit as st

from mice_core.lessons import LESSONS
from mice_core.lessons.cases import CASES, ROWS, Case, case_of
from mice_core.lessons.reveal import YOURS, Reveal, reveal
from mice_core.ui import jobs, navigation, session, teaching, visitor, widgets
from mice_core.ui.text import code

REVEALED = "case revealed"
BY_TITLE = {case.title: case for case in CASES}


def open_case(case: Case) -> None:
    """From one case to the next, the visitor's own study stays the one to go back to."""
    me = visitor.current()
    own = me.previous if case_of(me.study) else None
    session.open_study(case.study())
    me.previous = own or me.previous


def offer(case: Case, is_own_study_open: bool) -> None:
    label = "Open this case"
    if is_own_study_open and (now := session.study()):
        label = "Set my study aside and open this case"
        widgets.verdict(
            "note",
            f"The pages hold one study at a time, and {code(now.name)} is open. It would be set aside with its plan "
            "and results, and a button here brings it back. Any run under way would be cancelled.",
        )
    st.button(label, type="primary", on_click=open_case, args=(case,))


def steps(has_result: bool) -> None:
    st.markdown("This case is open, with the draft plan. Find the trap, mend the plan, impute, and come back here.")
    with st.container(horizontal=True, vertical_alignment="center"):
        for name in ("data", "support", "models", "compatibility", "impute", "check", "results", "sensitivity"):
            navigation.link(name)
    st.button(
        "Reveal the truth" if has_result else "Reveal the truth without imputing",
        type="primary" if has_result else "secondary",
        on_click=session.notes().update,
        args=({REVEALED: True},),
    )


def judge(found: Reveal) -> None:
    truth = f"The true value is **{found.case.scenario.truth:.4g}**."
    if (yours := found.records.get(YOURS)) is None:
        widgets.verdict("note", f"{truth} Impute this case, and your own run will be scored here.")
        return
    holds = found.holds_truth(YOURS)
    text = f"{truth} You estimated **{yours.estimate:.4g}**, and your 95% interval {'holds' if holds else 'misses'} it."
    if yours.impossible:
        text += f" An average imputation of yours has {yours.impossible:.3g} values that cannot be true."
    widgets.verdict("problem" if not holds else "caution" if yours.impossible else "fine", text)


def show(found: Reveal) -> None:
    judge(found)
    case, scores = found.case, found.scores()
    st.markdown(f"**The trap.** {case.trap}")
    for column, chart, name in zip(st.columns(2), found.charts(), ("estimates", "hidden values")):
        with column:
            widgets.chart(chart, name)
    table = {
        "Estimate": [f"{value:.4g}" for value in scores["estimate"]],
        "95% interval": [f"{low:.4g} to {high:.4g}" for low, high in zip(scores["low"], scores["high"])],
        "Holds the truth": ["Yes" if holds else "No" for holds in scores["holds"]],
        "Impossible values": [f"{count:.3g}" for count in scores["impossible"]],
    }
    st.table(pd.DataFrame(table, index=list(scores["series"])))
    st.caption(
        "This is one study, and even a right method misses in one of twenty. The Lab repeats a study many times."
    )
    with st.expander("The hidden values, by row"):
        st.dataframe(found.hidden())
    navigation.link("learn", f"Lesson {case.lesson}: {LESSONS[case.lesson].title}", lesson=str(case.lesson))


widgets.header("Cases", "Small simulated studies, each with one trap. No real person or place is in them.")
study = session.study()
opened = session.cached("open case", lambda: case_of(study), study.table) if study else None
if "case" not in st.session_state and "case" not in st.query_params:
    st.session_state["case"] = (opened or CASES[0]).title
title = st.pills("Case", list(BY_TITLE), required=True, label_visibility="collapsed", **teaching.in_link("case"))
case = BY_TITLE[title] if title else opened or CASES[0]

with st.container(border=True):
    st.markdown(f":violet-badge[Simulated, {ROWS} rows] {case.story}")
    st.markdown(f"**To estimate:** {case.quantity}.")

if (previous := visitor.current().previous) and opened and not case_of(previous[0]):
    back = f"Close the case and go back to {code(previous[0].name)}"
    st.button(back, icon=":material/undo:", on_click=session.open_study, args=(previous[0],), kwargs=previous[1])

if study is None or case is not opened:
    offer(case, study is not None and opened is None)
elif not session.notes().get(REVEALED):
    steps(study.result is not None)
else:
    session.await_imputing()
    result = session.require_result() if session.require_table().result else None
    show(jobs.run("Scoring the case", lambda progress: reveal(case, result), case.title, result))
    st.button("Start this case again", on_click=open_case, args=(case,))
