"""Imputed values that cannot be, and draws that the observed data say little about."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mice_core.advice.heldout import some
from mice_core.arrays import Array
from mice_core.checks.options import safer_model
from mice_core.checks.run import Refit, Run, gap_share, severity_of
from mice_core.evidence import chance_of_missing
from mice_core.findings import Finding, Remedy, Severity
from mice_core.joint import Step, support_of
from mice_core.models import Distribution, Restricted
from mice_core.sampler import Conditional
from mice_core.words import counted, number, percent

_FAR = 0.5  # beyond the observed range, as a share of it
_WILD = 10.0
_FEWEST_FOR_A_RANGE = 20
_LITTLE_KEPT = 0.02  # of a distribution, between its bounds
_ALL_BUT_CERTAIN = 0.98  # a chance of being missing at which similar observed rows are all but absent
_MOST_FOR_CHANCE = 1_500
_NOTABLE = 0.1  # of a variable's gaps


def range_findings(run: Run, name: str) -> Iterator[Finding]:
    layout, column = run.layout, run.layout.columns[name]
    rows, values = run.imputed(name)
    is_gap = np.isfinite(values) & layout.gaps(name)[rows]
    observed, drawn = column.values[layout.seen(name)], values[is_gap]
    if column.levels or not (drawn.size and observed.size):
        return
    variable, lowest, highest = run.plan.variable(name), observed.min(), observed.max()
    reach = f"they run from {number(drawn.min())} to {number(drawn.max())}"
    lower, upper = variable.bounds
    if outside := float(np.mean((drawn < lower) | (drawn > upper))):
        message = f"Of the imputed values of {name}, {percent(outside)} lie outside its bounds: {reach}."
        remedy = safer_model(layout, name, "Bound the variables that it is computed from.")
        yield Finding(name, "impossible_values", "problem", message, remedy, size=outside)
    elif variable.lower is None and lowest >= 0 > drawn.min():
        negative = float(np.mean(drawn < 0))
        message = (
            f"No observed value of {name} is negative, but {percent(negative)} of the imputed ones are, "
            f"down to {number(drawn.min())}."
        )
        # A right model on the whole line draws below all the observed values about once in their number.
        severity: Severity = "caution" if negative > 1 / len(observed) else "note"
        remedy = safer_model(layout, name, "If it cannot be negative, bound the variables that it is computed from.")
        yield Finding(name, "implausible_range", severity, message, remedy, size=negative)
    elif len(observed) >= _FEWEST_FOR_A_RANGE and highest > lowest:
        drawn = drawn.clip(*support_of(column, variable).measured)  # past a limit, no value could have been observed
        beyond = _beyond(drawn, lowest, highest)
        is_far = beyond > _FAR
        if lowest > 0:  # a long tail rightly reaches further, so a value must be far as a multiple too
            is_far &= ~(_beyond(np.log(drawn), np.log(lowest), np.log(highest)) <= _FAR / 2)
        far = float(is_far.mean())
        if far > 0.01 + 2 / len(observed) or beyond.max() > _WILD:
            message = f"Of the imputed values of {name}, {percent(far)} lie far beyond all the observed ones: {reach}."
            remedy = safer_model(layout, name, "If such values are impossible, state the bounds.")
            yield Finding(name, "extreme_values", "caution", message, remedy, size=far)


def _beyond(values: Array, lowest: float, highest: float) -> Array:
    return np.maximum(lowest - values, values - highest) / (highest - lowest)


def truncation(refit: Refit, step: Step) -> Iterator[Finding]:
    name, rows = step.own.name, some(step.rows)
    alone = replace(step, later=(), guards=(), censored=None)
    own = Conditional(refit.space, alone, rows, {step.own: refit.fit(step.own)}).own()
    squeezed = float(np.mean(_log_kept(own) < np.log(_LITTLE_KEPT)))
    if squeezed >= _NOTABLE:
        message = (
            f"For {percent(squeezed)} of the gaps in {name}, its bounds cut away more than {1 - _LITTLE_KEPT:.0%} of "
            "the model's distribution, so the draws come from a far tail."
        )
        remedy = safer_model(refit.layout, name, "Check that the bounds are true limits.")
        severity = severity_of(gap_share(refit.layout, name), is_large=False)
        yield Finding(name, "extreme_truncation", severity, message, remedy, size=squeezed / 10)


def _log_kept(distribution: Distribution | None) -> Array | float:
    """Through every layer of a composed distribution."""
    if distribution is None:
        return 0.0
    inner = getattr(distribution, "base", getattr(distribution, "rest", None))
    return _log_kept(inner) + (distribution.log_kept if isinstance(distribution, Restricted) else 0.0)


def extrapolation(refit: Refit, step: Step) -> Iterator[Finding]:
    layout, name, values = refit.layout, step.own.name, refit.space.values
    seen, gaps = refit.seen_rows(step.own), step.rows[~layout.columns[step.own.name].is_censored[step.rows]]
    gaps = gaps[layout.first_rows[gaps]] if step.own.is_by_cluster else gaps
    if len(seen) < _FEWEST_FOR_A_RANGE or not gaps.size:
        return
    found: list[tuple[float, str | None, str]] = []
    for other in dict.fromkeys(other for term in step.own.terms for other in term.names):
        column, there, here = layout.columns[other], values[other][seen], values[other][gaps]
        if column.levels:
            is_new = (np.bincount(there.astype(int), minlength=len(column.levels)) == 0)[here.astype(int)]
            if is_new.any():
                level = column.levels[np.bincount(here[is_new].astype(int)).argmax()]
                where = f"a level of {other} in which it is never observed"
                found.append((is_new.mean(), other, where + (f", such as {level}" if is_new.sum() >= 5 else "")))
        elif (outside := np.mean((here < there.min()) | (here > there.max()))) > _NOTABLE + 6 / len(seen):
            found.append((outside, other, f"{other} beyond the range in which it is observed"))
    if not found and len(gaps) >= _FEWEST_FOR_A_RANGE and len(seen) >= 10 * len(step.own.columns):
        rows = some(np.concatenate([seen, gaps]), _MOST_FOR_CHANCE)
        chance = chance_of_missing(layout, step, values, rows)[np.isin(rows, gaps)]
        if chance.size and (apart := float(np.mean(chance > _ALL_BUT_CERTAIN))) > 2 * _NOTABLE:
            found.append((apart, None, "a pattern of predictors with which it is hardly ever observed"))
    if found:
        share, predictor, where = max(found, key=lambda item: item[0])
        message = (
            f"{name} has {counted(round(share * len(gaps)), 'gap')} ({percent(share)} of all) in rows with {where}. "
            "Their imputations rest on the model's form, which no observed value there can confirm."
        )
        remedy = Remedy("See how far the results move under a sensitivity analysis, and report it.")
        if not step.own.model.has_density:
            message += f" {step.own.model.title} cannot reach beyond its donors."
            remedy = safer_model(layout, name, remedy.text)
        reached = share * len(gaps) / layout.size
        yield Finding(name, "extrapolation", severity_of(reached, False), message, remedy, predictor, reached)
