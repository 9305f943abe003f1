"""The Check page's verdict, its findings, and observed against imputed by group."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mice_core import checks
from mice_core.charts import style
from mice_core.charts.contrast import contrast_chart
from mice_core.charts.trends import backing_chart, trend_chart
from mice_core.checks.contrast import MOST_IMPUTATIONS
from mice_core.checks.record import MISSING_AT_RANDOM
from mice_core.checks.run import gap_share
from mice_core.checks.trends import has_backing
from mice_core.findings import Finding
from mice_core.noticing import notice
from mice_core.result import Result
from mice_core.ui import jobs, navigation, session, widgets
from mice_core.ui.text import code, literal
from mice_core.words import counted, listing

_NOT_COLUMNS = {"\0all": "No groups", checks.CHANCE: "Chance of being missing"}
_PREDICTORS_A_PAGE = 9


def findings_of(result: Result) -> list[Finding]:
    return jobs.run("Checking the imputations", lambda progress: result.check(), result)


def _sorted_out(result: Result, findings: list[Finding]) -> tuple[list[Finding], list[Finding], list[Finding]]:
    """Problems, cautions on the run, and cautions that are open questions about the table."""
    asked = session.cached("asked", lambda: {(f.variable, f.kind) for f in notice(result.table, result.plan)}, result)
    cautions = [finding for finding in findings if finding.severity == "caution"]
    questions = [finding for finding in cautions if (finding.variable, finding.kind) in asked]
    return [f for f in findings if f.severity == "problem"], [f for f in cautions if f not in questions], questions


def verdict(result: Result, findings: list[Finding]) -> None:
    problems, cautions, questions = _sorted_out(result, findings)
    about = dict.fromkeys(code(f.variable) if f.variable else f.kind.replace("_", " ") for f in problems or cautions)
    where = f": {listing(about, 4)}"
    rest = f" Findings also has {counted(len(questions), 'open question')} about the table." * bool(questions)
    if problems:
        if len(problems) > 1:
            widgets.verdict("problem", f"**{len(problems)} problems** to mend before you go on{where}.")
        widgets.finding(problems[0], "first problem", impute=True)
    elif cautions:
        widgets.verdict("caution", f"**No problem, but {counted(len(cautions), 'caution')}**{where}.{rest}")
    elif result.joint.steps:
        widgets.verdict("fine", f"**No check found a fault** in these imputations.{rest}")


def reminder(result: Result) -> None:
    """What the Check page would say, counted in the same way, for the top of another page."""
    groups = zip(_sorted_out(result, findings_of(result)), ("problem", "caution", "open question"))
    if counts := {noun: len(group) for group, noun in groups if group}:
        told = listing(counted(count, noun) for noun, count in counts.items())
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            severity = "problem" if "problem" in counts else "caution"
            widgets.verdict(severity, f"The checks found **{told}**. Read the findings before you report this.")
            navigation.link("check", "See the findings")


def all_findings(result: Result, findings: list[Finding]) -> None:
    problems, cautions, questions = _sorted_out(result, findings)
    serious = [*problems, *cautions]
    notes = [finding for finding in findings if finding.severity == "note" and finding != MISSING_AT_RANDOM]
    _with_charts(result, serious, "finding", opened=1)
    if questions:
        st.subheader("Open questions about the table", anchor=False)
        widgets.findings(questions, "question", most=4, impute=True)
    if notes:
        folded = st.expander(counted(len(notes), "note"), not serious, key="notes", on_change="rerun")
        if folded.open:
            with folded:
                _with_charts(result, notes, "note", opened=0)
    if MISSING_AT_RANDOM in findings:
        widgets.verdict("note", literal(MISSING_AT_RANDOM.message))
        navigation.link("sensitivity", "See how far the conclusions hold if that is untrue")


def _with_charts(result: Result, findings: list[Finding], key: str, opened: int) -> None:
    imputed = checks.imputed_variables(result)
    for position, finding in enumerate(findings):
        widgets.finding(finding, f"{key} {position}", impute=True)
        name = f"{finding.kind} of {finding.variable}"
        if finding.kind == "unsettled_chains":
            navigation.link("impute", "See the traces")
        elif finding.variable in imputed and has_backing(finding):
            is_open = st.toggle("Show the evidence", position < opened, key=f"evidence {key} {position} {name}")
            if is_open:
                widgets.chart(_spec(_backing, result, finding.variable, finding), f"{name} {key} {position}")


def by_group(result: Result, findings: list[Finding]) -> None:
    looks = session.cached("looks", lambda: checks.worth_a_look(result, findings), result)
    if not looks:
        st.info("There were no gaps to fill, so there is nothing to compare.")
        return
    if session.notes().get("looked at") != id(result):  # a new run opens on what most deserves a look
        session.notes().update({"looked at": id(result), "groupings": {}})
        widgets.focus(next(iter(looks)))
    worst = {f.variable: widgets.MARKS[f.severity] for f in reversed(findings) if f.severity != "note"}
    marks = {name: worst.get(name, widgets.MARKS["fine"]) for name in looks}

    overview, detail = st.columns([1, 3], gap="small")
    with detail:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = widgets.pick_variable(list(looks))
            by = pick_grouping(result, name, looks[name])
        contrast = contrast_of(result, name)
        widgets.chart(_spec(_distributions, result, name, by), "observed and imputed")
        st.caption(_how_to_read(result, contrast))
    with overview:
        _overview(result, marks)
    below_verdict = findings[findings[0].severity == "problem" :]
    widgets.findings([finding for finding in below_verdict if finding.variable == name], "variable", 2, impute=True)
    _relations(result, contrast, by)


def contrast_of(result: Result, name: str) -> checks.Contrast:
    held = session.notes().get("contrast")  # only the last, as each holds a copy of the completed table
    if held is None or held.run is not result or held.name != name:
        held = session.notes()["contrast"] = checks.Contrast(result, name)
    return held


def pick_grouping(result: Result, name: str, default: str | None) -> str | None:
    """A column, `checks.CHANCE` or None. Each variable remembers its own."""
    options, chosen = [*_NOT_COLUMNS, *contrast_of(result, name).groupers], session.notes().setdefault("groupings", {})
    by = next((option for option in (chosen.get(name), default) if option in options), options[0])
    labelled = widgets.labelled()
    widgets.bound(
        st.selectbox,
        "Group by",
        by,
        partial(chosen.__setitem__, name),
        options=options,
        format_func=lambda option: _NOT_COLUMNS.get(option) or labelled(option),
    )
    return None if by == options[0] else by


def _overview(result: Result, marks: dict[str, str]) -> None:
    def chosen() -> None:
        for row, _ in st.session_state["checked variables"].selection.cells:
            widgets.focus(list(marks)[row])

    shares = [100 * gap_share(result.layout, name) for name in marks]
    st.dataframe(
        widgets.marked(pd.DataFrame({"state": marks.values(), "Variable": list(marks), "Gaps": shares}), "state"),
        height=min(len(marks), 19) * 30 + 38,
        row_height=30,
        hide_index=True,
        key="checked variables",
        on_select=chosen,
        selection_mode="single-cell",
        column_config={
            "state": widgets.MARK_COLUMN,
            "Variable": st.column_config.TextColumn(width=130),
            "Gaps": st.column_config.NumberColumn(format="%.1f%%", width=55),
        },
        alt="Each imputed variable, those that most deserve a look first",
    )


def _how_to_read(result: Result, contrast: checks.Contrast) -> str:
    marks = "A dot" if contrast.is_discrete else "A thin line, strip or dot"
    text = f"{marks} is one imputation" + (
        f", of the first {MOST_IMPUTATIONS}." if result.m > MOST_IMPUTATIONS else "."
    )
    if not contrast.is_discrete:
        text += " A strip runs from the lowest value to the highest, around the quartiles and the median."
    if contrast.column.is_censored.any():
        text += " The imputed values include those beyond a limit."
    if not result.joint.steps_of(contrast.name):
        return f"{text} {code(contrast.name)} is computed from other variables, and has no model of its own."
    return (
        f"{text} **Blue should keep to the green band**, which is what the model draws for those same rows. "
        "Orange may then differ from blue, as rows with gaps differ in their other predictors."
    )


def _relations(result: Result, contrast: checks.Contrast, by: str | None) -> None:
    name, along = contrast.name, by or checks.CHANCE
    st.subheader("Relation with the predictors", anchor=False)
    trend = session.cached("relation", lambda: checks.relation(contrast, along), result, name, along)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        statistic = st.selectbox("Summary", list(trend.titles), key=f"summary of {name}", width=280)
        is_all = st.toggle("Every predictor", key="every predictor")
    if not is_all:
        widgets.chart(_spec(_relation, result, name, along, statistic, False), "relation")
        return
    others = contrast.groupers
    if (pages := -(-len(others) // _PREDICTORS_A_PAGE)) > 1:
        page = st.segmented_control("Page", range(1, pages + 1), default=1, key=f"predictors of {name}") or 1
        others = others[(page - 1) * _PREDICTORS_A_PAGE : page * _PREDICTORS_A_PAGE]
    for start in range(0, len(others), 3):
        for cell, other in zip(st.columns(3), others[start : start + 3]):
            with cell:
                widgets.chart(_spec(_relation, result, name, other, statistic, True), other, downloads=False)


def _spec(draw: Callable[..., Any], result: Result, name: str, *choices: Any) -> style.Spec:
    depends = [choice.message if isinstance(choice, Finding) else choice for choice in choices]
    return session.cached(
        draw.__name__, lambda: style.spec(draw(contrast_of(result, name), *choices)), result, name, *depends
    )


def _distributions(contrast: checks.Contrast, by: str | None) -> Any:
    return contrast_chart(checks.distributions(contrast, by))


def _relation(contrast: checks.Contrast, by: str, statistic: str, is_small: bool) -> Any:
    return trend_chart(checks.relation(contrast, by), statistic, is_small)


def _backing(contrast: checks.Contrast, finding: Finding) -> Any:
    return backing_chart(checks.backing(contrast, finding))
