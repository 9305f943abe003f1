"""The table of all variables that opens a step."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from mice_core.ui import widgets

_ROW_HEIGHT = 28
_MOST_ROWS = 7.5  # the half row shows that there are more


def overview(rows: list[dict[str, Any]], widths: Mapping[str, int] | None = None) -> dict[str, str]:
    """Show `rows`, each with a "state" (a key of `widgets.MARKS`) and a "Variable", the most pressing first.

    A click picks a variable. Returns each variable's state, in the order shown.
    """
    rows = sorted(rows, key=lambda row: list(widgets.MARKS).index(row["state"]))
    states = {row["Variable"]: row["state"] for row in rows}
    frame, key = pd.DataFrame(rows).assign(state=lambda f: f["state"].map(widgets.MARKS)), f"overview {list(states)}"

    def pick() -> None:
        for position, _ in st.session_state[key].selection.cells:
            widgets.focus(list(states)[position])

    st.dataframe(
        widgets.marked(frame, "state"),
        column_config={"state": widgets.MARK_COLUMN}
        | {name: st.column_config.Column(width=width) for name, width in (widths or {}).items()},
        hide_index=True,
        row_height=_ROW_HEIGHT,
        height=int(_ROW_HEIGHT * min(len(rows), _MOST_ROWS)) + 37,
        key=key,
        on_select=pick,
        selection_mode="single-cell",
    )
    return states


def pick(states: Mapping[str, str]) -> str:
    """One of the overview's variables. It stays picked when its state, and so its place, changes."""
    name = widgets.pick_variable(list(states))
    widgets.focus(name)
    return name
