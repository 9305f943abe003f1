"""Censoring, derived variables, bounds from other columns, skip patterns and groups."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mice_core as mc

N = 1500


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def blanked(rng, table, **shares):
    return table.assign(**{name: table[name].mask(rng.random(len(table)) < share) for name, share in shares.items()})


def completed(table, variables, **plan):
    return mc.impute(table, {"variables": variables, **plan}, m=1, iterations=30).completed(0)


@pytest.mark.parametrize("as_text", [False, True])
def test_values_below_a_detection_limit_are_drawn_from_the_tail(rng, as_text):
    z = rng.normal(size=N)
    x = pd.Series(rng.lognormal(0.5 * z, 0.8))
    recorded = x.astype(str).mask(x < 0.6, "<0.6") if as_text else x.mask(x < 0.6, 0.3)
    variable = {"model": "lognormal"} | ({} if as_text else {"detection_limit": 0.6})
    filled = completed(pd.DataFrame({"x": recorded, "z": z}), {"x": variable}).x
    assert filled[x >= 0.6].to_numpy() == pytest.approx(x[x >= 0.6].to_numpy())
    assert filled[x < 0.6].between(0, 0.6).all()
    assert stats.ks_2samp(filled[x < 0.6], x[x < 0.6]).pvalue > 0.01


def test_top_coded_values_are_drawn_above_the_code(rng):
    x = pd.Series(rng.normal(10, 2, N))
    filled = completed(pd.DataFrame({"x": x.clip(upper=11)}), {"x": {"top_code": 11}}).x
    assert (filled[x >= 11] > 11).all()
    assert filled.std() == pytest.approx(x.std(), rel=0.06)


def test_a_derived_variable_holds_and_determines_a_missing_source(rng):
    height = rng.normal(170, 9, N)
    full = pd.DataFrame({"height": height, "weight": rng.lognormal(np.log(0.0027 * height**2), 0.18)})
    full["bmi"] = full.weight / (full.height / 100) ** 2
    table = blanked(rng, full, height=0.2, weight=0.2, bmi=0.5)
    filled = completed(table, {"bmi": {"derived": "weight / (height / 100)**2"}})
    assert filled.bmi.to_numpy() == pytest.approx((filled.weight / (filled.height / 100) ** 2).to_numpy())
    determined = table.isna().sum(axis=1) == 1
    assert filled[determined].to_numpy() == pytest.approx(full[determined].to_numpy())


def test_parts_of_a_recorded_total_follow_their_conditional_distribution(rng):
    a = rng.normal(0, 1, 4000)
    full = pd.DataFrame({"a": a, "b": rng.normal(0.5 * a, 2)}).eval("total = a + b")
    table = full.mask(np.outer(full.index < 1500, [True, True, False]))
    filled = completed(table, {"total": {"derived": "a + b"}, "a": {"model": "normal"}, "b": {"model": "normal"}})[
        :1500
    ]
    assert (filled.a + filled.b).to_numpy() == pytest.approx(filled.total.to_numpy())
    # Cov(a, total) = 1.5 and Var(total) = 6.25.
    assert np.polyfit(filled.total, filled.a, 1)[0] == pytest.approx(0.24, abs=0.03)
    assert (filled.a - 0.24 * filled.total).std() == pytest.approx(0.8, abs=0.05)


def test_items_of_a_recorded_score_stay_on_their_scale(rng):
    trait = rng.normal(size=400)
    full = pd.DataFrame({name: np.digitize(rng.normal(trait), [-1, 0, 1]) + 1 for name in "abcd"}).eval(
        "total = a+b+c+d"
    )
    filled = completed(blanked(rng, full, a=0.3, b=0.3, c=0.3, d=0.3, total=0.3), {"total": {"derived": "a+b+c+d"}})
    assert filled[list("abcd")].isin([1, 2, 3, 4]).all().all()
    assert (filled[list("abcd")].sum(axis=1) == filled.total).all()


def test_a_wrong_formula_is_refused(rng):
    table = blanked(rng, pd.DataFrame(rng.normal(size=(100, 3)), columns=list("abc")), a=0.2)
    with pytest.raises(mc.InputError, match="does not follow"):
        completed(table, {"c": {"derived": "a + b"}})
    with pytest.raises(mc.InputError, match="defined by each other"):
        completed(table, {"c": {"derived": "a + b"}, "a": {"derived": "c - b"}})


def test_a_bound_from_another_column_holds_both_ways(rng):
    age = rng.uniform(20, 70, N)
    full = pd.DataFrame({"years": stats.truncnorm.rvs(-2, (age - 30) / 15, 30, 15, random_state=rng), "age": age})
    table = blanked(rng, full, years=0.4, age=0.15)
    filled = completed(table, {"years": {"lower": 0, "upper": "age", "model": "truncated"}})
    assert filled.years.between(0, filled.age).all()
    assert filled.years[table.years.isna()].mean() == pytest.approx(full.years[table.years.isna()].mean(), abs=1.5)


@pytest.mark.parametrize("otherwise", [None, 0])
def test_structural_gaps_are_not_imputed(rng, otherwise):
    z = rng.normal(size=N)
    smoker = rng.normal(z) > 0.5
    full = pd.DataFrame(
        {"z": z, "smoker": np.where(smoker, "Yes", "No"), "daily": np.where(smoker, rng.lognormal(2, 0.5, N), np.nan)}
    )
    table = blanked(rng, full, smoker=0.2, daily=0.3)
    filled = completed(table, {"daily": {"only_if": "smoker == 'Yes'", "otherwise": otherwise}})
    assert (filled.smoker[table.daily.notna()] == "Yes").all()
    assert (filled.daily[filled.smoker == "Yes"] > 0).all()
    assert set(filled.daily[filled.smoker == "No"].fillna(-1)) == {-1 if otherwise is None else 0}


@pytest.mark.parametrize("analysis", [None, {"formula": "y ~ x * arm"}])
def test_each_group_keeps_its_own_slope(rng, analysis):
    arm, x = rng.choice(["control", "treated"], N), rng.normal(size=N)
    table = blanked(
        rng, pd.DataFrame({"arm": arm, "x": x, "y": rng.normal(np.where(arm == "treated", x, -x))}), x=0.3, y=0.3
    )
    pooled = mc.impute(table, {"by": "arm", "analysis": analysis}, m=4).pool("y ~ x * arm")
    assert pooled.estimate["x:arm[T.treated]"] == pytest.approx(2, abs=0.15)
    assert not pooled.attrs["findings"]


def test_a_logarithm_in_the_analysis_keeps_draws_positive(rng):
    x = rng.lognormal(0, 0.8, N)
    table = blanked(rng, pd.DataFrame({"x": x, "y": rng.normal(np.log(x))}), x=0.3)
    analysis = {"formula": "y ~ log(x)", "compatible": False}
    assert completed(table, {"x": {"model": "normal"}}, analysis=analysis).x.min() > 0


@pytest.mark.parametrize(
    ("formula", "family", "term", "truth"),
    [
        ("log(size) ~ x", "linear", "x", 0.5),
        ("I(after - before) ~ x", "linear", "x", 1.0),
        ("I(after - before) ~ before + x", "linear", "x", 1.0),
        ("ill ~ x", "logistic", "x", 1.0),
        ("visits ~ x + offset(log(years))", "poisson", "x", 0.5),
        ("Surv(time, died) ~ x", "cox", "x", 0.7),
    ],
)
def test_an_incomplete_outcome_of_each_kind(rng, formula, family, term, truth):
    x, before, years = rng.normal(size=N), rng.normal(50, 5, N), rng.uniform(0.5, 3, N)
    event, censoring = rng.exponential(np.exp(-0.7 * x)), rng.exponential(2, N)
    full = pd.DataFrame({"x": x, "before": before, "years": years, "size": rng.lognormal(0.5 * x, 0.5)})
    full = full.assign(after=rng.normal(before + x), ill=np.where(rng.logistic(x) > 0, "Yes", "No"))
    full = full.assign(
        visits=rng.poisson(years * np.exp(0.5 * x)), time=np.minimum(event, censoring), died=(event < censoring) * 1
    )
    used = [name for name in full if name in formula]
    table = blanked(rng, full[used], **{name: 0.2 for name in used if name != "years"})
    row = mc.impute(table, {"analysis": {"formula": formula, "family": family}}, m=5, iterations=10).pool().loc[term]
    assert abs(row.estimate - truth) < 3 * row.std_error < 0.4 * truth


def against_full(full, table, plan):
    ours = mc.impute(table, plan, m=3, iterations=10).pool().loc["x"]
    return (ours.estimate - mc.impute(full, plan, m=1, iterations=1).complete_cases().estimate["x"]) / ours.std_error


@pytest.mark.parametrize("gaps", [{"died": 0.5}, {"time": 0.3}, {"time": 0.2, "died": 0.3}])
def test_a_covariate_is_informed_by_a_survival_outcome_that_is_partly_missing(rng, gaps):
    x = rng.normal(size=4000)
    event, censoring = rng.exponential(np.exp(-x)), rng.exponential(2, 4000)
    full = pd.DataFrame({"x": x, "time": np.minimum(event, censoring), "died": (event < censoring) * 1})
    plan = {"analysis": {"formula": "Surv(time, died) ~ x"}}
    assert abs(against_full(full, blanked(rng, full, x=0.4, **gaps), plan)) < 2.5


def test_an_outcome_bounded_by_a_column_weighs_by_its_truncated_likelihood(rng):
    x, cap = rng.normal(size=N), rng.uniform(-1, 1, N)
    full = pd.DataFrame({"x": x, "cap": cap, "y": stats.truncnorm.rvs(-np.inf, cap - x, x, random_state=rng)})
    variables = {"y": {"upper": "cap", "model": "truncated"}, "x": {"model": "normal"}}
    plan = {"analysis": {"formula": "y ~ x"}, "variables": variables}
    assert abs(against_full(full, blanked(rng, full, x=0.4), plan)) < 2.5
