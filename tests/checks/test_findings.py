"""Findings name the planted fault, and their remedies mend it."""

import numpy as np
import pandas as pd
import pytest

import mice_core as mc
from benchmarks import detection
from mice_core.advice.answers import applied
from mice_core.checks import FIT_KINDS
from mice_core.simulation import SCENARIOS

NORMAL = {"model": "normal"}


def table_of(v, n=400, seed=0, gaps=None, **others):
    """`v`, `gaps` and the others are functions of the generator and a standard normal `x`."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    table = pd.DataFrame({"x": x, "v": v(rng, x), **{name: make(rng, x) for name, make in others.items()}})
    return table.assign(v=table.v.mask(gaps(rng, x) if gaps else rng.random(n) < 0.3))


def linear(rng, x):
    return rng.normal(x)


def run(table, plan=None, m=3, iterations=10, **keys):
    return mc.impute(table, plan or {"variables": {"v": keys}}, m=m, iterations=iterations, workers=1)


def of_kind(result, *kinds):
    return [finding for finding in result.check() if finding.kind in kinds]


def mended(result, finding):
    assert finding.remedy.changes
    return run(result.table, finding.remedy.apply(result.plan))


@pytest.mark.parametrize("name", detection.PLANTED)
def test_a_planted_fault_is_named_alone_and_mended_by_its_remedy(name):
    assert detection.trial(name, seed=0) == {"caught": True, "alone": True, "mended": True}


@pytest.mark.parametrize("name", [name for name in detection.RIGHT if name.endswith("/strong")])
def test_a_right_model_is_left_alone_under_strong_dependence_of_the_gaps(name):
    assert detection.trial(name, seed=0) == {"alarm": False}


def test_a_slight_bend_is_no_finding_however_many_rows_show_it():
    table = table_of(lambda rng, x: rng.normal(x + 0.04 * x**2), n=40_000)
    seen = table.dropna()
    slopes, covariance = np.polyfit(seen.x, seen.v, 2, cov=True)
    assert slopes[0] > 5 * covariance[0, 0] ** 0.5
    assert not of_kind(run(table, **NORMAL), *FIT_KINDS)


def test_two_separate_faults_are_both_named():
    def v(rng, x):
        return rng.normal(x + 0.5 * x**2, np.exp(0.5 * x))

    assert {f.kind for f in of_kind(run(table_of(v, 1500), **NORMAL), *FIT_KINDS)} == {"curvature", "spread"}


def test_a_fault_in_few_rows_is_only_a_note():
    table = table_of(lambda rng, x: rng.normal(x**2), 1000, gaps=lambda rng, x: rng.random(1000) < 0.01)
    assert [(f.kind, f.severity) for f in of_kind(run(table, **NORMAL), *FIT_KINDS)] == [("curvature", "note")]


def test_a_fault_of_one_group_is_found_there():
    table = table_of(lambda rng, x: rng.normal(x + (np.arange(800) % 2) * x**2), 800).assign(arm=["a", "b"] * 400)
    (found,) = of_kind(run(table, {"by": "arm", "variables": {"v": NORMAL}}), *FIT_KINDS)
    assert (found.kind, found.predictor) == ("curvature", "x") and "arm = b" in found.message


def test_a_fault_of_the_outcomes_model_is_mended_there_and_told_of_the_covariate():
    table = table_of(linear, 1200)
    rng = np.random.default_rng(1)
    truth = table.v.fillna(table.x + rng.normal(size=1200))
    table["y"] = truth + rng.normal(0, np.exp(0.6 * table.x))
    result = run(table, {"analysis": {"formula": "y ~ v + x"}, "variables": {"v": NORMAL, "y": NORMAL}})
    (found,) = of_kind(result, *FIT_KINDS)
    assert (found.variable, found.kind, list(found.remedy.changes["variables"])) == ("v", "spread", ["y"])
    assert not of_kind(mended(result, found), *FIT_KINDS)


def test_imputing_a_covariates_logarithm_from_the_outcome_flattens_its_slope():
    rng = np.random.default_rng(2)
    v = rng.exponential(size=1000)
    table = pd.DataFrame({"v": np.where(rng.random(1000) < 0.4, np.nan, v), "y": rng.normal(v)})
    plan = {"analysis": {"formula": "y ~ v", "compatible": False}, "variables": {"v": {"model": "lognormal"}}}
    (found,) = of_kind(run(table, plan), "flattened_term")
    assert found.severity == "problem" and found.remedy.changes["analysis"] == {"compatible": True}


def test_draws_outside_stated_bounds_are_a_problem_that_the_remedy_ends():
    table = table_of(lambda rng, x: rng.normal(2.2 + 0.1 * x).clip(0.01), 150, gaps=lambda rng, x: x > 0)
    result = run(table, m=20, model="normal", lower=0)
    (found,) = of_kind(result, "impossible_values")
    assert found.severity == "problem" and result.imputed("v")[1].min() < 0
    assert mended(result, found).imputed("v")[1].min() >= 0


def test_negative_draws_of_a_skewed_variable_join_the_finding_on_its_shape():
    result = run(table_of(lambda rng, x: rng.lognormal(x / 2)), **NORMAL)
    (found,) = of_kind(result, *FIT_KINDS, "implausible_range")
    assert found.kind == "shape" and "negative" in found.message
    assert mended(result, found).imputed("v")[1].min() > 0


def test_draws_far_beyond_the_observed_values_and_predictors_are_told():
    table = table_of(lambda rng, x: rng.normal(x, 0.1), gaps=lambda rng, x: x > -0.5)
    extreme, apart = (of_kind(run(table, **NORMAL), kind)[0] for kind in ("extreme_values", "extrapolation"))
    assert extreme.severity == apart.severity == "caution"
    assert apart.predictor == "x" and f"{table.v.isna().sum()} gaps" in apart.message


def test_matching_that_must_extrapolate_gets_a_model_that_can():
    table = table_of(lambda rng, x: rng.normal(2 * x), gaps=lambda rng, x: x > 0.3)
    result = run(table, model="pmm")
    again = mended(result, of_kind(result, "extrapolation")[0])
    assert result.imputed("v")[1].max() <= table.v.max() < again.imputed("v")[1].max()


def test_a_level_with_no_observed_value_is_extrapolation():
    table = table_of(linear, gaps=lambda rng, x: np.arange(400) % 4 == 0).assign(site=list("abcd") * 100)
    (found,) = of_kind(run(table, **NORMAL), "extrapolation")
    assert found.predictor == "site" and "such as a" in found.message


def test_extreme_truncation():
    table = table_of(lambda rng, x: rng.gamma(0.9, size=len(x)), 1500)
    found = of_kind(run(table, model="truncated", lower=0), "extreme_truncation", "shape")
    assert any("cut away" in finding.message for finding in found)


def test_a_model_too_large_is_shortened_by_its_remedy():
    noise = {f"n{i}": lambda rng, x: rng.normal(size=len(x)) for i in range(20)}
    result = run(table_of(linear, 60, **noise), model="normal", predictors=["x", *noise])
    (found,) = of_kind(result, "model_too_large")
    again = mended(result, found)
    assert "x" in again.plan.variable("v").predictors and not of_kind(again, "model_too_large")


def test_predictors_that_suggest_dropped_are_a_repair():
    noise = {f"n{i}": lambda rng, x: rng.normal(size=len(x)) for i in range(40)}
    (found,) = of_kind(run(table_of(linear, 40, **noise), **NORMAL), "repair")
    assert found.variable == "v" and "leaves out" in found.message
    assert not of_kind(run(table_of(linear), **NORMAL), "repair")


def test_too_few_positive_cases():
    table = table_of(lambda rng, x: rng.lognormal(x) * (np.arange(400) % 40 == 0))
    (found,) = of_kind(run(table, model="two_part"), "few_positive_cases")
    assert f"only {(table.v > 0).sum()} observed values" in found.message


def test_unsettled_chains_are_a_problem_that_running_longer_mends():
    scenario = SCENARIOS["quadratic"]
    result = run(scenario.draw(0, 300), scenario.named_plan(), m=5, iterations=2)
    (found,) = of_kind(result, "unsettled_chains")
    assert found.severity == "problem"
    assert not of_kind(result.extended(workers=1, **found.remedy.settings), "unsettled_chains")


def test_one_imputation_is_a_problem_and_a_few_ask_for_more():
    (single,) = of_kind(run(table_of(linear), m=1, **NORMAL), "too_few_imputations")
    result = run(table_of(linear), m=2, **NORMAL)
    (few,) = of_kind(result, "too_few_imputations")
    assert single.severity == "problem" and few.remedy.settings["m"] == 20  # two cannot tell how many are needed
    assert result.imputations_needed() > 100 and not of_kind(result.extended(20), "too_few_imputations")


def test_every_gap_that_stays_has_a_finding():
    table = table_of(linear).assign(
        empty=np.nan,
        when=pd.date_range("2020", periods=400).where(np.arange(400) > 5),
        unused=np.r_[np.nan, np.cos(np.arange(399))],
        smokes=[0, 1] * 200,
    )
    table["daily"] = (10 + np.sin(np.arange(400))) * table.smokes.replace(0, np.nan)
    variables = {"v": NORMAL, "unused": {"role": "ignore"}, "daily": {"only_if": "smokes == 1"}}
    result = run(table, {"variables": variables})
    left = result.completed(0).isna().sum()
    told = {f.variable: f.message for f in of_kind(result, "set_aside", "structural_gaps")}
    assert set(left[left > 0].index) == set(told) == {"empty", "when", "unused", "daily"}
    assert all(str(left[name]) in message for name, message in told.items())


@pytest.mark.parametrize("name", ["detection_limit", "top_code", "skip_pattern", "derived_covariate", "cox_quadratic"])
def test_right_models_of_special_variables_have_no_fault(name):
    result = run(SCENARIOS[name].draw(0, 600), SCENARIOS[name].named_plan())
    assert not of_kind(result, *FIT_KINDS, "extreme_values", "impossible_values")
    assert bool(of_kind(result, "censored_cells")) == (name in ("detection_limit", "top_code"))


def test_repeated_identifiers_and_weights_are_problems():
    table = table_of(linear).assign(patient_id=np.arange(400) // 2, survey_weight=np.linspace(1, 9, 400))
    problems = {finding.kind for finding in run(table, **NORMAL).check() if finding.severity == "problem"}
    assert problems == {"repeated_identifier", "survey_weight"}


@pytest.mark.parametrize("apply", [lambda table, plan, remedy: remedy.apply(plan), applied], ids=["plain", "app"])
def test_confirming_a_top_code_drops_the_bound_that_was_assumed(apply):
    result = mc.impute(table_of(lambda rng, x: rng.lognormal(1 + x / 3, 0.4).clip(max=5)), m=2, iterations=10)
    (found,) = of_kind(result, "top_code")
    again = run(result.table, apply(result.table, result.plan, found.remedy))
    assert result.plan.variable("v").upper == 5 and again.plan.variable("v").point_masses is None
    assert (again.completed(0).v[result.table.v == 5] > 5).all()


def test_missing_at_random_is_noted_once_and_last_but_not_without_gaps():
    kinds = [finding.kind for finding in run(table_of(linear, 8), **NORMAL).check()]
    assert kinds.index("missing_at_random") == len(kinds) - 1
    assert run(table_of(linear).dropna()).check() == []


def test_a_variable_outside_the_analysis_that_has_not_settled_is_a_caution():
    rng = np.random.default_rng(0)
    x, a = rng.normal(size=(2, 400))
    table = pd.DataFrame({"x": x, "y": x + rng.normal(size=400), "a": a, "b": a + rng.normal(size=400) / 30})
    table.loc[:39, "y"] = table.loc[200:, ["a", "b"]] = np.nan  # two near copies, missing together, move slowly
    aside = {"model": "normal", "role": "covariates_only"}
    plan = {"analysis": {"formula": "y ~ x"}, "variables": {"y": {"model": "normal"}, "a": aside, "b": aside}}
    (found,) = of_kind(mc.impute(table, plan, m=5, workers=1), "unsettled_chains")
    assert (found.severity, found.variable) == ("caution", "a")
