from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from benchmarks import peers, published, validity
from mice_core.simulation import Summary


def _run(path, studies, code="new", reuse=False, failing=()):
    """Run a stand-in imputer that hits the truth, and say which seeds it was asked for."""
    asked = []

    def study(name, seed):
        asked.append(seed)
        if seed in failing:
            raise ValueError("no fit")
        return {"seed": seed, "seconds": 1.0, "estimate": 0.5, "half_width": 0.1, "impossible": 0}

    log = validity.Log(path / "log.jsonl", code, reuse)
    with ThreadPoolExecutor(1) as executor:
        validity.run_missing({"quadratic": log}, studies, study, executor)
    return asked, validity.figures("quadratic", log, studies)


def test_a_run_resumes_even_after_a_torn_line(tmp_path):
    _run(tmp_path, 3)
    with (tmp_path / "log.jsonl").open("a") as file:
        file.write('\n{"seed": 3, "sec')
    asked, figures = _run(tmp_path, 5)
    assert (asked, figures["studies"], figures["passed"]) == ([3, 4], 5, True)
    assert _run(tmp_path, 5)[0] == []


def test_studies_by_earlier_code_count_only_on_request(tmp_path):
    _run(tmp_path, 2, code="old")
    asked, figures = _run(tmp_path, 3, reuse=True)
    assert (asked, figures["code"]) == ([2], "new old")
    asked, figures = _run(tmp_path, 3)
    assert (asked, figures["code"]) == ([0, 1], "new")


def test_an_error_fails_the_scenario_and_is_tried_again(tmp_path):
    _, figures = _run(tmp_path, 4, failing=[1])
    assert (figures["failed"], figures["passed"]) == (1, False)
    assert _run(tmp_path, 4)[0] == [1]


def test_the_fingerprint_follows_the_statistics_and_not_the_pages(tmp_path):
    def after_writing(folder):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.py").write_text("x = 1")
        return validity.fingerprint(tmp_path)

    assert after_writing("models") == after_writing("ui") != after_writing("sampler")


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        ({}, True),
        ({"bias_percent": -4.1}, False),
        ({"bias_percent": np.nan}, False),
        ({"coverage_percent": 91.5}, False),
        ({"impossible_per_table": 0.001}, False),
    ],
)
def test_targets(change, passes):
    on_the_edge = Summary(200, -4, 0.5, 92, 2, 1, 0, 0, 0)
    assert validity.meets_targets(on_the_edge._replace(**change)) is passes


def test_a_peers_cells_go_back_by_table_column_and_row():
    observed = pd.DataFrame({"a": [9, np.nan, np.nan], "b": [np.nan, 9, 9]})
    second = peers.filled(observed, np.arange(3 * peers.M))[1]
    assert (list(second["a"]), list(second["b"])) == ([9, 3, 4], [5, 9, 9])


def test_agreement_with_a_published_figure_allows_for_its_rounding():
    assert published.agrees("0.39", 0.394, 0)
    assert not published.agrees("0.390", 0.394, 0.001)
