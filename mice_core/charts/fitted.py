"""An analysis's predictions along one variable."""

from __future__ import annotations

import pandas as pd

from mice_core.charts.style import IMPUTED, MUTED
from mice_core.charts.vega import Spec, chart, field, layer, mark

# Every curve is a pooled estimate, so groups differ by shade and by dash, and leave the other hues their meanings.
_SHADES = [IMPUTED, "#96624d", "#d9a520", "#e0603a", "#8c8a55", "#c98d78"]
_DASHES = [[1, 0], [7, 4], [2, 3], [10, 3, 2, 3], [4, 2], [12, 6]]
_SHAPES = ["circle", "square", "triangle", "diamond", "cross", "triangle-down"]


def fitted_chart(table: pd.DataFrame, along: str, by: str | None, quantity: str, is_ratio: bool) -> Spec:
    """`table` has group, x, fitted, ci_low and ci_high. An x of text is drawn level by level."""
    groups, is_line = list(dict.fromkeys(table["group"])), table["x"].dtype.kind == "f"
    key: Spec = {"title": by, "orient": "top", "titleOrient": "left", "labelLimit": 300, "symbolOpacity": 1}
    key |= {"symbolType": "stroke", "symbolSize": 700, "symbolStrokeWidth": 2.5} if is_line else {}

    def by_group(looks: list[str] | list[list[int]], has_key: bool = True) -> Spec:
        return field("group:N", scale={"domain": groups, "range": looks}, legend=key if by and has_key else None)

    scale = {"type": "log" if is_ratio else "linear", "zero": False, "nice": not is_ratio, "padding": 8}
    y, low = (field(f"{name}:Q", title=quantity, scale=scale, axis={"tickCount": 6}) for name in ("fitted", "ci_low"))
    titles = {"fitted": quantity, "ci_low": "95% from", "ci_high": "to"}
    tips = [field(f"{name}:Q", title=title, format=".4~r") for name, title in titles.items()]
    if is_line:
        x = field("x:Q", title=along, scale={"zero": False, "nice": False}, axis={"tickCount": 8})
        band = layer(table, mark("area", opacity=0.2), x=x, y=low, y2="ci_high", fill=by_group(_SHADES, False))
        fit = layer(table, mark("line"), x=x, y=y, color=by_group(_SHADES), strokeDash=by_group(_DASHES), tooltip=tips)
    else:
        place = {
            "x": field("x:N", title=along, sort=None, axis={"labelAngle": 0}),
            "xOffset": field("group:N", sort=groups, scale={"paddingOuter": len(groups)}),
        }
        band = layer(table, mark("rule", strokeWidth=2), **place, y=low, y2="ci_high", stroke=by_group(_SHADES, False))
        point = mark("point", size=70, opacity=1, filled=True)
        fit = layer(table, point, **place, y=y, color=by_group(_SHADES), shape=by_group(_SHAPES), tooltip=tips)
    no_effect = layer(pd.DataFrame({"fitted": [1.0]}), mark("rule", color=MUTED, strokeDash=[4, 4]), y=y)
    legends = {"legend": dict.fromkeys(("color", "fill", "stroke", "shape", "strokeDash"), "independent")}
    return chart([band, fit, *[no_effect] * is_ratio], 360, resolve=legends)
