"""The Data page's view of the columns: their gaps, kinds, levels and use."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
import streamlit as st

from mice_core.advice import reopened
from mice_core.charts import missingness as charts
from mice_core.charts import style
from mice_core.columns import Column
from mice_core.errors import InputError
from mice_core.joint import Layout
from mice_core.noticing import Missingness, missingness
from mice_core.plan import Kind, Level
from mice_core.ui import session, widgets
from mice_core.ui.text import code, literal
from mice_core.words import counted

_MOST_DRAWN = 30
_KINDS = {
    "continuous": "Continuous: a measurement",
    "count": "Count: 0, 1, 2 and so on",
    "binary": "Binary: two levels",
    "ordinal": "Ordinal: levels in order",
    "nominal": "Nominal: levels in no order",
}
# Answers and models that were chosen for one kind do not carry over to another.
_OF_THE_KIND = ("model", "point_masses", "positive_part", "varying_spread")
_OF_NUMBERS = ("lower", "upper", "detection_limit", "top_code")


def gaps_of(layout: Layout) -> Missingness:
    """Codes for missing count as gaps. Censored cells, cells that do not apply and columns set aside do not."""

    def compute() -> Missingness:
        masks = {
            name: layout.gaps(name) & ~column.is_censored & (name in layout.usable)
            for name, column in layout.columns.items()
        }
        marked = {name: np.where(mask, np.float32("nan"), np.float32(0)) for name, mask in masks.items()}
        return missingness(pd.DataFrame(marked), most=12)

    return session.cached("gaps", compute, layout)


def gaps(layout: Layout) -> None:
    found = gaps_of(layout)
    incomplete = found.columns[found.columns["missing"] > 0].sort_values("missing", ascending=False, kind="stable")
    if incomplete.empty:
        widgets.verdict("fine", "The columns in use have no gaps.")
        return
    shown = incomplete.head(_MOST_DRAWN)
    specs = session.cached(
        "gap charts",
        lambda: (style.spec(charts.shares(shown)), style.spec(charts.patterns(found.cells, list(shown["variable"])))),
        found,
    )
    covered, patterns = found.patterns["share"].sum(), counted(found.distinct_patterns, "pattern")
    is_scattered = covered < 0.1  # then the commonest patterns say nothing
    for area, spec, name in zip(st.columns(1 if is_scattered else [2, 3], gap="medium"), specs, ("gaps", "patterns")):
        with area:
            widgets.chart(spec, name)
    st.caption(
        (
            f"The gaps are scattered over {patterns}, none of them common."
            if is_scattered
            else f"Gaps are orange. They form {patterns}, and those shown cover {covered:.0%} of the rows."
        )
        + (f" Only the {len(shown)} variables with most gaps are drawn." if len(incomplete) > len(shown) else "")
    )


def editor(layout: Layout) -> None:
    names = list(layout.columns)
    overview, detail = st.columns([7, 3], gap="medium")
    with detail:
        name = widgets.pick_variable(names, "Column")
        _edit(layout, layout.columns[name])

    def chosen() -> None:
        for row, _ in st.session_state["columns"].selection.cells:
            widgets.focus(names[row])

    overview.dataframe(
        session.cached("columns", lambda: _overview(layout), layout),
        hide_index=True,
        height=min(430, 36 + 33 * len(names)),
        row_height=33,
        key="columns",
        on_select=chosen,
        selection_mode="single-cell",
        column_config={
            "Column": st.column_config.TextColumn(width=170),
            "Kind": st.column_config.TextColumn(width=85),
            "Use": st.column_config.TextColumn(width=80),
            "Gaps": st.column_config.NumberColumn(format="localized", width=55),
            "Values": st.column_config.TextColumn(width=240),
        },
        placeholder="",
        alt="Each column's kind, use and gaps",
    )
    widgets.bound(
        st.multiselect,
        "Columns that you set aside",
        ignored := _ignored(layout),
        _set_aside,
        options=[name for name in names if name in layout.usable or name in ignored],
        placeholder="None. Pick several, or type part of a name and select all matches",
    )


def _overview(layout: Layout) -> pd.DataFrame:
    columns = layout.columns.values()
    return pd.DataFrame(
        {
            "Column": list(layout.columns),
            "Kind": [column.kind if column.name in layout.usable else "" for column in columns],
            "Use": [_use(layout, column) for column in columns],
            "Gaps": gaps_of(layout).columns["missing"].where([name in layout.usable for name in layout.columns]),
            "Values": [
                _values(column) if column.name in layout.usable else column.set_aside or "the cluster"
                for column in columns
            ],
        }
    )


def _use(layout: Layout, column: Column) -> str:
    if column.name not in layout.usable:
        return "set aside"
    place = "groups" if column.name == layout.plan.by else layout.place(column.name)
    return place if place in ("outcome", "covariate", "derived", "groups") else "auxiliary"


def _values(column: Column) -> str:
    if column.levels:
        return (" < " if column.kind == "ordinal" else ", ").join(map(str, column.levels[:12]))
    observed = column.observed
    return f"{observed.min():.6g} to {observed.max():.6g}" if observed.size else ""


def _edit(layout: Layout, column: Column) -> None:
    name, variable = column.name, layout.plan.variable(column.name)
    decide = partial(_decide, name)
    widgets.bound(
        st.toggle,
        "Use this column",
        name in layout.usable,
        lambda is_used: _set_use(column, is_used),
        help="A column that is set aside is carried through unchanged. It is not imputed and predicts nothing.",
    )
    if variable.role == "ignore":
        return
    kind = None if column.set_aside else column.kind
    widgets.bound(
        st.selectbox, "Kind", kind, partial(_set_kind, column), options=get_args(Kind), format_func=_KINDS.get
    )
    if column.levels and not column.set_aside:
        _order_levels(column, decide)
    codes = [str(entry) for entry in variable.missing_codes or ()]
    widgets.bound(
        st.multiselect,
        "Codes for missing",
        codes,
        lambda entries: _set_codes(column, entries),
        options=list(dict.fromkeys([*codes, *map(str, column.levels)])),
        accept_new_options=True,
        placeholder="Type one, such as -99",
    )


def _order_levels(column: Column, decide: Callable[..., None]) -> None:
    def reorder(first: list[Level]) -> None:
        decide(kind=column.kind, levels=[*first, *(level for level in column.levels if level not in first)])

    st.caption(f"Levels: {literal(_values(column))}")
    with st.form(f"levels of {column.name} {column.levels}", border=False):
        st.multiselect(
            "Put levels in order, first to last",
            column.levels,
            key=(key := f"order of {column.name} {column.levels}"),
            format_func=str,
            placeholder="Pick them one by one",
            help="The first level is the reference in an analysis. Those that you leave out follow in their order.",
        )
        st.form_submit_button("Set the order", on_click=widgets.guarded(lambda: reorder(st.session_state[key])))


def _decide(name: str, /, **changes: Any) -> None:
    """What a column is bears on every model, so all suggestions are made afresh."""
    session.update(plan=reopened(session.require_table().plan.decided(name, **changes)))


def _set_kind(column: Column, kind: Kind) -> None:
    dropped = ("levels",) if kind in ("continuous", "count") else _OF_NUMBERS
    _decide(column.name, kind=kind, **dict.fromkeys([*_OF_THE_KIND, *dropped]))


def _set_aside(names: list[str]) -> None:
    """These and no others are set aside by the user's choice."""
    layout = session.layout()
    if needed := [name for name in names if layout.analysis and name in layout.analysis.names]:
        raise InputError(f"The analysis uses '{needed[0]}'. Take it out of the formula first.")
    plan = layout.plan
    for name in {*names} ^ {*_ignored(layout)}:
        plan = plan.decided(name, role="ignore" if name in names else None)
    session.update(plan=reopened(plan))


