"""What the user may say about a file, and what comes back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import pandas as pd

from mice_core.errors import InputError, did_you_mean
from mice_core.words import quotes

MISSING = ("NA", ".", "NaN", "nan", "#N/A")


@dataclass(frozen=True)
class Options:
    """How to read a file. What is `None` is worked out from its content."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_row: int | None = None  # counted from 1; 0 for a table without column names
    sheet: str | None = None  # of a workbook, or a data frame in an R workspace
    missing: Sequence[str] = MISSING  # entries of text files and sheets that mean missing, besides a blank
    tidy: bool = True  # merge levels that differ in letter case; leave out units, totals and footnotes
    catalog: bytes | None = None  # the content of a SAS formats catalogue, which holds the value labels


@dataclass(frozen=True, eq=False)
class Reading:
    """A table and how it was read. An option that does not apply to its format is `None`."""

    table: pd.DataFrame
    format: str
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what was tidied; they quote the user's text


def check_sheet(sheet: str | None, sheets: Sequence[str]) -> None:
    if sheet is not None and sheet not in sheets:
        raise InputError(f"There is no sheet '{sheet}', only {quotes(sheets)}.{did_you_mean(str(sheet), sheets)}")


def unique_names(names: Sequence[str], ignore_case: bool = False) -> list[str]:
    """Repeats get _2, _3 and so on, avoiding the other names."""
    key = str.casefold if ignore_case else str
    taken, unique = set(map(key, names)), []
    suffixes: dict[str, Iterator[int]] = {}
    for name in names:
        if key(name) in suffixes:
            name = next(new for number in suffixes[key(name)] if key(new := f"{name}_{number}") not in taken)
            taken.add(key(name))
        suffixes[key(name)] = count(2)
        unique.append(name)
    return unique
