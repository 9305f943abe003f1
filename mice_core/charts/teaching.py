"""The charts of the lessons, the cases and the lab.

A frame's `series` column names what a row belongs to, and `meanings` gives each series its colour.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.charts import style
from mice_core.charts.vega import Spec, chart, colour, field, layer

HEIGHT = 310
Meanings = Mapping[str, str]
Range = tuple[float, float]
_LEGIBLE = {"labelFontSize": 13, "titleFontSize": 14, "titlePadding": 6, "labelPadding": 4, "tickCount": 8}


def tidy(x: Array | float, heights: Mapping[str, Array | float]) -> pd.DataFrame:
    """Several series over the same x, as series, x and y."""
    x = np.atleast_1d(x)
    y = np.concatenate([np.broadcast_to(height, x.shape) for height in heights.values()])
    return pd.DataFrame({"series": np.repeat(list(heights), len(x)), "x": np.tile(x, len(heights)), "y": y})


def histograms(edges: Array, samples: Mapping[str, Array]) -> pd.DataFrame:
    """Each sample's density as the outline of a histogram, in the form that `tidy` gives."""
    heights = {name: np.histogram(values, edges)[0] / values.size / np.diff(edges) for name, values in samples.items()}
    return tidy(np.repeat(edges, 2), {name: np.pad(np.repeat(each, 2), 1) for name, each in heights.items()})


def _colour(meanings: Meanings) -> Spec:
    return colour(meanings, "series", labelLimit=260, symbolOpacity=1, offset=2, labelFontSize=13)


def _dashes(meanings: Meanings) -> Spec:
    """A wrong method's line is dotted as well as red, for readers who cannot tell red from green."""
    wrong = [series for series, shade in meanings.items() if shade == style.SEVERITY["problem"]]
    return {"condition": {"test": {"field": "series", "oneOf": wrong or [""]}, "value": [3, 3]}, "value": [1, 0]}


def _number(name: str, title: str | None, ends: Range | None = None, **axis: Any) -> Spec:
    scale = {"domain": list(ends), "nice": False} if ends else {}
    return field(f"{name}:Q", title=title, scale=scale | {"zero": False}, axis=_LEGIBLE | axis)


def densities(
    curves: pd.DataFrame,
    meanings: Meanings,
    title: str,
    marks: Mapping[str, float] | None = None,
    masses: pd.DataFrame | None = None,
) -> Spec:
    """Density curves, with dashed lines at `marks` and, against an axis of their own, point masses as bars."""
    ends = float(curves["x"].min()), float(curves["x"].max())
    x, key = _number("x", title, ends, grid=False), _colour(meanings)
    y = _number("y", "Density", (0, 1.08 * float(curves["y"].max())), tickCount=4, grid=False)
    shapes = [
        layer(curves, {"type": "area", "opacity": 0.14}, x=x, y=y | {"stack": None}, color=key),
        layer(curves, {"type": "line", "strokeWidth": 2.5}, x=x, y=y, color=key, strokeDash=_dashes(meanings)),
    ]
    layers = [{"layer": shapes}]
    if masses is not None:
        share = _number("y", "Share on one exact value", (0, 1.08), format="%", tickCount=4, orient="right")
        label = {"field": "y", "type": "quantitative", "format": ".1%"}
        bars = layer(masses, {"type": "bar", "width": 14}, x=x, y=share, y2={"datum": 0}, color=key)
        text = {"type": "text", "dy": -16, "fontSize": 14, "fontWeight": "bold"}
        layers.append({"layer": [bars, layer(masses, text, x=x, y=share, text=label, color=key)]})
    if marks:
        at = pd.DataFrame({"series": list(marks), "x": list(marks.values())})
        rule = {"type": "rule", "strokeWidth": 2.5, "strokeDash": [6, 4], "clip": True}
        shapes.append(layer(at, rule, x=x, color=key))
    return chart(layers, HEIGHT, description=f"Distributions of {title}", resolve={"scale": {"y": "independent"}})


def scatter(
    points: pd.DataFrame, meanings: Meanings, titles: tuple[str, str], lines: pd.DataFrame | None = None
) -> Spec:
    """Points and lines, each as series, x and y."""
    encoding = {"x": _number("x", titles[0]), "y": _number("y", titles[1]), "color": _colour(meanings)}
    layers = [layer(points, {"type": "circle", "size": 22, "opacity": 0.5}, **encoding)]
    if lines is not None:
        # The truth is a broad band, which still shows under a line that matches it.
        is_true = lines["series"].map(dict(meanings)) == style.TRUTH
        layers.append(layer(lines[is_true], {"type": "line", "strokeWidth": 9, "opacity": 0.6}, **encoding))
        layers.append(layer(lines[~is_true], {"type": "line", "strokeWidth": 3}, **encoding))
    return chart(layers, HEIGHT, description=f"{titles[1]} against {titles[0]}")


