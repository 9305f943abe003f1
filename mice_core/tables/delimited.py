"""CSV and other delimited text."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from mice_core.errors import InputError
from mice_core.tables import grid
from mice_core.tables.cells import decimal_mark, is_number, trimmed, typed
from mice_core.tables.limits import MAX_COLUMNS, check_shape
from mice_core.tables.reading import Options, Reading

DELIMITERS = ("\t", ";", "|", ",", " ")  # on a tie the first wins: commas also occur within numbers
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_BATCH = 20_000


def read_delimited(data: bytes, options: Options) -> Reading:
    encoding, data = _as_utf8(data, options.encoding)
    lines = max(data.count(b"\n"), data.count(b"\r") if b"\r" in data else 0)
    check_shape(lines - 1, 1)
    depth = grid.HEAD + (options.header_row or 0)
    start = data[:20_000_000]
    delimiter = options.delimiter or _delimiter(start)
    head, ends = _head(start, delimiter, depth)
    check_shape(1, max(map(len, head), default=0) - 1)
    if head and re.fullmatch("sep=.?", "".join(head[0])):  # a hint for Excel
        head[0] = []
    header_row = grid.header_row(head, options)
    header = head[header_row - 1] if header_row else None
    below = [row for row in head[header_row:] if "".join(row).strip()]
    if header and _has_row_names(header, below):
        header = ["", *header]
    width = len(header) if header else len(below[0])
    check_shape(lines - header_row, width)

    skipped = ends[header_row - 1] if header_row else 0
    columns = _regular(data, skipped, delimiter, width) or _irregular(data, skipped, delimiter, width)
    for j in range(width):  # one at a time, which halves the memory
        columns[j] = trimmed(columns[j])
    notes = ["Left out the rows above the header."] if any(map(any, head[: max(header_row - 1, 0)])) else []
    if encoding == "cp1252" and not options.encoding:
        notes.append("Read as Western European (Windows-1252). If letters look wrong, choose another encoding.")
    positions, rows = grid.body(header, columns, options, notes)
    is_all = len(rows) == len(columns[0])
    named = {name: columns[j] if is_all else columns[j].take(rows) for name, j in positions.items()}
    del columns, data
    decimal = options.decimal or decimal_mark(named, expected="," if delimiter == ";" else ".")
    table = grid.frame({name: typed(name, named.pop(name), decimal, options, notes) for name in positions})
    pa.default_memory_pool().release_unused()
    return Reading(table, "text", encoding, delimiter, decimal, header_row, notes=tuple(notes))


def _as_utf8(data: bytes, encoding: str | None) -> tuple[str, bytes]:
    if encoding is None and data.isascii() and b"\0" not in data[:2000]:  # spares a large file three copies
        return "utf-8", data
    if encoding is None:
        # Every encoding that fits is wanted: ranked by how like prose the result looks, valid UTF-8 can lose.
        matches = from_bytes(data, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None:
            raise InputError(
                "This is no table in a known format, nor text in UTF-8, UTF-16 or Windows-1252. "
                "If it is text, choose its encoding (such as encoding='cp1251')."
            )
        encoding = match.encoding.replace("_", "-")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"The file cannot be read in the encoding '{encoding}': {error}.") from None
    if text.count("\0", 0, 2000) > len(text[:2000]) / 4:
        raise InputError("This is no table in a known format. If it is text, choose its encoding, such as 'utf-16-le'.")
    return encoding, text.encode()


def _records(data: bytes, delimiter: str, skipped: int = 0, strict: bool = False) -> Any:
    lines: Iterator[str] = islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline=None), skipped, None)
    if delimiter == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _head(data: bytes, delimiter: str, depth: int) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    records, rows, ends = _records(data, delimiter), [], []
    with suppress(csv.Error):  # the full reading names the line
        for row in islice(records, depth):
            rows.append(row)
            ends.append(records.line_num)
    return rows, ends


def _delimiter(data: bytes) -> str:
    """The one that splits most of the first rows into equally many fields."""
    lines = [line.decode(errors="replace").strip() for line in data[:2000].splitlines()[1:-1]]
    is_one_column = b"," not in data[:2000].partition(b"\n")[0] and lines and all(map(is_number, filter(None, lines)))
    if is_one_column and any("," in line for line in lines):
        return ";"

    def agreement(delimiter: str) -> float:
        widths = [len(row) for row in _head(data, delimiter, grid.HEAD)[0] if "".join(row).strip()]
        width, times = (Counter(width for width in widths if width > 1).most_common(1) or [(1, 0)])[0]
        if delimiter == " ":  # words have spaces too, so this comes last, and only if every row agrees
            return 0.4 * (times >= max(len(widths) - 1, 2) and widths[0] >= max(width - 1, 2))
        return times / max(len(widths), 1)

    scores = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0.25 else ","


def _has_row_names(header: list[str], rows: grid.Rows) -> bool:
    """R's write.table numbers the rows in a column that has no heading."""
    is_longer = all(len(row) == len(header) + 1 for row in rows) and any(row[-1].strip() for row in rows)
    return is_longer and all(row[0] == str(number) for number, row in enumerate(rows, 1))


def _regular(data: bytes, skipped: int, delimiter: str, width: int) -> list[pa.Array] | None:
    """The fast way, for files with one full row on each line."""
    has_quotes = b'"' in data
    if delimiter == " " or (has_quotes and delimiter.encode() + b' "' in data):
        return None
    names = [str(j) for j in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skipped, block_size=1 << 24, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=width > 1),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    columns = table.columns
    del table
    for j in range(width):
        columns[j] = columns[j].combine_chunks()
    # A line break within a cell may be a quotation mark left open, which swallows the rows after it.
    if has_quotes and any(pc.any(pc.match_substring(c, end)).as_py() for c in columns for end in "\n\r"):
        return None
    return columns


def _irregular(data: bytes, skipped: int, delimiter: str, width: int) -> list[pa.Array]:
    if delimiter != " ":  # one endless line would be split whole before it is refused
        check_shape(data.count(delimiter.encode()) // MAX_COLUMNS, MAX_COLUMNS)
    rows = _full_rows(data, skipped, delimiter, width)
    batches = [[pa.array([], pa.string())] * width]
    while batch := list(islice(rows, _BATCH)):
        batches.append([pa.array(cells, pa.string()) for cells in zip(*batch)])
    return [pa.concat_arrays(parts) for parts in zip(*batches)]


def _full_rows(data: bytes, skipped: int, delimiter: str, width: int) -> Iterator[list[str]]:
    """Rows of `width` cells. Any other is refused, since its values may have slipped into the wrong columns."""
    records, line = _records(data, delimiter, skipped, strict=True), skipped
    blank, first_remark = [""] * width, None
    try:
        for row in records:
            problem = line + 1, len(row)
            line = skipped + records.line_num
            if not any(map(str.strip, row)):
                yield blank
            elif len(row) >= width and not any(map(str.strip, row[width:])) and not first_remark:
                yield row[:width]
            elif len(row) == 1 and not is_number(row[0]):  # a footnote, if no data follow
                yield from ([] if first_remark else [blank])
                yield row + blank[1:]
                first_remark = first_remark or problem
            else:
                line, found = first_remark or problem
                raise InputError(
                    f"Line {line:,} has {found} field{'s' * (found > 1)} where the table has {width}. Check the "
                    f"delimiter (read as {delimiter!r}) and the header row, and that text holding it is in quotes."
                )
    except csv.Error as error:
        raise InputError(f"Line {line + 1:,} has a quotation mark out of place or left open ({error}).") from None
