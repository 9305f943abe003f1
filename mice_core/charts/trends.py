"""A summary of the observed and of each imputation's values along a predictor; and any check's evidence."""

from __future__ import annotations

from typing import Any

import altair as alt

from mice_core.charts.contrast import BAND, contrast_chart, meaning_colours


def trend_chart(trend: Any, statistic: str | None = None, height: int = 260, legend: bool = True) -> alt.LayerChart:
    """`trend` is a `checks.Trend`. Without a `statistic`, its first."""
    statistic = statistic or next(iter(trend.titles))
    points = trend.points[trend.points["statistic"] == statistic].drop(columns="statistic")
    is_whole, is_observed = points["imputation"] == 0, points["source"] == "Observed"
    form = ".0%" if trend.titles[statistic].startswith("Share") else ",~r"
    y = alt.Y(
        "value:Q", title=trend.titles[statistic], scale=alt.Scale(zero=False), axis=alt.Axis(format=form, tickCount=5)
    )
    shared: dict[str, Any] = {"y": y, "color": meaning_colours(legend)}
    tips = [alt.Tooltip("source:N", title="Values"), alt.Tooltip("label:N", title="Group")]
    tips.append(alt.Tooltip("value:Q", title="Value", format=",.3~r"))
    band = points[is_observed].dropna().assign(source=BAND, value=points["low"], lane="Observed")
    if trend.is_numeric:
        shared["x"] = alt.X(
            "x:Q", title=trend.along, scale=alt.Scale(zero=False, nice=False, padding=12), axis=alt.Axis(tickCount=6)
        )
        layers = [
            alt.Chart(band).mark_area(opacity=0.3).encode(y2="high:Q", **shared),
            alt.Chart(points[~is_whole])
            .mark_line(strokeWidth=0.7, opacity=0.4)
            .encode(detail="imputation:N", **shared),
            alt.Chart(points[is_whole]).mark_line(strokeWidth=2.2).encode(**shared),
        ]
    else:
        points = points.assign(lane=points["source"])
        order = list(points.sort_values("x")["label"].unique())
        shared["x"] = alt.X("label:N", title=trend.along, sort=order, axis=alt.Axis(labelAngle=-30 * (len(order) > 3)))
        shared["xOffset"] = alt.XOffset("lane:N", sort=["Observed", "Imputed"])
        layers = [
            alt.Chart(band).mark_rule(strokeWidth=14, opacity=0.35).encode(y2="high:Q", **shared),
            alt.Chart(points[~is_whole])
            .mark_point(shape="stroke", size=200, strokeWidth=1, opacity=0.5)
            .encode(**shared),
        ]
    dots = alt.Chart(points[is_whole]).mark_circle(size=45, opacity=1).encode(tooltip=tips, **shared)
    return alt.LayerChart(layer=[*layers, dots], height=height)


def backing_chart(shown: Any) -> alt.LayerChart:
    """For whatever `checks.backing` gives."""
    return trend_chart(shown) if hasattr(shown, "along") else contrast_chart(shown)
