import math

import numpy as np
import pytest
from scipy import stats

from mice_core.simulation import SCENARIOS, Record, record, score, summarise

MEAN = SCENARIOS["zeros_mean"]


def test_rubins_rules_by_hand():
    # Means 1, 2 and 3, each with variance 4: between is 4/3, total 16/3 and df 2 * 4**2.
    tables = [{"y": np.array([mean - 2.0, mean + 2.0])} for mean in (1, 2, 3)]
    assert record(MEAN, tables[0], tables) == pytest.approx((2, stats.t.ppf(0.975, 32) * math.sqrt(16 / 3), 1 / 3))


def test_a_single_table_gets_a_normal_interval():
    table = {"y": np.array([0.0, 2.0])}
    assert record(MEAN, table, [table]) == pytest.approx((1, 1.959964, 0))


def test_summary_by_hand():
    summary = summarise(-10, [Record(-11, 2, 0), Record(-13, 1, 4)])
    assert summary == pytest.approx((2, 20, 10, 50, 50, 3, 1, 2, 2))


def test_the_first_study_has_figures_but_no_errors_yet():
    summary = summarise(10, [Record(11, 2, 0)])
    assert summary.bias_percent == 10
    assert math.isnan(summary.bias_mc_error)


def test_score_tells_complete_data_from_complete_cases():
    studies = [MEAN.simulate(seed) for seed in range(100)]
    right = score(MEAN, [(observed, [complete]) for complete, observed in studies])
    wrong = score(MEAN, [(observed, [observed.dropna()]) for _, observed in studies])
    assert abs(right.bias_percent) < 3 * right.bias_mc_error
    assert right.coverage_percent > 88
    assert wrong.bias_percent < -15
    assert wrong.coverage_percent < 10
