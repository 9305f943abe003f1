"""Fill in a plan: formulas and support, then auxiliaries' places, then each variable's model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from mice_core.advice import places
from mice_core.advice.advisor import Advisor
from mice_core.advice.candidates import adaptable, candidates
from mice_core.advice.support import assuming, with_formulas, with_support
from mice_core.joint import Layout, compile_joint, default_model
from mice_core.plan import Plan, as_plan, reopened
from mice_core.sampler import Progress
from mice_core.sampler.chain import one_thread


def suggest(
    table: pd.DataFrame, plan: Plan | Mapping[str, Any] | None = None, progress: Progress | None = None
) -> Plan:
    """The plan with everything that it leaves open filled in. What it states is kept."""
    layout = advised(table, as_plan(plan), progress)
    compile_joint(layout)  # refuses now what `impute` would refuse
    return layout.plan


def advised(table: pd.DataFrame, plan: Plan, progress: Progress | None = None) -> Layout:
    formula = plan.analysis.formula if plan.analysis else ""
    # Places and predictors that were suggested for one analysis can bias another.
    layout = Layout.of(table, plan if plan.suggested_for in (None, formula) else reopened(plan))
    layout.require_usable()
    with one_thread():
        layout = _with_models(_with_places(with_support(with_formulas(table, layout))), progress)
    has_assumed = any(variable.assumed for variable in layout.plan.variables.values())
    return layout.with_plan(layout.plan.model_copy(update={"suggested_for": formula if has_assumed else None}))


def _with_places(layout: Layout) -> Layout:
    open_names = [name for name in layout.auxiliaries if layout.plan.variable(name).role is None]
    if not (layout.is_compatible and open_names and layout.incomplete):
        return layout
    screen = Advisor(layout).screen
    strengths = screen.with_outcome(open_names)
    first = places.first_places(layout, screen, strengths)
    layout = layout.with_plan(assuming(layout.plan, {name: {"role": place} for name, place in first.items()}))
    # Weights and cluster-wide columns stay put, as does one that defines or bounds another or is a listed predictor.
    listed = [term for variable in layout.plan.variables.values() for term in variable.predictors or ()]
    weights = layout.plan.analysis and layout.plan.analysis.weights
    fixed = {
        *layout.order,
        *layout.cluster_wide,
        weights,
        *(name for term in layout.bound(listed) for name in term.names),
    }
    movable = [name for name in strengths if first[name] == "before_outcome" and name not in fixed]
    strong = [name for name in movable if places.is_strong(screen, strengths[name])][: places.MOST_TRIED]
    if not strong or not set(layout.covariates) & set(layout.incomplete):
        return layout
    models = {name: adaptable(candidates(layout, name)).model for name in strong}
    after = places.after_outcome(*Advisor(layout).pilot, {n: m for n, m in models.items() if m.has_density})
    return layout.with_plan(assuming(layout.plan, {name: {"role": "after_outcome"} for name in after}))


def _with_models(layout: Layout, progress: Progress | None) -> Layout:
    advisor = Advisor(layout)
    open_names = [name for name in layout.modelled if layout.plan.variable(name).model is None]
    choices: dict[str, dict[str, Any]] = {
        name: {"predictors": advisor.predictors(name)}
        for name in layout.modelled
        if name not in open_names and advisor.is_too_wide(name)
    }
    # A user who named every incomplete variable's model gets the plain model for a complete one that weighs them.
    wants_advice = any(name in layout.incomplete for name in open_names)
    for done, name in enumerate(open_names):
        if progress:
            progress(done / len(open_names), f"Comparing models, variable {done + 1} of {len(open_names)}")
        keys = advisor.choice(name) if wants_advice else {"model": default_model(layout.columns[name])}
        stated = layout.plan.variable(name)
        choices[name] = {key: value for key, value in keys.items() if key == "reason" or getattr(stated, key) is None}
    return layout.with_plan(assuming(layout.plan, choices)) if choices else layout
