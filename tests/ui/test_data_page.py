import numpy as np
import pandas as pd

from mice_core import suggest
from mice_core.study import Study
from mice_core.ui.opening import Source


def study_of(app):
    assert not app.exception
    return app.session_state.visitor.study


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def on_column(open_page, study, name):
    app = open_page("data", study)
    app.session_state.visitor.notes["variable"] = name

    def rerun(widget=app):
        app.session_state["data view"] = "Columns"
        return widget.run()

    rerun()
    return app, rerun


def test_one_click_opens_the_example(open_page):
    app = press(open_page("data"), "Load the example")
    assert study_of(app).table.shape == (5265, 19)
    assert study_of(app).plan.analysis.formula.startswith("hdl ~")
    assert any("National Center for Health Statistics" in caption.value for caption in app.caption)


def test_a_wrong_formula_is_explained_and_changes_nothing(open_page, planned):
    app = open_page("data", planned).text_input("planned formula").set_value("score ~ doze").run()
    assert "doze" in app.error[0].value
    assert app.text_input("planned formula").value == "score ~ doze"
    assert study_of(app).plan == planned.plan


def test_a_family_chosen_after_the_formula_completes_it(open_page, planned):
    app = open_page("data", planned).text_input("planned formula").set_value("arm ~ dose").run()
    assert app.error
    app.selectbox("planned family").select("logistic").run()
    assert not app.error
    assert (study_of(app).plan.analysis.formula, study_of(app).plan.analysis.family) == ("arm ~ dose", "logistic")


def test_another_analysis_drops_suggestions_and_keeps_decisions(open_page, planned):
    plan = suggest(planned.table, planned.plan).decided("dose", lower=-9.0)
    app = open_page("data", Study(planned.table, "t", plan))
    app.text_input("planned formula").set_value("score ~ dose * arm").run()
    assert study_of(app).plan.variable("dose").model_dump(exclude_none=True) == {"lower": -9.0}


def test_kind_and_level_order_are_editable(open_page, planned):
    app, rerun = on_column(open_page, planned, "pain")
    rerun(app.selectbox("Kind").select("ordinal"))
    next(box for box in app.multiselect if "order" in box.label).select("none")
    rerun(next(button for button in app.button if button.label == "Set the order").click())
    variable = study_of(app).plan.variable("pain")
    assert (variable.kind, variable.levels) == ("ordinal", ("none", "mild", "severe"))


def test_a_kind_that_the_values_rule_out_is_refused(open_page, planned):
    app, rerun = on_column(open_page, planned, "dose")
    rerun(app.selectbox("Kind").select("count"))
    assert "whole" in app.toast[0].value
    assert study_of(app).plan == planned.plan
    assert app.selectbox("Kind").value == "continuous"


def test_a_column_is_set_aside_and_taken_back(open_page, planned):
    app, rerun = on_column(open_page, planned, "pain")
    rerun(app.toggle("Use this column").set_value(False))
    assert study_of(app).plan.variable("pain").role == "ignore"
    rerun(app.toggle("Use this column").set_value(True))
    assert study_of(app).plan.variable("pain").role is None


def test_a_suspect_code_is_asked_about(open_page, trial):
    coded = Study(trial.fillna({"dose": -99}), "t")
    assert study_of(press(open_page("data", coded), "Yes")).plan.variable("dose").missing_codes == (-99,)
    assert study_of(press(open_page("data", coded), "No")).plan.variable("dose").missing_codes == ()


def test_an_open_question_holds_back_the_shortcut(open_page, trial):
    app = press(open_page("data", Study(trial.fillna({"dose": -99}), "t")), "Accept suggestions and impute")
    assert "questions" in app.toast[0].value
    assert "Yes" in [button.label for button in app.button]


def test_repeated_measures_are_reshaped_and_the_long_table_is_not_lost(open_page):
    weights = np.random.default_rng(0).normal(70, 5, 90)
    long = pd.DataFrame({"patient_id": np.repeat(np.arange(30), 3), "visit": [1, 2, 3] * 30, "kg": weights})
    app = press(open_page("data", Study(long, "visits.csv")), "Reshape")
    assert study_of(app).table["kg_2"].tolist() == weights[1::3].tolist()
    assert app.session_state.visitor.previous[0].table is long


def test_a_refused_file_loses_nothing(open_page, planned):
    app = open_page("data", planned)
    app.session_state.visitor.notes["waiting"] = Source("empty.csv", b"", {})
    assert "is empty" in app.run().error[0].value
    assert study_of(app) is planned


def test_reading_again_keeps_the_plan(open_page, planned):
    content, app = planned.table.to_csv(index=False).encode(), open_page("data")
    app.session_state.visitor.notes["waiting"] = Source("trial.csv", content, {})
    app.run().text_input("planned formula").set_value("score ~ dose").run()
    app.session_state.visitor.notes["waiting"] = Source("trial.csv", content, {"missing": ["none"]})
    assert study_of(app.run()).table["pain"].isna().sum() == (planned.table["pain"] == "none").sum()
    assert study_of(app).plan.analysis.formula == "score ~ dose"


def test_an_empty_column_does_not_make_every_row_incomplete(open_page, trial):
    app = open_page("data", Study(trial.assign(notes=np.nan), "trial.csv"))
    assert any(f"{trial['dose'].notna().mean():.0%} of the rows are complete" in text.value for text in app.markdown)


def test_several_columns_are_set_aside_at_once_and_taken_back(open_page, trial):
    app, rerun = on_column(open_page, Study(trial, "trial.csv"), "dose")
    for names in (["arm", "pain"], ["pain"]):
        rerun(app.multiselect("Columns that you set aside").set_value(names))
        assert [name for name in trial if study_of(app).plan.variable(name).role == "ignore"] == names


def test_many_codes_are_one_question(open_page, trial):
    rng = np.random.default_rng(0)
    coded = trial.assign(**{name: np.append(rng.normal(50, 5, len(trial) - 4), [-99] * 4) for name in "abcd"})
    plan = study_of(press(open_page("data", Study(coded, "t")), "Yes to all")).plan
    assert [plan.variable(name).missing_codes for name in "abcd"] == [(-99,)] * 4


def test_a_skipped_amount_is_asked_about_and_a_no_is_kept_in_the_plan(open_page):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"smoker": rng.choice(["No", "Yes"], 200), "cigarettes": rng.gamma(3, 4, 200)})
    study = Study(table.assign(cigarettes=table["cigarettes"].where(table["smoker"] == "Yes")), "t")
    stated = study_of(press(open_page("data", study), "It is 0 there")).plan.variable("cigarettes")
    assert (stated.only_if, stated.otherwise) == ("smoker == 'Yes'", 0)
    declined = Study.load(study_of(press(open_page("data", study), "No")).to_bytes())
    assert "No" not in [button.label for button in open_page("data", declined).button]
