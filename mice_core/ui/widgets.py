"""What every page is made of."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import streamlit as st

from mice_core.charts import style
from mice_core.charts.vega import Spec
from mice_core.errors import InputError
from mice_core.findings import Finding, Remedy
from mice_core.ui import navigation, session
from mice_core.ui.text import code, literal
from mice_core.words import counted

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd

Decline = Callable[[Finding], None]
_LOOKS: dict[str, tuple[Any, Literal["red", "yellow", "gray", "green"], str]] = {
    "problem": (st.error, "red", ":material/error:"),
    "caution": (st.warning, "yellow", ":material/warning:"),
    "note": (st.info, "gray", ":material/info:"),
    "fine": (st.success, "green", ":material/check_circle:"),
}
_PICTURES: dict[Literal["svg", "png"], str] = {"svg": "image/svg+xml", "png": "image/png"}
MARKS = {"problem": "✖", "caution": "▲", "note": "•", "fine": "✓"}  # for tables and select boxes, which show no icons
MARK_COLUMN = st.column_config.TextColumn(" ", width=32, pinned=True)  # or it takes a share of spare width


def header(title: str, purpose: str) -> None:
    """A page's title, and one line on what it is for."""
    st.title(title, anchor=False)
    st.caption(purpose)


def next_step(name: str, label: str | None = None) -> None:
    """The link at the foot of a page; `name` is a key of `navigation.PAGES`."""
    st.space("small")
    label = label or f"Next: {navigation.PAGES[name].title}"
    st.page_link(navigation.page(name), label=f"**{label}**", icon=":material/arrow_forward:")


def verdict(severity: str, markdown: str) -> None:
    """One sentence that comes before its evidence. `severity` is a finding's, or "fine"."""
    alert, _, icon = _LOOKS[severity]
    alert(markdown, icon=icon)


def badge(severity: str, label: str | None = None) -> str:
    """Markdown for a severity, or for "fine"."""
    _, colour, icon = _LOOKS[severity]
    return f":{colour}-badge[{icon} {label or severity.capitalize()}]"


def chart(drawn: alt.TopLevelMixin | Spec, name: str, downloads: bool = True, **options: Any) -> None:
    """Show a chart, or its cached `style.spec`. `name` is unique on the page, and names the downloaded file."""
    spec = style.spec(drawn)
    options.setdefault("alt", None if "description" in spec else name.capitalize())
    st.vega_lite_chart(spec={key: _own(key, value) for key, value in spec.items()}, **options)
    if downloads:
        pictures({name: spec}, name)


def pictures(specs: Mapping[str, Spec], key: str) -> None:
    """One menu that saves any of these charts, under its name. It is filled only when open, as buttons are slow."""
    label = "Save" if len(specs) == 1 else "Save a chart"
    menu = st.popover(label, icon=":material/download:", type="tertiary", key=f"pictures {key}", on_change="rerun")
    for name, spec in specs.items() if menu.open else ():
        row = menu.container(horizontal=True, wrap=False, vertical_alignment="center")
        if len(specs) > 1:
            row.text(name, width=260)
        for kind, mime in _PICTURES.items():
            drawing, file = partial(style.picture, spec, kind), re.sub(r"[^\w -]+", "", name)
            row.download_button(
                kind.upper(), drawing, f"{file}.{kind}", mime, key=f"{kind} of {name}", on_click="ignore"
            )


def _own(key: str, value: Any) -> Any:
    """Streamlit edits the specification that it is given, but not the rows of its data."""
    return dict(value) if key == "datasets" else deepcopy(value)


def finding(found: Finding, key: str, impute: bool = False, decline: Decline | None = None) -> None:
    """A finding with its remedy. With `impute`, the remedy's button also starts a new run. A question has a No too."""
    with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            about = code(found.variable) if found.variable and found.variable not in found.message else ""
            st.markdown(f"{badge(found.severity)} {about} {literal(found.message)}")
            if found.remedy.text:
                st.caption(literal(found.remedy.text))
        if found.remedy.changes or found.remedy.settings:
            label = "Apply and impute" if impute else "Apply"
            st.button(label, key=f"remedy {key}", on_click=guarded(_apply), args=(found.remedy, impute))
        if decline:
            st.button("No", key=f"no {key}", on_click=guarded(decline), args=(found,))


def findings(
    found: Sequence[Finding], key: str, most: int = 3, impute: bool = False, decline: Decline | None = None
) -> None:
    """The first few findings, with the rest folded away."""
    for position, one in enumerate(found[:most]):
        finding(one, f"{key} {position}", impute, decline)
    if len(found) > most:
        rest = st.expander(counted(len(found) - most, "more finding"), key=f"more {key}", on_change="rerun")
        if rest.open:
            with rest:
                for position, one in enumerate(found[most:], most):
                    finding(one, f"{key} {position}", impute, decline)


def _apply(remedy: Remedy, impute: bool) -> None:
    session.apply(remedy)
    st.toast(f"Applied: {literal(remedy.text)}", icon=":material/check:")
    if impute:
        session.start_imputing()


def pick_variable(names: Sequence[str], label: str = "Variable") -> str:
    """One of `names`, of which there must be some. The choice follows the visitor from page to page."""
    focused = session.notes().get("variable", "")
    if focused not in names:
        focused = names[0]
    bound(st.selectbox, label, focused, focus, key="variable", options=names, format_func=labelled())
    return focused


def labelled() -> Callable[[str], str]:
    """For a select box: a column's name, followed by the label that its file gave it."""
    labels = session.require_table().table.attrs.get("labels", {})
    return lambda name: f"{name}: {labels[name]}" if labels.get(name, name) != name else name


def marked(frame: pd.DataFrame, *columns: str) -> Any:
    """A table whose cells in `columns` take the colour of the mark that they begin with."""
    colours = {MARKS[severity]: f"color: {colour}" for severity, colour in style.SEVERITY.items() if severity != "note"}
    return frame.style.map(lambda cell: colours.get(str(cell)[:1]), subset=list(columns))


def bound(widget: Callable[..., Any], label: str, value: Any, change: Callable[[Any], Any], /, **options: Any) -> None:
    """A widget that shows a value held elsewhere, such as in the plan, and calls `change` with each new one."""
    key = options.setdefault("key", label)
    st.session_state[key] = value
    widget(label, on_change=guarded(lambda: change(st.session_state[key])), **options)


def focus(name: str) -> None:
    """Choose the variable that `pick_variable` shows next."""
    session.notes()["variable"] = name


def refuse(error: InputError) -> None:
    verdict("problem", literal(error))


@contextmanager
def refusals() -> Iterator[None]:
    """Show an `InputError` raised inside as a message, and go on with the page."""
    try:
        yield
    except InputError as error:
        refuse(error)


def guarded(callback: Callable[..., Any]) -> Callable[..., None]:
    """A widget's callback whose `InputError` is shown as a message."""

    def call(*args: Any, **kwargs: Any) -> None:
        try:
            callback(*args, **kwargs)
        except InputError as error:
            st.toast(literal(error), icon=":material/error:", duration="long")

    return call
