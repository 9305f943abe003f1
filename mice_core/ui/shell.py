"""What surrounds every page."""

from __future__ import annotations

import hmac
import os
import time

import streamlit as st

from mice_core.charts.style import IMPUTED, OBSERVED
from mice_core.environment import PASSPHRASE
from mice_core.ui import copies, navigation, session, visitor, widgets
from mice_core.ui.hosting import is_hosted
from mice_core.ui.room import COOKIE, GRACE, ROOM
from mice_core.ui.text import code, literal

# Without an icon of its own, Streamlit would fetch each page's from a font service.
_ICON = f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">
<path d="M0 0h4v4H0zM5 0h4v4H5zM0 5h4v4H0z" fill="{OBSERVED}"/><path d="M5 5h4v4H5z" fill="{IMPUTED}"/></svg>"""
_STYLE = """<style>
[class*="st-key-pictures-"] { margin-top: -1.25rem; align-self: flex-end; }
[class*="st-key-pictures-"] button { min-height: 0; opacity: 0.65; zoom: 0.85; }
[data-testid="stMainBlockContainer"] { max-width: 84rem; padding: 2.75rem 2.5rem 3rem; }
[data-testid="stSidebarHeader"] { height: 2.25rem; margin-bottom: 0; }
[data-testid="stSidebarUserContent"] { padding-bottom: 1rem; }
[data-testid="stHeader"] { background: transparent; pointer-events: none; }
[data-testid="stHeader"] * { pointer-events: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
[data-testid="stStatusWidget"] button { display: none; } /* it stops the drawing, not the job */
div:has(> [data-testid="stVerticalBlock"] > :only-child > [data-testid="stEmpty"]):is([data-testid="stLayoutWrapper"]) {
  display: none;
}
button[aria-label="Download as CSV"] { display: none; } /* it would save rounded figures, and text as formulas */
[data-testid="stFileUploaderDropzoneInstructions"] span { white-space: normal; }
h1 { padding-bottom: 0 !important; }
</style>"""


def draw() -> None:
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=220)
    if "visitor" not in st.session_state and (token := st.context.cookies.get(COOKIE)):
        st.session_state["visitor"] = ROOM.visitor(token, is_hosted())
    visitor.current().drop_ahead(keep_started=True)
    page = navigation.chosen()
    st.html(_STYLE)
    if os.environ.get(PASSPHRASE) and not visitor.current().is_admitted:
        _ask_passphrase()
        return
    with st.sidebar:
        _where_work_is_kept()
    with widgets.refusals():
        page.run()


def _ask_passphrase() -> None:
    widgets.header("MICE Workbench", "This server asks for a passphrase. Your instructor has it.")
    with st.form("door", width=420):
        given = st.text_input("Passphrase", type="password")
        is_sent = st.form_submit_button("Enter", type="primary")
    if is_sent:
        if hmac.compare_digest(given.strip().encode(), os.environ[PASSPHRASE].strip().encode()):
            visitor.current().is_admitted = True
            st.rerun()
        time.sleep(1)  # slows guessing
        widgets.verdict("problem", "That is not the passphrase.")


def _where_work_is_kept() -> None:
    me = visitor.current()
    if me.copy and me.copy.failure:
        widgets.verdict("problem", f"The working copy could not be saved. {literal(me.copy.failure)}")
    with st.popover("Your work", icon=":material/lock:", type="tertiary"):
        if me.copy is None:
            st.markdown(
                "Your work is held in this server's memory only, for this browser alone. It is dropped "
                f"{GRACE // 60} minutes after you close your last tab. To keep it, download the study from Review."
            )
        else:
            st.markdown(
                "Each change is saved in a working copy, so that a restart loses nothing. The copies hold your data, "
                f"and only your account can read them. They are in {code(copies.folder())}."
            )
        if me.is_owner:
            st.button("Close the study and delete all working copies", on_click=_delete_everything)
        else:
            st.button("Close the study", on_click=session.open_study, args=(None,))


def _delete_everything() -> None:
    if copy := visitor.current().copy:
        copy.flush()  # or a save that is still due would bring it back
    session.open_study(None)
    copies.delete_all()
    st.toast("The working copies are deleted.")
