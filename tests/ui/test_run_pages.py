from dataclasses import replace

import pandas as pd
import pytest

from mice_core import impute
from mice_core.charts import style
from mice_core.charts.forest import forest
from mice_core.errors import InputError
from mice_core.study import Settings, Study
from mice_core.ui import session
from mice_core.ui.navigation import PAGES


def press(app, label):
    app = next(button for button in app.button if button.label == label).click().run()
    assert not app.exception
    return app


def in_view(app, view, widget=None):
    app.session_state["results view"] = view
    (widget or app).run()
    assert not app.exception
    return app


@pytest.mark.parametrize("name", [name for name, step in PAGES.items() if step.section != "Teach"])
def test_a_page_opened_too_early_offers_the_example(open_page, name):
    assert "Load the example" in [button.label for button in open_page(name).button]


def test_the_page_imputes_as_python_does_and_runs_longer(open_page, planned):
    app = open_page("impute", planned)
    app.number_input("Iterations").set_value(10).run()
    for label, iterations in (("Impute", 10), ("Run longer", 20)):
        study = press(app, label).session_state.visitor.study
        expected = impute(planned.table, planned.plan, m=3, iterations=iterations, workers=1)
        pd.testing.assert_frame_equal(study.result.completed(2), expected.completed(2))
        assert not study.is_out_of_date


def test_a_short_run_is_not_called_settled(open_page, planned):
    app = open_page("impute", Study.of(impute(planned.table, planned.plan, m=2, iterations=2)))
    assert "Too few iterations" in app.warning[0].value
    assert not app.success


def test_results_show_the_pooled_table(open_page, imputed):
    shown = open_page("results", imputed).dataframe[0].value
    assert shown["Estimate"].astype(float).tolist() == pytest.approx(imputed.result.pool()["estimate"].tolist(), 1e-3)


def test_a_stale_result_says_so_until_it_is_run_again(open_page, imputed):
    app = open_page("results", replace(imputed, settings=Settings(m=4)))
    assert "Out of date" in app.warning[0].value
    assert press(app, "Impute again").session_state.visitor.study.result.m == 4
    assert not any("Out of date" in warning.value for warning in app.warning)


def test_a_further_analysis_names_what_the_imputations_lack(open_page, imputed):
    app = in_view(open_page("results", imputed), "Another analysis")
    in_view(app, "Another analysis", app.text_input("further formula").set_value("score ~ dose + I(dose**2)"))
    assert any("does not represent" in text.value for text in app.markdown)


def test_proportions_of_a_complete_column_are_its_shares(open_page, imputed):
    app = open_page("results", imputed)
    app.session_state.visitor.notes["variable"] = "pain"
    shown = in_view(app, "Means and proportions").dataframe[0].value["Proportion"].astype(float)
    assert shown.to_dict() == pytest.approx(imputed.table["pain"].value_counts(normalize=True).to_dict(), 1e-3)


def test_ratios_are_shown_and_drawn(open_page, trial):
    result = impute(trial, {"analysis": {"formula": "arm ~ dose", "family": "logistic"}}, m=2, iterations=2)
    shown = open_page("results", Study.of(result)).dataframe[0].value
    assert float(shown.loc["dose", "Odds ratio"]) == pytest.approx(result.pool().loc["dose", "ratio"], 1e-3)
    assert b"Complete cases" in style.picture(forest(result.pool(), result.complete_cases(), "Odds ratio"), "svg")


def test_a_failed_run_keeps_its_cause_on_show_until_the_next(open_page, planned, monkeypatch):
    def refuse(*arguments, **options):
        raise InputError("No fit")

    with monkeypatch.context() as patch:
        patch.setattr(session, "impute", refuse)
        app = press(open_page("impute", planned), "Impute")
    assert "No fit" in app.run().error[0].value
    assert not any("No fit" in error.value for error in press(app, "Impute").error)


def test_results_name_the_reference_level(open_page, imputed):
    assert any("**active** for ` arm `" in caption.value for caption in open_page("results", imputed).caption)
