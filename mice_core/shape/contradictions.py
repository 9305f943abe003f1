"""Observed values that contradict what the plan says a variable can be."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.joint import Layout
from mice_core.noticing.view import resolution
from mice_core.words import written

_MOST_SHOWN = 200
_ROUNDING = 0.05  # standard deviations by which rounded sources may move a derived value


@dataclass(frozen=True, eq=False)
class Contradiction:
    message: str
    rows: pd.DataFrame  # the first few, with the columns concerned; the index counts rows from 1
    is_fatal: bool  # nothing can be imputed until it is settled
    values: tuple[float, ...] = ()  # the values that are impossible in any row


@np.errstate(all="ignore")
def contradictions(table: pd.DataFrame, layout: Layout, name: str) -> list[Contradiction]:
    named = table.rename(columns=str)

    def found(cells: Array, what: str, others: tuple[str, ...], is_fatal: bool) -> Contradiction:
        count, shown = int(cells.sum()), np.flatnonzero(cells)[:_MOST_SHOWN]
        rows = named[list(dict.fromkeys([name, *others]))].iloc[shown].set_axis(pd.Index(shown + 1))
        values = tuple(np.unique(layout.values[name][cells]).tolist()) if is_fatal and not others else ()
        message = f"{count:,} observed {'value lies' if count == 1 else 'values lie'} {what}."
        return Contradiction(message, rows, is_fatal, values)

    checks = (*_bounds(layout, name), *_limits(named[name], layout, name), *_relations(layout, name))
    return [found(*check) for check in checks if check[0].any()]


_Check = tuple[Array, str, tuple[str, ...], bool]  # the cells, where they lie, other columns, whether it is fatal


def _bounds(layout: Layout, name: str) -> Iterator[_Check]:
    variable, values, seen = layout.plan.variable(name), layout.values[name], layout.seen(name)
    if layout.columns[name].levels:
        return
    sides = (("below the lower", np.less), ("above the upper", np.greater))
    for (side, is_beyond), number, column in zip(sides, variable.bounds, layout.row_bounds(name)):
        yield seen & is_beyond(values, number), f"{side} bound, {written(number)}", (), True
        if column is not None:
            what = f"{side} bound, {', '.join(column.names)}"
            yield seen & is_beyond(values, column(layout.values)), what, column.names, True


def _limits(recorded: pd.Series, layout: Layout, name: str) -> Iterator[_Check]:
    """One value may stand for all that lie beyond a limit. Several look like measurements."""
    variable, is_censored = layout.plan.variable(name), layout.columns[name].is_censored
    if not is_censored.any():
        return
    numbers = pd.to_numeric(recorded, errors="coerce").to_numpy(float, na_value=np.nan)
    limits = (
        ("below the detection limit", np.less, variable.detection_limit),
        ("above the top code", np.greater, variable.top_code),
    )
    for where, is_beyond, limit in limits:
        if limit is not None and np.unique(numbers[cells := is_censored & is_beyond(numbers, limit)]).size > 1:
            yield cells, f"{where} and differ, as if they were measured. Imputed values would replace them", (), False


def _relations(layout: Layout, name: str) -> Iterator[_Check]:
    variable, column = layout.plan.variable(name), layout.columns[name]
    if name in layout.conditions:
        cells = ~column.missing & (layout.applies(name) == 0)
        if variable.otherwise is not None:
            shown = column.levels.index(variable.otherwise) if column.levels else variable.otherwise
            cells &= column.values != shown
        what = "in rows where the variable does not apply. They are kept, but no model learns from them"
        yield cells, what, layout.conditions[name].names, False
    if name in layout.derived and column.observed.size:
        formula = layout.derived[name]
        slack = max(resolution(np.unique(column.observed)) / 2, _ROUNDING * column.observed.std())
        cells = np.abs(formula(layout.values) - column.values) > slack * (1 + 1e-9)
        yield cells, "further from the formula than rounding explains. They are kept as recorded", formula.names, False
