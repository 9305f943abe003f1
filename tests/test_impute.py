"""`impute` as users call it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from joblib.externals.loky import get_reusable_executor

import mice_core as mc
from mice_core.examples import nhanes, nhanes_plan
from mice_core.simulation import SCENARIOS


@pytest.fixture(scope="module")
def study():
    scenario = SCENARIOS["zeros_covariate"]
    return scenario.draw(0, 400), scenario.named_plan()


def same(a, b):
    return a.iterations == b.iterations and all(
        x.equals(y) for x, y in zip(a.completed_tables(), b.completed_tables(), strict=True)
    )


def test_the_example_with_nothing_changed():
    table = nhanes()
    result = mc.impute(table, nhanes_plan(), m=2, iterations=10, workers=1)
    for completed in result.completed_tables():
        assert not completed.isna().any().any()
        assert completed.mask(table.isna()).astype(table.dtypes).equals(table)
        assert (completed[["alcohol_g", "blood_lead", "blood_mercury"]] >= 0).all().all()
        assert 0.65 < (completed.alcohol_g[table.alcohol_g.isna()] == 0).mean() < 0.9
        imputed = completed[table.bmi.isna()]
        assert imputed.bmi.to_numpy() == pytest.approx((imputed.weight_kg / (imputed.height_cm / 100) ** 2).to_numpy())
    assert list(result.pool().index) == ["Intercept", "age", "sex[T.Male]", "bmi", "I(bmi ** 2)"]


def test_the_seed_decides_everything(study):
    first = mc.impute(*study, m=3, seed=5)
    assert same(first, mc.impute(*study, m=3, seed=5))
    assert not same(first, mc.impute(*study, m=3, seed=6))
    assert not first.completed(0).equals(first.completed(1))


def test_any_workers_give_the_same_numbers(study):
    serial = mc.impute(*study, m=3, workers=1)
    with ThreadPoolExecutor(2) as threads:
        assert same(serial, mc.impute(*study, m=3, executor=threads))
    assert same(serial, mc.impute(*study, m=3, executor=get_reusable_executor(2)))


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_numbers(study):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        doomed = list(cluster.workers.values())[:1]

        def lose_a_worker(share, text):
            while doomed:
                doomed.pop().process.process._process.kill()

        result = mc.impute(*study, m=6, iterations=30, executor=client, progress=lose_a_worker)
    assert not doomed
    assert same(result, mc.impute(*study, m=6, iterations=30, workers=1))


@pytest.mark.parametrize("first", [10, 7])
def test_running_longer_is_the_same_as_asking_for_more(study, first):
    extended = mc.impute(*study, m=2, iterations=first).extended(m=3, iterations=25)
    assert same(extended, mc.impute(*study, m=3, iterations=25))


def test_a_settled_run_is_repeated_by_its_iterations(study):
    settled = mc.impute(*study, m=4)
    assert settled.settling.all_settled
    assert same(settled, mc.impute(study[0], settled.plan, m=4, iterations=settled.iterations))


def test_slow_chains_run_longer():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    table = pd.DataFrame({"x": x, "y": rng.normal(x, 2)})
    plan = {"analysis": {"formula": "y ~ x"}, "variables": {"x": {"model": "normal"}}}
    few, most = (mc.impute(table.assign(x=table.x.mask(table.index < n)), plan, m=8).iterations for n in (20, 370))
    assert few == 20 < most


def test_progress_can_cancel(study):
    class Cancelled(Exception):
        pass

    def cancel(share, text):
        if text.startswith("Iteration"):
            raise Cancelled

    with pytest.raises(Cancelled):
        mc.impute(*study, progress=cancel)


def test_traces_follow_the_imputed_values(study):
    result = mc.impute(*study, m=2, iterations=3)
    last = result.traces().query("iteration == 3 and chain == 2").set_index(["statistic", "name"]).value
    completed = result.completed(1)
    assert last["mean", "x"] == pytest.approx(completed.x[study[0].x.isna()].mean())
    slopes = np.linalg.lstsq(np.c_[np.ones(400), completed.x, completed.z], completed.y)[0]
    assert last["coefficient", "x"] == pytest.approx(slopes[1], rel=1e-2)


@pytest.mark.parametrize(
    ("plan", "options", "cause"),
    [
        ({"variables": {"x": {"model": "lognormal"}}}, {}, "needs values above 0"),
        ({"variables": {"x": {"model": "lognorml"}}}, {}, "Did you mean 'lognormal'"),
        ({"variables": {"x": {"kind": "continuous", "model": "logistic"}}}, {}, "cannot impute"),
        ({"variables": {"x": {"lower": 1}}}, {}, "outside its bounds"),
        ({"variables": {"xx": {"lower": 0}}}, {}, "not a column"),
        ({"analysis": {"formula": "y ~ x"}, "variables": {"x": {"model": "pmm"}}}, {}, "flexible model"),
        ({"analysis": {"formula": "y ~ x"}, "variables": {"x": {"role": "ignore"}}}, {}, "not imputed"),
        ({}, {"m": 0}, "m must be"),
        ({}, {"seed": -1}, "seed must be"),
    ],
)
def test_refusals_name_the_cause(study, plan, options, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.impute(study[0], plan, **options)
