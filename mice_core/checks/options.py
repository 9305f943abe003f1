"""Other models that a variable could have, as changes to its entry in the plan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mice_core.advice import with_support
from mice_core.advice.candidates import Candidate, adaptable, candidates
from mice_core.advice.comparison import MODEL_KEYS
from mice_core.advice.mean_function import MeanFunction
from mice_core.findings import Remedy
from mice_core.formula import quoted
from mice_core.joint import Factor, Layout, model_for
from mice_core.words import number

Keys = dict[str, Any]


def other_models(layout: Layout, name: str, masses: tuple[float, ...] | None = None) -> list[Candidate]:
    """Those with a density that respect the support, simplest first. Their keys carry any bound that they rest on."""
    variable = layout.plan.variable(name)
    cleared = {"model": None, "positive_part": None, "point_masses": masses or variable.point_masses}
    supported = with_support(layout.with_plan(layout.plan.with_variable(name, **cleared)))
    inferred = supported.plan.variable(name)
    bounds = {key: getattr(inferred, key) for key in ("lower", "upper") if getattr(variable, key) is None}
    shared = {"point_masses": None, "positive_part": None} | {k: v for k, v in bounds.items() if v is not None}
    return [
        Candidate(shared | candidate.keys, candidate.model, candidate.complexity, None, None)
        for candidate in candidates(supported, name)
        if candidate.is_admissible and candidate.model.has_density
    ]


def safer_model(layout: Layout, name: str, otherwise: str) -> Remedy:
    """The model that assumes least, unless the variable has it already."""
    variable = layout.plan.variable(name)
    listed = other_models(layout, name) if name in layout.modelled else []
    keys = adaptable(listed).keys if listed else {}
    if all(value is None or getattr(variable, key) == value for key, value in keys.items()):
        return Remedy(otherwise)
    return Remedy(use_model(layout, name, keys), {"variables": {name: keys}})


def use_model(layout: Layout, name: str, keys: Mapping[str, Any]) -> str:
    model = model_for(layout.columns[name], layout.plan.variable(name).model_copy(update=keys))
    bounds = [f"{key} bound {number(keys[key])}" for key in ("lower", "upper") if key in keys]
    return f"Change the model of {name} to: {', '.join([model.label, *bounds])}."


def listed_predictors(layout: Layout, factor: Factor) -> list[str]:
    """The factor's terms, without those that compatibility adds anyway."""
    required = {term.text for term in layout.bound(layout.required_predictors(factor.name))}
    return [term.text for term in factor.terms if term.text not in required]


def go_compatible(layout: Layout) -> Remedy:
    """Models that were advised for ordinary chains, or that cannot be weighted, are chosen afresh."""
    variables: dict[str, Keys] = {}
    for name in layout.modelled:
        variable = layout.plan.variable(name)
        keys: Keys = {key: None for key in variable.assumed or () if key in (*MODEL_KEYS, "predictors")}
        if not model_for(layout.columns[name], variable).has_density:
            keys["model"] = None
        if variable.predictors and "predictors" not in keys and name not in layout.outcomes:
            terms = layout.bound(list(variable.predictors))
            keys["predictors"] = [t.text for t in terms if set(layout.outcomes).isdisjoint(layout.sources(t.names))]
        if keys:
            variables[name] = keys
    text = "Impute compatibly with the planned analysis."
    return Remedy(text, {"analysis": {"compatible": True}, "variables": variables})


def entered(layout: Layout, name: str, other: str) -> str:
    """The term by which advice would let `other` predict `name`."""
    model = model_for(layout.columns[name], layout.plan.variable(name))
    return next(iter(MeanFunction(names=(other,)).predictors(layout, name, model)), quoted(other))


def curves(layout: Layout, name: str, others: tuple[str, ...]) -> list[str]:
    """Terms that could bend the mean of `name` in one column, or let two act together; the most flexible last."""
    terms = [entered(layout, name, other) for other in others]
    if len(terms) > 1:
        return [":".join(terms)]
    column, term = layout.columns[others[0]], terms[0]
    splines = [f"cr({term}, df=4)", f"cr({term}, df=7)"]
    if column.missing.any():  # a natural spline is straight beyond the data, and so invites no wild draws
        return splines
    return [f"I({term}**2)", *[f"log({term})"] * int(column.values.min() > 0), *splines]
