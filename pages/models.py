"""Each variable's model: the suggestion and its reason, the candidates, and the user's own choice."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from mice_core.advice import Comparison
from mice_core.advice.answers import candidate_in_use
from mice_core.advice.revising import own_keys, with_model, with_predictors, without_models
from mice_core.errors import InputError
from mice_core.formula import quoted
from mice_core.joint import model_for
from mice_core.plan import Plan
from mice_core.ui import candidates, compatibility, jobs, overview, pilot, session, widgets
from mice_core.ui.text import code, listed, literal

# The overview has room for a reason's gist, found by these words. The whole is shown for the variable picked.
_GISTS = {
    "was clearly worse": "A simpler model was clearly worse",
    "was not clearly worse": "No richer model was clearly better",
    "too few to compare": "Too few values to compare models",
    "the one model": "The one model that suits it",
}
_TERMS = {
    "scores(": "`scores(x)` is x by its ranks, on a bell-shaped scale, so that no extreme value dominates.",
    "cr(": "`cr(x)` is a smooth curve in x.",
    ":": "`a:b` lets the effect of a change with b.",
}


def change(revised: Callable[[], Plan]) -> None:
    """Take the revised plan, or keep the present one and say why. The suggestion is kept, to go back to."""
    variable = session.layout().plan.variable(name)
    try:
        session.update(plan=revised())
    except InputError as error:
        st.session_state["refusal"] = error
    else:
        if not own_keys(variable):
            session.notes().setdefault("suggestions", {})[name] = (groundwork, variable)


def use(keys: Mapping[str, Any]) -> None:
    change(lambda: with_model(session.layout(), name, keys))


def go_back(name: str) -> None:
    plan = without_models(session.require_table().plan, [name])
    made_on, suggested = session.notes().get("suggestions", {}).get(name, (None, None))
    if made_on == pilot.groundwork():
        keys = {key: getattr(suggested, key) for key in suggested.assumed if getattr(plan.variable(name), key) is None}
        assumed = [*(plan.variable(name).assumed or ()), *keys]
        plan = plan.with_variable(name, **keys, assumed=assumed, reason=suggested.reason)
    session.update(plan=plan)


def doubt(name: str) -> str | None:
    """Why advice would rule out the model that the user chose."""
    variable = layout.plan.variable(name)
    candidate = candidate_in_use(layout, name, variable) if "model" in own_keys(variable) else None
    return candidate.objection if candidate else None


def row(name: str) -> dict[str, Any]:
    variable, objection = layout.plan.variable(name), doubt(name)
    label = model_for(layout.columns[name], variable).label
    reason = variable.reason or "The plainest model of its kind"
    gist = next((gist for words, gist in _GISTS.items() if words in reason), reason)
    gist += ". Has curves or interactions" * ("its mean needed" in reason)
    if own_keys(variable):
        gist = "Your choice, against advice" if objection else "Your choice"
    return {
        "state": "caution" if objection else "note" if own_keys(variable) else "fine",
        "Variable": name,
        "Model": label,
        "Reason": gist,
    }


def explain() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if objection := doubt(name):
            widgets.verdict("caution", literal(f"You chose {model.label}, although {objection}."))
        elif own := own_keys(variable):
            what = " with predictors of your own" * ("predictors" in own)
            widgets.verdict("note", literal(f"Your choice: {model.label}{what}."))
        else:
            widgets.verdict("fine", literal(variable.reason or f"{model.label} is the plainest model of its kind."))
        if own_keys(variable):
            st.button("Back to the suggestion", key="back", on_click=widgets.guarded(go_back), args=(name,))
    if name not in layout.incomplete:
        st.caption(
            f"{code(name)} has no gaps. It has a model so that other variables' imputations can take account of it."
        )


def edit_predictors() -> None:
    required = layout.required_predictors(name)
    fixed = {term.text for term in layout.bound(required)}
    terms = variable.predictors
    if terms is None:
        terms = tuple(term.text for term in layout.terms(name)[0] if term.text not in fixed)
    offered = [term for other in layout.may_predict(name) if (term := quoted(other)) not in required]
    key = f"predictors {name}"
    st.session_state[key] = list(terms)
    st.multiselect(
        "Predictors",
        list(dict.fromkeys([*terms, *offered])),
        key=key,
        accept_new_options=True,
        placeholder="Pick a column, or type a term",
        help="Pick a column, or type a term such as `log(income)`, `I(age**2)`, `age*sex` or `cr(age, df=4)`.",
        on_change=lambda: change(lambda: with_predictors(session.layout(), name, st.session_state[key])),
    )
    notes = [meaning for sign, meaning in _TERMS.items() if any(sign in term for term in terms)]
    if required:
        notes.append(f"Always included, to keep it compatible with the analysis: {listed(required, most=12)}.")
    if layout.is_compatible and (later := layout.sequence[layout.stage(name) :]):
        notes.append(f"The imputations also take account of {listed(later)}, which it helps to predict.")
    st.caption(" ".join(notes))


def edit_model(comparison: Comparison) -> None:
    table = comparison.table[[not keys["varying_spread"] for keys in comparison.table["keys"]]]
    keys_of, can_fit = dict(zip(table["label"], table["keys"])), dict(zip(table["label"], table["can_fit"]))
    plain = model_for(layout.columns[name], variable.model_copy(update={"varying_spread": None}))
    st.session_state["model"], st.session_state["spread"] = plain.label, model.varying_spread
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Model",
            sorted(dict.fromkeys([*keys_of, plain.label]), key=lambda label: not can_fit.get(label, True)),
            format_func=lambda label: label if can_fit.get(label, True) else f"{label}: cannot be fitted",
            key="model",
            on_change=lambda: use(
                keys_of[st.session_state["model"]] | {"varying_spread": model.varying_spread or None}
            ),
        )
        st.toggle(
            "Spread varies with the predictors",
            key="spread",
            disabled=not model.has_spread,
            on_change=lambda: use(
                {"model": variable.model, "positive_part": variable.positive_part}
                | {"varying_spread": st.session_state["spread"]}
            ),
        )


widgets.header(
    "Models", "Each variable gets the simplest model that draws only possible values and is not clearly worse."
)
try:
    session.filled()
except InputError as error:  # a model from a saved plan may be the cause, and this is the page on which to drop it
    widgets.refuse(error)
    for name, variable in session.require_table().plan.variables.items():
        if own_keys(variable):
            st.button(f"Back to the suggestion for {code(name)}", on_click=widgets.guarded(go_back), args=(name,))
    st.stop()
layout, groundwork = session.layout(), pilot.groundwork()
if not layout.modelled:
    widgets.verdict("fine", "No variable has gaps to impute, so none needs a model.")
    widgets.next_step("impute")
    st.stop()

states = overview.overview(session.cached("model rows", lambda: [row(name) for name in layout.modelled], layout))
if layout.derived:
    st.caption(f"Computed from other columns, and so without a model: {listed(layout.derived)}.")
name = overview.pick({name: states[name] for name in layout.modelled})
variable = layout.plan.variable(name)
model = model_for(layout.columns[name], variable)
explain()
with st.container():
    if refusal := st.session_state.pop("refusal", None):
        widgets.verdict("problem", f"{literal(refusal)} Nothing has changed.")
model_area = st.container()
edit_predictors()
advisor = pilot.advisor()
shown = pilot.candidates(layout, advisor, name)
comparison = shown.comparison
with model_area:
    edit_model(comparison)

st.subheader("Candidates over the data", anchor=False)
if comparison.table["label"].iloc[0] != model.label:
    st.markdown(f"In this comparison, {literal(comparison.reason)}")
candidates.side_by_side(shown, model.label, use)
candidates.ranked(shown)
widgets.next_step("compatibility")
for other in jobs.next_to(name, list(states)):
    pilot.candidates(layout, advisor, other, jobs.ahead)
compatibility.assessment_of(layout, jobs.ahead)
