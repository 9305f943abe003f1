"""Other shapes, scales and real records, written apart from the defaults that they judge."""

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.arrays import Generator
from mice_core.simulation.estimators import last_coefficient, linear, logistic, mean_of, poisson
from mice_core.simulation.rules import Count, Levels, Support
from mice_core.simulation.scenario import Scenario
from mice_core.simulation.scenarios.parts import (
    BEFORE_OUTCOME,
    COVARIATES_ONLY,
    NORMAL_OUTCOME,
    from_nhanes,
    model,
    rising_with,
    standardised,
)

_SECTORS = ("care", "retail", "finance")
_GRADES = ("junior", "middle", "senior", "lead")
_ADULTS = from_nhanes("hba1c", "age", "male", "waist_cm", "weight_kg", "hdl")


def _clinic_visits(rng: Generator, n: int) -> pd.DataFrame:
    """Overdispersed counts."""
    age, chronic = rng.uniform(20, 85, n), (rng.random(n) < 0.3) * 1.0
    mean = np.exp(-0.6 + 0.025 * age + 0.7 * chronic)
    return pd.DataFrame({"y": rng.poisson(rng.gamma(1.3, mean / 1.3)), "age": age, "chronic": chronic})


def _injury_rates(rng: Generator, n: int) -> pd.DataFrame:
    """Counts over unequal follow-up, with a gamma covariate."""
    z, exposure = rng.normal(size=n), rng.uniform(0.5, 6, n)
    overtime = rng.gamma(3, 4 * np.exp(0.25 * z) / 3)
    y = rng.poisson(exposure * np.exp(-1.5 + 0.12 * overtime + 0.2 * z))
    return pd.DataFrame({"y": y, "overtime": overtime, "z": z, "exposure": exposure})


def _plant_cover(rng: Generator, n: int) -> pd.DataFrame:
    """A proportion that peaks at middling altitudes."""
    altitude, moisture = rng.uniform(200, 2_600, n), rng.normal(size=n)
    mean = expit(1 - 2.2 * ((altitude - 1_200) / 1_000) ** 2 + 0.4 * moisture)
    y = rng.beta(12 * mean, 12 * (1 - mean))
    return pd.DataFrame({"y": y, "altitude": altitude, "moisture": moisture})


def _pay_gap(rng: Generator, n: int) -> pd.DataFrame:
    """A nominal and an ordinal covariate, and a slope that differs by level, in large units."""
    tenure = rng.gamma(4, 2.5, n)
    utility = np.outer(tenure - 10, [0, -0.08, 0.06]) + [0, 0.2, -0.2] + rng.gumbel(size=(n, 3))
    sector = utility.argmax(axis=1)
    grade = np.digitize(0.2 * (tenure - 10) + 0.6 * (sector == 2) + rng.logistic(size=n), [-0.8, 0.7, 2.2])
    mean = 28_000 + np.take([0, -2_000, 3_000], sector) + np.take([0, 3_000, 8_000, 16_000], grade)
    y = rng.normal(mean + tenure * np.take([300, 200, 1_200], sector), 6_000)
    return pd.DataFrame(
        {"y": y, "tenure": tenure, "sector": np.take(_SECTORS, sector), "grade": np.take(_GRADES, grade)}
    )


def _cardiac_marker(rng: Generator, n: int) -> pd.DataFrame:
    """A skewed concentration in tiny units, with a skewed auxiliary."""
    age, creatinine = rng.normal(62, 11, n), rng.lognormal(4.4, 0.35, n)
    marker = rng.lognormal(-4 + 0.015 * (age - 62) + 0.9 * (np.log(creatinine) - 4.4), 0.55)
    y = (rng.random(n) < expit(-1.8 + 45 * marker + 0.03 * (age - 62))) * 1.0
    return pd.DataFrame({"y": y, "marker": marker, "age": age, "creatinine": creatinine})


def _nhanes_diabetes(rng: Generator, n: int) -> pd.DataFrame:
    people = _ADULTS(rng, n)
    return people.assign(y=(people.y > 6.45) * 1.0)


SCENARIOS = {
    "clinic_visits": Scenario(
        _clinic_visits,
        {"y": lambda t: -0.9 + 0.8 * standardised(t["age"]) + 0.8 * t["chronic"]},
        mean_of(lambda t: t["y"] >= 6),
        truth=0.163926,
        rules=(Count("y"),),
        models={"y": model("negative_binomial", "age", "chronic")},
    ),
    "injury_rates": Scenario(
        _injury_rates,
        {"overtime": lambda t: -0.7 + 0.8 * standardised(np.log1p(t["y"])) - 0.4 * t["z"]},
        last_coefficient(poisson, "z", "overtime"),
        truth=0.12,
        analysis="y ~ overtime + z + offset(log(exposure))",
        family="poisson",
        rules=(Support("overtime"),),
        models={"overtime": model("gamma", "z")},
    ),
    "plant_cover": Scenario(
        _plant_cover,
        {"y": lambda t: -0.6 + 0.9 * standardised(t["altitude"]) - 0.4 * t["moisture"]},
        mean_of(lambda t: t["y"] < 0.2),
        truth=0.184828,
        rules=(Support("y", upper=1.0),),
        models={"y": model("proportion", "altitude", "I(altitude**2)", "moisture")},
    ),
    "pay_gap": Scenario(
        _pay_gap,
        {"sector": rising_with("y", -0.9, 0.8), "grade": rising_with("tenure", -1.2, -0.6)},
        last_coefficient(
            linear,
            "tenure",
            lambda t: t["grade"][:, None] == _GRADES[1:],
            lambda t: t["sector"][:, None] == _SECTORS[1:],
            lambda t: (t["sector"][:, None] == _SECTORS[1:]) * t["tenure"][:, None],
        ),
        truth=900.0,
        analysis="y ~ grade + sector * tenure",
        rules=(Levels("sector", "nominal", _SECTORS), Levels("grade", "ordinal", _GRADES)),
        models={
            "sector": model("multinomial", "tenure", "grade"),
            "grade": model("ordinal", "tenure", "sector"),
            **NORMAL_OUTCOME,
        },
    ),
    "cardiac_marker": Scenario(
        _cardiac_marker,
        {"marker": lambda t: -0.1 - 1.1 * t["y"] - 0.6 * standardised(np.log(t["creatinine"]))},
        last_coefficient(logistic, "age", "marker"),
        truth=45.0,
        analysis="y ~ marker + age",
        family="logistic",
        rules=(Support("marker"),),
        models={"marker": model("lognormal", "age", "log(creatinine)"), "creatinine": COVARIATES_ONLY},
    ),
    "nhanes_diabetes": Scenario(
        _nhanes_diabetes,
        {
            "waist_cm": lambda t: -0.9 + 0.8 * t["y"] + 0.6 * standardised(t["weight_kg"]),
            "hdl": rising_with("age", -1.4, -0.5),
        },
        last_coefficient(logistic, "age", "male", "waist_cm"),
        truth=0.0333837,
        analysis="y ~ age + male + waist_cm",
        family="logistic",
        rules=(Support("waist_cm"), Support("hdl")),
        models={
            "waist_cm": model("lognormal", "age", "male", "log(weight_kg)", "log(hdl)"),
            "hdl": model("lognormal", "age", "male", "log(weight_kg)", "log(waist_cm)") | BEFORE_OUTCOME,
            "weight_kg": BEFORE_OUTCOME,
        },
    ),
}
