from mice_core.lessons import LESSONS
from mice_core.lessons.cases import CASES

CHART = "[data-testid=stVegaLiteChart] .marks"


def choose(tab, option):
    tab.page.get_by_role("radio", name=option, exact=True).click()
    tab.settle()


def shows(tab, figures):
    for position, figure in enumerate(figures.values()):
        tab.page.get_by_test_id("stMetricValue").nth(position).get_by_text(figure, exact=True).wait_for(timeout=30_000)


def test_every_lesson_and_case_runs(tab, visit, server):
    errors = []
    tab.page.on("pageerror", lambda error: errors.append(error))
    tab.open("learn")
    for element in (*tab.page.get_by_test_id("stSlider").all(), tab.page.locator(CHART)):
        box = element.bounding_box()
        assert box["y"] + box["height"] < 720

    for number, lesson in LESSONS.items():
        choose(tab, str(number))
        moved = {}
        sliders = {name: control for name, control in lesson.controls.items() if hasattr(control, "step")}
        for name, control in sliders.items():
            for key, end in zip(("Home", "End"), control.ends):
                tab.page.get_by_role("slider", name=control.label).press(key)
                moved[name] = end
                shows(tab, lesson.outcome(**moved).figures)
        tab.settle()
        assert tab.page.locator(CHART).count() == len(lesson.outcome().charts)

    classmate = visit(server)
    classmate.open(tab.page.url.removeprefix(f"{server}/"))
    shows(classmate, lesson.outcome(**moved).figures)
    classmate.page.close()

    tab.go("Cases")
    for case in CASES:
        choose(tab, case.title)
        tab.click("Open this case")
        tab.go("Results")
        tab.click("Impute now")
        tab.go("Cases")
        tab.click("Reveal the truth")
        assert "your 95% interval misses it" in tab.text
    tab.go("Data")
    tab.open("cases")  # a refresh, at an address that names no case
    tab.page.get_by_test_id("stTable").get_by_text("Your run").wait_for()
    assert f"The true value is {CASES[-1].scenario.truth:.4g}" in tab.text
    assert errors == []
