"""Open a table, say what its columns are, and state the analysis."""

import streamlit as st

from mice_core import examples
from mice_core.ui import analysis, columns, navigation, opening, questions, reading, session, widgets
from mice_core.ui.text import code, literal
from mice_core.words import counted, percent

with st.container():
    opening.take_waiting_file()
study, notes = session.study(), session.notes()

with st.container(horizontal=True, vertical_alignment="center"):
    with st.container():
        if study is None:
            widgets.header("MICE Workbench", "Choose imputation models, see whether they hold, and pool the results.")
        else:
            widgets.header("Data", "Check how the table was read, and state the analysis that you plan.")
    if study:
        with st.popover("Open another", icon=":material/folder_open:", key=f"another {id(study.table)}"):
            opening.uploader()
            st.button("Load the example", on_click=session.open_example)
            opening.earlier_work()
        if st.button("Accept suggestions and impute", type="primary", icon=":material/fast_forward:"):
            if any(session.layout().columns[name].question for name in session.layout().usable):
                st.toast("Answer the questions below first.", icon=":material/help:")
            else:
                session.start_imputing()
                navigation.switch("results")

with st.container():
    if refusal := notes.get("refusal"):
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.verdict("problem", literal(refusal))
            st.button("Dismiss", on_click=notes.update, kwargs={"refusal": None, "unread": None})
    if unread := notes.get("unread"):
        with st.expander(f"Say how to read {code(unread.name)}"):
            reading.options(unread, None)

if study is None:
    opening.welcome()
    st.stop()

layout = session.layout()
found, read = columns.gaps_of(layout), notes.get("reading")
incomplete, rows = int((found.columns["missing"] > 0).sum()), len(study.table)
st.markdown(
    f"{code(study.name)} has **{counted(rows, 'row')}** and {counted(len(layout.columns), 'column')}, "
    f"**{incomplete or 'none'} with gaps**. {percent(found.complete_rows / rows)} of the rows are complete. "
    + columns.set_aside(layout)
    + (f" **Preview** has {counted(len(read.notes), 'note')} on how it was read." if read and read.notes else "")
)
asking = st.container()
with st.container(border=True):
    st.markdown("**Planned analysis**")
    analysis.planned(layout)

gaps, kinds, preview = st.tabs(["Gaps", "Columns", "Preview"], key="data view", on_change="rerun")
if gaps.open:
    with gaps:
        columns.gaps(layout)
if kinds.open:
    with kinds:
        columns.editor(layout)
if preview.open:
    with preview:
        reading.preview(study.table)

if study.name == examples.NHANES_PATH.name:
    st.caption(literal(examples.NHANES_CREDIT))
widgets.next_step("support")
with asking:  # last, as it may take a while on a large table
    questions.ask(study, layout)
