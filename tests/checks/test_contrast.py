"""The aggregates behind the Check page agree with pandas, and its band with the truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mice_core as mc
from benchmarks import detection
from mice_core import checks
from mice_core.charts import style, vega
from mice_core.charts.contrast import contrast_chart
from mice_core.charts.trends import backing_chart
from mice_core.checks.rehearsal import AS_RUN, REIMPUTED
from mice_core.checks.runs import beside, estimates_of, plan_changes

N, M = 1500, 4
ODD = 'it\'s "a.b" [1] \\'


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(5)
    x, arm = rng.normal(size=N), rng.choice(["a", "b"], N)
    cost = rng.lognormal(x, 0.6) * (rng.random(N) < np.where(arm == "a", 0.8, 0.4))
    grade = np.array(["low", ODD, "high"])[np.digitize(x + rng.logistic(size=N), [-1, 1])]
    table = pd.DataFrame({"x": x, "arm": arm, "cost": cost, "grade": grade})
    return table.mask(rng.random((N, 4)) < np.outer(expit(1.5 * x - 1), [0, 0, 1, 0.3]))


def imputed(table, **cost):
    variables = {"cost": cost, "grade": {"model": "ordinal", "levels": ["low", ODD, "high"]}}
    return mc.impute(table, {"variables": variables}, m=M, iterations=10, workers=1)


@pytest.fixture(scope="module")
def right(table):
    return imputed(table, model="two_part", lower=0)


@pytest.fixture(scope="module")
def wrong(table):
    return imputed(table, model="normal")


def lane(frame, source, imputation=0):
    return frame[(frame.source == source) & (frame.imputation == imputation)]


def test_shares_and_ranges_are_those_of_the_completed_tables(table, right):
    shown = checks.distributions(checks.Contrast(right, "cost"), "arm")
    gaps = table.cost.isna()
    assert shown.groups.imputed.tolist() == gaps.groupby(table.arm).sum().tolist()
    for source, imputation, rows in (("Observed", 0, table[~gaps]), ("Imputed", 3, right.completed(2)[gaps])):
        zeros = (rows.cost == 0).groupby(rows.arm).mean()
        np.testing.assert_allclose(lane(shown.shares, source, imputation).value, zeros)
        positive = rows[rows.cost > 0].groupby("arm").cost.describe()[["min", "25%", "50%", "75%", "max"]]
        ranges = lane(shown.ranges, source, imputation)[["lowest", "q25", "median", "q75", "highest"]]
        np.testing.assert_allclose(ranges, positive)
    np.testing.assert_allclose(shown.curves.groupby(["group", "source", "imputation"]).value.mean(), 1, atol=0.01)


def test_an_imputed_predictor_groups_each_imputation_by_its_own_values(table, right):
    trend = checks.relation(checks.Contrast(right, "cost"), "grade")
    means = lane(trend.points[trend.points.statistic == "Mean"], "Imputed", 2).set_index("label").value
    expected = right.completed(1)[table.cost.isna()].groupby("grade").cost.mean()
    np.testing.assert_allclose(means, expected[means.index])


def test_a_difference_that_the_predictors_explain_is_no_alarm_but_a_wrong_model_is(right, wrong):
    fine, missed = (checks.distributions(checks.Contrast(run, "cost"), "arm").groups for run in (right, wrong))
    assert not fine.is_missed.any() and fine.verdict.str.startswith("Differ").all()
    assert missed.is_missed.all()


def test_a_sample_of_the_rows_raises_no_more_alarms_than_all_of_them(monkeypatch):
    monkeypatch.setattr(checks.contrast, "_MOST_REDRAWN", 120)

    def alarms(seed, **model):
        rng = np.random.default_rng([seed, 1])
        x, error = rng.normal(size=(2, 1000))
        y = np.where(rng.random(1000) < 0.3, np.nan, 2 * x + error)
        run = mc.impute(pd.DataFrame({"x": x, "y": y}), {"variables": {"y": {"model": "normal", **model}}}, 1, 1)
        return checks.distributions(checks.Contrast(run, "y"), "x").groups.is_missed.sum()

    assert sum(map(alarms, range(25))) == 0
    assert alarms(0, predictors=[]) >= 2


def test_the_band_of_a_share_is_as_wide_as_the_binomial_law_says(right):
    shown = checks.distributions(checks.Contrast(right, "cost"), "arm")
    zeros, rows = lane(shown.shares, "Observed"), shown.groups.observed.to_numpy(float)
    assert ((zeros.low < zeros.value) & (zeros.value < zeros.high)).all()
    expected = 2 * 1.96 * np.sqrt(zeros.value * (1 - zeros.value) / rows)
    np.testing.assert_allclose(zeros.high - zeros.low, expected, rtol=0.35)


def test_strata_of_the_chance_of_being_missing_hold_ever_more_gaps(right):
    groups = checks.distributions(checks.Contrast(right, "cost"), checks.CHANCE).groups
    assert (groups.imputed / groups.observed).is_monotonic_increasing and len(groups) == 4


def test_safe_frames_hold_no_extreme_and_no_small_group(table):
    marked = table.assign(site=["tiny"] * 3 + ["north", "south", "west"] * (N // 3 - 1))
    marked.loc[marked.cost.idxmax(), "cost"] = 987.654
    contrast = checks.Contrast(imputed(marked, model="two_part", lower=0), "cost", safe=True)
    shown, trend = checks.distributions(contrast, "site"), checks.relation(contrast, "site")
    assert shown.groups.label.tolist() == ["north", "south", "west", "other levels"]
    assert not {3} & {*shown.shares.group, *shown.ranges.group, *shown.curves.group, *trend.points.x}
    north = marked[(marked.site == "north") & (marked.cost > 0)].cost
    assert lane(shown.ranges, "Observed").highest.iloc[0] == pytest.approx(north.nlargest(5).min())
    assert shown.ranges.highest.max() < 200 and "tiny" not in str(vega.as_json(contrast_chart(shown)))


def test_checks_report_their_progress_once(table):
    run, shares = imputed(table, model="two_part", lower=0), []
    for _ in range(2):
        run.check(progress=lambda share, text: shares.append(share))
    assert shares == [0, 0.5]


def test_the_chart_draws_odd_levels_as_text(right):
    drawn = style.picture(contrast_chart(checks.distributions(checks.Contrast(right, "grade"), "x")), "svg").decode()
    assert ODD in drawn.replace("&quot;", '"') and "Imputed" in drawn


@pytest.mark.parametrize("name", ["square", "fan", "flat_square"])
def test_a_findings_evidence_shows_the_observed_values_leaving_the_band(name):
    table, plan = detection.CASES[name].study(0)
    result = mc.impute(table, plan, m=2, iterations=10, workers=1)
    first = result.check()[0]
    assert next(iter(checks.worth_a_look(result, result.check()))) == first.variable == "v"
    trend = checks.backing(checks.Contrast(result, "v"), first)
    observed = lane(trend.points, "Observed")
    assert ((observed.value < observed.low) | (observed.value > observed.high)).mean() >= 0.3
    assert style.spec(backing_chart(trend))["layer"]


def test_a_rehearsal_tells_a_right_model_from_a_wrong_one(table, right, wrong):
    good, bad = checks.rehearse(right), checks.rehearse(wrong)
    assert good.variables.verdict.tolist() == ["Recovered", "Recovered"]
    assert bad.variables.loc["cost", "is_missed"]
    # Gaps grow with x, and so does cost: values hidden the same way are larger than the rest.
    hidden = good.values[(good.values.variable == "cost") & (good.values.imputation == 1)].true
    assert hidden.iloc[-5] > 1.2 * table.cost.quantile(0.775)
    shifts = good.estimates.pivot(index="term", columns="source", values="shift")
    assert (shifts[AS_RUN] == 0).all() and (shifts[REIMPUTED].abs() < 3).all()


def test_two_runs_differ_in_what_was_changed(right, wrong):
    changes = plan_changes(wrong, right).set_index(["of", "choice"])
    assert changes.loc[("cost", "model")].tolist() == ["normal", "two_part"] and len(changes) == 2
    moved = beside({"a": estimates_of(wrong), "b": estimates_of(right)}).set_index(["source", "term"])
    a, b = wrong.means("cost").iloc[0], right.means("cost").iloc[0]
    assert moved.loc[("b", "mean of cost"), "shift"] == pytest.approx((b.estimate - a.estimate) / a.std_error)


def test_refusals_name_their_cause(table, right):
    with pytest.raises(mc.InputError, match="'x' was not imputed"):
        checks.Contrast(right, "x")
    with pytest.raises(mc.InputError, match="Did you mean 'arm'"):
        checks.distributions(checks.Contrast(right, "cost"), "arms")
    with pytest.raises(mc.InputError, match="nothing to rehearse"):
        checks.rehearse(mc.impute(table.dropna(), m=2))
