"""A data frame as Parquet, with a description in JSON of what Parquet cannot hold.

That is: labels that are not text, the index, the order and type of categories, and columns of mixed values.
"""

from __future__ import annotations

import datetime
import json
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mice_core.errors import InputError
from mice_core.tables.reading import unique_names

Description = dict[str, Any]

# By tag: the type, its parts as plain values, and the way back. Subclasses come before their parents.
_TAGS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "NA": (type(pd.NA), lambda _: None, lambda _: pd.NA),
    "NaT": (type(pd.NaT), lambda _: None, lambda _: pd.NaT),
    "float": (float, repr, float),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "timestamp": (pd.Timestamp, str, pd.Timestamp),
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "duration": (datetime.timedelta, lambda span: pd.Timedelta(span).isoformat(), pd.Timedelta),
    "period": (pd.Period, lambda period: [str(period), period.freqstr], lambda parts: pd.Period(*parts)),
    "interval": (pd.Interval, lambda span: [span.left, span.right, span.closed], lambda parts: pd.Interval(*parts)),
    "tuple": (tuple, list, tuple),
    "dict": (dict, lambda pairs: [list(pair) for pair in pairs.items()], dict),
}


def _plain(value: Any) -> Any:
    """`value` as JSON holds it: itself, or {tag: parts}."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list):
        return [_plain(part) for part in value]
    for tag, (kind, parts, _) in _TAGS.items():
        if isinstance(value, kind):
            return {tag: _plain(parts(value))}
    raise InputError(f"A study cannot store the table's values of type {type(value).__name__}. Turn them into text.")


def _restored(plain: Any) -> Any:
    if isinstance(plain, dict):
        ((tag, parts),) = plain.items()
        return _TAGS[tag][2](_restored(parts))
    return [_restored(part) for part in plain] if isinstance(plain, list) else plain


def pack(table: pd.DataFrame) -> tuple[pa.Table, Description]:
    """The table's columns, followed by its index's unless that is a range."""
    index, series = table.index, [column for _, column in table.items()]
    about: Description = {
        "names": _plain(list(table.columns)),
        "axis_names": _plain([list(index.names), list(table.columns.names)]),
        "labels": _plain(dict(table.attrs.get("labels", {}))),
        "frequency": getattr(index, "freqstr", None) if isinstance(index, pd.DatetimeIndex) else None,
    }
    if isinstance(index, pd.RangeIndex):
        about["range"] = [index.start, index.step]
    else:
        levels = (index.get_level_values(level) for level in range(index.nlevels))
        series += [pd.Series(level, dtype=level.dtype, name="index") for level in levels]
    names = unique_names([str(column.name) for column in series])
    packed = [_packed(column.reset_index(drop=True)) for column in series]
    frame = pd.DataFrame({name: column for name, (column, _) in zip(names, packed)})
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1), about | {"columns": [d for _, d in packed]}


def unpack(stored: pa.Table, about: Description) -> pd.DataFrame:
    frame, names = stored.to_pandas(use_threads=False), _restored(about["names"])
    series = [_unpacked(column, described) for (_, column), described in zip(frame.items(), about["columns"])]
    table, levels = pd.DataFrame(dict(enumerate(series[: len(names)]))), series[len(names) :]
    if len(levels) > 1:
        table.index = pd.MultiIndex.from_arrays(levels)
    elif levels:
        index = pd.Index(levels[0], dtype=levels[0].dtype)
        table.index = pd.DatetimeIndex(index, freq=about["frequency"]) if about["frequency"] else index
    else:
        start, step = about["range"]
        table.index = pd.RangeIndex(start, start + step * len(table), step)
    index_names, column_names = _restored(about["axis_names"])
    table.columns = pd.Index(names, tupleize_cols=len(column_names) > 1)
    table.index.names, table.columns.names = index_names, column_names
    table.attrs["labels"] = _restored(about["labels"])
    return table


def _packed(series: pd.Series) -> tuple[pd.Series, Description]:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = dtype.categories
        about = {"levels": _plain(list(levels)), "dtype": str(levels.dtype), "ordered": bool(dtype.ordered)}
        return series.cat.rename_categories(_level_texts(about["levels"])).astype("str"), about
    if not (pd.api.types.is_object_dtype(dtype) or isinstance(dtype, pd.SparseDtype) or dtype.kind == "c"):
        return series, {"dtype": str(dtype)}
    gaps = {repr(value): value for value in series[series.isna()]}
    if len(gaps) < 2 and pd.api.types.infer_dtype(series) == "string":
        return series.astype("str"), {"dtype": "object", "gap": _plain(next(iter(gaps.values()), None))}
    return pd.Series([json.dumps(_plain(value)) for value in series], dtype="str"), {"dtype": str(dtype), "json": True}


def _unpacked(series: pd.Series, about: Description) -> pd.Series:
    if "levels" in about:
        codes = pd.Index(_level_texts(about["levels"]), dtype="str").get_indexer(series)
        levels = pd.Index(_restored(about["levels"]), dtype=about["dtype"], tupleize_cols=False)
        return pd.Series(pd.Categorical.from_codes(codes, levels, about["ordered"]))
    if "gap" in about:
        return pd.Series(series.to_numpy(object, na_value=_restored(about["gap"])), dtype=object)
    if "json" in about:
        series = pd.Series([_restored(json.loads(text)) for text in series], dtype=object)
    return series if str(series.dtype) == about["dtype"] else series.astype(about["dtype"])


def _level_texts(levels: list[Any]) -> list[str]:
    return levels if all(isinstance(level, str) for level in levels) else [json.dumps(level) for level in levels]
