"""From one variable's entry in the plan to its support and its model."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.columns import Column
from mice_core.errors import InputError, did_you_mean
from mice_core.formula import parse_formula
from mice_core.models import MODELS, Model, Support, TwoPart
from mice_core.plan import Plan, Variable


def with_implied_kinds(plan: Plan, table: pd.DataFrame) -> Plan:
    """What the analysis says of open kinds: a Poisson outcome is a count, and numbers only used in C(...) are codes."""
    if plan.analysis is None or not isinstance(table, pd.DataFrame):
        return plan
    formula, kinds = parse_formula(plan.analysis.formula), {}
    factors = [factor for term in formula.terms for factor in term]
    categories = [factor for factor in factors if factor.kind == "call" and factor.value in ("C", "factor")]
    as_numbers = {name for node in (*factors, *formula.offsets) if node not in categories for name in node.names}
    for name in (name for node in categories for name in node.names if name not in as_numbers):
        variable, series = plan.variable(name), table.get(name)
        is_free = not (variable.levels or variable.derived)
        is_free &= variable.model not in MODELS or "nominal" in MODELS[str(variable.model)].kinds
        if is_free and isinstance(series, pd.Series) and series.dtype.kind in "iuf" and series.nunique() > 2:
            kinds[name] = "nominal"
    if plan.analysis.family == "poisson" and formula.outcome[0].kind == "name" and formula.outcome[0].value in table:
        kinds[formula.outcome[0].value] = "count"
    changes = {name: {"kind": kind} for name, kind in kinds.items() if plan.variable(name).kind is None}
    return plan.updated({"variables": changes}) if changes else plan


def support_of(column: Column, variable: Variable) -> Support:
    if column.levels:
        seen = np.flatnonzero(np.bincount(column.observed.astype(int)))
        return Support(0.0, len(column.levels) - 1.0, tuple(map(float, seen)), is_whole=True)
    lower, upper = variable.bounds
    measured = (-math.inf, math.inf)
    if column.censored is not None:
        below, above = np.isneginf(column.censored[0]), np.isposinf(column.censored[1])
        measured = (column.censored[1, below].min(initial=math.inf), column.censored[0, above].max(initial=-math.inf))
        measured = (measured[0] if below.any() else -math.inf, measured[1] if above.any() else math.inf)
    if column.kind == "count":
        outcomes = tuple(np.unique(column.observed).tolist()) if column.censored is None else ()
        return Support(max(lower, 0.0), upper, outcomes, measured, is_whole=True)
    return Support(lower, upper, measured=measured)


def default_model(column: Column) -> str:
    """For a column that gets no advice."""
    return next(name for name, model in MODELS.items() if model.kinds[0] == column.kind)


def model_for(column: Column, variable: Variable) -> Model:
    """The model that `variable` names, whether or not it suits the values."""

    def named(name: str) -> type[Model]:
        if name not in MODELS:
            hint = did_you_mean(name, MODELS) or f" The models are {', '.join(MODELS)}."
            raise InputError(f"'{column.name}' has the unknown model '{name}'.{hint}")
        if column.kind not in MODELS[name].kinds:
            raise InputError(f"'{column.name}' is {column.kind}, which the {name} model cannot impute.")
        return MODELS[name]

    support, varies = support_of(column, variable), bool(variable.varying_spread)
    model = named(variable.model or default_model(column))
    if not model.is_composite:
        return model(support, varies and model.has_spread)
    rest = named(variable.positive_part or ("negative_binomial" if support.is_whole else "lognormal"))
    return TwoPart.around(rest(support, varies and rest.has_spread), variable.point_masses or (0.0,))


def model_of(column: Column, variable: Variable, observed: Array) -> Model:
    """As `model_for`, refusing a model or bounds that the observed values contradict."""
    model = model_for(column, variable)
    if outside := int(np.sum((observed < model.support.lower) | (observed > model.support.upper))):
        raise InputError(
            f"{outside:,} observed values of '{column.name}' lie outside its bounds, "
            f"{model.support.lower:g} to {model.support.upper:g}. Correct the bounds or the values."
        )
    if refusal := model.refusal(observed):
        raise InputError(f"The {model.title} model cannot impute '{column.name}': {refusal}. Choose another model.")
    return model
