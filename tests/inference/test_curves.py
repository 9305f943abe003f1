import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special, stats

import mice_core as mc
from mice_core.inference.curves import worth_drawing

TERMS = "age + sex * x + I(x**2)"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, age, sex = rng.normal(size=301), rng.normal(50, 9, 301), rng.choice(["f", "m"], 301, p=[0.6, 0.4])
    index = 0.4 * x - 0.2 * x**2 + 0.5 * x * (sex == "m")
    outcomes = {
        "linear": index + rng.normal(size=301),
        "logistic": rng.binomial(1, special.expit(index)),
        "poisson": rng.poisson(np.exp(index + 1)),
        "time": rng.exponential(np.exp(-index)),
        "event": rng.binomial(1, 0.8, 301),
    }
    return pd.DataFrame({"x": np.where(rng.random(301) < 0.3, np.nan, x), "age": age, "sex": sex, **outcomes})


def run(table, outcome, family, columns, terms=TERMS):
    plan = {"analysis": {"formula": f"{outcome} ~ {terms}", "family": family}, "variables": {"x": {"model": "normal"}}}
    return mc.impute(table[["x", "age", "sex", *columns]], plan, m=5, iterations=3)


def by_rubin(estimates, variances, df):
    m, between = len(estimates), np.var(estimates, axis=0, ddof=1)
    total = np.mean(variances, axis=0) + (1 + 1 / m) * between
    share = (1 + 1 / m) * between / total
    old, observed = (m - 1) / share**2, (df + 1) / (df + 3) * df * (1 - share)
    half = stats.t.ppf(0.975, old * observed / (old + observed)) * np.sqrt(total)
    return (np.mean(estimates, axis=0) + np.outer([0, -1, 1], half)).T


@pytest.mark.parametrize(
    "family, model",
    [("linear", sm.families.Gaussian()), ("logistic", sm.families.Binomial()), ("poisson", sm.families.Poisson())],
)
def test_the_band_is_statsmodels_predictions_under_rubins_rules(table, family, model):
    result = run(table, family, family, [family])
    curve = result.curve("x", by="sex")
    new = curve.table.assign(sex=curve.table["group"], age=table["age"].median())
    errors = {"cov_type": result.pool().attrs.get("errors", "nonrobust")}
    fits = [smf.glm(f"{family} ~ {TERMS}", filled, family=model).fit(**errors) for filled in result.completed_tables()]
    predicted = [fit.get_prediction(new, which="linear") for fit in fits]
    expected = by_rubin([p.predicted for p in predicted], [p.se**2 for p in predicted], fits[0].df_resid)
    assert np.allclose(curve.table[["fitted", "ci_low", "ci_high"]], model.link.inverse(expected), rtol=1e-5)
    assert list(curve.held) == ["age"]


def test_a_cox_curve_is_a_contrast_with_the_typical_row(table):
    result = run(table, "Surv(time, event)", "cox", ["time", "event"], "x + I(x**2)")
    curve, middle = result.curve("x"), table["x"].quantile(0.5, interpolation="lower")
    contrast = np.column_stack([curve.table["x"] - middle, curve.table["x"] ** 2 - middle**2])
    fits = [sm.PHReg(t["time"], np.c_[t["x"], t["x"] ** 2], t["event"]).fit() for t in result.completed_tables()]
    variances = [np.diag(contrast @ fit.cov_params() @ contrast.T) for fit in fits]
    expected = by_rubin([contrast @ fit.params for fit in fits], variances, table["event"].sum() - 2)
    assert np.allclose(curve.table[["fitted", "ci_low", "ci_high"]], np.exp(expected), rtol=1e-5)


def test_a_derived_square_moves_with_its_source(table):
    result = mc.impute(table[["x", "linear"]].assign(sq=table["x"] ** 2), {"analysis": {"formula": "linear ~ x + sq"}})
    assert worth_drawing(result.layout, result.analysis()) == [("x", None)]
    curve = result.curve("x").table
    assert np.allclose(curve["fitted"], np.polyval(result.pool()["estimate"].to_numpy()[::-1], curve["x"]))


def test_curves_and_interactions_are_drawn_within_the_observed_values(table):
    result = run(table, "linear", "linear", ["linear"])
    assert worth_drawing(result.layout, result.analysis()) == [("x", "sex")]
    assert worth_drawing(result.layout, result.analysis("linear ~ age + sex + x")) == []
    assert (table["x"] > result.curve("x", by="age").table["x"].max()).sum() == 5
    assert result.curve("sex", by="x").table["x"].tolist() == ["f", "m"] * 3
    with pytest.raises(mc.InputError, match="no variable 'linear'"):
        result.curve("linear")


def test_a_skipped_variable_follows_its_gate():
    rng = np.random.default_rng(1)
    smokes = rng.binomial(1, 0.4, 300)
    table = pd.DataFrame({"smokes": smokes, "daily": smokes * rng.gamma(9, size=300)})
    table["y"] = table.daily / 5 + rng.normal(size=300)
    skipped = {"daily": {"only_if": "smokes == 1", "otherwise": 0}}
    plan = {"analysis": {"formula": "y ~ smokes + daily"}, "variables": skipped}
    result = mc.impute(table.assign(daily=table.daily.where(smokes == 1)), plan, m=2, iterations=1)
    assert result.curve("smokes").table.fitted.iloc[0] == pytest.approx(table.y[smokes == 0].mean())
    assert result.curve("daily").held == {"smokes": "1"}
