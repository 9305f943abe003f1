import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import mice_core as mc
from mice_core.checks import rehearse
from mice_core.compatibility import assess
from mice_core.models import Design, Fit
from mice_core.models.categorical import Bernoulli
from mice_core.sampler.effects import Effects
from mice_core.study import Study

SITES, SIZE = 60, 10


@pytest.fixture
def full():
    rng = np.random.default_rng(5)
    site = np.repeat(np.arange(SITES), SIZE)
    z, x = rng.normal(size=SITES)[site], rng.normal(size=len(site))
    return pd.DataFrame(
        {"site": site, "z": z, "x": x, "y": z + x + rng.normal(size=SITES)[site] + rng.normal(size=len(x))}
    )


def planned(formula="y ~ x + z", **variables):
    return {"analysis": {"formula": formula, "cluster": "site"}, "variables": variables}


def test_imputations_follow_a_mixed_models_predictions(full):
    is_gap = (full.index % SIZE >= 4) | (full.site >= SITES - 10)
    table = full.assign(y=full.y.mask(is_gap))
    rows, drawn = mc.impute(table, planned(y={"model": "normal"}), m=100, iterations=5, workers=1).imputed("y")
    mixed = smf.mixedlm("y ~ x + z", table.dropna(), groups="site").fit()
    effects = full.site[rows].map({site: effect.iloc[0] for site, effect in mixed.random_effects.items()})
    errors = drawn - (mixed.predict(full.iloc[rows]) + effects.fillna(0)).to_numpy()
    assert errors.mean(axis=0).std() < 0.25 < 0.7 < effects.std()
    between, within, is_seen = mixed.cov_re.iloc[0, 0], mixed.scale, effects.notna().to_numpy()
    assert errors[:, is_seen].var() == pytest.approx(within + 1 / (1 / between + 4 / within), rel=0.08)
    assert errors[:, ~is_seen].var() == pytest.approx(within + between, rel=0.15)


