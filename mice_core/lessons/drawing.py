"""Lessons 1 to 4: what one draw looks like under each of four models."""

from __future__ import annotations

import numpy as np

from mice_core.charts.style import IMPUTED, MODEL, MUTED, SEVERITY, TRUTH
from mice_core.charts.teaching import densities, tidy
from mice_core.lessons import exercises
from mice_core.lessons.lesson import Lesson, Outcome, Slider, Switch
from mice_core.lessons.questions import Exercise, Pick
from mice_core.lessons.worked import density, lognormal, moments, quantile_at, share_below, value_at
from mice_core.models.distributions import Gaussian, Restricted
from mice_core.models.two_part import Mixture

WRONG = SEVERITY["problem"]
_STANDARD = Gaussian(0.0, 1.0)
_Z = Slider("The random draw, z", 0.5, -3.0, 3.0, 0.1)
_REAL, _BELOW_LIMIT = "Real", "Below a limit"


def _normal_draw(x: float, sd: float, z: float, missing: float) -> Outcome:
    model, kept = Gaussian(12 + 1.5 * x, sd), 1 - missing / 100
    mean, drawn = value_at(model, 0), value_at(model, z)
    y = np.linspace(-5, 35, 201)
    curves = tidy(y, {"Gaps drawn": density(model, y), "Gaps set to the mean": kept * density(model, y)})
    meanings = {"Gaps drawn": MODEL, "Gaps set to the mean": WRONG, "This draw": IMPUTED}
    heap = tidy(mean, {"Gaps set to the mean": 1 - kept})
    # The SD shrinks by √kept and the rows are overcounted by 1 / kept, so the standard error is `kept` of the true one.
    coverage = 2 * share_below(_STANDARD, quantile_at(_STANDARD, 0.975) * kept) - 1
    return Outcome(
        (densities(curves, meanings, "Biomarker (mg/L)", {"This draw": drawn}, heap),),
        {
            "Mean": f"{mean:.2f}",
            "This draw": f"{drawn:.2f}",
            "SD if set to the mean": f"{sd * kept**0.5:.2f}",
            "Coverage if so": f"{coverage:.0%}",
        },
        f"The draw is 12 + 1.5 × {x:g} + {sd:g} × {z:g} = {drawn:.2f} mg/L. Setting {missing:g}% of such patients to "
        f"{mean:g} instead leaves an SD of {sd * kept**0.5:.2f} where the true one is {sd:g}. In a large study, a 95% "
        f"interval for their mean would then hold the truth {coverage:.0%} of the time.",
    )


NORMAL_DRAW = Lesson(
    "A normal draw, and why not the mean",
    "A biomarker follows a normal model around 12 + 1.5x. One patient's value is missing, and has to be filled in.",
    Pick(
        "If more and more gaps are filled with the mean, 95% intervals hold the truth…",
        "Less often",
        "Raise the share missing: the spread shrinks, the study seems larger than it is, and coverage falls.",
        {
            "Just as often": "Raise the share missing, and watch the coverage.",
            "More often": "The intervals do get shorter. Raise the share missing and see what that costs.",
        },
    ),
    {
        "x": Slider("The patient's x", 2.0, -2.0, 6.0, 0.5),
        "sd": Slider("Residual SD", 3.0, 1.0, 5.0, 0.5),
        "z": _Z,
        "missing": Slider("Share missing (%)", 30, 0, 80, 5),
    },
    _normal_draw,
    "The mean is the best single guess, but real patients scatter around it. A table full of best guesses is tidier "
    "than any real one, and every analysis then claims too much. A draw puts the scatter back. Drawing several "
    "times, with the model's coefficients drawn afresh each time too, lets the answers disagree by as much as the "
    "gaps warrant. The normal model allows any value. That suits this biomarker, which is measured net of a "
    "background and can be negative; it would not suit a weight.",
    ("Gap", "Conditional model", "Draw", "Coverage"),
    (
        exercises.FIRST_MODEL,
        Exercise.fixed(
            Pick(
                "A colleague fills each gap with its own regression prediction, not the overall mean. Is that enough?",
                "No: the scatter around the line is still lost",
                "The filled points lie exactly on the line, so correlations look stronger and errors smaller than "
                "they are. This lesson's heap is just that, seen at one x.",
                {
                    "Yes: each patient gets a value of their own": "Patients who share an x still share a value.",
                    "Yes, if it is repeated twenty times": "Twenty identical tables say no more than one.",
                },
            )
        ),
    ),
)


