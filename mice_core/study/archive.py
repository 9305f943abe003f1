"""The container of a study: a zip of Parquet, JSON and TOML files, with a format version and checksums."""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from mice_core.errors import InputError
from mice_core.tables.limits import check_size
from mice_core.tables.parquet import read_bounded

FORMAT = 1
_APPLICATION = "MICE Workbench study"
_MANIFEST = "manifest.json"
_FOREIGN = "This is not a MICE Workbench study file."


def json_bytes(content: Any) -> bytes:
    return json.dumps(content, indent=1).encode()


def parquet_bytes(table: pa.Table) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(table, buffer, compression="zstd", row_group_size=200_000)
    return buffer.getvalue()


def parquet_table(data: bytes) -> pa.Table:
    read_bounded(data)  # refuses what would fill the memory
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


def write_zipped(members: Mapping[str, bytes], file: IO[bytes]) -> None:
    _check_total(members)  # never write what could not be opened
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}
    manifest = json_bytes({"application": _APPLICATION, "format": FORMAT, "sha256": checksums})
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in {_MANIFEST: manifest, **members}.items():
            method = zipfile.ZIP_STORED if name.endswith(".parquet") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), data, method)


def is_study(data: bytes) -> bool:
    """Whether a file's content, or its first 64 bytes, begins as a saved study does."""
    return data.startswith(b"PK\x03\x04") and data[30:].startswith(_MANIFEST.encode())


def unzipped(data: bytes) -> dict[str, bytes]:
    """The members, each checked against the manifest."""
    check_size(len(data), "holds")
    if not (is_study(data) or zipfile.is_zipfile(io.BytesIO(data))):
        raise InputError(_FOREIGN)
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(sum(member.file_size for member in archive.infolist()))

    def read(name: str) -> bytes:
        return archive.open(name).read(archive.getinfo(name).file_size)

    manifest = json.loads(read(_MANIFEST)) if is_study(data) or _MANIFEST in archive.namelist() else None
    if not (isinstance(manifest, dict) and manifest.get("application") == _APPLICATION):
        raise InputError(_FOREIGN)
    if manifest["format"] != FORMAT:
        raise InputError(
            f"This study has format {manifest['format']!r}, and this release reads format {FORMAT}. "
            "It comes from a newer MICE Workbench: upgrade to open it."
        )
    members = {name: read(name) for name in manifest["sha256"]}
    for name, checksum in manifest["sha256"].items():
        if hashlib.sha256(members[name]).hexdigest() != checksum:
            raise ValueError(f"{name} has changed since it was saved")
    _check_total(members)
    return members


def _check_total(members: Mapping[str, bytes]) -> None:
    """Of all tables together, at eight bytes a cell."""
    tables = (pq.read_metadata(pa.BufferReader(data)) for name, data in members.items() if name.endswith(".parquet"))
    check_size(max(sum(8 * about.num_rows * about.num_columns for about in tables), sum(map(len, members.values()))))
