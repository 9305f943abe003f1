from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mice_core as mc
from mice_core.joint import Shift
from mice_core.sampler import Chain, run_chains
from mice_core.sensitivity import default_deltas, shiftable
from mice_core.study import Study


def imputed(table, formula=None, m=8, iterations=10, **variables):
    plan = {"variables": variables} | ({"analysis": {"formula": formula}} if formula else {})
    return mc.impute(table, plan, m=m, iterations=iterations, workers=1)


def trial(n, delta, seed=0):
    """Those who left the treated arm differ by `delta` from those who stayed. Returns it whole, and as seen."""
    rng = np.random.default_rng(seed)
    arm, x = rng.integers(2, size=n), rng.normal(size=n)
    left = rng.random(n) < expit(-0.5 + x)
    whole = pd.DataFrame({"arm": arm, "x": x, "y": arm + x + rng.normal(size=n) + delta * left * arm})
    return whole, whole.assign(y=whole["y"].mask(left))


def slopes(table, outcome, *terms):
    return np.linalg.lstsq(table[list(terms)].assign(one=1.0), table[outcome])[0]


@pytest.fixture(scope="module")
def result():
    return imputed(trial(400, 0)[1], "y ~ arm + x", y={"model": "normal"})


def test_no_shift_is_the_main_result(result):
    curve = result.sensitivity("y", deltas=[1], workers=1)
    columns = ["estimate", "ci_low", "ci_high"]
    assert curve.table.loc[0.0, columns].tolist() == result.pool().loc["arm", columns].tolist()
    fresh = [Chain(result.seed, i) for i in range(result.m)]
    again = replace(result, chains=run_chains(result.joint, fresh, result.iterations, shift=Shift("y", 0.0)))
    assert again.digest == result.digest


def test_the_true_delta_recovers_an_outcome_that_differs_in_one_arm():
    whole, seen = trial(6_000, -1.5)
    run = imputed(seen, "y ~ arm + x", y={"model": "normal"})
    curve, truth = run.sensitivity("y", deltas=[-1.5], where="arm == 1", workers=1), slopes(whole, "y", "arm", "x")[0]
    assert curve.term == "arm"
    assert curve.table.loc[0.0, "ci_low"] > truth + 0.3
    assert curve.table.loc[-1.5, "estimate"] == pytest.approx(truth, abs=0.06)
    assert curve.table.loc[-1.5, "shift"] == pytest.approx(-1.5)
    assert curve.cells == (seen["y"].isna() & (seen["arm"] == 1)).sum()


def test_the_true_delta_recovers_a_covariate():
    rng, n = np.random.default_rng(1), 6_000
    z, x = rng.normal(size=(2, n))
    y = x + z + rng.normal(size=n)
    left = rng.random(n) < expit(-0.5 + 0.5 * z)
    whole = pd.DataFrame({"y": y, "z": z, "x": x + 1.5 * left})  # given y and z, the missing x are 1.5 higher
    run = imputed(whole.assign(x=whole["x"].mask(left)), "y ~ x + z", iterations=20, x={"model": "normal"})
    curve, truth = run.sensitivity("x", deltas=[1.5], workers=1), slopes(whole, "y", "x", "z")[0]
    assert curve.table.loc[0.0, "ci_low"] > truth + 0.2
    assert curve.table.loc[1.5, "estimate"] == pytest.approx(truth, abs=0.03)
    assert curve.following("mean of x").table.loc[1.5, "estimate"] == pytest.approx(whole["x"].mean(), abs=0.03)


def test_the_true_log_odds_recover_a_share():
    rng, n = np.random.default_rng(2), 8_000
    x = rng.normal(size=n)
    left = rng.random(n) < 0.4
    smokes = pd.Series(np.where(rng.random(n) < expit(x - 1 + 1.2 * left), "yes", "no"))
    run = imputed(pd.DataFrame({"x": x, "smokes": smokes.mask(left)}), smokes={"model": "logistic"})
    curve = run.sensitivity("smokes", deltas=[1.2], workers=1)
    assert (curve.term, curve.tipping_points) == ("share of smokes = yes", [])
    assert curve.table.loc[1.2, "estimate"] == pytest.approx((smokes == "yes").mean(), abs=0.012)
    assert curve.table.loc[1.2, "shift"] == pytest.approx(100 * (expit(x + 0.2) - expit(x - 1)).mean(), abs=2)


