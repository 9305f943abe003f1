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
