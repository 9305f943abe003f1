import datetime
import io
import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
import xlsxwriter

from mice_core.errors import InputError
from mice_core.tables import read_file, read_table


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    return buffer.getvalue()


def test_excel_passes_over_a_cover_and_offers_its_sheets():
    day = datetime.date(2020, 1, 5)
    rows = [["Trial"], [], ["id", "level", "seen"], ["007", 1.234, day], [], ["008", "<0,28", None], ["009", "NA", day]]
    content = workbook(Cover=[["Read me"]], Data=rows, Other=[["x"], [1], [2]])
    reading = read_file(content, name="a.xlsx")
    assert (reading.format, reading.sheet, reading.header_row) == ("excel", "Data", 3)
    assert reading.sheets == ("Cover", "Data", "Other")
    assert reading.table["id"].tolist() == ["007", "008", "009"]
    assert reading.table["level"].fillna("").tolist() == ["1.234", "<0.28", ""]
    assert reading.table["seen"].dropna().tolist() == [pd.Timestamp(day)] * 2
    assert read_table(content, sheet="Other").to_dict("list") == {"x": [1, 2]}
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(content, sheet="data")


SURVEY = pd.DataFrame(
    {"health": [3, 1, 2, 9, 1], "sex": [2, 1, 1, 2, np.nan], "pain": [0, 4, 10, 7, 2], "age": [30, 999, 41.5, 50, 60]}
)
VALUE_LABELS = {
    "health": {1: "Poor", 2: "Fair", 3: "Good", 9: "Refused"},
    "sex": {1: "Male", 2: "Female"},
    "pain": {0: "None", 10: "Worst"},
}


@pytest.mark.parametrize("compress", [False, True])
def test_spss_keeps_labels_order_and_declared_codes(tmp_path, compress):
    pyreadstat.write_sav(
        SURVEY,
        tmp_path / "a.sav",
        compress=compress,
        column_labels={"age": "Âge in years"},
        variable_value_labels=VALUE_LABELS,
        missing_ranges={"health": [9], "age": [{"lo": 900, "hi": 999}]},
        variable_measure={"health": "ordinal", "sex": "nominal"},
    )
    table = read_table((tmp_path / "a.sav").read_bytes())
    health = pd.Categorical(["Good", "Poor", "Fair", None, "Poor"], ["Poor", "Fair", "Good"], ordered=True)
    pd.testing.assert_extension_array_equal(table["health"].array, health)
    assert table["sex"].cat.categories.tolist() == ["Male", "Female"] and not table["sex"].cat.ordered
    assert table["pain"].tolist() == [0, 4, 10, 7, 2]
    assert table["age"].fillna(0).tolist() == [30, 0, 41.5, 50, 60]
    assert table.attrs["labels"] == {"age": "Âge in years"}


def test_stata_keeps_labels_and_reads_lettered_gaps_as_missing(tmp_path):
    frame = SURVEY.assign(health=np.array([3, 1, 2, "a", 1], object), note=["x", "", "y", "x ", "y"])
    labels = VALUE_LABELS | {"health": {1: "Poor", 2: "Fair", 3: "Good", "a": "Refused"}}
    pyreadstat.write_dta(
        frame,
        tmp_path / "a.dta",
        column_labels={"age": "Age"},
        variable_value_labels=labels,
        missing_user_values={"health": ["a"]},
    )
    table = read_table(tmp_path / "a.dta")
    assert table["health"].cat.categories.tolist() == ["Poor", "Fair", "Good"]
    assert table["health"].cat.codes.tolist() == [2, 0, 1, -1, 0]
    assert table["note"].fillna("-").tolist() == ["x", "-", "y", "x", "y"]
    assert table.attrs["labels"] == {"age": "Age"}


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport_gives_true_zeros(tmp_path, version):
    path = tmp_path / "a.xpt"
    frame = pd.DataFrame({"grams": [16.0, 2.5, np.nan, 1.0]})
    pyreadstat.write_xport(frame, path, column_labels=["Alcohol"], file_format_version=version)
    sixteen, nearly_zero = struct.pack(">Q", 0x4210 << 48), struct.pack(">Q", 0x0010 << 48)
    assert sixteen in path.read_bytes()
    table = read_table(path.read_bytes().replace(sixteen, nearly_zero))
    assert table["grams"].fillna(-1).tolist() == [0, 2.5, -1, 1]
    assert table.attrs["labels"] == {"grams": "Alcohol"}


