from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from mice_core.noticing import missingness, notice, support_evidence
from mice_core.plan import Plan
from mice_core.tables import read_table

N = 600
ANALYSIS = Plan.from_dict({"analysis": {"formula": "y ~ x"}})


@pytest.fixture
def random():
    return np.random.default_rng(5)


@pytest.fixture(scope="module")
def example():
    return read_table(files("mice_core") / "examples" / "nhanes_adults.csv")


def with_gaps(columns, random, share=0.1):
    table = pd.DataFrame(columns)
    return table.mask(random.random(table.shape) < share)


def proposed(table, plan=None):
    """The plan after answering yes to everything, which must leave nothing to ask."""
    plan = plan or Plan()
    for finding in notice(table, plan):
        assert "?" in finding.message
        plan = finding.remedy.apply(plan)
    assert notice(table, plan) == []
    content = plan.to_dict()
    return content["variables"] | {
        key: content["analysis"][key] for key in ("cluster", "weights") if key in content.get("analysis", {})
    }


def test_the_example(example):
    before = example.copy()
    assert proposed(example) == {
        "bmi": {"derived": "10000 * weight_kg / height_cm**2"},
        "blood_mercury": {"detection_limit": 0.28},
        "income_ratio": {"top_code": 5},
        "age": {"top_code": 80},
        "body_fat_percent": {"only_if": "age <= 59"},
    }
    assert example.equals(before)


def test_a_stated_bound_answers_no_but_an_assumed_one_does_not(example):
    def asked(**keys):
        findings = notice(example, Plan().with_variable("income_ratio", **keys))
        return any(finding.variable == "income_ratio" for finding in findings)

    assert asked(upper=5, assumed=["upper"]) and not asked(upper=5) and not asked(role="ignore")


def test_codes_words_and_written_limits(random):
    level = random.lognormal(0, 0.7, N).round(2)
    table = pd.DataFrame(
        {
            "age": np.append(random.integers(20, 70, N - 2), [999, -99]),
            "height": [*random.normal(170, 9, N - 1).round().astype(str), "not done"],
            "mercury": np.where(level < 0.28, "<0.28", level.astype(str)),
            "smokes": random.choice(["Yes", "No", "None", "Refused"], N),
        }
    )
    assert proposed(table) == {
        "age": {"missing_codes": [-99, 999]},
        "height": {"missing_codes": ["not done"]},
        "mercury": {"detection_limit": 0.28},
        "smokes": {"missing_codes": ["Refused"]},
    }
    assert notice(table[["age"]], Plan().with_variable("age", missing_codes=[])) == []


@pytest.mark.parametrize("recorded", [0.5, 0.25, 0.354])
def test_detection_limits_however_they_are_filled_in(random, recorded):
    level = random.lognormal(0, 0.8, N).round(3)
    assert proposed(pd.DataFrame({"x": np.where(level < 0.5, recorded, level)}))["x"][
        "detection_limit"
    ] == pytest.approx(0.5, abs=0.01)


def test_heaping(random):
    exact = random.gamma(4, 5, N)
    table = with_gaps({"x": np.where(random.random(N) < 0.5, 5 * (exact / 5).round(), exact.round())}, random)
    assert proposed(table) == {"x": {"model": "pmm"}}
    assert notice(table, ANALYSIS)[0].remedy.changes == {}  # matching would bias this analysis


@pytest.mark.parametrize(
    ("name", "compute", "formula"),
    [
        ("change", lambda t: t.b - t.a, "b - a"),
        ("z", lambda t: t.a + t.b + t.c, "a + b + c"),
        ("z", lambda t: ((t.a + t.b + t.c) / 3).round(1), "(a + b + c) / 3"),
        ("z", lambda t: (t.a * 1.8 + 32).round(1), "1.8 * a + 32"),
        ("z", lambda t: (t.a / t.c).round(2), "a / c"),
        ("z", lambda t: (t.a * t.c).round(), "a * c"),
        ("z", lambda t: (100 * t.c / t.b).round(1), "100 * c / b"),
        ("z", lambda t: t.a**2, "a**2"),
        ("z", lambda t: t.a + t["odd `name"], "a + `odd ``name`"),
    ],
)
def test_derived_columns_among_many_with_gaps(random, name, compute, formula):
    common = random.normal(size=N)
    names = ["a", "b", "c", "odd `name", *(f"x{j}" for j in range(30))]
    table = pd.DataFrame({key: (60 + 6 * common + random.normal(0, 7, N)).round(1) for key in names})
    table[name] = compute(table)
    assert proposed(with_gaps(table, random, 0.15)) == {name: {"derived": formula}}


def test_totals_of_many_items_and_of_subtotals(random):
    trait = random.normal(size=(N, 1))
    items = pd.DataFrame((trait + random.normal(2, 1, (N, 12))).round().clip(0, 4)).add_prefix("q")
    items = with_gaps(items, random, 0.04)
    parts = {
        "first": items.iloc[:, :6].sum(axis=1, skipna=False),
        "second": items.iloc[:, 6:].sum(axis=1, skipna=False),
    }
    total = parts["first"] + parts["second"]
    assert proposed(items.assign(score=total)) == {"score": {"derived": " + ".join(items)}}
    assert proposed(items.assign(**parts, score=total)) == {
        "first": {"derived": " + ".join(items.columns[:6])},
        "second": {"derived": " + ".join(items.columns[6:])},
        "score": {"derived": "first + second"},
    }


