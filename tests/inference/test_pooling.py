import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize

import mice_core as mc
from mice_core import inference
from mice_core.joint import Layout

N = 400


@pytest.fixture(scope="module")
def full():
    rng = np.random.default_rng(0)
    x, site = rng.normal(size=N), np.repeat(np.arange(40), 10)
    event, censoring = np.ceil(8 * rng.exponential(np.exp(-x / 2))), np.ceil(rng.exponential(12, N))
    table = pd.DataFrame({"x": x, "z": rng.normal(x), "g": rng.choice(list("abc"), N), "site": site})
    table = table.assign(y=rng.normal(x + x**2 + rng.normal(size=40)[site]), ill=(rng.logistic(x) > 0) * 1)
    table = table.assign(years=rng.uniform(1, 3, N), time=np.minimum(event, censoring), died=(event <= censoring) * 1)
    return table.assign(visits=rng.poisson(table.years * np.exp(x / 2)))


@pytest.fixture(scope="module")
def result(full):
    table = full[["x", "z", "g", "y", "ill"]].mask(np.random.default_rng(1).random((N, 5)) < [0.3, 0, 0.2, 0, 0])
    return mc.impute(table, {"analysis": {"formula": "y ~ x + I(x**2) + g"}}, m=6, iterations=10)


def six_fits():
    """The expected values in the tests that use these are from R: mice::pool.scalar and mitml::testConstraints."""
    estimates = [(0.50, -0.20), (0.62, -0.31), (0.41, -0.12), (0.55, -0.27), (0.47, -0.09), (0.58, -0.22)]
    covariance = np.array([[1, 0, 0], [0, 0.04, 0.01], [0, 0.01, 0.03]])
    scales = [1, 1.1, 0.9, 1.05, 0.95, 1]
    fits = [inference.Estimate(np.array([0, *q]), scale * covariance, 40, 43) for q, scale in zip(estimates, scales)]
    table = pd.DataFrame({"y": [1.5, 2.5, 3.1], "g": list("abc")})
    return Layout.of(table, mc.Plan.from_dict({"analysis": {"formula": "y ~ g"}})).analysis, fits


def test_rubins_rules_match_r():
    row = inference.pool(*six_fits()).loc["g[T.b]", ["estimate", "std_error", "df", "fmi"]]
    assert row.tolist() == pytest.approx([0.52166667, 0.21651661, 28.54217378, 0.20084989], rel=1e-6)


def test_d1_matches_r():
    assert inference.d1_test(*six_fits()).loc["g"].tolist() == pytest.approx(
        [4.1378181, 2, 23.191179, 0.029056077], rel=1e-6
    )


def test_imputations_needed():
    # expit(logit(0.3) + 1.96 sqrt(2/20)) = 0.4434, and 1 + (0.4434 / 0.05)² / 2 = 40.3.
    assert inference.imputations_needed(0.3, 20) == 41


def test_pooling_combines_statsmodels_fits(result):
    fits = [smf.ols("y ~ x + I(x**2) + g", table).fit() for table in result.completed_tables()]
    estimates, variances = pd.DataFrame(fit.params for fit in fits), pd.DataFrame(fit.bse**2 for fit in fits)
    pooled = result.pool()
    assert pooled.estimate.to_dict() == pytest.approx(estimates.mean().to_dict())
    assert (pooled.std_error**2).to_dict() == pytest.approx((variances.mean() + 7 / 6 * estimates.var()).to_dict())
    assert pooled.mc_error.to_dict() == pytest.approx(estimates.sem().to_dict())


def references(t):
    exog = sm.add_constant(t[["x", "z"]])
    yield {"formula": "ill ~ x + z", "family": "logistic"}, sm.Logit(t.ill, exog).fit(disp=0)
    poisson = sm.Poisson(t.visits, exog, exposure=t.years).fit(disp=0)
    yield {"formula": "visits ~ x + z + offset(log(years))", "family": "poisson"}, poisson
    yield {"formula": "Surv(time, died) ~ x + z"}, sm.PHReg(t.time, t[["x", "z"]], t.died, ties="efron").fit()


def test_each_family_matches_statsmodels(full):
    for analysis, reference in references(full):
        pooled = mc.impute(full, {"analysis": analysis}, m=2, iterations=1).pool()
        assert pooled.estimate.to_numpy() == pytest.approx(np.asarray(reference.params), rel=1e-5), analysis
        assert pooled.std_error.to_numpy() == pytest.approx(np.asarray(reference.bse), rel=1e-4), analysis
        if "ratio" in pooled:
            assert pooled.ratio_low.to_numpy() == pytest.approx(np.exp(pooled.ci_low.to_numpy()))


