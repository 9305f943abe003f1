"""Arithmetic and conditions on columns. Only what the tables here list can be computed."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from mice_core.arrays import Array
from mice_core.columns import Column, Columns
from mice_core.errors import InputError, did_you_mean
from mice_core.formula.bases import score_knots
from mice_core.formula.syntax import Node, parse

Values = Mapping[str, Array]


def _test(compare: Callable[..., Array], left: Array, right: Array) -> Array:
    """1 or 0, and unknown where either side is."""
    return compare(left, right) + 0 * (left + right)


def _both(left: Array, right: Array) -> Array:
    return np.where((left == 0) | (right == 0), 0.0, 1 + 0 * (left + right))


def _either(left: Array, right: Array) -> Array:
    return np.where((np.abs(left) > 0) | (np.abs(right) > 0), 1.0, 0 * (left + right))


def _sum(*parts: Array) -> Array:
    return reduce(operator.add, parts)


_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_COMPARISONS |= {"==": np.equal, "!=": np.not_equal}
_OPERATORS: dict[str, Callable[..., Array]] = {
    "+": _sum,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "negative": operator.neg,
    "and": _both,
    "or": _either,
    **{sign: partial(_test, compare) for sign, compare in _COMPARISONS.items()},
}
FUNCTIONS: dict[str, Callable[..., Array]] = {
    name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")
}
# For `result = operation(a, b)`: a from (result, b), and b from (result, a).
_INVERSES: dict[str, tuple[Callable[..., Array], ...]] = {
    "-": (operator.add, lambda result, a: a - result),
    "*": (operator.truediv, operator.truediv),
    "/": (operator.mul, lambda result, a: a / result),
    "**": (lambda result, b: result ** (1 / b), lambda result, a: np.log(result) / np.log(a)),
    "negative": (operator.neg,),
    "log": (np.exp,),
    "log2": (np.exp2,),
    "log10": (lambda result: 10**result,),
    "log1p": (np.expm1,),
    "exp": (np.log,),
    "sqrt": (np.square,),
}
_APPLY = _OPERATORS | FUNCTIONS | {"where": np.where}


@dataclass(frozen=True)
class Expression:
    """A syntax tree checked against the table. Calling it on arrays broadcasts them."""

    operation: str  # constant, column, level (the number that a level stands for), scores, or a key of _APPLY
    value: Any = None
    parts: tuple[Expression, ...] = ()

    def __call__(self, values: Values) -> Array:
        if self.operation == "column":
            return values[self.value]
        if self.operation == "constant":
            return self.value
        if self.operation == "level":
            return np.interp(self.parts[0](values), np.arange(len(self.value)), self.value)
        if self.operation == "scores":
            return np.interp(self.parts[0](values), *self.value)
        return _APPLY[self.operation](*[part(values) for part in self.parts])

    @property
    def names(self) -> tuple[str, ...]:
        if self.operation == "column":
            return (self.value,)
        return tuple(dict.fromkeys(name for part in self.parts for name in part.names))

    @property
    def is_condition(self) -> bool:
        return self.operation in (*_COMPARISONS, "and", "or")

    @property
    def is_partial(self) -> bool:
        """Whether some values of its columns leave it undefined."""
        if self.operation in ("**", "/") and self.parts[1].operation == "constant":
            is_total = self.operation == "/" or self.parts[1].value in range(20)
            return not is_total or self.parts[0].is_partial
        is_total = not self.operation.startswith(("log", "sqrt", "**", "/"))
        return not is_total or any(part.is_partial for part in self.parts)

    def can_solve(self, name: str) -> bool:
        holders = [part for part in self.parts if name in part.names]
        is_invertible = self.operation in ("+", "level", *_INVERSES)
        return self.operation == "column" or (is_invertible and len(holders) == 1 and holders[0].can_solve(name))

    def solve(self, name: str, result: Array, values: Values) -> Array:
        """The value of `name` that gives `result`, taking positive roots."""
        if self.operation == "column":
            return result
        if self.operation == "level":  # a number that is no level gives a position that is none either
            order = np.argsort(self.value)
            levels = np.array(self.value)[order]
            return np.interp(result, levels, order) + result - np.clip(result, levels[0], levels[-1])
        position = next(i for i, part in enumerate(self.parts) if name in part.names)
        others = [part(values) for i, part in enumerate(self.parts) if i != position]
        inner = (
            result - _sum(*others) if self.operation == "+" else _INVERSES[self.operation][position](result, *others)
        )
        return self.parts[position].solve(name, inner, values)


def expression(source: str | Node, columns: Columns) -> Expression:
    node = parse(source) if isinstance(source, str) else source
    function = node.value.removeprefix("np.")
    match node.kind, node.parts:
        case "number", _:
            return Expression("constant", np.float64(node.value))
        case "name", _:
            return _as_number(column_named(node.value, columns))
        case "brackets", (inner,):
            return expression(inner, columns)
        case "call", (inner,) if function in ("I", "offset"):
            return expression(inner, columns)
        case "call", (inner,) if function in FUNCTIONS:
            return Expression(function, parts=(expression(inner, columns),))
        case "call", (inner,) if function == "scores":
            scored = expression(inner, columns)
            if (observed := known_values(scored, columns, inner)).size < 2:
                raise InputError(f"'{inner}' has too few observed values for '{node}'.")
            return Expression("scores", score_knots(observed), (scored,))
        case "call", _:
            raise InputError(
                f"'{node}' is not allowed. The functions are {', '.join(FUNCTIONS)}, scores and I, each of one value; "
                "and, as whole terms, C for categories and cr or bs for splines."
            )
        case sign, (Node("name") as left, right) if sign in _COMPARISONS and _is_level(left, right, columns):
            column = column_named(left.value, columns)
            position = Expression("constant", np.float64(level_position(column, right)))
            return Expression(sign, parts=(Expression("column", column.name), position))
        case sign, parts if (sign := sign.replace("^", "**")) in _OPERATORS:
            return Expression(sign, parts=tuple(expression(part, columns) for part in parts))
    hint = " To compare, write ==." if node.kind == "=" else ""
    raise InputError(f"'{node}' cannot be computed here.{hint}")


def known_values(computed: Expression, columns: Columns, shown: object) -> Array:
    """Its values in the rows where its columns are observed, where it must be defined."""
    is_known = ~np.any([columns[name].missing for name in computed.names], axis=0)
    with np.errstate(all="ignore"):
        values = np.atleast_1d(computed({name: columns[name].values[is_known] for name in computed.names}))
    if undefined := int(np.sum(~np.isfinite(values))):
        raise InputError(
            f"'{shown}' is undefined in {undefined:,} observed rows: a logarithm or root needs positive values, "
            "and a divisor cannot be zero."
        )
    return values


def column_named(name: str, columns: Columns) -> Column:
    if name not in columns:
        raise InputError(f"'{name}' is not a column.{did_you_mean(name, columns)}")
    column = columns[name]
    if column.set_aside and column.kind == "nominal" and not column.levels:
        raise InputError(f"'{name}' is {column.set_aside}, so a formula cannot use it. Give it a kind if it has one.")
    return column


def level_position(column: Column, level: Node) -> int:
    written = level.value if level.kind in ("text", "name") else str(level)
    for position, known in enumerate(column.levels):
        if written in (str(known), f"{known}.0"):
            return position
    listed = ", ".join(map(str, column.levels[:12])) or "none, as it is not a category"
    raise InputError(f"'{column.name}' has no level '{written}'. Its levels: {listed}.")


def _is_level(left: Node, right: Node, columns: Columns) -> bool:
    is_truth = right.kind == "name" and right.value in ("True", "False") and right.value not in columns
    return right.kind == "text" or is_truth or (right.kind == "number" and _is_text(column_named(left.value, columns)))


def _is_text(column: Column) -> bool:
    return any(isinstance(level, str) for level in column.levels)


def _as_number(column: Column) -> Expression:
    if _is_text(column):
        example = f"{column.name} == '{column.levels[-1]}'"
        raise InputError(f"'{column.name}' holds categories, not numbers. Compare it with a level, as in {example}.")
    itself = Expression("column", column.name)
    is_position = column.levels == tuple(range(len(column.levels)))
    return itself if is_position else Expression("level", tuple(map(float, column.levels)), (itself,))
