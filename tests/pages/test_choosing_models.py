"""The Support, Shape and Models pages."""

import math

import numpy as np
import pandas as pd
import pytest

import mice_core as mc
from mice_core import checks
from mice_core.advice import Advisor, compare
from mice_core.advice.answers import applied
from mice_core.formula import quoted
from mice_core.noticing import notice
from mice_core.study import Study
from mice_core.ui import pilot
from mice_core.ui.text import literal
from mice_core.ui.visitor import Visitor

ODD = ["**cost** ![x](y)", 'it\'s "a.b" [1]', ":red[level]: $x$"]


def study_of(analysis="y ~ dose", names=None, **variables):
    rng, size = np.random.default_rng(3), 400
    age = rng.uniform(20, 70, size)
    dose = np.exp(age / 50 + 0.6 * rng.normal(size=size))
    table = pd.DataFrame(
        {
            "age": age,
            "dose": dose,
            "cost": np.where(rng.random(size) < 0.4, 0, rng.lognormal(3, 0.7, size)),
            "arm": rng.choice(["*a*", "b", "c"], size),
            "y": dose + rng.normal(size=size) - 3,
        }
    )
    for name in ("dose", "cost", "arm"):
        table[name] = table[name].mask(rng.random(size) < 0.2)
    plan = {"variables": variables} | ({"analysis": {"formula": analysis}} if analysis else {})
    return Study(table.rename(columns=names or {}), "test", mc.Plan.from_dict(plan))


@pytest.fixture(scope="module")
def suggested():
    study = study_of()
    return Study(study.table, "test", mc.suggest(study.table, study.plan))


def plan_of(app):
    return app.session_state["visitor"].study.plan


def widget(widgets, label):
    return next(one for one in widgets if one.label.startswith(label))


def run(element):
    app = element.run()
    assert not app.exception
    return app


def pick(app, name):
    return run(app.selectbox(key="variable").set_value(name))


def click(app, label):
    return run(widget(app.button, label).click())


def text(app):
    shown = (*app.markdown, *app.caption, *app.error, *app.warning, *app.info, *app.success)
    return "\n".join(element.value for element in shown)


@pytest.mark.parametrize("page", ["support", "shape", "models"])
def test_a_page_says_what_to_do_without_a_table_or_without_gaps(open_page, page):
    assert "No table is open" in text(open_page(page))
    assert "No variable has gaps" in text(open_page(page, Study(study_of().table.dropna(), "complete")))


@pytest.mark.parametrize("page", ["support", "shape", "models"])
def test_odd_names_stay_text(open_page, page):
    names = dict(zip(["cost", "dose", "arm"], ODD))
    app = open_page(page, study_of(f"y ~ {quoted(ODD[1])}", names))
    for name in ODD:
        app = pick(app, name)
        assert not app.error
        assert app.get("vega_lite_chart")
        assert all(odd not in text(app).replace(f"` {odd} `", "") for odd in ODD)


@pytest.mark.parametrize("page", ["support", "shape", "models"])
def test_a_table_of_five_rows(open_page, page):
    table = pd.DataFrame({"a": [1.5, 2.5, None, 4.1, 0.3], "b": ["u", None, "v", "u", "v"]})
    app = open_page(page, Study(table, "tiny"))
    assert not pick(pick(app, "a"), "b").error


def test_support_shows_assumptions_without_suggesting(open_page):
    app = pick(open_page("support", study_of()), "dose")
    assert "never negative" in text(app)
    assert plan_of(app).variables == {}
    assert plan_of(click(app, "Confirm 1")).to_dict()["variables"] == {"dose": {"lower": 0}}


def test_confirming_keeps_the_suggested_models(open_page, suggested):
    app = click(open_page("support", suggested), "Confirm")
    assert plan_of(app).imputes_like(suggested.plan)
    assert "lower" not in plan_of(app).variable("dose").assumed


@pytest.mark.parametrize(
    ("answer", "key"), [("Real zeros", "point_masses"), ("Too small", "detection_limit"), ("Missing", "missing_codes")]
)
def test_each_answer_about_zeros_closes_the_question_and_is_obeyed(open_page, suggested, answer, key):
    app = click(pick(open_page("support", suggested), "cost"), answer)
    assert getattr(plan_of(app).variable("cost"), key)
    assert "What do they stand for" not in text(app)
    imputed = mc.impute(suggested.table, plan_of(app), m=2, iterations=2).completed(0)["cost"]
    assert (imputed == 0).any() == (key == "point_masses")
    assert imputed.min() >= 0


@pytest.mark.parametrize("is_filled", [False, True])
@pytest.mark.parametrize("answer", ["Yes", "No"])
def test_a_top_code_replaces_the_bound_that_was_assumed(open_page, answer, is_filled):
    table = study_of().table[["age", "dose"]]
    table["dose"] = table["dose"].clip(upper=5)
    app = pick(open_page("support", Study(table, "test", mc.suggest(table) if is_filled else mc.Plan())), "dose")
    assert "at most 5" in text(app)
    app = click(app, answer)
    assert "Is that a top code" not in text(app)
    highest = mc.impute(table, plan_of(app), m=2, iterations=2).completed(0)["dose"].max()
    assert highest > 5 if answer == "Yes" else highest == 5


