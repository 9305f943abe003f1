"""Evidence on each variable, from a pilot imputation."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mice_core.advice.candidates import adaptable, candidates
from mice_core.advice.heldout import Trial, some
from mice_core.advice.mean_function import MeanFunction
from mice_core.advice.predictors import Screen
from mice_core.advice.ranking import rank
from mice_core.arrays import Array
from mice_core.joint import Layout, compile_joint, model_for
from mice_core.models import Model
from mice_core.sampler import Chain, Workspace, advance
from mice_core.sampler.chain import one_thread

_PILOT_ROWS = 6_000
_PILOT_SWEEPS = 8
_FEWEST_KEPT = 300
_FEWEST_FOR_ANY_SHAPE = 100


class Advisor:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @cached_property
    def rows(self) -> Array:
        """The rows of the table that the pilot holds."""
        layout = self.layout
        if layout.size <= _PILOT_ROWS:
            return np.arange(layout.size)
        rows = [some(np.arange(layout.size), _PILOT_ROWS)]
        for name in layout.usable:  # however rare a variable's gaps or values are, some are kept
            for cells in (layout.seen(name), layout.gaps(name)):
                if cells[rows[0]].sum() < _FEWEST_KEPT / 10:
                    rows.append(some(np.flatnonzero(cells), _FEWEST_KEPT))
        return np.unique(np.concatenate(rows))

    @cached_property
    def _sample(self) -> Layout:
        """Models are compared as single-level ones."""
        sample = self.layout if len(self.rows) == self.layout.size else self.layout.take(self.rows)
        return replace(sample, is_multilevel=False) if sample.is_multilevel else sample

    @cached_property
    def screen(self) -> Screen:
        return Screen(self._sample)

    def is_too_wide(self, name: str) -> bool:
        """Whether a model that lists no predictors, and so takes every column, has too few rows for that."""
        layout = self.layout
        if layout.plan.variable(name).predictors is not None or (layout.is_compatible and name in layout.outcomes):
            return False
        most = max(np.count_nonzero(layout.seen(name)) / 2, 1)
        return self._full_width > most and sum(map(layout.width, layout.may_predict(name))) > most

    @cached_property
    def _full_width(self) -> int:
        return sum(map(self.layout.width, self.layout.usable))

    def mean(self, name: str) -> MeanFunction:
        """The terms that the plan lists, or else the screen's choice of columns."""
        layout = self.layout
        if (listed := layout.plan.variable(name).predictors) is not None:
            return MeanFunction(stated=listed)
        is_outcome = layout.is_compatible and name in layout.outcomes
        return MeanFunction(names=() if is_outcome else tuple(self.screen.predictors(self._sample, name)))

    def predictors(self, name: str, model: Model | None = None) -> list[str]:
        layout = self.layout
        model = model or model_for(layout.columns[name], layout.plan.variable(name))
        return self.mean(name).predictors(layout, name, model)

    @cached_property
    def pilot(self) -> tuple[Layout, Workspace]:
        """At most a few thousand rows, imputed once and all groups together. Open models assume little."""
        layout, variables = self.layout, {}
        for name in layout.modelled:
            if layout.plan.variable(name).model is None:
                listed = candidates(layout, name)
                is_small = layout.seen(name).sum() < _FEWEST_FOR_ANY_SHAPE
                first = next((c for c in listed if c.is_admissible and is_small), adaptable(listed))
                variables[name] = first.keys | {"predictors": self.predictors(name, first.model)}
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

    def choice(self, name: str) -> dict[str, Any]:
        """The keys of the plan that give a variable its model."""
        layout = self.layout
        may_bend = layout.plan.variable(name).predictors is None
        with one_thread():
            ranking = rank(self.trial(name), candidates(layout, name), self.mean(name), may_bend)
        predictors = ranking.mean.predictors(layout, name, ranking.chosen.model)
        return {**ranking.chosen.keys, "predictors": predictors, "reason": ranking.reason}
