import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mice_core as mc
from mice_core.advice import Advisor, compare, reopened
from mice_core.joint import Layout
from mice_core.simulation import SCENARIOS

N = 1500


def given_z(draw, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=N)
    return pd.DataFrame({"y": np.where(rng.random(N) < expit(z / 2 - 0.8), np.nan, draw(rng, z)), "z": z})


@pytest.mark.parametrize(
    ("draw", "model", "varies", "curved"),
    [
        (lambda rng, z: rng.normal(z), "normal", False, False),
        (lambda rng, z: rng.normal(np.abs(z) * 2), "normal", False, True),
        (lambda rng, z: rng.normal(z, np.exp(z / 2)), "normal", True, False),
        (lambda rng, z: z + rng.standard_t(3, N), "student", False, False),
        (lambda rng, z: rng.lognormal(z / 2, 0.6), "lognormal", False, False),
        (lambda rng, z: rng.gamma(1.2, np.exp(z / 2)), "gamma", False, False),
        (lambda rng, z: rng.lognormal(z / 2) * (rng.logistic(z) > 0), "two_part", False, False),
        (lambda rng, z: rng.poisson(np.exp(1 + z / 2)), "poisson", False, False),
        (lambda rng, z: rng.poisson(rng.gamma(1, np.exp(1 + z / 2))), "negative_binomial", False, False),
        (lambda rng, z: rng.poisson(np.exp(2 + z / 4)) * (rng.logistic(z) > 0), "two_part", False, False),
    ],
)
def test_family_spread_and_mean_are_separate_decisions(draw, model, varies, curved):
    variable = mc.suggest(given_z(draw)).variable("y")
    assert (variable.model, bool(variable.varying_spread), variable.predictors != ("z",)) == (model, varies, curved)


def test_support_is_assumed_cautiously():
    variable = mc.suggest(given_z(lambda rng, z: expit(rng.normal(z)))).variable("y")
    assert (variable.lower, variable.upper) == (0, None)
    assert "lower" in variable.assumed
    declared = mc.suggest(given_z(lambda rng, z: rng.normal(50 + z)), {"variables": {"y": {"lower": -np.inf}}})
    assert declared.variable("y").model == "normal"


def test_piles_on_both_bounds_become_point_masses():
    variable = mc.suggest(given_z(lambda rng, z: np.clip(rng.normal(50 + 30 * z, 20), 0, 100))).variable("y")
    assert (variable.point_masses, variable.upper) == ((0, 100), 100)


def test_what_the_plan_states_is_kept_and_assumptions_can_be_reopened():
    table = SCENARIOS["skewed_covariate"].draw(0)
    plan = mc.Plan.from_dict({"analysis": {"formula": "y ~ x"}, "variables": {"x": {"lower": 0, "predictors": []}}})
    suggested = mc.suggest(table, plan)
    assert suggested.variable("x").predictors == ()
    assert mc.suggest(table, suggested) == suggested
    assert reopened(suggested) == plan


@pytest.mark.parametrize(("scenario", "is_after"), [("follows_outcome", True), ("skewed_covariate", False)])
def test_an_auxiliary_is_placed_by_the_joint_score(scenario, is_after):
    for seed in range(3):
        plan = mc.suggest(SCENARIOS[scenario].draw(seed), SCENARIOS[scenario].default_plan())
        assert (plan.variable("z").role == "after_outcome") == is_after


def test_causes_and_useful_predictors_come_first_when_not_all_fit():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 60))).add_prefix("v")
    table["y"] = rng.normal(2 * table.v7)
    table["y"] = table.y.mask(rng.random(200) < expit(2 * table.v30))
    predictors = mc.suggest(table).variable("y").predictors
    assert {"v7", "v30"} <= set(predictors)
    assert len(predictors) <= table.y.count() / 5


def test_without_an_analysis_the_support_does_not_ruin_the_slope():
    """The log of an exponential X, imputed from Y = X + noise, flattens the slope with huge values."""
    slopes = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x = rng.exponential(size=1000)
        table = pd.DataFrame({"x": np.where(rng.random(1000) < 0.4, np.nan, x), "y": rng.normal(x)})
        result = mc.impute(table, m=5, iterations=1)
        slopes.append(result.pool("y ~ x").estimate["x"])
        assert 0 < result.imputed("x")[1].min() < result.imputed("x")[1].max() < 3 * x.max()
    assert np.mean(slopes) == pytest.approx(1, abs=0.06)


def test_the_comparison_gives_each_candidate_its_share_of_impossible_draws():
    from scipy import stats

    table = given_z(lambda rng, z: rng.exponential(size=N))
    rows = compare(Advisor(Layout.of(table, mc.suggest(table))), "y").table.set_index("label")
    assert rows.impossible["Normal"] == pytest.approx(stats.norm.cdf(-1), abs=0.04)
    assert rows.impossible["Gamma"] == 0
    assert rows.crps["Gamma"] == pytest.approx(0.5, abs=0.05)  # half the mean gap between two exponentials
    assert rows.verdict["Log-normal"].startswith("Clearly worse")
