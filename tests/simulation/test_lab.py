import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from mice_core.simulation import SCENARIOS
from mice_core.simulation.lab import TOPICS, Experiment, faults
from mice_core.simulation.methods import METHODS
from mice_core.simulation.missingness import with_missingness

ZEROS = SCENARIOS["zeros_mean"]


@pytest.mark.parametrize(("mechanism", "follows"), [("MCAR", []), ("MAR", ["z"]), ("MNAR", ["y"])])
@pytest.mark.parametrize("share", [0.1, 0.7])
def test_gaps_have_the_share_and_the_cause_asked_for(mechanism, follows, share):
    complete, observed = with_missingness(ZEROS, share, mechanism).simulate(3, 20_000)
    pd.testing.assert_frame_equal(complete, ZEROS.simulate(3, 20_000)[0])
    is_gap = observed["y"].isna()
    assert is_gap.mean() == pytest.approx(share, abs=0.015)
    z_values = sm.Logit(is_gap * 1.0, sm.add_constant(complete)).fit(disp=0).tvalues.drop("const")
    assert list(z_values.index[z_values.abs() > 4]) == follows


def test_each_method_fills_gaps_in_its_own_way():
    table = ZEROS.draw(0, 300)
    is_gap = table["y"].isna()
    first = {name: method.complete(ZEROS, table, 1)[0] for name, method in METHODS.items()}
    assert len(first.pop("Complete cases")) == (~is_gap).sum()
    filled = {name: completed["y"][is_gap] for name, completed in first.items()}
    assert all(completed["y"][~is_gap].equals(table["y"][~is_gap]) for completed in first.values())
    assert np.allclose(filled["Mean imputation"], table["y"].mean())
    assert filled["Normal"].min() < 0
    assert filled["Clipped"].equals(filled["Normal"].clip(lower=0))
    assert filled["Matching"].isin(table["y"]).all()
    assert filled["Workbench"].min() == filled["Workbench, advised"].min() == 0


@pytest.mark.parametrize("topic", TOPICS)
def test_every_topic_gets_an_answer_from_every_opening_method(topic):
    (study,) = Experiment(topic, rows=200, studies=1).run()
    assert all(found and found.half_width > 0 for found in study.values())
    assert study["Workbench"].impossible == study["Complete cases"].impossible == 0


def test_the_opening_comparison_tells_the_methods_apart():
    experiment = Experiment(studies=40)
    studies = list(experiment.run())
    summaries = experiment.summaries(studies)
    assert faults(summaries["Workbench"]) == []
    assert faults(summaries["Mean imputation"]) == ["biased", "too sure"]
    assert "impossible values" in faults(summaries["Normal"])
    drawn = 100 * experiment.intervals(studies).groupby("method")["covers"].mean()
    assert drawn.to_dict() == pytest.approx({name: each.coverage_percent for name, each in summaries.items()})


def test_a_study_that_cannot_be_fitted_is_counted_not_raised():
    experiment = Experiment("Logistic analysis", 0.7, "MNAR", 100, ("Complete cases",), 50)
    assert 0 < experiment.summaries(list(experiment.run()))["Complete cases"].studies < 50


def test_survival_studies_succeed_when_the_earliest_event_has_a_gap():
    experiment = Experiment("Survival", methods=("Workbench",), studies=5)
    summary = experiment.summaries(list(experiment.run()))["Workbench"]
    assert summary.studies == 5 and summary.interval_width < 0.3
