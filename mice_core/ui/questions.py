"""The Data page's questions: what the table suggests and only its owner can know."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import streamlit as st

from mice_core.advice import reopened
from mice_core.advice.answers import ZERO_THERE, zero_elsewhere
from mice_core.findings import Finding
from mice_core.joint import Layout
from mice_core.noticing import notice
from mice_core.plan import Plan
from mice_core.study import Study
from mice_core.tables import to_wide
from mice_core.ui import jobs, session, widgets
from mice_core.ui.text import code, listed, literal
from mice_core.words import counted

_ASKED_HERE = ("missing_code", "repeated_identifier", "cluster", "survey_weight", "coded_category", "filled_band")
_MOST_SHOWN = 3


def ask(study: Study, layout: Layout) -> None:
    stated = reopened(study.plan)
    noticed = jobs.run("Looking the table over", lambda progress: notice(study.table, stated), stated)
    asked = [one for one in noticed if one.kind in _ASKED_HERE]
    codes = [one for one in asked if one.kind == "missing_code"]
    if not codes:  # whose answers can change the condition
        asked += [one for one in noticed if _is_skipped_by_an_answer(one, layout)]
    if len(codes) > _MOST_SHOWN:
        _all_codes(codes)
        asked = [one for one in asked if one not in codes]
    for one in asked[:_MOST_SHOWN]:
        _question(one, layout)
    if waiting := asked[_MOST_SHOWN:]:
        with st.expander(counted(len(waiting), "more question")):
            for one in waiting:
                _question(one, layout)
    for name in layout.usable:
        if (question := layout.columns[name].question) and name not in {one.variable for one in codes}:
            widgets.verdict("problem", literal(question))


def _is_skipped_by_an_answer(found: Finding, layout: Layout) -> bool:
    """Such as cigarettes a day by smoking. The shortcut past Support would give non-smokers cigarettes."""
    return found.kind == "skip_pattern" and bool(layout.columns[str(found.predictor)].levels)


def _all_codes(codes: list[Finding]) -> None:
    """One question, which names every code that a yes would accept."""
    holders = defaultdict(list)
    for found in codes:
        for entry in found.remedy.changes["variables"][found.variable]["missing_codes"]:
            holders[entry].append(found.variable)
    told = "; ".join(f"**{literal(repr(entry))}** in {listed(names)}" for entry, names in holders.items())
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(f"{widgets.badge(codes[0].severity, 'Question')} Do these entries mean missing? {told}.")
            st.button("Yes to all", on_click=widgets.guarded(_accept), args=tuple(codes))
        with st.expander("Answer one by one", type="compact"):
            for found in codes:
                _question(found, session.layout())


def _question(found: Finding, layout: Layout) -> None:
    key = f"{found.kind} {found.variable}"
    with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            st.markdown(f"{widgets.badge(found.severity, 'Question')} {literal(found.message)}")
            st.caption(literal(f"If so: {found.remedy.text}"))
        can_reshape = found.kind == "repeated_identifier" and found.predictor
        if can_reshape:
            st.button("Reshape", key=f"wide {key}", on_click=widgets.guarded(_reshape), args=(found,))
        if found.remedy.changes:
            label = "Robust errors" if can_reshape else "Yes"
            st.button(label, key=f"yes {key}", on_click=widgets.guarded(_accept), args=(found,))
        if zero := zero_elsewhere(found, layout):
            filled = replace(found, remedy=replace(found.remedy, changes={"variables": {found.variable: zero}}))
            st.button(ZERO_THERE, key=f"zero {key}", on_click=widgets.guarded(_accept), args=(filled,))
        st.button("No", key=f"no {key}", on_click=widgets.guarded(decline), args=(found,))


def _accept(*accepted: Finding) -> None:
    plan = session.require_table().plan
    for found in accepted:
        plan = found.remedy.apply(plan)
    session.update(plan=reopened(plan))


def decline(found: Finding) -> None:
    """Keep a "no" in the plan. It changes no imputed value, so the last run stands, less that question."""
    study, name = session.require_table(), str(found.variable)
    if found.kind == "missing_code":
        session.update(plan=study.plan.decided(name, missing_codes=study.plan.variable(name).missing_codes or ()))
        return
    changes = {"declined": {name: [*(study.plan.declined or {}).get(name, ()), found.kind]}}
    run = study.result and replace(
        study.result, layout=study.result.layout.with_plan(study.result.plan.updated(changes))
    )
    session.update(plan=study.plan.updated(changes), result=run)


def _reshape(found: Finding) -> None:
    """A new study, since the columns change. What was said of a column holds for those that it becomes."""
    study = session.require_table()
    assert found.variable and found.predictor
    wide = to_wide(study.table, found.variable, found.predictor)
    variables = {}
    for name in map(str, wide.columns):
        sources = [old for old in map(str, study.table.columns) if name == old or name.startswith(f"{old}_")]
        stated = reopened(study.plan).variable(max(sources, key=len, default=""))
        if keys := stated.model_dump(include={"kind", "levels", "missing_codes"}, exclude_none=True):
            variables[name] = keys
    plan = Plan.from_dict({"variables": variables})
    session.open_study(replace(Study(wide, study.name, plan), settings=study.settings))
    st.toast(f"There is now one row for each {code(found.variable)}. State the analysis in the new columns.")