@pytest.mark.parametrize(
    ("analysis", "tolerance"),
    [
        ({"formula": "y ~ x + z", "cluster": "centre"}, 1e-6),
        ({"formula": "y ~ x + z", "weights": "years"}, 1e-6),
        ({"formula": "y ~ x + z", "weights": "years", "cluster": "centre"}, 1e-6),
        # For the others, one Newton step stands in for each fit.
        ({"formula": "ill ~ x + z", "family": "logistic", "cluster": "centre"}, 0.05),
        ({"formula": "visits ~ x + z", "family": "poisson", "weights": "years"}, 0.02),
    ],
)
def test_robust_errors_match_leaving_out_each_cluster_or_row(full, analysis, tolerance):
    table = full[:150].assign(centre=full.site.clip(lower=5))  # one is six times as large as the others
    family = {"logistic": sm.families.Binomial(), "poisson": sm.families.Poisson()}.get(analysis.get("family"))
    y, exog = table[analysis["formula"].split()[0]].to_numpy(), sm.add_constant(table[["x", "z"]].to_numpy())
    weights = table.years.to_numpy() ** ("weights" in analysis)
    units = table.centre.to_numpy() if "cluster" in analysis else np.arange(len(table))

    def fitted(rows):
        return sm.GLM(y[rows], exog[rows], family, var_weights=weights[rows]).fit().params

    steps = np.array([fitted(units != unit) for unit in np.unique(units)]) - fitted(units >= 0)
    pooled = mc.impute(table, {"analysis": analysis}, m=2, iterations=1).pool()
    assert pooled.estimate.to_numpy() == pytest.approx(fitted(units >= 0), rel=1e-5)
    expected = np.sqrt((len(steps) - 1) * np.mean(steps**2, axis=0))
    assert pooled.std_error.to_numpy() == pytest.approx(expected, rel=tolerance)


def test_a_term_that_one_cluster_determines_is_never_significant(full):
    table = full[:80].assign(site=full.site.astype(str))
    pooled = mc.impute(table, {"analysis": {"formula": "y ~ x + site", "cluster": "site"}}, m=2, iterations=1).pool()
    slopes = [smf.ols("y ~ x + site", table[table.site != site]).fit().params.x for site in table.site.unique()]
    assert pooled.std_error.x == pytest.approx(np.sqrt(7 * np.mean((slopes - pooled.estimate.x) ** 2)), rel=1e-5)
    assert (pooled.p_value.filter(like="site") > 0.2).all()
    assert (pooled.std_error / smf.ols("y ~ x + site", table).fit().bse).filter(like="site").min() > 0.95


def test_a_joint_test_from_few_clusters_keeps_its_level():
    rng, site = np.random.default_rng(3), np.repeat(np.arange(8), 40)
    table = pd.DataFrame({"site": site, "g": rng.choice(list("abcde"), 320), "y": rng.normal(size=320)})
    layout = Layout.of(table, mc.Plan.from_dict({"analysis": {"formula": "y ~ g", "cluster": "site"}}))

    def p_value(clusters):
        fit = inference.fit_analysis(layout.analysis, layout.values | {"y": rng.normal(size=320)}, clusters)
        return inference.d1_test(layout.analysis, [fit] * 5).p_value.g

    assert 0.02 < np.mean([p_value(site) < 0.05 for _ in range(400)]) < 0.08
    assert np.isnan(p_value(site // 2))


def test_weighted_cox_maximises_the_weighted_partial_likelihood_and_matches_the_jackknife(full):
    table = full.assign(time=full.time + np.random.default_rng(2).random(N), w=100 * full.years**3)
    x, w, died, times = (table[name].to_numpy() for name in ("x", "w", "died", "time"))
    is_at_risk = times >= times[:, None]

    def estimate(w):
        def score(b):
            return (w * died) @ (x - is_at_risk @ (w * x * np.exp(b * x)) / (is_at_risk @ (w * np.exp(b * x))))

        return optimize.newton(score, 0.5)

    plan = {"analysis": {"formula": "Surv(time, died) ~ x", "weights": "w"}}
    pooled = mc.impute(table, plan, m=2, iterations=1).pool().loc["x"]
    assert pooled.estimate == pytest.approx(estimate(w), rel=1e-6)
    left_out = [estimate(w * np.where(np.arange(N) == row, 1e-12, 1)) for row in range(N)]
    assert pooled.std_error == pytest.approx(np.sqrt((N - 1) * np.var(left_out)), rel=0.02)  # by one Newton step


def test_clustered_cox_errors_match_the_jackknife(full):
    def fit(table, **more):
        return mc.impute(table, {"analysis": {"formula": "Surv(time, died) ~ x", **more}}, m=2, iterations=1).pool()

    left_out = [fit(full[full.site != site][["x", "time", "died"]]).estimate["x"] for site in range(40)]
    assert fit(full, cluster="site").std_error["x"] == pytest.approx(np.sqrt(39 * np.var(left_out)), rel=0.05)


def test_means_and_proportions_by_group(result):
    tables = list(result.completed_tables())
    means = pd.DataFrame(table.groupby("g").x.mean() for table in tables)
    variances = pd.DataFrame(table.groupby("g").x.sem() ** 2 for table in tables)
    pooled = result.means("x", by="g")
    assert pooled.estimate.tolist() == pytest.approx(means.mean().tolist())
    assert (pooled.std_error**2).tolist() == pytest.approx((variances.mean() + 7 / 6 * means.var()).tolist())
    shares = pd.DataFrame(table.g.value_counts(normalize=True).sort_index() for table in tables)
    assert result.means("g").estimate.tolist() == pytest.approx(shares.mean().tolist())


def test_a_term_that_the_imputation_lacks_is_a_finding(result):
    assert not result.pool().attrs["findings"]
    assert not result.pool("y ~ x + z").attrs["findings"]
    with pytest.warns(UserWarning, match="x:z"):
        (finding,) = result.pool("y ~ x * z").attrs["findings"]
    assert (finding.variable, finding.severity) == ("x", "problem")
    assert finding.remedy.apply(result.plan).analysis.formula == "y ~ x * z"
