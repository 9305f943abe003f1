import numpy as np
import pandas as pd
import pytest

from mice_core import Plan, impute
from mice_core.study import Settings, Study


@pytest.fixture(scope="session")
def trial():
    rng = np.random.default_rng(3)
    dose, arm = rng.normal(size=200), rng.choice(["active", "placebo"], 200)
    table = pd.DataFrame(
        {
            "id": np.arange(200) + 1,
            "arm": arm,
            "dose": dose,
            "score": 2 * dose + (arm == "active") + rng.normal(size=200),
            "pain": rng.choice(["mild", "none", "severe"], 200),
        }
    )
    table.loc[rng.random(200) < 0.2, "dose"] = np.nan
    return table


@pytest.fixture(scope="session")
def planned(trial):
    return Study(trial, "trial.csv", Plan.from_dict({"analysis": {"formula": "score ~ dose + arm"}}), Settings(m=3))


@pytest.fixture(scope="session")
def imputed(planned):
    return Study.of(impute(planned.table, planned.plan, m=3, iterations=20, workers=1), planned.name)
