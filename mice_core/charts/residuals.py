"""Residuals and shares against what a right model would give, which is the green band or line."""

from __future__ import annotations

import altair as alt
import pandas as pd

from mice_core.charts.style import MODEL, MUTED, OBSERVED, colours

_HEIGHT = 260
_REACH = 4.0  # points beyond it are drawn there; the Q-Q plot shows how far they go
_GROUP = [alt.Tooltip("label:N", title="Group"), alt.Tooltip("rows:Q", title="Rows", format=",")]


def qq(quantiles: pd.DataFrame) -> alt.LayerChart:
    """`quantiles`: expected, residual, low, high."""
    base = alt.Chart(quantiles).encode(x=alt.X("expected:Q", title="Expected under a right model"))
    return alt.LayerChart(
        layer=[
            base.mark_area(color=MODEL, opacity=0.22).encode(y=alt.Y("low:Q", title="Residual"), y2="high"),
            base.mark_line(color=MODEL, strokeWidth=1).encode(y="expected:Q"),
            base.mark_circle(color=OBSERVED, size=22, opacity=0.9).encode(y="residual:Q"),
        ],
        height=_HEIGHT,
    )


def residual_trend(trend: pd.DataFrame, points: pd.DataFrame, against: str) -> alt.LayerChart:
    """`trend`: x (empty for a category), label, rows, mean, mean_low, mean_high. `points`: x, residual."""
    if len(points):  # a few far values would squeeze all the groups into a corner
        low, high = points["x"].quantile([0.01, 0.99])
        points = points[points["x"].between(low, high)].assign(residual=points["residual"].clip(-_REACH, _REACH))
    x = _x(trend, against, points["x"])
    dots = alt.Chart(points).mark_circle(color=MUTED, size=10, opacity=0.35)
    y = alt.Y("residual:Q", title="Residual", scale=alt.Scale(nice=False))
    layers = _against_band(trend, x, "mean", "Residual" if len(points) else "Mean residual", 0)
    return alt.LayerChart(layer=[*[dots.encode(x=x, y=y)] * bool(len(points)), *layers], height=_height(trend))


def spread_trend(trend: pd.DataFrame, against: str) -> alt.LayerChart:
    """`trend`: x, label, rows, sd, sd_low, sd_high."""
    shown = trend[trend["rows"] >= 5]
    return alt.LayerChart(
        layer=[*_against_band(shown, _x(trend, against), "sd", "Spread of residuals", 1)], height=_height(trend)
    )


def shares(frame: pd.DataFrame, against: str, title: str) -> alt.LayerChart:
    """One outcome's `frame`: x, label, rows, observed, low, high, predicted."""
    base, colour = alt.Chart(frame).encode(x=_x(frame, against)), colours({"Observed": OBSERVED, "Its model": MODEL})
    y = alt.Y("low:Q", title=title, axis=alt.Axis(format="%", tickCount=5, titleLimit=170), scale=alt.Scale(zero=False))
    model = alt.Chart(frame.assign(source="Its model")).encode(x=_x(frame, against), y="predicted:Q", color=colour)
    tooltip = [*_GROUP, *(alt.Tooltip(f"{f}:Q", title=f.capitalize(), format=".1%") for f in ("observed", "predicted"))]
    return alt.LayerChart(
        layer=[
            base.mark_rule(color=OBSERVED).encode(y=y, y2="high"),
            model.mark_tick(thickness=2.5, size=26, opacity=1) if _is_category(frame) else model.mark_line(),
            base.mark_circle(color=OBSERVED, size=55, opacity=1).encode(y="observed:Q", tooltip=tooltip),
        ],
        height=_height(frame),
    )


def _height(groups: pd.DataFrame) -> int:
    return _HEIGHT + 50 * (_is_category(groups) and len(groups) > 3)  # for slanted labels


def _is_category(groups: pd.DataFrame) -> bool:
    return bool(groups["x"].isna().all())


def _x(groups: pd.DataFrame, title: str, points: pd.Series | None = None) -> alt.X:
    if _is_category(groups):
        axis = alt.Axis(labelAngle=-30 if len(groups) > 3 else 0, labelLimit=90, labelOverlap=len(groups) > 12)
        return alt.X("label:N", title=title, sort=None, axis=axis)
    x = groups["x"]
    is_skewed = x.min() > 0 and x.max() > 8 * x.min() and x.max() - x.median() > 2.5 * (x.median() - x.min())
    if is_skewed and (points is None or (points > 0).all()):
        scale = alt.Scale(type="log", nice=False, padding=8)
        return alt.X("x:Q", title=f"{title} (log axis)", scale=scale, axis=alt.Axis(tickCount=4, grid=False))
    return alt.X("x:Q", title=title, scale=alt.Scale(zero=False, nice=False, padding=8), axis=alt.Axis(tickCount=5))


def _against_band(trend: pd.DataFrame, x: alt.X, field: str, title: str, right: float) -> list[alt.Chart]:
    base, is_category = alt.Chart(trend).encode(x=x), _is_category(trend)
    band = base.mark_bar(color=MODEL, opacity=0.22) if is_category else base.mark_area(color=MODEL, opacity=0.22)
    marks = base.encode(y=f"{field}:Q", tooltip=[*_GROUP, alt.Tooltip(f"{field}:Q", title=title, format=".2f")])
    return [
        band.encode(y=alt.Y(f"{field}_low:Q", title=title, scale=alt.Scale(zero=True)), y2=f"{field}_high"),
        alt.Chart(pd.DataFrame({"right": [right]})).mark_rule(color=MODEL).encode(y="right:Q"),
        *[marks.mark_line(color=OBSERVED)] * (not is_category),
        marks.mark_circle(color=OBSERVED, size=40, opacity=1),
    ]
