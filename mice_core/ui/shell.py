"""What surrounds every page."""

from __future__ import annotations

import streamlit as st

from mice_core.ui import navigation, widgets

_STYLE = """<style>
[class*="st-key-pictures-"] { margin-top: -1rem; }
[class*="st-key-pictures-"] button { min-height: 0; }
[data-testid="stMainBlockContainer"] { max-width: 84rem; padding: 2.75rem 2.5rem 3rem; }
h1 { padding-bottom: 0 !important; }
</style>"""


def draw() -> None:
    st.set_page_config(layout="wide", initial_sidebar_state=220)
    page = navigation.chosen()
    st.html(_STYLE)
    with widgets.refusals():
        page.run()