def r_object(values, **attributes):
    """R's serialised form of text, doubles, integers or a list of such objects."""
    kind = {str: 16, float: 14, int: 13, bytes: 19}[type(values[0])]
    encoded = {
        16: lambda text: struct.pack(">ii", 0x8009, len(text.encode())) + text.encode(),
        14: struct.Struct(">d").pack,
        13: struct.Struct(">i").pack,
        19: bytes,
    }[kind]
    content = struct.pack(">ii", kind | 0x200 * bool(attributes), len(values)) + b"".join(map(encoded, values))
    for name, value in attributes.items():
        content += struct.pack(">iiii", 0x402, 1, 0x40009, len(name)) + name.encode() + value
    return content + struct.pack(">i", 254) * bool(attributes)


def test_r_keeps_factors_labels_codes_and_dates():
    def classed(values, name, **attributes):
        return r_object(values, **attributes, **{"class": r_object(name.split())})

    codes = r_object([1.0, 2.0, 9.0], names=r_object(["No", "Sí", "Refused"]))
    columns = {
        "grade": classed([2, -(2**31), 1], "ordered factor", levels=r_object(["low", "high"])),
        "smokes": classed([2.0, 9.0, 1.0], "haven_labelled", labels=codes, na_values=r_object([9.0])),
        "age": r_object([30.5, 41.0, 50.0], label=r_object(["Age in years"])),
        "seen": classed([0.0, 1.0, 18262.0], "Date"),
    }
    rows = {"row.names": r_object(["Ann", "Bo", "Cy"])}
    frame = classed(list(columns.values()), "data.frame", names=r_object(list(columns)), **rows)
    table = read_table(b"X\n" + struct.pack(">iii", 2, 0x40000, 0x20300) + frame)
    pd.testing.assert_extension_array_equal(
        table["grade"].array, pd.Categorical(["high", None, "low"], ["low", "high"], ordered=True)
    )
    pd.testing.assert_extension_array_equal(table["smokes"].array, pd.Categorical(["Sí", None, "No"], ["No", "Sí"]))
    assert table["seen"].iloc[-1] == pd.Timestamp("2020-01-01")
    assert table["row_id"].tolist() == ["Ann", "Bo", "Cy"]
    assert table.attrs["labels"] == {"age": "Age in years"}


@pytest.mark.parametrize("compression", ["gzip", "xz", None])
def test_r_files_and_workspaces(tmp_path, compression):
    frame = pd.DataFrame({"x": [0.1, np.nan, 3.0], "n": [1, 2, 3]})
    rdata.write_rds(tmp_path / "a.rds", frame, compression=compression)
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.rds"), frame)
    rdata.write_rda(tmp_path / "a.rda", {"k": np.ones(2), "one": frame[["n"]], "two": frame}, compression=compression)
    assert read_file(tmp_path / "a.rda").sheets == ("one", "two")
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.rda", sheet="two"), frame)
    rdata.write_rds(tmp_path / "b.rds", np.ones(3), compression=compression)
    with pytest.raises(InputError, match="no data frame"):
        read_table(tmp_path / "b.rds")


def test_parquet_keeps_types_order_and_labels():
    frame = pd.DataFrame(
        {
            "id": pd.array([2**53 + 1, None, 3], "Int64"),
            "grade": pd.Categorical(["high", None, "low"], ["low", "mid", "high"], ordered=True),
            "text": ["NA", "007", None],
            "x": [0.1 + 0.2, np.nan, 1e-300],
            "flag": pd.array([True, None, False], "boolean"),
        }
    )
    frame.attrs["labels"] = {"x": "A measure"}
    table = read_table(frame.set_axis([5, 3, 9]).to_parquet())
    pd.testing.assert_frame_equal(table, frame, check_exact=True)
    assert table.attrs == frame.attrs
    with pytest.raises(InputError, match="'a' holds lists"):
        read_table(pd.DataFrame({"a": [[1], [2]]}).to_parquet())


def test_files_cut_short_are_refused(tmp_path):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=2000)})
    pyreadstat.write_sav(frame, tmp_path / "a.sav")
    pyreadstat.write_dta(frame, tmp_path / "a.dta")
    rdata.write_rds(tmp_path / "a.rds", frame, compression=None)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", engine="xlsxwriter")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="damaged"):
            read_table(path.read_bytes()[:8000], name=path.name)


def test_a_value_merged_over_rows_belongs_to_each():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["arm", "x"])
        sheet.write_column(1, 1, [1, 2, 3])
        sheet.merge_range(1, 0, 2, 0, "Placebo")
    assert read_table(buffer)["arm"].fillna("").tolist() == ["Placebo", "Placebo", ""]


def test_a_duration_does_not_wrap_at_a_day(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"t": [60.0, 90_000.0]}), tmp_path / "a.sav", variable_format={"t": "TIME8"})
    assert read_table(tmp_path / "a.sav").t.tolist() == [60, 90_000]
