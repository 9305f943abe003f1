"""Tables that trouble imputation software. Each gives a right result or an `InputError` that names the cause."""

import numpy as np
import pandas as pd
import pytest

import mice_core as mc

N = 200


def base(seed=0, n=N):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=n)
    table = pd.DataFrame({"z": z, "x": rng.normal(z), "cost": rng.lognormal(0.5 * z, 0.5)})
    table["group"] = pd.Series(np.array(list("abc"))[np.digitize(rng.normal(z), [-0.5, 0.5])], dtype="str")
    table["y"] = rng.normal(table.x + z)
    return table.mask(rng.random(table.shape) < [0, 0.2, 0.2, 0.2, 0.1])


def soundly(table, plan=None, left=()):
    before = table.copy()
    result = mc.impute(table, plan, m=2, iterations=10)
    pd.testing.assert_frame_equal(table, before)
    for completed in result.completed_tables():
        assert completed.index.equals(table.index) and completed.columns.equals(table.columns)
        for name in table:
            seen = table[name].notna().to_numpy()
            assert completed[name][seen].tolist() == table[name][seen].tolist()
            assert completed[name].isna().sum() == (table[name].isna().sum() if name in left else 0)
            if table[name].dtype.kind == "f" and name not in left and seen.sum() > 20:
                low, high = table[name].min(), table[name].max()
                assert completed[name].between(low - 4 * (high - low), high + 4 * (high - low)).all()
    return result


PLANS = pytest.mark.parametrize("plan", [None, {"analysis": {"formula": "y ~ x + z"}}], ids=["ordinary", "compatible"])
AWKWARD = {
    "identical columns": lambda t: t.assign(z2=t.z, z3=t.z + 1e-9 * np.sin(np.arange(N))),
    "identical with gaps": lambda t: t.assign(x2=(t.x + 1e-7 * np.sin(np.arange(N))).mask(t.index % 9 == 0)),
    "huge and tiny": lambda t: t.assign(x=t.x + 1e9, cost=t.cost * 1e-7, z=t.z * 1e9),
    "a level seen once": lambda t: t.assign(group=t.group.mask(t.index == 3, "rare")),
    "a level only beside gaps": lambda t: t.assign(site=np.where(t.cost.isna() & (t.index < 40), "new", "old")),
    "one gap in a category": lambda t: t.assign(group=t.group.fillna("a").mask(t.index == 7)),
    "separation": lambda t: t.assign(high=(t.z > 0).astype(float).mask(t.index % 5 == 0)),
    "a repeated index": lambda t: t.set_axis(["k"] * N),
    "nullable": lambda t: t.assign(
        k=(t.cost * 2).round(), b=(t.z > 0).astype("boolean").mask(t.x.isna())
    ).convert_dtypes(),
    "arrow": lambda t: t.assign(k=(t.cost * 2).round()).convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda t: t.assign(b=(t.z > 0).astype(object).mask(t.x.isna())).astype(
        {"group": object, "cost": object}
    ),
    "categoricals": lambda t: t.assign(group=pd.Categorical(t.group, ["c", "unused", "b", "a"], ordered=True)),
    "single precision": lambda t: t.astype({"x": "float32"}),
    "empty rows": lambda t: t.mask(pd.Series(t.index < 5), axis=0),
    "no gaps": lambda t: t.dropna(),
    "awkward names": lambda t: t.rename(columns={"cost": "cost (€) 'a' [1] `b`", "group": "class"}),
    "a number as a name": lambda t: t.rename(columns={"cost": 7}),
}


@PLANS
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward(case, plan):
    table = AWKWARD[case](base())
    completed = soundly(table, plan).completed(0)
    for name, dtype in table.dtypes.items():
        if not pd.api.types.is_numeric_dtype(completed[name]) or not isinstance(dtype, np.dtype):
            assert completed[name].dtype == dtype


def test_separation_is_respected_and_refused_as_an_analysis():
    table = AWKWARD["separation"](base())
    result = soundly(table)
    assert (result.completed(0).high == (table.z > 0)).mean() > 0.96
    with pytest.raises(mc.InputError, match="predicts the outcome perfectly"):
        mc.impute(table.dropna(), m=2).pool("high ~ z", family="logistic")


@pytest.mark.parametrize("named", [False, True])
def test_more_columns_than_rows(named):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30, 60)) + rng.normal(size=(30, 1))).add_prefix("v")
    table.iloc[:6, :3] = np.nan
    soundly(table, {"variables": {f"v{i}": {"model": "normal"} for i in range(3) if named}})


def test_five_rows():
    soundly(
        pd.DataFrame({"a": [1.2, np.nan, 3.1, 4.5, 2.2], "b": [2.0, 4.1, np.nan, 9.3, 5.0], "c": [*"xyx", None, "y"]})
    )


def test_one_column():
    soundly(base()[["cost"]])


def test_columns_that_no_model_can_use_are_carried_through():
    gaps = np.arange(N) % 10 == 0
    table = base().assign(
        patient_id=np.arange(N) * 3 + 100,
        visit=pd.date_range("2020-01-01", periods=N).where(~gaps),
        written=pd.Series(pd.date_range("2020-01-01", periods=N).strftime("%d/%m/%Y")).mask(gaps),
        remark=pd.Series([f"note {i}" for i in range(N)]).mask(gaps),
        constant=np.where(gaps, np.nan, 1.0),
        empty=np.nan,
    )
    result = soundly(table, left=["visit", "written", "remark", "constant", "empty"])
    assert result.layout.usable == ["z", "x", "cost", "group", "y"]
    assert {"visit", "written", "remark", "constant", "empty"} <= {finding.variable for finding in result.check()}


def test_an_ignored_column_is_left_and_cannot_predict():
    soundly(base(), {"variables": {"x": {"role": "ignore"}}}, left=["x"])
    with pytest.raises(mc.InputError, match="'x' cannot predict 'y'.*not imputed"):
        mc.impute(base(), {"variables": {"x": {"role": "ignore"}, "y": {"predictors": ["x"]}}})


def test_counts_come_back_whole_and_other_whole_numbers_unrounded():
    table = base().assign(visits=lambda t: np.random.default_rng(0).poisson(2 * t.cost.fillna(1)))
    table = table.assign(visits=table.visits.mask(table.y.isna()), pulse=(70 + 10 * table.x).round())
    completed = soundly(table).completed(0)
    assert completed.visits.dtype == "int64"
    assert (completed.pulse % 1 != 0).sum() == table.pulse.isna().sum()


def test_a_suspect_code_must_be_answered():
    table = base().assign(cost=lambda t: t.cost.fillna(-99))
    with pytest.raises(mc.InputError, match="'cost' holds -99"):
        mc.impute(table)
    assert mc.impute(table, {"variables": {"cost": {"missing_codes": [-99]}}}, m=1).completed(0).cost.min() > 0


@pytest.mark.parametrize(("entry", "cause"), [("12 mg", "also holds '12 mg'"), (np.inf, "infinite")])
def test_a_stray_entry_is_named(entry, cause):
    table = base().astype({"cost": object if isinstance(entry, str) else float})
    table.loc[0, "cost"] = entry
    with pytest.raises(mc.InputError, match=cause):
        mc.impute(table)
