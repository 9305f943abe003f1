import sys

import pytest


@pytest.fixture
def open_page(monkeypatch):
    """`open_page("check", study)` runs a page in Streamlit's AppTest. The study is `.session_state.visitor.study`."""
    import streamlit as st
    from streamlit.testing.v1 import AppTest

    from mice_core.ui import navigation
    from mice_core.ui.visitor import Visitor

    def script():
        from mice_core.ui import shell

        shell.draw()

    def opened(name, study=None, **query):
        app = AppTest.from_function(script, default_timeout=120)
        app.session_state["visitor"] = Visitor(study, is_admitted=True)
        app.session_state["page under test"] = name
        app.query_params.update(query)
        return app.run()

    def chosen():
        """AppTest knows no addresses, so the page under test stands first."""
        name = st.session_state["page under test"]
        return st.navigation([navigation.page(other) for other in sorted(navigation.PAGES, key=name.__ne__)])

    # AppTest leaves its script as the main module, which processes spawned by later tests would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(navigation, "chosen", chosen)
    return opened
