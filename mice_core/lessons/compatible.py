"""Lessons 7 to 9: three imputation models that are richer than their analysis, and keep it."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.charts.compatibility import record_curves
from mice_core.charts.style import IMPUTED, MODEL, MUTED, OBSERVED, TRUTH
from mice_core.charts.teaching import HEIGHT, densities, histograms, probabilities, scatter, tidy
from mice_core.lessons import exercises
from mice_core.lessons.lesson import Lesson, Outcome, Slider, Switch
from mice_core.lessons.questions import Exercise, Pick
from mice_core.lessons.worked import Odds, Product, density, implied_analysis, normal_example, quadratic_outcome
from mice_core.models import Design, Fit, Normal
from mice_core.models.distributions import Gaussian
from mice_core.sampler import draws

_DRAWN, _PLAIN = "Drawn from", "Plain normal regression"  # as the Compatibility page names them
_ROWS, _POINTS = 6_000, 150
_Z = "The record's Z"


def _auxiliary(y: float, z: float, effect: float) -> Outcome:
    product = normal_example(y, z, effect)
    mean, sd = product.moments()
    intercept, variance = implied_analysis(0, effect)
    slope = implied_analysis(1, effect)[0] - intercept
    alone = Product(Gaussian(0.0, 1.0), lambda x: Gaussian(intercept + slope * x, variance**0.5), y)
    x = np.linspace(-4, 5, 136)
    curves = {"From Z alone": density(product.covariate, x), "From Y alone": alone.density(x)}
    drawn = histograms(np.linspace(-4, 5, 46), {"The sampler's draws": product.sample(np.random.default_rng(7), 2_000)})
    meanings = {"From Z alone": MUTED, "From Y alone": OBSERVED, "From both": MODEL, "The sampler's draws": IMPUTED}
    frame = pd.concat([drawn, tidy(x, curves | {"From both": product.density(x)})])
    return Outcome(
        (densities(frame, meanings, "The missing X"),),
        {
            "Mean of X": f"{mean:.3f}",
            "SD of X": f"{sd:.4f}",
            "SD without Z": f"{alone.moments()[1]:.4f}",
            "Implied analysis": f"{intercept:.3g} + {slope:.3g}X",
        },
        f"Precisions add: 1 / 0.75 from Z and 3² / 4 from Y make {sd**-2:.3f}, so X has an SD of {sd:.4f} around "
        f"{mean:.3f}; without Z it would be drawn around {alone.moments()[0]:.3f}. Averaged over Z, the mean of Y is "
        f"2 + 3X + {effect:g} × 0.5X = {intercept:.3g} + {slope:.3g}X, "
        f"with variance 4 + {effect:g}² × 0.75 = {variance:.4g}: still a straight line with an even spread.",
    )


AUXILIARY = Lesson(
    "An auxiliary that leaves the analysis intact",
    "The analysis is Y on X, and X has gaps. An auxiliary Z is 0.5X plus noise, and Y is 2 + 3X + 2Z plus noise.",
    Pick(
        "Z imputes X but is left out of the analysis. If Z acts more strongly on Y, then Y on X…",
        "Stays a straight line",
        "Raise the effect of Z: the true slope changes, since Z travels with X, but the form of the analysis holds.",
        {
            "Starts to curve": "Raise the effect of Z, and watch the implied analysis.",
            "Needs Z to be valid": "Y on X asks a question of its own. Move the effect of Z, and watch its answer.",
        },
    ),
    {
        "y": Slider("The record's Y", 10.0, -6.0, 14.0, 0.5),
        "z": Slider(_Z, 1.0, -2.0, 2.0, 0.25),
        "effect": Slider("Effect of Z on Y", 2.0, 0.0, 4.0, 0.5),
    },
    _auxiliary,
    "To check compatibility, write down one joint distribution and derive two things from it: the distribution to "
    "impute from, and the regression to be analysed. Here the first uses Y and Z, and the second comes out as a "
    "plain regression of Y on X. So the imputation may know more than the analysis. Move the record's Z: it "
    "shifts the draws even when it hardly narrows them, and that removes the bias when gaps follow Z. The gap "
    "still gets a draw, not the curve's mean.",
    ("Analysis", "Auxiliary", "Compatible"),
    (exercises.EXTRA_PREDICTOR, exercises.ANALYSIS_MEAN),
)


@lru_cache(maxsize=16)
def _half_imputed(curvature: float) -> tuple[Fit, Array, dict[str, Array]]:
    """A simulated study: the normal regression of X on Y and Z, then Y and each version of X in the rows with gaps."""
    rng = np.random.default_rng(8)
    z = rng.standard_normal(_ROWS)
    x = Gaussian(0.5 * z, 1.0).sample(rng, z.shape)
    y = quadratic_outcome(x, curvature).sample(rng, z.shape)
    seen, gaps = np.split(np.arange(_ROWS), 2)
    design = Design.of(y, z)
    regression = Normal().fit(design.take(seen), x[seen])

    def weight(candidates: Array, rows: Array) -> Array:
        return -0.5 * quadratic_outcome(candidates, curvature).score(y[gaps][rows]) ** 2

    versions = {
        "Hidden": x[gaps],
        _DRAWN: draws.draw(lambda rows: Gaussian(0.5 * z[gaps][rows], 1.0), weight, len(gaps), True, rng),
        _PLAIN: regression.at(design.take(gaps)).sample(rng, gaps.shape),
    }
    return regression, y[gaps], versions


@lru_cache(maxsize=128)  # a class tends to try the same settings
def _quadratic(y: float, z: float, curvature: float) -> Outcome:
    product = Product(Gaussian(0.5 * z, 1.0), lambda x: quadratic_outcome(x, curvature), y)
    regression, outcomes, versions = _half_imputed(curvature)
    x = np.linspace(-7, 4, 166)
    curves = {
        "Its own model": density(product.covariate, x),
        "Likelihood (rescaled)": product.likelihood(x),
        _DRAWN: product.density(x),
        _PLAIN: density(regression.at(Design.of(np.array([y]), np.array([z]))), x),
    }
    frame = tidy(x, curves).set_axis(["curve", "value", "height"], axis=1)
    left = record_curves(frame, "The record's missing X") | {"height": HEIGHT}

    colours = {_DRAWN: IMPUTED, _PLAIN: MUTED}
    fitted = {name: Normal().fit(Design.of(xs, xs**2), outcomes).coefficients[0] for name, xs in versions.items()}
    across = np.linspace(-3.5, 3.5, 29)
    lines = tidy(across, {name: np.polyval(each[::-1], across) for name, each in fitted.items()})
    points = pd.concat([tidy(versions[name][:_POINTS], {name: outcomes[:_POINTS]}) for name in colours])
    right = scatter(points, {"Hidden": TRUTH} | colours, ("Imputed X, many records", "Y"), lines)

    at = np.array([0.0, 1.0, 2.0])
    exponents = -0.5 * (product.covariate.score(at) ** 2 + product.outcome(at).score(np.asarray(y)) ** 2)
    mean, sd = product.moments()
    return Outcome(
        (left, right),
        {
            "X² in the hidden values": f"{fitted['Hidden'][2]:z.2f}",
            "X² from the product": f"{fitted[_DRAWN][2]:z.2f}",
            "X² from the regression": f"{fitted[_PLAIN][2]:z.2f}",
        },
        "Up to a constant, the product is exp({:.4g}) at X = 0, exp({:.4g}) at 1 and exp({:.4g}) at 2. ".format(
            *exponents
        )
        + f"These are heights, not probabilities. Its mean is {mean:.3f} and its SD {sd:.3f}. The coefficients of X² "
        f"are fitted to {len(outcomes):,} simulated records whose X was hidden.",
    )


QUADRATIC = Lesson(
    "A curved analysis: model times likelihood",
    "The analysis is Y = 1 + 2X + 0.5X² plus noise. X is drawn from a product: its model times the likelihood of Y.",
    Pick(
        "With a strong curve and a low Y, the right distribution for X has…",
        "Two peaks",
        "Set the curvature to 1.5 and Y to 3: an X on either side of the parabola explains that Y.",
        {
            "One bell-shaped peak": "Set the curvature to 1.5 and Y to 3. How many values of X give that Y?",
            "No peak": "Set the curvature to 1.5 and Y to 3, and look at the orange curve.",
        },
    ),
    {
        "y": Slider("The record's Y", 4.0, -1.0, 10.0, 0.5),
        "z": Slider(_Z, 0.0, -3.0, 3.0, 0.5),
        "curvature": Slider("Curvature (coefficient of X²)", 0.5, 0.0, 1.5, 0.25),
    },
    _quadratic,
    "X's own covariate model proposes values, and the analysis itself, square included, says how well each would "
    "explain the outcome. Their product is the compatible distribution, and it is what this app draws from once an "
    "analysis is stated. A normal regression of X on Y and Z looks reasonable, but it can only lay its draws along "
    "a straight band. Those rows then dilute the curve that the study set out to measure. With the curvature at 0 "
    "the two agree.",
    ("Covariate model", "Likelihood", "Compatible"),
    (
        exercises.WHY_NOT_NORMAL,
        Exercise.fixed(
            Pick(
                "After the normal regression you compute X² from each imputed X. Does that rescue the curve?",
                "No: the imputed X never knew about the curve",
                "The right-hand chart does just that, and its curve is too flat. The square must shape the draw.",
                {
                    "Yes: the analysis then has its X² term": "The right-hand chart does that. Compare its curves.",
                    "Yes, given enough rows": "The chart has thousands. More rows only make a bias more precise.",
                },
            )
        ),
    ),
)

_RECORDS = {f"Y = {y}, Z = {z}": (y, z) for z in (1, 0) for y in (1, 0)}


def _logistic(record: str, x0: float, x1: float, y0: float, y1: float) -> Outcome:
    exposed = (x0, x1)
    every = {name: Odds.of(exposed[z], (y0, y1), y) for name, (y, z) in _RECORDS.items()}
    heights = {
        "From Z alone": np.array([exposed[z] for _, z in _RECORDS.values()]),
        "From Z and Y": np.array([odds.probability for odds in every.values()]),
    }
    meanings = {"From Z alone": MUTED, "From Z and Y": IMPUTED}
    odds = every[record]
    ratio = every["Y = 1, Z = 1"].posterior / every["Y = 0, Z = 1"].posterior
    return Outcome(
        (probabilities(tidy(np.array(list(_RECORDS)), heights), meanings, "Chance of imputing X = 1", record),),
        {
            "Odds from Z": f"{odds.prior:.4g}",
            "× likelihood ratio": f"{odds.ratio:.4g}",
            "= odds of X = 1": f"{odds.posterior:.4g}",
            "Probability": f"{odds.probability:.4f}",
        },
        f"For {record}, the odds are {odds.prior:.4g} × {odds.ratio:.4g} = {odds.posterior:.4g}. At either Z, the "
        f"imputation odds for Y = 1 are {ratio:.3g} times those for Y = 0. That is the analysis's own odds ratio: its "
        f"intercept is {np.log(y0 / (1 - y0)):z.3f} and its coefficient is log {ratio:.3g} = {np.log(ratio):z.3f}.",
    )


def _chance(label: str, start: float) -> Slider:
    return Slider(label, start, 0.05, 0.95, 0.05)


LOGISTIC = Lesson(
    "A logistic analysis, as odds",
    "An exposure X has gaps, Y is an event, and Z predicts X. Z gives the first odds, and the outcome updates them.",
    Pick(
        "If X made no difference to the risk of Y, seeing Y = 1 would move the odds of X = 1…",
        "Not at all",
        "Set both risks equal: the likelihood ratio is 1, and each pair of bars is level.",
        {
            "Up": "Set both risks equal, and watch the likelihood ratio.",
            "Down": "Set both risks equal, and compare each pair of bars.",
        },
    ),
    {
        "y0": _chance("Risk of Y if X = 0", 0.10),
        "y1": _chance("Risk of Y if X = 1", 0.25),
        "x0": _chance("Chance of X if Z = 0", 0.20),
        "x1": _chance("Chance of X if Z = 1", 0.60),
        "record": Switch("The record", tuple(_RECORDS)),
    },
    _logistic,
    "This is the last lesson's product with only two candidates, so it can be done by hand. Using the outcome to "
    "impute a predictor is not circular: it passes on to the imputed rows the association that the model holds, "
    "and no more. The odds ratio comes through whatever Z says about X. That rests on Z having no effect on Y once "
    "X is known. If it had one, the analysis implied for Y on X would have to be worked out again.",
    ("Odds", "Likelihood", "Auxiliary"),
    (
        exercises.IMPUTED_PROBABILITY,
        Exercise.fixed(
            Pick(
                "X is imputed from Z alone, without Y. The estimated odds ratio will be…",
                "Pulled towards 1",
                "The imputed rows keep only the link to Y that passes through Z, and dilute the observed ones.",
                {
                    "Unbiased, as the outcome was kept out": "In the imputed rows, what would tie X to Y?",
                    "Exaggerated": "The grey bars are the same for Y = 0 and Y = 1. What association is that?",
                },
            )
        ),
    ),
)
