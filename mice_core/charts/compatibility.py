"""Charts of the evidence on compatibility."""

from __future__ import annotations

import altair as alt
import pandas as pd

from mice_core.charts.style import IMPUTED, MODEL, MUTED, OBSERVED, SEVERITY, TRUTH, colours

_CURVES = {
    "Its own model": MODEL,
    "Likelihood (rescaled)": OBSERVED,
    "Drawn from": IMPUTED,
    "Plain normal regression": MUTED,
}
_MOST_DEPARTURES = 8


def departures(table: pd.DataFrame, unit: str, negligible: float, large: float) -> alt.TopLevelMixin:
    """`table` has term, size and chance, the largest first."""
    shown = table.head(_MOST_DEPARTURES)
    scale = alt.Scale(domain=[0, 1.25 * max(large, shown["size"].max())])
    x = alt.X("size:Q", title=f"Change in the prediction ({unit})", scale=scale, axis=alt.Axis(tickCount=5))
    y = alt.Y("term:N", sort=list(shown["term"]), title=None, axis=alt.Axis(labelLimit=260))
    tooltip = ["term:N", alt.Tooltip("size:Q", format=".3f"), alt.Tooltip("chance:Q", format=".3f", title="by chance")]
    limits = alt.Chart(pd.DataFrame({"size": [negligible, large], "text": ["negligible below", "large above"]}))
    return alt.layer(
        alt.Chart(shown).mark_bar(color=MODEL, size=14).encode(x, y, tooltip=tooltip),
        limits.mark_rule(color=SEVERITY["caution"], strokeDash=[4, 3]).encode(x),
        limits.mark_text(color=MUTED, dy=-8).encode(x, y=alt.value(0), text="text:N"),
    ).properties(height=alt.Step(26))


def _curve_colours(*tables: pd.DataFrame) -> alt.Color:
    present = {curve for table in tables for curve in table["curve"]}
    return colours({curve: colour for curve, colour in _CURVES.items() if curve in present}, "curve")


def record_curves(curves: pd.DataFrame, name: str) -> alt.TopLevelMixin:
    """`curves` has curve, value and height."""
    base = alt.Chart(curves).encode(
        x=alt.X("value:Q", title=name, scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(tickCount=8)),
        y=alt.Y("height:Q", title="Density", stack=None),
    )
    dashed = alt.when(alt.datum.curve == "Plain normal regression").then(alt.value([5, 4])).otherwise(alt.value([1, 0]))
    return alt.layer(
        base.transform_filter(alt.datum.curve == "Drawn from").mark_area(color=f"{IMPUTED}33"),
        base.mark_line(strokeWidth=2).encode(color=_curve_colours(curves), strokeDash=dashed),
    ).properties(height=300)


def record_masses(masses: pd.DataFrame, name: str) -> alt.Chart:
    """`masses` has curve, value (as text, in order) and height."""
    order = list(dict.fromkeys(masses["value"]))
    return (
        alt.Chart(masses, height=300)
        .mark_bar()
        .encode(
            x=alt.X("value:N", title=name, sort=order, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
            xOffset=alt.XOffset("curve:N", sort=list(_CURVES)),
            y=alt.Y("height:Q", title="Probability"),
            color=_curve_colours(masses),
            tooltip=["curve:N", "value:N", alt.Tooltip("height:Q", format=".3f")],
        )
    )


def approaches(estimates: pd.DataFrame, term: str) -> alt.TopLevelMixin:
    """`estimates` has approach, term, estimate, ci_low, ci_high and width."""
    shown = estimates[estimates["term"] == term]
    order = list(shown["approach"])
    base = alt.Chart(shown).encode(
        y=alt.Y("approach:N", sort=order, title=None, axis=alt.Axis(labelLimit=200)),
        color=colours(dict(zip(order, (MODEL, IMPUTED, TRUTH))), "approach", legend=False),
        tooltip=["approach:N", *(alt.Tooltip(f"{field}:Q", format=".4~g") for field in ("estimate", "width"))],
    )
    scale, title = alt.Scale(zero=False, padding=20), f"Coefficient of {term}, with its 95% interval"
    return alt.layer(
        base.mark_rule(strokeWidth=2.5).encode(x=alt.X("ci_low:Q", title=title, scale=scale), x2="ci_high:Q"),
        base.mark_point(filled=True, size=110, opacity=1).encode(x="estimate:Q"),
    ).properties(height=alt.Step(38))
