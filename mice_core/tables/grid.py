"""Finding the table in a text file or a sheet: below titles, above totals, between empty rows."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.tables.cells import is_number, means_missing
from mice_core.tables.reading import Options, unique_names
from mice_core.words import quotes

HEAD = 100  # rows in which to look for the header
Rows = Sequence[Sequence[str]]
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|totale|totaal|sum|summe|gesamt|mean|average):?")


def header_row(rows: Rows, options: Options) -> int:
    """The number, from 1, of the row of column names."""
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise InputError("The file is empty.")
    if options.header_row is not None:
        if options.header_row and not any(filled[options.header_row - 1 : options.header_row]):
            raise InputError(f"Row {options.header_row} is empty, so it cannot be the header row.")
        return options.header_row
    width = max(filled)
    has_numbers = [any(map(is_number, row)) for row in rows]
    for i, row in enumerate(rows):
        if filled[i] == width or (filled[i] == width - 1 > 0 and not row[0]):  # row names have no heading
            break
        below = next((j for j in range(i + 1, len(rows)) if filled[j] > filled[i]), i)
        is_set_off = 0 in filled[i:below] or len(row) < len(rows[below]) - 1
        is_heading = not has_numbers[below] and any(has_numbers[below:])
        if filled[i] > width / 2 and not (is_set_off or is_heading):
            break
    if _is_data(rows[i], rows[i + 1 :], options):
        raise InputError(
            f"Row {i + 1} looks like data, not column names: {quotes(rows[i])}. "
            "Choose the header row (header_row=0 if there is none)."
        )
    return i + 1


def _over_numbers(row: Sequence[str], below: Rows, options: Options) -> list[str]:
    """The row's filled cells in the columns that otherwise hold numbers."""
    found = []
    for j, cell in enumerate(row):
        others = [other[j] for other in below[:20] if j < len(other) and not means_missing(other[j], options)]
        if others and not means_missing(cell, options) and sum(map(is_number, others)) >= 0.9 * len(others):
            found.append(cell)
    return found


def _is_data(row: Sequence[str], below: Rows, options: Options) -> bool:
    if not any(map(is_number, row)):
        return False
    cells = _over_numbers(row, below, options)
    if not cells or not all(map(is_number, cells)):
        return False
    is_years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells) and len(set(cells)) > 1
    is_numbered = len(cells) > 2 and any(cells == list(map(str, range(k, k + len(cells)))) for k in (0, 1))
    return not (is_years or is_numbered)


def body(
    header: Sequence[str] | None, columns: Sequence[pa.Array], options: Options, notes: list[str]
) -> tuple[dict[str, int], Array]:
    """Of the trimmed text below the header: each kept column's name and position, and which rows hold data."""
    names = [" ".join(unicodedata.normalize("NFC", name).replace("\ufeff", "").split()) for name in header or ()]
    names += [""] * (len(columns) - len(names))
    is_filled = [pc.not_equal(column, "").to_numpy(zero_copy_only=False) for column in columns]
    kept = [j for j, name in enumerate(names) if name or is_filled[j].any()]
    filled = reduce(np.add, is_filled, np.zeros(len(columns[0]), int))
    rows = np.flatnonzero(filled)
    if not rows.size:
        raise InputError("The file has column names but no rows of data.")
    if len(kept) == 1:  # here an empty row is a missing value
        rows = np.arange(rows[-1] + 1)
    elif empty := rows[-1] + 1 - len(rows):
        notes.append(f"Left out {empty:,} empty row{'s' * int(empty > 1)}.")
    if options.tidy and len(rows) > 3:
        rows = _without_margins(rows, filled, [columns[j] for j in kept], options, notes)
    given = [names[j] or ("unnamed" if header and j == 0 else f"column_{j + 1}") for j in kept]
    return dict(zip(distinct_names(given, notes), kept)), rows


def distinct_names(names: Sequence[str], notes: list[str]) -> list[str]:
    unique = unique_names(names)
    if renamed := [new for old, new in zip(names, unique) if old != new]:
        notes.append(f"Repeated column names became {quotes(renamed)}.")
    return unique


def _without_margins(
    rows: Array, filled: Array, columns: Sequence[pa.Array], options: Options, notes: list[str]
) -> Array:
    """Without a row of units at the top, and footnotes and totals at the bottom."""

    def cells(positions: Array) -> Rows:
        return list(zip(*(column.take(positions).to_pylist() for column in columns)))

    first, *following = cells(rows[:21])
    units = _over_numbers(first, following, options)
    is_units = len(set(units)) > 1 or (units and all(unit[0] in "([" for unit in units))
    if is_units and not any(map(is_number, first)):
        notes.append(f"Left out the row of units or descriptions below the header: {quotes(units)}.")
        rows = rows[1:]

    end, tail = len(rows), dict(zip(rows[-20:], cells(rows[-20:])))
    is_numbered = all(is_number(row[0]) for row in following[:3])
    for position in range(len(rows) - 1, max(1, len(rows) - 20), -1):
        row = tail[rows[position]]
        j, label = next(((j, cell) for j, cell in enumerate(row) if cell), (0, ""))
        is_remark = len(columns) > 1 and filled[rows[position]] == 1 and j == 0 and not is_number(label)
        is_remark &= not means_missing(label, options)
        if _SUMMARY.fullmatch(label) and pc.sum(pc.equal(columns[j], label)).as_py() == 1:
            end = position
        elif not is_remark:
            break
        elif is_numbered or rows[position] > rows[position - 1] + 1:
            end = position
    if left_out := [next(filter(None, tail[row])) for row in rows[end:]]:
        notes.append(f"Left out the totals or footnotes at the end: {quotes(left_out)}.")
    return rows[:end]


def frame(columns: dict[str, pd.Series], labels: dict[str, str] | None = None) -> pd.DataFrame:
    table = pd.DataFrame(columns, copy=False)
    table.attrs["labels"] = {name: label for name, label in (labels or {}).items() if label and name in columns}
    return table
