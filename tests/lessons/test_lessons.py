import itertools
import json
import math

import altair as alt
import numpy as np
import pytest
from scipy import integrate, stats

from mice_core.charts import vega
from mice_core.lessons import LESSONS
from mice_core.lessons.glossary import GLOSSARY
from mice_core.lessons.worked import Product, normal_example, quadratic_outcome
from mice_core.models.distributions import Gaussian


def figures(number, **moved):
    return LESSONS[number].outcome(**moved).figures


@pytest.mark.parametrize(
    ("number", "moved", "expected"),
    [
        (1, {}, {"Mean": "15.00", "This draw": "16.50"}),
        (2, {}, {"Median": "4.482", "Mean": "4.855", "This draw": "5.474"}),
        (3, {}, {"Truncated draw": "66.57"}),
        (4, {}, {"This draw": "5.474"}),
        (4, {"u": 0.72}, {"This draw": "0.000"}),
        (4, {"u": 0.4}, {"This draw": "5.474"}),
        (7, {}, {"Mean of X": "1.442", "SD of X": "0.5283", "Implied analysis": "2 + 4X"}),
        (7, {"y": 2, "z": 2}, {"Mean of X": "-0.465"}),
        (9, {}, {"Odds from Z": "1.5", "× likelihood ratio": "2.5", "Probability": "0.7895"}),
        (9, {"record": "Y = 0, Z = 1"}, {"Probability": "0.5556"}),
        (9, {"record": "Y = 1, Z = 0"}, {"Probability": "0.3846"}),
    ],
)
def test_lessons_give_the_worked_numbers(number, moved, expected):
    assert figures(number, **moved).items() >= expected.items()


@pytest.mark.parametrize(
    ("number", "parts"),
    [
        (3, ["0.006210", "0.993790", "0.79627", "0.828"]),
        (7, ["= 7:"]),
        (8, ["exp(-4.5)", "exp(-0.625)", "exp(-6.5)", "1.002", "0.331"]),
        (9, ["-2.197", "1.099"]),
    ],
)
def test_working_shows_the_steps(number, parts):
    assert [part for part in parts if part not in LESSONS[number].outcome().working] == []


@pytest.mark.parametrize("number", LESSONS)
def test_every_corner_of_the_controls_gives_finite_figures_and_charts(number):
    lesson = LESSONS[number]
    assert set(lesson.terms) <= set(GLOSSARY)
    for chart in lesson.outcome().charts:
        alt.LayerChart.validate(vega.as_json(chart), schema=alt.TopLevelSpec._schema)
    ends = [control.ends if number != 6 else control.ends[-2:] for control in lesson.controls.values()]
    for corner in itertools.product(*ends):
        outcome = lesson.outcome(**dict(zip(lesson.controls, corner)))
        for chart in map(vega.as_json, outcome.charts):
            assert json.dumps(chart, allow_nan=False) and "null" not in json.dumps(chart["datasets"])
        words = " ".join([outcome.working, *outcome.figures.values()]).replace(".", " ").split()
        assert not {"nan", "inf", "-inf"} & set(words), corner


def test_coverage_after_mean_imputation_agrees_with_a_simulation():
    values = np.random.default_rng(0).normal(size=(4000, 400))
    values[:, 280:] = values[:, :280].mean(axis=1, keepdims=True)
    covered = np.abs(values.mean(axis=1)) < 1.96 * values.std(axis=1, ddof=1) / 20
    assert float(figures(1, missing=30)["Coverage if so"][:-1]) == pytest.approx(100 * covered.mean(), abs=2)


def test_a_detection_limit_is_drawn_from_below_and_zeros_lose_its_share_of_the_mean():
    amounts = stats.lognorm(0.4, scale=math.exp(1.5))
    found = {name: float(value) for name, value in figures(4, zeros="Below a limit", u=0.9).items()}
    assert found["This draw"] == pytest.approx(amounts.ppf(0.6 * stats.norm.cdf(0.5)), abs=1e-3)
    assert found["Mean if taken as zero"] == pytest.approx(amounts.expect(lb=amounts.ppf(0.6)), abs=1e-3)


def test_marginal_and_conditional_shapes_part_in_both_directions():
    assert "of y is skewed" in (opening := LESSONS[5].outcome().working) and "are about symmetric" in opening
    reverse = LESSONS[5].outcome(predictor=0, errors=0.8, slope=3).working
    assert "of y is about symmetric" in reverse and "are skewed" in reverse


@pytest.mark.parametrize("selection", [0.0, 1.2, 2.0])
@pytest.mark.parametrize(
    ("fault", "reading", "remedy"),
    [({"curvature": 1.5}, "the mean bends", "Add x²"), ({"spread": 0.4}, "the spread changes", "Let the spread vary")],
)
def test_each_fault_shows_and_its_remedy_removes_it(selection, fault, reading, remedy):
    def working(**moved):
        return LESSONS[6].outcome(selection=selection, **moved).working

    assert "nothing is amiss" in working()
    assert reading in working(**fault)
    assert "nothing is amiss" in working(**fault, model=remedy)
    assert "another shape" in working(tails=1.0, model="Both")


def test_the_product_is_a_density_and_the_sampler_draws_from_it():
    product = Product(Gaussian(0.0, 1.0), quadratic_outcome, 4.0)
    assert integrate.quad(lambda x: product.density(np.asarray(x)), -8, 8, points=[1])[0] == pytest.approx(1)
    drawn = normal_example(10, 1).sample(np.random.default_rng(0), 3000)
    assert stats.kstest(drawn, stats.norm(62 / 43, math.sqrt(12 / 43)).cdf).pvalue > 0.01


def test_the_normal_regression_flattens_the_curve_that_the_product_keeps():
    hidden, product, regression = map(float, figures(8).values())
    assert (hidden, product) == pytest.approx((0.5, 0.5), abs=0.04)
    assert regression < 0.3


def test_both_mistakes_miss_until_their_cause_is_removed():
    opening = figures(10)
    assert [verdict == "Holds both" for verdict in opening.values()] == [False, False, True]
    assert figures(10, selection=0)["Without Z"] == figures(10, curvature=0.0)["Z, no curve"] == "Holds both"
    assert "Holds both" not in figures(10, shift=1.0).values()