def test_a_typing_error_does_not_hide_a_total_and_close_correlation_is_no_formula(random):
    a, b = random.normal(50, 10, (2, N)).round()
    total = a + b
    total[7] += 10
    assert proposed(pd.DataFrame({"a": a, "b": b, "z": total})) == {"z": {"derived": "a + b"}}
    assert proposed(pd.DataFrame({"a": a, "b": b, "z": (a + b + random.normal(0, 1, N)).round(2)})) == {}


def test_a_bound_is_proposed_only_where_it_binds(random):
    age = random.integers(20, 80, N)
    table = with_gaps(
        {"years here": np.minimum(age, random.integers(0, 100, N)), "pressure": age + random.normal(80, 9, N)}, random
    )
    assert proposed(table.assign(age=age)) == {"years here": {"upper": "age"}}


def test_skip_patterns(random):
    smoker = random.choice(["Yes", "No", "Didn't"], N)
    amounts = with_gaps({"a": random.gamma(4, 4, N), "b": random.gamma(4, 4, N), "c": random.gamma(4, 4, N)}, random)
    pregnant = random.integers(0, 2, N)
    table = pd.DataFrame(
        {
            "smoker": smoker,
            "ever pregnant": pregnant,
            "a": amounts.a.where(smoker == "Yes"),
            "b": amounts.b.where(smoker != "Didn't"),
            "c": amounts.c.where(pregnant == 1, 0),
        }
    )
    assert proposed(table) == {
        "a": {"only_if": "smoker == 'Yes'"},
        "b": {"only_if": "smoker != 'Didn''t'"},
        "c": {"only_if": "`ever pregnant` == 1", "otherwise": 0},
    }


def test_repeated_identifiers_name_the_occasion(random):
    table = pd.DataFrame({"id": np.arange(N) // 3, "visit": np.arange(N) % 3, "y": random.normal(size=N)})
    (finding,) = notice(table, ANALYSIS)
    assert (finding.kind, finding.severity, finding.predictor) == ("repeated_identifier", "problem", "visit")
    assert proposed(table, ANALYSIS) == {"cluster": "id"}
    assert notice(table)[0].remedy.apply(Plan()) == Plan()


def test_clusters_and_weights(random):
    school = random.integers(0, 30, N)
    table = pd.DataFrame({"school": school, "y": random.normal(size=N), "weight": random.normal(75, 12, N)})
    assert proposed(table, ANALYSIS) == {}
    table = table.assign(y=table.y + random.normal(size=30)[school], WTMEC2YR=random.lognormal(9, 1, N))
    assert proposed(table, ANALYSIS) == {"cluster": "school", "weights": "WTMEC2YR"}


@pytest.mark.filterwarnings("error")
def test_random_tables_seldom_raise_a_question(random):
    alarms = []
    for n in [5, 12, 30, 100, 400, 3000] * 10:
        z = random.normal(size=(9, n)) + random.uniform(0, 2) * random.normal(size=n)
        columns = {
            "normal": z[0] * 1e-7,
            "large": 1e9 + z[1],
            "skewed": np.exp(z[2] / 2).round(2),
            "whole": (120 + 10 * z[3]).round(),
            "count": random.poisson(np.exp(z[4] / 3)),
            "scale": (z[5] + 3).round().clip(1, 5),
            "zeros": np.where(z[6] > 0, np.exp(z[6]).round(1), 0),
            "binary": z[7] > 0,
            "group": np.array(["a", "b", "c"])[np.digitize(z[8], [-1, 1])],
        }
        table = pd.DataFrame(columns)
        alarms += notice(table.mask(random.random(table.shape) < 0.5 / (1 + np.exp(1 - z[0]))[:, None]))
    assert len(alarms) <= 2, [finding.message for finding in alarms]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [0, 1, 2, 60])
def test_awkward_columns_pass(random, rows):
    columns = {
        "lists": [[i] for i in range(rows)],
        "empty": np.nan,
        "constant": 1,
        "infinite": np.resize([np.inf, 1e300, 1, 2], rows),
        "nullable": pd.array(([1, None, 2] * rows)[:rows], "Int64"),
        "arrow": pd.array(([0.5, None] * rows)[:rows], "double[pyarrow]"),
        "date": pd.date_range("2020", periods=rows),
        3: random.normal(size=rows),
    }
    table = pd.DataFrame(columns, index=[0] * rows)
    assert all(finding.variable in map(str, table) for finding in notice(table))
    assert missingness(table).patterns["rows"].sum() == rows


def test_support_evidence(example):
    mercury = support_evidence(example["blood_mercury"])
    assert (mercury.minimum, mercury.piles, mercury.gaps, mercury.resolution) == (
        0.2,
        ((0.2, 809),),
        ((0.2, 0.28),),
        0.01,
    )
    small = support_evidence(np.array([-2, 0, 0, 4, np.nan]))
    assert (small.observed, small.negatives, small.zeros, small.maximum, small.is_whole) == (4, 1, 2, 4, True)
    assert support_evidence(np.array([np.nan])).observed == 0


def test_missingness_agrees_with_counting(example):
    summary, counted = missingness(example, most=5), example.isna().value_counts()
    assert summary.columns["missing"].tolist() == example.isna().sum().tolist()
    assert summary.patterns["rows"].tolist() == counted.head(5).tolist()
    assert summary.patterns["missing"][0] == tuple(example.columns[list(counted.index[0])])
    assert (summary.complete_rows, summary.distinct_patterns) == (len(example.dropna()), len(counted))
    assert (
        summary.cells.groupby("pattern")["is_missing"].sum().tolist() == summary.patterns["missing"].map(len).tolist()
    )
