import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mice_core as mc
from mice_core.cli import main
from mice_core.cli.arguments import app_parser
from mice_core.cli.launcher import server_flags
from mice_core.study import Study

QUICK = ["--analysis", "y ~ x", "-m", "3", "--iterations", "5", "--seed", "7"]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    x = rng.normal(size=120)
    table = pd.DataFrame({"x": np.where(rng.random(120) < 0.2, np.nan, x), "y": x + rng.normal(size=120)}).round(3)
    table.to_csv("data.csv", index=False)
    return table


def expected(data):
    return mc.impute(data, {"analysis": {"formula": "y ~ x"}}, m=3, iterations=5, seed=7).pool()


def assert_estimates(folder, data):
    written = pd.read_csv(f"{folder}/estimates.csv", index_col=0)
    assert written.index.name == "term"
    pd.testing.assert_frame_equal(written, expected(data), check_index_type=False, rtol=1e-12)


def test_run_writes_what_python_gives_and_its_outputs_repeat_it(data, tmp_path, capsys):
    assert main(["run", "data.csv", *QUICK, "--out", "out"]) == 0
    assert_estimates("out", data)
    assert pd.read_csv("out/completed.csv")[".imp"].value_counts().to_dict() == dict.fromkeys(range(4), 120)
    assert "<html" in (tmp_path / "out/report.html").read_text()
    assert "100%" in capsys.readouterr().err
    assert main(["run", "data.csv", "--plan", "out/plan.toml", *QUICK[2:], "--out", "by plan"]) == 0
    assert_estimates("by plan", data)
    assert main(["run", "out/study.mice", "--out", "by study"]) == 0
    assert_estimates("by study", data)


def test_run_does_the_plans_sensitivity_analysis(data):
    mc.Plan.from_dict({"sensitivity": {"variable": "x", "deltas": [0, 1], "term": "x"}}).save("plan.toml")
    assert main(["run", "data.csv", "--plan", "plan.toml", *QUICK, "--out", "out"]) == 0
    assert Study.load("out/study.mice").current_sensitivity.deltas == (0, 1)
    at_zero = pd.read_csv("out/sensitivity.csv", index_col="delta").loc[0, "estimate"]
    assert at_zero == pytest.approx(expected(data).loc["x", "estimate"])


def test_a_study_too_large_to_save_does_not_cost_the_estimates(data, tmp_path, monkeypatch, capsys):
    assert main(["run", "data.csv", *QUICK, "--out", "out"]) == 0
    monkeypatch.setattr("mice_core.tables.limits.MAX_BYTES", 3_000)
    assert main(["run", "data.csv", *QUICK, "--out", "out"]) == 0
    assert_estimates("out", data)
    assert "study.mice was not written" in capsys.readouterr().err
    assert not (tmp_path / "out/study.mice").exists()


def test_reading_options_apply(data):
    data.to_csv("data.txt", sep="\t", decimal=",", na_rep="lost", index=False)
    options = ["--delimiter", "tab", "--decimal", ",", "--missing", "lost"]
    assert main(["run", "data.txt", *options, *QUICK, "--out", "out"]) == 0
    assert_estimates("out", data)


def test_a_dask_cluster_gives_the_same_numbers(data):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert main(["run", "data.csv", *QUICK, "--scheduler", cluster.scheduler_address, "--out", "out"]) == 0
        assert cluster.scheduler.n_tasks >= 3
    assert_estimates("out", data)


def test_run_never_overwrites_its_input(data, tmp_path, capsys):
    source = (tmp_path / "data.csv").rename("completed.csv")
    before = source.read_bytes()
    assert main(["run", "completed.csv", "--out", "."]) == 2
    assert "overwrite" in capsys.readouterr().err
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.csv"], "absent.csv"),
        (["data.csv", "--analysis", "y ~ z"], "'z'"),
        (["data.csv", "--family", "logistic"], "needs an analysis"),
        (["data.csv", "--analysis", "y ~ x", "--family", "probit"], "family"),
        (["data.csv", "-m", "0"], "m must be"),
    ],
)
def test_bad_input_gets_a_message_and_an_exit_code(data, capsys, words, cause):
    assert main(["run", *words, "--out", "out"]) == 2
    assert cause in capsys.readouterr().err


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mice_core", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "DATA-OR-STUDY" in finished.stdout
    assert not {"numpy", "pandas", "streamlit", "pydantic"} & set(finished.stderr.split())


def test_only_a_host_flag_opens_the_server():
    assert server_flags(app_parser().parse_args([])) == ["--server.address=127.0.0.1"]
    flags = server_flags(app_parser().parse_args(["--host", "0.0.0.0", "--allow-host", "class.example"]))
    assert "--server.allowedHosts=class.example" in flags
    assert "--server.allowedHosts=*" not in flags


def test_streamlit_knows_every_option_that_the_app_sets():
    """It ignores an unknown one, and some of them keep the app from contacting other hosts."""
    from streamlit import config

    sections = tomllib.loads((Path(__file__).parents[1] / ".streamlit/config.toml").read_text())
    keys = pd.json_normalize(sections).columns
    assert "logger.hideWelcomeMessage" in keys and set(keys) <= config.get_config_options().keys()