def test_a_top_code_applied_as_a_remedy_does_the_same():
    table = study_of().table[["age", "dose"]]
    table["dose"] = table["dose"].clip(upper=5)
    plan = mc.suggest(table)
    remedy = next(finding.remedy for finding in notice(table, plan) if finding.kind == "top_code")
    assert mc.impute(table, applied(table, plan, remedy), m=2, iterations=2).completed(0)["dose"].max() > 5


def test_a_contradicted_bound_is_shown_and_cannot_be_saved(open_page, suggested):
    app = pick(open_page("support", suggested), "dose")
    app = run(widget(app.selectbox, "Highest").set_value("A number"))
    second = float(suggested.table["dose"].nlargest(3).iloc[-1])
    app = run(widget(app.number_input, "Upper bound").set_value(second))
    assert "2 observed values lie above" in app.error[0].value
    assert sorted(app.dataframe[1].value["dose"]) == sorted(suggested.table["dose"].nlargest(2))
    assert app.button(key="save").disabled
    app = click(app, "They are errors")
    assert not app.error
    assert mc.impute(suggested.table, plan_of(app), m=2, iterations=2).completed(0)["dose"].max() <= second


def test_allowing_negatives_reopens_that_variable_alone(open_page, suggested):
    app = pick(open_page("support", suggested), "dose")
    plan = plan_of(click(run(widget(app.selectbox, "Lowest").set_value("No bound")), "Save"))
    assert (plan.variable("dose").lower, plan.variable("dose").model) == (-math.inf, None)
    assert plan.variable("cost") == suggested.plan.variable("cost")


def test_a_limit_can_be_taken_back(open_page):
    app = pick(open_page("support", study_of(dose={"top_code": 9.0})), "dose")
    assert "as if they were measured" in text(app)
    assert widget(app.number_input, "Top code").value == 9
    app = click(run(widget(app.number_input, "Top code").set_value(None)), "Save")
    assert plan_of(app).variable("dose").top_code is None


def test_a_wrong_condition_is_explained_and_changes_nothing(open_page, suggested):
    app = pick(open_page("support", suggested), "dose")
    app = run(widget(app.text_input, "Asked only if").set_value("agee > 30"))
    assert "agee" in app.error[0].value
    assert plan_of(app) == suggested.plan


@pytest.mark.parametrize("is_filled", [False, True])
@pytest.mark.parametrize("answer", ["Yes", "No"])
def test_an_assumed_formula_can_be_confirmed_or_declined(open_page, answer, is_filled):
    table = study_of().table[["age", "dose", "y"]].eval("total = age + dose")
    app = pick(open_page("support", Study(table, "test", mc.suggest(table) if is_filled else mc.Plan())), "total")
    assert "computed as" in text(app)
    app = click(app, answer)
    assert not [button for button in app.button if button.label == "Yes"]
    total = mc.suggest(table, plan_of(app)).variable("total")
    assert (bool(total.derived), bool(total.model)) == (answer == "Yes", answer == "No")


def test_a_chosen_model_outlives_an_answer_unless_that_rules_it_out(open_page, suggested):
    plan = suggested.plan.decided("cost", model="two_part", positive_part="boxcox")
    app = pick(open_page("support", Study(suggested.table, "test", plan)), "cost")
    app = run(widget(app.selectbox, "Highest").set_value("A number"))
    app = click(run(widget(app.number_input, "Upper bound").set_value(5000.0)), "Save")
    cost = plan_of(app).variable("cost")
    assert (cost.positive_part, cost.bounds, cost.predictors) == ("boxcox", (0, 5000), plan.variable("cost").predictors)
    assert plan_of(click(app, "Too small")).variable("cost").model is None


def test_shape_reads_first_and_draws_every_scale(open_page, suggested):
    app = pick(open_page("shape", suggested), "dose")
    assert "log scale suits it" in app.info[0].value
    assert "also take account of ` y `" in text(app)
    for label in app.segmented_control[0].options:
        app = run(app.segmented_control[0].set_value(label))
        assert len(app.get("vega_lite_chart")) >= 6
    assert any("Share at 0" in chart.proto.spec for chart in pick(app, "cost").get("vega_lite_chart"))


def test_the_comparison_agrees_with_the_suggestion(open_page, suggested):
    app = open_page("models", suggested)
    for name in ("dose", "cost", "arm", "y"):
        app = pick(app, name)
        assert app.success[0].value == literal(suggested.plan.variable(name).reason)
        app.session_state["every model"] = True
        first = run(app).table[0].value.index[0]
        assert first == literal(app.dataframe[0].value.set_index("Variable")["Model"][name])


