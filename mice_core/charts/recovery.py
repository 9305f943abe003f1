"""Hidden values against their imputations, and the estimates of several runs on one scale."""

from __future__ import annotations

import altair as alt
import pandas as pd

from mice_core.charts.style import IMPUTED, MUTED, colours


def recovery_chart(values: pd.DataFrame, name: str, are_shares: bool) -> alt.LayerChart:
    """`values`: label, imputation, true, imputed. Well-recovered values lie along the diagonal."""
    ends = [values[["true", "imputed"]].min().min(), values[["true", "imputed"]].max().max()]
    what = "Share of each level of" if are_shares else "Percentiles of"
    scale, axis = (
        alt.Scale(domain=ends, nice=False, padding=14),
        alt.Axis(format="~%" if are_shares else ",~r", tickCount=6),
    )
    x = alt.X("true:Q", title=f"{what} the hidden {name}", scale=scale, axis=axis)
    y = alt.Y("imputed:Q", title="The same of its imputations", scale=scale, axis=axis)
    pooled = values.groupby("label", as_index=False, sort=False)[["true", "imputed"]].mean()
    tips = [
        alt.Tooltip("label:N", title="At"),
        *(alt.Tooltip(f"{key}:Q", format=",.3~r") for key in ("true", "imputed")),
    ]
    each = alt.Chart(values[["true", "imputed", "imputation"]]).encode(x=x, y=y, detail="imputation:N")
    whole = alt.Chart(pooled).encode(x=x, y=y)
    layers = [
        alt.Chart(pd.DataFrame({"true": ends, "imputed": ends}))
        .mark_line(color=MUTED, strokeDash=[4, 4])
        .encode(x=x, y=y),
        each.mark_circle(color=IMPUTED, size=14)
        if are_shares
        else each.mark_line(color=IMPUTED, strokeWidth=0.7, opacity=0.4),
        whole.mark_circle(color=IMPUTED, size=55, opacity=1).encode(tooltip=tips),
    ]
    if are_shares:
        layers.append(whole.mark_text(color=MUTED, align="left", dx=8, dy=8).encode(text="label:N"))
    return alt.LayerChart(layer=layers, height=330)


def shift_chart(estimates: pd.DataFrame, meanings: dict[str, str]) -> alt.LayerChart:
    """`estimates` as `checks.runs.beside` gives them. `meanings` are the sources' colours, the reference first."""
    meanings = {source: colour for source, colour in meanings.items() if source in set(estimates["source"])}
    title = f"Distance from “{next(iter(meanings))}”, in its standard errors, with 95% intervals"
    fields = {"estimate": "Estimate", "ci_low": "From", "ci_high": "To", "std_error": "Standard error"}
    base = alt.Chart(estimates).encode(
        y=alt.Y("term:N", sort=None, title=None, axis=alt.Axis(labelLimit=240, labelOverlap=False)),
        yOffset=alt.YOffset("source:N", sort=list(meanings), scale=alt.Scale(paddingOuter=0.6)),
        color=colours(meanings),
        tooltip=["term:N", "source:N", *(alt.Tooltip(f"{k}:Q", title=t, format=".4~g") for k, t in fields.items())],
    )
    zero = alt.Chart(pd.DataFrame({"low": [0]})).mark_rule(color=MUTED, strokeDash=[4, 4]).encode(x="low:Q")
    bars = base.mark_rule(strokeWidth=2.5).encode(
        x=alt.X("low:Q", title=title, axis=alt.Axis(tickCount=7)), x2="high:Q"
    )
    points = base.mark_circle(size=70, opacity=1).encode(x="shift:Q")
    height = estimates["term"].nunique() * (12 * len(meanings) + 12) + 110
    return alt.LayerChart(layer=[bars, zero, points], height=height)
