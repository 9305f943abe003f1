"""One column as an array of floats, with what is needed to turn it back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.plan import Kind, Level

CATEGORICAL = ("binary", "ordinal", "nominal")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Array  # positions in `levels` for a categorical; NaN where missing or censored
    levels: tuple[Level, ...] = ()
    censored: Array | None = None  # (2, rows): the interval that holds each censored cell, NaN elsewhere
    set_aside: str | None = None  # why it is neither imputed nor a predictor: "an identifier", "a date", ...
    question: str | None = None  # what must be answered before the values can be trusted
    event: int | None = None  # of two levels, the position of the one that a logistic analysis models, if that is clear

    @cached_property
    def missing(self) -> Array:
        return np.isnan(self.values)

    @property
    def observed(self) -> Array:
        return self.values[~self.missing]

    @property
    def is_censored(self) -> Array:
        return np.zeros(len(self.values), bool) if self.censored is None else ~np.isnan(self.censored[0])

    @property
    def has_text_levels(self) -> bool:
        return any(isinstance(level, str | bool) for level in self.levels)

    def take(self, rows: Array) -> Column:
        censored = None if self.censored is None else self.censored[:, rows]
        return replace(self, values=self.values[rows], censored=censored)

    def decode(self, original: pd.Series, values: Array) -> pd.Series:
        """`values` in the form of the `original` series: its index, and its type where that can hold them."""
        dtype = original.dtype
        if self.levels:
            codes = np.nan_to_num(values, nan=-1).astype(np.int32)
            labelled = pd.Series(pd.Categorical.from_codes(codes, list(self.levels)), original.index)
            if isinstance(dtype, pd.CategoricalDtype):
                unused = [level for level in dtype.categories if level not in self.levels]
                known = set(self.levels) <= set(dtype.categories)
                order = dtype.categories if known else [*self.levels, *unused]
                return labelled.cat.set_categories(order, ordered=bool(dtype.ordered))
            if isinstance(dtype, np.dtype) and dtype.kind in "iub" and codes.min() < 0:
                dtype = np.dtype(float)
            return labelled.astype(dtype)
        numbers = pd.Series(values, original.index)
        is_nullable = not isinstance(dtype, np.dtype) and pd.api.types.is_numeric_dtype(dtype)
        if self.kind == "count":
            return numbers.astype(dtype if is_nullable else "Int64" if numbers.hasnans else "int64")
        if is_nullable:
            return numbers.astype("double[pyarrow]" if isinstance(dtype, pd.ArrowDtype) else "Float64")
        return numbers


Columns = Mapping[str, Column]
