"""Every answer about one variable's support, with what it would contradict shown before it is saved."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import streamlit as st

from mice_core.errors import InputError
from mice_core.joint import Layout
from mice_core.plan import Level
from mice_core.shape import masses_of
from mice_core.words import written

_NONE, _ZERO, _NUMBER, _COLUMN = "No bound", "Zero", "A number", "Another column"


def edits(layout: Layout, name: str) -> dict[str, Any]:
    """Draw the questions, and return the keys of the plan whose answers differ from the present ones."""
    column, variable = layout.columns[name], layout.plan.variable(name)
    key = f"{name} {variable!r}"  # so that the fields start afresh once the plan has changed
    now: dict[str, Any] = variable.model_dump() | {"missing_codes": variable.missing_codes or ()}
    now |= {"derived": variable.derived or "", "only_if": variable.only_if or ""}
    given: dict[str, Any] = {}
    if not column.levels:
        now |= {
            "lower": -math.inf if variable.lower is None else variable.lower,
            "upper": math.inf if variable.upper is None else variable.upper,
            "point_masses": masses_of(layout, name) if variable.point_masses is None else variable.point_masses,
        }
        left, right = st.columns(2)
        with left:
            given["lower"] = _bound(layout, name, "Lowest possible value", now["lower"], -1, key)
        with right:
            given["upper"] = _bound(layout, name, "Highest possible value", now["upper"], 1, key)
        left, right = st.columns(2)
        given["detection_limit"] = _number(
            left,
            "Detection limit",
            variable.detection_limit,
            key,
            "Values under it (or on it, if none are under) are known only to be that small, and are imputed below it.",
        )
        given["top_code"] = _number(
            right, "Top code", variable.top_code, key, "Values from here up mean 'this or more', and are imputed so."
        )
    left, right = st.columns(2) if not column.levels else (st.container(), st.container())
    if not column.levels:
        masses = _values(
            left,
            "Real zeros and other point masses",
            now["point_masses"],
            [*masses_of(layout, name), *[0.0] * bool((column.observed == 0).any())],
            key,
            "Exact values that many rows truly have, such as no cost at all. Each gets a chance of its own.",
        )
    given["missing_codes"] = _values(
        right, "Codes for missing", now["missing_codes"], column.levels, key, "They become gaps, and are imputed."
    )
    left, right = st.columns([2, 1])
    given["only_if"] = left.text_input(
        "Asked only if",
        now["only_if"],
        key=f"only_if {key}",
        placeholder="Always. Or, say: smoker == 'Yes'",
        help="A skip pattern. In other rows it does not apply, and is not imputed.",
    ).strip()
    given["otherwise"] = _number(right, "Elsewhere it is", variable.otherwise, key, placeholder="Left empty")
    if not column.levels:
        given["derived"] = st.text_input(
            "Computed from other columns",
            now["derived"],
            key=f"derived {key}",
            placeholder="Measured. Or, say: weight / height**2",
            help="Its sources are imputed, and it follows from them in every row.",
        ).strip()
        given["point_masses"] = _as_masses(layout, name, masses, now["point_masses"])
    return {key: value for key, value in given.items() if value != now[key]}


def _bound(layout: Layout, name: str, label: str, now: float | str, side: int, key: str) -> float | str:
    options = [_NONE, *[_ZERO] * (side < 0), _NUMBER, _COLUMN]
    kind = (
        _COLUMN if isinstance(now, str) else _NONE if math.isinf(now) else _ZERO if now == 0 and side < 0 else _NUMBER
    )
    words = {_NONE: "None: can be negative", _ZERO: "Zero: never negative"} if side < 0 else {}
    kind = st.selectbox(label, options, options.index(kind), lambda o: words.get(o, o), key=f"bound {side} {key}")
    which = "Lower bound" if side < 0 else "Upper bound"
    given: float | str | None = 0.0 if kind == _ZERO else side * math.inf
    if kind == _NUMBER:
        stated = None if isinstance(now, str) or math.isinf(now) else now
        given = _number(st, which, stated, key, placeholder=which, label_visibility="collapsed")
    elif kind == _COLUMN:
        others = [other for other in layout.usable if other != name and not layout.columns[other].levels]
        others = list(dict.fromkeys([*[now] * isinstance(now, str), *others]))  # type: ignore[list-item]
        first = 0 if isinstance(now, str) else None
        given = st.selectbox(f"{which} column", others, first, key=f"column {side} {key}", label_visibility="collapsed")
    return now if given is None else given


def _number(area: Any, label: str, now: float | None, key: str, help: str | None = None, **looks: Any) -> float | None:
    looks = {"placeholder": "None"} | looks
    st.session_state.setdefault(f"{label} {key}", now)  # only a field whose default is None can be emptied again
    return area.number_input(label, value=None, step=1.0, format="%.12g", key=f"{label} {key}", help=help, **looks)


def _values(
    area: Any, label: str, now: Iterable[Level], offered: Iterable[Level], key: str, help: str
) -> tuple[Level, ...]:
    known = {_text(value): value for value in (*offered, *now)}
    picked = area.multiselect(
        label,
        list(known),
        list(map(_text, now)),
        key=f"{label} {key}",
        help=help,
        placeholder="None. Type a value",
        accept_new_options=True,
    )
    return tuple(known[text] if text in known else _typed(text) for text in picked)


def _text(value: Level) -> str:
    return written(value) if isinstance(value, float) else str(value)


def _typed(text: str) -> Level:
    try:
        number = float(text)
    except ValueError:
        return text.strip()
    return text.strip() if not math.isfinite(number) else int(number) if number.is_integer() else number


def _as_masses(layout: Layout, name: str, masses: tuple[Level, ...], now: tuple[float, ...]) -> tuple[float, ...]:
    for mass in masses:
        if mass not in now and (isinstance(mass, str) or not (layout.columns[name].observed == mass).any()):
            raise InputError(f"No observed value of '{name}' is exactly {mass}, so that cannot be a point mass.")
    return now if {*masses} == {*now} else tuple(sorted(map(float, masses)))
