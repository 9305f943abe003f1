"""A long table, given in parts, to each format."""

from __future__ import annotations

import io
import json
import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from mice_core.errors import InputError
from mice_core.tables.cells import EXACT
from mice_core.tables.long import ATTRS, to_arrow
from mice_core.tables.reading import unique_names

_MOST_LEVELS = 200
_FORMULA = r"^(\s*[-+=@]|[\t\r])"
_HARMLESS = r"^([-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[-+]+)$"  # a number, or a grade such as ++
_RESERVED = re.compile(
    r"(?i:all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with)|byte|double|float|if|in|int|long|str(L|\d+)|using"
)


def to_csv_bytes(frame: pd.DataFrame) -> bytes:
    """A small table as CSV. An index other than row numbers becomes the first columns."""
    if frame.index.names != [None] or not types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    target = io.BytesIO()
    write_csv([pa.table([to_arrow(column) for _, column in frame.items()], names=list(map(str, frame)))], target)
    return target.getvalue()


def write_csv(parts: Iterable[pa.Table], target: IO[bytes]) -> None:
    import pyarrow.csv

    for position, part in enumerate(parts):
        names = _inert(pa.array(part.column_names, pa.string())).to_pylist()
        columns = [_csv_column(column.combine_chunks()) for column in part.columns]
        options = pyarrow.csv.WriteOptions(include_header=position == 0, batch_size=8192)
        pyarrow.csv.write_csv(pa.table(columns, names=names), target, options)


def _csv_column(column: pa.Array) -> pa.Array:
    if pa.types.is_large_string(column.type):
        column = column.dictionary_encode()
    if not pa.types.is_dictionary(column.type):
        return column
    # R reads an empty cell among text as a level, and NA as missing.
    return _inert(column.dictionary.cast(pa.string())).take(column.indices).fill_null("NA")


def _inert(text: pa.Array) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    is_formula = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _HARMLESS))
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)


