import datetime
import io
import json
import os
import zipfile
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mice_core as mc
from mice_core.study import Study, is_study
from mice_core.tables import limits

VERSION_1 = Path(__file__).with_name("version_1.mice")


def reopened(study):
    return Study.load(study.to_bytes())


def rezipped(data, change):
    members = {
        name: zipfile.ZipFile(io.BytesIO(data)).read(name) for name in zipfile.ZipFile(io.BytesIO(data)).namelist()
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in change(members).items():
            file.writestr(name, content)
    return buffer.getvalue()


def test_a_study_comes_back_without_imputing_or_advising(result, tmp_path, monkeypatch):
    other = mc.impute(result.table.iloc[:120], result.plan, m=2, iterations=2, seed=5, workers=1)
    study = replace(Study.of(result, "trial.csv"), kept={"first / try": other}).with_sensitivity(workers=1)
    study.save(tmp_path / "study.mice")
    monkeypatch.setattr("mice_core.sampler.chain.Workspace", None)
    monkeypatch.setattr("mice_core.result.advised", None)
    back = Study.load(tmp_path / "study.mice")
    assert (back.name, back.plan, back.settings) == (study.name, study.plan, study.settings)
    assert not back.is_out_of_date
    for before, after in [(result, back.result), (other, back.kept["first / try"])]:
        assert (after.seed, after.iterations, after.software) == (before.seed, before.iterations, before.software)
        for i in range(before.m):
            pd.testing.assert_frame_equal(after.completed(i), before.completed(i), check_exact=True)
        pd.testing.assert_frame_equal(after.pool(), before.pool(), check_exact=True)
        pd.testing.assert_frame_equal(after.traces(), before.traces(), check_exact=True)
    pd.testing.assert_frame_equal(back.current_sensitivity.table, study.sensitivity.table, check_exact=True)


def test_reopened_chains_continue_as_the_originals_would(result):
    longer = reopened(Study.of(result)).result.extended(iterations=12, workers=1)
    assert longer.digest == result.extended(iterations=12, workers=1).digest != result.digest


def test_a_complete_table_can_be_saved():
    result = mc.impute(pd.DataFrame({"x": [1.5, 2.5, 4.1], "y": [0.2, 0.1, 0.7]}), m=2, iterations=1)
    assert reopened(Study.of(result)).result.completed(1).equals(result.table)


AWKWARD = {
    "mixed": pd.Series([1, "1", 1.5, True], dtype=object),
    "gaps": pd.Series([None, np.nan, pd.NA, "a"], dtype=object),
    "objects": pd.Series([Decimal("1.10"), datetime.date(2020, 1, 2), (1, [2]), b"\0"], dtype=object),
    "old text": pd.Series(["a", np.nan, "", "é"], dtype=object),
    "text": pd.Series(["a", None, "nan", "NA"], dtype="str"),
    "big": pd.Series([2**62 + 1, None, 0, -1], dtype="Int64"),
    "flag": pd.Series([True, None, False, True], dtype="boolean"),
    "small": pd.Series([1.1, np.inf, np.nan, 0], dtype="float32"),
    "arrow": pd.Series([1.5, None, 2, 3], dtype="double[pyarrow]"),
    "codes": pd.Categorical([3, 1, None, 3], [3, 2, 1], ordered=True),
    "words": pd.Categorical(["b", None, "a", "b"], ["c", "b", "a"]),
    "bands": pd.cut([1, 5, 9, np.nan], [0, 4, 10]),
    "day": pd.Series(["2020-01-01", None, "1900-05-05", "2021-01-01"], dtype="datetime64[s]"),
    "zoned": pd.date_range("2020", periods=4, tz="Europe/Oslo"),
    "span": pd.to_timedelta([1, 2, None, 4], "D"),
    7: [1, 2, 3, 4],
}


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(10, 2, -2, name="n"),
        pd.Index(["a", 2, "a", None], name="mixed"),
        pd.MultiIndex.from_product([["a", "b"], [1, 2]], names=["site", None]),
        pd.date_range("2020", periods=4),
    ],
)
def test_tables_keep_their_types_index_and_labels(index):
    table = pd.DataFrame(AWKWARD).set_axis(index)
    table.attrs["labels"] = {"big": "A <b>big</b> number"}
    back = reopened(Study(table, "t")).table
    pd.testing.assert_frame_equal(back, table, check_exact=True, check_index_type=True)
    for name in ("mixed", "gaps", "objects", "old text"):
        assert list(map(repr, back[name])) == list(map(repr, table[name]))
    assert back.attrs == table.attrs


