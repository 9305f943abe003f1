"""The nine exercises: five on choosing a model, and four on compatibility."""

from __future__ import annotations

import numpy as np

from mice_core.arrays import Generator
from mice_core.lessons.questions import Calculation, Exercise, Pick
from mice_core.lessons.worked import (
    Odds,
    implied_analysis,
    lognormal,
    moments,
    share_below,
    value_at,
)
from mice_core.models.distributions import Gaussian


def _among(rng: Generator, low: float, high: float, step: float) -> float:
    return round(float(rng.choice(np.arange(low, high + step / 2, step))), 6)


# Each model: a variable that calls for it, and why it would not suit the others.
_MODELS = {
    "Normal": (
        "An assay is reported net of its background, so it can fall below zero. Given the predictors, its errors "
        "look symmetric and equally wide everywhere",
        "A normal model is symmetric and allows every value. Does this variable?",
    ),
    "Log-normal": (
        "A hormone level is always above zero. Given the predictors it has a long right tail, and it varies more "
        "where it is higher",
        "A log-normal model needs values above zero, and gives them a long right tail with no ceiling.",
    ),
    "Truncated normal": (
        "A dial reads from 0 to 50 and nothing else can occur. Readings are bell-shaped and come close to both ends, "
        "without piling up on either",
        "Truncation is for a bell shape cut by true bounds, with no pile on them. Is that what is described?",
    ),
    "Two-part": (
        "Half of the patients spent exactly nothing on medicines last year. The others spent varying amounts",
        "Two parts are for a pile of rows on one exact value. Nothing of the kind is described.",
    ),
}


def _first_model(model: str = "Normal") -> Pick:
    return Pick(
        f"{_MODELS[model][0]}. Which model would you try first?",
        model,
        f"{model}: it allows just the values that can occur, and it is the simplest model with the shape described. "
        "That makes it a first choice only. Its mean and its residuals still have to be checked.",
        {other: hint for other, (_, hint) in _MODELS.items() if other != model},
    )


def _log_draw(mean: float = 1.2, sd: float = 0.3, z: float = 1.0) -> Calculation:
    model, log = lognormal(mean, sd), value_at(Gaussian(mean, sd), z)
    drawn = value_at(model, z)
    return Calculation(
        f"For one row, log Y is normal with mean {mean:.2f} and SD {sd:.2f}. The random draw is z = {z:g}. "
        "What value is imputed for Y?",
        drawn,
        f"Draw on the log scale: {mean:.2f} + {sd:.2f} × {z:g} = {log:.2f}. Go back: exp({log:.2f}) = {drawn:.3f}.",
        {
            log: "That is the draw on the log scale. One step remains.",
            value_at(model, 0): "That is the median. It makes no use of z.",
            moments(model)[0]: "That is the mean. An imputation is a draw, so z must enter.",
            value_at(model, 0) + sd * z: "You added the noise after leaving the log scale. Add it before.",
            value_at(model, sd * z): "You multiplied z by the variance. Use the SD.",
            10**log: "The logarithm here is the natural one, so undo it with exp.",
        },
        "First find mean + SD × z, and then undo the logarithm.",
    )


def _clipping(lower: float = 10, upper: float = 30) -> Pick:
    centre, sd = lower + (upper - lower) / 4, (upper - lower) / 4
    piled = share_below(Gaussian(centre, sd), lower)
    return Pick(
        f"A variable lies between {lower:g} and {upper:g}. A colleague draws from a normal model and raises every "
        f"value under {lower:g} to {lower:g}. How does that differ from a truncated normal draw?",
        f"It heaps values on exactly {lower:g}",
        f"All the probability under {lower:g} lands on one point: with mean {centre:g} and SD {sd:g}, {piled:.1%} of "
        "the draws. A truncated model shares that probability out over the whole range, and heaps nothing anywhere.",
        {
            "It does not: both stay in range": "Two distributions can share a range. Where do the low draws end up?",
            f"It still lets values under {lower:g} through": "Every low draw is raised. Ask where to.",
            f"It leaves too few values near {lower:g}": "The reverse. Lower this lesson's mean, and watch.",
        },
    )


