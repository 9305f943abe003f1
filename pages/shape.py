"""The histogram beside the conditional picture, which is what a model has to get right."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from mice_core.advice.revising import later_than
from mice_core.charts import histograms, residuals, style
from mice_core.shape import Picture, level_shares, marginal
from mice_core.shape.pictures import IN_USE
from mice_core.shape.residuals import quantiles
from mice_core.ui import overview, pilot, session, widgets
from mice_core.ui.text import code, listed, literal


def panel(title: str, draw: Callable[[], Any], *depends: Any, file: str | None = None) -> None:
    st.markdown(f"**{title}**")
    widgets.chart(session.cached(title, lambda: style.spec(draw()), shape, *depends), file or title.lower())


def histogram() -> None:
    if shape.column.levels:
        shares = level_shares(layout.values[name][layout.seen(name)], shape.column.levels)
        panel("Observed values", lambda: histograms.levels(shares, name))
    else:
        panel("Observed values", lambda: histograms.histogram(marginal(layout, name), name))


def against(picture: Picture, predictor: str | None, areas: Any) -> None:
    axis, subject = (f"Predicted {name}", "the fit") if predictor is None else (predictor, "the predictor")
    trend, depends = shape.trend(picture, predictor), (picture, predictor)
    with areas[0]:
        points = shape.points(picture, predictor)
        panel(f"Residuals against {subject}", lambda: residuals.residual_trend(trend, points, axis), *depends)
    with areas[1]:
        panel(f"Spread against {subject}", lambda: residuals.spread_trend(trend, axis), *depends)


def pick_predictor() -> str | None:
    if not read.predictors:
        return None
    return st.selectbox(
        "Predictor, the most telling first",
        read.predictors,
        format_func=lambda other: other if other in shape.terms else f"{other} (not in its model)",
        key=f"predictor {name}",
    )


def frequencies(predictor: str, areas: Sequence[Any]) -> None:
    for position, (outcome, frame) in enumerate(shape.shares(predictor).groupby("outcome", sort=False)):
        title = f"Share {'that is' if shape.column.levels else 'at'}"
        with areas[position % len(areas)]:
            panel(
                f"{title} {code(outcome)}",
                lambda frame=frame: residuals.shares(frame, predictor),  # type: ignore[misc]
                predictor,
                file=f"share {position + 1}",
            )


def numbers() -> None:
    label = st.segmented_control(
        "Residuals under", list(shape.pictures), default=read.best, required=True, key=f"scale {name} {read.best}"
    )
    picture = shape.pictures.get(str(label)) or shape.pictures[str(read.best)]
    notes = [f"{picture.label}: {read.faults[picture.label]}."] if picture.label in read.faults else []
    notes += ["The point masses are left out here."] * bool(shape.masses and picture.label != IN_USE)
    notes += [f"No log scale: {why}." for why in [shape.refusals.get("Log scale")] if why]
    st.caption(literal(" ".join(notes)) + " Green is what a right model would give.")

    bars = picture.histogram if shape.masses or picture.is_rescaled else None
    areas = st.columns(2 if bars is None else 3)
    with areas[0]:
        histogram()
    if bars is not None:
        with areas[1]:
            axis = f"{name} ({picture.label})" if picture.is_rescaled else name
            title = "Without the point mass" if shape.masses else "On this scale"
            panel(title, lambda: histograms.histogram(bars, axis), picture)
    with areas[-1]:
        panel("Q-Q plot of residuals", lambda: residuals.qq(quantiles(picture.residuals)), picture)
    against(picture, None, st.columns(2))
    if predictor := pick_predictor():
        areas = st.columns(3 if shape.outcomes else 2)
        against(picture, predictor, areas)
        if shape.outcomes:
            frequencies(predictor, areas[2:] + areas[:2])


def categories() -> None:
    predictor, areas = pick_predictor(), st.columns(3)
    with areas[0]:
        histogram()
    if predictor:
        frequencies(predictor, areas[1:] + areas[:1])


widgets.header("Shape", "A model describes a variable given its predictors, so residuals say more than the histogram.")
session.require_plan()
layout = session.layout()
if not layout.incomplete:
    widgets.verdict("fine", "No variable has gaps to impute, so there is no shape to judge.")
    widgets.next_step("models")
    st.stop()

glances = pilot.glances()
if wanting := [name for name, glance in glances.items() if glance["in_use"]]:
    widgets.verdict("caution", f"Under their present models, a pattern is left in {listed(wanting)}.")
else:
    widgets.verdict("fine", "Under their present models, no variable has a clear pattern left.")
rows = [
    {
        "state": "caution" if glance["in_use"] else "fine",
        "Variable": name,
        "Histogram": glance["histogram"],
        "Residuals of the plainest model": glance["plain"],
        "Left under its model": glance["in_use"] or "no clear pattern",
    }
    for name, glance in glances.items()
]
name = overview.pick(overview.overview(rows))
shape, read = pilot.shape(name)
widgets.verdict("note", literal(read.verdict) + "\n" + "".join(f"\n- {literal(remark)}" for remark in read.remarks))
if shape.column.levels or not shape.pictures:
    categories()
else:
    numbers()
if shape.step.later:
    weighing = listed(later_than(layout, name) or layout.outcomes)
    st.caption(
        f"Observed rows are judged as gaps are drawn: under its model, weighted by the likelihood of {weighing}."
    )
widgets.next_step("models")
