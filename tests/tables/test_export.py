import csv
import io
import sys
import tempfile
import weakref
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from mice_core.errors import InputError
from mice_core.tables import FORMATS, read_table, to_csv_bytes, write_completed

ORIGINAL = pd.DataFrame(
    {
        "code": ["007", "008", "009", "010"],
        "long": [2**53 + 1, 2, 3, 4],
        "body weight": [0.1 + 0.2, np.nan, -1e-7, 1 / 3],
        "visits": [1, np.nan, 0, 2],
        "sex": ["Male", None, "Female", "Male"],
        "health": pd.Categorical(["Poor", "Good", None, "Poor"], ["Poor", "Good"], ordered=True),
        "seen": pd.to_datetime(["2020-01-05", None, "2021-02-03", "2021-02-04"]),
    },
    index=[7, 7, 3, 1],
)
ORIGINAL.attrs["labels"] = {"visits": "Visits last year"}


def imputations(m=2):
    for i in range(m):
        filled = ORIGINAL.fillna({"body weight": -2.5 - i, "visits": i, "sex": "Female", "health": "Good"})
        yield filled.astype({"visits": int})


def written(format, original=ORIGINAL, completed=None):
    target = io.BytesIO()
    write_completed(original, imputations() if completed is None else completed, target, format)
    return target.getvalue()


def plain(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_holds_the_original_and_each_imputation_exactly(format):
    number, row, code, long, weight, visits, sex, health, seen = (c for _, c in read_table(written(format)).items())
    expected = pd.concat([ORIGINAL, *imputations()])
    assert plain(number) == [0] * 4 + [1] * 4 + [2] * 4 and plain(row) == [1, 2, 3, 4] * 3
    for column, name in [(code, "code"), (weight, "body weight"), (visits, "visits"), (sex, "sex"), (health, "health")]:
        assert plain(column) == plain(expected[name])
    assert str(long[0]) == str(2**53 + 1)
    assert plain(pd.to_datetime(seen)) == plain(expected["seen"])


def test_csv_is_as_r_reads_it():
    rows = list(csv.reader(io.StringIO(written("csv").decode())))
    assert rows[0][:3] == [".imp", ".id", "code"]
    assert rows[2] == ["0", "2", "008", "2", "", "", "NA", "Good", ""]


def test_values_that_were_replaced_are_gaps_in_the_original():
    original = pd.DataFrame({"age": [30, -99, 80], "mercury": ["<0.28", "1.07", None], "sex": ["F", "Refused", "M"]})
    completed = pd.DataFrame({"age": [30, 41.5, 86.2], "mercury": [0.11, 1.07, 2.0], "sex": ["F", "M", "M"]})
    for format in FORMATS:
        table = read_table(written(format, original, [completed]))
        assert plain(table["age"]) == [30, None, None, 30, 41.5, 86.2]
        assert plain(table["mercury"]) == [None, 1.07, None, 0.11, 1.07, 2.0]
        assert plain(table["sex"]) == ["F", None, "M", "F", "M", "M"]


def test_stata_and_spss_get_legal_names_labels_and_their_keys(tmp_path):
    stata = pd.read_stata(io.BytesIO(written("stata")), iterator=True)
    assert stata.read().columns.tolist()[:5] == ["_mj", "_mi", "code", "v_long", "body_weight"]
    assert stata.variable_labels()["visits"] == "Visits last year"
    lines = FORMATS["stata"].lines(ORIGINAL, ["body weight", "sex"])
    assert "mi import flong, m(_mj) id(_mi) imputed(body_weight sex) clear" in lines["Stata"]
    write_completed(ORIGINAL, imputations(), tmp_path / "a.sav")
    _, about = pyreadstat.read_sav(tmp_path / "a.sav")
    assert about.column_names[0] == "Imputation_" and about.variable_measure["health"] == "ordinal"
    assert about.variable_value_labels["health"] == {1: "Poor", 2: "Good"}


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_names_and_types_are_written(format):
    names = ["âge", "age", "AGE", "1 a", "if", "体重", "身高", "x" * 40, "x" * 41, "Imputation_", "_mj"]
    table = pd.DataFrame({name: [1.5, 2.5] for name in names}).assign(
        flag=pd.array([True, None], "boolean"),
        whole=pd.array([1, None], "Int64"),
        arrow=pd.array([0.5, None], "double[pyarrow]"),
        grade=pd.Categorical([1, None]),
        mixed=[1, "a"],
        lists=[[1], [2]],
        empty=None,
        zoned=pd.to_datetime(["2020-01-01 10:00", None], utc=True),
        spell=pd.to_timedelta([1, 2], "D"),
    )
    assert read_table(written(format, table, [table])).shape == (4, table.shape[1] + 2)


def test_no_text_becomes_a_formula():
    texts = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1", "{=1}", "-1.5", "++", "a=b"]
    table = pd.DataFrame({"=name": texts, "level": pd.Categorical(texts), "x": -1.5})
    safe = ["'=1+1", "'+cmd", "'-2+3", "'@SUM(A1)", "' =1", "{=1}", "-1.5", "++", "a=b"]
    for content, skipped in [(written("csv", table, [table]), 2), (to_csv_bytes(table), 0)]:
        rows = [row[skipped:] for row in csv.reader(io.StringIO(content.decode()))]
        assert rows[:10] == [["'=name", "level", "x"], *([text, text, "-1.5"] for text in safe)]
    workbook = written("excel", table, [table])
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml")
    assert read_table(workbook)["=name"][0] == "=1+1"


def test_estimates_keep_their_terms():
    estimates = pd.DataFrame({"estimate": [-0.1, 1 / 3]}, index=pd.Index(["Intercept", "sex[T.Male]"], name="term"))
    pd.testing.assert_frame_equal(read_table(to_csv_bytes(estimates)), estimates.reset_index(), check_exact=True)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_streamed_formats_let_go_of_each_table(format):
    made, alive = [], []

    def watched():
        for table in imputations(6):
            alive.append(sum(reference() is not None for reference in made))
            made.append(weakref.ref(table))
            yield table

    written(format, completed=watched())
    assert len(alive) == 6 and max(alive) <= 1


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere SPSS needs a temporary file")
@pytest.mark.parametrize("format", FORMATS)
def test_no_temporary_file_is_needed(format, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert len(read_table(written(format))) == 12


def test_a_refused_export_leaves_the_earlier_file(tmp_path):
    (tmp_path / "a.xlsx").write_text("earlier")
    table = pd.DataFrame({"x": np.zeros(600_000)})
    with pytest.raises(InputError, match="1,048,575 rows"):
        write_completed(table, [table], tmp_path / "a.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    with pytest.raises(InputError, match="not a format"):
        written("word")
    with pytest.raises(InputError, match="'.imp'"):
        written("csv", table.set_axis([".imp"], axis=1))