def test_the_interval_ends_at_zero_at_the_tipping_point(result):
    curve = result.sensitivity("y", deltas=[-3, -2, -1, 1], where="arm == 1", workers=1)
    (point,) = curve.tipping_points
    there = result.sensitivity("y", deltas=[point.delta], where="arm == 1", workers=1)
    assert there.table.loc[point.delta, "ci_low"] == pytest.approx(0, abs=0.05)
    assert point.shift == pytest.approx(point.delta, abs=0.2)
    assert "includes 0 once they are about" in curve.verdict
    noisy = replace(curve, estimates=curve.estimates.assign(mc_error=1.0))
    assert ("borderline" in noisy.verdict, "borderline" in curve.verdict) == (True, False)
    assert result.sensitivity("y", deltas=[0.1], workers=1).verdict.startswith("No tipping point")


@pytest.mark.parametrize("model", ["normal", "lognormal", "gamma", "boxcox", "flexible", "pmm"])
@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_default_deltas_move_values_by_about_a_standard_deviation_on_any_scale(model, unit):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"x": rng.normal(size=600), "v": unit * rng.lognormal(0, 0.3, 600)})
    run = imputed(table.assign(v=table["v"].mask(rng.random(600) < 0.3)), m=3, iterations=3, v={"model": model})
    if model == "pmm":  # donors differ only as far as the predictors do
        assert len(default_deltas(run, "v")) == 5
        return
    curve = run.sensitivity("v", workers=1)
    assert len(curve.deltas) == 5
    assert curve.table["shift"].is_monotonic_increasing
    assert 0.8 < curve.table["shift"].iloc[-1] / curve.sd < 2.2


def test_a_shift_keeps_the_support():
    rng = np.random.default_rng(4)
    table = pd.DataFrame({"x": rng.normal(size=300), "v": rng.exponential(size=300)})
    run = imputed(table.assign(v=table["v"].mask(rng.random(300) < 0.3)), v={"model": "truncated", "lower": 0})
    (chain,) = run_chains(run.joint, [Chain(1, 0)], 5, shift=Shift("v", -20.0))
    assert 0 <= chain.cells["v"].min() < chain.cells["v"].mean() < run.imputed("v")[1].mean() - 0.1


def test_what_cannot_be_shifted_is_refused_by_name():
    table = trial(200, 0)[1].assign(blood=["A", "B", "O", None] * 50)
    run = imputed(table, "y ~ arm", m=2, iterations=2, y={"model": "normal"}, blood={"model": "multinomial"})
    assert shiftable(run) == ["y"]
    for variable, keys, message in [
        ("blood", {}, "nominal"),
        ("x", {}, "no imputed values"),
        ("yy", {}, "Did you mean 'y'"),
        ("y", {"where": "y > 0"}, "the shift itself changes"),
        ("y", {"where": "x + 1"}, "does not pick rows"),
        ("y", {"where": "x > 99"}, "No gap"),
        ("y", {"term": "age"}, "no term 'age'"),
        (None, {}, "states no sensitivity"),
    ]:
        with pytest.raises(mc.InputError, match=message):
            run.sensitivity(variable, **keys)


def test_a_stored_curve_goes_out_of_date_with_its_run_or_question(result):
    plan = result.plan.updated({"sensitivity": {"variable": "y", "deltas": [1]}})
    study = replace(Study.of(result), plan=plan).with_sensitivity(workers=1)
    assert study.with_sensitivity() is study
    assert replace(study, plan=plan.updated({"sensitivity": {"term": "x"}})).current_sensitivity.term == "x"
    assert replace(study, plan=plan.updated({"sensitivity": {"deltas": [2]}})).current_sensitivity is None
    assert replace(study, result=result.extended(m=9, iterations=10, workers=1)).current_sensitivity is None
