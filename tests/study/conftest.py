import numpy as np
import pandas as pd
import pytest

import mice_core as mc


@pytest.fixture(scope="session")
def result():
    """A small run with a derived variable, a skipped question, categories and an incomplete outcome."""
    rng, n = np.random.default_rng(0), 150
    weight, height, smokes = rng.normal(75, 10, n).round(1), rng.normal(1.7, 0.08, n).round(2), rng.random(n) < 0.5
    table = pd.DataFrame(
        {
            "y": (weight / height**2 + 2 * smokes + rng.normal(0, 3, n)).round(1),
            "weight": weight,
            "height": height,
            "bmi": np.nan,
            "smokes": np.where(smokes, "yes", "no"),
            "packs": np.where(smokes, rng.lognormal(0, 0.5, n).round(2), np.nan),
            "grade": pd.Categorical(rng.choice(["low", "mid", "high"], n), ["low", "mid", "high"], ordered=True),
        }
    )
    for name in ("y", "weight", "smokes", "packs", "grade"):
        table[name] = table[name].mask(rng.random(n) < 0.15)
    variables = {
        "y": {"model": "normal"},
        "weight": {"model": "normal"},
        "bmi": {"derived": "weight / height**2"},
        "smokes": {"model": "logistic"},
        "packs": {"model": "lognormal", "lower": 0, "only_if": "smokes == 'yes'"},
        "grade": {"model": "ordinal"},
    }
    plan = {
        "analysis": {"formula": "y ~ bmi + smokes"},
        "variables": variables,
        "sensitivity": {"variable": "y", "deltas": [-3], "where": "smokes == 'yes'"},
    }
    return mc.impute(table, plan, m=3, iterations=10, workers=1)
