"""A plan, and the differences between two, in plain words."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from mice_core.joint import Layout
from mice_core.models import MODELS
from mice_core.plan import Analysis, Plan, Sensitivity
from mice_core.sampler import Settling
from mice_core.words import listing

REGRESSIONS = {"linear": "linear", "logistic": "logistic", "poisson": "Poisson", "cox": "Cox"}
PLACES = {
    "covariate": "covariate of the analysis",
    "outcome": "outcome of the analysis",
    "derived": "derived",
    "before_outcome": "auxiliary before the outcome",
    "after_outcome": "auxiliary after the outcome",
    "covariates_only": "auxiliary for the covariates only",
    "ignore": "ignored",
}
_KEYS = {
    "family": "family",
    "compatible": "compatible imputation",
    "missing_codes": "codes for missing",
    "lower": "lower bound",
    "upper": "upper bound",
    "derived": "formula",
    "only_if": "condition for being asked",
    "otherwise": "value where it is not asked",
    "positive_part": "model off the point masses",
    "by": "column that splits the imputation",
    "where": "group",
    "deltas": "list of δ",
}


def analysis_in_words(layout: Layout) -> str:
    assert layout.analysis
    stated = layout.analysis.plan
    extras = [
        *([f"sampling weights {stated.weights}"] if stated.weights else []),
        *([f"jackknife standard errors robust to clustering by {stated.cluster}"] if stated.cluster else []),
    ]
    if layout.analysis.family == "poisson" and not extras:
        extras = ["jackknife standard errors if a score test showed overdispersion"]
    regression = f"{REGRESSIONS[layout.analysis.family]} regression {stated.formula}"
    return regression + (f", with {listing(extras)}" if extras else "")


def watched_in_words(settling: Settling) -> str:
    """What the test for settling looked at."""
    statistics = {statistic for (statistic, _), is_in in zip(settling.quantities, settling.is_watched) if is_in}
    return "the analysis's coefficients" if "coefficient" in statistics else "the imputed means"


def place_in_words(layout: Layout, name: str) -> str:
    place = layout.place(name)
    if name in layout.auxiliaries and not layout.is_compatible:
        return "auxiliary" if layout.analysis else "variable"
    return PLACES[place]


def support_in_words(layout: Layout, name: str) -> str:
    column, variable = layout.columns[name], layout.plan.variable(name)
    if column.levels:
        return f"{column.kind}: {(' < ' if column.kind == 'ordinal' else ', ').join(map(str, column.levels))}"
    parts: list[str] = [column.kind]
    for words, bound in (("at least", variable.lower), ("at most", variable.upper)):
        if isinstance(bound, str) or (bound is not None and math.isfinite(bound)):
            parts.append(f"{words} {_value(bound)}")
    if len(parts) == 1 and column.kind == "continuous":
        parts.append("unbounded")
    phrases = {
        "with a point mass at": variable.point_masses or None,
        "censored below": variable.detection_limit,
        "censored above": variable.top_code,
        "asked only if": variable.only_if,
    }
    return ", ".join([*parts, *(f"{words} {_value(value)}" for words, value in phrases.items() if value is not None)])


def differences(old: Plan, new: Plan) -> list[str]:
    """What `new` does differently, a sentence for each change."""
    found = [
        *_section("The analysis", old.analysis, new.analysis),
        *_changes("The plan", {"by": old.by}, {"by": new.by}),
    ]
    for name in {**old.variables, **new.variables}:
        before, after = (plan.variable(name).model_dump(exclude={"assumed", "reason"}) for plan in (old, new))
        found += _changes(name, before, after)
    return [*found, *_section("The sensitivity analysis", old.sensitivity, new.sensitivity)]


def _section(about: str, old: Analysis | Sensitivity | None, new: Analysis | Sensitivity | None) -> Iterator[str]:
    if old and new:
        yield from _changes(about, old.model_dump(), new.model_dump())
    elif stated := old or new:
        of = stated.formula if isinstance(stated, Analysis) else f"of {stated.variable}"
        yield f"{about} {of} is {'added' if new else 'removed'}."


def _changes(about: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key, before in old.items():
        after, what = new[key], _KEYS.get(key, key.replace("_", " "))
        if key == "varying_spread":
            if bool(before) != bool(after):
                yield f"{about}: its spread {'now varies' if after else 'no longer varies'} with the predictors."
        elif key == "predictors" and before is not None and after is not None:
            gained, lost = [t for t in after if t not in before], [t for t in before if t not in after]
            moves = [f"{verb} {listing(terms, 30)}" for verb, terms in (("gains", gained), ("loses", lost)) if terms]
            if moves:
                yield f"{about}: its model {'; it '.join(moves)}."
        elif before != after:
            verb = "are" if key in ("levels", "missing_codes", "point_masses", "predictors") else "is"
            was, now = _value(before, key), _value(after, key)
            if before is None:
                yield f"{about}: the {what}, left open before, {verb} now {now}."
            else:
                yield f"{about}: the {what} {verb} now {now} instead of {was}."


def _value(value: Any, key: str = "") -> str:
    if value is None:
        return "left open"
    if isinstance(value, tuple):
        return listing(map(_value, value), 30) or "none"
    if key == "compatible":
        return "on" if value else "off"
    if key in ("model", "positive_part") and value in MODELS:
        return MODELS[value].title
    if key == "role":
        return f"'{PLACES[value]}'"
    if isinstance(value, float):
        return f"{value:.10g}" if math.isfinite(value) else "none"
    return str(value)
