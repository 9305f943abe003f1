"""Estimates with their intervals."""

from __future__ import annotations

import altair as alt
import numpy as np
import pandas as pd

from mice_core.charts import style

POOLED, COMPLETE = "Imputed and pooled", "Complete cases"


def forest(pooled: pd.DataFrame, complete: pd.DataFrame | None, title: str, width: int = 680) -> alt.FacetChart:
    """Tables by term, as `pool` and `complete_cases` give them. Ratios, if there are any, go on a log scale.

    Each term has an axis of its own, since terms have different units.
    """
    has_ratios = "ratio" in pooled
    columns = ["ratio", "ratio_low", "ratio_high"] if has_ratios else ["estimate", "ci_low", "ci_high"]
    tables = {POOLED: pooled} | ({} if complete is None else {COMPLETE: complete.reindex(pooled.index)})
    frame = pd.concat({name: table[columns] for name, table in tables.items()}, names=["source", "term"])
    frame = frame.set_axis(["value", "low", "high"], axis=1)
    is_drawable = np.isfinite(frame).all(axis=1) & ((frame["low"] > 0) | (not has_ratios))
    frame = frame[is_drawable].reset_index().assign(null=float(has_ratios))
    # Each axis reaches as far on either side of no effect, so that the dashed lines form one.
    mirrored = (lambda end: 1 / end) if has_ratios else (lambda end: -end)
    frame = frame.assign(mirror_low=mirrored(frame["low"]), mirror_high=mirrored(frame["high"]))

    scale = alt.Scale(type="log" if has_ratios else "linear", nice=False, zero=False, padding=14)
    axis = alt.Axis(
        title=None, tickCount=7, grid=False, domain=True, ticks=True, format=",.6~g", labelPadding=2, labelOverlap=True
    )
    meanings = {name: {POOLED: style.IMPUTED, COMPLETE: style.OBSERVED}[name] for name in tables}
    marks = alt.Chart().encode(
        y=alt.Y("source:N", axis=None, scale=alt.Scale(domain=list(tables))),
        color=style.colours(meanings),
        tooltip=["term:N", "source:N", *(alt.Tooltip(f"{name}:Q", format=".4~g") for name in ("value", "low", "high"))],
    )
    layers = alt.layer(
        alt.Chart().mark_rule(color=style.MUTED, strokeDash=[3, 3]).encode(x=alt.X("null:Q", scale=scale, axis=axis)),
        alt.Chart().mark_rule(opacity=0).encode(x="mirror_low:Q", x2="mirror_high:Q"),
        marks.mark_rule(strokeWidth=2.5).encode(x="low:Q", x2="high:Q"),
        marks.mark_point(filled=True, size=70, opacity=1).encode(x="value:Q"),
        data=frame,
    )
    header = alt.Header(labelAngle=0, labelAlign="left", labelLimit=220, labelFontSize=13, labelColor=style.MUTED)
    return (
        layers.properties(width=width, height=15 * len(tables))
        .facet(row=alt.Row("term:N", sort=list(pooled.index), title=None, header=header), spacing=14)
        .resolve_scale(x="independent")
        .properties(title=alt.Title(title, fontSize=13, fontWeight="normal", orient="bottom", anchor="middle"))
    )


def intervals(frame: pd.DataFrame, title: str, are_shares: bool) -> alt.LayerChart:
    """`frame`: label, estimate, ci_low, ci_high; all in one unit."""
    axis = alt.Axis(format="~%", tickCount=8) if are_shares else alt.Axis(tickCount=8)
    base = alt.Chart(frame[["label", "estimate", "ci_low", "ci_high"]]).encode(
        y=alt.Y("label:N", sort=None, title=None, axis=alt.Axis(labelLimit=260, labelOverlap=False))
    )
    bars = base.mark_rule(color=style.IMPUTED, strokeWidth=2.5).encode(
        x=alt.X("ci_low:Q", title=title, scale=alt.Scale(zero=are_shares), axis=axis), x2="ci_high:Q"
    )
    points = base.mark_point(color=style.IMPUTED, filled=True, size=70, opacity=1).encode(x="estimate:Q")
    return (bars + points).properties(height=alt.Step(28))
