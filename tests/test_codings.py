"""Ordinary ways of coding a column, under the defaults: each gives the right number or a question."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import mice_core as mc
from mice_core.joint import Layout
from mice_core.noticing import notice

N = 1_500
QUICK = {"m": 4, "iterations": 8, "workers": 1}


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def planned(formula, variables=None, **keys):
    return {"analysis": {"formula": formula, **keys}, "variables": variables or {}}


def column(values, name="v", **keys):
    return Layout.of(pd.DataFrame({name: values}), mc.Plan().with_variable(name, **keys)).columns[name]


def test_weights_with_few_values_count_by_their_size(rng):
    w = rng.choice([2, 5, 10], N)
    x = rng.normal(size=N)
    table = pd.DataFrame({"w": w, "x": x, "y": rng.normal(x * w)})
    result = mc.impute(table, planned("y ~ x", weights="w"), **QUICK)
    assert result.pool().estimate["x"] == pytest.approx(np.polyfit(x, table.y, 1, w=w**0.5)[0])
    assert result.means("y").estimate.item() == pytest.approx(np.average(table.y, weights=w))


def test_a_weight_is_never_imputed(rng):
    table = pd.DataFrame({"w": [np.nan, *rng.uniform(1, 2, 49)], "y": rng.normal(size=50)})
    with pytest.raises(mc.InputError, match="never imputed"):
        mc.impute(table, planned("y ~ 1", weights="w"))


@pytest.mark.parametrize("variables", [{}, {"y": {"model": "normal"}}])
def test_a_slope_that_varies_with_the_weight_is_kept(rng, variables):
    w, x = np.exp(rng.uniform(0, 3, N)), rng.normal(size=N)
    y = rng.normal(x * w / 5)
    table = pd.DataFrame({"w": w, "x": x, "y": np.where(rng.random(N) < 0.5, np.nan, y)})
    result = mc.impute(table, planned("y ~ x", variables, weights="w"), **QUICK)
    assert result.pool().estimate["x"] == pytest.approx(np.polyfit(x, y, 1, w=w**0.5)[0], abs=0.1)


@pytest.mark.parametrize("asked", [["No", "Yes"], ["Never", "Former", "Yes"]])
def test_an_analysis_of_those_who_were_asked_keeps_their_own_slope(rng, asked):
    smoker, x = rng.choice(asked, N), rng.normal(size=N)
    smokes = smoker == "Yes"
    cigarettes = np.where(smokes, rng.gamma(4, 3, N), np.nan)
    y = rng.normal(np.where(smokes, 2 * x + cigarettes / 10, 0))
    table = pd.DataFrame({"smoker": smoker, "cigarettes": cigarettes, "y": y, "x": x})
    table["x"] = table.x.mask(rng.random(N) < 0.4)
    plan = planned("y ~ x + cigarettes", {"cigarettes": {"only_if": "smoker == 'Yes'"}, "x": {"model": "normal"}})
    assert mc.impute(table, plan, **QUICK).pool().estimate["x"] == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("levels", [("Yes", "No"), ("Yes", "no"), ("Case", "Control"), ("Dead", "Alive"), (1, -1)])
def test_the_event_is_the_level_that_does_not_say_no(rng, levels):
    x = rng.normal(size=N)
    ill = pd.Categorical(np.where(rng.random(N) < expit(x), *levels), levels)  # in the order of an SPSS file
    table = pd.DataFrame({"x": x, "ill": ill}).mask(rng.random((N, 2)) < 0.2)
    pooled = mc.impute(table, planned("ill ~ x", family="logistic"), **QUICK).pool()
    assert pooled.attrs["event"] == f"ill = {levels[0]}"
    assert pooled.estimate["x"] == pytest.approx(1, abs=0.25)


def test_one_and_two_do_not_say_which_is_the_event(rng):
    table = pd.DataFrame({"x": rng.normal(size=60), "ill": rng.choice([1, 2], 60)})
    with pytest.raises(mc.InputError, match="which value of 'ill' is the event"):
        mc.impute(table, planned("ill ~ x", family="logistic"))
    result = mc.impute(table, planned("ill ~ x", {"ill": {"levels": [2, 1]}}, family="logistic"), **QUICK)
    assert result.pool().attrs["event"] == "ill = 1"
    assert result.pool("ill ~ 1").attrs["family"] == "logistic"
    assert result.pool("x ~ ill").attrs["family"] == "linear"


def test_codes_that_the_analysis_takes_as_categories_are_imputed_as_such(rng):
    race = rng.integers(1, 5, N)
    x = rng.normal(np.array([0, 0, 2, -2, 0])[race])
    table = pd.DataFrame({"race": race, "x": np.where(rng.random(N) < 0.5, np.nan, x), "y": rng.normal(x)})
    plan = planned("y ~ x + C(race)", {"x": {"model": "normal"}})
    estimates = mc.impute(table, plan, **QUICK).pool().estimate
    assert estimates["x"] == pytest.approx(1, abs=0.1)
    assert estimates["C(race)[T.2]"] == pytest.approx(0, abs=0.3)
    assert not notice(table, mc.Plan.from_dict(plan))
    (asked,) = notice(table, mc.Plan.from_dict(planned("y ~ x + race")))
    assert asked.remedy.apply(mc.Plan()).variable("race").kind == "nominal"


def test_the_alphabet_is_no_order_for_a_scale():
    assert "which order" in column(["bronze", "silver", "gold"] * 9, kind="ordinal").question
    assert column(["high", "low", "medium"] * 9, kind="ordinal").levels == ("low", "medium", "high")
    for levels in (("2-5", "6-10", "11+"), ("stage I", "stage II", "stage III"), ("wave 2", "wave 9", "wave 10")):
        scale = column([*levels[::-1]] * 9, kind="ordinal")
        assert (scale.levels, scale.question) == (levels, None)


def test_years_and_group_codes_are_no_identifiers():
    assert column(range(1980, 2020), "year").set_aside is None
    assert column(range(1980, 2020), "n").set_aside == "an identifier"
    arm = column([1, 2, 3] * 20, "arm_id")
    assert (arm.kind, arm.set_aside) == ("nominal", None)


def test_a_column_that_took_no_part_is_not_pooled_as_if_it_had(rng):
    table = pd.DataFrame({"x": [np.nan, *rng.normal(size=59)], "y": rng.normal(size=60)})
    table = table.assign(left=table.x * 2, age=[-99, *rng.integers(20, 80, 59)])
    result = mc.impute(table, {"variables": {name: {"role": "ignore"} for name in ("left", "age")}}, **QUICK)
    with pytest.raises(mc.InputError, match="not imputed"):
        result.means("left")
    with pytest.raises(mc.InputError, match="code for missing"):
        result.pool("y ~ age")


def test_adopting_another_analysis_suggests_afresh(rng):
    x = rng.normal(size=300)
    table = pd.DataFrame({"x": x, "y": rng.normal(x), "z": rng.normal(x)}).mask(rng.random((300, 3)) < 0.2)
    result = mc.impute(table, planned("y ~ x"), **QUICK)
    with pytest.warns(UserWarning):
        finding = result.pool("z ~ I(x**3)").attrs["findings"][0]
    assert mc.suggest(table, finding.remedy.apply(result.plan)) == mc.suggest(
        table, planned("z ~ I(x**3)", family="linear")
    )


@pytest.mark.parametrize("function", ["log", "log10", "log1p"])
def test_a_logged_copy_follows_its_source(rng, function):
    x = rng.normal(size=N)
    crp = np.exp(rng.normal(x + 2)).round(3)
    table = pd.DataFrame({"x": x, "crp": np.where(rng.random(N) < expit(x - 1), np.nan, crp)})
    table["log_crp"] = getattr(np, function)(table.crp).round(4)
    result = mc.impute(table, planned("log_crp ~ x"), **QUICK)
    completed = result.completed(0)
    assert np.allclose(completed.log_crp, getattr(np, function)(completed.crp), atol=1e-4)
    assert result.pool().estimate["x"] == pytest.approx(np.polyfit(x, getattr(np, function)(crp), 1)[0], rel=0.06)


def test_a_top_coded_count_stays_whole(rng):
    table = pd.DataFrame({"x": rng.normal(size=300), "children": np.minimum(rng.poisson(3, 300), 5)})
    children = mc.impute(table, {"variables": {"children": {"top_code": 5}}}, **QUICK).completed(0).children
    assert children.dtype.kind == "i" and children.max() > 5


def kinds_found(table, plan):
    return {finding.kind for finding in mc.impute(table, plan, **QUICK).check()}


def test_overdispersed_counts_get_robust_errors(rng):
    x = rng.normal(size=400)
    plan, exog = planned("visits ~ x", family="poisson"), sm.add_constant(x)
    table = pd.DataFrame({"x": x, "visits": rng.binomial(15, np.exp(1 + x / 3) / 15)})  # they vary a little less
    expected = sm.Poisson(table.visits, exog).fit(disp=0).bse
    assert mc.impute(table, plan, **QUICK).pool().std_error.tolist() == pytest.approx(expected.tolist(), rel=1e-5)
    assert "overdispersion" not in kinds_found(table, plan)
    table["visits"] = y = rng.poisson(np.exp(1 + x / 3) * rng.gamma(1, size=400))
    left_out = [sm.Poisson(np.delete(y, row), np.delete(exog, row, 0)).fit(disp=0).params for row in range(400)]
    expected = np.sqrt(399 * np.var(left_out, axis=0))
    assert mc.impute(table, plan, **QUICK).pool().std_error.to_numpy() == pytest.approx(expected, rel=0.01)
    assert "overdispersion" in kinds_found(table, plan)
