"""What people take away from the Review page. Each file is built only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import streamlit as st

from mice_core import report
from mice_core.findings import Finding
from mice_core.study import Study
from mice_core.tables import to_csv_bytes
from mice_core.ui import jobs, session, visitor

_NO_RESULT = "This needs the imputations. Impute first."


def findings() -> list[Finding]:
    result = session.require_table().result
    return jobs.run("Checking the imputations", lambda progress: result.check(), result) if result else []


def _download(label: str, build: Callable[[], Any], name: str, mime: str, **options: Any) -> None:
    st.download_button(label, build, name, mime, on_click="ignore", icon=":material/download:", **options)


def downloads() -> None:
    me, is_early = visitor.current(), session.require_table().result is None

    def of_study(build: Callable[[Study], Any]) -> Callable[[], Any]:
        """As it is at the click, with whatever the rest of the page has merged in since."""
        return lambda: me.study and build(me.study)

    report_box, study_box, script_box = st.columns(3)
    with report_box:
        options = {"type": "primary", "disabled": is_early, "width": "stretch"}
        _download("Report", of_study(report.report_html), "report.html", "text/html", **options)
        st.caption(_NO_RESULT if is_early else "Safe to send: aggregates and your comments. It can take a few seconds.")
    with study_box:
        _download(
            "Study file (holds the data)",
            of_study(Study.to_bytes),
            "study.mice",
            "application/octet-stream",
            width="stretch",
        )
        st.caption("Reopens every page. Send it only to those who may see the data.")
    with script_box:
        options = {"disabled": is_early, "width": "stretch"}
        _download("Python script", of_study(report.script), "reproduce.py", "text/x-python", **options)
        st.caption(_NO_RESULT if is_early else "Run beside the study file, it gives the same estimates.")


def prepare() -> None:
    """While the visitor reads the page."""
    study = session.require_table()
    if study.result:
        jobs.ahead("Preparing the report", lambda progress: report.prepare_report(study, progress), study.result)


def methods() -> None:
    study = session.require_table()
    if study.result is None:
        st.info(_NO_RESULT)
        return
    findings()
    text = session.cached(
        "methods", lambda: report.methods_paragraph(study), study.result, study.sensitivity, study.plan
    )
    st.caption("Written from what was run. Add why values were missing, which only you know.")
    st.container(border=True, width=820).text(text)
    _download("Methods paragraph", lambda: text, "methods.txt", "text/plain")


def description() -> None:
    result = session.require_table().result
    if result is None:
        st.info(_NO_RESULT)
        return
    table = jobs.run("Describing the variables", lambda progress: report.descriptive_table(result), result)
    st.caption(
        "Unweighted, and averaged over the imputations. Under missing at random, imputed values may rightly differ."
    )
    shown = table.assign(Variable=table["Variable"].mask(table["Variable"].duplicated(), ""))
    st.dataframe(shown, hide_index=True, height=min(35 * len(shown) + 38, 740))
    _download("Descriptive table", lambda: to_csv_bytes(table), "descriptive.csv", "text/csv")
