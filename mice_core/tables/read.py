"""From a file of any supported format to a table."""

from __future__ import annotations

import re
from dataclasses import dataclass, fields, replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import IO, Any

import pandas as pd

from mice_core.errors import InputError, did_you_mean
from mice_core.tables.limits import check_size, unpacked
from mice_core.tables.reading import Options, Reading

Source = str | PathLike[str] | bytes | bytearray | memoryview | IO[Any]


@dataclass(frozen=True)
class Reader:
    label: str
    extensions: tuple[str, ...]
    signature: bytes  # a pattern for the file's first bytes
    function: str  # imported on use, as the libraries are slow to load


READERS = {
    "excel": Reader("Excel", ("xlsx", "xlsm", "xls"), rb"PK\x03\x04|\xd0\xcf\x11\xe0", "excel.read_excel"),
    "spss": Reader("SPSS", ("sav", "zsav"), rb"\$FL[23]", "labelled.read_statistical"),
    "stata": Reader("Stata", ("dta",), rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "labelled.read_statistical"),
    "sas": Reader("SAS", ("sas7bdat",), rb"\x00{12}\xc2\xea\x81\x60", "labelled.read_statistical"),
    "xport": Reader("SAS transport", ("xpt",), rb"HEADER RECORD\*{7}LIB", "labelled.read_statistical"),
    "r": Reader("R", ("rds", "rdata", "rda"), rb"RD[XA][23]\n|X\n\x00\x00\x00|A\n[23]\n\d{6}\n", "r.read_r"),
    "parquet": Reader("Parquet", ("parquet", "pq"), rb"PAR1[\x00-\x1f]", "parquet.read_parquet"),
    "text": Reader("delimited text", ("csv", "tsv", "tab", "txt", "dat"), rb"", "delimited.read_delimited"),
}
EXTENSIONS = (*(extension for reader in READERS.values() for extension in reader.extensions), "gz", "bz2", "xz", "zip")


def read_table(source: Source, name: str | None = None, **options: Any) -> pd.DataFrame:
    """The table in a file: a path, or its content with its `name`. `Options` lists what else may be said."""
    return read_file(source, name, **options).table


def read_file(source: Source, name: str | None = None, **options: Any) -> Reading:
    """The table in a file, with how it was read. The content decides the format, not the extension."""
    chosen = _checked(options)
    name = Path(name or (source if isinstance(source, str | PathLike) else str(getattr(source, "name", "")))).name
    shown = f"'{name}'" if name else "The file"
    data, label = content_of(source), "an archive"
    try:
        data = unpacked(data)
        format = chosen.format or next(key for key, reader in READERS.items() if re.match(reader.signature, data))
        label = READERS[format].label
        if not data:
            raise InputError(f"{shown} is empty.")
        if not chosen.format and format == "text":
            _check_is_text(data, name)
        module, function = READERS[format].function.split(".")
        reading = getattr(import_module(f"{__package__}.{module}"), function)(data, replace(chosen, format=format))
    except (InputError, ImportError):
        raise
    except MemoryError:
        raise InputError(f"{shown} does not fit in this computer's memory.") from None
    except Exception as error:  # each library has its own errors for a damaged file, and some are bare assertions
        cause = str(error)[:200].rstrip(".") or type(error).__name__
        raise InputError(f"{shown} cannot be read as {label}. It may be damaged or encrypted ({cause}).") from error
    if reading.table.empty:
        raise InputError(f"{shown} holds no rows of data.")
    return reading


def _checked(options: dict[str, Any]) -> Options:
    known = [field.name for field in fields(Options)]
    for key in options.keys() - set(known):
        raise InputError(f"'{key}' is not a reading option. They are {', '.join(known)}.{did_you_mean(key, known)}")
    options = {key: value for key, value in options.items() if value is not None}
    if "catalog" in options:
        options["catalog"] = content_of(options["catalog"])
    if "missing" in options:
        entries = options["missing"]
        options["missing"] = (entries,) if isinstance(entries, str) else tuple(map(str, entries))
    chosen = Options(**options)
    if chosen.format not in (None, *READERS):
        raise InputError(f"'{chosen.format}' is not a format. They are {', '.join(READERS)}.")
    if chosen.decimal not in (None, ".", ","):
        raise InputError("The decimal mark must be '.' or ','.")
    if chosen.delimiter is not None and not re.fullmatch(r"[\t !#-~]", str(chosen.delimiter)):
        raise InputError("The delimiter must be one character, such as ',', ';' or a tab.")
    if chosen.header_row is not None and not (isinstance(chosen.header_row, int) and chosen.header_row >= 0):
        raise InputError("The header row is a row's number, counted from 1, or 0 for none.")
    return chosen


def content_of(source: Source) -> bytes:
    if isinstance(source, str | PathLike):
        try:
            check_size(Path(source).stat().st_size, "holds")
            with Path(source).open("rb") as file:
                return file.read() if Path(source).is_file() else content_of(file)
        except OSError as error:
            raise InputError(f"Cannot read '{source}': {error.strerror}.") from None
    if isinstance(source, bytes | bytearray | memoryview):
        check_size(len(source), "holds")
        return bytes(source)
    if not hasattr(source, "read"):
        raise InputError("Give a file's path, its content as bytes, or an open file.")
    if source.seekable():
        source.seek(0)  # an upload is read again whenever an option changes
    chunks, size = [], 0
    while chunk := source.read(1 << 24):
        check_size(size := size + len(chunk), "holds")
        chunks.append(chunk.encode() if isinstance(chunk, str) else chunk)
    return b"".join(chunks)


def _check_is_text(data: bytes, name: str) -> None:
    if re.match(
        rb'(?i)(\xef\xbb\xbf)?\s*(%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf|\[?\s*\{\s*"|\x89PNG)', data[:200]
    ):
        raise InputError("This is a document, web page or JSON file, not a table. Save the table as CSV or .xlsx.")
    extension = name.rpartition(".")[2].lower()
    for format, reader in READERS.items():
        # Some systems export delimited text under the extension .xls.
        if format != "text" and extension in reader.extensions and extension != "xls":
            raise InputError(f"'{name}' is named as a file of {reader.label}, but is not one. It may be damaged.")
