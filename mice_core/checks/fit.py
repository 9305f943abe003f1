"""Findings on fit: each diagnosed fault in plain words, with the change that mended it."""

from __future__ import annotations

from collections.abc import Collection

from mice_core.checks.diagnosis import FEWEST_ROWS, Diagnosis, Fault
from mice_core.checks.options import Keys, use_model
from mice_core.checks.run import Refit, gap_share, severity_of
from mice_core.findings import Finding, Remedy, ranked
from mice_core.joint import Factor, Layout
from mice_core.joint.parts import RESPONSE
from mice_core.sampler import Progress
from mice_core.words import listing, number, percent

FIT_KINDS = ("curvature", "spread", "shape", "omitted_predictor", "point_mass", "flattened_term")
_FALSE_ALARMS = 0.01  # for each kind of symptom, over all of a run's models
_LARGE_GAIN = 0.1
_LARGE_SYMPTOM = 0.06  # reported even if no remedy is found


def fit_findings(refit: Refit, explained: Collection[str], progress: Progress | None) -> list[Finding]:
    """For every model but those of the `explained` variables, whose misfit has a known cause."""
    factors = [
        factor
        for name, by_group in refit.joint.factors.items()
        for factor in by_group
        if name != RESPONSE and name not in explained and len(refit.seen_rows(factor)) >= FEWEST_ROWS
        if _reached(refit, factor)
    ]
    level = _FALSE_ALARMS / max(len(factors), 3)
    diagnosed: list[tuple[Diagnosis, Fault]] = []
    for done, factor in enumerate(factors):
        if progress:
            progress(done / len(factors), f"The model of {factor.name}")
        diagnosis = Diagnosis(refit, factor, level)
        diagnosed += [(diagnosis, fault) for fault in diagnosis.faults()]
    mended = {diagnosis.factor for diagnosis, fault in diagnosed if fault.change}
    findings = [
        _finding(diagnosis, fault)
        for diagnosis, fault in diagnosed
        if fault.change or (fault.symptom.size >= _LARGE_SYMPTOM and mended.isdisjoint(diagnosis.step.later))
        if not any(_echoes(diagnosis, fault, *other) for other in diagnosed)
    ]
    # Groups share one entry in the plan, so the worst of them speaks for all.
    return list({(finding.variable, finding.kind): finding for finding in reversed(ranked(findings))}.values())


def _echoes(diagnosis: Diagnosis, fault: Fault, source: Diagnosis, cause: Fault) -> bool:
    """Where one model weighs another's draws, a large fault in either leaves a faint trace in the other's fit."""
    are_linked = diagnosis.factor in source.step.later or source.factor in diagnosis.step.later
    return are_linked and fault.gain < min(cause.gain / 2, _LARGE_GAIN / 2)


def _reached(refit: Refit, factor: Factor) -> str | None:
    """The variable whose imputations the factor shapes most: its own or, if that is complete, one that it weighs."""
    steps = [step for step in refit.joint.steps if step.own is factor]
    steps = steps or [step for step in refit.joint.steps if factor in step.later]
    step = max(steps, key=lambda step: (step.own.name in refit.layout.covariates, len(step.rows)), default=None)
    return step.own.name if step else None


def _finding(diagnosis: Diagnosis, fault: Fault) -> Finding:
    layout, factor, symptom = diagnosis.layout, diagnosis.factor, fault.symptom
    imputed = _reached(diagnosis.refit, factor) or factor.name
    message = _message(factor.name, fault) + (f" This shows where {factor.group}." if factor.group else "")
    if imputed != factor.name:
        message += f" That model weighs the imputations of {imputed}."
    share, size = gap_share(layout, imputed), fault.gain or symptom.size / 2
    predictor = next((name for name in symptom.columns if name != imputed), None)
    severity = severity_of(share, fault.gain >= _LARGE_GAIN)
    return Finding(imputed, symptom.kind, severity, message, _remedy(diagnosis, fault), predictor, size * share)


def _message(name: str, fault: Fault) -> str:
    kind, columns = fault.symptom.kind, fault.symptom.columns
    if kind == "curvature" and len(columns) > 1:
        return f"How {name} depends on {columns[0]} changes with {columns[1]}, and its model misses that."
    if kind == "curvature":
        return f"The relation of {name} with {columns[0]} bends, and its model does not follow the bend."
    if kind == "spread":
        return f"The spread of {name} changes with {columns[0]}, and its model does not follow that."
    if kind == "omitted_predictor":
        return (
            f"The model of {name} leaves out {columns[0]}, which explains about {percent(fault.symptom.size)} of the "
            "variation that is left. Imputations weaken the relation between the two."
        )
    if kind == "point_mass":
        value, (seen, expected) = max(fault.masses.items(), key=lambda item: item[1][0] - item[1][1])
        return (
            f"{percent(seen)} of the observed values of {name} are exactly {number(value)}, "
            f"but its model puts {percent(expected) if expected else 'none'} there."
        )
    return f"Given its predictors, {name} has another shape or other tails than its model draws."


def _remedy(diagnosis: Diagnosis, fault: Fault) -> Remedy:
    layout, name, change = diagnosis.layout, diagnosis.name, fault.change
    if change is None:
        return Remedy("No other model that was tried fits clearly better. See how far results move with another model.")
    # Matching keeps its place if all that it lacks is a term.
    keeps_model = not diagnosis.factor.model.has_density and "varying_spread" not in change.keys
    keys: Keys = {} if keeps_model and fault.symptom.kind != "point_mass" else dict(change.keys)
    steps = [use_model(layout, name, keys)] if keys else []
    variables = {name: keys}
    if change.added:
        keys["predictors"] = diagnosis.predictors(change)
        added = [term for term in change.added if term in keys["predictors"]]
        steps.append(f"Add {listing(added)} to the predictors of {name}" + ("." if steps else ", keeping its family."))
        variables |= _roles(layout, name, change.added)
    return Remedy(" ".join(steps), {"variables": variables})


def _roles(layout: Layout, name: str, added: tuple[str, ...]) -> dict[str, Keys]:
    """A new predictor that was ignored, or kept from the outcome, needs a place from which it can predict."""
    allowed = layout.may_predict(name)
    names = {other for term in layout.bound(list(added)) for other in term.names}
    return {other: {"role": "before_outcome"} for other in sorted(names) if other not in allowed}
