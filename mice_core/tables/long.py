"""The original and each completed table as Arrow tables of one schema, to be stacked."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from mice_core.errors import InputError

IMPUTATION, ROW = ".imp", ".id"
ATTRS = b"PANDAS_ATTRS"  # where pandas keeps a frame's attrs, and so its labels, in Parquet
_ROWS = 100_000  # in a part, which bounds the copies that writers make


def long_form(original: pd.DataFrame, completed: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    """Parts of the long table, in order. Only one completed table is held at a time."""
    names = [str(name) for name in original.columns]
    for name in {IMPUTATION, ROW} & set(names):
        raise InputError(f"The export adds a column '{name}', which the table has already. Rename it.")
    tables = iter(completed)
    table = next(tables, None)
    if table is None:
        raise InputError("There are no completed tables to write.")
    _check_matches(table, original)
    before = [_as_incomplete(old, new) for (_, old), (_, new) in zip(original.items(), table.items())]
    kinds = [_common_type(old, new) for old, (_, new) in zip(before, table.items())]
    schema = pa.schema(
        [(IMPUTATION, pa.int32()), (ROW, pa.int32()), *zip(names, kinds)],
        metadata={ATTRS: json.dumps({"labels": original.attrs.get("labels", {})})},
    )
    yield from _parts(0, before, schema)
    del before
    number = 1
    while table is not None:
        _check_matches(table, original)
        yield from _parts(number, [column for _, column in table.items()], schema)
        del table
        number, table = number + 1, next(tables, None)


def _check_matches(table: pd.DataFrame, original: pd.DataFrame) -> None:
    if len(table) != len(original) or not table.columns.equals(original.columns):
        raise InputError("A completed table must have the rows and columns of the original.")


def _parts(number: int, columns: list[pd.Series], schema: pa.Schema) -> Iterator[pa.Table]:
    for start in range(0, len(columns[0]), _ROWS):
        arrays = [to_arrow(column.iloc[start : start + _ROWS]) for column in columns]
        rows = np.arange(len(arrays[0])) + start + 1
        arrays = [pa.array(np.full(len(rows), number)), pa.array(rows), *arrays]
        yield pa.table([array.cast(kind) for array, kind in zip(arrays, schema.types)], schema=schema)


def _as_incomplete(old: pd.Series, new: pd.Series) -> pd.Series:
    """The original with a gap wherever a value was replaced, such as -99 or `<0.28`.

    Other programs take the gaps as the list of imputed cells, and would keep such a value in every imputation.
    """
    if types.is_numeric_dtype(new) and not types.is_numeric_dtype(old) and not types.is_bool_dtype(new):
        numbers = pd.to_numeric(old.astype(object), errors="coerce").to_numpy(float)
        is_kept = np.isclose(numbers, new.to_numpy(float, na_value=np.nan), rtol=1e-12, atol=0)
        return new.where(is_kept)
    before, after = to_arrow(old), to_arrow(new)
    kind = pa.float64() if types.is_float_dtype(old) or types.is_float_dtype(new) else pa.large_string()
    if before.type != after.type or pa.types.is_dictionary(before.type):
        before, after = before.cast(kind, safe=False), after.cast(kind, safe=False)
    is_kept = pc.equal(before, after).fill_null(False).to_numpy(zero_copy_only=False) | old.isna().to_numpy()
    return old if is_kept.all() else old.where(is_kept)


def _common_type(old: pd.Series, new: pd.Series) -> pa.DataType:
    before, after = to_arrow(old).type, to_arrow(new).type
    if pa.types.is_dictionary(after):
        return pa.dictionary(pa.int32(), pa.string(), ordered=after.ordered)
    if pa.types.is_timestamp(after) and after.tz is None and (new.dropna() == new.dropna().dt.normalize()).all():
        return pa.date32()
    if before == after or old.isna().all():
        return after
    is_numeric = all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in (before, after))
    return pa.float64() if is_numeric else pa.large_string()


def to_arrow(column: pd.Series) -> pa.Array:
    """Numbers, truth values, times, text, or categories of text. Anything else becomes text."""
    if isinstance(column.dtype, pd.CategoricalDtype) and not types.is_string_dtype(column.cat.categories):
        column = column.astype(object)
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        array = None
    if array is None or pa.types.is_nested(array.type) or isinstance(array.type, pa.DurationType | pa.ExtensionType):
        array = pa.array(column.map(str, na_action="ignore").astype("str"), pa.large_string())
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    if pa.types.is_null(array.type) or pa.types.is_floating(array.type):
        return array.cast(pa.float64())
    return array.cast(pa.large_string()) if pa.types.is_string(array.type) else array
