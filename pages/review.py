"""Sign off decisions and findings with colleagues, and take the work away."""

import streamlit as st

from mice_core.ui import review, session, takeaway, widgets

widgets.header("Review", "Agree on each decision and finding with your colleagues, then take the work away.")
session.require_table()
with widgets.refusals():  # a plan that cannot be run can still be saved and discussed
    session.filled()
session.await_imputing()
if session.require_table().result:
    session.require_result()
takeaway.downloads()
parts = {
    "Decisions and findings": review.sign_offs,
    "A colleague's comments": review.merging,
    "Compare plans": review.comparison,
    "Methods paragraph": takeaway.methods,
    "Descriptive table": takeaway.description,
}
for tab, draw in zip(st.tabs(list(parts), key="review tab", on_change="rerun"), parts.values()):
    if tab.open:
        with tab, widgets.refusals():
            draw()
takeaway.prepare()
