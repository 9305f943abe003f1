"""Questions on a variable's support, and what a user's answer does to the plan."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mice_core.advice.candidates import Candidate, candidates
from mice_core.advice.support import assuming, with_formulas, with_support
from mice_core.evidence import piles
from mice_core.findings import Finding, Remedy, ranked
from mice_core.joint import Layout, compile_joint
from mice_core.noticing import notice
from mice_core.plan import Plan, Variable, reopened
from mice_core.words import written

Changes = Mapping[str, Any]  # to one variable's entry in the plan
_RANGE = {"lower", "upper", "point_masses", "detection_limit", "top_code"}
_RECORDING = {"detection_limit", "top_code", "missing_codes", "only_if", "derived"}
_OF_THE_DESIGN = ("cluster", "repeated_identifier", "survey_weight")  # about the study, not about one variable
ZERO_THERE = "It is 0 there"
_OWN_MODEL = ("model", "positive_part", "varying_spread")


@dataclass(frozen=True, eq=False)
class Question:
    finding: Finding
    answers: dict[str, Changes]  # by the words on its button; no changes where the plan has no way to say it


def presumed(table: pd.DataFrame, layout: Layout) -> Layout:
    """With the formulas and bounds that `suggest` would assume, which takes no model."""
    return with_support(with_formulas(table, layout))


def assumptions(variable: Variable) -> dict[str, Any]:
    """What has been assumed about its support, and nobody has confirmed."""
    return {key: getattr(variable, key) for key in variable.assumed or () if key in (*_RANGE, "derived", "only_if")}


def questions(table: pd.DataFrame, layout: Layout) -> list[Question]:
    """What the data ask about single variables, the most pressing first."""
    asked, plan = {}, layout.plan
    for other in layout.derived:  # an assumed formula is still to be asked about
        if "derived" in assumptions(plan.variable(other)):
            plan = plan.decided(other, derived=None)
    for finding in notice(table, plan):
        name = finding.variable
        if name and finding.kind not in _OF_THE_DESIGN:
            yes = finding.remedy.changes.get("variables", {}).get(name)
            zero = {ZERO_THERE: filled} if (filled := zero_elsewhere(finding, layout)) else {}
            asked[id(finding)] = Question(
                finding, {"Yes": yes, **zero, "No": _denial(layout, name, yes)} if yes else {}
            )
    explained = {question.finding.variable for question in asked.values() if question.finding.kind == "skip_pattern"}
    for name in layout.incomplete:
        if name not in explained and (question := _about_zeros(layout, name)):
            asked[id(question.finding)] = question
    return [asked[id(finding)] for finding in ranked(question.finding for question in asked.values())]


def zero_elsewhere(found: Finding, layout: Layout) -> Changes | None:
    """A third answer on a skipped amount, which keeps those rows in an analysis."""
    if found.kind != "skip_pattern" or not layout.columns[str(found.predictor)].levels:
        return None
    column, yes = layout.columns[str(found.variable)], found.remedy.changes["variables"][found.variable]
    return None if column.levels or "otherwise" in yes or column.observed.min() < 0 else {**yes, "otherwise": 0}


def _denial(layout: Layout, name: str, yes: Changes) -> Changes:
    variable, column = layout.plan.variable(name), layout.columns[name]
    if "missing_codes" in yes:
        return {"missing_codes": variable.missing_codes or ()}
    for key, extreme in (("detection_limit", min), ("top_code", max)):
        if key in yes and column.censored is None:  # then the pile is what it seems
            return {"point_masses": sorted({*_masses(layout, name), float(extreme(column.observed))})}
    if isinstance(yes.get("upper"), float):
        return {"upper": float("inf")}
    return {key: "" for key in ("derived", "only_if") if key in yes}


def _masses(layout: Layout, name: str) -> tuple[float, ...]:
    found = piles(layout.values[name][layout.seen(name)])
    return layout.plan.variable(name).point_masses or tuple(pile.value for pile in found)


def _about_zeros(layout: Layout, name: str) -> Question | None:
    column, variable = layout.columns[name], layout.plan.variable(name)
    observed = column.values[layout.seen(name)]
    is_answered = variable.point_masses is not None and "point_masses" not in (variable.assumed or ())
    if column.kind != "continuous" or is_answered:
        return None
    zeros = next((pile for pile in piles(observed) if pile.value == 0 and pile.is_clear), None)
    if zeros is None:
        return None
    answers: dict[str, Changes] = {"Real zeros": {"point_masses": _masses(layout, name)}}
    if observed.min() == 0:
        limit = float(observed[observed > 0].min())
        answers[f"Too small to detect (below {written(limit)})"] = {"detection_limit": limit}
    answers["Missing"] = {"missing_codes": [*(variable.missing_codes or ()), 0]}
    share = zeros.count / len(observed)
    message = f"'{name}' has {zeros.count:,} values of exactly 0 ({share:.0%}). What do they stand for?"
    remedy = Remedy("Until you answer, they count as real zeros.")
    return Question(Finding(name, "zeros", "caution", message, remedy, size=share), answers)


def answered(table: pd.DataFrame, plan: Plan, name: str, changes: Changes) -> Plan:
    """The plan with the user's answer, and without the suggestions that rested on the old one.

    To confirm what was assumed reopens nothing. A model that the user chose stays, unless the answer rules it out.
    """
    before = plan.variable(name)
    if before.levels and (codes := changes.get("missing_codes")):
        changes = {**changes, "levels": [level for level in before.levels if level not in codes]}
    decided = plan.decided(name, **changes)
    changed = {key for key in changes if getattr(decided.variable(name), key) != getattr(before, key)}
    if not changed:
        return decided
    keeps_model = bool(before.model and "model" not in (before.assumed or ()) and changed & _RANGE)
    if keeps_model:
        decided = assuming(decided, {name: {key: getattr(before, key) for key in _OWN_MODEL}})
    is_local = changed <= {"lower", "upper", "point_masses", "model"} and not any(
        isinstance(getattr(variable, key), str)
        for variable in (before, decided.variable(name))
        for key in changed - {"model"}
    )
    # Anything else changes what the variable can tell others, or which cells are gaps.
    opened = reopened(decided, name) if is_local else reopened(decided)
    if is_local:
        kept: Changes = {key: getattr(before, key) for key in ("role", "derived") if key in (before.assumed or ())}
        opened = assuming(opened, {name: kept})
    if "model" in changed:
        compile_joint(Layout.of(table, opened))
    return _with_own_model(table, plan, opened, name) if keeps_model else opened


def applied(table: pd.DataFrame, plan: Plan, remedy: Remedy) -> Plan:
    """`remedy.apply`, where one that says how a variable was recorded counts as an answer."""
    for name, changes in remedy.changes.get("variables", {}).items():
        if changes.keys() & _RECORDING:
            plan = answered(table, plan, name, changes)
    return remedy.apply(plan)


def candidate_in_use(layout: Layout, name: str, variable: Variable) -> Candidate | None:
    """The candidate that `variable` names, whatever its spread."""
    listed = [candidate for candidate in candidates(layout, name) if candidate.keys["model"] == variable.model]
    return next(
        (c for c in listed if c.keys.get("positive_part") in (None, variable.positive_part or "lognormal")), None
    )


def _with_own_model(table: pd.DataFrame, old: Plan, opened: Plan, name: str) -> Plan:
    before, layout = old.variable(name), with_support(Layout.of(table, opened))
    was, now = candidate_in_use(Layout.of(table, old), name, before), candidate_in_use(layout, name, before)
    if now is None or now.refusal or now.objection not in (None, was and was.objection):
        return opened
    entry = layout.plan.variable(name)
    inferred = assumptions(entry)
    if entry.point_masses is None:
        inferred["point_masses"] = now.keys.get("point_masses")
    if entry.predictors is None:
        inferred["predictors"] = before.predictors
    return assuming(opened, {name: inferred}).decided(name, **{key: getattr(before, key) for key in _OWN_MODEL})
