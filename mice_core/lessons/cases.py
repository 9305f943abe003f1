"""Simulated studies to take through the real pages. Each arrives with a colleague's draft plan that holds one trap."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.arrays import Generator
from mice_core.plan import Plan
from mice_core.simulation import Scenario
from mice_core.simulation.estimators import Columns, Estimator, Term, as_columns, last_coefficient, linear, mean_of
from mice_core.simulation.rules import DetectionLimit, Support
from mice_core.simulation.scenarios.parts import rising_with
from mice_core.study import Study

ROWS = 800


@dataclass(frozen=True, eq=False)
class Case:
    title: str
    story: str
    quantity: str  # what the learner is asked to estimate
    scenario: Scenario
    seed: int  # of a typical study: one whose complete table lands near the truth
    draft: Mapping[str, Any]  # changes to a plan that states only the analysis
    mended: Mapping[str, Any]  # changes to the draft
    against: str  # the column beside which the hidden values are shown
    trap: str
    lesson: int

    @property
    def name(self) -> str:
        return f"{self.title} (simulated)"

    @property
    def variable(self) -> str:
        return next(iter(self.scenario.missing))

    @cached_property
    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The complete table, and the one that the learner gets."""
        return self.scenario.simulate(self.seed, ROWS)

    def draft_plan(self) -> Plan:
        return replace(self.scenario, rules=()).default_plan().updated(self.draft)

    def mended_plan(self) -> Plan:
        return self.draft_plan().updated(self.mended)

    def study(self) -> Study:
        return Study(self.tables[1].copy(), self.name, self.draft_plan())

    def holds(self, table: pd.DataFrame) -> bool:
        """Known by its values, so that a case is still itself after saving and reopening."""
        own = self.tables[1]
        if table.shape != own.shape or list(table.columns) != list(own.columns):
            return False
        return bool(np.allclose(table.apply(pd.to_numeric, errors="coerce").astype(float), own, equal_nan=True))


@dataclass(frozen=True)
class _FiledAsZero(DetectionLimit):
    def recorded(self, columns: Columns) -> Any:
        return np.where(columns[self.column] < self.limit, 0.0, columns[self.column])


def _coefficient(outcome: str, *terms: Term) -> Estimator:
    estimate = last_coefficient(linear, *terms)
    return lambda table: estimate({**as_columns(table), "y": np.asarray(table[outcome], float)})


def _variable(name: str, **keys: Any) -> dict[str, Any]:
    return {"variables": {name: keys}}


def _clinic(rng: Generator, n: int) -> pd.DataFrame:
    frailty = rng.normal(size=n)
    cost = (rng.random(n) < expit(-0.4 + 1.1 * frailty)) * rng.lognormal(5.5 + 0.55 * frailty, 0.4)
    return pd.DataFrame({"cost": cost, "frailty": 50 + 10 * frailty}).round(2)


def _wells(rng: Generator, n: int) -> pd.DataFrame:
    depth = rng.normal(size=n)
    return pd.DataFrame({"arsenic": rng.lognormal(1.5 + 0.3 * depth, 0.4), "depth_m": 60 + 12 * depth}).round(2)


def _sleep(rng: Generator, n: int) -> pd.DataFrame:
    diary = rng.normal(7, 1, n)
    sleep = rng.normal(7 + 0.6 * (diary - 7), 1)
    reaction = rng.normal(300 - 12 * (sleep - 7) + 8 * (sleep - 7) ** 2, 20)
    return pd.DataFrame({"reaction_ms": reaction, "sleep_h": sleep, "diary_h": diary}).round(2)


def _trial(rng: Generator, n: int) -> pd.DataFrame:
    treated = rng.integers(2, size=n).astype(float)
    early = rng.normal(150 - 8 * treated, 12)
    return pd.DataFrame({"bp_week12": rng.normal(15 + 0.9 * early, 6), "treated": treated, "bp_week4": early}).round(1)


def _inflammation(rng: Generator, n: int) -> pd.DataFrame:
    crp = rng.lognormal(1.0, 0.75, n)
    return pd.DataFrame({"fatigue": rng.normal(30 + 2 * crp, 4), "crp": crp}).round(2)


def _drinking(rng: Generator, n: int) -> pd.DataFrame:
    age = rng.uniform(20, 70, n)
    return pd.DataFrame({"units": rng.lognormal(2.6 - 0.01 * (age - 45), 0.5), "age": age}).round(1)


