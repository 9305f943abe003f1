"""Lesson 10: too few predictors, too much faith in many, and the assumption that no check reaches."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.arrays import Array
from mice_core.charts.style import MODEL, SEVERITY
from mice_core.charts.teaching import against_truth
from mice_core.lessons.lesson import Lesson, Outcome, Slider
from mice_core.lessons.questions import Exercise, Pick
from mice_core.plan import Plan
from mice_core.result import impute
from mice_core.simulation.estimators import last_coefficient, linear
from mice_core.simulation.scenarios.parts import x_squared

_ROWS, _M, _ITERATIONS = 1_000, 8, 6
_FORMULA = "y ~ x + I(x**2)"
_TERMS = {
    "x": ("Coefficient of X", last_coefficient(linear, x_squared, "x")),
    "I(x ** 2)": ("Coefficient of X²", last_coefficient(linear, "x", x_squared)),
}


def _plan(compatible: bool, role: str, *predictors: str) -> Plan:
    normal = {"model": "normal", "lower": -np.inf}
    variables = {"x": normal | {"predictors": predictors}, "y": normal, "z": {"role": role}}
    return Plan.from_dict({"analysis": {"formula": _FORMULA, "compatible": compatible}, "variables": variables})


_PLANS = {
    "Without Z": _plan(True, "ignore"),
    "Z, no curve": _plan(False, "before_outcome", "y", "z"),
    "Z and curve": _plan(True, "before_outcome", "z"),
}
_MEANINGS = dict(zip(_PLANS, [SEVERITY["problem"], SEVERITY["caution"], MODEL]))


@lru_cache(maxsize=16)  # every setting of the two sliders, so a class imputes each of them once
def _study(selection: float, curvature: float) -> tuple[pd.DataFrame, Array, pd.DataFrame]:
    """The complete table, which of its rows lose X, and each plan's pooled coefficients."""
    rng = np.random.default_rng(10)
    x = rng.standard_normal(_ROWS)
    z = rng.normal(0.5 * x, 0.75**0.5)
    y = rng.normal(2 + 3 * x + curvature * x**2 + 3 * z, 1.5)
    is_gap = rng.random(_ROWS) < expit(selection * ((y - y.mean()) / y.std() - z))
    complete = pd.DataFrame({"y": y, "x": x, "z": z})
    table = complete.assign(x=np.where(is_gap, np.nan, x))
    pooled = {name: impute(table, plan, _M, _ITERATIONS, workers=1).pool() for name, plan in _PLANS.items()}
    frame = pd.concat(pooled, names=["series", "term"]).rename(columns={"ci_low": "low", "ci_high": "high"})
    return complete, is_gap, frame[["estimate", "low", "high"]].reset_index()


def _mistakes(selection: float, curvature: float, shift: float) -> Outcome:
    complete, is_gap, pooled = _study(selection, curvature)
    world = complete.assign(x=complete["x"] + shift * is_gap)  # the observed table is the same in every such world
    charts, missed = [], dict.fromkeys(_PLANS, 0)
    for term, (title, estimator) in _TERMS.items():
        truth, rows = float(estimator(world)[0]), pooled[pooled["term"] == term]
        charts.append(against_truth(rows, _MEANINGS, title, truth, "With no gaps"))
        for name, low, high in zip(rows["series"], rows["low"], rows["high"]):
            missed[name] += not low <= truth <= high
    working = (
        f"One simulated study of {_ROWS:,} rows, {is_gap.mean():.0%} of them without X, is imputed under three plans. "
        "The dashed lines show what the same rows would have given with no gaps."
    )
    if shift:
        working += " The hidden values have moved and the observed ones have not, so no interval and no check changed."
    verdicts = ("Holds both", "Misses one", "Misses both")
    return Outcome(tuple(charts), {name: verdicts[count] for name, count in missed.items()}, working)


MISTAKES = Lesson(
    "Two mistakes, and what no check can prove",
    "Y curves with X. One plan drops the auxiliary Z, one uses every column but forgets the curve, and one keeps both.",
    Pick(
        "If the hidden values are higher than the observed data suggest, which plan notices?",
        "None of them",
        "Move the hidden values: the answer moves, while every interval stays where it was.",
        {
            "The third": "Move the hidden values, and watch its interval.",
            "All of them": "Move the hidden values. Does anything that a plan can see change?",
        },
    ),
    {
        "selection": Slider("Gaps follow Y and Z", 3, 0, 3, 1),
        "curvature": Slider("Curvature", 1.0, 0.0, 1.5, 0.5),
        "shift": Slider("Hidden values are higher by", 0.0, -1.0, 1.0, 0.25),
    },
    _mistakes,
    "The first mistake is to allow only the analysis's own variables, for fear that any other would change the "
    "question. When the gaps follow Z, leaving it out is what biases the answer. The second is to trust that enough "
    "predictors make a model compatible. A plan can hold every column and still erase a term. Set the first two "
    "sliders to 0 in turn to see each mistake become harmless. Checks can expose a wrong model, but cannot prove a "
    "right one, nor that the data are missing at random. State that assumption, and run a sensitivity analysis.",
    ("Compatible", "MAR", "MNAR", "Sensitivity analysis"),
    (
        Exercise.fixed(
            Pick(
                "A colleague says that with 60 predictors in the imputation model, an interaction is safe. Is it?",
                "Only if the model represents that interaction",
                "Sixty straight-line terms hold no product. Work out what the model implies for the analysis.",
                {
                    "Yes, so many predictors cover everything": "The second plan here has every column there is.",
                    "No, the extra predictors must be removed": "That is the opposite mistake: see the first plan.",
                },
            )
        ),
        Exercise.fixed(
            Pick(
                "Every check passes. What may you write?",
                "We found no misfit, and assume missing at random",
                "Checks see observed values only. Say what was assumed, and show how far the answer depends on it.",
                {
                    "The data were shown to be missing at random": "Move the hidden values. Would any check change?",
                    "The models were shown to be compatible": "A check can find a distortion, but never rule all out.",
                },
            )
        ),
    ),
)
