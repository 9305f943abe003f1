"""How much is missing, and in what patterns. Both charts list the variables in one order, at one height."""

from __future__ import annotations

import altair as alt
import pandas as pd

from mice_core.charts import style

_ROW = 21


def shares(columns: pd.DataFrame) -> alt.LayerChart:
    """`columns`: variable, missing, share; in the order to show."""
    room = min(1.0, float(columns["share"].max()) * 1.05)
    base = alt.Chart(columns[["variable", "missing", "share"]]).encode(
        x=alt.X(
            "share:Q",
            title="Share of rows with a gap",
            scale=alt.Scale(domain=[0, room * 1.12], nice=False),
            axis=alt.Axis(format="~%", orient="top", tickCount=4, grid=False),
        ),
        y=alt.Y("variable:N", sort=None, title=None, axis=alt.Axis(labelLimit=170, labelOverlap=False)),
        tooltip=[
            "variable:N",
            alt.Tooltip("missing:Q", title="gaps", format=","),
            alt.Tooltip("share:Q", format=".1%"),
        ],
    )
    counts = base.mark_text(align="left", dx=4, color=style.MUTED).encode(text=alt.Text("missing:Q", format=","))
    return (base.mark_bar(color=style.IMPUTED, height=_ROW - 7) + counts).properties(height=alt.Step(_ROW))


def patterns(cells: pd.DataFrame, order: list[str]) -> alt.Chart:
    """`cells`: pattern (from 1, the commonest), variable, is_missing, rows."""
    rows = cells.drop_duplicates("pattern")["rows"]
    shown = cells[cells["variable"].isin(order)]
    labels = f"format({rows.tolist()}[datum.value - 1], datum.value > 0 && {rows.max()} > 9999 ? '.3~s' : ',')"
    return (
        alt.Chart(shown.assign(source=shown["is_missing"].map({True: "Gap", False: "Observed"})))
        .mark_rect(cornerRadius=2)
        .encode(
            x=alt.X(
                "pattern:O",
                title="Rows with each of the commonest patterns of gaps",
                scale=alt.Scale(paddingInner=0.1),
                axis=alt.Axis(orient="top", labelAngle=0, labelExpr=labels, labelOverlap=False),
            ),
            y=alt.Y(
                "variable:N",
                title=None,
                scale=alt.Scale(domain=order, paddingInner=0.15, paddingOuter=0.075),
                axis=alt.Axis(labelLimit=170, labelOverlap=False),
            ),
            color=style.colours({"Gap": style.IMPUTED, "Observed": style.OBSERVED}, legend=False),
            opacity=alt.when("datum.is_missing").then(alt.value(1)).otherwise(alt.value(0.18)),
            tooltip=["variable:N", alt.Tooltip("source:N", title="cell"), alt.Tooltip("rows:Q", format=",")],
        )
        .properties(height=alt.Step(_ROW))
    )
