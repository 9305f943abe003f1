"""Observed against imputed, group by group.

All is one layer on one pair of axes, so that it follows the page's width: x runs over the picture from 0 to 1, and y
counts groups downwards. Levels and point masses are bars, which stand apart from the curves of the other values.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mice_core.charts.style import IMPUTED, MODEL, MUTED, OBSERVED, SEVERITY
from mice_core.charts.vega import Spec, chart, colour, field, layer

BAND = "Model's band for the observed"
COLOUR = colour(
    {"Observed": OBSERVED, "Imputed": IMPUTED, BAND: MODEL}, labelLimit=300, symbolOpacity=1, symbolType="square"
)
_ROW = 132  # pixels
_BARS_ROW = 112
_MARGINS = 110  # for the legend and the axis
_HEADING, _TOP, _BASE, _OBSERVED_RANGE, _IMPUTED_RANGES = 0.1, 0.2, 0.68, 0.745, (0.81, 0.96)  # within a row
_POINT_WIDTH = 0.13
_SLIGHT_BEND = 0.04  # of a curve's height: about two pixels


def contrast_chart(shown: Any, is_narrow: bool = False) -> Spec:
    """`shown` is a `checks.Distributions`."""
    slots, start, end = _layout(shown)
    ticks = {start + place * (end - start): label for place, label in shown.ticks.items()}
    ticks |= {x: f"exactly {point}" if shown.ticks else point for point, (x, _) in slots.items()}
    places = [round(float(x), 5) for x in ticks]
    axis = {
        "values": places,
        "labelExpr": f"{json.dumps(list(ticks.values()))}[indexof({places}, datum.value)]",
        "title": shown.name + " (log-like scale)" * shown.is_logarithmic,
        "grid": bool(shown.ticks),
        "gridOpacity": 0.5,
        "labelFlush": False,
        "labelLimit": 150,
        "labelAngle": -40 if max(map(len, slots), default=0) * len(slots) > 100 else 0,
    }
    count = len(shown.groups)
    frame = _Frame(axis, count)
    layers = [
        *_shading(frame, shown, start, end),
        *_curves(frame, shown.curves, start, end),
        *_ranges(frame, shown.ranges, start, end, shown.is_safe),
        *_bars(frame, shown.shares, slots, _BASE if shown.ticks else 0.94, bool(shown.ticks)),
        *_headings(frame, shown, is_narrow),
    ]
    height = max(count * (_ROW if shown.ticks else _BARS_ROW), 200) + _MARGINS
    return chart(filter(None, layers), height)


class _Frame:
    def __init__(self, axis: Spec, groups: int) -> None:
        self.x = field("x:Q", scale={"domain": [0, 1], "nice": False}, axis=axis)
        self.y = field("y:Q", scale={"domain": [groups, 0], "nice": False}, axis=None, stack=None)

    def draw(self, mark: Spec, data: pd.DataFrame, **channels: Any) -> Spec:
        """With the ends `x2` and `y2` and the colour `source`, wherever the data has them. Nothing without rows."""
        if data.empty:
            return {}
        ends = {end: end for end in ("x2", "y2") if end in data}
        channels |= {"color": COLOUR} if "source" in data else {}
        # Or the browser would test each row for gaps.
        return layer(
            data.dropna(subset=["x", "y", *ends]), mark | {"invalid": "show"}, x=self.x, y=self.y, **ends, **channels
        )


def _layout(shown: Any) -> tuple[dict[str, tuple[float, float]], float, float]:
    """Each point's centre and width, and the ends of the curves. Points at the upper end stand to their right."""
    points = shown.points
    if not shown.ticks:
        width = min(1 / max(len(points), 1), 0.25)
        return {point: ((i + 0.5) / len(points), width) for i, point in enumerate(points)}, 0, 1
    width, upper = min(_POINT_WIDTH, 0.4 / max(len(points), 1)), shown.upper_points
    left = [(i + 0.5) * width for i in range(len(points) - upper)]
    right = [1 - (upper - i - 0.5) * width for i in range(upper)]
    start, end = len(left) * width + 0.02 * bool(left), 1 - upper * width - 0.02 * bool(right)
    return {point: (x, width) for point, x in zip(points, left + right)}, start, end


