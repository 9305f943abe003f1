import numpy as np
import pandas as pd
import pytest

import mice_core as mc
from mice_core.columns import encode
from mice_core.noticing import notice
from mice_core.plan import Plan
from mice_core.report import report_html
from mice_core.study import Study


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    bmi, race = rng.normal(27, 5, 500).round(1), rng.choice(["Asian", "Black", "Other", "White"], 500)
    table = pd.DataFrame({"bmi": bmi, "race": race, "y": 0.3 * bmi + (race == "Black") + rng.normal(size=500)})
    return table.assign(bmi=table["bmi"].mask(rng.random(500) < 0.3), race=table["race"].mask(rng.random(500) < 0.3))


def completed(table, formula):
    result = mc.impute(table, {"analysis": {"formula": formula}}, m=2, iterations=5)
    assert len(result.pool()) > 1
    return result.completed(0)


@pytest.mark.parametrize("below, above", [(0, 1), (1, 0), (2, 1), ("No", "Yes"), ("Slim", "Obese"), (False, True)])
def test_a_threshold_copy_follows_its_imputed_source(table, below, above):
    table["obese"] = (table["bmi"] >= 30).map({False: below, True: above}).mask(table["bmi"].isna())
    filled = completed(table, "y ~ obese")
    assert filled["obese"].tolist() == (filled["bmi"] >= 30).map({False: below, True: above}).tolist()


def test_bands_follow_their_source_into_the_report(table):
    def bands(bmi):
        return pd.cut(bmi, [0, 18.5, 25, 30, 99], right=False, labels=["thin", "fine", "over", "large"]).astype("str")

    result = mc.impute(table.assign(band=bands(table["bmi"])), {"analysis": {"formula": "y ~ band"}}, m=2)
    filled = result.completed(1)
    assert filled["band"].tolist() == bands(filled["bmi"]).tolist()
    assert "Computed as" in report_html(Study.of(result))


def test_indicators_follow_their_category(table):
    dummies = pd.get_dummies(table["race"], dtype=float).mask(table["race"].isna())
    filled = completed(table.join(dummies), "y ~ Black + White")
    assert all(filled[level].eq(filled["race"] == level).all() for level in dummies)


@pytest.mark.parametrize("drop_first", [False, True])
def test_a_set_of_indicators_stays_one_category(table, drop_first):
    dummies = pd.get_dummies(table["race"], dtype=float, drop_first=drop_first).mask(table["race"].isna())
    filled = completed(table.drop(columns="race").join(dummies), "y ~ Black + White")[list(dummies)]
    assert set(filled.sum(axis=1)) == ({0, 1} if drop_first else {1})
    assert np.allclose(filled[table["race"].isna()].mean(), 0.25, atol=0.12)


def test_a_band_filled_in_for_gaps_is_questioned(table):
    asked = notice(table.assign(obese=(table["bmi"] >= 30).astype(int)))
    assert [(found.variable, found.kind) for found in asked] == [("obese", "filled_band")]


def test_a_strong_relation_is_no_copy(table):
    noisy = table["bmi"] + np.random.default_rng(1).normal(size=500)
    assert not notice(table.assign(heavy=(noisy > 30).astype(float).mask(noisy.isna())))


def test_a_ceiling_is_kept_and_asked_about(table):
    table["pain"] = (table["y"] * 9.5).round().clip(0, 100).mask(table["bmi"].isna())
    assert [found.remedy.changes for found in notice(table)] == [{"variables": {"pain": {"upper": 100}}}]
    assert completed(table, "y ~ pain")["pain"].max() == 100


def test_a_declined_question_is_saved_and_changes_no_imputation(table):
    table["svy_weight"] = np.linspace(1, 9, 500) ** 1.5
    declined = Plan.from_toml(Plan(declined={"svy_weight": ("survey_weight",)}).to_toml())
    assert notice(table) and not notice(table, declined) and declined.imputes_like(Plan())


@pytest.mark.parametrize(
    "levels",
    [
        ("Poor", "Fair", "Good", "Very good", "Excellent"),
        ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly Agree"),
        ("never", "rarely", "sometimes", "often", "always"),
        ("LOW", "MEDIUM", "HIGH"),
        ("None", "Mild", "Moderate", "Severe", "very_severe"),
    ],
)
def test_a_worded_scale_is_ordinal(levels):
    table = pd.DataFrame({"answer": sorted(levels) * 5})
    column = encode(table, Plan())["answer"]
    assert (column.kind, column.levels) == ("ordinal", levels)
    assert encode(table, Plan().with_variable("answer", kind="nominal"))["answer"].kind == "nominal"
    assert encode(table.replace(levels[0], "Other"), Plan())["answer"].kind == "nominal"


def test_remarks_and_empty_columns_are_no_caution(table):
    notes = pd.Series(["moved", "call back", "tired", *[None] * 17] * 25)
    findings = mc.impute(table.assign(notes=notes, spare=np.nan), m=2).check()
    assert [found.severity for found in findings if found.variable in ("notes", "spare")] == ["note", "note"]
