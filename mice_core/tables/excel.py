"""Excel workbooks."""

from __future__ import annotations

import datetime
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mice_core.errors import InputError
from mice_core.tables import grid
from mice_core.tables.cells import EXACT, decimal_mark, trimmed, typed
from mice_core.tables.limits import check_shape, check_size
from mice_core.tables.reading import Options, Reading, check_sheet

_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]+)([0-9]+)["'][^<>/]*>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*<[\w:]+>([0-9]+)""")


def read_excel(data: bytes, options: Options) -> Reading:
    if data.startswith(b"PK"):
        _check_extent(zipfile.ZipFile(io.BytesIO(data)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets = tuple(sheet.name for sheet in worksheets)
    check_sheet(options.sheet, sheets)
    visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    name = options.sheet or _first_table(book, visible or sheets)
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    check_shape(sheet.total_height, sheet.total_width + 1)
    cells = sheet.to_python(skip_empty_area=False)
    if not cells:
        raise InputError(f"The sheet '{name}' is empty.")
    head = [[_text(cell) for cell in row] for row in cells[: grid.HEAD + (options.header_row or 0)]]
    header_row = grid.header_row(head, options)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        # A value merged down over several rows belongs to each: left as gaps, they would be imputed.
        for row in cells[top + 1 : bottom + 1] if top >= header_row and left < len(cells[0]) else ():
            row[left] = cells[top][left]
    columns = list(zip(*cells[header_row:])) or [()]
    notes = [f"Read the sheet '{name}', one of {len(sheets)}."] if len(sheets) > 1 and not options.sheet else []

    # Only numbers that were typed as text have a decimal mark. The true ones are then written with the same.
    headings = head[header_row - 1] if header_row else None
    typed_in = {
        headings[j] if headings else f"column_{j + 1}": _column([cell for cell in column if isinstance(cell, str)])
        for j, column in enumerate(columns)
    }
    decimal = options.decimal or decimal_mark(typed_in, expected=".")
    texts = [_column(column, decimal) for column in columns]
    positions, rows = grid.body(headings, texts, options, notes)
    table = {}
    for heading, j in positions.items():
        table[heading] = typed(heading, texts[j].take(rows), decimal, options, notes)
        is_present = table[heading].notna().to_numpy()
        if is_present.any() and all(isinstance(columns[j][row], datetime.date) for row in rows[is_present]):
            table[heading] = pd.to_datetime(table[heading], format="ISO8601")
    return Reading(grid.frame(table), "excel", None, None, decimal, header_row, name, sheets, tuple(notes))


def _first_table(book: CalamineWorkbook, names: Sequence[str]) -> str:
    """Passes over empty sheets and covers."""
    for name in names if len(names) > 1 else ():
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > 2 and sheet.width > 1:
            return name
    return names[0]


def _column(cells: Sequence[Any], decimal: str = ".") -> pa.Array:
    return trimmed(pa.array([_text(cell, decimal) for cell in cells], pa.string()))


def _text(cell: Any, decimal: str = ".") -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < EXACT else repr(cell).replace(".", decimal)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _check_extent(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, with a copy of the text in each cell: far more than its file holds."""
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError("This archive is neither an .xlsx workbook nor a single file. Save the table as .xlsx or CSV.")
    shared = [name for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml"]
    lengths = [len(entry) for name in shared for entry in re.split(rb"<(?:\w+:)?si\b", archive.read(name))[1:]]
    for name in archive.namelist():
        rows = columns = text = 0
        for chunk in _chunks(archive, name) if name.lower().endswith(".xml") else ():
            if cells := _FILLED_CELL.findall(chunk):
                letters, numbers = map(set, zip(*cells))
                rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column_number, letters))
                check_shape(rows - 1, columns)
            text += sum(lengths[int(position)] for position in _SHARED_TEXT.findall(chunk))
            check_size(text)


def _chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Pieces that overlap a little, so that no cell is missed."""
    with archive.open(name) as member:
        chunk = b""
        while more := member.read(1 << 20):
            yield (chunk := chunk[-200:] + more)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters.upper(), 0)
