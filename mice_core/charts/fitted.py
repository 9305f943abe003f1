"""An analysis's predictions along one variable."""

from __future__ import annotations

import altair as alt
import pandas as pd

from mice_core.charts.style import IMPUTED, MUTED

# Every curve is a pooled estimate, so groups differ by shade and by dash, and leave the other hues their meanings.
_SHADES = [IMPUTED, "#a8674f", "#d9a520", "#e0603a", "#9c8a55", "#c98d78"]
_DASHES = [[1, 0], [7, 4], [2, 3], [10, 3, 2, 3], [4, 2], [12, 6]]
_SHAPES = ["circle", "square", "triangle", "diamond", "cross", "triangle-down"]


def fitted_chart(table: pd.DataFrame, along: str, by: str | None, quantity: str, is_ratio: bool) -> alt.LayerChart:
    """`table` has group, x, fitted, ci_low and ci_high. An x of text is drawn level by level."""
    groups = list(dict.fromkeys(table["group"]))
    legend = alt.Legend(title=by, orient="top", symbolOpacity=1, symbolSize=250, labelLimit=300) if by else None

    def by_group(looks: list[str] | list[list[int]]) -> dict[str, object]:
        return {"field": "group", "type": "nominal", "scale": {"domain": groups, "range": looks}, "legend": legend}

    scale = alt.Scale(type="log" if is_ratio else "linear", zero=False, nice=not is_ratio, padding=8)
    y = alt.Y("fitted:Q", title=quantity, scale=scale, axis=alt.Axis(tickCount=6))
    ends = {"y": alt.Y("ci_low:Q", title=quantity), "y2": "ci_high:Q"}
    tooltip = [alt.Tooltip(f"{name}:Q", format=".4~r") for name in ("fitted", "ci_low", "ci_high")]
    base, colour = alt.Chart(table), by_group(_SHADES)
    if table["x"].dtype.kind == "f":
        base = base.encode(x=alt.X("x:Q", title=along, scale=alt.Scale(zero=False, nice=False), axis={"tickCount": 8}))
        layers = [
            base.mark_area(opacity=0.2).encode(**ends, fill=colour | {"legend": None}),
            base.mark_line().encode(y=y, stroke=colour, strokeDash=by_group(_DASHES), tooltip=tooltip),
        ]
    else:
        offset = alt.XOffset("group:N", sort=groups, scale=alt.Scale(paddingOuter=len(groups)))
        base = base.encode(x=alt.X("x:N", title=along, sort=None, axis={"labelAngle": 0}), xOffset=offset)
        layers = [
            base.mark_rule(strokeWidth=2).encode(**ends, stroke=colour | {"legend": None}),
            base.mark_point(size=70, opacity=1, strokeWidth=0).encode(
                y=y, fill=colour, shape=by_group(_SHAPES), tooltip=tooltip
            ),
        ]
    if is_ratio:
        layers.append(alt.Chart(pd.DataFrame({"fitted": [1]})).mark_rule(color=MUTED, strokeDash=[4, 4]).encode(y=y))
    return alt.layer(*layers).properties(height=330)  # type: ignore[return-value]
