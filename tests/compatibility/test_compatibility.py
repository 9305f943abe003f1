from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mice_core as mc
from mice_core.charts import compatibility as charts
from mice_core.charts import joint, style
from mice_core.compatibility import APPROACHES, approach_plans, assess, compare_approaches, with_places
from mice_core.compatibility.record import LIKELIHOOD, OWN, PLAIN, PRODUCT
from mice_core.joint import Layout
from mice_core.simulation import SCENARIOS


def layout_of(table, plan):
    return Layout.of(table, mc.suggest(table, plan))


def assessed(table, formula, compatible=True, family=None, **variables):
    analysis = {"formula": formula, "compatible": compatible, "family": family}
    variables = {name: {"model": keys} if isinstance(keys, str) else keys for name, keys in variables.items()}
    return assess(layout_of(table, {"analysis": analysis, "variables": variables}))


def plain_normal(name, seed, rows=1000):
    scenario = SCENARIOS[name]
    return assessed(scenario.draw(seed, rows), scenario.analysis, False, **dict.fromkeys(scenario.missing, "normal"))


def named(name, rows=1000):
    return assess(layout_of(SCENARIOS[name].draw(1, rows), SCENARIOS[name].named_plan()))


def with_gaps(names, **columns):
    table, rng = pd.DataFrame(columns), np.random.default_rng(9)
    return table.assign(**{name: table[name].where(rng.random(len(table)) > 0.3) for name in names})


@pytest.fixture
def rng():
    return np.random.default_rng(4)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("name", "term"), [("quadratic", "I(x ** 2)"), ("interaction", "x:w")])
def test_plain_normal_imputation_conflicts_with_a_square_or_an_interaction(name, term, seed):
    assessment = plain_normal(name, seed)
    assert assessment.verdict.label == "in conflict"
    assert set(assessment.representation.query("status == 'lost'")["part"]) == {term}
    assert assessment.verdict.remedy.changes == {"analysis": {"compatible": True}}


@pytest.mark.parametrize("seed", range(6))
def test_plain_normal_imputation_suits_a_linear_analysis(seed):
    assessment = plain_normal("auxiliary_linear", seed)
    assert (assessment.verdict.label, assessment.implied.method) == ("compatible by derivation", "derived")


@pytest.mark.parametrize("compatible", [True, False])
def test_the_normal_auxiliary_implies_the_planned_regression(compatible):
    """With a sample whose moments are exactly the population's, Y | X ~ N(2 + 4X, 7) up to one pilot's noise."""
    noise = np.random.default_rng(0).normal(size=(6000, 3))
    a, b, c = (np.linalg.qr(noise - noise.mean(axis=0))[0] * 6000**0.5).T
    z = 0.5 * a + 0.75**0.5 * b
    table = pd.DataFrame({"y": 2 + 3 * a + 2 * z + 2 * c, "x": np.where(np.arange(6000) < 30, np.nan, a), "z": z})
    assessment = assessed(table, "y ~ x", compatible, x="normal", z={"role": "before_outcome"})
    implied = assessment.implied
    assert (assessment.verdict.label, implied.method) == ("compatible by derivation", "derived")
    assert [*implied.coefficients["implied"], implied.variance] == pytest.approx([2, 4, 7], abs=0.03)


def test_the_derivation_follows_the_models_and_not_the_completed_table(rng):
    """Models that make x and z independent imply the slope that y has given both: 3, where the data show 4."""
    x = rng.normal(size=5000)
    z = rng.normal(0.5 * x, 0.75**0.5)
    table = pd.DataFrame({"y": rng.normal(2 + 3 * x + 2 * z, 2), "x": x, "z": z})
    table.loc[:19, "x"] = table.loc[20:39, "z"] = np.nan
    alone = {"model": "normal", "predictors": []}
    implied = assessed(table, "y ~ x", x=alone, z=alone | {"role": "before_outcome"}).implied
    assert implied.method == "derived"
    assert list(implied.coefficients.loc["x"]) == pytest.approx([4, 3], abs=0.12)
    assert implied.variance == pytest.approx(8, abs=0.4)


@pytest.mark.parametrize(
    "name", ["quadratic", "interaction", "follows_outcome", "logistic_binary", "cox_quadratic", "zeros_covariate"]
)
def test_an_outcome_model_that_is_the_analysis_is_compatible_by_construction(name):
    assessment = named(name)
    assert assessment.verdict.label == "compatible by construction"
    coefficients = assessment.implied.coefficients
    assert list(coefficients["implied"]) == pytest.approx(list(coefficients["planned"]), abs=0.1)


