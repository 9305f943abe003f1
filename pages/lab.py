"""The simulation lab: many studies with a known truth, and how each method does on them."""

from typing import get_args

import pandas as pd
import streamlit as st

from mice_core.charts.teaching import piled_intervals
from mice_core.lessons.glossary import GLOSSARY
from mice_core.simulation import Summary
from mice_core.simulation.lab import TOPICS, Experiment, Studies, faults
from mice_core.simulation.methods import METHODS, M
from mice_core.simulation.missingness import Mechanism
from mice_core.ui import jobs, teaching, widgets

OPENING = Experiment()
ENOUGH_TO_JUDGE = 20


def settings() -> Experiment:
    columns = st.columns([2.6, 2.6, 2.2, 1.3, 1.3], vertical_alignment="top")
    with columns[0]:
        topic = st.selectbox("Scenario", list(TOPICS), **teaching.in_link("scenario"))
    with columns[1]:
        mechanisms = get_args(Mechanism)
        why = st.segmented_control(
            "Why values are missing", mechanisms, default=OPENING.mechanism, required=True, **teaching.in_link("why")
        )
    with columns[2]:
        missing = st.slider("Share missing (%)", 10, 70, round(100 * OPENING.share), 5, **teaching.in_link("missing"))
    with columns[3]:
        sizes = [100, 200, OPENING.rows, 1000, 2000]
        rows = st.selectbox("Rows", sizes, sizes.index(OPENING.rows), **teaching.in_link("rows"))
    with columns[4]:
        counts = [50, OPENING.studies, 500]
        studies = st.selectbox("Studies", counts, counts.index(OPENING.studies), **teaching.in_link("studies"))
    with st.container(horizontal=True, vertical_alignment="center"):
        picked = st.pills(
            "Methods",
            list(METHODS),
            selection_mode="multi",
            default=OPENING.methods,
            label_visibility="collapsed",
            **teaching.in_link("methods"),
        )
        methods = tuple(method for method in METHODS if method in picked)
        teaching.link(
            {"scenario": topic, "why": why, "missing": missing, "rows": rows, "studies": studies, "methods": methods}
        )
    return Experiment(topic, missing / 100, why, rows, methods, studies)


def row(summary: Summary | None, studies: int) -> dict[str, str]:
    if summary is None:
        return {"Reading": widgets.badge("problem", "No answer in any study")}

    def figure(value: float, error: float, form: str) -> str:
        return f"{value:{form}}" + (f" :gray[± {error:{form.lstrip('+')}}]" if summary.studies > 1 else "")

    found = faults(summary)
    reading = (
        widgets.badge("problem", ", ".join(found).capitalize()) if found else widgets.badge("fine", "No fault seen")
    )
    failed = studies - summary.studies
    return {
        "Reading": (reading if summary.studies >= ENOUGH_TO_JUDGE else "Too early to say")
        + f" No answer in {failed}" * bool(failed),
        "Bias (%)": figure(summary.bias_percent, summary.bias_mc_error, "+.1f"),
        "Coverage (%)": figure(summary.coverage_percent, summary.coverage_mc_error, ".1f"),
        "Width": figure(summary.interval_width, summary.width_mc_error, ".3f"),
        "Impossible values": figure(summary.impossible_per_table, summary.impossible_mc_error, ".1f"),
    }


def show(studies: Studies, is_final: bool = False) -> None:
    if len(intervals := experiment.intervals(studies)):
        chart = piled_intervals(
            intervals, list(experiment.methods), topic.quantity, experiment.truth, experiment.studies
        )
        widgets.chart(chart, "lab intervals", downloads=is_final)
    rows = {method: row(summary, len(studies)) for method, summary in experiment.summaries(studies).items()}
    st.table(pd.DataFrame(rows.values(), index=list(rows)).fillna(""), border="horizontal")


def run(experiment: Experiment, progress: jobs.Report) -> Studies:
    studies = []
    for study in experiment.run(jobs.call_for_lab):
        studies.append(study)
        progress(len(studies) / experiment.studies, f"{len(studies)} of {experiment.studies} studies", tuple(studies))
    return studies


widgets.header("Lab", "One simulated study, repeated many times. A sound 95% interval holds the truth in 19 of 20.")
experiment = settings()
topic = TOPICS[experiment.topic]
cause = f" Here that is {topic.cause}." * (experiment.mechanism == "MAR")
st.markdown(f"{topic.story} {GLOSSARY[experiment.mechanism]}{cause}")
results = st.container()

about_figures, about_methods = st.columns(2, gap="large")
with about_figures:
    st.header("Terms", anchor=False)
    teaching.terms(
        ("Bias", "Coverage", "Too sure", "Width", "Impossible values", "Monte Carlo error", *get_args(Mechanism))
    )
with about_methods:
    st.header("Methods", anchor=False)
    st.markdown("\n".join(f"- **{name}.** {method.description}" for name, method in METHODS.items()))
    st.caption(f"Methods that draw make {M} imputations. Mean imputation and clipping are offered nowhere else.")

with results:
    if not experiment.methods:
        widgets.verdict("note", "Pick at least one method to compare.")
    else:
        studies = jobs.run("Simulating", lambda progress: run(experiment, progress), experiment, show=show, lane="lab")
        show(studies, is_final=True)
