"""Every check of a run, with each fault told once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from mice_core.advice.comparison import MODEL_KEYS
from mice_core.checks.capacity import capacity_findings
from mice_core.checks.chains import too_few_imputations, unsettled
from mice_core.checks.errors import overdispersion
from mice_core.checks.fit import fit_findings
from mice_core.checks.ranges import extrapolation, range_findings, truncation
from mice_core.checks.record import MISSING_AT_RANDOM, record
from mice_core.checks.run import Refit, Run
from mice_core.checks.terms import term_findings
from mice_core.findings import SEVERITIES, Finding, ranked
from mice_core.noticing import notice
from mice_core.sampler import Progress
from mice_core.sampler.chain import one_thread

_RESTING_ON_ANSWERS = ("lower", "upper", *MODEL_KEYS)
_FAMILY_FAULTS = ("point_mass", "shape")
_SIGNS_OF_FAMILY = ("impossible_values", "implausible_range", "extreme_values", "extreme_truncation")


def check(run: Run, progress: Progress | None = None) -> list[Finding]:
    """Findings, the most serious first."""
    findings = [*record(run), *(_question(run, found) for found in notice(run.table, run.plan))]
    findings += overdispersion(run)
    if run.joint.steps:
        with one_thread(), np.errstate(all="ignore"):
            findings += [*_merged(list(_on_models(run, progress))), *unsettled(run), *too_few_imputations(run)]
        findings.append(MISSING_AT_RANDOM)
    return ranked(findings)


def _question(run: Run, found: Finding) -> Finding:
    """It ranks after a fault, which is known. Its answer undoes what was assumed without it, such as a bound."""
    changes = dict(found.remedy.changes)
    for name, keys in found.remedy.changes.get("variables", {}).items():
        stale = [key for key in run.plan.variable(name).assumed or () if key in _RESTING_ON_ANSWERS]
        changes["variables"] = changes["variables"] | {name: dict.fromkeys(stale) | keys}
    return replace(found, size=found.size / 1e4, remedy=replace(found.remedy, changes=changes))


def _on_models(run: Run, progress: Progress | None) -> Iterator[Finding]:
    refit = Refit(run)
    on_terms, explained = term_findings(refit)
    on_fit = fit_findings(refit, explained, progress)
    omitting = {(finding.variable, finding.predictor) for finding in on_fit if finding.kind == "omitted_predictor"}
    analysed = run.layout.analysis.names if run.layout.analysis else ()
    for finding in on_terms:
        if finding.kind == "flattened_term" or omitting.isdisjoint((finding.variable, name) for name in analysed):
            yield finding
    yield from on_fit
    yield from capacity_findings(refit)
    for name in filter(run.joint.gaps.__contains__, run.layout.columns):
        yield from range_findings(run, name)
        steps = run.joint.steps_of(name)
        yield from _worst(found for step in steps for found in truncation(refit, step))
        yield from _worst(found for step in steps for found in extrapolation(refit, step))


def _worst(findings: Iterable[Finding]) -> list[Finding]:
    return ranked(findings)[:1]


def _merged(findings: list[Finding]) -> list[Finding]:
    """Values out of range are a sign of a wrong family. Where a new family is the remedy, they join that finding."""
    causes = {
        finding.variable: finding
        for finding in findings
        if finding.kind in _FAMILY_FAULTS and finding.variable in finding.remedy.changes.get("variables", {})
    }
    others = []
    for finding in [finding for finding in findings if causes.get(finding.variable) is not finding]:
        cause = causes.get(finding.variable)
        if cause and finding.kind in _SIGNS_OF_FAMILY:
            severity = min(cause.severity, finding.severity, key=SEVERITIES.index)
            causes[finding.variable] = replace(cause, severity=severity, message=f"{cause.message} {finding.message}")
        else:
            others.append(finding)
    return [*causes.values(), *others]
