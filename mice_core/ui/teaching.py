"""What the Learn, Cases and Lab pages share: questions, terms, and links that carry settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from mice_core.lessons.glossary import GLOSSARY
from mice_core.lessons.lesson import Slider, Switch
from mice_core.lessons.questions import Exercise, Mark, Pick, Question
from mice_core.ui import widgets


def in_link(key: str) -> dict[str, Any]:
    """Options that keep a widget's value in the page's address. Streamlit ignores a value that the widget lacks."""
    return {"key": key, "bind": "query-params"}


def link(settings: Mapping[str, Any]) -> None:
    with st.popover("Link", icon=":material/link:", type="tertiary"):
        st.caption("Whoever opens this link sees these settings, and the same numbers.")
        st.code(f"{st.context.url or ''}?{urlencode(settings, doseq=True)}", language=None, wrap_lines=True)


def control(shown: Slider | Switch, key: str) -> Any:
    if isinstance(shown, Switch):
        return st.selectbox(shown.label, shown.ends, filter_mode=None, **in_link(key))
    return st.slider(shown.label, shown.low, shown.high, shown.start, shown.step, format="%g", **in_link(key))


def terms(names: Iterable[str]) -> None:
    st.markdown("\n".join(f"- **{name}.** {GLOSSARY[name]}" for name in names))


@st.fragment
def prediction(question: Pick, key: str) -> None:
    """A guess is never called wrong outright: the learner is sent to the sliders to find out."""
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Predict.** {question.prompt}", width="content")
            guess = st.pills(
                question.prompt, question.options, key=key, label_visibility="collapsed", persist_state="session"
            )
        if guess:
            mark = question.mark(guess)
            st.markdown(f"{':green[**Good guess.**]' if mark.is_right else ':orange[**Test it.**]'} {mark.remark}")


@st.fragment
def exercise(posed: Exercise, key: str) -> None:
    variant = st.session_state.get(f"variant {key}", 0)
    question = posed.question(variant)
    with st.container(border=True):
        mark = _answered(question, f"answer {key} {variant}")
        if mark:
            opening = "Right." if mark.is_right else "Not yet."
            widgets.verdict("fine" if mark.is_right else "caution", f"**{opening}** {mark.remark}")
        with st.container(horizontal=True):
            if not (mark and mark.is_right):
                with st.popover("Worked solution", type="tertiary"):
                    st.markdown(f"**{question.right}.** " * isinstance(question, Pick) + question.solution)
            if posed.vary:
                again = {f"variant {key}": variant + 1}
                st.button(
                    "Fresh numbers",
                    key=f"fresh {key}",
                    icon=":material/casino:",
                    type="tertiary",
                    on_click=st.session_state.update,
                    args=(again,),
                )


def _answered(question: Question, key: str) -> Mark | None:
    st.markdown(question.prompt)
    options: dict[str, Any] = {"key": key, "label_visibility": "collapsed", "persist_state": "session"}
    if isinstance(question, Pick):
        picked = st.radio(question.prompt, question.options, index=None, **options)
        return None if picked is None else question.mark(picked)
    number = st.number_input(
        question.prompt, value=None, format="%g", step=0.01, placeholder="Your answer, then Enter", width=280, **options
    )
    return None if number is None else question.mark(number)