def _log_scale(mean: float, sd: float, z: float) -> Outcome:
    model = lognormal(mean, sd)
    median, average, drawn = value_at(model, 0), moments(model)[0], value_at(model, z)
    log = value_at(Gaussian(mean, sd), z)
    y = np.linspace(0, max(15, 1.1 * drawn, value_at(model, 2)), 241)
    meanings = {"Model": MODEL, "Median": MUTED, "Mean": TRUTH, "This draw": IMPUTED}
    marks = {"Median": median, "Mean": average, "This draw": drawn}
    return Outcome(
        (densities(tidy(y, {"Model": density(model, y)}), meanings, "Yearly spending", marks),),
        {name: f"{value:.3f}" for name, value in marks.items()} | {"Mean over median": f"{average / median - 1:+.0%}"},
        f"The draw is exp({mean:g} + {sd:g} × {z:g}) = exp({log:.2f}) = {drawn:.3f}. The median is exp({mean:g}) = "
        f"{median:.3f}, and the mean is exp({mean:g} + {sd:g}² / 2) = {average:.3f}.",
    )


LOG_SCALE = Lesson(
    "The log scale: median, mean and draw",
    "Spending is positive with a long right tail, so the normal model is put on its logarithm.",
    Pick(
        "If the SD of the logarithm grows, which of these rises?",
        "The mean only",
        "Raise the SD: the median stays at exp of the log mean, while the longer tail pulls the mean up.",
        {
            "Mean and median": "Raise the SD, and watch the median's line.",
            "Neither": "That holds on the log scale. Raise the SD, and watch the mean's line.",
        },
    ),
    {
        "mean": Slider("Mean of the logarithm", 1.5, 0.5, 2.5, 0.1),
        "sd": Slider("SD of the logarithm", 0.4, 0.1, 1.0, 0.05),
        "z": _Z,
    },
    _log_scale,
    "Noise is added on the log scale, and only then is the value taken back, so it can never be negative. Taking "
    "back the log mean without noise gives the median, which understates average spending. Correcting that to the "
    "mean is no cure either: it is mean imputation again. Draws get both right by themselves. A logarithm needs "
    "values above zero, and promises nothing about a straight mean, an even spread or the far tail.",
    ("Median", "Draw", "Support"),
    (
        exercises.LOG_DRAW,
        Exercise.fixed(
            Pick(
                "Every gap is filled with exp of its predicted logarithm. Total spending will be…",
                "Too low",
                "Each gap gets its median, and in a right-skewed distribution the median is below the mean.",
                {
                    "About right": "Is exp of the log mean the mean or the median?",
                    "Too high": "Compare the median's line with the mean's.",
                },
            )
        ),
    ),
)


def _truncating(mean: float, sd: float, u: float) -> Outcome:
    normal = Gaussian(mean, sd)
    truncated = Restricted(normal, 0.0, 100.0)
    below, above = share_below(normal, 0), 1 - share_below(normal, 100)
    drawn, clipped = quantile_at(truncated, u), float(np.clip(quantile_at(normal, u), 0, 100))
    y = np.concatenate([[-6, -1e-6], np.linspace(0, 100, 101), [100 + 1e-6, 112]])
    curves = tidy(y, {"Truncated": density(truncated, y), "Clipped": density(normal, y) * ((y >= 0) & (y <= 100))})
    meanings = {"Truncated": MODEL, "Clipped": WRONG, "This draw, truncated": IMPUTED}
    heaps = tidy(np.array([0.0, 100.0]), {"Clipped": np.array([below, above])})
    target = share_below(normal, drawn)
    return Outcome(
        (densities(curves, meanings, "Test score", {"This draw, truncated": drawn}, heaps),),
        {
            "Truncated draw": f"{drawn:.2f}",
            "Clipped draw": f"{clipped:.2f}",
            "Clipped onto a bound": f"{below + above:.1%}",
        },
        f"The normal has {below:.6f} of its probability below 0 and {1 - above:.6f} below 100. Going {u:g} of the way "
        f"from one to the other gives {target:.5f}, which is z = {(drawn - mean) / sd:.3f}, a score of {drawn:.2f}.",
    )


TRUNCATING = Lesson(
    "Truncating against clipping",
    "A test score cannot leave the range 0 to 100, but a normal curve can. There are two ways to keep draws inside.",
    Pick(
        "With the mean at 90, which way gives many scores of exactly 100?",
        "Clipping",
        "Move the mean to 90: clipping heaps the whole upper tail on 100, while truncating lifts the curve evenly.",
        {
            "Truncating": "Move the mean to 90, and see whose colour the bar has.",
            "Both": "Move the mean to 90. Only one of them has a bar.",
        },
    ),
    {
        "mean": Slider("Mean before the bounds", 50, 0, 100, 5),
        "sd": Slider("SD before the bounds", 20, 5, 40, 1),
        "u": Slider("The random draw, u", 0.8, 0.01, 0.99, 0.01),
    },
    _truncating,
    "Both keep every score in range, so a check of the range cannot tell them apart. Clipping invents a crowd of "
    "people with exactly the top or bottom score. Truncating picks a percentile within the part of the curve that "
    "is possible. It is right only if the bounds are true limits, not merely the smallest and largest values seen, "
    "and it does nothing for a wrong mean. If real people do pile up on a bound, the next lesson applies.",
    ("Support", "Truncating", "Clipping", "Point mass"),
    (
        exercises.CLIPPING,
        Exercise.fixed(
            Pick(
                "The observed weights run from 41 to 163 kg. Should the model be truncated there?",
                "No: those are not limits of what is possible",
                "Bounds come from what the variable means. Someone with a gap may well weigh 170 kg.",
                {
                    "Yes: it keeps the imputations realistic": "Could a person outside this sample weigh more?",
                    "Yes, but only at the top": "Neither end is a law of nature. Which bound is?",
                },
            )
        ),
    ),
)