def _ignored(layout: Layout) -> list[str]:
    return [name for name in layout.columns if layout.plan.variable(name).role == "ignore"]


def _set_use(column: Column, is_used: bool) -> None:
    ignored = _ignored(session.layout())
    if not is_used or column.name in ignored:
        _set_aside([name for name in ignored if name != column.name] if is_used else [*ignored, column.name])
    elif column.set_aside in ("empty", "constant", None):
        raise InputError(f"'{column.name}' is {column.set_aside or 'the cluster'}, so no model can use it.")
    else:
        _decide(column.name, kind=column.kind)


def _set_codes(column: Column, entries: list[str]) -> None:
    stated = session.require_table().plan.variable(column.name)
    known = {str(entry): entry for entry in (*column.levels, *(stated.missing_codes or ()))}
    codes = [known.get(entry, _number_or_text(entry)) for entry in entries]
    levels = stated.levels and [level for level in stated.levels if level not in codes]
    restored = [code for code in stated.missing_codes or () if code not in codes]
    _decide(column.name, missing_codes=codes, levels=levels and [*levels, *restored])


def _number_or_text(entry: str) -> Level:
    number = pd.to_numeric(entry, errors="coerce")
    return np.asarray(number).item() if np.isfinite(number) else entry


def set_aside(layout: Layout) -> str:
    """Markdown that names the columns which are carried through unchanged."""
    aside = [column for column in layout.columns.values() if column.set_aside and column.name not in layout.usable]
    told = ", ".join(f"{code(column.name)} ({column.set_aside})" for column in aside[:5])
    more = f" and {len(aside) - 5} more" if aside[5:] else ""
    return f"Set aside, unchanged: {told}{more}." if aside else ""
