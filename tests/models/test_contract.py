"""What every model must do, whatever it is. A model added to the table is tested here without further work."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from mice_core.models import MODELS, Design, Restricted, Support, TwoPart


def sample(kind, rng, n):
    x = rng.normal(size=n)
    if kind == "continuous":
        return x, 20 * expit(rng.normal(0.5 * x - 1, 0.6)), Support(0, 20)
    if kind == "count":
        y = rng.negative_binomial(3, 3 / (3 + np.exp(1 + 0.4 * x))).astype(float)
        return x, y, Support(0, np.inf, tuple(np.unique(y)), is_whole=True)
    cuts = [0] if kind == "binary" else [-1, 0, 1.5]
    y = np.digitize(x + rng.logistic(size=n), cuts).astype(float)
    return x, y, Support(0, len(cuts), tuple(np.unique(y)), is_whole=True)


def build(name, varies, masses, rng, n=400):
    x, y, support = sample(MODELS[name].kinds[0], rng, n)
    model = MODELS[name](support, varies)
    if model.refusal(y):
        model = MODELS[name](Support(lower=0), varies)
    if masses:
        y = np.where(rng.random(n) < expit(x - 1), rng.choice(masses, n), y)
        model = TwoPart.around(model, masses)
    return model, Design.of(x), y


PLAIN = [name for name, model in MODELS.items() if not model.is_composite]
CASES = [(name, False, ()) for name in PLAIN] + [(name, True, ()) for name in PLAIN if MODELS[name].has_spread]
CASES += [("lognormal", False, (0.0,)), ("truncated", True, (0.0, 20.0)), ("normal", False, (5.0,))]
CASES += [("negative_binomial", False, (0.0,))]
WITH_DENSITY = [case for case in CASES if MODELS[case[0]].has_density]
AT = Design.of(np.array([-1.0, 0.3, 1.5]))


def fit_of(case):
    rng = np.random.default_rng(0)
    model, design, y = build(*case, rng)
    return model, model.fit(design, y, rng), y


@pytest.mark.parametrize("case", WITH_DENSITY, ids=str)
def test_density_sums_to_one_and_to_the_cdf(case):
    model, fit, _ = fit_of(case)
    distribution, masses = fit.at(AT), np.array(case[2])
    if model.support.is_whole:
        points, width = np.arange(600.0), 1.0
    else:
        width = 1e-3
        points = np.arange(-40, 160, width) + width / 2
    probabilities = np.exp(distribution.log_density(points[:, None])) * width
    atoms = np.exp(distribution.log_density(masses[:, None])) * (not model.support.is_whole)
    assert probabilities.sum(axis=0) + atoms.sum(axis=0) == pytest.approx(1, abs=2e-3)
    up_to_two = probabilities[points <= 2].sum(axis=0) + atoms[masses <= 2].sum(axis=0)
    assert distribution.cdf(np.full(3, 2.0)) == pytest.approx(up_to_two, abs=2e-3)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_quantile_inverts_cdf(case):
    distribution = fit_of(case)[1].at(AT)
    z = np.linspace(-5.5, 5.5, 44)[:, None]
    y = distribution.value(z)
    assert (distribution.score_below(y) <= z + 1e-5).all()
    assert (distribution.score(y) >= z - 1e-5).all()


@pytest.mark.parametrize("case", CASES, ids=str)
def test_samples_follow_the_cdf(case):
    distribution, rng = fit_of(case)[1].at(AT), np.random.default_rng(1)
    residuals = distribution.residual(distribution.sample(rng, (3000, 3)), rng)
    assert stats.kstest(residuals.ravel(), "norm").pvalue > 1e-3


@pytest.mark.parametrize("case", WITH_DENSITY, ids=str)
def test_no_predictor_lifts_a_density_above_its_ceiling(case):
    _, fit, y = fit_of(case)
    rng = np.random.default_rng(2)
    indices = fit.coefficients[:, :1, None] + rng.normal(size=(len(fit.coefficients), 300, 1)) * 2 * np.ones(len(y))
    assert (fit.distribution(indices).log_density(y) <= fit.ceiling(y) + 1e-9).all()


@pytest.mark.parametrize("case", CASES, ids=str)
def test_parameter_draws_vary_as_estimates_do_between_samples(case):
    """Proper imputation: the posterior's spread matches the sampling spread, in the middle and in a tail."""

    def summary(model, design, y, rng):
        if not model.has_density:
            return AT.predict(model.fit(design, y, rng).coefficients)[0]
        cuts = np.array([[0.0], [2.0]] if model.support.is_whole else [[4.0], [9.0]])
        return model.fit(design, y, rng).at(AT).cdf(cuts[: 1 + (model.support.upper > 1)]).ravel()

    rng = np.random.default_rng(3)
    estimates = [summary(*build(*case, rng), None) for _ in range(120)]
    draws = [[summary(*built, rng) for _ in range(15)] for built in (build(*case, rng) for _ in range(10))]
    ratio = np.sqrt(np.var(draws, axis=1, ddof=1).mean(axis=0).sum() / np.var(estimates, axis=0, ddof=1).sum())
    assert 0.72 < ratio < 1.35


def test_restriction_survives_a_far_tail():
    fit = MODELS["normal"]().fit(Design.of(rows=1000), stats.norm.ppf((np.arange(1000) + 0.5) / 1000))
    base = fit.at(Design.of(rows=1))
    tail, u = Restricted(base, 30.0, np.inf), np.array([0.1, 0.5, 0.9])
    expected = stats.truncnorm((30 - base.mean[0]) / base.sd, np.inf, base.mean[0], base.sd).ppf(u)
    assert tail.quantile(u) == pytest.approx(expected, rel=1e-9)
    assert tail.cdf(expected) == pytest.approx(u, rel=1e-6)


def test_matching_shares_tied_donors_among_recipients():
    rng = np.random.default_rng(0)
    group = np.repeat([0.0, 1.0], 200)
    y = 10 * group + rng.normal(size=400)
    drawn = MODELS["pmm"]().fit(Design.of(group), y, rng).at(Design.of(np.ones(2000))).sample(rng, (2000,))
    assert np.isin(drawn, y[200:]).all()
    assert np.unique(drawn).size > 190


def test_few_events_do_not_become_common_in_some_draws():
    """The reference is a long random walk on the exact posterior."""
    rng = np.random.default_rng(0)
    design = Design.of(*rng.normal(size=(8, 120)))
    y = np.argsort(np.argsort(design.x[1] + 2 * rng.logistic(size=120))) >= 114

    def log_posterior(theta):
        index = np.einsum("cp,pn->cn", theta, design.x)
        prior = np.einsum("cp,pq,cq->c", theta, design.prior, theta) / 2.5**2 / 2
        return (y * index - np.logaddexp(0, index)).sum(axis=1) - prior

    walk = np.zeros((300, 9))
    for _ in range(800):
        proposed = walk + 0.3 * rng.normal(size=walk.shape)
        walk = np.where(
            (log_posterior(proposed) - log_posterior(walk) > -rng.exponential(size=300))[:, None], proposed, walk
        )
    drawn = np.array([MODELS["logistic"]().fit(design, y * 1.0, rng).coefficients[0] for _ in range(300)])
    ours, exact = (np.quantile((1 / (1 + np.exp(-t @ design.x))).mean(axis=1), [0.5, 0.95]) for t in (drawn, walk))
    assert ours == pytest.approx(exact, rel=0.2)
