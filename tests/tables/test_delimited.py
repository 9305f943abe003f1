import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from mice_core.errors import InputError
from mice_core.tables import read_file, read_table

CLEAN = (
    "id,sex,weight,drug\n1,Male,70.5,None\n2,Féminin,,Aspirin\n3,Male,-0.25,None\n4,,1200.75,None\n5,Male,64,Aspirin\n"
)
EXPECTED = pd.DataFrame(
    {
        "id": [1, 2, 3, 4, 5],
        "sex": ["Male", "Féminin", "Male", None, "Male"],
        "weight": [70.5, np.nan, -0.25, 1200.75, 64],
        "drug": ["None", "Aspirin", "None", "None", "Aspirin"],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
QUOTED = "".join(", ".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in CLEAN.splitlines())


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("study.csv", content)
    return buffer.getvalue()


FORMS = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "thousands with points": EUROPEAN.replace("1200", "1.200"),
    "thousands with commas": CLEAN.replace("1200.75", '"1,200.75"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "title": "Trial of 2020\n\n" + CLEAN,
    "title with windows lines": ("Trial of 2020\n\n" + CLEAN).replace("\n", "\r\n"),
    "padded title": "Trial,,,\nExported,2020,,\n,,,\n" + CLEAN,
    "group names": "Who,,What,\n" + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "units": CLEAN.replace("drug\n", "drug\n,,(kg),\n"),
    "empty rows": CLEAN.replace("\n3", "\n\n,,,\n   \n3") + ",,,\n\n",
    "total": CLEAN + "Total,,1335,\n",
    "footnote": CLEAN + "Source: the clinic\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": QUOTED,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "letter case": CLEAN.replace("3,Male", "3,MALE"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "point": CLEAN.replace(",,", ",.,"),
    "spreadsheet error": CLEAN.replace("Féminin,,", "Féminin,#DIV/0!,"),
    "true minus": CLEAN.replace("-", "−"),
    "split accent": CLEAN.replace("é", "e\u0301"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
}


def read(text, **options):
    return read_table(text.encode() if isinstance(text, str) else text, **options)


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_equals_the_clean_one(form):
    pd.testing.assert_frame_equal(read(FORMS[form]), EXPECTED)


def test_paths_bytes_and_open_files_agree_and_an_upload_can_be_read_twice(tmp_path):
    path = tmp_path / "étude (2).CSV"
    path.write_bytes(CLEAN.encode())
    upload = io.BytesIO(CLEAN.encode())
    for source in (path, str(path), upload, upload, io.StringIO(CLEAN)):
        pd.testing.assert_frame_equal(read_table(source), EXPECTED)


def test_the_reading_says_how_the_file_was_read():
    reading = read_file(("Title\n\n" + EUROPEAN.replace("3;Male", "3;male")).encode("utf-16"), name="a.csv")
    assert (reading.encoding, reading.delimiter, reading.decimal, reading.header_row) == ("utf-16", ";", ",", 3)
    assert any("'male' as 'Male'" in note for note in reading.notes)


def test_each_option_can_be_overruled():
    assert read("a,b\nДа,1\n".encode("cp1251"), encoding="cp1251")["a"].tolist() == ["Да"]
    assert read("a;b,c\n1;2,3\n", delimiter=",").columns.tolist() == ["a;b", "c"]
    assert read("a,b\nc,d\n1,2\n", header_row=2).to_dict("list") == {"c": [1], "d": [2]}
    assert read("1,5\n3,4\n", header_row=0).to_dict("list") == {"column_1": [1, 3], "column_2": [5, 4]}
    assert read("a,b\nNA,1\nDE,?\n", missing=["?"]).fillna(0).to_dict("list") == {"a": ["NA", "DE"], "b": [1, 0]}
    assert read("a,b\nx,1\nX,2\n", tidy=False)["a"].tolist() == ["x", "X"]


def test_an_ambiguous_mark_is_asked_about_unless_other_numbers_settle_it():
    with pytest.raises(InputError, match="'cost' holds 1,234.*decimal mark"):
        read("id;cost\n1;1,234\n2;15\n")
    assert read("id;cost\n1;1,234\n2;15\n", decimal=",")["cost"].tolist() == [1.234, 15]
    assert read("id;cost\n1;1,234\n2;15\n", decimal=".")["cost"].tolist() == [1234, 15]
    assert read("x;cost\n1,5;1.234\n2;15\n")["cost"].tolist() == [1234, 15]
    assert read("x,cost\n1,1.234\n2,15\n")["cost"].tolist() == [1.234, 15]


def test_lists_of_choices_are_not_decimals():
    assert read('x,picks\n0.5,"1,2"\n1.5,"2,3"\n')["picks"].tolist() == ["1,2", "2,3"]
    assert read('x,picks\n1,"1,2"\n2,"2,3"\n3,"1,2,3"\n')["picks"].tolist() == ["1,2", "2,3", "1,2,3"]


def test_limits_stay_text_with_a_decimal_point():
    table = read("id;mercury\n1;<0,28\n2;1,07\n3;> 5\n4;\n5;0,41\n")
    assert table["mercury"].fillna("").tolist() == ["<0.28", "1.07", ">5", "", "0.41"]


def test_identifiers_survive():
    table = read("zip,long,n\n00123,9007199254740993,0\n10001,,10\n02134,12345678901234567890,20\n")
    assert table["zip"].tolist() == ["00123", "10001", "02134"]
    assert table["long"].dropna().tolist() == ["9007199254740993", "12345678901234567890"]
    assert table["n"].tolist() == [0, 10, 20]


@pytest.mark.parametrize("decimal", ".,")
def test_floats_are_read_exactly(decimal):
    generator = np.random.default_rng(1)
    values = generator.normal(size=2000) * 10.0 ** generator.integers(-300, 300, 2000)
    text = "i;x\n" + "".join(f"{i};{value!r}\n" for i, value in enumerate(values.tolist())).replace(".", decimal)
    assert np.array_equal(read(text)["x"], values)


def test_names_are_unique_text():
    assert read(",a,a,a_2,\nr,1,2,3,4\n").columns.tolist() == ["unnamed", "a", "a_3", "a_2", "column_5"]
    assert read("country,2019,2020\nPeru,1,2\n").columns.tolist() == ["country", "2019", "2020"]


def test_data_that_resemble_clutter_are_kept():
    assert read("gene,x\nAA,1\nAa,2\naa,3\nAA,4\n")["gene"].nunique() == 3
    assert len(read("a,b\n1,2\nNA,NA\n3,4\nNA,NA\n")) == 4
    assert len(read("name,x,y\nA,1,2\nB,3,4\nC,5,6\nD,,\nE,,\n")) == 5
    assert len(read("surgery,x\nTotal,1\nPartial,2\nPartial,3\nTotal,4\n")) == 4
    assert read("x\n1\n\n3\n")["x"].isna().tolist() == [False, True, False]
    assert read("x\n1,5\n2,25\n3,5\n")["x"].tolist() == [1.5, 2.25, 3.5]
    assert read("health\nVery good\nVery poor\nGood\n").shape == (3, 1)
    assert read('a,b\n1,"two\nlines, quoted"\n2,5" tall\n')["b"].tolist() == ["two\nlines, quoted", '5" tall']


def test_a_unit_on_every_number_is_dropped_but_mixed_units_are_not():
    lines = [f"{i},{60 + i} kg" for i in range(20)]
    assert read("\n".join(["id,w", *lines]))["w"].tolist() == list(range(60, 80))
    assert read("\n".join(["id,w", *lines, "21,150 lb"]))["w"].iloc[-1] == "150 lb"


def test_row_names_of_write_table():
    assert read('"a" "b"\n"1" 5 "x y"\n"2" 6 "z"\n').to_dict("list") == {
        "unnamed": [1, 2],
        "a": [5, 6],
        "b": ["x y", "z"],
    }


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("\n \n", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ("1,5.5\n3,4\n", {}, "Row 1 looks like data"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", {}, "Line 3 has 2 fields"),
        ("a,b\n1,2\n4,5,6\n6,7\n", {}, "Line 3 has 3 fields"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', {}, "Line 3 has a quotation mark"),
        ('[{"a": 1}]', {}, "JSON"),
        (bytes(range(256)) * 4, {}, "no table"),
        ("a,b\n1,2\n", {"name": "study.sav"}, "SPSS"),
        ("a,b\n1,2\n", {"format": "stata"}, "cannot be read as Stata"),
        ("a,b\né,2\n", {"encoding": "ascii"}, "encoding 'ascii'"),
        ("a,b\n1,2\n", {"encoding": "klingon"}, "klingon"),
        ("a,b\n1,2\n", {"header_row": 9}, "Row 9"),
        ("a,b\n1,2\n", {"delimeter": ";"}, "Did you mean 'delimiter'"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:40], {}, "damaged"),
    ],
)
def test_bad_input_is_refused_with_its_cause(content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent.csv"):
        read_table(tmp_path / "absent.csv")


def test_random_text_gives_a_table_or_a_named_cause():
    generator = np.random.default_rng(2)
    pieces = np.array(["a", "B", "1", "0", ".", ",", ",", ";", "\n", "\n", "\r", '"', " ", "NA", "<", "é", "-"])
    for _ in range(400):
        try:
            assert read("".join(generator.choice(pieces, generator.integers(1, 60)))).columns.is_unique
        except InputError as error:
            assert "damaged" not in str(error)
