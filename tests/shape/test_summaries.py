import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from mice_core.evidence import equal_edges
from mice_core.joint import Layout
from mice_core.plan import Plan
from mice_core.shape import Bins, level_shares, marginal, residuals
from mice_core.shape.contradictions import contradictions
from mice_core.shape.residuals import Departure, Groups


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def layout_of(table, **variables):
    return Layout.of(table, Plan.from_dict({"variables": variables}))


def test_a_point_mass_has_a_bar_of_its_own_and_is_in_no_bin(rng):
    cost = np.append(np.zeros(300), rng.lognormal(size=700))
    bars = marginal(layout_of(pd.DataFrame({"cost": cost})), "cost")
    assert bars.query("part == 'mass'")[["left", "right", "share"]].values.tolist() == [[0, 0, 0.3]]
    assert bars["count"].sum() == 1000
    for bar in bars.query("part == 'bin'").itertuples():
        assert bar.count == np.sum((cost > 0) & (cost >= bar.left) & (cost < bar.right))


def test_an_outlier_is_counted_without_squeezing_the_bins(rng):
    values = np.append(rng.normal(size=999), 1e6)
    bars = Bins.of(values).count(values)
    assert bars["right"].max() < 5
    assert bars["count"].sum() == 1000
    assert bars["part"].iloc[-1] == "beyond"


def test_only_draws_beyond_a_bound_count_as_impossible(rng):
    bins, drawn = Bins(np.arange(-2.5, 3)), rng.normal(size=2000)
    assert bins.count_draws(drawn, (0, np.inf))["impossible"].sum() == pytest.approx(np.mean(drawn < 0))
    assert not bins.count_draws(np.abs(drawn), (0, np.inf))["impossible"].any()


def test_rounded_values_draw_no_comb():
    values = np.tile(np.arange(100, 200), 10) / 10
    assert Bins.of(values).count(values)["count"].iloc[:-1].nunique() == 1


@pytest.mark.parametrize("values", [[3.0], [1.0, 1.0, 2.0], 1e9 + np.arange(50.0), 1e-7 * np.sqrt(np.arange(50.0))])
def test_awkward_values_are_all_counted(values):
    values = np.array(values)
    bars = Bins.of(values).count(values)
    assert bars["count"].sum() == len(values)
    assert bars["label"].is_unique


def test_censored_cells_make_a_bar_at_their_limit(rng):
    values = rng.lognormal(size=500)
    table = pd.DataFrame({"x": np.where(values < 0.5, 0.25, values)})
    bar = marginal(layout_of(table, x={"detection_limit": 0.5}), "x").query("part == 'mass'")
    assert bar[["left", "label", "share"]].values.tolist() == [[0.5, "below 0.5", np.mean(values < 0.5)]]


def test_level_shares_keep_the_order_and_unseen_levels():
    shares = level_shares(np.array([2, 2, 0, np.nan, 2]), ("low", "mid", "high"))
    assert shares.values.tolist() == [["low", 1, 0.25], ["mid", 0, 0], ["high", 3, 0.75]]


def test_trend_agrees_with_pandas(rng):
    x, z = rng.normal(size=(2, 1000))
    trend = residuals.trend(z, Groups.of(x))
    expected = pd.Series(z).groupby(pd.qcut(x, 10), observed=True).agg(["mean", "std"])
    np.testing.assert_allclose(trend[["mean", "sd"]], expected)
    np.testing.assert_allclose(trend["mean_high"], 0.196, atol=1e-4)
    np.testing.assert_allclose(trend[["sd_low", "sd_high"]].iloc[0], stats.chi(99).interval(0.95) / np.sqrt(99))


def test_a_pile_in_a_predictor_is_a_group_of_its_own(rng):
    groups = Groups.of(np.concatenate([-rng.random(130), np.zeros(500), rng.random(370)]))
    assert groups.frame.query("label == '0'")["rows"].tolist() == [500]


@pytest.mark.parametrize(
    ("values", "edges"),
    [([3, 1, 2, 1], [2, 3]), (range(8), [2, 4, 6]), ([0] * 5 + [1, 2, 3, 4], [1, 3]), ([1, 2, 3, 4] + [5] * 8, [4, 5])],
)
def test_edges_split_evenly_and_never_split_a_value(values, edges):
    assert equal_edges(np.array(values, float), 4).tolist() == edges


