"""Columns that follow from others: derived variables, and questions that only some rows were asked."""

from __future__ import annotations

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from mice_core.arrays import Array
from mice_core.columns import Column, Columns
from mice_core.errors import InputError
from mice_core.formula import Expression, expression, quoted
from mice_core.formula.expressions import known_values
from mice_core.joint.variables import support_of
from mice_core.plan import Plan


def relations(plan: Plan, columns: Columns) -> tuple[dict[str, Expression], dict[str, Expression], list[str]]:
    """Each derived variable's formula, each skipped variable's condition, and an order in which inputs come first."""
    variables = {name: variable for name, variable in plan.variables.items() if variable.role != "ignore"}
    derived = {name: expression(v.derived, columns) for name, v in variables.items() if v.derived}
    conditions = {name: expression(v.only_if, columns) for name, v in variables.items() if v.only_if}
    for name, condition in conditions.items():
        if name in derived or not condition.is_condition:
            raise InputError(f"only_if for '{name}' must be a comparison, on a variable that is not derived.")
    inputs = {name: list(computed.names) for name, computed in (derived | conditions).items()}
    for name in inputs:
        if not inputs[name]:
            raise InputError(f"The formula for '{name}' names no column.")
    for name, variable in variables.items():
        for bound in (variable.lower, variable.upper):
            if isinstance(bound, str):
                inputs.setdefault(name, []).extend(bound_column(bound, columns).names)
    try:
        order = list(TopologicalSorter(inputs).static_order())
    except CycleError as error:
        raise InputError(f"These variables are defined by each other: {', '.join(error.args[1][1:])}.") from None
    for name in filter(conditions.__contains__, order):
        # A question is not asked where the one that leads to it was not.
        for gate in conditions[name].names:
            if gate in conditions and variables[gate].otherwise is None:
                conditions[name] = Expression("and", parts=(conditions[gate], conditions[name]))
    return {name: derived[name] for name in order if name in derived}, conditions, order


def bound_column(bound: str, columns: Columns) -> Expression:
    return expression(quoted(bound) if bound in columns else bound, columns)


@np.errstate(all="ignore")
def with_determined_cells(
    plan: Plan, columns: Columns, derived: dict[str, Expression], conditions: dict[str, Expression]
) -> dict[str, Column]:
    """Fill what needs no model: a derived cell whose sources are known, and the one missing part of a total."""
    values = {name: column.values for name, column in columns.items()}
    for name, formula in derived.items():
        known_values(formula, columns, plan.variable(name).derived)
        _require_agreement(name, formula(values), values[name], plan)
        is_void = np.any([columns[source].is_censored for source in formula.names], axis=0)
        values[name] = np.where(is_void, np.nan, values[name])
    for _ in range(len(derived) + len(conditions)):
        for name, condition in conditions.items():
            if (otherwise := plan.variable(name).otherwise) is not None:
                filler = as_value(columns[name], otherwise)
                values[name] = np.where(np.isnan(values[name]) & (condition(values) == 0), filler, values[name])
        for name, formula in derived.items():
            values[name] = np.where(np.isnan(values[name]), formula(values), values[name])
            for source in filter(formula.can_solve, formula.names):
                solved = tidy(formula.solve(source, values[name], values))
                is_determined = np.isnan(values[source]) & np.isfinite(solved)
                if not support_of(columns[source], plan.variable(source)).contains(solved[is_determined]).all():
                    raise InputError(f"In some rows the recorded '{name}' makes '{source}' impossible. Check them.")
                values[source] = np.where(is_determined, solved, values[source])
    return {
        name: column if values[name] is column.values else replace(column, values=values[name])
        for name, column in columns.items()
    }


def tidy(solved: Array) -> Array:
    """Arithmetic leaves a whole number, zero above all, a rounding error away from itself."""
    whole = np.rint(solved)
    return np.where(np.abs(solved - whole) <= 1e-13 * np.fmax.reduce(np.abs(solved), axis=None), whole, solved)


def as_value(column: Column, number: float) -> float:
    if column.levels and number not in column.levels:
        raise InputError(f"otherwise = {number:g} is not a level of '{column.name}'. Add it to the levels.")
    return float(column.levels.index(number)) if column.levels else number


def _require_agreement(name: str, computed: Array, recorded: Array, plan: Plan) -> None:
    both = np.isfinite(computed) & np.isfinite(recorded)
    share = 0.95 if plan.variable(name).levels else 0.5  # levels that were put in another order disagree in few rows
    if both.sum() >= 5 and np.quantile(np.abs(computed - recorded)[both], share) > 0.25 * recorded[both].std():
        raise InputError(f"The recorded '{name}' does not follow '{plan.variable(name).derived}'. Check the formula.")
