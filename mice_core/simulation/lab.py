"""Many studies of one design, each handled by several methods and scored as the validity benchmark scores them."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mice_core.errors import InputError
from mice_core.simulation.methods import METHODS
from mice_core.simulation.missingness import Mechanism, with_missingness
from mice_core.simulation.scenario import IMPUTATION_SEED_OFFSET, Scenario
from mice_core.simulation.scenarios import SCENARIOS
from mice_core.simulation.scoring import Record, Summary, record, summarise


class Topic(NamedTuple):
    scenario: str
    story: str
    quantity: str
    cause: str  # what the gaps follow when they are missing at random


TOPICS = {
    "Real zeros": Topic("zeros_mean", "y is a cost: exactly zero for many, skewed for the rest.", "Mean of y", "z"),
    "Skewed tail": Topic(
        "skewed_tail", "y is positive and right-skewed, and rises with z.", "Share of y above 10", "z"
    ),
    "Bounded score": Topic(
        "bounded_score", "y is a score from 0 to 100 that crowds its ceiling.", "Share of y above 90", "z"
    ),
    "Widening spread": Topic("widening_spread", "The spread of y grows with z.", "Share of y above 3", "z"),
    "Helpful auxiliary": Topic(
        "auxiliary_linear", "x has gaps, and the auxiliary z tells about both x and y.", "Slope of y on x", "y and z"
    ),
    "Quadratic analysis": Topic("quadratic", "x has gaps, and y curves with it.", "Coefficient of x²", "y"),
    "Interaction": Topic(
        "interaction", "x and w have gaps, and each changes the other's effect.", "Coefficient of x·w", "y"
    ),
    "Logistic analysis": Topic(
        "logistic_binary", "A yes-or-no exposure x has gaps, and y is an event.", "Log odds ratio of x", "y and z"
    ),
    "Skewed covariate": Topic(
        "skewed_covariate", "x is positive and skewed, has gaps, and acts linearly on y.", "Slope of y on x", "y"
    ),
    "Covariate with zeros": Topic(
        "zeros_covariate", "x is a cost with real zeros, has gaps, and acts linearly on y.", "Slope of y on x", "y"
    ),
    "Survival": Topic(
        "cox_quadratic", "x has gaps, and the log hazard curves with it.", "Coefficient of x²", "the event and z"
    ),
    "Real HbA1c": Topic(
        "nhanes_tail",
        "People resampled from NHANES: no model is exactly right.",
        "Share with HbA1c of 6.5% or more",
        "age and BMI",
    ),
}

Studies = Sequence[Mapping[str, Record | None]]  # for each study, by method; None where the method gave no answer


@dataclass(frozen=True)
class Experiment:
    """The defaults are the lab's opening comparison."""

    topic: str = "Real zeros"
    share: float = 0.4
    mechanism: Mechanism = "MAR"
    rows: int = 500
    methods: tuple[str, ...] = tuple(METHODS)[:-1]
    studies: int = 200

    @property
    def truth(self) -> float:
        return SCENARIOS[TOPICS[self.topic].scenario].truth

    def run(self, call: Callable[..., Any] = operator.call) -> Iterator[dict[str, Record | None]]:
        """Study i has seed i, so the same settings show everyone the same numbers. `call` may do the work elsewhere."""
        scenario = (TOPICS[self.topic].scenario, self.share, self.mechanism)
        for seed in range(self.studies):
            yield {method: _remembered(call, *scenario, self.rows, method, seed) for method in self.methods}

    def intervals(self, studies: Studies) -> pd.DataFrame:
        """A row for each study and method: method, study, estimate, low, high, covers."""
        rows = [
            (method, number, found.estimate, found.half_width)
            for number, study in enumerate(studies, 1)
            for method, found in study.items()
            if found
        ]
        frame = pd.DataFrame(rows, columns=["method", "study", "estimate", "half_width"])
        half_width = frame.pop("half_width")
        covers = (frame["estimate"] - self.truth).abs() <= half_width
        return frame.assign(low=frame["estimate"] - half_width, high=frame["estimate"] + half_width, covers=covers)

    def summaries(self, studies: Studies) -> dict[str, Summary | None]:
        """By method, over the studies in which it gave an answer."""
        summaries = {}
        for method in self.methods:
            records = [found for study in studies if (found := study[method])]
            summaries[method] = summarise(self.truth, records) if records else None
        return summaries


def faults(summary: Summary) -> list[str]:
    """What is wrong with a method, beyond what the luck of so many studies could explain."""
    luck = 100 * math.sqrt(0.95 * 0.05 / summary.studies)
    found = {
        "biased": abs(summary.bias_percent) > 3 + 2 * summary.bias_mc_error,
        "too sure": summary.coverage_percent < 95 - 2.5 * luck,
        "impossible values": summary.impossible_per_table > 0,
    }
    return [fault for fault, is_found in found.items() if is_found]


@lru_cache(maxsize=32)
def _scenario(name: str, share: float, mechanism: Mechanism) -> Scenario:
    return with_missingness(SCENARIOS[name], share, mechanism)


@lru_cache(maxsize=30_000)  # a class that follows one link pays for its studies once
def _remembered(call: Callable[..., Any], *study: Any) -> Record | None:
    return call(_record, *study)


def _record(name: str, share: float, mechanism: Mechanism, rows: int, method: str, seed: int) -> Record | None:
    scenario = _scenario(name, share, mechanism)
    table = scenario.draw(seed, rows)
    try:
        with np.errstate(all="ignore"):
            tables = METHODS[method].complete(scenario, table, seed + IMPUTATION_SEED_OFFSET)
            # Dropping rows fills no cell, so such a table is its own observed one.
            found = record(scenario, table if len(tables[0]) == rows else tables[0], tables)
    except (InputError, ArithmeticError, np.linalg.LinAlgError):  # too few observed values for the fit
        return None
    return found if np.isfinite(found).all() else None