def test_the_file_holds_open_formats_and_no_internal_names(result):
    data = Study.of(result).to_bytes()
    file = zipfile.ZipFile(io.BytesIO(data))
    assert is_study(data)
    assert {Path(name).suffix for name in file.namelist()} == {".json", ".toml", ".parquet"}
    cells = pd.read_parquet(io.BytesIO(file.read("result/imputations.parquet")))
    assert set(cells["variable"]) <= set(result.table.columns)
    weight = cells[cells["variable"] == "weight"]
    assert np.array_equal(weight["2"], result.completed(1)["weight"].iloc[weight["row"]])


def newer(members):
    return members | {"manifest.json": json.dumps(json.loads(members["manifest.json"]) | {"format": 2})}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not a MICE Workbench study"),
        (lambda data: b"a,b\n1,2\n", "not a MICE Workbench study"),
        (lambda data: rezipped(data, lambda _: {"sheet.xml": b"<a/>"}), "not a MICE Workbench study"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:5000] + bytes(50) + data[5050:], "damaged"),
        (lambda data: rezipped(data, lambda members: members | {"plan.toml": b""}), "plan.toml has changed"),
        (lambda data: rezipped(data, lambda members: dict(list(members.items())[:-1])), "damaged"),
        (lambda data: rezipped(data, newer), "newer MICE Workbench"),
    ],
)
def test_bad_files_are_refused_by_cause(result, spoil, message):
    with pytest.raises(mc.InputError, match=message):
        Study.load(spoil(Study.of(result).to_bytes()))


def test_what_unpacks_past_the_limit_is_neither_opened_nor_written(monkeypatch):
    study = Study(pd.DataFrame({"x": np.zeros(100_000)}), "zeros")
    data = study.to_bytes()
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    assert len(data) < 100_000
    for attempt in (lambda: Study.load(data), study.to_bytes):
        with pytest.raises(mc.InputError, match="limit"):
            attempt()


def test_a_failed_save_leaves_the_old_file(result, tmp_path, monkeypatch):
    path = tmp_path / "study.mice"
    result.save(path)
    before = path.read_bytes()
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(mc.InputError, match="No space left"):
        Study(result.table, "other").save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_of_the_first_format_opens_with_its_numbers():
    """The file is never written again: every release must read it as it is."""
    study = Study.load(VERSION_1)
    result, completed = study.result, study.result.completed(2)
    pooled = [[0.8419890649, 2.0377835192], [0.9697939742, 0.0695641209], [1.4331183243, 0.5236194299]]
    np.testing.assert_allclose(result.pool()[["estimate", "std_error"]], pooled, rtol=1e-8)
    sums = [4134.19665727, 11331.89428971, 4009.07001652, 89.36016232]
    np.testing.assert_allclose(completed[["y", "weight", "bmi", "packs"]].sum(), sums, rtol=1e-9)
    assert completed["grade"].value_counts().to_dict() == {"low": 57, "mid": 55, "high": 38}
    assert completed["packs"].isna().equals(completed["smokes"] == "no")
    trace = result.traces().query("statistic == 'mean' and name == 'weight'")
    assert trace["value"].iloc[-1] == pytest.approx(73.31544655347)
    assert study.current_sensitivity.table["estimate"].tolist() == pytest.approx([1.13675943, 1.43311832])
    assert (study.kept["Shorter"].m, study.comments[0].verdict, study.is_out_of_date) == (2, "accepted", False)
