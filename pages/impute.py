"""Run the chains, and see whether they have settled."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mice_core.result import MOST_IMPUTATIONS, MOST_ITERATIONS
from mice_core.ui import checking, jobs, session, settling, widgets

widgets.header("Impute", "Fill every gap several times over, and see whether the chains have settled.")
study = session.require_table()


def setting(label: str, name: str, lowest: int, highest: int, explanation: str, **options: Any) -> None:
    def change(value: Any) -> None:
        if value is not None or name == "iterations":
            session.update(settings=replace(session.require_table().settings, **{name: value}))

    now = getattr(study.settings, name)
    limits = {"min_value": min(lowest, now or lowest), "max_value": max(highest, now or 0), "step": 1}
    widgets.bound(st.number_input, label, now, change, help=explanation, **limits, **options)


with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
    setting("Imputations", "m", 2, MOST_IMPUTATIONS, "Completed tables. Results says whether you need more.")
    explanation = "Passes over all the variables. Leave it empty to run until the chains have settled."
    setting("Iterations", "iterations", 1, MOST_ITERATIONS, explanation, value=None, placeholder="Until settled")
    setting("Seed", "seed", 0, 2**53 - 1, "The same data, plan and seed give the same numbers.")
    st.button("Impute", type="primary", icon=":material/play_arrow:", on_click=session.start_imputing)

if study.result is None:
    st.caption("Whatever you have not decided is suggested. You can turn to other pages while it runs.")

session.await_imputing()
study = session.require_table()
if study.result is None:
    session.tell_failure()
    st.stop()

settling.show(session.require_result())
widgets.next_step("check")
checking.findings_of(study.result, jobs.ahead)