def test_a_clusters_effect_follows_its_posterior():
    rng, copies, y = np.random.default_rng(0), 20_000, np.array([1.0, 1, 1, 1, 0])
    fit = Fit(np.zeros((1, 2)), lambda indices: Bernoulli(indices[0], np.array([0.0, 1])), lambda y: 0)
    rows = copies * len(y)
    effects = Effects(Design.of(np.zeros(rows)), np.tile(y, copies), fit, np.arange(rows) // len(y), [])
    drawn = np.full(copies, -3.0)
    for _ in range(6):
        drawn = effects._drawn(np.full((1, rows), -1.0), np.array([3.0]), drawn, rng)
    grid = np.linspace(-6, 6, 4001)
    density = np.exp(-(grid**2) / 2) * expit(3 * grid - 1) ** 4 * expit(1 - 3 * grid)
    shares = [0.02, 0.25, 0.5, 0.75, 0.98]
    assert np.quantile(drawn, shares) == pytest.approx(
        np.interp(shares, density.cumsum() / density.sum(), grid), abs=0.03
    )


@pytest.mark.parametrize("compatible", [True, False])
def test_a_cluster_wide_column_gets_one_value_for_each_cluster(full, compatible):
    is_withheld = full.site % 3 == 0
    table = full.assign(z=full.z.mask(is_withheld | (full.index % 4 == 0)))
    plan = planned(z={"model": "normal"})
    plan["analysis"]["compatible"] = compatible
    result = mc.impute(table, plan, m=20, iterations=20, workers=1)
    completed = result.completed(0)
    assert (completed.groupby("site").z.nunique() == 1).all()
    assert completed.z[~is_withheld].equals(full.z[~is_withheld])
    means = full.groupby("site").mean()
    between = smf.ols("z ~ y + x", means[means.index % 3 > 0]).fit()
    expected, drawn = between.predict(means)[full.site[is_withheld]].to_numpy(), result.imputed("z")[1]
    assert np.polyfit(expected, drawn.mean(axis=0), 1)[0] == pytest.approx(1, abs=0.25)
    assert drawn.var(axis=0, ddof=1).mean() == pytest.approx(between.scale, rel=0.3)


def test_a_rare_event_is_not_taken_for_cluster_wide(full):
    table = full.assign(rare=(full.index == 0) * 1.0)
    table.loc[: SIZE - 1, "rare"] = [1] + [np.nan] * (SIZE - 1)
    assert mc.impute(table, planned(), m=2, iterations=2).layout.cluster_wide == ("site", "z")


def test_a_clustered_study_goes_through_every_step(full, tmp_path):
    rng = np.random.default_rng(1)
    table = full.assign(
        cost=np.exp(full.y / 3) * (rng.random(len(full)) < 0.7),
        kind=np.array(list("abc"))[np.digitize(full.y + rng.normal(size=len(full)), [-1, 1])],
        urban=np.where(full.z + (full.site % 3 - 1) > 0, "yes", "no"),
        matched=full.x + rng.normal(size=len(full)),
    )
    for name in ("y", "x", "cost", "kind", "matched"):
        table[name] = table[name].mask(rng.random(len(full)) < 0.15)
    table["urban"] = table.urban.mask(table.site % 7 == 0)
    plan = planned(matched={"model": "pmm", "role": "covariates_only"})
    result = mc.impute(table, plan, m=3, iterations=10, workers=1)
    assert result.pool().estimate[["x", "z"]].tolist() == pytest.approx([1, 1], abs=0.3)
    assert assess(result.layout).verdict
    assert len(result.sensitivity("y", deltas=[0, 1], workers=1).table)
    result.report(tmp_path / "report.html")
    assert "random intercept" in (tmp_path / "report.html").read_text()
    result.save(tmp_path / "study.mice")
    longer = Study.load(tmp_path / "study.mice").result.extended(iterations=12, workers=1)
    assert longer.digest == result.extended(iterations=12, workers=1).digest


def slope(table, formula, term, m=5, **variables):
    return mc.impute(table, planned(formula, **variables), m=m, iterations=20, workers=1).pool().estimate[term]


def visits(seed):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame({"site": np.repeat(np.arange(300), 4), "time": np.tile(np.arange(4), 300)})


def test_a_covariate_that_hardly_varies_within_clusters_is_not_flattened():
    rng, full = visits(0)
    full["age"] = rng.normal(50, 10, 300)[full.site] + full.time + rng.normal(size=1200) / 10
    full["y"] = full.age / 10 + 0.7 * rng.normal(size=300)[full.site] + 0.6 * rng.normal(size=1200)
    table = full.assign(age=full.age.mask(full.site % 3 == 0))
    expected = smf.ols("y ~ time + age", full).fit().params.age
    assert slope(table, "y ~ time + age", "age", age={"model": "normal"}) == pytest.approx(expected, rel=0.08)


def test_an_outcome_of_the_whole_cluster_counts_once():
    rng, full = visits(1)
    full["x"] = rng.normal(size=1200)
    full["y"] = (full.groupby("site").x.mean() + 0.3 * rng.normal(size=300)).to_numpy()[full.site]
    table = full.assign(x=full.x.mask(rng.random(1200) < 0.5))
    assert slope(table, "y ~ x", "x", 10) == pytest.approx(smf.ols("y ~ x", full).fit().params.x, abs=0.035)


def test_a_cluster_has_one_value_below_a_limit_and_across_groups():
    rng, full = visits(2)
    full["c"] = rng.lognormal(size=300)[full.site]
    full["y"] = np.log(full.c) + rng.normal(size=1200)
    table = full.assign(c=full.c.clip(lower=0.7).mask(full.site % 4 == 0), late=full.time > 1)
    plan = planned("y ~ log(c)", c={"detection_limit": 0.7, "model": "lognormal"}) | {"by": "late"}
    completed = mc.impute(table, plan, m=1, iterations=3).completed(0)
    assert (completed.groupby("site").c.nunique() == 1).all()
    assert (completed.c[table.c == 0.7] < 0.7).all()


def test_a_value_written_once_for_each_cluster_is_refused(full):
    with pytest.raises(mc.InputError, match="at most once in each cluster"):
        mc.impute(full.assign(z=full.z.where(full.index % SIZE == 0)), planned())


def test_a_rehearsal_hides_whole_clusters(full):
    table = full.assign(z=full.z.mask(full.site % 4 == 0))
    hidden = rehearse(mc.impute(table, planned(z={"model": "normal"}), m=2, iterations=2), workers=1).variables.hidden
    assert hidden.iloc[0] > 0 == hidden.iloc[0] % SIZE
