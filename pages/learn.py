"""The lessons: predict, move something, read what happened, and answer."""

import streamlit as st

from mice_core.lessons import LESSONS
from mice_core.ui import teaching, widgets


@st.fragment  # a move of a slider redraws this part alone
def bench(number: int) -> None:
    lesson = LESSONS[number]
    keys = {name: f"{name}{number}" for name in lesson.controls}
    left, right = st.columns([1, 3.6], gap="medium")
    with left, st.container(gap="xsmall"):
        values = {name: teaching.control(control, keys[name]) for name, control in lesson.controls.items()}
        starts = {keys[name]: control.start for name, control in lesson.controls.items()}
        with st.container(horizontal=True):
            st.button(
                "Reset", icon=":material/replay:", type="tertiary", on_click=st.session_state.update, args=(starts,)
            )
            teaching.link({"lesson": number} | {keys[name]: value for name, value in values.items()})
    outcome = lesson.outcome(**values)
    with right:
        for position, (column, chart) in enumerate(zip(st.columns(len(outcome.charts)), outcome.charts)):
            with column:
                widgets.chart(chart, f"lesson {number} {position}", downloads=False)
        for column, (name, figure) in zip(st.columns(len(outcome.figures)), outcome.figures.items()):
            column.metric(name, figure)
        st.markdown(outcome.working)


top = st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute")
heading = top.container(width="stretch")
number = top.segmented_control(
    "Lesson", list(LESSONS), default=1, required=True, label_visibility="collapsed", **teaching.in_link("lesson")
)
lesson = LESSONS[number]
heading.title(lesson.title, anchor=False)
st.markdown(lesson.setting)
teaching.prediction(lesson.prediction, f"prediction {number}")
bench(number)

explained, defined = st.columns([3, 2], gap="large")
with explained:
    st.header("What it shows", anchor=False)
    st.markdown(lesson.explanation)
with defined:
    st.header("Terms", anchor=False)
    teaching.terms(lesson.terms)

st.header("Questions", anchor=False)
for position, (column, exercise) in enumerate(zip(st.columns(len(lesson.exercises)), lesson.exercises)):
    with column:
        teaching.exercise(exercise, f"{number} {position}")

with st.container(horizontal=True, vertical_alignment="center"):
    if following := LESSONS.get(number + 1):
        st.button(f"Next: {following.title}", on_click=st.session_state.update, args=({"lesson": number + 1},))
    else:
        widgets.next_step("cases", "Next: try a case")
    with st.popover("All lessons", type="tertiary"):
        st.markdown("\n".join(f"{position}. {each.title}" for position, each in LESSONS.items()))