def _which_part(q: float = 0.25, first: float = 0.10, second: float = 0.60) -> Pick:
    def parts(*is_positive: bool) -> str:
        return ", then ".join("positive" if each else "zero" for each in is_positive).capitalize()

    def step(u: float) -> str:
        return f"{u:.2f} ≤ {q:.2f} picks the positive part" if u <= q else f"{u:.2f} > {q:.2f} picks zero"

    a, b = first <= q, second <= q
    return Pick(
        f"A patient's chance of any cost is q = {q:.2f}, and a draw with u ≤ q is positive. "
        f"Which parts do u = {first:.2f} and then u = {second:.2f} pick?",
        parts(a, b),
        f"{step(first)}, and {step(second)}. Only a positive pick goes on to draw an amount.",
        {
            parts(not a, not b): "You have the rule backwards: q is the chance of a positive cost, not of zero.",
            parts(not a, b): f"Compare the first draw, {first:.2f}, with q again. Each draw decides for itself.",
            parts(a, not b): f"Compare the second draw, {second:.2f}, with q again. Each draw decides for itself.",
        },
    )


_TELLING_CHECKS = (
    ("Plot the residuals against a predictor", "A bend or a funnel there shows a wrong mean or a wrong spread"),
    ("Compare the tails with what the model predicts", "A model can get the middle right and the extremes wrong"),
    ("Count the imputed values that lie on the bounds", "A heap that the observed rows lack is the mark of clipping"),
    ("Plot the imputed values against a predictor", "They may ignore a relationship that the observed rows show"),
)


def _telling_check(which: int = 0, lower: float = 0, upper: float = 100) -> Pick:
    check, reason = _TELLING_CHECKS[which]
    return Pick(
        f"A score runs from {lower:g} to {upper:g}, and every imputed value lies in that range. "
        "Which of these could still expose a poor model?",
        check,
        f"{reason}, with every value in range. Bent residuals, a wrong tail, a heap on a bound and a lost "
        "relationship all pass a check of the range.",
        {
            "Look at the smallest and largest imputed values": "That is the range again, which is known to be fine.",
            "Confirm that no gaps remain": "Any method fills every gap, however badly.",
            "Nothing: possible values are enough": "Filling every gap with the midpoint would stay in range too.",
        },
    )


def _extra_predictor(auxiliary: str = "Z", incomplete: str = "X", outcome: str = "Y") -> Pick:
    return Pick(
        f"The analysis regresses {outcome} on {incomplete}. You impute {incomplete} with the help of {auxiliary}. "
        f"For the two to be compatible, must {auxiliary} join the analysis?",
        "No, if the joint model still implies the analysis",
        f"{auxiliary} may sharpen the imputations and stay out of the analysis. The test is whether averaging the "
        f"joint model over {auxiliary} gives back the planned regression, and that has to be checked.",
        {
            "Yes, both need the same variables": "In this lesson Z imputes X, yet Y on X alone stays a straight line.",
            "No, an extra predictor can never do harm": "Too generous. What must still hold once it is averaged out?",
        },
    )


def _analysis_mean(x: float = 2, effect: float = 2) -> Calculation:
    mean = implied_analysis(x, effect)[0]
    return Calculation(
        f"Given X, the mean of Z is 0.5X. Given both, the mean of Y is 2 + 3X + {effect:g}Z. "
        f"What is the mean of Y at X = {x:g}, with Z unknown?",
        mean,
        f"Put in Z's mean: 2 + 3X + {effect:g} × 0.5X = 2 + {(mean - 2) / x:g}X. At X = {x:g} that is {mean:g}.",
        {
            implied_analysis(x, 0)[0]: "You dropped Z. Left out of the analysis, its effect still travels with X.",
            mean - 2: "The intercept is missing.",
            implied_analysis(x, 2 * effect)[0]: "You set Z equal to X. On average it is half of X.",
        },
        "Replace Z by its mean at this X.",
    )


