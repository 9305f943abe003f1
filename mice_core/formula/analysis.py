"""A planned analysis, checked against the table."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mice_core.columns import Columns
from mice_core.errors import InputError
from mice_core.formula.expressions import Expression, column_named, expression, known_values
from mice_core.formula.formula import Formula, parse_formula
from mice_core.formula.syntax import Node
from mice_core.formula.terms import Term, bind
from mice_core.plan import Analysis, Family


@dataclass(frozen=True)
class AnalysisModel:
    plan: Analysis
    formula: Formula
    family: Family
    response: Expression  # for Cox, the root of the time, negated where it is censored
    terms: tuple[Term, ...]
    offsets: tuple[Expression, ...]
    event: str | None  # which outcome the odds or hazard is of, in words
    weights: Expression | None

    @property
    def labels(self) -> list[str]:
        intercept = [] if self.family == "cox" else ["Intercept"]
        return [*intercept, *(label for term in self.terms for label in term.labels)]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.formula.outcome_names + self.formula.covariate_names))

    @classmethod
    def of(cls, plan: Analysis, columns: Columns) -> AnalysisModel:
        formula = parse_formula(plan.formula)
        is_survival = len(formula.outcome) == 2
        family = plan.family or ("cox" if is_survival else "linear")
        if is_survival != (family == "cox"):
            raise InputError("A Cox analysis, and no other, has the outcome Surv(time, event).")
        if is_survival and not formula.terms:
            raise InputError("A Cox analysis needs at least one term.")
        if formula.offsets and family != "poisson":
            raise InputError("Only a Poisson analysis takes an offset.")
        if plan.cluster and plan.cluster not in columns:
            column_named(plan.cluster, columns)
        weights = _weights(plan.weights, columns) if plan.weights else None

        event = None
        if family in ("logistic", "cox"):
            response, event = _indicator(formula.outcome[-1], columns, family)
        else:
            response = _number(formula.outcome[0], columns)
        if is_survival:
            time = _number(formula.outcome[0], columns)
            if (known_values(time, columns, formula.outcome[0]) < 0).any():
                raise InputError(f"'{formula.outcome[0]}' has negative times.")
            sign = Expression("-", parts=(Expression("*", parts=(_constant(2), response)), _constant(1)))
            # Only the order of the times counts. Their root keeps it, and is undefined for an impossible time.
            root = Expression("+", parts=(Expression("sqrt", parts=(time,)), _constant(1e-300)))
            response = Expression("*", parts=(sign, root))
        seen = known_values(response, columns, formula.outcome[0])
        if family == "poisson" and ((seen < 0) | (seen != np.rint(seen))).any():
            raise InputError(f"A Poisson analysis needs counts, but '{formula.outcome[0]}' has other values.")
        offsets = tuple(expression(offset, columns) for offset in formula.offsets)
        for offset, node in zip(offsets, formula.offsets):
            known_values(offset, columns, node)
        terms = bind(formula.terms, columns)
        return cls(plan, formula, family, response, terms, offsets, event, weights)


def _constant(value: float) -> Expression:
    return Expression("constant", np.float64(value))


def _weights(name: str, columns: Columns) -> Expression:
    column = column_named(name, columns)
    if gaps := int(column.missing.sum()):
        raise InputError(
            f"The weights '{name}' are missing in {gaps:,} rows. A sampling weight is never imputed: "
            "give rows outside the sample the weight 0, or leave them out."
        )
    weights = expression(Node("name", name), columns)
    if (weights({name: column.values}) < 0).any():
        raise InputError(f"The weights '{name}' must be at least 0.")
    return weights


def _number(node: Node, columns: Columns) -> Expression:
    if node.kind == "name" and any(isinstance(level, str) for level in column_named(node.value, columns).levels):
        raise InputError(
            f"The outcome '{node.value}' holds categories. Use the logistic family if it has two, "
            f"or compare it with a level, as in I({node} == '{columns[node.value].levels[-1]}')."
        )
    return expression(node, columns)


def _indicator(node: Node, columns: Columns, family: Family) -> tuple[Expression, str]:
    """A 0 or 1. In Surv, as in R, the event is the second of 0 and 1, or of 1 and 2."""
    if node.kind != "name":
        condition = expression(node, columns)
        if np.isin(known_values(condition, columns, node), (0, 1)).all():
            return condition, str(node)
        raise InputError(f"A {family} analysis needs a yes or no, but '{node}' has other values than 0 and 1.")
    column = column_named(node.value, columns)
    if family == "cox" and not column.missing.any() and (column.levels or tuple(np.unique(column.values))) == (1,):
        return _constant(1), f"{node} = 1"
    event = column.event if family == "logistic" else 1 if column.levels in ((0, 1), (1, 2)) else None
    if event is not None:
        itself = Expression("column", column.name)
        response = itself if event == 1 else Expression("==", parts=(itself, _constant(event)))
        return response, f"{node} = {column.levels[event]}"
    level = column.levels[-1] if column.levels else 1
    example = f"{node} == {level!r}"
    example = f"Surv(time, {example})" if family == "cox" else f"I({example})"
    raise InputError(f"Say which value of '{column.name}' is the event, as in {example}.")
