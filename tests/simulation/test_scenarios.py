import math

import numpy as np
import pandas as pd
import pytest

from mice_core.simulation import SCENARIOS
from mice_core.simulation.estimators import as_columns

every_scenario = pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)


@every_scenario
def test_complete_data_recover_a_truth_well_away_from_zero(scenario):
    estimate, variance = scenario.estimate(scenario.complete(np.random.default_rng(1), 100_000))
    assert abs(estimate - scenario.truth) < 4 * math.sqrt(variance) < 0.1 * abs(scenario.truth)


def test_a_stored_truth_is_the_large_sample_value():
    scenario = SCENARIOS["skewed_tail"]
    assert scenario.truth == pytest.approx(scenario.large_sample_value(), rel=1e-5)


@every_scenario
def test_values_are_missing_at_random(scenario):
    complete, observed = scenario.simulate(0)
    for name, odds in scenario.missing.items():
        assert observed[name].isna().mean() > 0.1
        np.testing.assert_array_equal(odds(as_columns(observed)), odds(as_columns(complete)))


@every_scenario
def test_the_hidden_values_are_possible(scenario):
    complete, observed = scenario.simulate(0)
    assert scenario.impossible_cells(observed, complete) == 0


@every_scenario
def test_only_the_named_plan_chooses_models(scenario):
    default, named = scenario.default_plan(), scenario.named_plan()
    assert not any(each.model or each.predictors or each.role for each in default.variables.values())
    assert all(named.variable(name).model for name in scenario.missing)
    assert set(named.variables) <= set(scenario.draw(0, rows=10))
    assert named.analysis == default.analysis


def test_a_seed_fixes_the_study():
    scenario = SCENARIOS["skip_pattern"]
    pd.testing.assert_frame_equal(scenario.draw(3), scenario.draw(3))
    assert not scenario.draw(3).equals(scenario.draw(4))


@pytest.mark.parametrize(
    ("name", "column", "filed", "wrong"),
    [
        ("detection_limit", "x", 0.6 / math.sqrt(2), [0.6 / math.sqrt(2), 0.7, -1, np.nan]),
        ("top_code", "y", 80, [80, 79, -1, np.nan]),
    ],
)
def test_censored_cells_must_come_back_beyond_their_limit(name, column, filed, wrong):
    complete, observed = SCENARIOS[name].simulate(0)
    censored = observed[column] == filed
    assert censored.sum() > 100
    for value in wrong:
        completed = complete.assign(**{column: complete[column].mask(censored, value)})
        assert SCENARIOS[name].impossible_cells(observed, completed) == censored.sum()


def test_skipped_questions_are_blank_and_must_come_back_as_zero():
    scenario = SCENARIOS["skip_pattern"]
    complete, observed = scenario.simulate(0)
    assert observed.cigarettes[observed.smoker != 1].isna().all()
    assert scenario.impossible_cells(observed, complete.assign(cigarettes=5.0)) == (complete.smoker == 0).sum()


@pytest.mark.parametrize(
    ("name", "column", "value"),
    [("bounded_score", "y", 101), ("derived_outcome", "y", 0), ("clinic_visits", "y", 1.5), ("pay_gap", "grade", "?")],
)
def test_one_impossible_cell_is_counted_once(name, column, value):
    complete, observed = SCENARIOS[name].simulate(0)
    complete[column] = complete[column].where(complete.index > 0, value)
    assert SCENARIOS[name].impossible_cells(observed, complete) == 1
