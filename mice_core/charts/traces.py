"""Whether chains have settled, to the eye: a level band in which the lines mingle."""

from __future__ import annotations

import altair as alt
import pandas as pd

from mice_core.charts import style

_MOST_LINES = 20


def traces(frame: pd.DataFrame, title: str, height: int = 230) -> alt.LayerChart:
    """`frame`: chain (from 1), iteration, value; of one quantity."""
    lines = frame.loc[frame["chain"] <= _MOST_LINES, ["chain", "iteration", "value"]]
    average = frame.groupby("iteration", as_index=False)["value"].mean()
    place = {
        "x": alt.X(
            "iteration:Q", title="Iteration", scale=alt.Scale(nice=False, zero=False), axis=alt.Axis(tickMinStep=1)
        ),
        "y": alt.Y("value:Q", title=None, scale=alt.Scale(zero=False)),
    }
    each = alt.Chart(lines).mark_line(color=style.IMPUTED, strokeWidth=1, opacity=0.45)
    mean = alt.Chart(average).mark_line(color=style.IMPUTED, strokeWidth=3, point=len(average) == 1)
    layers = each.encode(detail="chain:N", **place) + mean.encode(**place)
    return layers.properties(height=height, title=alt.Title(title, fontSize=14, offset=6))
