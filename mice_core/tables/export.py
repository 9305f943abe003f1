"""Completed data in the formats of other programs, with the lines that continue the work there."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa

from mice_core.errors import InputError
from mice_core.files import replacing
from mice_core.tables import writers
from mice_core.tables.long import long_form


@dataclass(frozen=True)
class Format:
    label: str
    extension: str
    mime: str
    write: Callable[[Iterable[pa.Table], IO[bytes]], None]
    templates: Mapping[str, str]  # by program
    max_rows: float = math.inf
    max_cells: float = math.inf  # a format that cannot be streamed is built in memory

    @property
    def file_name(self) -> str:
        return f"completed.{self.extension}"

    def holds(self, table: pd.DataFrame, m: int) -> bool:
        rows = len(table) * (m + 1)
        return rows <= self.max_rows and rows * (table.shape[1] + 2) <= self.max_cells

    def lines(
        self, table: pd.DataFrame, imputed: Iterable[str], references: Mapping[str, str] | None = None
    ) -> dict[str, str]:
        """By program, the code that opens `file_name` as multiply imputed data. R is told the reference levels."""
        names, imputed = [str(name) for name in table.columns], set(imputed)
        renamed = writers.variable_names(names, writers.STATA_KEYS)[2:]
        registered = " ".join(new for old, new in zip(names, renamed) if old in imputed)
        option = f" imputed({registered})" if registered else ""
        columns = {f"long[[{names.index(name) + 3}]]": level for name, level in (references or {}).items()}
        firsts = "".join(
            f"{column} <- relevel(factor({column}, ordered = FALSE), {json.dumps(level, ensure_ascii=False)})\n"
            for column, level in columns.items()
        )
        fields = {"file": self.file_name, "imputed": option, "references": firsts}
        return {program: text.format(**fields) for program, text in self.templates.items()}


def _in_r(read: str, keys: tuple[str, str] | None = None) -> str:
    arguments = f', .imp = "{keys[0]}", .id = "{keys[1]}"' if keys else ""
    pooling = "# summary(mice::pool(with(imp, lm(y ~ x))))"
    return f"long <- {read}\n{{references}}imp <- mice::as.mids(long{arguments})\n{pooling}"


def _by_haven(function: str) -> str:
    return f'data.frame(haven::as_factor(haven::{function}("{{file}}")))'


_AS_FACTORS = "type.convert(as.data.frame({}), as.is = FALSE)"
_IN_STATA = 'use "{file}", clear\nmi import flong, m(_mj) id(_mi){imputed} clear\n* mi estimate: regress y x'
_IN_SPSS = "GET FILE='{file}'.\nSORT CASES BY Imputation_.\nSPLIT FILE LAYERED BY Imputation_."

FORMATS = {
    "csv": Format(
        "CSV", "csv", "text/csv", writers.write_csv, {"R": _in_r('read.csv("{file}", stringsAsFactors = TRUE)')}
    ),
    "excel": Format(
        "Excel",
        "xlsx",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        writers.write_excel,
        {"R": _in_r(_AS_FACTORS.format('readxl::read_excel("{file}", guess_max = 1e6)'))},
        max_rows=1_048_575,
        max_cells=5_000_000,
    ),
    "parquet": Format(
        "Parquet",
        "parquet",
        "application/vnd.apache.parquet",
        writers.write_parquet,
        {"R": _in_r('as.data.frame(arrow::read_parquet("{file}"))')},
    ),
    "stata": Format(
        "Stata",
        "dta",
        "application/x-stata-dta",
        writers.write_stata,
        {"Stata": _IN_STATA, "R": _in_r(_by_haven("read_dta"), ("X_mj", "X_mi"))},
        max_cells=50_000_000,
    ),
    "spss": Format(
        "SPSS",
        "sav",
        "application/x-spss-sav",
        writers.write_spss,
        {"SPSS": _IN_SPSS, "R": _in_r(_by_haven("read_sav"), writers.SPSS_KEYS)},
        max_cells=50_000_000,
    ),
}


def write_completed(
    original: pd.DataFrame,
    completed: Iterable[pd.DataFrame],
    target: str | PathLike[str] | IO[bytes],
    format: str | None = None,
) -> None:
    """Write the long form: the original as imputation 0, then each completed table.

    `format` is a key of `FORMATS` or an extension. Left out, it is the path's extension, or CSV for an open file.
    """
    wanted = (format or (Path(target).suffix if isinstance(target, str | PathLike) else "csv")).lstrip(".").lower()
    chosen = next((entry for key, entry in FORMATS.items() if wanted in (key, entry.extension)), None)
    if chosen is None:
        raise InputError(f"'{wanted}' is not a format for completed data. They are {', '.join(FORMATS)}.")
    parts = long_form(original, _within_limits(original, completed, chosen))
    with replacing(target) if isinstance(target, str | PathLike) else nullcontext(target) as file:
        chosen.write(parts, file)


def _within_limits(original: pd.DataFrame, completed: Iterable[pd.DataFrame], format: Format) -> Iterator[pd.DataFrame]:
    for m, table in enumerate(completed, 1):
        if not format.holds(original, m):
            rows = f"{format.max_rows:,} rows and " if format.max_rows < math.inf else ""
            raise InputError(
                f"An export for {format.label} holds at most {rows}{format.max_cells:,} cells, counting every "
                "imputation. Export CSV or Parquet, which have no limit."
            )
        yield table
