"""Residuals and shares against what a right model would give, which is the green band or line."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from mice_core.charts.style import MODEL, MUTED, OBSERVED
from mice_core.charts.vega import Spec, chart, colour, field, layer, mark

_HEIGHT = 260
_REACH = 4.0  # points beyond it are drawn there; the Q-Q plot shows how far they go
_GROUP = [field("label:N", title="Group"), field("rows:Q", title="Rows", format=",")]


def qq(quantiles: pd.DataFrame) -> Spec:
    """`quantiles`: expected, residual, low, high."""
    x, y = field("expected:Q", title="Expected under a right model"), field("low:Q", title="Residual")
    layers = [
        layer(quantiles, mark("area", color=MODEL, opacity=0.22), x=x, y=y, y2="high"),
        layer(quantiles.iloc[[0, -1]], mark("line", color=MODEL, strokeWidth=1), x=x, y="expected:Q"),
        layer(quantiles, mark("circle", color=OBSERVED, size=22, opacity=0.9), x=x, y="residual:Q"),
    ]
    return chart(layers, _HEIGHT)


def residual_trend(trend: pd.DataFrame, points: pd.DataFrame, against: str) -> Spec:
    """`trend`: x (empty for a category), label, rows, mean, mean_low, mean_high. `points`: x, residual."""
    if points.empty:
        return chart(_against_band(trend, _x(trend, against), "mean", "Mean residual", 0), _height(trend))
    low, high = points["x"].quantile([0.01, 0.99])  # a few far values would squeeze all the groups into a corner
    points = points.assign(residual=points["residual"].clip(-_REACH, _REACH))[points["x"].between(low, high)]
    x, y = _x(trend, against, points["x"]), field("residual:Q", title="Residual", scale={"nice": False})
    dots = layer(points, mark("circle", color=MUTED, size=10, opacity=0.35), x=x, y=y)
    return chart([dots, *_against_band(trend, x, "mean", "Residual", 0)], _height(trend))


def spread_trend(trend: pd.DataFrame, against: str) -> Spec:
    """`trend`: x, label, rows, sd, sd_low, sd_high."""
    shown = trend[trend["rows"] >= 5]
    return chart(_against_band(shown, _x(trend, against), "sd", "Spread of residuals", 1), _height(trend))


def shares(frame: pd.DataFrame, against: str) -> Spec:
    """One outcome's `frame`: x, label, rows, observed, low, high, predicted."""
    x, key = _x(frame, against), colour({"Observed": OBSERVED, "Its model": MODEL})
    y = field("low:Q", title="Share", axis={"format": "%", "tickCount": 5}, scale={"zero": False})
    model = mark("tick", thickness=2.5, size=26, opacity=1) if _is_category(frame) else mark("line")
    tooltip = [*_GROUP, *(field(f"{name}:Q", title=name.title(), format=".1%") for name in ("observed", "predicted"))]
    layers = [
        layer(frame, mark("rule", color=OBSERVED), x=x, y=y, y2="high"),
        layer(frame.assign(source="Its model"), model, x=x, y="predicted:Q", color=key),
        layer(frame, mark("circle", color=OBSERVED, size=55, opacity=1), x=x, y="observed:Q", tooltip=tooltip),
    ]
    return chart(layers, _height(frame))


def _height(groups: pd.DataFrame) -> int:
    return _HEIGHT + 50 * (_is_category(groups) and len(groups) > 3)  # for slanted labels


def _is_category(groups: pd.DataFrame) -> bool:
    return bool(groups["x"].isna().all())


def _x(groups: pd.DataFrame, title: str, points: pd.Series | None = None) -> Spec:
    if _is_category(groups):
        axis = {"labelAngle": -30 if len(groups) > 3 else 0, "labelLimit": 120, "labelOverlap": len(groups) > 12}
        return field("label:N", title=title, sort=None, axis=axis)
    x = groups["x"]
    is_skewed = x.min() > 0 and x.max() > 8 * x.min() and x.max() - x.median() > 2.5 * (x.median() - x.min())
    if is_skewed and (points is None or (points > 0).all()):
        scale = {"type": "log", "nice": False, "padding": 8}
        return field("x:Q", title=f"{title} (log axis)", scale=scale, axis={"tickCount": 4, "grid": False})
    return field("x:Q", title=title, scale={"zero": False, "nice": False, "padding": 8}, axis={"tickCount": 5})


def _against_band(trend: pd.DataFrame, x: Spec, statistic: str, title: str, right: float) -> Iterator[Spec]:
    is_category, y = _is_category(trend), f"{statistic}:Q"
    band = mark("bar" if is_category else "area", color=MODEL, opacity=0.22)
    yield layer(
        trend, band, x=x, y=field(f"{statistic}_low:Q", title=title, scale={"zero": True}), y2=f"{statistic}_high"
    )
    yield layer(pd.DataFrame({"right": [right]}), mark("rule", color=MODEL), y="right:Q")
    if not is_category:
        yield layer(trend, mark("line", color=OBSERVED), x=x, y=y)
    tooltip = [*_GROUP, field(y, title=title, format=".2f")]
    yield layer(trend, mark("circle", color=OBSERVED, size=40, opacity=1), x=x, y=y, tooltip=tooltip)
