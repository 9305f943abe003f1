"""Where a variable's values lie, alone or under a model's draws. A point mass is a bar, never smoothed."""

from __future__ import annotations

from collections.abc import Mapping

import altair as alt
import pandas as pd

from mice_core.charts.style import MODEL, MUTED, OBSERVED, SEVERITY, colours

_IMPOSSIBLE = SEVERITY["problem"]
_TOWERING = 4  # a mass this many times the tallest bin would flatten the rest on a linear axis
_NARROW = alt.Legend(title=None, orient="top", labelFontSize=11, symbolSize=60, columnPadding=6, offset=4, padding=0)
_TOOLTIP = [
    alt.Tooltip("label:N", title="Values"),
    alt.Tooltip("count:Q", title="Count", format=","),
    alt.Tooltip("share:Q", title="Share", format=".1%"),
]


def histogram(
    bars: pd.DataFrame, name: str, bounds: Mapping[str, float] | None = None, height: int = 260
) -> alt.LayerChart:
    """`bars`: left, right, part ("bin", "mass", "beyond"), label, count, share. `bounds` are rules, by their labels."""
    x, y = _axes(bars, name)
    layers = [*_observed(bars, x, y), *_mass_labels(bars, x, y)]
    if bounds:
        rules = alt.Chart(pd.DataFrame({"left": list(bounds.values()), "label": list(bounds)}))
        layers.insert(
            0, rules.mark_rule(color=MUTED, strokeDash=[4, 3], strokeWidth=1.5).encode(x=x, tooltip="label:N")
        )
    return alt.LayerChart(layer=layers, height=height)


def draws_over_data(
    observed: pd.DataFrame,
    drawn: pd.DataFrame,
    name: str,
    tallest: float | None = None,
    height: int = 280,
) -> alt.LayerChart:
    """Both frames are as for `histogram`, on the same bins; `drawn` also has `impossible`, a part of its share.

    Charts with the same `tallest` share their axis.
    """
    x, y = _axes(observed, name, tallest)
    bins = drawn[drawn["part"] != "mass"]
    steps = pd.concat([bins, bins.tail(1).assign(left=bins["right"].iloc[-1])]).assign(source="Drawn")
    outside = bins.assign(share=bins["impossible"], source="Impossible")[bins["impossible"] > 0]
    meanings = {"Observed": OBSERVED, "Drawn": MODEL} | ({"Impossible": _IMPOSSIBLE} if len(outside) else {})
    colour = colours(meanings).legend(_NARROW)
    masses = drawn[drawn["part"] == "mass"].assign(source="Drawn")
    return alt.LayerChart(
        layer=[
            *_observed(observed, x, y, opacity=0.55),
            alt.Chart(outside).mark_rect(opacity=0.8).encode(x=x, x2="right", y=y, y2=alt.datum(0), color=colour),
            alt.Chart(steps)
            .mark_line(interpolate="step-after", strokeWidth=2, clip=True)
            .encode(x=x, y=y, color=colour),
            alt.Chart(masses)
            .mark_point(shape="diamond", filled=True, size=90, opacity=1)
            .encode(x=x, y=y, color=colour, tooltip=_TOOLTIP),
        ],
        height=height,
    )


def levels(observed: pd.DataFrame, name: str, drawn: pd.DataFrame | None = None) -> alt.LayerChart:
    """`observed` and a model's `drawn`: level, count, share."""
    x = alt.X("share:Q", title="Share", axis=alt.Axis(format="%", tickCount=5))
    y = alt.Y("level:N", title=name, sort=None, axis=alt.Axis(labelLimit=130, labelOverlap=len(observed) > 30))
    tooltip = [alt.Tooltip("level:N", title="Level"), *_TOOLTIP[1:]]
    layers = [alt.Chart(observed).mark_bar(color=OBSERVED, opacity=1 if drawn is None else 0.55)]
    if drawn is not None:
        marks = alt.Chart(drawn.assign(source="Drawn")).mark_point(shape="diamond", filled=True, size=90, opacity=1)
        layers.append(marks.encode(color=colours({"Observed": OBSERVED, "Drawn": MODEL}).legend(_NARROW)))
    height = min(max(28 * len(observed) + 120, 230), 640)
    return alt.LayerChart(layer=[*(layer.encode(x=x, y=y, tooltip=tooltip) for layer in layers)], height=height)


def _axes(bars: pd.DataFrame, name: str, tallest: float | None = None) -> tuple[alt.X, alt.Y]:
    is_mass = bars["part"] == "mass"
    towers = bars["share"][is_mass].max() > _TOWERING * bars["share"][~is_mass].max()
    top = 1.12 * (tallest or bars["share"].max() or 1)
    return (
        alt.X("left:Q", title=name, scale=alt.Scale(zero=False, nice=False, padding=10), axis=alt.Axis(tickCount=6)),
        alt.Y(
            "share:Q",
            title="Share (√ axis)" if towers else "Share",
            scale=alt.Scale(type="sqrt" if towers else "linear", domain=[0, top], nice=False),
            axis=alt.Axis(
                format="~%", **{"values": [0, 0.01, 0.05, 0.15, 0.3, 0.5, 0.8]} if towers else {"tickCount": 4}
            ),
        ),
    )


def _observed(bars: pd.DataFrame, x: alt.X, y: alt.Y, opacity: float = 0.75) -> list[alt.Chart]:
    is_mass = bars["part"] == "mass"
    fill = alt.condition("datum.part == 'beyond'", alt.value(MUTED), alt.value(OBSERVED))
    bins = alt.Chart(bars[~is_mass]).mark_rect(opacity=opacity, clip=True)
    masses = alt.Chart(bars[is_mass]).mark_rule(color=OBSERVED, strokeWidth=7)
    return [
        bins.encode(x=x, x2="right", y=y, y2=alt.datum(0), fill=fill, tooltip=_TOOLTIP),
        masses.encode(x=x, y=y, y2=alt.datum(0), tooltip=_TOOLTIP),
    ]


def _mass_labels(bars: pd.DataFrame, x: alt.X, y: alt.Y) -> list[alt.Chart]:
    """On the side that faces the middle, where there is room. Values off the axis are labelled too."""
    marked = bars[bars["part"] != "bin"]
    marked = marked.assign(text=[f"{s:.{int(s < 0.1)}%} {label}" for s, label in zip(marked["share"], marked["label"])])
    reach = (bars["right"].max() - bars["left"].min()) / 2  # a label clears the bars that it passes over
    marked["share"] = [bars["share"][(bars["left"] - left).abs() <= reach].max() for left in marked["left"]]
    is_left = marked["left"] < (bars["left"].min() + bars["right"].max()) / 2
    return [
        alt.Chart(side)
        .mark_text(align="left" if dx > 0 else "right", dx=dx, dy=-8, color=MUTED)
        .encode(x=x, y=y, text="text:N")
        for side, dx in ((marked[is_left], 5), (marked[~is_left], -5))
        if len(side)
    ]