def _imputed_probability(
    y: int = 0, z: int = 0, exposed: tuple[float, float] = (0.2, 0.6), risks: tuple[float, float] = (0.10, 0.25)
) -> Calculation:
    odds = Odds.of(exposed[z], risks, y)
    chances = risks if y else (1 - risks[0], 1 - risks[1])
    return Calculation(
        f"P(X = 1) is {exposed[0]:.2f} if Z = 0 and {exposed[1]:.2f} if Z = 1. P(Y = 1) is {risks[0]:.2f} if X = 0 "
        f"and {risks[1]:.2f} if X = 1. What is P(X = 1) for a record with Y = {y} and Z = {z}?",
        odds.probability,
        f"Odds from Z: {exposed[z]:.2f} / {1 - exposed[z]:.2f} = {odds.prior:.4g}. Likelihood ratio of Y = {y}: "
        f"{chances[1]:.2f} / {chances[0]:.2f} = {odds.ratio:.4g}. Their product is {odds.posterior:.4g}, "
        f"so the probability is {odds.posterior:.4g} / {1 + odds.posterior:.5g} = {odds.probability:.4f}.",
        {
            exposed[z]: "That uses Z alone. The outcome is evidence too.",
            odds.posterior: "Those are the odds. Turn them into a probability.",
            Odds.of(exposed[z], risks, 1 - y).probability: f"That is for Y = {1 - y}. Use the chances of Y = {y}.",
            Odds.of(exposed[1 - z], risks, y).probability: f"That is for Z = {1 - z}.",
            Odds(odds.prior, 1 / odds.ratio).probability: "Your likelihood ratio is upside down: X = 1 goes on top.",
            exposed[z] * odds.ratio: "The likelihood ratio multiplies the odds, not the probability.",
            1 - odds.probability: "That is the probability of X = 0.",
            100 * odds.probability: "Right as a percentage. Give it as a probability, between 0 and 1.",
        },
        "Multiply the odds from Z by the likelihood ratio of Y, and then convert: odds / (1 + odds).",
    )


def _why_not_normal(slope: float = 2, curvature: float = 0.5) -> Pick:
    mean = f"1 + {slope:g}X + {curvature:g}X²"
    return Pick(
        f"Y is normal around {mean}, and X is normal given Z. Why not impute X by a normal linear regression on Y "
        "and Z?",
        "X given Y and Z is not normal with a linear mean",
        f"The right density has the factor exp(−[Y − ({mean})]² / 2), with X to the fourth power inside. It can be "
        "lopsided or have two peaks. A normal regression cannot follow it, so it need not keep the X² term.",
        {
            "The outcome must never be used to impute": "It must be used, or imputed X would be unrelated to Y.",
            "Z is not in the analysis": "An auxiliary is welcome. Look at the shape of the product instead.",
            "X itself is not normal given Z": "It is. What happens when that is multiplied by the likelihood?",
        },
    )


_STUDIES = (
    ("waist size", "BMI", "blood pressure"),
    ("last year's grade", "test score", "later income"),
    ("a partner's report", "alcohol intake", "liver stiffness"),
    ("a step count", "exercise", "resting pulse"),
)

FIRST_MODEL = Exercise(_first_model, lambda rng: {"model": str(rng.choice(list(_MODELS)))})
LOG_DRAW = Exercise(
    _log_draw,
    lambda rng: {
        "mean": _among(rng, 0.8, 2.5, 0.1),
        "sd": _among(rng, 0.2, 0.7, 0.1),
        "z": float(rng.choice([-1.5, -1, -0.5, 0.5, 1, 1.5, 2])),
    },
)
CLIPPING = Exercise(_clipping, lambda rng: {"lower": _among(rng, 0, 20, 5), "upper": _among(rng, 40, 100, 20)})
WHICH_PART = Exercise(
    _which_part,
    lambda rng: {
        "q": _among(rng, 0.25, 0.75, 0.1),
        "first": _among(rng, 0.1, 0.9, 0.1),
        "second": _among(rng, 0.02, 0.92, 0.1),
    },
)
TELLING_CHECK = Exercise(
    _telling_check, lambda rng: {"which": int(rng.integers(len(_TELLING_CHECKS))), "upper": _among(rng, 10, 90, 10)}
)
EXTRA_PREDICTOR = Exercise(
    _extra_predictor, lambda rng: dict(zip(("auxiliary", "incomplete", "outcome"), rng.choice(_STUDIES).tolist()))
)
ANALYSIS_MEAN = Exercise(
    _analysis_mean, lambda rng: {"x": float(rng.choice([-3, -2, -1, 1, 3, 4])), "effect": _among(rng, 1, 6, 1)}
)
IMPUTED_PROBABILITY = Exercise(
    _imputed_probability,
    lambda rng: {
        "y": int(rng.integers(2)),
        "z": int(rng.integers(2)),
        "exposed": (_among(rng, 0.2, 0.4, 0.1), _among(rng, 0.5, 0.8, 0.1)),
        "risks": (_among(rng, 0.05, 0.2, 0.05), _among(rng, 0.35, 0.6, 0.05)),
    },
)
WHY_NOT_NORMAL = Exercise(
    _why_not_normal, lambda rng: {"slope": _among(rng, 2, 4, 1), "curvature": _among(rng, 0.25, 1.5, 0.25)}
)
