from dataclasses import replace

import pandas as pd
import pytest

import mice_core as mc
from mice_core.lessons import LESSONS
from mice_core.lessons.cases import CASES
from mice_core.study import Settings, Study


def press(app, label):
    app = next(button for button in app.button if label in button.label).click().run()
    assert not app.exception
    return app


def figures(app):
    return {metric.label: metric.value for metric in app.metric}


@pytest.mark.parametrize("number", LESSONS)
def test_every_slider_works_at_both_ends(open_page, number):
    app, lesson = open_page("learn", lesson=str(number)), LESSONS[number]
    assert app.title[0].value == lesson.title
    for name, control in lesson.controls.items():
        for end in control.ends:
            (app.selectbox if isinstance(end, str) else app.slider)(key=f"{name}{number}").set_value(end).run()
            assert not app.exception
            assert figures(app) == lesson.outcome(**{name: end}).figures
        assert figures(press(app, "Reset")) == lesson.outcome().figures


def test_a_link_carries_settings_and_a_bad_one_falls_back(open_page):
    assert figures(open_page("learn", lesson="2", mean2="1.2", sd2="0.3", z2="1"))["This draw"] == "4.482"
    for bad in ("0", "-4", "1e9", "nan", "text"):
        app = open_page("learn", lesson="2", sd2=bad)
        assert not app.exception and figures(app)["This draw"] == "5.474", bad
    assert open_page("learn", lesson="11").title[0].value == LESSONS[1].title


def test_an_answer_is_marked_at_once_and_fresh_numbers_clear_it(open_page):
    app = open_page("learn", lesson="2")
    assert "log scale" in app.number_input[0].set_value(1.5).run().warning[0].value
    assert "exp(1.50) = 4.482" in app.number_input[0].set_value(4.48).run().success[0].value
    assert not press(app, "Fresh numbers").success and app.number_input[0].value is None


def test_cases_set_a_visitors_study_aside_and_give_it_back(open_page):
    own = Study(pd.DataFrame({"a": [1.0, None, 3.0]}), "mine.csv")
    app = open_page("cases", own)
    me = app.session_state.visitor
    assert me.study is own and "mine.csv" in app.info[0].value
    press(app, "Set my study aside")
    app.pills(key="case").set_value(CASES[1].title).run()
    press(app, "Open this case")
    assert me.study.name == CASES[1].name
    press(app, "go back to")
    assert me.study is own


def test_the_reveal_scores_the_learners_run_and_marks_a_stale_one(open_page):
    case = CASES[1]
    result = mc.impute(case.study().table, case.draft_plan(), m=5, workers=1)
    study = replace(case.study(), plan=result.plan, result=result, settings=Settings(m=5))
    app = press(open_page("cases", study), "Reveal the truth")
    assert "misses it" in app.error[0].value and not app.warning
    app = press(open_page("cases", replace(study, plan=case.mended_plan())), "Reveal the truth")
    assert "Out of date" in app.warning[0].value


def test_the_lab_runs_what_its_link_asks_for(open_page):
    settings = {"scenario": "Skewed tail", "why": "MCAR", "missing": "70", "rows": "100", "studies": "50"}
    app = open_page("lab", **settings, methods=["Complete cases", "Mean imputation"])
    readings = app.table[0].value["Reading"]
    assert list(readings.index) == ["Complete cases", "Mean imputation"]
    assert "Biased" in readings["Mean imputation"] and "Biased" not in readings["Complete cases"]
    assert "at least one" in app.pills(key="methods").set_value([]).run().info[0].value
