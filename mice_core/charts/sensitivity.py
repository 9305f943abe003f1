"""An estimate and its interval against δ."""

from __future__ import annotations

import json

import altair as alt
import pandas as pd

from mice_core.charts.style import IMPUTED, MUTED, SEVERITY


def tipping_chart(
    curve: pd.DataFrame, tips: pd.DataFrame, x_title: str, y_title: str, null: float | None, is_ratio: bool = False
) -> alt.LayerChart:
    """`curve` has delta, tick (its label's lines), estimate, ci_low and ci_high; `tips` has delta and label."""
    deltas = curve["delta"].tolist()
    labels = f"{json.dumps(curve['tick'].tolist())}[indexof({json.dumps(deltas)}, datum.value)]"
    x = alt.X(
        "delta:Q",
        title=x_title,
        axis=alt.Axis(values=deltas, labelExpr=labels, labelOverlap="greedy", labelFlush=False, grid=False),
        scale=alt.Scale(nice=False, padding=24),
    )
    scale = alt.Scale(type="log" if is_ratio else "linear", zero=False, nice=not is_ratio, padding=14)
    y = alt.Y("estimate:Q", title=y_title, scale=scale, axis=alt.Axis(tickCount=6))
    base = alt.Chart(curve.drop(columns="tick")).encode(x=x)
    tooltip = [alt.Tooltip(f"{name}:Q", format=".3~r") for name in ("delta", "estimate", "ci_low", "ci_high")]
    main = base.transform_filter("datum.delta == 0")
    layers = [
        base.mark_area(color=IMPUTED, opacity=0.18).encode(y=alt.Y("ci_low:Q", title=y_title), y2="ci_high:Q"),
        base.mark_line(color=IMPUTED).encode(y=y),
        base.mark_circle(color=IMPUTED, opacity=1, size=45).encode(y=y, tooltip=tooltip),
        main.mark_rule(color=IMPUTED, strokeWidth=2).encode(y="ci_low:Q", y2="ci_high:Q"),
    ]
    if null is not None:
        line = alt.Chart(pd.DataFrame({"estimate": [null]})).encode(y=y)
        layers += [
            line.mark_rule(color=MUTED, strokeDash=[4, 4]),
            line.mark_text(color=MUTED, align="left", x=4, dy=-7).encode(text=alt.value("No effect")),
        ]
    if len(tips):
        tip, colour = alt.Chart(tips).encode(x=x), SEVERITY["caution"]
        layers += [tip.mark_rule(color=colour), tip.mark_text(color=colour, y=-8).encode(text="label:N")]
    return alt.layer(*layers).properties(height=330)  # type: ignore[return-value]
