"""From a file to the open study."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from mice_core import examples
from mice_core.errors import InputError
from mice_core.joint import Layout
from mice_core.plan import Plan
from mice_core.study import Study
from mice_core.tables import EXTENSIONS, Reading, read_file
from mice_core.ui import copies, jobs, navigation, session, visitor, widgets
from mice_core.ui.text import code, literal

_READING = "Reading the file"


@dataclass(frozen=True, eq=False)
class Source:
    """A file as it came, so that it can be read again with other options."""

    name: str
    content: bytes | Path
    options: dict[str, Any]

    def read(self) -> Reading:
        return read_file(self.content, self.name, **self.options)


def opened(source: Source) -> tuple[Study, dict[str, Any]]:
    """The study in a file, or a new one on its table, with what the Data page shows of how it was read."""
    if source.name.lower().endswith(".mice"):
        return Study.load(source.content), {}
    reading = source.read()
    return Study(reading.table, source.name), {"source": source, "reading": reading}


def take_waiting_file() -> None:
    """Open the file that an upload or a change of options has left waiting. A refusal changes nothing."""
    notes = session.notes()
    if jobs.was_cancelled(_READING):
        jobs.forget(_READING)
        notes.pop("waiting", None)
    if source := notes.get("waiting"):
        try:
            study, remembered = jobs.run(_READING, lambda progress: opened(source), source)
            _open(study, remembered)
        except InputError as error:
            # The file is kept, as other reading options may be all that it needs.
            notes.update(refusal=str(error), unread=source if not source.name.lower().endswith(".mice") else None)
        notes.pop("waiting", None)


def _open(study: Study, remembered: dict[str, Any]) -> None:
    now, before, source = session.study(), session.notes().get("source"), remembered.get("source")
    is_reread = now and before and source and source.content is before.content
    plan = session.notes().get("plan") or (now.plan if now and is_reread else None)
    if plan and source:
        try:
            study = replace(study, plan=_fitting(study.table, plan))
        except InputError as error:
            remembered = remembered | {"refusal": f"The plan does not fit this table, so it was left out. {error}"}
    session.notes().pop("waiting")
    session.open_study(study, **remembered)


def _fitting(table: pd.DataFrame, plan: Plan) -> Plan:
    Layout.of(table, plan)
    return plan


def wait_to_read(source: Source) -> None:
    session.notes().update(waiting=source, refusal=None, unread=None)


def uploader() -> None:
    key = f"upload {st.session_state.setdefault('uploads', 0)}"
    st.file_uploader(
        "A table, a saved study (.mice) or a plan (.toml)",
        [*EXTENSIONS, "mice", "toml"],
        key=key,
        on_change=_uploaded,
        args=(key,),
    )


def _uploaded(key: str) -> None:
    file, notes = st.session_state[key], session.notes()
    st.session_state["uploads"] += 1  # an empty uploader, which lets go of the file
    if file is None:
        return
    if not file.name.lower().endswith(".toml"):
        wait_to_read(Source(file.name, file.getvalue(), {}))
        return
    notes.update(refusal=None, unread=None)
    try:
        plan = Plan.from_toml(file.getvalue())
        if session.study():
            session.update(plan=plan)
            notes.pop("draft analysis", None)
            st.toast(f"Now following {code(file.name)}.", icon=":material/check:")
        else:
            notes["plan"] = plan
    except InputError as error:
        notes["refusal"] = str(error)


def welcome() -> None:
    """The page before any table is open."""
    own, example = st.columns(2)
    with own.container(border=True, height="stretch"):
        st.subheader("Open your data", anchor=False)
        uploader()
        st.caption("CSV and other text, Excel, SPSS, Stata, SAS, R and Parquet, as you saved them.")
        if session.notes().get("plan"):
            widgets.verdict("note", "The plan is read. Now open the table that it is for.")
    with example.container(border=True, height="stretch"):
        st.subheader("Or try real data", anchor=False)
        st.markdown("How does HDL cholesterol depend on body mass, in a health survey with gaps in most columns?")
        st.button("Load the example", type="primary", on_click=session.open_example)
        st.caption(literal(examples.NHANES_CREDIT))
    earlier_work()
    st.subheader("How it goes", anchor=False)
    steps = {
        "Plan": "State your analysis. Each variable gets a model, with the reason and the evidence. Overrule any.",
        "Check": "Impute, then compare imputed with observed values, group by group. A remedy is one click away.",
        "Report": "Take away pooled estimates, completed data, a methods paragraph and a report that is safe to send.",
    }
    for number, (column, (title, text)) in enumerate(zip(st.columns(3, gap="medium"), steps.items()), 1):
        column.markdown(f"**{number}. {title}**  \n{text}")
    navigation.link("learn", "New to multiple imputation? Start with the lessons")


def earlier_work() -> None:
    me = visitor.current()
    if me.previous:
        study, notes = me.previous
        st.button(f"Go back to {code(study.name)}", icon=":material/undo:", on_click=me.open, args=(study, notes))
    others = [path for path in copies.kept() if not (me.copy and path == me.copy.path)] if me.is_owner else []
    if others:
        widgets.bound(
            st.selectbox,
            "Earlier work",
            None,
            lambda path: wait_to_read(Source(path.name, path, {})),
            options=others,
            format_func=lambda path: path.stem,
            placeholder="Open a working copy",
        )
