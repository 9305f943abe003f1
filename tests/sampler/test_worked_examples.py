"""Three textbook joints, through the real sampler: first with their true parameters, then from data alone."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import integrate
from scipy.special import logit

import mice_core as mc
from mice_core.models.categorical import Bernoulli
from mice_core.models.distributions import Gaussian
from mice_core.sampler import Conditional
from mice_core.simulation import SCENARIOS

DRAWS = 200_000
LINEAR_RECORDS = [(10, 1), (2, 2)]
LOGISTIC_RECORDS = {(0, 0): 0.1724, (1, 0): 0.3846, (0, 1): 0.5556, (1, 1): 0.7895}
QUADRATIC_QUANTILES = {0.025: 0.304, 0.5: 1.019, 0.975: 1.599}


def with_records(table, records, copies):
    """The table, followed by `copies` of each (y, z) with x missing."""
    extra = pd.DataFrame(np.repeat(records, copies, axis=0), columns=["y", "z"], dtype=float)
    return pd.concat([table, extra], ignore_index=True)


def normal(variance):
    return lambda indices: Gaussian(indices[0], np.sqrt(variance))


def bernoulli(indices):
    return Bernoulli(indices[0], np.array([0.0, 1.0]))


def true_conditional(scenario, record, truth, copies=DRAWS):
    """What the sampler draws x from at `record`, with each factor's true coefficients and distribution put in."""
    table = with_records(SCENARIOS[scenario].draw(0, 300), [record], 1)
    space = mc.impute(table, SCENARIOS[scenario].named_plan(), m=1, iterations=1).workspace(0)
    (step,), fits = space.joint.steps, {}
    for factor in (step.own, *step.later):
        coefficients, distribution, ceiling = truth[factor.name]
        raw = np.array([coefficients[label] for label in ("1", *(term.text for term in factor.terms))], float)
        standardised = raw * space.standard.unit[factor.columns]
        standardised[0] = raw[0] + raw[1:] @ space.standard.centre[factor.columns[1:]]
        fits[factor] = replace(
            space.fit(factor),
            coefficients=standardised[None],
            distribution=distribution,
            ceiling=lambda y, ceiling=ceiling: ceiling,
        )
    return Conditional(space, step, np.full(copies, len(table) - 1), fits)


def peak(variance):
    return -np.log(2 * np.pi * variance) / 2


LINEAR = {
    "x": ({"1": 0, "z": 0.5}, normal(0.75), peak(0.75)),
    "y": ({"1": 2, "x": 3, "z": 2}, normal(4), peak(4)),
}
QUADRATIC = {
    "x": ({"1": 0, "z": 0.5}, normal(1), peak(1)),
    "y": ({"1": 1, "x": 2, "I(x ** 2)": 0.5}, normal(1), peak(1)),
}
LOGISTIC = {
    "x": ({"1": logit(0.2), "z": logit(0.6) - logit(0.2)}, bernoulli, 0.0),
    "y": ({"1": logit(0.1), "x": np.log(3)}, bernoulli, 0.0),
}


@pytest.mark.parametrize(("record", "mean"), list(zip(LINEAR_RECORDS, [1.442, -0.465])))
def test_normal_auxiliary_with_true_parameters(record, mean):
    drawn = true_conditional("auxiliary_linear", record, LINEAR).draw(np.random.default_rng(1))
    assert drawn.mean() == pytest.approx(mean, abs=0.004)
    assert drawn.std() == pytest.approx(0.5283, abs=0.004)


def test_quadratic_kernel():
    conditional, x = true_conditional("quadratic", (4, 0), QUADRATIC, copies=1), np.array([[0.0], [1.0], [2.0]])
    log_kernel = conditional.own().log_density(x) - peak(1) + conditional.weight(x)
    assert log_kernel[:, 0] == pytest.approx([-4.5, -0.625, -6.5])


def test_quadratic_with_true_parameters():
    drawn = true_conditional("quadratic", (4, 0), QUADRATIC).draw(np.random.default_rng(1))
    assert (drawn.mean(), drawn.std()) == pytest.approx((1.0016, 0.3308), abs=0.003)
    assert np.quantile(drawn, list(QUADRATIC_QUANTILES)) == pytest.approx([*QUADRATIC_QUANTILES.values()], abs=0.008)


def test_the_quadratic_reference_quantiles_follow_from_the_kernel():
    def mass(upper):
        return integrate.quad(lambda x: np.exp(-(x**2) / 2 - (3 - 2 * x - 0.5 * x**2) ** 2 / 2), -9, upper)[0]

    for share, quantile in QUADRATIC_QUANTILES.items():
        assert mass(quantile) / mass(6) == pytest.approx(share, abs=0.001)


@pytest.mark.parametrize(("record", "chance"), LOGISTIC_RECORDS.items())
def test_logistic_with_true_parameters(record, chance):
    conditional, x = true_conditional("logistic_binary", record, LOGISTIC), np.array([[0.0], [1.0]])
    first = np.array([0])
    masses = np.exp(conditional.own(first).log_density(x) + conditional.weight(x, first))[:, 0]
    assert masses[1] / masses.sum() == pytest.approx(chance, abs=5e-5)
    assert conditional.draw(np.random.default_rng(1)).mean() == pytest.approx(chance, abs=0.004)


@cache
def imputed_from_formula_alone(scenario, *records):
    """The result for 60,000 simulated rows, and each record's imputed values.

    The records' copies are few beside the rows that the models learn from, and so barely move them.
    """
    copies, m = 120 if scenario != "logistic_binary" else 60, 40
    table = with_records(SCENARIOS[scenario].simulate(3, 60_000)[0], records, copies)
    result = mc.impute(table, SCENARIOS[scenario].default_plan(), m=m, iterations=3, workers=1)
    values = result.imputed("x")[1].reshape(m, len(records), copies)
    return result, dict(zip(records, values.transpose(1, 0, 2).reshape(len(records), -1)))


def test_normal_auxiliary_from_the_formula_alone():
    _, drawn = imputed_from_formula_alone("auxiliary_linear", *LINEAR_RECORDS)
    for (y, z), values in drawn.items():
        assert (values.mean(), values.std()) == pytest.approx(((9 * y - 10 * z - 18) / 43, 0.5283), abs=0.03)


def test_the_analysis_mean_at_two_is_ten():
    result, _ = imputed_from_formula_alone("auxiliary_linear", *LINEAR_RECORDS)
    estimates = result.pool()["estimate"]
    assert list(estimates) == pytest.approx([2, 4], abs=0.03)
    assert estimates @ np.array([1, 2]) == pytest.approx(10, abs=0.09)


def test_quadratic_from_the_formula_alone():
    values = imputed_from_formula_alone("quadratic", (4, 0))[1][4, 0]
    assert (values.mean(), values.std()) == pytest.approx((1.0016, 0.3308), abs=0.03)
    assert np.quantile(values, list(QUADRATIC_QUANTILES)) == pytest.approx([*QUADRATIC_QUANTILES.values()], abs=0.03)


def test_logistic_from_the_formula_alone():
    _, drawn = imputed_from_formula_alone("logistic_binary", *LOGISTIC_RECORDS)
    assert {record: values.mean() for record, values in drawn.items()} == pytest.approx(LOGISTIC_RECORDS, abs=0.03)