def _two_parts(zeros: str, q: float, u: float, z: float) -> Outcome:
    amounts, is_positive = lognormal(1.5, 0.4), u <= q
    y = np.linspace(-0.5, 16, 265)
    choice = f"u = {u:g} is {'at most' if is_positive else 'above'} q = {q:g}"
    if zeros == _REAL:
        model = Mixture((0.0,), np.array([1 - q, q]), amounts)
        drawn = value_at(model.rest, z) if is_positive else 0.0
        curves, meanings = tidy(y, {"Two-part model": density(model, y) * (y != 0)}), {"Two-part model": MODEL}
        figures = {"Mean": f"{q * moments(amounts)[0]:.3f}", "Exactly zero": f"{1 - q:.0%}"}
        working = f"{choice}, so the cost is " + (f"exp(1.5 + 0.4 × {z:g}) = {drawn:.3f}." if is_positive else "zero.")
    else:
        limit = quantile_at(amounts, 1 - q)
        measured, hidden = Restricted(amounts, limit, np.inf), Restricted(amounts, 0.0, limit)
        drawn = value_at(measured if is_positive else hidden, z)
        y = np.sort(np.append(y, [limit - 1e-6, limit]))
        heights = density(amounts, y)
        curves = tidy(y, {"Measured": heights * (y >= limit), "Below the limit": heights * (y < limit)})
        meanings = {"Measured": MODEL, "Below the limit": TRUTH, "Filed as zero": WRONG}
        figures = {"Mean": f"{moments(amounts)[0]:.3f}", "Mean if taken as zero": f"{q * moments(measured)[0]:.3f}"}
        working = (
            f"A limit of {limit:.2f} hides {1 - q:.0%} of the values, and none of them is truly zero. {choice}, so the "
            f"draw comes from {'above' if is_positive else 'below'} the limit: {drawn:.3f}."
        )
    heap = tidy(0.0, {list(meanings)[-1]: 1 - q})
    chart = densities(curves, meanings | {"This draw": IMPUTED}, "Amount", {"This draw": drawn}, heap)
    return Outcome((chart,), {"This draw": f"{drawn:.3f}"} | figures, working)


TWO_PARTS = Lesson(
    "Two parts: real zeros or a detection limit",
    "Many health costs are exactly zero. One draw, u, decides whether there is a cost; another, z, decides how large.",
    Pick(
        "If the zeros are really amounts too small to measure, taking them as zero makes the mean…",
        "Too low",
        "Switch the zeros to “Below a limit”: every hidden amount is above zero, so counting it as zero loses it.",
        {
            "Right": "Switch the zeros to “Below a limit”, and compare the two means.",
            "Too high": "Switch the zeros to “Below a limit”. Where do the hidden amounts lie?",
        },
    ),
    {
        "zeros": Switch("The zeros are", (_REAL, _BELOW_LIMIT)),
        "q": Slider("Chance of a positive value, q", 0.4, 0.05, 0.95, 0.05),
        "u": Slider("First draw, u", 0.22, 0.01, 0.99, 0.01),
        "z": Slider("Second draw, z", 0.5, -3.0, 3.0, 0.1),
    },
    _two_parts,
    "No smooth curve can put many people on one exact value, so a two-part model asks two questions: any cost at "
    "all, and if so how much? Move u to 0.72 to see a zero drawn. Each part has its own predictors and its own "
    "checks, and the second needs enough positive rows. A file with non-detects can look just the same, yet there "
    "the zeros are small amounts, to be drawn from below the limit. Only the way the data were measured tells which.",
    ("Point mass", "Detection limit"),
    (
        exercises.WHICH_PART,
        Exercise.fixed(
            Pick(
                "A third of the blood lead results are 0, and no other result is under 0.5. What do you do first?",
                "Ask the laboratory about its detection limit",
                "Everyone carries some lead, and the empty stretch from 0 to 0.5 is what a limit leaves behind.",
                {
                    "Fit a two-part model": "That says a third of people have no lead at all. Is it believable?",
                    "Drop the zeros and take logarithms": "You would drop exactly the lowest third.",
                },
            )
        ),
    ),
)
