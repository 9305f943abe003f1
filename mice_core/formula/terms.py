"""Terms bound to a table: each turns arrays of values into its columns of a design matrix."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mice_core.arrays import Array
from mice_core.columns import MAX_LEVELS, Column, Columns
from mice_core.errors import InputError
from mice_core.formula.bases import SPLINES
from mice_core.formula.expressions import Expression, Values, column_named, expression, known_values, level_position
from mice_core.formula.formula import Product
from mice_core.formula.syntax import Node

MAX_COLUMNS = 2_000


@dataclass(frozen=True)
class _Indicators:
    values: tuple[float, ...]

    def __call__(self, x: Array) -> list[Array]:
        unknown = 0 * x
        return [(x == value) + unknown for value in self.values]


@dataclass(frozen=True)
class _Factor:
    inner: Expression
    labels: tuple[str, ...]
    basis: Callable[[Array], list[Array]] | None = None
    is_indicator: bool = False

    @property
    def is_plain(self) -> bool:
        return self.inner.operation in ("column", "level") and (self.is_indicator or self.basis is None)

    def __call__(self, values: Values) -> list[Array]:
        return self.basis(self.inner(values)) if self.basis else [self.inner(values)]


@dataclass(frozen=True)
class Term:
    text: str  # as a plan lists it
    factors: tuple[_Factor, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for factor in self.factors for name in factor.inner.names))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Its columns' names, as statsmodels gives them: the first factor varies fastest."""
        combinations = itertools.product(*(factor.labels for factor in reversed(self.factors)))
        return tuple(":".join(reversed(labels)) for labels in combinations)

    @property
    def is_indicator(self) -> bool:
        return all(factor.is_indicator for factor in self.factors)

    @property
    def is_plain(self) -> bool:
        """One column entered as it is: no transformation and no interaction."""
        return len(self.factors) == 1 and self.factors[0].is_plain

    def __call__(self, values: Values) -> list[Array]:
        """One array for each label; NaN where a value is missing or the term is undefined."""
        columns = self.factors[0](values)
        for factor in self.factors[1:]:
            columns = [column * other for other in factor(values) for column in columns]
        return columns


Bound = dict[tuple[Product, tuple[bool, ...]], Term]


def bind(products: Sequence[Product], columns: Columns, earlier: Bound | None = None) -> tuple[Term, ...]:
    """`earlier` remembers terms that were bound to the same columns."""
    earlier = {} if earlier is None else earlier
    present = {frozenset(), *map(frozenset, products)}
    # As in R, a category drops its reference level when the term without it is in the model too.
    keys = [(product, tuple(frozenset(product) - {node} in present for node in product)) for product in products]
    for product, drops in keys:
        if (product, drops) not in earlier:
            factors = tuple(_factor(node, columns, drop) for node, drop in zip(product, drops))
            earlier[product, drops] = Term(":".join(map(str, product)), factors)
    terms = tuple(earlier[key] for key in keys)
    if sum(math.prod(len(factor.labels) for factor in term.factors) for term in terms) > MAX_COLUMNS:
        raise InputError(f"These terms make more than {MAX_COLUMNS} columns. Use fewer terms or levels.")
    return terms


def _factor(node: Node, columns: Columns, drops_reference: bool) -> _Factor:
    if not node.names:
        raise InputError(f"The term '{node}' names no column.")
    if node.kind == "name":
        column = column_named(node.value, columns)
        if column.has_text_levels or column.kind == "nominal":
            return _categories(column.name, column, None, drops_reference)
        return _Factor(expression(node, columns), (column.name,), is_indicator=column.levels == (0, 1))
    if node.value in ("C", "factor"):
        subject, *options = node.parts
        if subject.kind != "name" or len(options) > 1:
            raise InputError(f"Write '{node}' as C(column) or C(column, Treatment('reference level')).")
        reference = _argument(options[0]) if options else None
        return _categories(str(node), column_named(subject.value, columns), reference, drops_reference)
    if node.value in SPLINES:
        return _spline(node, columns)
    inner = expression(node, columns)
    known_values(inner, columns, node)
    return _Factor(inner, (f"{node}[T.True]" if inner.is_condition else str(node),), is_indicator=inner.is_condition)


def _argument(node: Node) -> Node:
    """The value inside `df=4`, `ref='a'` or `Treatment(reference='a')`."""
    is_option = node.kind == "=" and node.parts[0].value in ("df", "ref", "reference")
    if is_option or (node.kind == "call" and node.value == "Treatment"):
        return _argument(node.parts[-1])
    return node


def _categories(label: str, column: Column, reference: Node | None, drops_reference: bool) -> _Factor:
    distinct = [] if column.levels else np.unique(column.observed).tolist()
    if len(distinct) > MAX_LEVELS:
        raise InputError(f"'{column.name}' has more than {MAX_LEVELS} distinct values: too many for a category.")
    levels = column.levels or tuple(int(value) if value.is_integer() else value for value in distinct)
    if not column.levels and column.missing.any():
        raise InputError(f"'{label}' treats '{column.name}' as a category. Set its kind to ordinal or nominal.")
    coded = {float(i): level for i, level in enumerate(levels)} if column.levels else dict(zip(distinct, levels))
    first = 0 if reference is None else level_position(Column(column.name, "nominal", np.empty(0), levels), reference)
    kept = [value for i, value in enumerate(coded) if i != first or not drops_reference]
    labels = tuple(f"{label}[{'T.' * drops_reference}{coded[value]}]" for value in kept)
    return _Factor(Expression("column", column.name), labels, _Indicators(tuple(kept)), is_indicator=True)


def _spline(node: Node, columns: Columns) -> _Factor:
    basis, fewest = SPLINES[node.value]
    size = str(_argument(node.parts[1])) if len(node.parts) == 2 else ""
    if size not in map(str, range(fewest, 16)):
        raise InputError(f"A spline takes a column and df from {fewest} to 15, as in {node.value}(age, df=4).")
    inner = expression(node.parts[0], columns)
    observed = known_values(inner, columns, node.parts[0])
    spline = basis.over(observed, int(size)) if observed.size else None
    if spline is None or len(set(spline.knots)) < len(spline.knots):
        raise InputError(f"'{node.parts[0]}' has too few distinct values for '{node}'.")
    return _Factor(inner, tuple(f"{node}[{i}]" for i in range(int(size))), spline)
