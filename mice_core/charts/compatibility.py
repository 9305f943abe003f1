"""Charts of the evidence on compatibility."""

from __future__ import annotations

import pandas as pd

from mice_core.charts.style import IMPUTED, MODEL, MUTED, OBSERVED, SEVERITY
from mice_core.charts.vega import Spec, chart, colour, field, layer, mark

_CURVES = {
    "Its own model": MODEL,
    "Likelihood (rescaled)": OBSERVED,
    "Drawn from": IMPUTED,
    "Plain normal regression": MUTED,
}
_MOST_DEPARTURES = 8


def departures(table: pd.DataFrame, unit: str, negligible: float, large: float) -> Spec:
    """`table` has term, size and chance, the largest first."""
    shown = table.head(_MOST_DEPARTURES)
    scale = {"domain": [0, 1.25 * max(large, float(shown["size"].max()))]}
    x = field("size:Q", title=f"Change in the prediction ({unit})", scale=scale, axis={"tickCount": 5})
    y = field("term:N", sort=None, title=None, axis={"labelLimit": 260})
    tooltip = [field("term:N"), field("size:Q", format=".3f"), field("chance:Q", format=".3f", title="by chance")]
    limits = pd.DataFrame({"size": [negligible, large], "text": ["negligible below", "large above"]})
    layers = [
        layer(shown, mark("bar", color=MODEL, size=14), x=x, y=y, tooltip=tooltip),
        layer(limits, mark("rule", color=SEVERITY["caution"], strokeDash=[4, 3]), x=x),
        layer(limits, mark("text", color=MUTED, y=-8), x=x, text="text:N"),
    ]
    return chart(layers, 26 * len(shown) + 90)


def _curve_colours(table: pd.DataFrame) -> Spec:
    present = set(table["curve"])
    return colour({curve: shade for curve, shade in _CURVES.items() if curve in present}, "curve", columns=2)


def record_curves(curves: pd.DataFrame, name: str) -> Spec:
    """`curves` has curve, value and height."""
    x = field("value:Q", title=name, scale={"zero": False, "nice": False}, axis={"tickCount": 8})
    y = field("height:Q", title="Density", stack=None)
    dashed = {"condition": {"test": field("curve", equal="Plain normal regression"), "value": [5, 4]}, "value": [1, 0]}
    layers = [
        layer(curves[curves["curve"] == "Drawn from"], mark("area", color=IMPUTED, opacity=0.2), x=x, y=y),
        layer(curves, mark("line", strokeWidth=2), x=x, y=y, color=_curve_colours(curves), strokeDash=dashed),
    ]
    return chart(layers, 320)


def record_masses(masses: pd.DataFrame, name: str) -> Spec:
    """`masses` has curve, value (as text, in order) and height."""
    bars = layer(
        masses,
        mark("bar"),
        x=field("value:N", title=name, sort=None, axis={"labelAngle": 0, "labelOverlap": True}),
        xOffset=field("curve:N", sort=list(_CURVES)),
        y=field("height:Q", title="Probability"),
        color=_curve_colours(masses),
        tooltip=[field("curve:N"), field("value:N"), field("height:Q", format=".3f")],
    )
    return chart([bars], 320)


def approaches(estimates: pd.DataFrame, term: str) -> Spec:
    """`estimates` has approach, term, estimate, ci_low, ci_high and width."""
    shown, title = estimates[estimates["term"] == term], f"Coefficient of {term}, with its 95% interval"
    x = field("ci_low:Q", title=title, scale={"zero": False, "padding": 20}, axis={"tickCount": 7})
    shared = {
        "y": field("approach:N", sort=None, title=None, axis={"labelLimit": 200}),
        "tooltip": [field("approach:N"), *(field(f"{name}:Q", format=".4~g") for name in ("estimate", "width"))],
    }
    layers = [
        layer(shown, mark("rule", color=IMPUTED, strokeWidth=2.5), x=x, x2="ci_high", **shared),
        layer(shown, mark("circle", color=IMPUTED, size=110, opacity=1), x="estimate:Q", **shared),
    ]
    return chart(layers, 38 * len(shown) + 80)
