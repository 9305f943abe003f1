"""Wordings that put a category's levels in order, such as Poor, Fair, Good."""

import re
from collections.abc import Sequence

from mice_core.plan import Level


def _two_sided(against: str, towards: str) -> str:
    strong, weak = (
        ["strongly", "very", "completely", "totally", "extremely"],
        ["somewhat", "slightly", "fairly", "mostly"],
    )
    low, high = (
        ["|".join(f"{word} {side}" for word in strong), side, "|".join(f"{word} {side}" for word in weak)]
        for side in (against, towards)
    )
    middle = f"neutral|neither|undecided|neither {towards} nor {against}|neither {against} nor {towards}"
    return ", ".join([*low, middle, *reversed(high)])


# Each runs from least to most. Wordings that share a step are set apart by |.
_SCALES = [
    {wording: step for step, wordings in enumerate(scale.split(", ")) for wording in wordings.split("|")}
    for scale in (
        "very poor|very bad|terrible, poor|bad, fair|average|moderate|satisfactory, good, very good, excellent",
        "never, almost never|very rarely|hardly ever, rarely|seldom, occasionally, sometimes, often|frequently, "
        "very often|usually, almost always, always",
        "never, less than monthly, monthly, weekly, daily|daily or almost daily",
        "none of the time, a little of the time, some of the time, most of the time, all of the time",
        "not at all, several days, more than half the days, nearly every day",
        "not at all, a little|a little bit|slightly, somewhat|moderately, quite a bit, very|very much|a lot, extremely",
        "none, very low, low, medium|moderate|middle|mid|intermediate|normal|average, high, very high",
        "none|absent|normal, minimal|very mild, mild|slight, moderate, moderately severe, severe, very severe|extreme",
        "none|sedentary, light, moderate, heavy|vigorous",
        "very small, small, medium, large, very large",
        "much worse, worse, same|no change|unchanged|about the same, better|improved, much better|much improved",
        "underweight, normal|normal weight|healthy|healthy weight, overweight, obese",
        "none, primary, secondary, tertiary|university",
        _two_sided("disagree", "agree"),
        _two_sided("dissatisfied", "satisfied"),
        _two_sided("unlikely", "likely"),
        _two_sided("unhappy", "happy"),
        _two_sided("unimportant", "important"),
    )
]


def scale_order(labels: Sequence[Level]) -> list[Level] | None:
    """The labels from least to most, if they are three or more different steps of one customary scale."""
    wordings = [" ".join(re.findall(r"[^\W_]+", str(label).lower())) for label in labels]
    for scale in _SCALES if len(labels) > 2 else ():
        if all(wording in scale for wording in wordings) and len({scale[w] for w in wordings}) == len(labels):
            return [label for _, label in sorted(zip(map(scale.__getitem__, wordings), labels))]
    return None
