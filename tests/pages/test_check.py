"""The Check page."""

import numpy as np
import pytest

import mice_core as mc
from benchmarks import detection
from mice_core.study import Study


@pytest.fixture(scope="module")
def study():
    table, plan = detection.CASES["square"].study(0)
    return Study.of(mc.impute(table, plan, m=3, iterations=10, workers=1))


def viewing(app, view):
    app.session_state["check view"] = view
    assert not app.run().exception
    return app


def press(app, label, view="Observed and imputed"):
    next(button for button in app.button if button.label == label).click()
    return viewing(app, view)


def test_it_opens_on_the_fault_and_every_grouping_draws(open_page, study):
    app = open_page("check", study)
    assert any("Problem" in text.value and "bends" in text.value for text in app.markdown)
    assert [box.value for box in app.selectbox[:2]] == ["v", "a"]
    for index in range(len(app.selectbox(key="Group by").options)):
        assert not app.selectbox(key="Group by").select_index(index).run().exception
    assert len(app.toggle(key="every predictor").set_value(True).run().get("vega_lite_chart")) == 1 + 3


def test_one_click_mends_the_fault_and_the_runs_can_then_be_compared(open_page, study):
    app = press(viewing(open_page("check", study), "Findings"), "Apply and impute", "Compare runs")
    assert "I(a**2)" in app.session_state["visitor"].study.result.plan.variable("v").predictors
    assert not any("Problem" in text.value for text in app.markdown)
    assert app.dataframe[0].value["choice"].tolist() == ["predictors"]
    assert list(press(app, "Keep this run", "Compare runs").session_state["visitor"].study.kept) == ["Run 1"]


def test_a_rehearsal_starts_at_a_click(open_page, study):
    app = viewing(open_page("check", study), "Rehearsal")
    assert not app.dataframe
    assert press(app, "Rehearse", "Rehearsal").dataframe[0].value.index.tolist() == ["v"]


def test_a_table_without_gaps_says_so(open_page, study):
    app = open_page("check", Study.of(mc.impute(study.table.dropna(), m=2)))
    assert not app.exception and "no gaps" in app.info[0].value


def test_an_open_question_can_be_answered_with_no(open_page, study):
    capped = np.random.default_rng(0).normal(10, 2, len(study.table)).clip(max=12)
    capped[::5] = np.nan
    table = study.table.assign(capped=capped)
    asked = Study.of(mc.impute(table, study.plan, m=2, iterations=2, workers=1))
    assert "top_code" in {finding.kind for finding in asked.result.check()}
    answered = press(viewing(open_page("check", asked), "Findings"), "No", "Findings").session_state["visitor"].study
    assert "top_code" not in {finding.kind for finding in answered.result.check()}
    assert not answered.is_out_of_date
