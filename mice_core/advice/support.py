"""Cautious guesses at what a variable can be, recorded in the plan as assumptions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mice_core.evidence import piles
from mice_core.joint import Layout
from mice_core.plan import Plan

Choices = Mapping[str, Mapping[str, Any]]  # variable -> keys of its entry in the plan


def assuming(plan: Plan, choices: Choices) -> Plan:
    """The plan with `choices` made, and marked as not the user's own."""

    def marked(name: str, keys: Mapping[str, Any]) -> dict[str, Any]:
        made = [key for key, value in keys.items() if value is not None and key != "reason"]
        return {**keys, "assumed": list(dict.fromkeys([*(plan.variable(name).assumed or ()), *made])) or None}

    return plan.updated({"variables": {name: marked(name, keys) for name, keys in choices.items() if keys}})


def with_support(layout: Layout) -> Layout:
    """A variable never seen below zero stays above it. An extreme is a bound only if values pile up on it."""
    choices: dict[str, dict[str, float]] = {}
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
    return layout.with_plan(assuming(layout.plan, choices))
