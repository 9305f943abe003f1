"""The models worth comparing for a variable, and why the rest are ruled out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from mice_core.evidence import piles
from mice_core.joint import Layout, model_for
from mice_core.models import MODELS, Model

_SPREAD_COST = 1.5
_MASS_COST = 1.5
_DEPARTURE_COST = 5.0  # of leaving the form of the planned analysis


@dataclass(frozen=True, eq=False)
class Candidate:
    keys: dict[str, Any]  # of the variable's entry in the plan
    model: Model
    complexity: float
    refusal: str | None  # it cannot be fitted
    objection: str | None  # it can be, but should not

    @property
    def is_admissible(self) -> bool:
        return not (self.refusal or self.objection)

    def varying(self, layout: Layout, name: str) -> Candidate | None:
        """The same with a spread that follows the predictors, if it has a spread."""
        keys = self.keys | {"varying_spread": True}
        model = model_for(layout.columns[name], layout.plan.variable(name).model_copy(update=keys))
        is_new = model.varying_spread and not self.model.varying_spread
        return replace(self, keys=keys, model=model, complexity=self.complexity + _SPREAD_COST) if is_new else None


def candidates(layout: Layout, name: str) -> list[Candidate]:
    """Simplest first."""
    column, variable = layout.columns[name], layout.plan.variable(name)
    seen = layout.seen(name)
    observed = column.values[seen]
    found = [] if column.levels else piles(observed)
    clear = tuple(pile.value for pile in found if pile.is_clear)
    on_bounds = [bound for bound in variable.bounds if column.kind == "continuous" and (observed == bound).sum() >= 3]
    masses = tuple(sorted({*(pile.value for pile in found), *on_bounds}))
    if variable.point_masses is not None:
        clear = masses = variable.point_masses
    suited = {key: model for key, model in MODELS.items() if column.kind in model.kinds}
    if layout.is_compatible and not layout.stage(name):
        suited = {key: model for key, model in suited.items() if not model.is_for_outcomes}
    plain = {key: model for key, model in suited.items() if not model.is_composite}

    options: list[tuple[dict[str, Any], float]] = [({"model": key}, model.complexity) for key, model in plain.items()]
    for key in suited.keys() - plain.keys():
        inner = {
            k: model for k, model in plain.items() if model.has_density and masses and "ordinal" not in model.kinds
        }
        for part, rest in inner.items():
            options.append(
                ({"model": key, "point_masses": masses, "positive_part": part}, rest.complexity + _MASS_COST)
            )
        if not inner:
            options.append(({"model": key}, _MASS_COST))

    listed, fitted = [], [seen & rows for rows in layout.groups.values()]
    for keys, complexity in options:
        model = model_for(column, variable.model_copy(update=keys))
        refusal = next(filter(None, (model.refusal(column.values[rows]) for rows in fitted if rows.any())), None)
        objection = None if refusal else model.objection(observed)
        if clear and column.kind == "continuous" and not model.is_composite:
            objection = objection or f"it would smooth away the pile of values at {clear[0]:g}"
        if model.support.outcomes and not column.levels and "ordinal" in model.kinds and model.has_density:
            complexity += 3  # a count's own values as levels: it fits any shape, but draws no value unseen
        listed.append(Candidate(keys, model, complexity, refusal, objection))
    return sorted(_keeping_analysis(layout, name, listed), key=lambda candidate: candidate.complexity)


def keeps_form(layout: Layout, model: Model) -> bool:
    """Whether, as the outcome's model, its mean has the form that the planned analysis assumes."""
    assert layout.analysis
    response, family = layout.analysis.response, layout.analysis.family
    computed = layout.derived.get(response.value) if response.operation == "column" else None
    response = computed if computed and computed.operation.startswith("log") else response
    if response.operation in ("log", "log2", "log10"):
        return model.form == "log"
    if response.operation not in ("column", "level", "+", "-") and not layout.models_a_binary_column:
        return False
    return model.form == family


def weighs_covariates(layout: Layout, name: str) -> bool:
    stands_aside = layout.models_response_itself and name in layout.outcomes
    return bool(layout.stage(name)) and not stands_aside and not set(layout.covariates).isdisjoint(layout.incomplete)


def _keeping_analysis(layout: Layout, name: str, listed: list[Candidate]) -> list[Candidate]:
    """An outcome keeps the analysis's form. Another is considered only where it weighs no covariate's draws."""
    if not (layout.is_compatible and name in layout.outcomes) or layout.models_response_itself:
        return listed
    keeping = [candidate for candidate in listed if keeps_form(layout, candidate.model)]
    if not any(candidate.is_admissible for candidate in keeping):
        return listed
    weighs = weighs_covariates(layout, name)
    objection = "its mean does not have the form of the planned analysis" if weighs else None
    return [
        c if c in keeping else replace(c, objection=c.objection or objection, complexity=c.complexity + _DEPARTURE_COST)
        for c in listed
    ]


def adaptable(listed: list[Candidate]) -> Candidate:
    """The admissible model that assumes least about shape, for a first look. Failing any, whatever can be fitted."""
    admissible = [c for c in listed if c.is_admissible] or [c for c in listed if not c.refusal] or listed
    if admissible[0].model.support.is_whole:
        return min(admissible, key=lambda candidate: abs(candidate.complexity - 1))
    return max(admissible, key=lambda c: (c.model.has_density, c.complexity % _DEPARTURE_COST, -c.complexity))
