"""Parquet files."""

from __future__ import annotations

import json

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mice_core.errors import InputError
from mice_core.tables import grid
from mice_core.tables.cells import EXACT, tidied
from mice_core.tables.limits import check_shape, check_size
from mice_core.tables.long import ATTRS
from mice_core.tables.reading import Options, Reading


def read_bounded(data: bytes) -> pa.Table:
    """The file's columns, with text as dictionaries, unless they would fill the memory."""
    file = pq.ParquetFile(pa.BufferReader(data))
    about = file.metadata
    for field in file.schema_arrow:
        if pa.types.is_nested(field.type):
            raise InputError(f"The column '{field.name}' holds lists or records. Make it plain columns, or drop it.")
    size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    check_size(size + about.num_rows * sum(max(file.schema.column(j).length, 0) for j in range(about.num_columns)))

    # Text is first read with each entry once, as one long entry in every row can fill any memory.
    texts = [j for j in range(about.num_columns) if file.schema.column(j).physical_type == "BYTE_ARRAY"]
    table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read(use_threads=False)
    chunks = [chunk for j in texts for chunk in table.column(j).chunks if pa.types.is_dictionary(chunk.type)]
    check_size(sum(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0 for chunk in chunks))
    return table


def read_parquet(data: bytes, options: Options) -> Reading:
    file = pq.ParquetFile(pa.BufferReader(data))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    table, schema = read_bounded(data), file.schema_arrow
    notes: list[str] = []
    names = grid.distinct_names([name or "unnamed" for name in schema.names], notes)
    columns = {
        name: _column(name, column, field.type, options, notes)
        for name, column, field in zip(names, table.columns, schema)
        if not (name.startswith("__index_level_") and pa.types.is_integer(field.type))
    }
    labels = json.loads((schema.metadata or {}).get(ATTRS, "{}")).get("labels")
    labels = {name: str(label) for name, label in labels.items()} if isinstance(labels, dict) else {}
    return Reading(grid.frame(columns, labels), "parquet", notes=tuple(notes))


def _column(name: str, column: pa.ChunkedArray, stored: pa.DataType, options: Options, notes: list[str]) -> pd.Series:
    if pa.types.is_dictionary(column.type) and not pa.types.is_dictionary(stored):
        return tidied(name, column.cast(pa.large_string()).combine_chunks(), options, notes)
    if pa.types.is_dictionary(stored):
        categories = column.to_pandas()
        return categories.cat.as_ordered() if stored.ordered else categories
    if pa.types.is_decimal(stored):  # by way of text, which rounds correctly
        text = column.cast(pa.string())
        numbers = text.cast(pa.float64()).to_pandas()
        return text.to_pandas() if stored.scale == 0 and numbers.abs().max() >= EXACT else numbers
    if pa.types.is_null(stored):
        column = column.cast(pa.float64())
    series = column.to_pandas(date_as_object=False, types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    if pa.types.is_integer(stored) and column.null_count and series.abs().max() >= EXACT:
        return column.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get)
    return series