def probabilities(bars: pd.DataFrame, meanings: Meanings, title: str, chosen: str) -> Spec:
    """Bars of series, x (a label) and y (a probability). Those at `chosen` stand out."""
    encoding = {
        "x": {"field": "x", "type": "nominal", "title": None, "sort": None, "axis": _LEGIBLE | {"labelAngle": 0}},
        "xOffset": {"field": "series", "sort": None},
        "y": _number("y", title, (0, 1.08), tickCount=5),
        "color": _colour(meanings),
    }
    opacity = {"condition": {"test": {"field": "x", "equal": chosen}, "value": 1}, "value": 0.45}
    label = {"field": "y", "type": "quantitative", "format": ".3f"}
    text = layer(bars, {"type": "text", "dy": -9, "fontSize": 14, "fontWeight": "bold"}, **encoding, text=label)
    return chart([layer(bars, {"type": "bar"}, **encoding, opacity=opacity), text], HEIGHT, description=title)


def against_truth(intervals: pd.DataFrame, meanings: Meanings, title: str, truth: float, label: str = "Truth") -> Spec:
    """An interval (estimate, low, high) for each series, beside the true value."""
    low, high = min(intervals["low"].min(), truth), max(intervals["high"].max(), truth)
    margin = 0.06 * (high - low)
    x = _number("estimate", title, (float(low - margin), float(high + margin)), tickCount=5)
    axis = {"labelLimit": 220, "labelFontSize": 13}
    y = {"field": "series", "type": "nominal", "title": None, "sort": list(meanings), "axis": axis}
    shared = {"y": y, "color": _colour(meanings) | {"legend": None}}
    line = pd.DataFrame({"estimate": [truth]})
    text = {"type": "text", "color": style.TRUTH, "y": -8, "fontSize": 13, "fontWeight": "bold"}
    layers = [
        layer(line, {"type": "rule", "color": style.TRUTH, "strokeWidth": 2.5, "strokeDash": [6, 4]}, x=x),
        layer(line, text, x=x, text={"value": label}),
        layer(intervals, {"type": "rule", "strokeWidth": 3}, x=x | {"field": "low"}, x2={"field": "high"}, **shared),
        layer(intervals, {"type": "circle", "size": 110, "opacity": 1}, x=x, **shared),
    ]
    return chart(layers, HEIGHT, description=f"{title}: intervals against the truth")


def piled_intervals(intervals: pd.DataFrame, methods: list[str], title: str, truth: float, studies: int) -> Spec:
    """A band for each method, in which each study (method, study, low, high, covers) adds an upright interval."""
    meanings = {"Holds the truth": style.MUTED, "Misses it": style.SEVERITY["problem"], "Truth": style.TRUTH}
    shown = intervals.assign(
        x=intervals["method"].map(methods.index) + 0.06 + 0.88 * (intervals["study"] - 0.5) / studies,
        series=np.where(intervals["covers"], "Holds the truth", "Misses it"),
    )
    # A few wild intervals must not squash the rest.
    low, high = min(shown["low"].quantile(0.005), truth), max(shown["high"].quantile(0.995), truth)
    y = _number("low", title, (float(low - 0.05 * (high - low)), float(high + 0.05 * (high - low))), tickCount=5)
    names = {"values": [i + 0.5 for i in range(len(methods))], "labelExpr": f"{methods!r}[floor(datum.value)]"}
    x = _number("x", None, (0, len(methods)), **names, grid=False, ticks=False, labelFontSize=13, labelOverlap=False)
    key = _colour(meanings)
    rules = {"type": "rule", "clip": True, "strokeWidth": 1 if studies > 100 else 2, "opacity": 0.75}
    line = pd.DataFrame({"low": [truth], "series": ["Truth"]})
    layers = [
        layer(shown, rules, x=x, y=y, y2={"field": "high"}, color=key),
        layer(line, {"type": "rule", "strokeWidth": 3}, y=y, color=key),
    ]
    return chart(layers, 260, description=f"{title}: each study's 95% interval, by method")
