"""Pooled estimates, and files to take away."""

import streamlit as st

from mice_core.ui import downloads, estimates, jobs, navigation, session, widgets
from mice_core.ui.text import counted

widgets.header("Results", "Estimates pooled by Rubin's rules, whose intervals carry the uncertainty about the gaps.")
result = session.require_result()
standing = st.container()

titles = ["Planned analysis", "Another analysis", "Means and proportions", "Downloads"]
planned, further, means, files = st.tabs(titles, key="results view", on_change="rerun")
if planned.open:
    with planned, widgets.refusals():
        if result.plan.analysis:
            estimates.pooled_analysis(result)
        else:
            widgets.verdict("note", "No analysis was planned. State one on the Data page, or use the other tabs.")
            navigation.link("data", "State the analysis")
if further.open:
    with further, widgets.refusals():
        estimates.further(result)
if means.open:
    with means, widgets.refusals():
        estimates.means(result)
if files.open:
    with files:
        downloads.show(result)
widgets.next_step("sensitivity")

with standing:  # last, so that the estimates need not wait for the checks
    severities = [finding.severity for finding in jobs.run("Checking", lambda progress: result.check(), result)]
    if serious := [severity for severity in ("problem", "caution") if severity in severities]:
        told = " and ".join(counted(severities.count(severity), severity) for severity in serious)
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            widgets.verdict(serious[0], f"The checks found **{told}**. Read the findings before you report this.")
            navigation.link("check", "See the findings")