CASES = (
    Case(
        "Clinic costs",
        "A clinic is setting next year's budget. Many patients cost it nothing at all, and the bills of the frailest "
        "are often held by other providers. A colleague's draft imputes `cost` with a normal model.",
        "Mean of cost",
        Scenario(
            _clinic, {"cost": rising_with("frailty", -0.4, 1.4)}, mean_of("cost"), 166.82, rules=(Support("cost"),)
        ),
        seed=1,
        draft=_variable("cost", model="normal", lower=-math.inf),
        mended=_variable("cost", model="two_part", positive_part="lognormal", lower=0),
        against="frailty",
        trap="A normal model has no heap at zero and no long tail. It draws negative costs, and falls short for the "
        "frail, where most gaps are. The mended plan sets a lower bound of 0 and uses a two-part model.",
        lesson=4,
    ),
    Case(
        "Well water",
        "A county measured arsenic in its wells, in µg/L. Some bottles broke on the way. The laboratory's covering "
        "letter mentions that its instrument starts at 3.5. Seeing many zeros, a colleague drafted a two-part model.",
        "Mean of arsenic",
        Scenario(
            _wells,
            {"arsenic": rising_with("depth_m", -1.6, 0.5)},
            mean_of("arsenic"),
            math.exp(1.5 + (0.3**2 + 0.4**2) / 2),
            rules=(Support("arsenic"), _FiledAsZero("arsenic", 3.5)),
        ),
        seed=0,
        draft=_variable("arsenic", model="two_part", lower=0),
        mended=_variable("arsenic", model="lognormal", detection_limit=3.5),
        against="depth_m",
        trap="The zeros are amounts below 3.5, not clean wells. A two-part model fits the file well and answers the "
        "wrong question. The mended plan declares a detection limit of 3.5, and draws those cells from below it.",
        lesson=4,
    ),
    Case(
        "Sleep and reaction time",
        "Both short and long nights are thought to slow people down. The wrist monitor often failed, more so for slow "
        "responders, but all kept a diary. A colleague's draft uses ordinary chained equations, with every column.",
        "Coefficient of sleep_h²",
        Scenario(
            _sleep,
            {"sleep_h": rising_with("reaction_ms", -0.5, 0.6)},
            _coefficient("reaction_ms", "sleep_h", lambda t: t["sleep_h"] ** 2),
            8.0,
            analysis="reaction_ms ~ sleep_h + I(sleep_h**2)",
        ),
        seed=0,
        draft={"analysis": {"compatible": False}}
        | _variable("sleep_h", model="normal", predictors=["reaction_ms", "diary_h"]),
        mended={"analysis": {"compatible": True}} | _variable("sleep_h", predictors=["diary_h"]),
        against="reaction_ms",
        trap="A straight-line model of sleep on reaction time cannot know that slow people slept either little or a "
        "lot, so it flattens the curve. The mended plan imputes compatibly with the analysis.",
        lesson=8,
    ),
    Case(
        "The week-4 visit",
        "In a blood pressure trial, controls who read high at week 4 often left to seek treatment, as did treated "
        "patients who read low and felt faint. Only week 12 is analysed, so a colleague set `bp_week4` aside.",
        "Coefficient of treated",
        Scenario(
            _trial,
            {"bp_week12": lambda t: -1.2 + (1 - 2 * t["treated"]) * (t["bp_week4"] - 146) / 10},
            _coefficient("bp_week12", "treated"),
            -7.2,
            analysis="bp_week12 ~ treated",
        ),
        seed=3,
        draft=_variable("bp_week4", role="ignore"),
        mended=_variable("bp_week4", role="before_outcome"),
        against="bp_week4",
        trap="Leaving depends on the week-4 reading, so the gaps are at random only once it is used. The mended plan "
        "keeps it as an auxiliary. It stays out of the analysis, where it would absorb the treatment's effect.",
        lesson=10,
    ),
    Case(
        "Inflammation and fatigue",
        "Fatigue rises in a straight line with `crp`, a skewed blood marker. The most tired patients tended to miss "
        "the blood test. To keep it positive, a colleague's draft regresses its logarithm on fatigue.",
        "Coefficient of crp",
        Scenario(
            _inflammation,
            {"crp": rising_with("fatigue", -0.6)},
            _coefficient("fatigue", "crp"),
            2.0,
            analysis="fatigue ~ crp",
            rules=(Support("crp"),),
        ),
        seed=3,
        draft={"analysis": {"compatible": False}} | _variable("crp", model="lognormal", predictors=["fatigue"]),
        mended={"analysis": {"compatible": True}} | _variable("crp", predictors=[]),
        against="fatigue",
        trap="If log crp is linear in fatigue, crp grows exponentially with it, and the most tired get absurd values. "
        "The mended plan keeps the log-normal shape for crp itself, and brings in fatigue through the analysis.",
        lesson=8,
    ),
    Case(
        "The drinking survey",
        "A survey asked for weekly `units` of alcohol, face to face. Interviewers noted that the question embarrassed "
        "some people, who declined. A colleague's draft uses a log-normal model, and means to report its answer alone.",
        "Mean of units",
        Scenario(
            _drinking,
            {"units": lambda t: -0.8 + 2 * (np.log(t["units"]) - 2.6)},
            mean_of("units"),
            math.exp(2.6 + 0.5**2 / 2) * math.sinh(0.25) / 0.25,
            rules=(Support("units"),),
        ),
        seed=1,
        draft=_variable("units", model="lognormal", lower=0),
        mended={},
        against="age",
        trap="Heavy drinkers declined because they drink heavily: the values are missing not at random. No model of "
        "the observed rows can mend that, and no check shows it. The honest report adds a sensitivity analysis; here "
        "the hidden values are higher by about 0.45 on the log scale.",
        lesson=10,
    ),
)


def case_of(study: Study | None) -> Case | None:
    return next((case for case in CASES if study and case.holds(study.table)), None)
