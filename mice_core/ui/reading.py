"""The Data page's preview of how a file was read, where the user may say otherwise."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from mice_core.tables import READERS, Reading
from mice_core.tables.reading import MISSING
from mice_core.ui import opening, session
from mice_core.ui.opening import Source
from mice_core.ui.text import code, literal

_DELIMITERS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
_DECIMALS = {".": "Point", ",": "Comma"}
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac_roman", "shift_jis", "gb18030")
_PREVIEW_ROWS = 100


def preview(table: pd.DataFrame) -> None:
    notes = session.notes()
    if reading := notes.get("reading"):
        for note in reading.notes:
            st.caption(f":material/info: {literal(note)}")
        if not notes.get("unread"):
            with st.expander(f"Read as {_described(reading)}. Not right?"):
                options(notes["source"], reading)
    st.dataframe(table.head(_PREVIEW_ROWS), height=320, hide_index=True, placeholder="", alt="The table's first rows")
    st.caption(f"The first {min(len(table), _PREVIEW_ROWS)} of {len(table):,} rows. A gap shows as an empty cell.")


def _described(reading: Reading) -> str:
    details = {
        "sheet": reading.sheet,
        "encoding": reading.encoding,
        "delimiter": _DELIMITERS.get(reading.delimiter or "", reading.delimiter or "").lower(),
        "decimal": _DECIMALS.get(reading.decimal or "", "").lower(),
        "names in row": reading.header_row,
    }
    return ", ".join([READERS[reading.format].label, *(f"{key} {code(it)}" for key, it in details.items() if it)])


def options(source: Source, reading: Reading | None) -> None:
    """A form to read the file again. Without a `reading` the file was refused, and every option is offered."""
    given, is_text = source.options, reading is None or reading.format == "text"
    has_cells = is_text or (reading is not None and reading.format == "excel")
    chosen: dict[str, Any] = {}

    def choose(key: str, label: str, choices: Any, **more: Any) -> None:
        choices = list(dict.fromkeys([*choices, *filter(None, [given.get(key)])]))
        index = choices.index(given[key]) if given.get(key) else None
        chosen[key] = st.selectbox(label, choices, index, placeholder="Automatic", **more)

    with st.form(f"reading {id(source)}", border=False):
        with st.container(horizontal=True):
            if reading and reading.sheets:
                choose("sheet", "Sheet", reading.sheets)
            if is_text or (reading and reading.encoding):
                choose("encoding", "Encoding", _ENCODINGS, accept_new_options=True)
            if is_text:
                choose("delimiter", "Delimiter", _DELIMITERS, format_func=lambda mark: _DELIMITERS.get(mark, mark))
            if has_cells:
                choose("decimal", "Decimal mark", _DECIMALS, format_func=_DECIMALS.get)
                chosen["header_row"] = st.number_input(
                    "Row of names (0 for none)", 0, value=given.get("header_row"), placeholder="Automatic"
                )
        if has_cells:
            entries = list(given.get("missing", MISSING))
            chosen["missing"] = st.multiselect(
                "Entries that mean missing, besides a blank", entries, entries, accept_new_options=True
            )
        if reading and reading.format == "sas" and (catalog := st.file_uploader("Formats catalogue", "sas7bcat")):
            chosen["catalog"] = catalog.getvalue()
        chosen["tidy"] = st.checkbox(
            "Merge levels that differ only in letter case, and leave out units, totals and footnotes",
            given.get("tidy", True),
        )
        if st.form_submit_button("Read again"):
            opening.wait_to_read(replace(source, options=given | chosen))
            st.rerun()
