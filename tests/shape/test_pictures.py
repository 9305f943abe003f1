import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit

from mice_core.advice import Advisor
from mice_core.joint import Layout
from mice_core.plan import Plan
from mice_core.shape import Shape, reading
from mice_core.shape.pictures import IN_USE
from mice_core.shape.reading import at_a_glance


def shape_of(table, hidden=None, analysis=None, **keys):
    hidden = np.arange(len(table)) % 5 == 0 if hidden is None else hidden
    plan = {"variables": {"v": keys}}
    if analysis:
        plan = {"analysis": {"formula": analysis}, "variables": {"v": keys, "y": {"model": "normal"}}}
    return Shape(*Advisor(Layout.of(table.assign(v=table["v"].mask(hidden)), Plan.from_dict(plan))).pilot, "v")


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.fixture
def table(rng):
    return pd.DataFrame(rng.normal(size=(1500, 2)), columns=["x", "w"])


@pytest.mark.parametrize(("label", "forward"), [("Original scale", np.positive), ("Log scale", np.log)])
def test_residuals_are_those_of_least_squares_on_each_scale(table, rng, label, forward):
    table["v"] = np.exp(0.5 * table["x"] + 0.6 * rng.normal(size=1500))
    picture = shape_of(table, model="lognormal", lower=0).picture(label)
    seen = table.iloc[picture.rows]
    fit = sm.OLS(forward(seen["v"]), sm.add_constant(seen[["x", "w"]])).fit()
    assert len(seen) == 1200
    np.testing.assert_allclose(picture.residuals, np.clip(fit.resid_pearson, -8, 8), rtol=0.005, atol=0.005)
    below = stats.norm.cdf(0, fit.fittedvalues, np.sqrt(fit.scale)).mean()
    assert picture.impossible == pytest.approx(below if forward is np.positive else 0, abs=0.002)


def test_a_weighted_covariate_is_judged_under_the_product(rng):
    v = rng.normal(size=2500)
    table = pd.DataFrame({"v": v, "y": v + rng.normal(size=2500)})
    shape = shape_of(table, rng.random(2500) < expit(3 * table["y"]), "y ~ v", model="normal")
    picture = shape.picture("Original scale")
    seen = table.iloc[picture.rows]
    # Normal times normal: V given Y is the reverse regression, in the completed table that both were fitted on.
    exact = sm.OLS(shape.y, sm.add_constant(table["y"].to_numpy())).fit().resid_pearson[picture.rows]
    assert seen["v"].mean() < -0.4  # so that against N(0, 1) alone, the right model would look wrong
    np.testing.assert_allclose(picture.residuals, exact, atol=0.02)
    assert at_a_glance(shape)["in_use"] == ""


def test_a_point_mass_is_shown_by_predictor_and_the_rest_alone(table, rng):
    is_zero = rng.random(1500) < expit(table["x"])
    table["v"] = np.where(is_zero, 0, np.exp(table["w"] + 0.5 * rng.normal(size=1500)))
    shape = shape_of(table, model="two_part", lower=0)
    shares, picture = shape.shares("x"), shape.picture("Log scale")
    np.testing.assert_allclose(shares["predicted"], expit(shares["x"]), atol=0.06)
    seen = table.iloc[picture.rows]
    assert len(seen) == np.sum(~is_zero & (np.arange(1500) % 5 > 0))
    fit = sm.OLS(np.log(seen["v"]), sm.add_constant(seen[["x", "w"]])).fit()
    np.testing.assert_allclose(picture.residuals, fit.resid_pearson, atol=0.02)
    assert reading(shape).best == "Log scale"


def test_censored_cells_do_not_bend_the_residuals(table, rng):
    table["v"] = np.maximum(np.exp(0.5 * table["x"] + rng.normal(size=1500)), 0.6)
    picture = shape_of(table, model="lognormal", lower=0, detection_limit=0.6).picture("Log scale")
    assert len(picture.rows) == 1200
    assert stats.kstest(picture.residuals, "norm").pvalue > 0.05


def test_a_skewed_histogram_may_have_normal_residuals(table, rng):
    table["x"] = rng.exponential(size=1500)
    table["v"] = 3 * table["x"] + rng.normal(size=1500)
    read = reading(shape_of(table, model="normal"))
    assert "right-skewed. Given its predictors, the original scale suits it." in read.verdict


def test_a_curve_is_put_down_to_the_terms_and_a_missing_predictor_is_named(table, rng):
    table["v"] = 0.4 * table["x"] ** 2 + 0.4 * table["w"] + rng.normal(size=1500)
    remarks = " ".join(reading(shape_of(table, model="normal", predictors=["x"])).remarks)
    assert "bends along x" in remarks
    assert "leaves out w" in remarks


def test_changing_spread_is_named_and_goes_with_a_model_for_it(table, rng):
    table["v"] = table["x"] + np.exp(0.4 * table["x"]) * rng.normal(size=1500)
    faults = reading(shape_of(table, model="normal", varying_spread=True)).faults
    assert faults["Original scale"].spread == "spread grows with the prediction"
    assert faults[IN_USE].of_family == []


def test_overdispersed_counts_point_to_the_negative_binomial(table, rng):
    table["v"] = rng.poisson(np.exp(1.5 + 0.4 * table["x"]) * rng.gamma(1.5, 1 / 1.5, 1500))
    assert reading(shape_of(table, model="poisson")).best == "Negative binomial"


def test_a_category_whose_share_turns_is_noticed(table, rng):
    table["v"] = np.where(rng.random(1500) < expit(table["x"] ** 2 - 1), "yes", "no")
    assert at_a_glance(shape_of(table, model="logistic"))["in_use"] == "shares missed along x"
    assert at_a_glance(shape_of(table, model="logistic", predictors=["I(x**2)"]))["in_use"] == ""


@pytest.mark.parametrize("size", [60, 400, 2500])
def test_right_models_are_rarely_faulted(size):
    def is_faulted(seed):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(size, 4)), columns=["x", "w", "u", "v"])
        return bool(at_a_glance(shape_of(table.eval("v = v + x - w"), model="normal"))["in_use"])

    assert sum(map(is_faulted, range(40))) <= 2
