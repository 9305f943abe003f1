"""Seeded properties of random mixed tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import mice_core as mc

MAKERS = {
    "real": lambda rng, t: rng.normal(t) * 10 ** rng.uniform(-4, 4),
    "skewed": lambda rng, t: rng.lognormal(t, rng.uniform(0.3, 1.2)),
    "zeros": lambda rng, t: rng.lognormal(t / 2) * (rng.random(len(t)) < expit(t)),
    "score": lambda rng, t: np.clip(rng.normal(70 + 20 * t, 15), 0, 100).round(),
    "share": lambda rng, t: expit(rng.normal(t)),
    "count": lambda rng, t: rng.poisson(np.exp(1 + rng.normal(t / 2, 0.5))),
    "yes": lambda rng, t: rng.random(len(t)) < expit(t - rng.uniform(0, 2)),
    "scale": lambda rng, t: np.digitize(rng.normal(t), [-1, 0, 1, 2]) + 1,
    "label": lambda rng, t: np.array(list("abcd"))[np.digitize(rng.normal(t), [-1, 0, 2])],
}


def random_table(rng):
    n = int(rng.choice([12, 40, 150, 400]))
    common = rng.normal(size=n)
    kinds = rng.choice(list(MAKERS), rng.integers(2, 6))
    table = pd.DataFrame(
        {f"{kind}{i}": MAKERS[kind](rng, rng.uniform(-1.2, 1.2) * common) for i, kind in enumerate(kinds)}
    )
    table = table.assign(y=rng.normal(common))
    return table.mask(rng.random(table.shape) < rng.choice([0, 0.05, 0.3, 0.5], table.shape[1]))


def test_observed_cells_stay_and_gaps_are_filled_within_the_support():
    refused = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        table = random_table(rng)
        plan = {"variables": {name: {"lower": 0, "upper": 100} for name in table if name.startswith("score")}}
        if seed % 2:
            plan["analysis"] = {"formula": "y ~ " + " * ".join(table.columns[: rng.integers(1, 3)])}
        try:
            result = mc.impute(table, plan, m=1, iterations=10, seed=seed)
        except mc.InputError:
            refused += 1
            continue
        completed = result.completed(0)
        for name in result.layout.usable:
            observed, values = table[name].dropna(), completed[name]
            assert values[observed.index].tolist() == observed.tolist(), (seed, name)
            assert values.notna().all(), (seed, name)
            if result.layout.columns[name].levels:
                assert set(values) == set(observed), (seed, name)
            else:
                assert values.min() >= 0 or observed.min() < 0, (seed, name)
                assert values.max() <= (100 if name.startswith("score") else np.inf), (seed, name)
    assert refused <= 3


def in_units(model, unit, analysis):
    rng = np.random.default_rng(0)
    z = rng.normal(size=300)
    x = 20 * expit(rng.normal(z / 2 - 1, 0.5)) * (model != "two_part" or rng.random(300) < 0.6)
    table = pd.DataFrame({"x": x * unit, "z": z / unit, "y": rng.normal(x / 3 + z) * unit})
    table = table.assign(b=(rng.normal(z) > 0) * 1.0).mask(rng.random((300, 4)) < [0.3, 0, 0.1, 0.1])
    bounds = {"lower": 0} | ({} if model == "gamma" else {"upper": 20 * unit})
    variables = {
        "x": {"kind": "continuous", "model": model, **bounds},
        "y": {"model": "normal"},
        "b": {"model": "logistic"},
    }
    plan = {"variables": variables, "analysis": {"formula": "y ~ x + I(x**2) + z + b"} if analysis else None}
    completed = mc.impute(table, plan, m=1, iterations=5).completed(0)
    return (completed / [unit, 1 / unit, unit, 1])[table.x.isna()]


@pytest.mark.parametrize("analysis", [False, True])
@pytest.mark.parametrize(
    "model",
    ["normal", "truncated", "lognormal", "boxcox", "gamma", "proportion", "flexible", "flexible_errors", "two_part"],
)
def test_a_change_of_units_changes_nothing(model, analysis):
    reference = in_units(model, 1.0, analysis).to_numpy()
    for unit in (1e-6, 1e7):
        assert in_units(model, unit, analysis).to_numpy() == pytest.approx(reference, rel=1e-6, abs=1e-6)


def test_matching_is_the_same_in_distribution_in_any_units():
    assert stats.ks_2samp(in_units("pmm", 1.0, False).x, in_units("pmm", 1e7, False).x).pvalue > 0.05