def write_parquet(parts: Iterable[pa.Table], target: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    parts = iter(parts)
    first = next(parts)
    repetitive = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with pq.ParquetWriter(target, first.schema, use_dictionary=repetitive) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


class _Unrounded(float):
    """XlsxWriter formats a number to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def write_excel(parts: Iterable[pa.Table], target: IO[bytes]) -> None:
    import xlsxwriter

    table = pa.concat_tables(parts)
    book = xlsxwriter.Workbook(target, {"in_memory": True, "remove_timezone": True})
    sheet, bold = book.add_worksheet("completed"), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for j, (name, column) in enumerate(zip(table.column_names, map(_portable, table.columns))):
        sheet.write_string(0, j, name, bold)
        is_date = pa.types.is_date(column.type)
        is_time = is_date or pa.types.is_timestamp(column.type)
        style = book.add_format({"num_format": "yyyy-mm-dd" if is_date else "yyyy-mm-dd hh:mm:ss"}) if is_time else None
        sheet.set_column(j, j, 18 if is_time else min(max(len(name) + 2, 9), 30))
        for i, value in enumerate(column.to_pylist(), 1):
            if value is None:
                continue
            if is_time:
                sheet.write_datetime(i, j, value, style)
            elif isinstance(value, bool):
                sheet.write_boolean(i, j, value)
            elif isinstance(value, int | float) and abs(value) < np.inf:
                sheet.write_number(i, j, _Unrounded(value) if isinstance(value, float) else value)
            elif sheet.write_string(i, j, str(value)):  # unlike `write`, this never makes a formula or a link
                raise InputError(f"'{name}' holds text too long for a cell of Excel. Export CSV or Parquet.")
    book.close()


def _portable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """For programs whose only number is a double: longer integers as text."""
    is_long = pa.types.is_integer(column.type) and (pc.max(pc.abs(column)).as_py() or 0) >= EXACT
    return column.cast(pa.large_string()) if is_long or pa.types.is_time(column.type) else column


def variable_names(names: Sequence[str], first: Sequence[str]) -> list[str]:
    """`first`, then `names` as both Stata and SPSS allow them."""

    def legal(name: str) -> str:
        name = re.sub(r"[^A-Za-z0-9_]+", "_", re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)))
        name = name.strip("_")
        return (name if name[:1].isalpha() and not _RESERVED.fullmatch(name) else f"v_{name}".strip("_"))[:32]

    names = [legal(name) for name in names]
    if len(set(map(str.lower, names))) < len(names):
        names = [name[:26] for name in names]  # room for a suffix
    return unique_names([*first, *names], ignore_case=True)


def _coded(
    parts: Iterable[pa.Table], first: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str], dict[str, dict[Any, str]], dict[str, str]]:
    """The whole table with categories as numbers from 1, and its variable labels, value labels and measures."""
    table = pa.concat_tables(parts)
    known = json.loads(table.schema.metadata[ATTRS])["labels"]
    rows = pc.max(table.column(1)).as_py()
    columns, labels, value_labels, measures = {}, {}, {}, {}
    for name, old, column in zip(variable_names(table.column_names[2:], first), table.column_names, table.columns):
        values = _portable(column).to_pandas(date_as_object=False)
        is_text = pa.types.is_large_string(column.type)
        if is_text and values.nunique() <= _MOST_LEVELS and (values[:rows].nunique() < rows):
            values = values.astype("category")  # only numbers can be registered as imputed
        if isinstance(values.dtype, pd.CategoricalDtype):
            value_labels[name] = dict(enumerate(values.cat.categories, 1))
            measures[name] = "ordinal" if values.cat.ordered else "nominal"
            values = values.cat.codes.astype(float).replace(-1, np.nan) + 1
        elif pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            values = values.dt.tz_localize(None)
        elif types.is_string_dtype(values) and not pa.types.is_boolean(column.type):
            values = values.fillna("")
        else:
            values, measures[name] = values.astype(float), "scale"
            if np.isinf(values).any():
                raise InputError(f"'{old}' holds infinite values, which this format cannot. Export CSV or Parquet.")
        columns[name] = values
        if label := known.get(old, old if name != old and name not in first else ""):
            labels[name] = label[:80]
    return pd.DataFrame(columns, copy=False), labels, value_labels, measures


STATA_KEYS, SPSS_KEYS = ("_mj", "_mi"), ("Imputation_", "Row_")


def write_stata(parts: Iterable[pa.Table], target: IO[bytes]) -> None:
    frame, labels, value_labels, _ = _coded(parts, STATA_KEYS)
    frame = frame.astype(dict.fromkeys(STATA_KEYS, "int32"))
    times = {name: values.dropna() for name, values in frame.items() if values.dtype.kind == "M"}
    dates = {name: "td" if (values == values.dt.normalize()).all() else "tc" for name, values in times.items()}
    frame.to_stata(
        target, write_index=False, version=118, variable_labels=labels, value_labels=value_labels, convert_dates=dates
    )


def write_spss(parts: Iterable[pa.Table], target: IO[bytes]) -> None:
    import pyreadstat

    frame, labels, value_labels, measures = _coded(parts, SPSS_KEYS)
    with _scratch_file() as path:
        pyreadstat.write_sav(
            frame,
            path,
            column_labels=[labels.get(name) for name in frame],
            row_compress=True,
            variable_value_labels=value_labels,
            variable_measure=measures | {SPSS_KEYS[0]: "nominal"},
            variable_format=dict.fromkeys([*SPSS_KEYS, *value_labels], "F8.0"),
        )
        with path.open("rb") as file:
            shutil.copyfileobj(file, target)


@contextmanager
def _scratch_file() -> Iterator[Path]:
    """A path for a library that needs one. On Linux it lives in memory."""
    if hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("export"), "rb") as file:
            yield Path(f"/proc/self/fd/{file.fileno()}")
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder) / "export"
