"""Pictures of the joint model: its stages, and which model uses which variable."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from mice_core.charts.style import IMPUTED, MODEL, MUTED, OBSERVED, colours

_TITLES = {
    "covariates_only": "Auxiliaries for the covariates only",
    "covariate": "Covariates",
    "before_outcome": "Auxiliaries before the outcome",
    "auxiliary": "Auxiliaries",
    "outcome": "Outcome",
    "after_outcome": "After the outcome",
}
# Across, in hundredths of the width; down, in pixels.
_LEFT, _MIDDLE, _RIGHT = (0.2, 56), (62, 78), (84, 99.8)
_WIDTH = 900  # the least at which a name fits its chip
_LINE, _HEAD, _GAP, _CHARACTERS = 24, 28, 34, 16


class _Box(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


def joint_picture(variables: pd.DataFrame, is_staged: bool = True) -> alt.TopLevelMixin:
    """`variables` has variable, place, gaps and model. Separate conditionals are not staged: arrows go both ways."""
    groups = {place: group for place in _TITLES if len(group := variables[variables["place"] == place])}
    boxes: dict[str, _Box] = {}
    names, top = [], 1.0
    for place, group in groups.items():
        span = {"outcome": _MIDDLE, "after_outcome": _RIGHT}.get(place, _LEFT)
        across = 4 if span is _LEFT else 1
        start = top if span is _LEFT else boxes["covariate"].top if "covariate" in boxes else 1.0
        boxes[place] = _Box(span[0], span[1], start, start + _HEAD + _LINE * math.ceil(len(group) / across) + 4)
        top = boxes[place].bottom + _GAP if span is _LEFT else top
        width = (span[1] - span[0] - 1) / across
        for i, row in enumerate(group.to_dict("records")):
            left, upper, text = span[0] + 0.7 + i % across * width, start + _HEAD + i // across * _LINE, row["variable"]
            short = text if len(text) <= _CHARACTERS else f"{text[: _CHARACTERS - 6]}…{text[-5:]}"
            chip = {"x": left, "x2": left + width - 0.5, "y": upper, "y2": upper + _LINE - 4}
            state = "Has gaps" if row["gaps"] else "Complete"
            names.append(row | chip | {"text": short, "state": state})
    height = max(box.bottom for box in boxes.values()) + 2
    x = alt.X("x:Q", scale=alt.Scale(domain=[0, 100], nice=False), axis=None)
    y = alt.Y("y:Q", scale=alt.Scale(domain=[0, height], reverse=True, nice=False), axis=None)
    extent: dict[str, Any] = {"x": x, "y": y, "x2": "x2:Q", "y2": "y2:Q"}

    frames = pd.DataFrame([(*box, _TITLES[p]) for p, box in boxes.items()], columns=["x", "x2", "y", "y2", "text"])
    lines, heads = _arrows(boxes, is_staged)
    chips, colour = pd.DataFrame(names), colours({"Complete": OBSERVED, "Has gaps": IMPUTED}, "state")
    fitted = alt.AutoSizeParams(type="fit-x", contains="padding")
    tooltip = ["variable:N", alt.Tooltip("gaps:Q", format=","), "model:N"]
    return alt.layer(
        alt.Chart(frames).mark_rect(filled=False, stroke=MUTED, strokeWidth=1, cornerRadius=6).encode(**extent),
        alt.Chart(frames).mark_text(align="left", dx=8, dy=15, color=MUTED, fontSize=12).encode(x, y, text="text:N"),
        alt.Chart(chips).mark_rect(cornerRadius=4).encode(color=colour, tooltip=tooltip, **extent),
        alt.Chart(chips)
        .mark_text(
            align="left", dx=6, dy=10, baseline="middle", color="black", fontSize=12, limit={"expr": "width / 8.4"}
        )
        .encode(x, y, text="text:N", tooltip=tooltip),
        alt.Chart(lines).mark_rule(color=MUTED, strokeWidth=1.5).encode(**extent),
        alt.Chart(heads)
        .mark_point(shape="triangle", filled=True, color=MUTED, size=90, opacity=1)
        .encode(x, y, angle=alt.Angle("angle:Q", scale=None)),
    ).properties(width=_WIDTH, height=height, autosize=fitted, view={"stroke": "transparent"})


def _arrows(boxes: dict[str, _Box], is_staged: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    lines: list[tuple[float, ...]] = []
    heads: list[tuple[float, ...]] = []
    mutual = [box for box in boxes.values() if box.left == _LEFT[0]]
    for upper, lower in zip(mutual, mutual[1:]):
        centre = sum(_LEFT) / 2
        lines.append((centre, upper.bottom + 6, centre, lower.top - 6))
        heads += [(centre, upper.bottom + 7, 0), (centre, lower.top - 7, 180)]
    if outcome := boxes.get("outcome"):
        centre, level = sum(_MIDDLE) / 2, outcome.top + _HEAD
        if "covariate" in boxes:
            lines.append((_LEFT[1] + 0.5, level, outcome.left - 0.7, level))
            heads += [(outcome.left - 0.8, level, 90), *[(_LEFT[1] + 0.8, level, 270)] * (not is_staged)]
        if below := boxes.get("before_outcome") or boxes.get("auxiliary"):
            turn = max(min(below.middle, below.top + 2 * _HEAD), outcome.bottom + 16)
            lines += [(_LEFT[1] + 0.5, turn, centre, turn), (centre, turn, centre, outcome.bottom + 6)]
            heads += [(centre, outcome.bottom + 7, 0), *[(_LEFT[1] + 0.8, turn, 270)] * (not is_staged)]
        if after := boxes.get("after_outcome"):
            lines.append((outcome.right + 0.5, level, after.left - 0.7, level))
            heads.append((after.left - 0.8, level, 90))
    return pd.DataFrame(lines, columns=["x", "y", "x2", "y2"]), pd.DataFrame(heads, columns=["x", "y", "angle"])


def dependency_matrix(dependencies: pd.DataFrame, order: list[str]) -> alt.Chart:
    """`dependencies` has variable, predictor and how. `order` lists the variables."""
    rows = dependencies["variable"].nunique()
    size = 11 if len(order) <= 50 else 8
    labels: dict[str, Any] = {"labelFontSize": size, "labelLimit": 130, "labelOverlap": False, "ticks": False}
    kinds = {"As it is": f"{MODEL}66", "In a curve or interaction": MODEL, "By formula": MUTED}
    band = alt.Scale(paddingInner=0.12)
    return (
        alt.Chart(dependencies, height=alt.Step(size + 6 if rows <= 50 else size + 1))
        .mark_rect()
        .encode(
            x=alt.X(
                "predictor:N",
                sort=order,
                scale=band,
                title="uses",
                axis=alt.Axis(orient="top", labelAngle=-60, **labels),
            ),
            y=alt.Y("variable:N", sort=order, scale=band, title="The model of", axis=alt.Axis(**labels)),
            color=colours(kinds, "how"),
            tooltip=["variable:N", "predictor:N", "how:N"],
        )
    )
