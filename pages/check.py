"""Do the imputations look right, and if not, what mends them?"""

import streamlit as st

from mice_core.ui import checking, rehearsing, runs, session, widgets

widgets.header("Check", "See whether the imputations hold up beside the observed values, group by group.")
result = session.require_result()
runs.remember(result)
findings = checking.findings_of(result)
with st.container():  # so that the tabs keep their place, whatever the verdict
    checking.verdict(result, findings)

views = {
    "Observed and imputed": lambda: checking.by_group(result, findings),
    "Findings": lambda: checking.all_findings(result, findings),
    "Rehearsal": lambda: rehearsing.show(result),
    "Compare runs": lambda: runs.show(result),
}
for tab, show in zip(st.tabs(list(views), key="check view", on_change="rerun"), views.values()):
    if tab.open:
        with tab, widgets.refusals():
            show()

widgets.next_step("results")
