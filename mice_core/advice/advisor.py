"""Fill in a plan: support, then auxiliaries' places, then each variable's predictors and model."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mice_core.advice import places
from mice_core.advice.candidates import adaptable, candidates
from mice_core.advice.heldout import Trial, some
from mice_core.advice.predictors import Screen
from mice_core.advice.ranking import Ranking, rank
from mice_core.advice.support import assuming, with_support
from mice_core.formula import quoted
from mice_core.joint import Layout, compile_joint, default_model
from mice_core.plan import Plan, as_plan
from mice_core.sampler import Chain, Progress, Workspace, advance
from mice_core.sampler.chain import one_thread

_PILOT_ROWS = 6_000
_PILOT_SWEEPS = 8


def suggest(
    table: pd.DataFrame, plan: Plan | Mapping[str, Any] | None = None, progress: Progress | None = None
) -> Plan:
    """The plan with everything that it leaves open filled in. What it states is kept."""
    layout = advised(table, as_plan(plan), progress)
    compile_joint(layout)  # refuses now what `impute` would refuse
    return layout.plan


def advised(table: pd.DataFrame, plan: Plan, progress: Progress | None = None) -> Layout:
    layout = Layout.of(table, plan)
    layout.require_usable()
    with one_thread():
        layout = _with_places(with_support(layout))
        advisor = Advisor(layout)
        open_names = [name for name in layout.modelled if layout.plan.variable(name).model is None]
        if not set(open_names) & set(layout.incomplete):  # only complete variables, which take their plain model
            choices = {name: {"model": default_model(layout.columns[name])} for name in open_names}
        else:
            choices = {}
            for done, name in enumerate(open_names):
                if progress:
                    progress(done / len(open_names), f"Comparing models, variable {done + 1} of {len(open_names)}")
                ranking = advisor.ranking(name)
                choices[name] = {**ranking.chosen.keys, "predictors": ranking.predictors, "reason": ranking.reason}
    # A model that lists no predictors takes every column, unless the data cannot carry that.
    for name in layout.modelled:
        if layout.plan.variable(name).predictors is None and "predictors" not in choices.get(name, {}):
            if advisor.is_too_wide(name):
                choices[name] = choices.get(name, {}) | {"predictors": advisor.predictors(name)}
    stated = {name: layout.plan.variable(name).model_dump(exclude_none=True) for name in choices}
    made = {
        name: {k: v for k, v in keys.items() if k not in stated[name] or k == "reason"}
        for name, keys in choices.items()
    }
    return layout.with_plan(assuming(layout.plan, made)) if made else layout


def reopened(plan: Plan, *names: str) -> Plan:
    """The plan without what `suggest` assumed, for `names` or for every variable, so that it can decide afresh."""
    assumed = {name: plan.variable(name).assumed for name in names or plan.variables}
    cleared = {name: dict.fromkeys([*keys, "assumed", "reason"]) for name, keys in assumed.items() if keys}
    variables = plan.updated({"variables": cleared}).to_dict()["variables"]
    return Plan.from_dict(plan.to_dict() | {"variables": {name: keys for name, keys in variables.items() if keys}})


def _with_places(layout: Layout) -> Layout:
    open_names = [name for name in layout.auxiliaries if layout.plan.variable(name).role is None]
    if not (layout.is_compatible and open_names and layout.incomplete):
        return layout
    advisor = Advisor(layout)
    strengths = advisor.screen.with_outcome(open_names)
    first = places.first_places(layout, advisor.screen, strengths)
    layout = layout.with_plan(assuming(layout.plan, {name: {"role": place} for name, place in first.items()}))
    bound = {*layout.order}  # a column that others are defined by stays where it is
    strong = [
        name
        for name, z in strengths.items()
        if z > places.STRONG and first[name] == "before_outcome" and name not in bound
    ]
    if not strong or not set(layout.covariates) & set(layout.incomplete):
        return layout
    pilot, space = Advisor(layout).pilot
    models = {name: adaptable(candidates(layout, name)).model for name in strong[: places.MOST_TRIED]}
    after = places.after_outcome(pilot, space, {name: model for name, model in models.items() if model.has_density})
    return layout.with_plan(assuming(layout.plan, {name: {"role": "after_outcome"} for name in after}))


class Advisor:
    """Evidence on one layout's variables, from a pilot imputation of at most a few thousand rows."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @cached_property
    def _sample(self) -> Layout:
        layout = self.layout
        if layout.size <= _PILOT_ROWS:
            return layout
        # However rare a variable's gaps, values or levels are, some are kept.
        rows = [some(np.arange(layout.size), _PILOT_ROWS)]
        for name in layout.modelled:
            for cells in (layout.seen(name), layout.gaps(name)):
                rows.append(some(np.flatnonzero(cells), 300) if cells[rows[0]].sum() < 300 else rows[0][:0])
        return layout.take(np.unique(np.concatenate(rows)))

    @cached_property
    def screen(self) -> Screen:
        return Screen(self._sample)

    def is_too_wide(self, name: str) -> bool:
        return sum(map(self.screen.width, self.layout.may_predict(name))) > max(self.layout.seen(name).sum() / 2, 1)

    def predictors(self, name: str) -> list[str]:
        """Those that the plan lists, or else the screen's choice; without what compatibility adds anyway."""
        layout = self.layout
        if (listed := layout.plan.variable(name).predictors) is not None:
            return list(listed)
        if layout.is_compatible and name in layout.outcomes:
            return []
        required = layout.required_predictors(name)
        return [term for other in self.screen.predictors(self._sample, name) if (term := quoted(other)) not in required]

    @cached_property
    def pilot(self) -> tuple[Layout, Workspace]:
        """Imputed once, all groups together, with models that assume little where the plan names none."""
        layout, variables = self.layout, {}
        for name in layout.modelled:
            if layout.plan.variable(name).model is None:
                listed = candidates(layout, name)
                first = (
                    adaptable(listed)
                    if layout.seen(name).sum() >= 100
                    else next((c for c in listed if c.is_admissible), adaptable(listed))
                )
                variables[name] = first.keys | {"predictors": self.predictors(name)}
            elif self.is_too_wide(name):
                variables[name] = {"predictors": self.predictors(name)}
        if layout.plan.by:
            variables[layout.plan.by] = {"role": "before_outcome"}
        pilot = self._sample.with_plan(layout.plan.updated({"by": None, "variables": variables}))
        joint = compile_joint(pilot)
        return pilot, Workspace(joint, advance(joint, Chain(0, 0), _PILOT_SWEEPS).cells)

    def trial(self, name: str) -> Trial:
        pilot, space = self.pilot
        return Trial(pilot, space, space.joint.factors[name][0])

    def ranking(self, name: str) -> Ranking:
        layout = self.layout
        is_open = layout.plan.variable(name).predictors is None
        with one_thread():
            return rank(self.trial(name), candidates(layout, name), self.predictors(name), is_open)
