import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mice_core as mc


def test_a_covariate_missing_by_the_outcome_is_modelled_on_all_rows():
    """Its observed values are then a distorted sample, and a model fitted to them alone misses the mean."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=8000)
    y = rng.normal(x)
    table = pd.DataFrame({"x": np.where(rng.random(8000) < expit(1.5 * y), np.nan, x), "y": y})
    plan = {"analysis": {"formula": "y ~ x"}, "variables": {"x": {"model": "normal"}}}
    assert mc.impute(table, plan, m=3, iterations=30).means("x").estimate.item() == pytest.approx(x.mean(), abs=0.05)


def test_an_outcome_on_its_bound_does_not_reward_a_huge_covariate():
    rng = np.random.default_rng(0)
    cost = rng.lognormal(5, 1.2, 300)
    table = pd.DataFrame({"cost": cost, "score": np.minimum(rng.normal(75 + cost / 200, 15), 100).round()})
    table.loc[rng.random(300) < 0.3, "cost"] = np.nan
    variables = {"cost": {"model": "lognormal"}, "score": {"model": "truncated", "lower": 0, "upper": 100}}
    result = mc.impute(table, {"analysis": {"formula": "score ~ cost"}, "variables": variables}, m=5, iterations=20)
    assert result.imputed("cost")[1].max() < 100 * cost.max()


def test_a_spread_that_follows_an_imputed_predictor_does_not_run_away():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=300)
        table = pd.DataFrame({"x": x, "z": rng.normal(x**2), "y": rng.normal(x)}).mask(rng.random((300, 3)) < 0.2)
        variables = {
            "x": {"model": "normal", "varying_spread": True},
            "z": {"model": "normal", "predictors": ["cr(x, df=3)"]},
        }
        plan = {"analysis": {"formula": "y ~ x"}, "variables": variables}
        assert np.abs(mc.impute(table, plan, m=3, iterations=20).imputed("x")[1]).max() < 15
