"""The histogram beside the conditional picture, which is what a model has to get right."""

import streamlit as st

from mice_core.advice.revising import later_than
from mice_core.charts.vega import Spec
from mice_core.shape.pictures import IN_USE
from mice_core.ui import jobs, overview, pilot, session, widgets
from mice_core.ui.text import listed, literal

ACROSS = 3
SCALES = (
    "Each is a plain regression on the variable's predictors, after another rescaling: none, the logarithm, the "
    "log odds of a share (logit), or the best-fitting power (Box-Cox). **Its model** is the one that will impute it."
)


def show(charts: dict[str, Spec]) -> dict[str, Spec]:
    across, titles = min(max(len(charts), 2), ACROSS), list(charts)
    for start in range(0, len(titles), across):
        for area, title in zip(st.columns(across), titles[start:]):
            with area:
                widgets.chart(charts[title], title, downloads=False)
    return charts


def pick_predictor() -> str | None:
    if not read.predictors:
        return None
    return st.selectbox(
        "Predictor, the most telling first",
        read.predictors,
        format_func=lambda other: other if other in shape.terms else f"{other} (not in its model)",
        key=f"predictor {name}",
    )


def pick_picture() -> str:
    key = f"scale {name} {read.best}"
    label = st.segmented_control(
        "Residuals under", list(shape.pictures), default=read.best, required=True, key=key, help=SCALES
    )
    label = str(label if label in shape.pictures else read.best)
    notes = [f"{label}: {read.faults[label]}."] if label in read.faults else []
    notes += ["The point masses are left out here."] * bool(shape.masses and label != IN_USE)
    notes += [f"No log scale: {why}." for why in [shape.refusals.get("Log scale")] if why]
    st.caption(literal(" ".join(notes)) + " Green is what a right model would give.")
    return label


widgets.header("Shape", "Which shape should a model have? Look at residuals: how far values lie from their prediction.")
session.require_plan()
layout = session.layout()
if not layout.incomplete:
    widgets.verdict("fine", "No variable has gaps to impute, so there is no shape to judge.")
    widgets.next_step("models")
    st.stop()

glances = pilot.glances()
if wanting := [name for name, glance in glances.items() if glance.words["in_use"]]:
    widgets.verdict("caution", f"Under their present models, a pattern is left in {listed(wanting)}.")
else:
    widgets.verdict("fine", "Under their present models, no variable has a clear pattern left.")
rows = [
    {
        "state": "caution" if glance.words["in_use"] else "fine",
        "Variable": name,
        "Histogram": glance.words["histogram"],
        "Residuals of the plainest model": glance.words["plain"],
        "Left under its model": glance.words["in_use"] or "no clear pattern",
    }
    for name, glance in glances.items()
]
states = overview.overview(rows)
name = overview.pick(states)
panels = pilot.panels(glances[name].shape)
shape, read = panels.shape, panels.read
widgets.verdict("note", literal(read.verdict) + "\n" + "".join(f"\n- {literal(remark)}" for remark in read.remarks))
if read.best is None:
    predictor, menu = pick_predictor(), st.container()
    shown = show(panels.overall(None) | panels.along(None, predictor))
else:
    label, menu = pick_picture(), st.container()
    shown = show(panels.overall(label)) | show(panels.along(label, None))
    if predictor := pick_predictor():
        shown |= show(panels.along(label, predictor))
with menu:
    widgets.pictures(shown, "shape")
if shape.step.later:
    weighing = listed(later_than(layout, name) or layout.outcomes)
    st.caption(f"The predictions also take account of {weighing}, as the imputations will.")
widgets.next_step("models")
for other in jobs.next_to(name, list(states)):
    pilot.panels(glances[other].shape, jobs.ahead)
