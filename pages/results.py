"""Pooled estimates, and files to take away."""

import streamlit as st

from mice_core.ui import checking, downloads, estimates, navigation, session, widgets

widgets.header("Results", "Estimates pooled by Rubin's rules, whose intervals carry the uncertainty about the gaps.")
result = session.require_result()
standing = st.container()

titles = ["Planned analysis", "Another analysis", "Means and proportions", "Downloads"]
first = titles[0 if result.plan.analysis else 2]
planned, further, means, files = st.tabs(titles, default=first, key="results view", on_change="rerun")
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
    if not session.require_table().is_out_of_date:
        checking.reminder(result)
