import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from mice_core.simulation import SCENARIOS


def _ols(formula, **options):
    return lambda table: smf.ols(formula, table).fit(**options)


def _logit(formula):
    return lambda table: smf.logit(formula, table).fit(disp=False)


REFERENCES = {
    "quadratic": (_ols("y ~ x + I(x**2)"), "I(x ** 2)"),
    "interaction": (_ols("y ~ x * w"), "x:w"),
    "detection_limit": (_ols("y ~ np.log(x) + z"), "np.log(x)"),
    "pay_gap": (_ols("y ~ grade + sector * tenure"), "sector[T.finance]:tenure"),
    "nhanes_regression": (_ols("y ~ age + male + alcohol_g + bmi", cov_type="HC3"), "bmi"),
    "zeros_mean": (_ols("y ~ 1"), "Intercept"),
    "logistic_binary": (_logit("y ~ x"), "x"),
    "cardiac_marker": (_logit("y ~ marker + age"), "marker"),
    "injury_rates": (lambda t: smf.poisson("y ~ overtime + z", t, exposure=t.exposure).fit(disp=False), "overtime"),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_estimate_and_variance_match_statsmodels(name):
    table, _ = SCENARIOS[name].simulate(1)
    fit, term = REFERENCES[name]
    reference = fit(table)
    assert SCENARIOS[name].estimate(table) == pytest.approx(
        (reference.params[term], reference.bse[term] ** 2), rel=1e-6
    )


def test_cox_matches_statsmodels():
    table, _ = SCENARIOS["cox_quadratic"].simulate(1, rows=300)
    reference = sm.PHReg(table.time, np.column_stack([table.z, table.x, table.x**2]), table.event).fit()
    expected = (reference.params[-1], reference.bse[-1] ** 2)
    assert SCENARIOS["cox_quadratic"].estimate(table) == pytest.approx(expected, rel=1e-6)
