"""Where a variable's values lie, alone or under a model's draws. A point mass is a bar, never smoothed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import pandas as pd

from mice_core.charts.style import MODEL, MUTED, OBSERVED, SEVERITY
from mice_core.charts.vega import Spec, chart, colour, field, layer, mark

_TOWERING = 4  # a mass this many times the tallest bin would flatten the rest on a linear axis
_NARROW: Spec = {"labelFontSize": 11, "symbolSize": 60, "columnPadding": 6, "offset": 4, "padding": 0}
_AMOUNTS = [field("count:Q", title="Count", format=","), field("share:Q", title="Share", format=".1%")]
_TOOLTIP = [field("label:N", title="Values"), *_AMOUNTS]
_DIAMOND = mark("point", shape="diamond", filled=True, size=90, opacity=1)
_GROUND = {"datum": 0}


def histogram(bars: pd.DataFrame, name: str, bounds: Mapping[str, float] | None = None, height: int = 260) -> Spec:
    """`bars`: left, right, part ("bin", "mass", "beyond"), label, count, share. `bounds` are rules, by their labels."""
    x, y = _axes(bars, name)
    layers = [*_observed(bars, x, y), *_mass_labels(bars, x, y)]
    if bounds:
        rules = pd.DataFrame({"left": list(bounds.values()), "label": list(bounds)})
        dashed = mark("rule", color=MUTED, strokeDash=[4, 3], strokeWidth=1.5)
        layers.insert(0, layer(rules, dashed, x=x, tooltip="label:N"))
    return chart(layers, height)


def draws_over_data(observed: pd.DataFrame, drawn: pd.DataFrame, name: str, tallest: float) -> Spec:
    """Both frames are as for `histogram`, on the same bins; `drawn` also has `impossible`, a part of its share.

    Charts with the same `tallest` share their axis.
    """
    x, y = _axes(observed, name, tallest)
    is_mass, drawn = drawn["part"] == "mass", drawn.assign(source="Drawn")
    bins = drawn[~is_mass]
    steps = pd.concat([bins, bins.tail(1).assign(left=bins["right"].iloc[-1])])
    outside = bins.assign(share=bins["impossible"], source="Impossible")[bins["impossible"] > 0]
    meanings = {"Observed": OBSERVED, "Drawn": MODEL} | ({"Impossible": SEVERITY["problem"]} if len(outside) else {})
    shared = {"x": x, "y": y, "color": colour(meanings, **_NARROW)}
    layers = list(_observed(observed, x, y, opacity=0.55))
    if len(outside):
        layers.append(layer(outside, mark("rect", opacity=0.8), x2="right", y2=_GROUND, **shared))
    layers.append(layer(steps, mark("line", interpolate="step-after", strokeWidth=2, clip=True), **shared))
    if is_mass.any():
        layers.append(layer(drawn[is_mass], _DIAMOND, tooltip=_TOOLTIP, **shared))
    return chart(layers, 280)


def levels(observed: pd.DataFrame, name: str, drawn: pd.DataFrame | None = None) -> Spec:
    """`observed` and a model's `drawn`: level, count, share."""
    shared = {
        "x": field("share:Q", title="Share", axis={"format": "%", "tickCount": 5}),
        "y": field("level:N", title=name, sort=None, axis={"labelLimit": 160, "labelOverlap": len(observed) > 30}),
        "tooltip": [field("level:N", title="Level"), *_AMOUNTS],
    }
    layers = [layer(observed, mark("bar", color=OBSERVED, opacity=0.75 if drawn is None else 0.55), **shared)]
    if drawn is not None:
        key = colour({"Observed": OBSERVED, "Drawn": MODEL}, **_NARROW)
        layers.append(layer(drawn.assign(source="Drawn"), _DIAMOND, color=key, **shared))
    return chart(layers, min(max(28 * len(observed) + 120, 230), 640))


def _axes(bars: pd.DataFrame, name: str, tallest: float | None = None) -> tuple[Spec, Spec]:
    is_mass = bars["part"] == "mass"
    towers = bars["share"][is_mass].max() > _TOWERING * bars["share"][~is_mass].max()
    top = 1.12 * float(tallest or bars["share"].max() or 1)
    return (
        field("left:Q", title=name, scale={"zero": False, "nice": False, "padding": 10}, axis={"tickCount": 6}),
        field(
            "share:Q",
            title="Share (√ axis)" if towers else "Share",
            scale={"type": "sqrt" if towers else "linear", "domain": [0, top], "nice": False},
            axis={"format": "~%"} | ({"values": [0, 0.01, 0.05, 0.15, 0.3, 0.5, 0.8]} if towers else {"tickCount": 4}),
        ),
    )


def _observed(bars: pd.DataFrame, x: Spec, y: Spec, opacity: float = 0.75) -> Iterator[Spec]:
    is_mass, shared = bars["part"] == "mass", {"x": x, "y": y, "y2": _GROUND, "tooltip": _TOOLTIP}
    fill = {"condition": {"test": field("part", equal="beyond"), "value": MUTED}, "value": OBSERVED}
    yield layer(bars[~is_mass], mark("rect", opacity=opacity, clip=True), x2="right", fill=fill, **shared)
    if is_mass.any():
        yield layer(bars[is_mass], mark("rule", color=OBSERVED, strokeWidth=7), **shared)


def _mass_labels(bars: pd.DataFrame, x: Spec, y: Spec) -> Iterator[Spec]:
    """On the side that faces the middle, where there is room. Values off the axis are labelled too."""
    marked = bars[bars["part"] != "bin"]
    marked = marked.assign(text=[f"{s:.{int(s < 0.1)}%} {label}" for s, label in zip(marked["share"], marked["label"])])
    reach = (bars["right"].max() - bars["left"].min()) / 2  # a label clears the bars that it passes over
    marked["share"] = [bars["share"][(bars["left"] - left).abs() <= reach].max() for left in marked["left"]]
    is_left = marked["left"] < (bars["left"].min() + bars["right"].max()) / 2
    for side, align, dx in ((marked[is_left], "left", 5), (marked[~is_left], "right", -5)):
        if len(side):
            yield layer(side, mark("text", align=align, dx=dx, dy=-8, color=MUTED), x=x, y=y, text="text:N")
