import numpy as np
import pytest

from mice_core.noticing import suspect_codes

DRAWS = {
    "age": lambda random, n: random.integers(18, 91, n),
    "old age": lambda random, n: random.normal(80, 7, n).round().clip(0, 99),
    "bmi": lambda random, n: random.lognormal(3.3, 0.2, n).round(1),
    "cost": lambda random, n: random.lognormal(4, 1, n).round() % 999,
    "scale": lambda random, n: random.integers(1, 6, n),
    "skewed scale": lambda random, n: random.choice([1, 2, 3, 4, 5], n, p=[0.2, 0.4, 0.3, 0.08, 0.02]),
    "yes or no": lambda random, n: random.integers(1, 3, n),
    "count": lambda random, n: random.poisson(2.5, n),
    "wide count": lambda random, n: random.negative_binomial(1, 0.4, n),
    "change": lambda random, n: random.normal(2, 2, n).round(),
    "saturation": lambda random, n: 99 - random.poisson(2, n),
    "profit": lambda random, n: random.normal(0, 60, n).round().clip(-98, None),
}


def with_entries(name, entries, seed, n=300):
    return np.append(DRAWS[name](np.random.default_rng(seed), n), [*entries, np.nan])


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("age", [999]),
        ("age", [-99]),
        ("age", [-1] * 4),
        ("age", [777, 888, 999, -9]),
        ("bmi", [999]),
        ("bmi", [99.9] * 5),
        ("cost", [-99]),
        ("cost", [99999]),
        ("scale", [9]),
        ("scale", [99]),
        ("scale", [8, 8, 9, 9, 9]),
        ("skewed scale", [9]),
        ("yes or no", [7, 9, 9]),
        ("count", [99]),
        ("count", [-9] * 3),
        ("change", [-99]),
    ],
)
def test_codes_are_found(name, entries):
    for seed in range(10):
        assert suspect_codes(with_entries(name, entries, seed)) == sorted(set(entries))


@pytest.mark.parametrize(
    ("name", "entries"), [("age", [99]), ("age", [97, 98, 99]), ("cost", [999]), ("profit", [-99]), ("change", [-6])]
)
def test_real_values_that_look_like_codes_pass(name, entries):
    for seed in range(30):
        assert suspect_codes(with_entries(name, entries, seed)) == []


@pytest.mark.parametrize("name", DRAWS)
def test_clean_variables_almost_never_raise_a_question(name):
    alarms = [bool(suspect_codes(with_entries(name, [], seed, n))) for seed in range(150) for n in (10, 30, 100, 1000)]
    assert np.mean(alarms) <= 0.005


def test_small_and_empty_columns():
    assert suspect_codes(np.array([23, 35, 47, 62, 999.0])) == [999]
    for values in ([], [np.nan], [99], [9, 99], [0, 1, 1, 0], [-1, 1, -1, 1, 1, -1] * 9, [-1, 0, 1] * 9, [np.inf, 1]):
        assert suspect_codes(np.array(values, float)) == []


def test_the_lowest_of_a_few_measurements_is_no_code():
    assert suspect_codes(np.append(np.linspace(0.5, 11, 24).round(1), -5.0)) == []
