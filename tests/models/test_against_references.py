"""Each model's estimate beside statsmodels or SciPy. The weak priors account for the tolerances."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from mice_core.models import FAMILIES, MODELS, Design, Support

N = 4000
X = np.random.default_rng(0).normal(size=(2, N))
EXOG, INDEX = sm.add_constant(X.T), 0.6 * X[0] - 0.3 * X[1]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def fit(name, y, *support, varies=False, **more):
    return MODELS[name](Support(*support, **more), varies).fit(Design.of(*X), y.astype(float))


def test_normal_and_lognormal(rng):
    y = rng.normal(1 + INDEX, 0.5)
    reference = sm.OLS(y, EXOG).fit()
    assert fit("normal", y).coefficients[0] == pytest.approx(reference.params, abs=1e-4)
    assert fit("lognormal", np.exp(y)).coefficients[0] == pytest.approx(reference.params, abs=1e-4)
    assert fit("proportion", special.expit(y), 0, 1).coefficients[0] == pytest.approx(reference.params, abs=1e-4)
    assert fit("normal", y).at(Design.of(*X)).sd == pytest.approx(np.sqrt(reference.scale), rel=1e-4)


def test_normal_draws_give_the_t_predictive_distribution(rng):
    y = rng.normal(size=6)
    design, model = Design.of(rows=6), MODELS["normal"]()
    drawn = [model.fit(design, y, rng).at(Design.of(rows=1)).sample(rng, (1,))[0] for _ in range(20_000)]
    assert stats.kstest(drawn, stats.t(5, y.mean(), y.std(ddof=1) * np.sqrt(7 / 6)).cdf).pvalue > 0.01


@pytest.mark.parametrize("upper", [np.inf, 2.0])
def test_truncated_likelihood(rng, upper):
    y = stats.truncnorm.rvs(-0.5 - INDEX, upper - 0.5 - INDEX, 0.5 + INDEX, random_state=rng)

    def loss(theta):
        mean, sd = EXOG @ theta[:3], np.exp(theta[3])
        return -stats.truncnorm.logpdf(y, -mean / sd, (upper - mean) / sd, mean, sd).sum()

    reference = optimize.minimize(loss, [0.5, 0.6, -0.3, 0]).x
    assert fit("truncated", y, 0, upper).coefficients[0] == pytest.approx(reference[:3], abs=0.01)


def test_truncated_has_an_answer_for_data_more_spread_than_an_exponential(rng):
    y = rng.lognormal(0, 1.5, N)
    drawn = MODELS["truncated"](Support(lower=0)).fit(Design.of(*X), y, rng).at(Design.of(*X)).sample(rng, (N,))
    assert drawn.min() > 0
    assert drawn.mean() == pytest.approx(y.mean(), rel=0.15)


def test_varying_spread(rng):
    y = rng.normal(INDEX, np.exp(0.4 * X[0]))
    loss = lambda theta: -stats.norm.logpdf(y, EXOG @ theta[:3], np.exp(EXOG @ theta[3:])).sum()  # noqa: E731
    reference = optimize.minimize(loss, np.zeros(6)).x
    assert fit("normal", y, varies=True).coefficients.ravel() == pytest.approx(reference, abs=2e-3)


def test_boxcox_power(rng):
    y = special.inv_boxcox(rng.normal(4, 1, N), 0.4)
    distribution = MODELS["boxcox"]().fit(Design.of(rows=N), y).at(Design.of(rows=1))
    assert distribution.scale.power == pytest.approx(stats.boxcox(y)[1], abs=2e-3)


def test_boxcox_power_is_conditional_and_drawn(rng):
    y = special.inv_boxcox(rng.normal(4 + 0.3 * np.exp(X[0]), 0.5), 0.5)
    design = Design.of(np.exp(X[0]))
    powers = [MODELS["boxcox"]().fit(design, y, rng).at(design).scale.power for _ in range(30)]
    assert np.mean(powers) == pytest.approx(0.5, abs=0.06)
    assert np.std(powers) > 0.003


def test_flexible_recovers_a_shape_that_no_power_gives(rng):
    bend = lambda t: np.sinh(t) + t  # noqa: E731
    distribution = fit("flexible", bend(rng.normal(INDEX))).at(Design.of(np.array([1.0]), np.array([0.0])))
    z = np.array([[-1.5], [0], [1.5]])
    assert distribution.score(bend(0.6 + z)) == pytest.approx(z, abs=0.1)


def test_flexible_errors_keep_the_least_squares_mean(rng):
    y = INDEX + rng.permutation(stats.gamma(2).ppf((np.arange(N) + 0.5) / N))
    fitted = fit("flexible_errors", y)
    distribution = fitted.at(Design.of(np.zeros(1), np.zeros(1)))
    assert fitted.coefficients[0] == pytest.approx(sm.OLS(y, EXOG).fit().params, abs=1e-3)
    u = (np.arange(5000)[:, None] + 0.5) / 5000
    assert distribution.quantile(u).mean() == pytest.approx(fitted.coefficients[0, 0], abs=5e-3)
    assert distribution.quantile(u[[500, 2500, 4500]]) == pytest.approx(
        stats.gamma(2).ppf(u[[500, 2500, 4500]]), abs=0.1
    )


def test_student(rng):
    y = INDEX + 2 * rng.standard_t(4, N)
    loss = lambda theta: -stats.t.logpdf(y, theta[4], EXOG @ theta[:3], theta[3]).sum()  # noqa: E731
    reference, fitted = optimize.minimize(loss, [0, 0.6, -0.3, 2, 4]).x, fit("student", y)
    distribution = fitted.at(Design.of(*X))
    assert [*fitted.coefficients[0], distribution.unit, distribution.df] == pytest.approx(reference, rel=0.01, abs=2e-3)


def test_gamma(rng):
    y = rng.gamma(3, np.exp(INDEX))
    reference = sm.GLM(y, EXOG, sm.families.Gamma(sm.families.links.Log())).fit()
    fitted = fit("gamma", y, 0)
    assert fitted.coefficients[0] == pytest.approx(reference.params, abs=1e-3)
    shape = stats.gamma.fit(y / reference.mu, floc=0)[0]
    assert fitted.at(Design.of(*X)).shape == pytest.approx(shape, rel=1e-2)


def test_logistic(rng):
    y = rng.random(N) < special.expit(INDEX)
    assert fit("logistic", y).coefficients[0] == pytest.approx(sm.Logit(y, EXOG).fit(disp=0).params, abs=1e-3)


def test_logistic_under_separation_keeps_to_the_pattern(rng):
    x = np.linspace(-2, 2, 60)
    drawn = MODELS["logistic"]().fit(Design.of(x), (x > 0) * 1.0, rng).at(Design.of(np.array([-2.0, 2.0])))
    assert drawn.probabilities[1] == pytest.approx([0, 1], abs=0.05)


def test_ordinal_and_multinomial(rng):
    y, outcomes = np.digitize(INDEX + rng.logistic(size=N), [-1, 0, 1.5]), (0.0, 1.0, 2.0, 3.0)
    ordered = OrderedModel(y, X.T, distr="logit").fit(method="newton", disp=0)
    ours = fit("ordinal", y, outcomes=outcomes).at(Design.of(*X))
    assert pytest.approx(ordered.predict(), abs=1e-3) == ours.probabilities.T
    nominal = sm.MNLogit(y, EXOG).fit(disp=0)
    assert fit("multinomial", y, outcomes=outcomes).coefficients == pytest.approx(nominal.params.T, abs=3e-3)


def test_counts(rng):
    y = rng.negative_binomial(2, 2 / (2 + np.exp(1 + INDEX)))
    assert fit("poisson", y).coefficients[0] == pytest.approx(sm.Poisson(y, EXOG).fit(disp=0).params, abs=1e-3)
    reference, fitted = sm.NegativeBinomial(y, EXOG).fit(disp=0).params, fit("negative_binomial", y)
    assert fitted.coefficients[0] == pytest.approx(reference[:3], abs=1e-3)
    assert 1 / fitted.at(Design.of(*X)).size == pytest.approx(reference[3], rel=1e-2)


def test_cox_with_ties(rng):
    time, event = np.ceil(5 * rng.exponential(np.exp(-INDEX))), rng.random(N) < 0.7
    reference = sm.PHReg(time, X.T, event, ties="efron").fit().params
    fitted = FAMILIES["cox"]().fit(Design.of(*X), np.where(event, time, -time))
    assert fitted.coefficients[0, 1:] == pytest.approx(reference, abs=1e-3)
