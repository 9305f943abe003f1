"""A summary of the observed and of each imputation's values along a predictor; and any check's evidence."""

from __future__ import annotations

from typing import Any

from mice_core.charts.contrast import BAND, COLOUR, contrast_chart
from mice_core.charts.vega import Spec, chart, field, layer, mark

_TOOLTIP = [
    field("source:N", title="Values"),
    field("label:N", title="Group"),
    field("value:Q", title="Value", format=",.3~r"),
]


def trend_chart(trend: Any, statistic: str | None = None, is_small: bool = False) -> Spec:
    """`trend` is a `checks.Trend`. Without a `statistic`, its first."""
    statistic = statistic or next(iter(trend.titles))
    points, title = trend.points[trend.points["statistic"] == statistic], trend.titles[statistic]
    points = points.assign(lane=points["source"])
    is_whole = points["imputation"] == 0
    band = points.assign(source=BAND, value=points["low"])[points["source"] == "Observed"].dropna()
    axis = {"format": ".0%" if title.startswith("Share") else ",~r", "tickCount": 5}
    shared = {
        "y": field("value:Q", title=title, scale={"zero": False}, axis=axis),
        "color": COLOUR | {"legend": None} if is_small else COLOUR,
    }
    if trend.is_numeric:
        scale = {"zero": False, "nice": False, "padding": 12}
        shared["x"] = field("x:Q", title=trend.along, scale=scale, axis={"tickCount": 6})
        layers = [
            layer(band, mark("area", opacity=0.3), y2="high", **shared),
            layer(points[~is_whole], mark("line", strokeWidth=0.7, opacity=0.4), detail="imputation:N", **shared),
            layer(points[is_whole], mark("line", strokeWidth=2.2), **shared),
        ]
    else:
        order = list(points.sort_values("x")["label"].unique())
        labels = {"labelAngle": -35 * (len(order) > 3), "labelOverlap": False, "labelLimit": 110}
        shared["x"] = field("label:N", title=trend.along, sort=order, axis=labels)
        shared["xOffset"] = field("lane:N", sort=["Observed", "Imputed"])
        stroke = mark("point", shape="stroke", size=200, strokeWidth=1, opacity=0.5)
        layers = [
            layer(band, mark("rule", strokeWidth=14, opacity=0.35), y2="high", **shared),
            layer(points[~is_whole], stroke, **shared),
        ]
    dots = layer(points[is_whole], mark("circle", size=45, opacity=1), tooltip=_TOOLTIP, **shared)
    return chart([*layers, dots], 260 if is_small else 300)


def backing_chart(shown: Any) -> Spec:
    """For whatever `checks.backing` gives."""
    return trend_chart(shown) if hasattr(shown, "along") else contrast_chart(shown)
