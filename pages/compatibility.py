"""The Compatibility page."""

from functools import partial

import streamlit as st

from mice_core.ui import compatibility as parts
from mice_core.ui import navigation, session, widgets

widgets.header("Compatibility", "Do the imputation models keep the relationship that your analysis will estimate?")
parts.switch(session.require_table())
study = session.require_plan()
layout = session.layout()
assessment = parts.assessment_of(layout)

with st.container():
    parts.verdict(assessment)
    if layout.analysis is None:
        navigation.link("data", "State an analysis")

views = {
    "Joint model": partial(parts.the_joint, assessment, layout),
    "Variable by variable": partial(parts.representation, assessment),
    "Implied analysis": partial(parts.implied_analysis, assessment),
    "One record": partial(parts.one_record, assessment, layout),
    "Three approaches": partial(parts.three_approaches, study, layout),
}
for tab, draw in zip(st.tabs(list(views), key="compatibility view", on_change="rerun"), views.values()):
    if tab.open:
        with tab, widgets.refusals():
            draw()

widgets.next_step("impute")
