"""What depends on what in the joint, and where each auxiliary stands."""

from __future__ import annotations

import numpy as np
import pandas as pd

from mice_core.advice import reopened
from mice_core.advice.support import assuming
from mice_core.compatibility.departures import PlannedFit
from mice_core.compatibility.fitted import FittedJoint
from mice_core.joint import Joint, Layout
from mice_core.joint.parts import RESPONSE
from mice_core.plan import Plan

PLACES = {
    "before_outcome": "Before the outcome",
    "after_outcome": "After the outcome",
    "covariates_only": "Covariates only",
}


def for_new_joint(plan: Plan) -> Plan:
    """Open again what was suggested for another joint. Even under a model of the user's, that includes predictors."""
    stale = [name for name, variable in plan.variables.items() if "predictors" in (variable.assumed or ())]
    for name in stale:
        plan = plan.decided(name, predictors=None)
    return reopened(plan)


def with_places(plan: Plan, places: dict[str, str]) -> Plan:
    """The plan with some auxiliaries moved. The others keep their places."""
    for name, place in places.items():
        plan = plan.decided(name, role=place)
    suggested = {name: v.role for name, v in plan.variables.items() if v.role in PLACES and "role" in (v.assumed or ())}
    return assuming(for_new_joint(plan), {name: {"role": role} for name, role in suggested.items()})


def variables(layout: Layout, joint: Joint) -> pd.DataFrame:
    """A row for each variable of the joint: variable, place, gaps, model."""

    def place(name: str) -> str:
        if name in layout.derived and layout.analysis and name in layout.analysis.names:
            return "outcome" if name in layout.analysis.formula.outcome_names else "covariate"
        if name in layout.derived:  # it stands with the last of its sources
            return place(max(layout.sources((name,)), key=layout.stage))
        return "auxiliary" if name in layout.auxiliaries and not layout.is_compatible else layout.place(name)

    def model(name: str) -> str:
        if name in layout.derived:
            return "Computed from others"
        key = (
            RESPONSE
            if layout.models_response_itself and name in layout.outcomes and name not in joint.factors
            else name
        )
        return joint.factors[key][0].model.label if key in joint.factors else "None needed"

    names = [name for name in layout.usable if name != layout.plan.by or name in layout.covariates]
    names.sort(key=layout.stage)
    rows = [(name, place(name), int(layout.gaps(name).sum()), model(name)) for name in names]
    return pd.DataFrame(rows, columns=["variable", "place", "gaps", "model"])


def dependencies(layout: Layout, joint: Joint) -> pd.DataFrame:
    """A row for each variable that a model uses: variable, predictor, how."""
    found: dict[tuple[str, str], str] = {}
    for factor, *_ in joint.factors.values():
        for term in sorted(factor.terms, key=lambda term: not term.is_plain):
            how = "As it is" if term.is_plain else "In a curve or interaction"
            found |= {(factor.name, name): how for name in term.names}
    found |= {(name, source): "By formula" for name, formula in layout.derived.items() for source in formula.names}
    return pd.DataFrame([(*pair, how) for pair, how in found.items()], columns=["variable", "predictor", "how"])


def auxiliaries(layout: Layout, fitted: FittedJoint | None) -> pd.DataFrame:
    """A row for each auxiliary: variable, place, is_suggested, and what it adds to the analysis's own terms.

    `adds` is in the units of a departure, on the pilot imputation; `chance` is what noise alone could give.
    """
    names = layout.auxiliaries if layout.is_compatible else []
    sizes = np.full((len(names), 2), np.nan)
    if fitted and names:
        fit = PlannedFit(fitted.layout, fitted.space.values, np.arange(fitted.space.size))
        for row, name in zip(sizes, names):
            size, rank = fit.added(fit.columns(name))
            row[:] = size, fit.chance(max(rank, 1), fitted.space.size)
    stated = [layout.plan.variable(name) for name in names]
    return pd.DataFrame(
        {
            "variable": pd.Series(names, dtype=str),
            "place": pd.Series([layout.place(name) for name in names], dtype=str),
            "is_suggested": [variable.role is None or "role" in (variable.assumed or ()) for variable in stated],
            "adds": sizes[:, 0],
            "chance": sizes[:, 1],
        }
    )
