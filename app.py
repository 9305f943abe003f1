"""MICE Workbench. Start it with `mice-workbench` or `streamlit run app.py`."""

import streamlit as st

from mice_core.ui import server, shell


def main() -> None:
    shell.draw()


app = st.App(main, middleware=server.MIDDLEWARE, lifespan=server.lifespan)
