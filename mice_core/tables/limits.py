"""How large a table may be, and unpacking within that."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable
from typing import Any

from mice_core.errors import InputError

MAX_BYTES = 1_000_000_000  # of a file, and of what it unpacks to
MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 50_000_000

_PACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}


def check_size(size: int, verb: str = "unpacks to") -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file {verb} more than the limit of {MAX_BYTES / 1e9:g} GB. Save only the rows and columns you need."
        )


def check_shape(rows: int, columns: int) -> None:
    counts = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS), "cells": (rows * columns, MAX_CELLS)}
    for what, (count, limit) in counts.items():
        if count > limit:
            raise InputError(f"The table has more than the limit of {limit:,} {what}. Keep only the part you need.")


def unpacked(data: bytes) -> bytes:
    """The content of a gzip, bzip2 or xz file, or of a zip archive of one file. Anything else as it is."""
    if data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = [member for member in archive.infolist() if not member.is_dir()]
        check_size(sum(member.file_size for member in members))
        members = [member for member in members if not member.filename.startswith("__MACOSX/")]
        return archive.open(members[0]).read(members[0].file_size) if len(members) == 1 else data
    for mark, unpack in _PACKERS.items():
        if data.startswith(mark):
            # Measured first, keeping nothing, so that a refusal costs no memory.
            stream, size = unpack(io.BytesIO(data)), 0
            while chunk := stream.read(1 << 20):
                check_size(size := size + len(chunk))
            return unpack(io.BytesIO(data)).read()
    return data
