"""The parts of the Compatibility page."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mice_core.charts import compatibility as charts
from mice_core.charts import joint, style
from mice_core.compatibility import PLACES, Assessment, assess, compare_approaches, for_new_joint, with_places
from mice_core.compatibility.implied import LARGE, NEGLIGIBLE
from mice_core.findings import Remedy
from mice_core.joint import Layout
from mice_core.result import impute
from mice_core.study import Study
from mice_core.ui import jobs, session, widgets
from mice_core.ui.text import code, listed, literal
from mice_core.words import counted

_SEVERITY = {"in conflict": "problem", "unknown": "caution"}
_MARKS = {"represented": "fine", "lost": "problem", "not shown": "caution", "not needed": "note"}
_MARKS |= {"no clear conflict": "fine", "conflict": "problem", "unknown": "caution"}
_COMPARING = "Running the three approaches"
_MOST_RECORDS = 200


def assessment_of(layout: Layout, run: Callable[..., Any] = jobs.run) -> Assessment:
    return run("Checking compatibility", partial(assess, layout), layout.plan)


def _apply(remedy: Remedy) -> None:
    """These remedies change the joint, so the models that were suggested for the old one are decided afresh."""
    session.update(plan=for_new_joint(remedy.apply(session.require_table().plan)))


def switch(study: Study) -> None:
    def change() -> None:
        _apply(Remedy("", {"analysis": {"compatible": st.session_state["compatible"]}}))

    if study.plan.analysis:
        st.session_state["compatible"] = study.plan.analysis.compatible
        st.toggle(
            f"Impute compatibly with {code(study.plan.analysis.formula)}",
            key="compatible",
            on_change=widgets.guarded(change),
            help="Off gives ordinary chained equations, with each variable's model chosen on its own.",
        )


def verdict(assessment: Assessment) -> None:
    found = assessment.verdict
    widgets.verdict(_SEVERITY.get(found.label, "fine"), f"**{found.label.capitalize()}.** {literal(found.reason)}")
    if found.remedy and found.remedy.changes:
        st.button(literal(found.remedy.text), type="primary", on_click=widgets.guarded(_apply), args=(found.remedy,))
    elif found.remedy:
        st.markdown(literal(found.remedy.text))
    for caveat in assessment.caveats:
        st.markdown(f"{widgets.badge('caution')} {literal(caveat)}")


def the_joint(assessment: Assessment, layout: Layout) -> None:
    st.caption(
        "Together, the variables' models form one **joint model** of the table. An arrow runs from predictors to what "
        "they predict. A gap is drawn to suit both its own model and the values that it helps to predict."
        if layout.is_compatible
        else "Each variable with gaps has a model of its own, given the others. Nothing makes them fit "
        "together as one **joint model** of the table."
    )
    drawn = partial(joint.joint_picture, assessment.variables, layout.is_compatible)
    widgets.chart(session.cached("joint", lambda: style.spec(drawn()), assessment), "joint", width="stretch")
    matrix = st.expander("Which model uses which variable", key="matrix", on_change="rerun")
    if matrix.open and len(assessment.dependencies):
        with matrix:
            order = list(assessment.variables["variable"])
            widgets.chart(joint.dependency_matrix(assessment.dependencies, order), "dependencies")
    if len(assessment.auxiliaries):
        _places(assessment)


def _places(assessment: Assessment) -> None:
    table, key = assessment.auxiliaries, f"places {id(assessment)}"

    def move() -> None:
        named, edits = {label: place for place, label in PLACES.items()}, st.session_state[key]["edited_rows"]
        moved = {table["variable"][row]: named[edit["place"]] for row, edit in edits.items()}
        session.update(plan=with_places(session.require_table().plan, moved))

    st.subheader("Where each auxiliary stands", anchor=False)
    st.caption(
        "An auxiliary helps to impute, but is not in your analysis. Double-click its place to change it.  \n"
        "**Before the outcome:** the usual place. **After the outcome:** a later measure or a consequence of it. "
        "**Covariates only:** it tells nothing more about the outcome."
    )
    unit = f" ({assessment.implied.unit})" if assessment.implied else ""
    shown = table.assign(
        place=table["place"].map(PLACES), chosen=table["is_suggested"].map({True: "Suggestion", False: "You"})
    )
    st.data_editor(
        shown[["variable", "place", "chosen", "adds"]].dropna(axis=1, how="all"),
        key=key,
        on_change=widgets.guarded(move),
        hide_index=True,
        disabled=["variable", "chosen", "adds"],
        column_config={
            "variable": "Auxiliary",
            "place": st.column_config.SelectboxColumn("Place", options=list(PLACES.values()), required=True),
            "chosen": "Chosen by",
            "adds": st.column_config.NumberColumn(f"Adds to the outcome's prediction{unit}", format="%.2f"),
        },
    )


def _marked(status: str) -> str:
    return f"{widgets.MARKS[_MARKS[status]]} {status}"


def representation(assessment: Assessment) -> None:
    if len(table := assessment.representation_table):
        st.caption(
            "Do each variable's imputations keep its tie to the outcome, and each term of the analysis? "
            "The link is the scale on which the analysis models the outcome, such as log odds."
        )
        shown = widgets.marked(table.map(_marked).rename_axis("Variable"), *table.columns)
        st.dataframe(shown, row_height=28, height=int(28 * min(len(table), 14.5)) + 37)
        if (table == "not shown").any(axis=None):
            st.caption("Not shown: the variables meet, but not provably in the form that the analysis has.")
    st.subheader("Do any two variables' models contradict each other?", anchor=False)
    pairs = assessment.pairs
    if pairs.empty:
        st.markdown("No two variables with gaps are modelled on each other, so none can conflict.")
        return
    count = int((pairs["status"] == "conflict").sum())
    st.markdown(f"Of {counted(len(pairs), 'pair')}, **{count or 'none'}** clearly conflict{'s' * (count <= 1)}.")
    st.dataframe(
        pairs.assign(status=pairs["status"].map(_marked)),
        hide_index=True,
        height=min(len(pairs), 6) * 35 + 38,
        column_config={
            "first": "Variable",
            "second": "and",
            "status": "Verdict",
            "disagreement": st.column_config.NumberColumn(
                "Disagreement",
                format="%.2f",
                help="Two models fit together only if they give the same odds ratios. This is the mean gap between "
                "theirs, as probabilities: 0 is agreement, and 0.1 beyond chance is a conflict.",
            ),
            "why": "Models",
        },
    )


def implied_analysis(assessment: Assessment) -> None:
    implied = assessment.implied
    if implied is None:
        st.markdown(f"No implied analysis was worked out. {literal(assessment.verdict.reason)}")
        return
    if implied.method == "derived":
        law = code(f"N({implied.mean}, {implied.variance:.3g})")
        st.markdown(f"**Derived**, as all is normal and linear. Given the covariates, the outcome is {law}.")
    else:
        st.markdown(f"**Simulated:** the planned analysis, fitted to {implied.rows:,} rows drawn from the joint model.")
    left, right = st.columns([2, 3], gap="large")
    with left:
        number = partial(st.column_config.NumberColumn, format="%.4g")
        st.dataframe(
            implied.coefficients.rename_axis("Term"),
            column_config={"planned": number("Planned"), "implied": number("Implied by the joint model")},
        )
        st.caption("Planned is the fit to one trial imputation. Neither column is a result to report.")
    with right:
        if implied.departures.empty:
            st.markdown("The analysis already holds every curve and two-way interaction that could be tried.")
        else:
            beyond = f", beyond {listed(implied.richer)}" if implied.richer else ""
            st.caption(f"What would further terms add in the joint model{beyond}? Under the planned form, nothing.")
            widgets.chart(charts.departures(implied.departures, implied.unit, NEGLIGIBLE, LARGE), "departures")


def one_record(assessment: Assessment, layout: Layout) -> None:
    names = sorted(layout.incomplete, key=lambda name: (name not in layout.covariates, name in layout.auxiliaries))
    names = [name for name in names if len(assessment.records(name))]
    if not names:
        st.markdown("There is no gap to draw.")
        return
    with st.container(horizontal=True):
        name = widgets.pick_variable(names)
        rows = assessment.records(name)[:_MOST_RECORDS].tolist()
        row = st.selectbox("Record", rows, format_func=lambda row: f"Row {row + 1:,}", key=f"record of {name}")
    record = assessment.record(name, row)
    given = [f"{code(other)} = {literal(value)}" for other, value in record.given.items()]
    drawn = "" if record.mean is None else f"Its draws have mean **{record.mean:.4g}** and SD **{record.sd:.4g}**. "
    more = f", and {len(given) - 5} more" * (len(given) > 5)
    st.markdown(drawn + f"Given: {', '.join(given[:5]) or 'nothing'}{more}.")
    panels = [(record.masses, charts.record_masses, "masses"), (record.curves, charts.record_curves, "curves")]
    panels = [panel for panel in panels if len(panel[0])]
    is_pile = len(panels) == 2 and record.masses["value"].nunique() <= 2
    for column, (table, chart, title) in zip(st.columns([1, 2] if is_pile else len(panels)), panels):
        with column:
            widgets.chart(chart(table, name), f"record {title}")
    st.caption(
        "The gap is drawn from its own model times the likelihood: how well each value would explain the variables "
        "that it helps to predict, such as the outcome."
        if record.is_weighted
        else "This gap is drawn from its own model alone."
    )
    if layout.plan.by:
        st.caption(f"Shown for all levels of {code(layout.plan.by)} together. The run fits each level apart.")


def three_approaches(study: Study, layout: Layout) -> None:
    if not (layout.analysis and layout.incomplete):
        st.markdown("The approaches can differ only with an analysis, and gaps to impute.")
        return
    m, seed = max(study.settings.m, 2), study.settings.seed
    st.caption(
        f"Your table, imputed {m} times in each of three ways: compatibly from the analysis's variables alone, "
        "compatibly with the auxiliaries, and by ordinary chained equations (separate conditionals)."
    )
    depends = (study.plan, m, seed)
    offer = st.empty()
    if not (jobs.is_started(_COMPARING, *depends) or offer.button("Run all three", type="primary")):
        return
    offer.empty()
    run = partial(impute, study.table, m=m, seed=seed, **jobs.processes())
    estimates = jobs.run(_COMPARING, partial(compare_approaches, layout, run), *depends)
    terms = list(dict.fromkeys(estimates["term"]))
    term = st.selectbox("Term", terms, index=len(terms) - 1)
    widgets.chart(charts.approaches(estimates, term), "approaches")
    number = partial(st.column_config.NumberColumn, format="%.4g")
    st.dataframe(
        estimates.loc[estimates["term"] == term, ["approach", "estimate", "width", "mc_error"]],
        hide_index=True,
        column_config={
            "approach": "Approach",
            "estimate": number("Estimate"),
            "width": number("Width of the 95% interval"),
            "mc_error": number("Monte Carlo error"),
        },
    )
    for approach in estimates.loc[~estimates["has_settled"], "approach"].unique():
        st.markdown(f"{widgets.badge('caution')} {approach}: the chains did not settle.")
    st.caption("A narrower interval is better only if its approach is right: one that loses a term is narrow and off.")