def _shading(frame: _Frame, shown: Any, start: float, end: float) -> Iterator[Spec]:
    for a, b in shown.implausible:
        area = {"x": start + a * (end - start), "x2": start + b * (end - start), "y": 0, "y2": len(shown.groups)}
        mark = {"type": "rect", "color": SEVERITY["problem"], "opacity": 0.09}
        yield frame.draw(mark, pd.DataFrame([area]), tooltip={"value": "Outside the plausible range"})


def _curves(frame: _Frame, curves: pd.DataFrame, start: float, end: float) -> Iterator[Spec]:
    if curves.empty:
        return
    is_whole = curves["imputation"] == 0
    reach = curves[["value", "high"]].max(axis=1) / np.where(is_whole, 1, 1.3)  # a lone imputation may overshoot
    tallest = reach.groupby(curves["group"]).transform("max")

    def height(values: pd.Series) -> pd.Series:
        return curves["group"] + _BASE - (_BASE - _TOP) * values / tallest

    line = curves["group"] * 1000 + curves["imputation"]
    data = pd.DataFrame({"x": start + curves["place"] * (end - start), "y": height(curves["value"]), "line": line})
    data["source"] = curves["source"]
    is_observed = curves["source"] == "Observed"
    band = data.assign(y=height(curves["high"]), y2=height(curves["low"]), source=BAND)[is_observed].dropna()
    smooth = {"interpolate": "monotone", "order": False}
    filled = data.assign(y2=curves["group"] + _BASE)[is_observed]
    yield frame.draw({"type": "area", "opacity": 0.13, **smooth}, filled, detail="line:N")
    yield frame.draw({"type": "area", "opacity": 0.35, **smooth}, band, detail="line:N")
    # Each imputation's line has most of the picture's points, so it goes without those that the eye would not miss.
    lift = (curves["value"] / tallest).to_numpy()
    bend = np.abs(np.diff(lift, 2, prepend=np.inf, append=np.inf))
    cell = data.groupby(["source", "line"]).cumcount()
    is_needed = (cell % 3 == 0) | (cell == cell.max()) | (bend > _SLIGHT_BEND)
    thin = {"type": "line", "color": IMPUTED, "strokeWidth": 0.7, "opacity": 0.3, **smooth}
    yield frame.draw(thin, data[~is_whole & is_needed].drop(columns="source"), detail="line:N")
    yield frame.draw({"type": "line", "strokeWidth": 2.2, **smooth}, data[is_whole], detail="line:N")


def _ranges(frame: _Frame, ranges: pd.DataFrame, start: float, end: float, is_safe: bool) -> Iterator[Spec]:
    """A box for the observed values, and beneath it a thin one for each imputation."""
    ranges = ranges[(ranges["source"] == "Observed") | (ranges["imputation"] > 0)]
    if ranges.empty:
        return
    top, bottom = _IMPUTED_RANGES
    pitch = min((bottom - top) / max(ranges["imputation"].max(), 1), 0.04)
    is_observed = ranges["source"] == "Observed"
    y = ranges["group"] + np.where(is_observed, _OBSERVED_RANGE, top + pitch * (ranges["imputation"] - 0.5))
    half = np.where(is_observed, 0.03, pitch * 0.42)
    ends = ("Low end", "High end") if is_safe else ("Lowest", "Highest")
    names = dict(zip(("lowest", "q25", "median", "q75", "highest"), (ends[0], "25%", "Median", "75%", ends[1])))
    told = ranges[["source", *names]].assign(which=_which(ranges))
    tips = [
        field("which:N", title="Values"),
        *(field(f"{k}:Q", title=t, format=",.4~r") for k, t in names.items()),
    ]
    x = {key: start + ranges[f"{key}_place"] * (end - start) for key in names}
    whiskers = told.assign(x=x["lowest"], x2=x["highest"], y=y)
    yield frame.draw({"type": "rule", "strokeWidth": 1.5}, whiskers[is_observed], tooltip=tips)
    yield frame.draw({"type": "rule", "strokeWidth": 0.6, "opacity": 0.6}, whiskers[~is_observed])
    boxes = told.assign(x=x["q25"], x2=x["q75"], y=y - half, y2=y + half)
    yield frame.draw({"type": "rect", "opacity": 0.9}, boxes, tooltip=tips)
    medians = pd.DataFrame({"x": x["median"], "y": y - half, "y2": y + half})
    yield frame.draw({"type": "rule", "strokeWidth": 2, "color": "white"}, medians)
    lone = told.assign(x=x["median"], y=y)[x["q75"] - x["q25"] < 0.006]  # too narrow for a box
    yield frame.draw({"type": "circle", "size": 24, "opacity": 1}, lone, tooltip=tips)


