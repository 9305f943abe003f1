import pytest

from mice_core.plan import Plan
from mice_core.simulation import SCENARIOS
from mice_core.study.study import Settings, Study

VIEWS = ["Joint model", "Variable by variable", "Implied analysis", "One record", "Three approaches"]
QUADRATIC = SCENARIOS["quadratic"]


def study(plan, table=None):
    return Study(QUADRATIC.draw(1, 400) if table is None else table, "study.csv", plan, Settings(m=3))


def view(app, name):
    app.session_state["compatibility view"] = name
    return app.run()


def test_one_click_mends_a_conflict(open_page):
    plan = QUADRATIC.default_plan().updated({"analysis": {"compatible": False}})
    app = open_page("compatibility", study(plan))
    assert "In conflict" in app.error[0].value
    next(button for button in app.button if "compatibly" in button.label).click().run()
    assert "Compatible by" in app.success[0].value
    app.toggle[0].set_value(False).run()
    assert "depends on I" in app.error[0].value


@pytest.mark.parametrize("has_gaps", [True, False])
@pytest.mark.parametrize("plan", [QUADRATIC.named_plan(), Plan()], ids=["analysis", "none"])
def test_every_view_draws(open_page, plan, has_gaps):
    app = open_page("compatibility", study(plan, QUADRATIC.simulate(1, 400)[has_gaps]))
    for name in VIEWS:
        assert not view(app, name).exception
        assert len(app.success if plan.analysis else app.warning) == 1 and not app.error


def test_the_three_approaches_run_on_request(open_page):
    app = view(open_page("compatibility", study(QUADRATIC.named_plan())), VIEWS[-1])
    assert not app.dataframe
    next(button for button in app.button if button.label == "Run all three").click()
    assert len(view(app, VIEWS[-1]).dataframe[0].value) == 3
