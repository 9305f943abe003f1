import contextlib
import random

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import mice_core as mc
from mice_core.formula import expression, quoted
from mice_core.joint import Layout


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    n = 120
    numbers = {name: rng.lognormal(size=n) for name in ("y", "x", "w")}
    labels = {"g": rng.choice(list("abc"), n), "sex": rng.choice(["Female", "Male"], n)}
    return pd.DataFrame({**numbers, **labels, "k": rng.integers(1, 4, n), "flag": rng.random(n) < 0.5})


@pytest.fixture(scope="module")
def result(table):
    return mc.impute(table, m=2)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + I(x**2) + sex",
        "y ~ x * w + g",
        "y ~ g * sex",
        "y ~ x + x:g",
        "y ~ g + g:x",
        "y ~ (x + w + sex)**2 - x:w",
        "np.log(y) ~ np.log(x) + np.sqrt(w) + I(x / w)",
        "y ~ C(g, Treatment('b')) + C(k) + flag",
        "y ~ k + I(x > 1)",
        "y ~ 1",
    ],
)
def test_terms_are_named_and_fitted_as_in_statsmodels(table, result, formula):
    ours, reference = result.complete_cases(formula), smf.ols(formula, table).fit()
    assert set(ours.index) == set(reference.params.index)
    assert ours.estimate.to_numpy() == pytest.approx(reference.params[ours.index].to_numpy())
    assert ours.std_error.to_numpy() == pytest.approx(reference.bse[ours.index].to_numpy())


def test_b_splines_match_statsmodels(table, result):
    ours, reference = result.complete_cases("y ~ bs(x, df=5)"), smf.ols("y ~ bs(x, df=5)", table).fit()
    assert ours.estimate.to_dict() == pytest.approx(reference.params.to_dict())


def test_natural_spline_spans_scipys(table):
    from scipy.interpolate import CubicSpline

    (term,) = Layout.of(table, mc.Plan()).bound(["cr(x, df=4)"])
    knots = np.quantile(table.x, np.linspace(0.05, 0.95, 5))
    x = np.linspace(knots[0], knots[-1], 50)
    basis = np.column_stack([np.ones(50), *term({"x": x})])
    curve = CubicSpline(knots, [1, -2, 0, 3, 1], bc_type="natural")(x)
    assert basis @ np.linalg.lstsq(basis, curve)[0] == pytest.approx(curve, abs=1e-8)


def test_a_caret_inside_I_is_a_power(result):
    assert result.complete_cases("y ~ I(x^2)").equals(result.complete_cases("y ~ I(x**2)"))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ x^2", r"I\(x \*\* 2\)"),
        ("y ~ sexx", "Did you mean 'sex'"),
        ("y ~ x +", "ends too early"),
        ("y x", "backticks"),
        ("x + w", "outcome"),
        ("y ~ x - 1", "intercept"),
        ("y ~ y", "is the outcome"),
        ("y ~ log(x - 1)", "undefined"),
        ("y ~ log(g)", "holds categories"),
        ("y ~ C(g, Treatment('z'))", "no level 'z'"),
        ("g ~ x", "holds categories"),
        ("y ~ x + I(2 * x)", "follows exactly"),
        ("y ~ __import__('os')", "names no column"),
        ("y ~ open(x)", "not allowed"),
        ("y ~ x.__class__", "not a column"),
        ("y ~ (" + "+".join(f"I(x**{k})" for k in range(30)) + ")**4", "more than 500 terms"),
        ("y ~ " + "(" * 100 + "x" + ")" * 100, "nested"),
    ],
)
def test_a_wrong_formula_names_its_cause(result, formula, cause):
    with pytest.raises(mc.InputError, match=cause):
        result.pool(formula)


@pytest.mark.parametrize("formula", ["10000 * x / w**2", "x - (w + k)", "log(x) + sqrt(w)", "-x / exp(w)", "2**x * w"])
def test_solving_inverts_an_expression(table, formula):
    layout = Layout.of(table, mc.Plan())
    computed = expression(formula, layout.columns)
    for name in computed.names:
        assert computed.solve(name, computed(layout.values), layout.values) == pytest.approx(layout.values[name])


@pytest.mark.parametrize("name", ["body weight", "a`b", "it's", "x[1]", "größe", "class", "and", "1st", "a:b", "I(x)"])
def test_any_name_can_be_quoted(table, name):
    pooled = mc.impute(table.rename(columns={"x": name}), m=2).pool(f"y ~ {quoted(name)}")
    assert pooled.estimate[name] == pytest.approx(np.polyfit(table.x, table.y, 1)[0])


def test_fuzzed_formulas_raise_only_input_errors_and_run_nothing(result, tmp_path):
    witness = tmp_path / "ran"
    signs = "y x w g k flag sex ~ + - * ** ^ : / ( ) ) , = == < & | 0 1 2 1e999 'a' ` ' . I( C( log( cr( bs( df=3"
    pieces = signs.split()
    pieces += [
        "Surv(",
        "offset(",
        "Treatment(",
        "Q(",
        "scores(",
        "True",
        "\0",
        "²",
        f"open('{witness}','w')",
        "lambda:",
    ]
    rng, fitted = random.Random(0), 0
    for _ in range(6000):
        start = rng.choice(["", "y ~ ", "y ~ x + ", "y ~ I(x ", "flag ~ C(", "Surv(x, flag) ~ ", "y ~ cr("])
        text = start + " ".join(rng.choices(pieces, k=rng.randint(1, 4))) + rng.choice(["", ")"])
        with contextlib.suppress(mc.InputError):
            fitted += len(result.complete_cases(text, rng.choice([None, None, "logistic", "poisson"]))) > 0
    assert fitted > 20
    assert not witness.exists()