def _bars(
    frame: _Frame, shares: pd.DataFrame, slots: dict[str, tuple[float, float]], base: float, is_beside: bool
) -> Iterator[Spec]:
    """The observed share with the model's band across it, and the imputed share with a dot for each imputation."""
    if shares.empty:
        return
    centre, width = (shares["point"].map({point: slot[i] for point, slot in slots.items()}) for i in (0, 1))
    tallest, is_observed = max(shares[["value", "high"]].max().max(), 1e-9), shares["source"] == "Observed"
    left, bar = centre + width * np.where(is_observed, -0.38, 0.02), 0.36 * width

    def height(values: pd.Series) -> pd.Series:
        return shares["group"] + base - (base - _TOP - 0.08) * values / tallest

    told = shares[["source", "point", "value", "low", "high"]].assign(which=_which(shares), y=height(shares["value"]))
    tips = [field("which:N", title="Values"), field("point:N", title="At")]
    tips.append(field("value:Q", title="Share", format=".1%"))
    is_whole = shares["imputation"] == 0
    bars = told.assign(x=left, x2=left + bar, y2=shares["group"] + base)[is_whole]
    yield frame.draw({"type": "rect", "opacity": 0.45}, bars, tooltip=tips)
    band = told.assign(x=left + bar * 0.3, x2=left + bar * 0.7, y=height(shares["high"]), y2=height(shares["low"]))
    limits = [
        field(f"{key}:Q", title=f"Expected {word}", format=".1%") for key, word in (("low", "from"), ("high", "to"))
    ]
    yield frame.draw(
        {"type": "rect", "opacity": 0.7, "minHeight": 3}, band[is_observed].dropna().assign(source=BAND), tooltip=limits
    )
    yield frame.draw({"type": "rule", "strokeWidth": 2}, bars.drop(columns="y2"))
    dots = told.assign(x=left + bar * shares["imputation"] / (shares["imputation"].max() + 1))[~is_whole]
    yield frame.draw({"type": "circle", "size": 11, "opacity": 0.9}, dots, tooltip=tips)
    if len(slots) <= 10:
        peak = (
            shares[["value", "high"]]
            .max(axis=1)
            .groupby([shares[k] for k in ("group", "point", "source")])
            .transform("max")
        )
        labels = told.assign(x=left + bar / 2, y=shares["group"] + base if is_beside else height(peak))[is_whole]
        mark = {"type": "text", "fontSize": 11, "dy": 11 if is_beside else -8}
        yield frame.draw(mark, labels, text=field("value:Q", format=".0%"))


def _headings(frame: _Frame, shown: Any, is_narrow: bool) -> Iterator[Spec]:
    groups = shown.groups
    sizes = (groups[lane].map(lambda n: "under 5" if pd.isna(n) else f"{int(n):,}") for lane in ("observed", "imputed"))
    titles = (f"{shown.by[:40]}: " if shown.by else "") + groups["label"].str[:40]
    text = [f"{title}   ·   {seen} observed, {gaps} imputed" for title, seen, gaps in zip(titles, *sizes)]
    text = list(titles) if is_narrow else text
    y = np.arange(len(groups))
    yield frame.draw({"type": "rule", "color": MUTED, "opacity": 0.5}, pd.DataFrame({"x": 0, "x2": 1, "y": y}))
    heading = {"type": "text", "fontSize": 12, "color": MUTED}
    titled = pd.DataFrame({"x": 0, "y": y + _HEADING, "text": text})
    yield frame.draw(heading | {"align": "left", "fontWeight": "bold"}, titled, text="text:N")
    for is_missed, shade, sign in ((True, SEVERITY["caution"], "▲ "), (False, MUTED, "")):
        said = titled.assign(x=1, text=sign + groups["verdict"])[groups["is_missed"] == is_missed]
        yield frame.draw(heading | {"align": "right", "color": shade}, said, text="text:N")


def _which(frame: pd.DataFrame) -> pd.Series:
    return frame["source"].where(frame["imputation"] == 0, "Imputation " + frame["imputation"].astype(str))
