"""Lessons 5 and 6: judging a model by its residuals."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import expit

from mice_core.arrays import Array
from mice_core.charts.residuals import qq, residual_trend, spread_trend
from mice_core.charts.style import IMPUTED, MODEL, OBSERVED, TRUTH, Spec
from mice_core.charts.teaching import HEIGHT, densities, histograms, tidy
from mice_core.lessons import exercises
from mice_core.lessons.lesson import Lesson, Outcome, Slider, Switch
from mice_core.lessons.questions import Exercise, Pick
from mice_core.lessons.worked import density, lognormal, share_below
from mice_core.models import Design, Normal
from mice_core.models.distributions import Gaussian
from mice_core.shape.residuals import Groups, moment, quantiles, trend

_ROWS, _POINTS = 4_000, 150
_STANDARD = Gaussian(0.0, 1.0)

# Evenly spaced percentiles in random order: a sample with the right shape and almost no luck in it.
_rng = np.random.default_rng(5)
_X, _NOISE = (_rng.permutation(_STANDARD.quantile((np.arange(_ROWS) + 0.5) / _ROWS)) for _ in range(2))
_CHANCE = _rng.random(_ROWS)


def _standardised(values: Array) -> Array:
    return (values - values.mean()) / values.std()


def _skewed(scores: Array, skew: float) -> Array:
    return _standardised(lognormal(0.0, skew).value(scores) if skew else scores)


def _shapes(slope: float, predictor: float, errors: float) -> Outcome:
    x = _skewed(_X, predictor)
    y = 12 + slope * 4 * x + 3 * _skewed(_NOISE, errors)
    design = Design.of(x)
    residuals = Normal().fit(design, y).at(design).score(y)

    def beside_a_normal(values: Array, name: str, title: str) -> Spec:
        edges = values.mean() + values.std() * np.linspace(-4, 6, 41)
        normal = tidy(edges, {"Normal curve": density(Gaussian(values.mean(), values.std()), edges)})
        curves = pd.concat([histograms(edges, {name: values}), normal])
        return densities(curves, {name: OBSERVED, "Normal curve": MODEL}, title)

    marginal, conditional = moment(y, 3), moment(residuals, 3)
    looks = "skewed" if marginal > 0.5 else "about symmetric"
    suits = "are skewed, so it is the wrong model" if conditional > 0.5 else "are about symmetric, as it assumes"
    return Outcome(
        (beside_a_normal(y, "All of y", "y: the marginal shape"), beside_a_normal(residuals, "Given x", "Residual")),
        {"Skewness of y": f"{marginal:z.1f}", "Skewness of the residuals": f"{conditional:z.1f}"},
        f"In these {_ROWS:,} simulated rows the histogram of y is {looks}. The normal model's residuals {suits}.",
    )


SHAPES = Lesson(
    "Marginal shape against conditional shape",
    "On the left is a skewed variable y. On the right is what remains of it after a normal regression on x.",
    Pick(
        "Can y look bell-shaped while a normal model for it is wrong?",
        "Yes",
        "Set the skew of x to 0, the skew of the errors to 0.8 and the slope to 3: x hides the lopsided errors.",
        {"No": "Set the skew of x to 0, the skew of the errors to 0.8 and the slope to 3. Compare the two charts."},
    ),
    {
        "predictor": Slider("Skew of x", 0.6, 0.0, 0.8, 0.1),
        "errors": Slider("Skew of the errors", 0.0, 0.0, 0.8, 0.1),
        "slope": Slider("Slope on x", 1.5, 0.0, 3.0, 0.25),
    },
    _shapes,
    "A gap is drawn from the distribution among rows like its own, so that is the shape that has to be right. The "
    "overall histogram mixes it with the shapes of the predictors. A skewed predictor can lend y a tail that the "
    "model reproduces by itself, and taking logarithms would then spoil a good model. A strong symmetric predictor "
    "can bury a tail that matters. Use the histogram to learn the support, and the residuals to choose the model.",
    ("Marginal shape", "Conditional model", "Residual", "Skewness"),
    (
        Exercise.fixed(
            Pick(
                "Length of stay is strongly skewed. Given diagnosis and age, its residuals look normal. What follows?",
                "The skew alone is no reason to transform",
                "The predictors account for the skew. The support still matters: a stay cannot be negative.",
                {
                    "Take logarithms, as the histogram is skewed": "Which of the two shapes does a draw come from?",
                    "The residuals must be miscalculated": "The opening settings of this lesson show just this.",
                },
            )
        ),
        Exercise.fixed(
            Pick(
                "When are the marginal and the conditional shape the same?",
                "When the predictors explain nothing",
                "With the slope at 0, y is only its errors, and the two charts agree.",
                {
                    "When the sample is large": "More rows sharpen both charts, but do not bring them together.",
                    "When the predictors explain nearly everything": "Then y takes the shape of x. Try the slope at 3.",
                },
            )
        ),
    ),
)

_PLAIN, _SQUARED, _VARYING, _BOTH = "Normal", "Add x²", "Let the spread vary", "Both"
_MEAN, _SPREAD, _TAILS = "Their mean", "Their spread", "Their tails"


@lru_cache(maxsize=128)  # a class tends to try the same settings
def _diagnostics(chart: str, model: str, curvature: float, spread: float, tails: float, selection: float) -> Outcome:
    rng = np.random.default_rng(6)
    errors = _standardised(np.sinh(tails * _NOISE) if tails else _NOISE)
    y = 12 + 3 * _X + curvature * (_X**2 - 1) + 3 * np.exp(spread * _X) * errors
    is_gap = expit(-0.6 + selection * _X) > _CHANCE
    design = Design.of(_X, _X**2) if model in (_SQUARED, _BOTH) else Design.of(_X)
    seen, gaps = design.take(np.flatnonzero(~is_gap)), design.take(np.flatnonzero(is_gap))
    fit = Normal(varying_spread=model in (_VARYING, _BOTH)).fit(seen, y[~is_gap])
    x, residuals, imputed = _X[~is_gap], fit.at(seen).score(y[~is_gap]), fit.at(gaps).sample(rng, (5, gaps.size))

    groups = Groups.of(x)
    by_group = trend(residuals, groups)
    if chart == _MEAN:
        points = pd.DataFrame({"x": x[:_POINTS], "residual": residuals[:_POINTS]})
        left = residual_trend(by_group, points, "x")
    elif chart == _SPREAD:
        left = spread_trend(by_group, "x")
    else:
        left = qq(quantiles(residuals))
    samples = {"Observed": y[~is_gap], "Imputed": imputed, "Hidden": y[is_gap]}
    meanings = {"Observed": OBSERVED, "Imputed": IMPUTED, "Hidden": TRUTH}
    right = densities(histograms(np.linspace(-4, 36, 33), samples), meanings, "y")

    means, sds = by_group["mean"].to_numpy(), by_group["sd"].to_numpy()
    bend, funnel = means[[0, -1]].mean() - means[3:-3].mean(), sds[-3:].mean() / sds[:3].mean()
    # Tails are judged within groups, or a funnel would pass for them.
    far = np.mean(np.abs(residuals - means[groups.member]) > 3 * sds[groups.member])
    faults = {
        "the mean bends, which calls for another mean": abs(bend) > 0.25,
        "the spread changes with x, which calls for a model of the spread": not 0.8 < funnel < 1.25,
        "too many are extreme, which calls for another shape": far > 0.008,
    }
    reading = "; ".join(fault for fault, is_found in faults.items() if is_found) or "nothing is amiss"
    observed = y[~is_gap].mean()
    return Outcome(
        (left | {"height": HEIGHT}, right),
        {
            "Bend": f"{bend:+.2f}",
            "Spread, right / left": f"{funnel:.2f}",
            "Beyond 3 SD": f"{far:.1%}",
            "Imputed − observed": f"{imputed.mean() - observed:+.1f}",
        },
        f"In the residuals, {reading}. A right model gives a bend near 0, a ratio near 1 and about "
        f"{2 * share_below(_STANDARD, -3):.1%} beyond 3 SD. The mean is {observed:.1f} where observed and "
        f"{imputed.mean():.1f} where imputed; the hidden values have {y[is_gap].mean():.1f}.",
    )


DIAGNOSTICS = Lesson(
    "Reading diagnostics",
    "Give the data a fault, find its mark in the residuals, and try a remedy. Green is what a right model gives.",
    Pick(
        "The imputed values are higher than the observed ones. Is the model at fault?",
        "Not necessarily",
        "The imputed values match the hidden ones. Set “Gaps follow x” to 0, and the difference goes away.",
        {"Yes, they should agree": "Compare the imputed values with the hidden ones, then set “Gaps follow x” to 0."},
    ),
    {
        "curvature": Slider("Curvature", 0.0, 0.0, 2.0, 0.25),
        "spread": Slider("Growing spread", 0.0, 0.0, 0.6, 0.1),
        "tails": Slider("Heavy tails", 0.0, 0.0, 1.2, 0.2),
        "selection": Slider("Gaps follow x", 1.2, 0.0, 2.0, 0.2),
        "chart": Switch("Residuals to look at", (_MEAN, _SPREAD, _TAILS)),
        "model": Switch("Imputation model", (_PLAIN, _SQUARED, _VARYING, _BOTH)),
    },
    _diagnostics,
    "Each fault has its own mark and its own remedy. A bend means the mean is wrong, so add a term. If the spread "
    "changes, let it vary. Neither is a reason to give up the normal family. Heavy tails survive both "
    "remedies, and they do call for another shape, such as the flexible model. A difference between observed and "
    "imputed values is no fault in itself: here the rows with gaps have a higher x, so they should have a "
    "higher y. Compare the two among rows with similar predictors, as the Check page does.",
    ("Residual", "MAR"),
    (
        exercises.TELLING_CHECK,
        Exercise.fixed(
            Pick(
                "The residuals form a U against age. What is the first thing to try?",
                "Add a curve in age to the predictors",
                "A U says that the mean is wrong at both ends of age. Mend that before judging the shape.",
                {
                    "Switch to a log-normal model": "A new family need not straighten the mean. What does a U say?",
                    "Let the spread vary": "That is for an uneven spread. Try it here against curvature.",
                    "Make more imputations": "More draws from a wrong model are just as wrong.",
                },
            )
        ),
    ),
)
