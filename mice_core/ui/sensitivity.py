"""The parts of the Sensitivity page: the question, and the curve that answers it."""

from __future__ import annotations

from dataclasses import replace

import streamlit as st

from mice_core.charts import style
from mice_core.errors import InputError
from mice_core.formula import quoted
from mice_core.formula.syntax import Node
from mice_core.plan import Plan, Sensitivity
from mice_core.result import Result
from mice_core.sensitivity import Curve, default_deltas, refusal, scale_of, shiftable, trace_curve
from mice_core.sensitivity.drawing import chart_of, table_of
from mice_core.ui import jobs, session, visitor, widgets
from mice_core.ui.text import code, literal
from mice_core.words import counted

_SHIFTING = "Shifting"
_EVERYONE = "All rows"
_MOST_GROUPS = 12


def question(result: Result) -> Sensitivity | None:
    """Draw the form and start its run when asked. Returns what it says, if that can be run."""
    asked = session.require_table().plan.sensitivity
    names = list(dict.fromkeys([*shiftable(result), *result.joint.imputed]))
    with st.container(border=True):
        left, middle, right, last = st.columns([4, 3, 3, 1.5], vertical_alignment="bottom")
        first = names.index(asked.variable) if asked and asked.variable in names else 0
        name = left.selectbox("Shift the missing values of", names, first, widgets.labelled())
        if reason := refusal(result, name):
            widgets.verdict("caution", literal(reason))
            return None
        stated = asked if asked and asked.variable == name else Sensitivity(variable=name)
        groups = list(dict.fromkeys([_EVERYONE, stated.where or _EVERYONE, *_groups(result, name)]))
        where = middle.selectbox(
            "In which rows",
            groups,
            groups.index(stated.where or _EVERYONE),
            accept_new_options=True,
            help="Pick a group, or type a condition such as `age >= 65`.",
        )
        deltas = stated.deltas or session.cached("deltas", lambda: default_deltas(result, name), result, name)
        typed = right.text_input(
            "By each δ", ", ".join(f"{delta:g}" for delta in deltas), key=f"deltas {name} {deltas}"
        )
        is_run = last.button("Run", type="primary", width="stretch")
        st.caption(
            f"δ is in {literal(scale_of(result, name))}. Shifted values stay within the support. "
            f"Each δ makes {counted(result.m, 'imputation')} afresh."
        )
    with widgets.refusals():
        keys = {"variable": name, "deltas": _numbers(typed), "where": None if where == _EVERYONE else where}
        wanted = Plan.from_dict({"sensitivity": keys}).sensitivity
        if is_run and wanted:
            _start(result, wanted)
        return wanted
    return None


def _groups(result: Result, name: str) -> list[str]:
    layout = result.layout
    others = [other for other in (*layout.covariates, *layout.usable) if other != name]
    return [
        f"{quoted(other)} == {Node('text', level) if isinstance(level, str) else level}"
        for other in others
        if len(levels := layout.columns[other].levels) <= _MOST_GROUPS
        for level in levels
    ]


def _numbers(text: str) -> list[float]:
    try:
        numbers = [float(word.rstrip(",;")) for word in text.replace("−", "-").split()]
    except ValueError:
        numbers = []
    if not any(numbers):
        raise InputError("Give δ as numbers with a comma and a space between, such as -1, -0.5, 0.5, 1.")
    return numbers


def _start(result: Result, wanted: Sensitivity) -> None:
    """The question enters the plan together with its answer, so a refused or cancelled one changes nothing."""
    me, processes = visitor.current(), jobs.processes()

    def work(progress: jobs.Report) -> None:
        curve = trace_curve(result, wanted, progress=progress, **processes)
        with me.lock:
            progress(1.0, "Done")
            assert me.study is not None
            me.hold(replace(me.study, plan=me.study.plan.model_copy(update={"sensitivity": wanted}), sensitivity=curve))

    jobs.start(_SHIFTING, work)


def answer(wanted: Sensitivity | None) -> None:
    running = visitor.current().jobs
    with st.container(), widgets.refusals():
        if _SHIFTING in running and not jobs.wait(_SHIFTING):
            running.pop(_SHIFTING, None)
    study = session.require_table()
    if curve := study.current_sensitivity:
        if wanted and not curve.answers(wanted):
            st.caption("Below is the last analysis that was run. Press **Run** for the choices above.")
        _show(curve)
    elif study.sensitivity and study.plan.sensitivity:
        widgets.verdict("caution", "**Out of date.** The imputations or the plan have changed. Press **Run** again.")
    else:
        st.markdown(
            "The imputations assume that, given the other variables, people with a gap are like those without. "
            "**Run** imputes again with the gaps higher or lower than that, and finds the **tipping point** at which "
            "the conclusion changes. You then judge whether so large a difference is plausible."
        )


def _show(curve: Curve) -> None:
    widgets.verdict(curve.severity, literal(f"{curve.verdict} {curve.elsewhere}"))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        widgets.chart(
            session.cached("curve", lambda: style.spec(chart_of(curve)), curve.estimates, curve.term), "sensitivity"
        )
    with right:
        st.session_state["followed"] = curve.term
        st.selectbox("Estimate to follow", curve.terms, key="followed", on_change=_follow)
        st.dataframe(table_of(curve), hide_index=True, row_height=28)
        st.caption(f"{counted(curve.cells, 'gap')} of {code(curve.variable)} shifted. {literal(curve.yardstick)}")
        st.button("Remove from the plan", type="tertiary", icon=":material/delete:", on_click=_remove)


def _follow() -> None:
    session.update(plan=session.require_table().plan.updated({"sensitivity": {"term": st.session_state["followed"]}}))


def _remove() -> None:
    session.update(plan=session.require_table().plan.updated({"sensitivity": None}), sensitivity=None)
