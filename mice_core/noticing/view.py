"""The table as every check sees it, prepared once."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.findings import Remedy
from mice_core.names import IDENTIFIER, TIME, quoted
from mice_core.noticing.codes import suspect_codes
from mice_core.plan import Plan, Variable

_SAMPLE = 4000


@dataclass(frozen=True, eq=False)
class Seen:
    """A column, without the codes that the plan declares missing or that look it."""

    name: str
    variable: Variable
    values: Array  # numbers, or positions among `levels`; NaN where missing
    levels: tuple[Any, ...] | None = None
    codes: list[float] = field(default_factory=list)  # suspect, and not yet answered
    entries: dict[str, int] = field(default_factory=dict)  # text among the numbers, with how often it occurs

    @cached_property
    def is_missing(self) -> Array:
        return np.isnan(self.values)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.is_missing.any())

    @cached_property
    def tally(self) -> tuple[Array, Array]:
        """The distinct values in order, and how often each occurs."""
        distinct, counts = np.unique(self.values[~self.is_missing], return_counts=True)
        return distinct, counts

    @cached_property
    def step(self) -> float:
        return resolution(self.tally[0])

    @property
    def is_identifier(self) -> bool:
        return is_identifier(self.name, self.values)

    @property
    def has_plain_levels(self) -> bool:
        return all(isinstance(level, str | int | float) for level in self.levels or ())

    def level(self, value: float) -> Any:
        """What one of `values` stands for."""
        if self.levels is not None:
            return self.levels[int(value)]
        return int(value) if float(value).is_integer() else float(value)

    def compared(self, sign: str, value: float) -> str:
        """As a condition in a plan."""
        level = self.level(value)
        shown = "'" + level.replace("'", "''") + "'" if isinstance(level, str) else level
        return f"{quoted(self.name)} {sign} {shown}"

    def states(self, key: str) -> bool:
        """Whether the user has answered this key. A guess of `suggest` is no answer."""
        return getattr(self.variable, key) is not None and key not in (self.variable.assumed or ())

    def remedy(self, text: str, **changes: Any) -> Remedy:
        return Remedy(text, {"variables": {self.name: changes}})


@dataclass(frozen=True, eq=False)
class Relation:
    """A column that follows from others."""

    target: Seen
    sources: tuple[Seen, ...]
    keys: dict[str, Any]  # of the target's entry in the plan, which keep to it
    evidence: str

    @property
    def names(self) -> set[str]:
        return {self.target.name, *(source.name for source in self.sources)}


class View:
    def __init__(self, table: pd.DataFrame, plan: Plan) -> None:
        self.plan, self.rows, self.labels = plan, len(table), table.attrs.get("labels", {})
        seen = (_seen(str(name), series, plan.variable(str(name))) for name, series in table.items())
        self.columns = [column for column in seen if column is not None and len(column.tally[0])]
        self.used = [c for c in self.columns if c.variable.role != "ignore" and not c.is_identifier]
        self.numeric = [
            column
            for column in self.used
            if column.levels is None and len(column.tally[0]) > 1 and column.variable.kind != "nominal"
        ]
        # Searches among pairs of columns run on these rows. What they find is then checked on all.
        self.sample = np.random.default_rng(0).choice(self.rows, min(self.rows, _SAMPLE), replace=False)

    def sampled(self, columns: list[Seen]) -> Array:
        """A row for each column."""
        return np.array([column.values[self.sample] for column in columns]).reshape(len(columns), len(self.sample))


def _seen(name: str, series: pd.Series, variable: Variable) -> Seen | None:
    if variable.missing_codes:
        series = series.mask(series.isin([*variable.missing_codes, *map(str, variable.missing_codes)]))
    entries: dict[str, int] = {}
    if series.dtype.kind in "iuf":
        values = series.to_numpy(float, na_value=np.nan)
    else:
        try:
            positions, distinct = pd.factorize(series)
        except (TypeError, NotImplementedError):  # lists and the like
            return None
        may_be_numbers = series.dtype.kind == "O" and series.dtype != "category" and not variable.levels
        numbers = _numbers_among(distinct) if may_be_numbers else None
        if numbers is None:
            if len(distinct) == 2 and _are_swapped(series, variable, *distinct):
                positions, distinct = np.where(positions < 0, -1, 1 - positions), distinct[::-1]
            return Seen(name, variable, np.where(positions < 0, np.nan, positions), tuple(distinct.tolist()))
        values, counts = np.append(numbers, np.nan)[positions], np.bincount(positions[positions >= 0])
        entries = {str(distinct[i]): int(counts[i]) for i in np.flatnonzero(np.isnan(numbers))}
    is_usable = ~(np.abs(values) > 1e150)
    values = values if is_usable.all() else np.where(is_usable, values, np.nan)
    codes = suspect_codes(values) if variable.missing_codes is None else []
    return Seen(
        name, variable, np.where(np.isin(values, codes), np.nan, values) if codes else values, None, codes, entries
    )


def _are_swapped(series: pd.Series, variable: Variable, first: Any, second: Any) -> bool:
    """A condition yields a binary variable's second level, so the two must stand as the models will have them."""
    stated = list(variable.levels or (series.cat.categories if series.dtype == "category" else ()))
    return stated.index(first) > stated.index(second) if {first, second} <= {*stated} else str(first) > str(second)


def _numbers_among(distinct: pd.Index) -> Array | None:
    """For text that is mostly numbers, each entry's number or NaN."""
    for entries in (distinct[:100], distinct):
        text = pd.Series(entries.astype(str))
        numbers = pd.to_numeric(text, errors="coerce").to_numpy(float)
        is_word = np.isnan(numbers) & ~text.str.match("[<>≤≥]").to_numpy(bool)
        is_label = text.str.match(r"0\d|\d{16,}$").any()
        if is_label or np.isfinite(numbers).sum() <= max(5, 2 * is_word.sum()):
            return None
    return numbers


def is_identifier(name: str, values: Array) -> bool:
    """Named like one, unless it codes a few large groups; or numbering the rows in order, unless it counts time."""
    if IDENTIFIER.search(name):
        distinct = np.unique(observed := values[~np.isnan(values)])
        is_category = len(distinct) <= 2 or (len(distinct) < 10 and len(observed) > 5 * len(distinct))
        return np.array_equal(distinct, np.rint(distinct)) and not is_category
    is_numbering = len(values) >= 20 and all((np.diff(part) == 1).all() for part in (values[:20], values))
    return is_numbering and not TIME.search(name)


def resolution(distinct: Array) -> float:
    """The unit to which values were recorded: 0.1, 1, 5. 0 if they were not rounded."""
    values = np.abs(distinct[:: max(1, len(distinct) // 500)])
    if not values.any():
        return 1.0
    is_single = np.array_equal(values, values.clip(0, 1e38).astype(np.float32))
    largest = int(np.log10(values.max()).clip(-200, 200))
    for decimals in range(max(0, -largest), max(1, (6 if is_single else 11) - largest)):
        scaled = values * 10.0**decimals
        if scaled.max() < 2**53 and (np.abs(scaled - np.rint(scaled)) <= (1e-7 if is_single else 1e-14) * scaled).all():
            return float(np.gcd.reduce(np.rint(scaled).astype(np.int64)) / 10**decimals)
    return 0.0


def mentions(formula: str | None, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.])(`?){re.escape(name.replace('`', '``'))}\1(?![\w.])", formula or ""))