def test_an_auxiliary_that_bends_the_implied_analysis_is_a_conflict(rng):
    x = rng.normal(size=3000)
    z = rng.normal(x**2, 1)
    table = with_gaps(["z"], y=rng.normal(x + z), x=x, z=z)
    table.loc[:29, "y"] = np.nan
    before = {"model": "normal", "predictors": ["x", "I(x**2)"], "role": "before_outcome"}
    assessment = assessed(table, "y ~ x", y="normal", z=before)
    assert assessment.verdict.label == "in conflict"
    assert assessment.implied.departures["term"][0] == "A further curve in x"
    # x² has variance 2, of the 4 that a straight line leaves.
    assert assessment.implied.largest == pytest.approx(0.5**0.5, abs=0.05)


def test_a_logistic_analysis_is_simulated_and_shrinks_as_it_should(rng):
    x, z = rng.normal(size=(2, 6000))
    table = with_gaps(["x"], y=(rng.random(6000) < expit(x + 2 * z)) * 1, x=x, z=z)
    implied = assessed(table, "y ~ x", family="logistic", x="normal", z={"role": "before_outcome"}).implied
    assert implied.method == "simulated"
    assert implied.coefficients.loc["x", "implied"] == pytest.approx((1 + 0.346 * 4) ** -0.5, abs=0.08)


def test_separate_conditionals_are_judged_on_their_own_scale(rng):
    x = rng.lognormal(size=2000)
    on_log, on_itself = (with_gaps(["x"], y=rng.normal(mean), x=x) for mean in (np.log(x), x))
    assert assessed(on_log, "y ~ log(x)", False, x="lognormal").verdict.label == "compatible by derivation"
    assert assessed(on_itself, "y ~ x", False, x="lognormal").verdict.label == "in conflict"


@pytest.mark.parametrize(("predictors", "lost"), [(["w"], "The outcome"), (["y"], "w")])
def test_a_variable_of_the_analysis_left_out_is_a_conflict(rng, predictors, lost):
    x, w = rng.normal(size=(2, 500))
    table = with_gaps(["x"], y=rng.normal(x + w), x=x, w=w)
    assessment = assessed(table, "y ~ x + w", False, x={"model": "normal", "predictors": predictors})
    assert assessment.verdict.label == "in conflict"
    assert assessment.representation_table.loc["x", lost] == "lost"


def test_what_cannot_be_shown_is_unknown(rng):
    x = rng.normal(size=800)
    table = with_gaps(["x"], y=rng.normal(x), x=x, g=rng.choice(["a", "b"], 800))
    assert assessed(table, "y ~ x", False, x="pmm").verdict.label == "unknown"
    assert assess(layout_of(table, {})).verdict.label == "unknown"
    assert assess(layout_of(table, {"analysis": {"formula": "y ~ x"}, "by": "g"})).verdict.label == "unknown"
    by_a_term = {"analysis": {"formula": "y ~ x + g"}, "by": "g", "variables": {"x": {"model": "normal"}}}
    assert assess(layout_of(table, by_a_term)).verdict.label == "compatible by construction"


def test_an_analysis_without_gaps_needs_nothing(rng):
    x, z = rng.normal(size=(2, 200))
    assessment = assessed(with_gaps(["z"], y=rng.normal(x), x=x, z=z), "y ~ x", z="normal")
    assert (assessment.verdict.label, assessment.implied) == ("compatible by construction", None)


@pytest.mark.parametrize(("predictors", "status"), [([], "conflict"), (["a"], "no clear conflict")])
def test_two_conditionals_conflict_if_only_one_relates_them(rng, predictors, status):
    a = rng.normal(size=2000)
    table = with_gaps(["a", "b"], a=a, b=rng.normal(a))
    variables = {"a": {"model": "normal", "predictors": ["b"]}, "b": {"model": "normal", "predictors": predictors}}
    assessment = assess(layout_of(table, {"variables": variables}))
    assert list(assessment.pairs["status"]) == [status]
    assert (assessment.verdict.label == "in conflict") == (status == "conflict")


def test_a_place_that_the_data_contradict_is_named():
    table = SCENARIOS["auxiliary_linear"].draw(1)
    assert "The place of z" in assessed(table, "y ~ x", x="normal", z={"role": "covariates_only"}).caveats[0]
    assert named("quadratic").caveats == []


