"""The four worked model choices, through fitted models. The samples are built to have the stated parameters."""

import numpy as np
import pytest
from scipy import integrate, stats

from mice_core.models import MODELS, Design, Support, TwoPart

N = 200_000
GRID = (np.arange(N) + 0.5) / N
Z = np.random.default_rng(0).permutation(stats.norm.ppf(GRID))
ONE = Design.of(rows=1)


def fitted(model, y):
    return model.fit(Design.of(rows=len(y)), y).at(ONE)


def test_normal_draw():
    x = np.tile([-1.0, 1.0], N)
    fit = MODELS["normal"]().fit(Design.of(x), 12 + 1.5 * x + 3 * np.repeat(Z, 2))
    assert fit.at(Design.of(np.array([2.0]))).value(0.5) == pytest.approx(16.5, abs=1e-3)


def test_lognormal_draw_median_and_mean():
    distribution = fitted(MODELS["lognormal"](), np.exp(1.5 + 0.4 * Z))
    assert distribution.value(0.5) == pytest.approx(5.474, abs=1e-3)
    assert distribution.quantile(0.5) == pytest.approx(4.482, abs=1e-3)
    mean = integrate.quad(lambda y: y * np.exp(distribution.log_density(np.array([y]))[0]), 0, 100)[0]
    assert mean == pytest.approx(4.855, abs=1e-3)


def test_lognormal_exercise():
    assert fitted(MODELS["lognormal"](), np.exp(1.2 + 0.3 * Z)).value(1.0) == pytest.approx(4.482, abs=1e-3)


def test_truncated_draw():
    distribution = fitted(MODELS["truncated"](Support(0, 100)), stats.truncnorm.ppf(GRID, -2.5, 2.5, 50, 20))
    assert distribution.quantile(np.array([0.8])) == pytest.approx(66.568, abs=2e-3)


def test_truncation_puts_no_mass_on_a_bound():
    distribution = fitted(MODELS["truncated"](Support(10, 30)), stats.truncnorm.ppf(GRID, -0.5, 3.5, 12.5, 5))
    drawn = distribution.sample(np.random.default_rng(1), (20_000, 1))
    assert drawn.min() > 10
    assert stats.kstest(drawn[:, 0], stats.truncnorm(-0.5, 3.5, 12.5, 5).cdf).pvalue > 0.01


@pytest.mark.parametrize(("share", "positive", "zero"), [(0.40, 0.22, 0.72), (0.25, 0.10, 0.60)])
def test_two_part_draws(share, positive, zero):
    y = np.append(np.exp(1.5 + 0.4 * Z), np.zeros(round(N / share) - N))
    distribution = fitted(TwoPart.around(MODELS["lognormal"](Support(lower=0)), (0.0,)), y)
    # A small u selects the positive part, so u counts down from the top of the distribution.
    assert distribution.quantile(np.array([1 - positive])) > 0
    assert distribution.quantile(np.array([1 - zero])) == 0
    assert distribution.quantile(1 - share * stats.norm.sf([0.5])) == pytest.approx(5.474, abs=1e-3)
