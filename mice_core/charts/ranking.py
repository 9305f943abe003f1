"""How far each candidate model is behind the best, and how sure that is."""

from __future__ import annotations

import altair as alt
import pandas as pd

from mice_core.charts.style import MODEL, MUTED, SEVERITY, colours

STANDINGS = {"Simplest not clearly worse": MODEL, "About as good": MUTED, "Clearly worse": SEVERITY["caution"]}


def ranking(losses: pd.DataFrame) -> alt.LayerChart:
    """`losses`, best first: label, loss, low, high, standing (a key of STANDINGS), verdict."""
    # Hopeless candidates would squeeze the close ones against zero.
    is_wide = losses["high"].max() > 10
    scale = alt.Scale(type="symlog" if is_wide else "linear", padding=8, nice=False)
    axis = alt.Axis(values=[0, 1, 2, 5, 10, 20, 50, 100, 200, 500]) if is_wide else alt.Axis(tickCount=6)
    base = alt.Chart(losses).encode(
        y=alt.Y("label:N", title=None, sort=None, axis=alt.Axis(labelLimit=400, labelOverlap=False)),
        color=colours(STANDINGS, "standing"),
        tooltip=[alt.Tooltip("label:N", title="Model"), alt.Tooltip("verdict:N", title="Verdict")],
    )
    title = "Held-out log score behind the best, per 100 rows"
    return alt.LayerChart(
        layer=[
            alt.Chart(pd.DataFrame({"loss": [0]})).mark_rule(color=MUTED, strokeDash=[4, 3]).encode(x="loss:Q"),
            base.mark_rule(strokeWidth=2).encode(x=alt.X("low:Q", title=title, scale=scale, axis=axis), x2="high"),
            base.mark_circle(size=70, opacity=1).encode(x="loss:Q"),
        ],
        height=26 * len(losses) + 130,
    )
