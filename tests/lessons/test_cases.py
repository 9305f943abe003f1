import numpy as np
import pytest

import mice_core as mc
from mice_core.lessons.cases import CASES, case_of
from mice_core.lessons.reveal import DRAFT, MENDED, YOURS, reveal
from mice_core.study import Study

every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)


@every_case
def test_the_truth_is_that_of_the_population(case):
    estimate, variance = case.scenario.estimate(case.scenario.complete(np.random.default_rng(99), 400_000))
    assert estimate == pytest.approx(case.scenario.truth, abs=4 * variance**0.5)


@every_case
def test_the_draft_misses_and_the_mended_plan_holds(case):
    found = reveal(case, None)
    assert found.holds_truth("With no gaps") and not found.holds_truth(DRAFT)
    if case.mended:
        assert found.holds_truth(MENDED) and found.records[MENDED].impossible == 0
    assert len(found.hidden()) >= case.tables[1][case.variable].isna().sum() > 100


def test_a_learner_is_scored_on_the_estimate_that_the_results_page_shows():
    case = CASES[3]
    result = mc.impute(case.study().table, case.mended_plan(), m=5, workers=1)
    assert reveal(case, result).records[YOURS].estimate == pytest.approx(result.pool().loc["treated", "estimate"])


def test_a_run_that_left_the_gaps_is_refused():
    case = CASES[2]
    plan = {"variables": {case.variable: {"role": "ignore"}}}
    with pytest.raises(mc.InputError):
        reveal(case, mc.impute(case.study().table, plan, m=2, workers=1))


def test_a_case_is_known_by_its_values(tmp_path):
    case = CASES[0]
    case.study().table.to_csv(tmp_path / "saved.csv", index=False)
    table = mc.read_table(tmp_path / "saved.csv")
    assert case_of(Study(table, "another name")) is case
    assert case_of(Study(table.assign(frailty=table["frailty"] + 1), case.name)) is None
