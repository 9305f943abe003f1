"""Cautious guesses at what a variable can be, recorded in the plan as assumptions."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from mice_core.errors import InputError
from mice_core.evidence import piles
from mice_core.joint import Layout
from mice_core.joint.constraints import ties
from mice_core.noticing.derived import relations
from mice_core.noticing.piles import reached_ceiling
from mice_core.noticing.view import View
from mice_core.plan import Plan

Choices = Mapping[str, Mapping[str, Any]]  # variable -> keys of its entry in the plan


def assuming(plan: Plan, choices: Choices) -> Plan:
    """The plan with `choices` made, and marked as not the user's own."""

    def marked(name: str, keys: Mapping[str, Any]) -> dict[str, Any]:
        made = [key for key, value in keys.items() if value is not None and key != "reason"]
        return {**keys, "assumed": list(dict.fromkeys([*(plan.variable(name).assumed or ()), *made])) or None}

    return plan.updated({"variables": {name: marked(name, keys) for name, keys in choices.items() if keys}})


def with_formulas(table: pd.DataFrame, layout: Layout) -> Layout:
    """Keep a column that evidently derives from others to its formula, unless the plan treats it otherwise."""
    plan = layout.plan
    if all(plan.variable(name).model for name in layout.incomplete):
        return layout
    for relation in relations(View(table, plan)):
        target, names = relation.target.name, relation.names
        is_open = all(plan.variable(name).derived is None for name in (target, *layout.sources(tuple(names))))
        stated = plan.variable(target).model_dump(exclude_none=True).keys() - {"lower", "upper", "missing_codes"}
        if is_open and not stated and names <= set(layout.usable) - {plan.by} and names & set(layout.incomplete):
            with suppress(InputError):  # a formula that some row cannot meet remains a question for the user
                derived = Layout.of(table, assuming(layout.plan, {target: relation.keys}))
                list(ties(derived))
                layout = derived
    return layout


def with_support(layout: Layout) -> Layout:
    """A variable never seen below zero stays above it. An extreme is a bound only if values pile up on it."""
    choices: dict[str, dict[str, float | None]] = {}
    for name in layout.incomplete:
        column, variable = layout.columns[name], layout.plan.variable(name)
        observed = column.values[layout.seen(name)]
        if variable.model or column.levels or not observed.size:
            continue
        piled = [pile.value for pile in piles(observed) if pile.is_clear and column.censored is None]
        lowest, highest, bounds = float(observed.min()), float(observed.max()), choices.setdefault(name, {})
        if variable.lower is None and (lowest in piled or lowest >= 0):
            bounds["lower"] = lowest if lowest in piled else 0.0
        if variable.upper is None and highest in piled:
            bounds["upper"] = highest
        elif variable.upper is None and column.kind == "continuous" and column.censored is None:
            bounds["upper"] = reached_ceiling(*np.unique(observed, return_counts=True))
    return layout.with_plan(assuming(layout.plan, choices))
