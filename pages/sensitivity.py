"""What if the missing values are not like the observed ones?"""

import streamlit as st

from mice_core.sensitivity import shiftable
from mice_core.ui import sensitivity, session, widgets

widgets.header(
    "Sensitivity", "No check can show that data are missing at random. See how wrong that could be before it matters."
)
result = session.require_result()
if shiftable(result):
    sensitivity.answer(sensitivity.question(result))
else:
    st.info("Nothing here can be shifted: δ needs an imputed variable whose values have an order.")
widgets.next_step("review")