def test_one_record_is_the_product_of_its_curves():
    table = SCENARIOS["auxiliary_linear"].draw(1, 9000)  # more than a pilot holds
    assessment = assessed(table, "y ~ x", x="normal", z={"role": "before_outcome"})
    row = assessment.records("x")[-1]
    record, (y, x, z) = assessment.record("x", row), table.iloc[row]
    assert np.isnan(x)
    assert (record.mean, record.sd) == pytest.approx(((9 * y - 10 * z - 18) / 43, 0.5283), abs=0.06)
    curves = record.curves.pivot(index="value", columns="curve", values="height")
    assert np.trapezoid(curves[PRODUCT], curves.index) == pytest.approx(1, abs=0.01)
    assert np.ptp(np.log(curves[PRODUCT] / curves[OWN] / curves[LIKELIHOOD])) < 1e-6
    assert np.abs(curves[PRODUCT] - curves[PLAIN]).max() < 0.05  # here a normal regression is right
    with pytest.raises(mc.InputError, match="no gap"):
        assessment.record("x", int(np.flatnonzero(table["x"].notna())[0]))


@pytest.mark.parametrize("name", ["zeros_covariate", "logistic_binary"])
def test_point_masses_are_bars_that_complete_the_density(name):
    assessment = named(name)
    record = assessment.record("x", assessment.records("x")[0])
    curve, masses = (table[table["curve"] == PRODUCT] for table in (record.curves, record.masses))
    assert masses["value"].iloc[0] == "0"
    assert masses["height"].sum() + np.trapezoid(curve["height"], curve["value"]) == pytest.approx(1, abs=0.015)


def test_three_approaches_on_a_quadratic():
    scenario = SCENARIOS["quadratic"]
    table = scenario.draw(2, 2000)
    layout = layout_of(table, scenario.named_plan())
    assert Layout.of(table, approach_plans(layout)[APPROACHES[0]]).auxiliaries == []
    estimates = compare_approaches(layout, partial(mc.impute, table, m=5, workers=1))
    square = estimates[estimates["term"] == "I(x ** 2)"]
    assert list((square["ci_low"] < 0.5) & (square["ci_high"] > 0.5)) == [True, True, False]
    assert b"Separate conditionals" in style.picture(charts.approaches(estimates, "x"), "svg")


def test_moving_an_auxiliary_keeps_the_others_and_refits_the_rest(rng):
    a, b, x = rng.normal(size=(3, 400))
    table = with_gaps(["x"], y=rng.normal(x + a + b), x=x, a=a, b=b)
    plan = mc.suggest(table, {"analysis": {"formula": "y ~ x"}})
    moved = assess(layout_of(table, with_places(plan, {"a": "after_outcome"})))
    assert moved.auxiliaries[["place", "is_suggested"]].to_numpy().tolist() == [
        ["after_outcome", False],
        ["before_outcome", True],
    ]
    used = set(zip(moved.dependencies["variable"], moved.dependencies["predictor"]))
    assert ("a", "y") in used and not {("y", "a"), ("x", "a")} & used


def test_the_picture_names_each_of_a_hundred_variables():
    places = [
        "outcome",
        *["covariate"] * 9,
        *["before_outcome"] * 40,
        *["covariates_only"] * 47,
        *["after_outcome"] * 3,
    ]
    names = [f"v.{i}" for i in range(100)]
    variables = pd.DataFrame({"variable": names, "place": places, "gaps": np.arange(100) % 3, "model": "Normal"})
    svg = style.picture(joint.joint_picture(variables), "svg").decode()
    assert all(f">{name}<" in svg for name in names)


def test_a_change_score_keeps_the_link_and_a_square_root_does_not(rng):
    assert named("derived_outcome").verdict.label == "compatible by derivation"
    x = rng.normal(size=1000)
    table = with_gaps(["x", "y"], y=rng.normal(9 + x) ** 2, x=x)
    assessment = assessed(table, "sqrt(y) ~ x", x="normal", y="normal")
    assert assessment.representation_table.loc["y", "Its link"] == "not shown"
    assert assessment.verdict.label == "unknown"


def test_an_outcome_model_that_nests_the_analysis_is_richer_and_not_in_conflict(rng):
    x, z = rng.normal(size=(2, 2000))
    table, bent = with_gaps(["x"], y=rng.normal(x + x**2 + z), x=x, z=z), {"model": "normal", "predictors": ["I(x**2)"]}
    for role, label in (("covariates_only", "construction"), ("before_outcome", "derivation")):
        verdict = assessed(table, "y ~ x", x="normal", y=bent, z={"role": role}).verdict
        assert verdict.label == f"compatible by {label}"
        assert "richer: it adds I(x ** 2)" in verdict.reason
