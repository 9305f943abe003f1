"""SPSS, Stata and SAS files, and the value labels that they share with R's."""

from __future__ import annotations

import io
import re
import struct
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from mice_core.tables import grid
from mice_core.tables.cells import tidied, whole_if_possible
from mice_core.tables.limits import MAX_CELLS, MAX_ROWS, check_shape, check_size
from mice_core.tables.reading import Options, Reading
from mice_core.words import quotes

_FUNCTIONS = {"spss": "read_sav", "stata": "read_dta", "sas": "read_sas7bdat", "xport": "read_xport"}
_TRANSPORT_ZERO = 1e-78  # the least number of IBM's floating point, 5.4e-79, is how some programs write 0


def read_statistical(data: bytes, options: Options) -> Reading:
    import pyreadstat

    format = str(options.format)
    if data.startswith(b"$FL3"):  # a .zsav ends with its last block's place and size when unpacked
        offset, _, size, _ = struct.unpack("<qqii", data[-24:])
        check_size(offset + size)
    read = getattr(pyreadstat, _FUNCTIONS[format])
    _, about = read(io.BytesIO(data), metadataonly=True, encoding=options.encoding)
    check_shape(about.number_rows or 0, about.number_columns)
    most = min(MAX_ROWS, MAX_CELLS // max(about.number_columns, 1))  # not every file states its rows
    raw, about = read(io.BytesIO(data), encoding=options.encoding, row_limit=most + 1, dates_as_pandas_datetime=True)
    check_shape(*raw.shape)
    if times := [
        name for name, values in raw.items() if values.dtype == object and types.infer_dtype(values) == "time"
    ]:
        # As times of day, durations would wrap at 24 hours.
        again = {"usecols": times, "disable_datetime_conversion": True}
        raw[times] = read(io.BytesIO(data), encoding=options.encoding, **again)[0][times]

    value_labels = about.variable_value_labels
    if options.catalog is not None:
        formats = pyreadstat.read_sas7bcat(io.BytesIO(options.catalog), encoding=options.encoding)[1].value_labels
        value_labels = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    declared = {}
    if format == "spss":  # only this way of asking gives the codes, whose labels must not become levels
        declared = read(io.BytesIO(data), metadataonly=True, user_missing=True, encoding=options.encoding)[
            1
        ].missing_ranges

    notes = [f"'{name}' is a time, and is read as the number that the file holds." for name in times]
    columns = {}
    for name, values in raw.items():
        if format == "xport" and values.dtype.kind == "f":
            values = values.mask(values.abs() < _TRANSPORT_ZERO, 0.0)
        ranges = [(bounds["lo"], bounds["hi"]) for bounds in declared.get(name, ())]
        is_ordered = about.variable_measure.get(name) == "ordinal"
        columns[name] = labelled(name, values, value_labels.get(name, {}), ranges, is_ordered, options, notes)
    table = grid.frame(columns, about.column_names_to_labels)
    return Reading(table, format, options.encoding or about.file_encoding, notes=tuple(notes))


def labelled(
    name: str,
    values: pd.Series,
    labels: Mapping[Any, str],
    missing: list[tuple[Any, Any]],
    is_ordered: bool,
    options: Options,
    notes: list[str],
) -> pd.Series:
    """Categories in the order of their codes if every value has a label. `missing` holds ranges of declared codes."""
    if values.dtype == object:  # integers with gaps, or text
        is_numeric = types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float", "empty")
        values = values.astype(float) if is_numeric else values.astype("str")
    is_text = types.is_string_dtype(values)
    if not is_text and values.dtype.kind not in "iuf":
        return values
    # Stata's .a to .z arrive as missing already, and their labels under letters.
    labels = {code: label for code, label in labels.items() if isinstance(code, str) == is_text and code == code}
    for low, high in missing:
        values = values.mask(values.between(low, high))
        labels = {code: label for code, label in labels.items() if not low <= code <= high}
    if missing:
        codes = (re.sub(r"\.0\b", "", f"{low}" if low == high else f"{low} to {high}") for low, high in missing)
        notes.append(f"'{name}': the declared codes {quotes(codes)} read as missing.")
    if is_text and not labels:
        return tidied(name, pa.array(values, pa.large_string()), options, notes)
    if is_text:
        labels = {code: code for code in values.dropna().unique() if code.strip()} | labels
    elif not labels or not values.dropna().isin(list(labels)).all():
        if used := [f"{code:g} = {label}" for code, label in labels.items() if (values == code).any()]:
            notes.append(f"'{name}' stays numeric, as only some values have labels: {quotes(used)}.")
        return whole_if_possible(values) if values.dtype.kind == "f" else values.astype(np.int64)
    order, times = sorted(labels), Counter(label.strip() for label in labels.values())
    levels = [label if times[label := labels[code].strip()] == 1 and label else f"{label} ({code})" for code in order]
    positions = pd.Index(order).get_indexer(values)
    return pd.Series(pd.Categorical.from_codes(positions, levels, ordered=is_ordered))
