"""The Results page's files to take away."""

from __future__ import annotations

import io
from functools import partial

import streamlit as st

from mice_core.result import Result
from mice_core.tables import FORMATS, to_csv_bytes, write_completed
from mice_core.ui import navigation, widgets

_download = partial(st.download_button, on_click="ignore", icon=":material/download:")


def show(result: Result) -> None:
    data, rest = st.columns([3, 2], gap="medium")
    with data.container(border=True):
        st.subheader("Completed data", anchor=False)
        st.caption(f"One long table: the original as imputation 0, then all {result.m}. Analyse each and pool.")
        labels = {key: entry.label for key, entry in FORMATS.items()}
        key = st.segmented_control("Format", labels, default="csv", required=True, format_func=labels.__getitem__)
        chosen = FORMATS[key]
        if chosen.holds(result.table, result.m):
            _download(chosen.file_name, partial(_completed, result, key), chosen.file_name, chosen.mime, type="primary")
            for program, lines in chosen.lines(result.table, result.joint.imputed, _references(result)).items():
                st.caption(f"To go on in {program}")
                st.code(lines, language="r" if program == "R" else None, wrap_lines=True)
        else:
            widgets.verdict("caution", f"This is too large for {chosen.label}. CSV and Parquet have no limit.")
    with rest.container(border=True):
        st.subheader("Estimates and plan", anchor=False)
        if result.plan.analysis:
            _download("estimates.csv", lambda: to_csv_bytes(result.pool()), "estimates.csv", "text/csv")
        _download("plan.toml", result.plan.to_toml, "plan.toml", "application/toml")
        st.caption("The plan as it was run. This repeats the run:")
        settings = f"-m {result.m} --iterations {result.iterations} --seed {result.seed}"
        st.code(f"mice-workbench run DATA --plan plan.toml {settings} --out results", language=None, wrap_lines=True)
        navigation.link("review", "The report and the study file")


def _references(result: Result) -> dict[str, str]:
    """Those that R would not choose by the alphabet, which would turn the signs of its estimates."""
    layout = result.layout
    columns = [layout.columns[name] for name in (layout.analysis.names if layout.analysis else ())]
    levels = {column.name: list(map(str, column.levels)) for column in columns if column.has_text_levels}
    return {name: own[0] for name, own in levels.items() if own[0] != min(own, key=str.lower)}


def _completed(result: Result, format: str) -> bytes:
    file = io.BytesIO()
    write_completed(result.table, result.completed_tables(), file, format)
    return file.getvalue()
