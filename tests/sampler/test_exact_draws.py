"""Draws of a covariate against numerical integration of f(x | z) f(y | x, z), for every model and family.

The reference takes only the fitted parameters and the covariate model's density. The outcome's likelihood, the product
and its integral are written here.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, log_expit, softmax

import mice_core as mc
from mice_core.models import MODELS
from mice_core.sampler import Conditional

ROWS = 600
DRAWS, FAR_DRAWS = 20_000, 1_200  # far in a tail every draw needs the grid, which is slow
KOLMOGOROV = 2.23  # right draws stay within this over √draws in all but 1 of 10,000 tests


def line(lower, upper):
    """Midpoints and widths."""
    edges = np.linspace(lower, upper, 40_001)
    return (edges[1:] + edges[:-1]) / 2, np.diff(edges)


def points(values):
    return np.array(values, float), np.ones(len(values))


def positive(rng, z):
    return rng.lognormal(0.2 * z, 0.4)


def real(rng, z):
    return 0.5 * z + rng.normal(size=len(z))


def levels(rng, z):
    return np.digitize(z + rng.logistic(size=len(z)), [-1, 0.5, 2])


REAL, POSITIVE, COUNTS = line(-40, 40), line(0, 60), points(range(400))
# The keys of the plan, how x arises, and where to integrate.
COVARIATES = {
    "normal": ({}, real, REAL),
    "normal, varying spread": ({"varying_spread": True}, real, REAL),
    "truncated": ({"lower": 0, "upper": 4}, lambda rng, z: np.abs(real(rng, z)) % 4, line(0, 4)),
    "lognormal": ({"lower": 0}, positive, POSITIVE),
    "proportion": ({"lower": 0, "upper": 3}, lambda rng, z: 3 * expit(real(rng, z)), line(0, 3)),
    "gamma": ({"lower": 0}, positive, POSITIVE),
    "boxcox": ({"lower": 0}, lambda rng, z: (1 + 0.2 * real(rng, z)) ** 2, POSITIVE),
    "flexible": ({"lower": 0}, lambda rng, z: rng.gamma(3, np.exp(0.2 * z) / 3), POSITIVE),
    "flexible_errors": ({}, lambda rng, z: 0.5 * z + rng.gumbel(0, 0.7, len(z)), REAL),
    "student": ({}, lambda rng, z: 0.5 * z + 0.8 * rng.standard_t(8, len(z)), REAL),
    "two_part": (
        {"lower": 0},
        lambda rng, z: positive(rng, z) * (rng.random(len(z)) < expit(z)),
        tuple(map(np.append, points([0]), POSITIVE)),
    ),
    "logistic": ({"kind": "binary"}, lambda rng, z: rng.random(len(z)) < expit(z), points([0, 1])),
    "ordinal": ({"kind": "ordinal"}, levels, points(range(4))),
    "multinomial": ({"kind": "ordinal"}, levels, points(range(4))),
    "poisson": ({"kind": "count"}, lambda rng, z: rng.poisson(np.exp(0.2 * z)), COUNTS),
    "negative_binomial": ({"kind": "count"}, lambda rng, z: rng.poisson(positive(rng, z)), COUNTS),
}
OUTCOMES = {"linear": "y", "logistic": "y", "poisson": "y", "cox": "Surv(y, event)"}


def study(covariate, family, rng):
    z = rng.normal(size=ROWS)
    x = COVARIATES[covariate][1](rng, z).astype(float)
    index, years = (
        0.9 * (x - x.mean()) / x.std() + 0.05 * x**2 * (family == "linear") + 0.6 * z,
        rng.uniform(1, 3, ROWS),
    )
    table = pd.DataFrame({"x": np.where(rng.random(ROWS) < 0.1, np.nan, x), "z": z})
    if family == "cox":
        time = np.ceil(10 * rng.exponential(np.exp(-index)))  # whole numbers, so with many ties
        end = rng.integers(3, 40, ROWS)
        return table.assign(y=np.minimum(time, end), event=(time <= end) * 1.0)
    if family == "poisson":
        return table.assign(y=rng.poisson(years * np.exp(index / 2)), years=years)
    return table.assign(y=rng.normal(index) if family == "linear" else (rng.random(ROWS) < expit(2 * index)) * 1.0)


def efron_hazard(time, event, risk, until, is_event):
    """The cumulative baseline hazard. An event counts half of the jump at its own time."""
    total = 0.0
    for moment in np.unique(time[event & (time <= until)]):
        tied = event & (time == moment)
        jump = sum(1 / (risk[time >= moment].sum() - k / tied.sum() * risk[tied].sum()) for k in range(tied.sum()))
        total += jump / 2 if is_event and moment == until else jump
    return total


def test_every_model_with_a_density_is_covered():
    assert {name for name, model in MODELS.items() if model.has_density} <= set(COVARIATES)


@pytest.mark.parametrize("family", OUTCOMES)
@pytest.mark.parametrize("covariate", COVARIATES)
def test_draws_agree_with_integration(covariate, family):
    rng = np.random.default_rng(7)
    table, (keys, _, (x, widths)) = study(covariate, family, rng), COVARIATES[covariate]
    is_curved = family == "linear" and covariate != "logistic"
    formula = f"{OUTCOMES[family]} ~ x + z" + " + I(x**2)" * is_curved + " + offset(log(years))" * (family == "poisson")
    plan = {
        "analysis": {"formula": formula, "family": family},
        "variables": {"x": {"model": covariate.split(",")[0], "predictors": ["z"], **keys}},
    }
    if family in ("linear", "poisson"):
        plan["variables"]["y"] = {"model": {"linear": "normal"}.get(family, family)}
    result = mc.impute(table, plan, m=1, iterations=4)
    space, completed = result.workspace(0), result.completed(0).astype(float)
    (step,) = space.joint.steps
    (outcome,) = step.later
    fits = {factor: space.fit(factor) for factor in (step.own, outcome)}
    slopes = fits[outcome].coefficients[0, 1:] / space.standard.unit[outcome.columns[1:]]
    intercept = fits[outcome].coefficients[0, 0] - slopes @ space.standard.centre[outcome.columns[1:]]

    def predictor(x, rest):
        columns = {"x": x, "z": rest["z"], "I(x ** 2)": x**2, "log(years)": np.log(rest.get("years", 1))}
        return intercept + sum(slope * columns[term.text] for slope, term in zip(slopes, outcome.terms))

    fitted = predictor(completed["x"], completed).to_numpy()
    sd = np.sqrt(np.sum((completed["y"] - fitted) ** 2) / (ROWS - 1 - len(slopes)))

    def log_likelihood(record):
        index, y = predictor(x, record), record["y"]
        if family == "cox":
            hazard = efron_hazard(table["y"], table["event"] == 1, np.exp(fitted), y, record["event"])
            return record["event"] * index - hazard * np.exp(np.minimum(index, 300))
        if family == "poisson":
            return y * index - np.exp(np.minimum(index, 300))
        return stats.norm.logpdf(y, index, sd) if family == "linear" else log_expit((2 * y - 1) * index)

    # An ordinary record, and one whose outcome is far from anything that its other values predict.
    ordinary, highest = step.rows[0], step.rows[table["z"].to_numpy()[step.rows].argmax()]
    far = {"linear": fitted[highest] + 12 * sd, "logistic": 0.0, "poisson": 150.0, "cox": 39.0}[family]
    for row, changes, count in ((ordinary, {}, DRAWS), (highest, {"y": far, "event": 0.0}, FAR_DRAWS)):
        record = table.iloc[row].to_dict() | changes
        y = result.layout.analysis.response(record)
        space.values[outcome.key] = np.where(np.arange(ROWS) == row, y, space.values[outcome.key])
        drawn = np.sort(Conditional(space, step, np.full(count, row), fits).draw(rng))

        own = fits[step.own].given(space.indices(step.own, fits[step.own], np.array([row])))
        log_own = own.log_density(x[:, None])[:, 0] + np.log(widths)
        assert np.exp(log_own).sum() == pytest.approx(1, abs=2e-3)
        expected = softmax(log_own + log_likelihood(record)).cumsum()
        upper_ends = np.where(widths == 1, x, x + widths / 2)
        assert np.isfinite(drawn).all()
        assert np.abs(np.searchsorted(drawn, upper_ends, "right") / count - expected).max() < KOLMOGOROV / count**0.5