def test_the_qq_band_is_that_of_order_statistics(rng):
    z = rng.normal(size=40)
    frame, simulated = residuals.quantiles(z), np.sort(rng.normal(size=(40_000, 40)))
    np.testing.assert_array_equal(frame["residual"], np.sort(z))
    np.testing.assert_allclose(frame["expected"], simulated.mean(axis=0), atol=0.02)
    np.testing.assert_allclose(frame[["low", "high"]].T, np.quantile(simulated, [0.025, 0.975], axis=0), atol=0.04)


def test_a_long_qq_plot_is_thinned_but_keeps_its_extremes(rng):
    z = rng.normal(size=5000)
    frame = residuals.quantiles(z)
    assert len(frame) <= 120
    assert frame["residual"].iloc[[0, -1]].tolist() == [z.min(), z.max()]


def test_shares_have_wilson_intervals():
    observed, drawn = np.repeat([0.0, 1, 0, 1], [3, 17, 0, 30]), np.array([np.zeros(50), np.ones(50)])
    frame = residuals.shares(observed, drawn, {"0": 0.0}, Groups.of(np.repeat([0, 1], [20, 30]), ("a", "b")))
    assert frame[["label", "observed", "predicted"]].values.tolist() == [["a", 0.15, 0.5], ["b", 0, 0.5]]
    np.testing.assert_allclose(
        frame[["low", "high"]].T, proportion_confint([3, 0], [20, 30], method="wilson"), atol=1e-12
    )


def test_moments_agree_with_scipy(rng):
    values = rng.gamma(2, size=300)
    assert residuals.moment(values, 3) == pytest.approx(stats.skew(values))
    assert residuals.moment(values, 4) - 3 == pytest.approx(stats.kurtosis(values))


def test_a_departure_measures_the_spread_of_the_true_means(rng):
    group = rng.integers(2, size=40_000)
    found = Departure.each(0.6 * group + rng.normal(size=len(group)), {"x": Groups.of(group)})["x"]
    assert found.size == pytest.approx(0.3, abs=0.015)


def contradicted(table, name, **keys):
    return contradictions(table, layout_of(table, **{name: {"kind": "continuous", **keys}}), name)


def test_values_beyond_a_bound_are_listed_by_row():
    table = pd.DataFrame({"x": [1.5, -2.5, np.nan, 40.5, 3.5], "age": [30.5, 31.2, 32, 33, 34]}, index=[7] * 5)
    below, above = contradicted(table, "x", lower=0, upper="age")
    assert (below.rows.to_dict(), below.values, below.is_fatal) == ({"x": {2: -2.5}}, (-2.5,), True)
    assert (above.rows.to_dict(), above.values, above.is_fatal) == ({"x": {4: 40.5}, "age": {4: 33}}, (), True)
    assert contradicted(table, "x", lower=-2.5, upper=40.5) == []


def test_measured_values_under_a_detection_limit_are_shown():
    table = pd.DataFrame({"x": [0.1, 0.1, 0.3, 0.5, 0.9, 1.4]})
    assert contradicted(table, "x", detection_limit=0.2) == []
    (found,) = contradicted(table, "x", detection_limit=0.4)
    assert (found.rows["x"].tolist(), found.is_fatal) == ([0.1, 0.1, 0.3], False)


def test_rows_that_break_a_skip_pattern_or_a_formula_are_shown(rng):
    table = pd.DataFrame({"smokes": ["no", "no", "no", "yes", "yes"], "x": [0, 4.5, np.nan, 2, 9.5]})
    (found,) = contradicted(table, "x", only_if="smokes == 'yes'", otherwise=0)
    assert found.rows.index.tolist() == [2]
    table = pd.DataFrame(rng.normal(size=(50, 2)), columns=["a", "b"]).eval("x = a + b").round(2)
    table.loc[9, "x"] += 1
    (found,) = contradicted(table, "x", derived="a + b")
    assert found.rows.index.tolist() == [10]
