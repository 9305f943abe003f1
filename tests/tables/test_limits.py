"""Each refusal runs in a process with too little memory and time to unpack the file."""

import gzip
import io
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from mice_core.tables import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, read_table

CAPPED = """
import resource, sys
from mice_core.errors import InputError
from mice_core.tables import read_table
resource.setrlimit(resource.RLIMIT_DATA, (900_000_000, 900_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        print(read_table(path).shape)
    except InputError as error:
        print(error)
"""


def gzip_bomb(start):
    return gzip.compress(start) + gzip.compress(bytes(10_000_000)) * (MAX_BYTES // 10_000_000 + 1)


def sheet_with(cells):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for cell in cells:
            sheet.write(*cell)
    return buffer.getvalue()


def workbook_that_unpacks_too_large():
    buffer = io.BytesIO(sheet_with([(0, 0, "x")]))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("xl/worksheets/sheet2.xml", "")
        archive.filelist[-1].file_size = 2 * MAX_BYTES  # as the archive's directory would state it
    return buffer.getvalue()


def parquet_of(column):
    buffer = io.BytesIO()
    pq.write_table(pa.table({"x": column}), buffer, store_schema=False)
    return buffer.getvalue()


def r_sequence(length):
    """1:length, which R stores as three numbers."""

    def symbol(name):
        return struct.pack(">iii", 1, 0x40009, len(name)) + name

    pair, end = struct.pack(">i", 2), struct.pack(">i", 254)
    about = pair + symbol(b"compact_intseq") + pair + symbol(b"base") + pair + struct.pack(">iii", 13, 1, 13) + end
    state = struct.pack(">iiddd", 14, 3, length, 1, 1)
    return b"X\n" + struct.pack(">iiii", 2, 0x40000, 0x20300, 238) + about + state + end


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")
def test_oversized_files_are_refused_under_a_cap(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"x": np.zeros(MAX_ROWS // 1000)}), tmp_path / "z", compress=True)
    zsav = (tmp_path / "z").read_bytes()
    files = {
        "rows.csv": (b"x\n" + b"1\n" * (MAX_ROWS + 1), "rows"),
        "columns.csv": (b"x," * (MAX_COLUMNS + 1) + b"x\n" + b"1," * (MAX_COLUMNS + 1) + b"1\n", "columns"),
        "cells.csv.gz": (gzip.compress(b"x," * 99 + b"x\n" + (b"," * 99 + b"\n") * 510_000, 1), "cells"),
        "bomb.csv.gz": (gzip_bomb(b"x\n"), "1 GB"),
        "bomb.rds": (gzip_bomb(b"X\n\0\0\0\3"), "1 GB"),
        "sequence.rds": (r_sequence(2e9), "rows"),
        "bomb.xlsx": (workbook_that_unpacks_too_large(), "1 GB"),
        "corner.xlsx": (sheet_with([(0, 0, "x"), (1_000_000, 9000, 1)]), "cells"),
        "text.xlsx": (sheet_with([(i, 0, "a" * 32_000) for i in range(33_000)]), "1 GB"),
        "rows.parquet": (parquet_of(np.zeros(MAX_ROWS + 1, np.int8)), "rows"),
        "text.parquet": (
            parquet_of(pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int8), ["a" * 50_000])),
            "1 GB",
        ),
        "rows.zsav": (zsav[:80] + struct.pack("<i", MAX_ROWS + 1) + zsav[84:], "rows"),
        "bomb.zsav": (zsav[:-24] + struct.pack("<q", 2 * MAX_BYTES) + zsav[-16:], "1 GB"),
        "large.csv": (b"x\n", "1 GB"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "large.csv").open("ab") as file:
        file.truncate(MAX_BYTES + 1)  # a sparse file
    command = [sys.executable, "-c", CAPPED, *(str(tmp_path / name) for name in files)]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stdout + run.stderr
    for (name, (_, cause)), message in zip(files.items(), run.stdout.splitlines(), strict=True):
        assert "more than the limit of" in message and f"{cause}." in message, (name, message)


def test_thousands_of_columns_are_admitted():
    names = [f"x{j}" for j in range(3000)]
    assert read_table("\n".join([",".join(names), *[",".join(["1.5"] * 3000)] * 3]).encode()).shape == (3, 3000)
