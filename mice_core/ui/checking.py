"""The Check page's verdict, its findings, and observed against imputed by group."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from mice_core import checks
from mice_core.charts.contrast import contrast_chart
from mice_core.charts.trends import backing_chart, trend_chart
from mice_core.charts.vega import Spec
from mice_core.checks.contrast import MOST_IMPUTATIONS
from mice_core.checks.record import MISSING_AT_RANDOM
from mice_core.checks.run import gap_share
from mice_core.checks.trends import has_backing
from mice_core.findings import Finding
from mice_core.noticing import notice
from mice_core.result import Result
from mice_core.ui import jobs, navigation, session, widgets
from mice_core.ui.questions import decline
from mice_core.ui.text import code, literal
from mice_core.words import counted, listing

_ALL = "\0all"
_NOT_COLUMNS = {_ALL: "No groups", checks.CHANCE: "Chance of being missing"}
_PREDICTORS_A_PAGE = 9


class Grouped(NamedTuple):
    """One variable in the groups of one column."""

    distributions: Spec
    trend: checks.Trend
    relation: Spec  # of the trend's first statistic


def findings_of(result: Result, run: Callable[..., Any] = jobs.run) -> list[Finding]:
    return run("Checking the imputations", lambda progress: result.check(progress=progress), result)


def _sorted_out(result: Result, findings: list[Finding]) -> tuple[list[Finding], list[Finding], list[Finding]]:
    """Problems, cautions on the run, and cautions that are open questions about the table."""
    noticed = jobs.run("Sorting the findings", lambda progress: notice(result.table, result.plan), result)
    asked = {(finding.variable, finding.kind) for finding in noticed}
    cautions = [finding for finding in findings if finding.severity == "caution"]
    questions = [finding for finding in cautions if (finding.variable, finding.kind) in asked]
    return [f for f in findings if f.severity == "problem"], [f for f in cautions if f not in questions], questions


def verdict(result: Result, findings: list[Finding]) -> None:
    problems, cautions, questions = _sorted_out(result, findings)
    about = dict.fromkeys(code(f.variable) if f.variable else f.kind.replace("_", " ") for f in problems or cautions)
    where = f": {listing(about, 4)}"
    rest = f" The table also raises {counted(len(questions), 'open question')}." * bool(questions)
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
        widgets.findings(questions, "question", most=4, impute=True, decline=decline)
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
        if position or finding.severity != "problem":  # the first problem stands above the tabs
            widgets.finding(finding, f"{key} {position}", impute=True)
        name = f"{finding.kind} of {finding.variable}"
        if finding.kind == "unsettled_chains":
            navigation.link("impute", "See the traces")
        elif finding.variable in imputed and has_backing(finding):
            is_open = st.toggle("Show the evidence", position < opened, key=f"evidence {key} {position} {name}")
            if is_open:
                widgets.chart(_backing(result, finding), f"{name} {key} {position}")


def by_group(result: Result, findings: list[Finding]) -> None:
    looks = jobs.run("Choosing the groups", lambda progress: checks.worth_a_look(result, findings), result)
    if not looks:
        st.info("There were no gaps to fill, so there is nothing to compare.")
        return
    if session.notes().get("looked at") != id(result):  # a new run opens on what most deserves a look
        session.notes().update({"looked at": id(result), "groupings": {}})
        widgets.focus(next(iter(looks)))
    worst = {f.variable: widgets.MARKS[f.severity] for f in reversed(findings) if f.severity != "note"}
    marks = {name: worst.get(name, widgets.MARKS["fine"]) for name in looks}

    overview, detail = st.columns([1, 3], gap="small")
    with detail, st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.pick_variable(list(looks))
        by = pick_grouping(result, name, looks[name])
    with overview:
        _overview(result, marks)
    with detail:
        shown = _grouped(result, name, by)
        widgets.chart(shown.distributions, "observed and imputed")
        st.caption(_how_to_read(result, contrast_of(result, name)))
    below_verdict = findings[findings[0].severity == "problem" :]
    widgets.findings([finding for finding in below_verdict if finding.variable == name], "variable", 2, impute=True)
    _relations(result, name, shown)
    for other in jobs.next_to(name, list(looks)):
        _grouped(result, other, _grouping(result, other, looks[other]), jobs.ahead)


def _contrasts(result: Result) -> Callable[[str], checks.Contrast]:
    return session.cached("contrasts", lambda: cache(partial(checks.Contrast, result)), result)


def contrast_of(result: Result, name: str) -> checks.Contrast:
    return _contrasts(result)(name)


def _grouped(result: Result, name: str, by: str | None, run: Callable[..., Any] = jobs.run) -> Grouped:
    contrasts = _contrasts(result)

    def work(progress: jobs.Report) -> Grouped:
        progress(0.2, name)
        distributions = contrast_chart(checks.distributions(contrasts(name), by))
        progress(0.8, name)
        trend = checks.relation(contrasts(name), by or checks.CHANCE)
        return Grouped(distributions, trend, trend_chart(trend))

    return run("Comparing observed and imputed", work, result, name, by)


def _grouping(result: Result, name: str, default: str | None) -> str | None:
    """A column, `checks.CHANCE` or None. Each variable remembers its own."""
    options, chosen = [checks.CHANCE, *checks.groupers(result, name)], session.notes().get("groupings", {})
    by = chosen.get(name, default)
    return by if by in options else None


def pick_grouping(result: Result, name: str, default: str | None) -> str | None:
    by, labelled = _grouping(result, name, default), widgets.labelled()
    widgets.bound(
        st.selectbox,
        "Group by",
        by or _ALL,
        partial(session.notes().setdefault("groupings", {}).__setitem__, name),
        options=[*_NOT_COLUMNS, *checks.groupers(result, name)],
        format_func=lambda option: _NOT_COLUMNS.get(option) or labelled(option),
    )
    return by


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


def _relations(result: Result, name: str, shown: Grouped) -> None:
    st.subheader("Relation with the predictors", anchor=False)
    statistics = list(shown.trend.titles)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        statistic = st.selectbox("Summary", statistics, key=f"summary of {name}", width=280)
        is_all = st.toggle("Every predictor", key="every predictor")
    if not is_all:
        widgets.chart(shown.relation if statistic == statistics[0] else trend_chart(shown.trend, statistic), "relation")
        return
    contrast, others = contrast_of(result, name), checks.groupers(result, name)
    if (pages := -(-len(others) // _PREDICTORS_A_PAGE)) > 1:
        page = st.segmented_control("Page", range(1, pages + 1), default=1, key=f"predictors of {name}") or 1
        others = others[(page - 1) * _PREDICTORS_A_PAGE : page * _PREDICTORS_A_PAGE]

    def work(progress: jobs.Report) -> dict[str, checks.Trend]:
        trends = {}
        for done, other in enumerate(others):
            progress(done / len(others), other)
            trends[other] = checks.relation(contrast, other)
        return trends

    trends = jobs.run("Following each predictor", work, result, name, others)
    for start in range(0, len(others), 3):
        for cell, other in zip(st.columns(3), others[start:]):
            with cell:
                widgets.chart(trend_chart(trends[other], statistic, is_small=True), other, downloads=False)


def _backing(result: Result, finding: Finding) -> Spec:
    contrast = contrast_of(result, str(finding.variable))
    label = f"Drawing the evidence on {code(contrast.name)}: {finding.kind.replace('_', ' ')}"
    return jobs.run(label, lambda progress: backing_chart(checks.backing(contrast, finding)), result, finding.message)