@pytest.mark.parametrize(
    ("name", "label", "value", "cause"),
    [
        ("cost", "Model", "Log-normal", "needs values above 0"),
        ("dose", "Model", "Predictive mean matching", "has no density"),
        ("dose", "Predictors", "agee", "agee"),
        ("dose", "Predictors", "log(age", "log"),
        ("dose", "Predictors", "y", "follows it in the joint model"),
        ("dose", "Predictors", "I(dose**2)", "cannot predict itself"),
    ],
)
def test_a_bad_choice_names_its_cause_and_loses_nothing(open_page, suggested, name, label, value, cause):
    app = pick(open_page("models", suggested), name)
    field = widget([*app.selectbox, *app.multiselect[:1]], label)
    before = field.value
    app = run(field.set_value(value if label == "Model" else [*before, value]))
    assert cause in app.error[0].value
    assert plan_of(app) == suggested.plan
    assert widget([*app.selectbox, *app.multiselect[:1]], label).value == before


def test_choices_go_into_the_plan_and_one_click_undoes_them(open_page, suggested):
    app = pick(open_page("models", suggested), "dose")
    app = run(app.selectbox(key="model").set_value("Normal"))
    assert "outside the bounds" in app.warning[0].value
    app = run(app.toggle(key="spread").set_value(True))
    app = run(app.multiselect[0].set_value(["age", "I(age**2)"]))
    dose = plan_of(app).variable("dose")
    assert (dose.model, dose.varying_spread, dose.predictors) == ("normal", True, ("age", "I(age**2)"))
    back = plan_of(click(app, "Back to the suggestion"))
    assert back.imputes_like(suggested.plan)
    assert back.variable("dose").reason == suggested.plan.variable("dose").reason


def test_a_change_redoes_only_what_depends_on_it(open_page, suggested, monkeypatch):
    compared = []
    monkeypatch.setattr(pilot, "compare", lambda advisor, name: compared.append(name) or compare(advisor, name))
    monkeypatch.setattr(pilot, "piloted", lambda layout, real=pilot.piloted: compared.append("pilot") or real(layout))
    app = pick(pick(open_page("models", suggested), "dose"), "cost")
    compared.clear()
    app = click(app, "Use this model")
    app = run(app.multiselect[0].set_value(["age"]))
    app = pick(pick(app, "dose"), "y")
    app = pick(run(app.toggle(key="spread").set_value(True)), "dose")
    assert compared == ["cost", "y", "dose"]  # new predictors; a first look; weighed by the new model of y


def test_a_new_model_leaves_other_variables_advice_shapes_and_checks_alone(open_page, suggested, monkeypatch):
    done = []

    def count(owner, function, told):
        real = getattr(owner, function)
        monkeypatch.setattr(owner, function, lambda *given: done.append(told(*given)) or real(*given))

    count(Advisor, "choice", lambda advisor, name: f"advice {name}")
    count(pilot, "piloted", lambda layout: "pilot")
    count(pilot, "at_a_glance", lambda shape: f"glance {shape.name}")
    count(pilot, "Panels", lambda shape: f"panels {shape.name}")
    count(pilot, "compare", lambda advisor, name: f"comparison {name}")
    count(checks, "check", lambda *given: "checks")
    count(checks, "distributions", lambda contrast, by: f"contrast {contrast.name}")

    def visit(page):
        app = open_page(page)
        app.session_state["visitor"] = visitor
        return run(app)

    def visit_everything():
        done.clear()
        for app in map(visit, ("shape", "models", "check")):
            for name in ("dose", "cost", "arm"):
                pick(app, name)
        return sorted(done)

    visitor = Visitor(Study.of(mc.impute(suggested.table, suggested.plan, m=2, iterations=4, workers=1)))
    assert len(visit_everything()) == 2 + 4 * 3
    done.clear()
    app = click(pick(visit("models"), "cost"), "Use this model")
    assert plan_of(app).variable("cost") != suggested.plan.variable("cost") and not done
    assert visit_everything() == ["glance cost", "panels cost"]


def test_work_done_ahead_is_used_and_shows_the_same(open_page, suggested, monkeypatch):
    expected, compared = text(pick(open_page("models", suggested), "cost")), []
    monkeypatch.setattr(pilot, "compare", lambda advisor, name: compared.append(name) or compare(advisor, name))
    app = open_page("models", suggested)
    visitor = app.session_state["visitor"]
    visitor.works_ahead = True
    run(app)
    assert all(job.done.wait(60) for job in list(visitor.ahead.values()))
    assert sorted(compared) == ["arm", "cost", "dose", "y"]
    assert text(pick(app, "cost")) == expected and len(compared) == 4


def test_a_saved_plan_with_an_unusable_model_is_no_dead_end(open_page):
    app = open_page("models", study_of(cost={"model": "lognormal"}))
    assert "needs values above 0" in app.error[0].value
    assert plan_of(click(app, "Back to the suggestion")).variable("cost").model == "two_part"
