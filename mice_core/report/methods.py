"""A methods paragraph from what was run, covering the items of Sterne et al. (BMJ 2009;338:b2393)."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from mice_core.errors import InputError
from mice_core.findings import Finding
from mice_core.joint import Layout
from mice_core.models import Model
from mice_core.report.privacy import FEWEST, Privacy, count
from mice_core.result import Result
from mice_core.sensitivity import Curve
from mice_core.study import Study
from mice_core.study.wording import analysis_in_words, watched_in_words
from mice_core.words import counted, listing, short, written

_MOST_NAMED = 15
_NOTABLE = 0.2  # a standardised difference
_FAULTS = {
    "unsettled_chains": "slow mixing",
    "spread": "unmodelled variation of the spread",
    "shape": "a poorly fitting distribution",
    "curvature": "unmodelled curvature",
    "point_mass": "an unmodelled point mass",
    "omitted_predictor": "an omitted predictor",
    "set_aside": "gaps that were left unimputed",
    "model_too_large": "too many predictors",
    "flattened_term": "a term of the analysis that is not represented",
    "analysis_failed": "that the analysis could not be fitted",
}
_EPONYM = re.compile("Poisson|Box-Cox|Student")


def methods_paragraph(study: Study) -> str:
    """It describes the result, even if the plan has changed since. Why values were missing is for the author to add."""
    result = study.require_result()
    if not result.joint.steps:
        return f"None of the {result.layout.size:,} rows had a value to impute."
    privacy = Privacy(result)
    parts = (
        _amounts(result.layout),
        _differences(result.layout),
        _assumptions(result.layout),
        _models(result),
        _supports(result.layout, privacy),
        _run(result),
        _analysis(result),
        _sensitivity(study.current_sensitivity, privacy),
    )
    versions = [f"{name} {version}" for name, version in result.software.items()]
    sentences = [*(text for part in parts for text in part), f"We used {versions[0]} with {listing(versions[1:], 9)}."]
    return " ".join(map(privacy.text, sentences)).replace("`", "")


def complete_rows(layout: Layout, names: list[str]) -> int:
    return layout.size - int(np.any([np.zeros(layout.size), *map(layout.gaps, names)], axis=0).sum())


def unsettled(result: Result) -> list[Finding]:
    """Why the run is not shown to have converged. A caution is only about variables outside the analysis."""
    return [found for found in result.check() if found.kind == "unsettled_chains" and found.severity != "caution"]


def _named(layout: Layout, names: Iterable[str]) -> str:
    """Every name or, in a wide table, those of the analysis and a count of the rest."""
    names = list(names)
    is_crowded = len(names) > (_MOST_NAMED if len(layout.usable) <= 2 * _MOST_NAMED else 3)
    kept = [name for name in names if not is_crowded or name in _analysed(layout)]
    rest = len(names) - len(kept)
    return listing([*kept, counted(rest, "other variable" if kept else "variable")] if rest > 1 else names, len(names))


def _analysed(layout: Layout) -> list[str]:
    return (
        list(dict.fromkeys([*layout.analysis.names, *layout.outcomes, *layout.covariates])) if layout.analysis else []
    )


def _amounts(layout: Layout) -> Iterator[str]:
    size, analysed = layout.size, list(layout.analysis.names) if layout.analysis else []
    yield (
        f"Of {size:,} observations, {count(complete_rows(layout, layout.usable), size)} were complete in all variables"
        + (f", and {count(complete_rows(layout, analysed), size)} in those of the analysis." if analysed else ".")
    )
    censored = {name: layout.columns[name].is_censored for name in layout.usable}
    gaps = {name: int((layout.gaps(name) & ~censored[name]).sum()) for name in layout.usable}
    names = sorted(filter(gaps.__getitem__, gaps), key=lambda name: (name not in analysed, -gaps[name]))
    kept = names if len(names) <= _MOST_NAMED else names[: max(len({*names} & {*analysed}), 3)]
    told = [f"{name} in {count(gaps[name], size)}" for name in kept]
    if rest := [gaps[name] for name in names[len(kept) :]]:
        told.append(f"{counted(len(rest), 'other variable')} in up to {count(max(rest), size)} each")
    if told:
        yield f"Values were missing for {listing(told, len(told))}."
    if limited := [f"{name} in {count(int(cells.sum()), size)}" for name, cells in censored.items() if cells.any()]:
        yield f"Values were known only to lie beyond a limit for {listing(limited, len(limited))}, and imputed there."


@np.errstate(all="ignore")
def _differences(layout: Layout) -> Iterator[str]:
    """Between the complete cases and the rest, in the variables of the analysis."""
    names = layout.analysis.names if layout.analysis else ()
    is_dropped = np.any([np.zeros(layout.size), *map(layout.gaps, names)], axis=0)
    largest = {}
    for column in map(layout.columns.__getitem__, names):
        sides = [column.values[side & ~column.missing] for side in (~is_dropped, is_dropped)]
        if min(map(len, sides)) >= 4 * FEWEST:
            pairs = [[side == i for side in sides] for i in range(len(column.levels))] or [sides]
            sizes = [abs(a.mean() - b.mean()) / np.sqrt((a.var() + b.var()) / 2) for a, b in pairs]
            largest[column.name] = np.nan_to_num(sizes).max()
    if notable := [name for name, size in largest.items() if size > _NOTABLE]:
        differing = listing(notable, len(notable))
        yield f"Incomplete cases differed from complete ones in {differing} (standardised difference over {_NOTABLE})."
    elif largest:
        compared = listing(largest, len(largest))
        yield f"Incomplete and complete cases were alike in {compared} (standardised differences up to {_NOTABLE})."


def _assumptions(layout: Layout) -> Iterator[str]:
    opening = "We assumed that values were missing at random, and used multiple imputation by chained equations"
    if layout.is_compatible:
        yield (
            f"{opening} in their substantive-model-compatible form (Bartlett et al. 2015): the outcome's model held "
            "every term of the analysis, and each covariate was drawn from its own model weighted by the outcome's "
            "likelihood."
        )
    else:
        yield f"{opening}."
    if layout.is_multilevel:
        yield "Each model of a variable that varies within clusters had a random intercept for the cluster."
    if layout.plan.by:
        yield f"Each level of {layout.plan.by} was imputed separately."
    used = {other for name in layout.modelled for term in layout.terms(name)[0] for other in term.names}
    used |= {*layout.modelled, *(other for term in layout.terms(None)[0] for other in term.names)}
    if not layout.analysis:
        yield f"The imputation used {_named(layout, (name for name in layout.usable if name in used))}."
    elif auxiliaries := [name for name in layout.auxiliaries if name in used]:
        places = {"after_outcome": "modelled after the outcome", "covariates_only": "kept out of the outcome's model"}
        remarks = [
            f"{_named(layout, names)} {how}"
            for place, how in places.items()
            if layout.is_compatible and (names := [name for name in layout.placed(place) if name in used])
        ]
        role = "auxiliary variables" if auxiliaries[1:] else "an auxiliary variable"
        yield f"We included {_named(layout, auxiliaries)} as {role}".replace("variables as ", "") + (
            f", with {listing(remarks)}." if remarks else "."
        )
    else:
        yield "No auxiliary variables were used."


def _model_in_words(model: Model) -> str:
    label = model.label.replace(", varying spread", "")
    return re.sub(r"[A-Z][\w-]*", lambda word: word[0] if _EPONYM.match(word[0]) else word[0].lower(), label)


def _models(result: Result) -> Iterator[str]:
    layout, by_model = result.layout, defaultdict(list)
    models = {name: result.joint.factors[name][0] for name in layout.incomplete}
    for name, own in models.items():
        by_model[_model_in_words(own.model).replace("; ", ", otherwise ")].append(name)
    listed = "; ".join(f"{title} for {_named(layout, names)}" for title, names in by_model.items())
    yield f"The imputation model{'s were' if len(models) > 1 else ' was'} {listed}."
    planned = set(layout.required_predictors(None))
    features = {
        "The residual variance depended on the predictors for": [n for n in models if models[n].model.varying_spread],
        "Predictors entered through transformations or interactions for": [
            name for name, own in models.items() if any(not (t.is_plain or t.text in planned) for t in own.terms)
        ],
    }
    yield from (f"{words} {_named(layout, names)}." for words, names in features.items() if names)
    compared = [name for name in models if "held-out" in (layout.plan.variable(name).reason or "")]
    if compared:
        which = "Each model" if len(compared) == len(models) else f"For {_named(layout, compared)}, the model"
        yield f"{which} was the simplest admissible one that was not clearly worse in cross-validation."


def _supports(layout: Layout, privacy: Privacy) -> Iterator[str]:
    by_range = defaultdict(list)
    for name in (name for name in layout.incomplete if not layout.columns[name].levels):
        variable = layout.plan.variable(name)
        lower, upper = (
            bound if isinstance(bound, str) else written(bound) if bound is not None and np.isfinite(bound) else None
            for bound in (variable.lower, variable.upper)
        )
        one_sided = f"at or above {lower}" if lower else upper and f"at or below {upper}"
        if words := f"between {lower} and {upper}" if lower and upper else one_sided:
            by_range[privacy.text(words, name)].append(name)
    if by_range:
        ranges = "; ".join(f"{words} for {_named(layout, names)}" for words, names in by_range.items())
        yield f"Imputed values were drawn {ranges}."
    formulas = [f"{name} as {layout.plan.variable(name).derived}" for name in layout.derived]
    if formulas:
        yield f"In each imputation we computed {listing(formulas, len(formulas))}."
    conditions = [
        f"{n} only where {layout.plan.variable(n).only_if}" for n in layout.conditions if n in layout.modelled
    ]
    if conditions:
        yield f"We imputed {listing(conditions, len(conditions))}."


def _run(result: Result) -> Iterator[str]:
    yield f"We made {counted(result.m, 'imputation')}, each after {result.iterations} iterations (seed {result.seed})."
    findings = result.check()
    if unsettled(result):
        yield "The chains were not shown to have converged."
    else:
        watched = watched_in_words(result.settling)
        yield f"Neither R-hat nor a test for drift showed a lack of convergence in {watched}."
    # An open question on the table is no result of a check, unless it bars relying on the run.
    faults = defaultdict(list)
    for found in findings:
        if found.severity == "problem" or (found.severity == "caution" and "?" not in found.message):
            faults[found.kind].append(found.variable)
    named = [
        _FAULTS.get(kind, kind.replace("_", " "))
        + (f" in {_named(result.layout, dict.fromkeys(filter(None, names)))}" if any(names) else "")
        for kind, names in faults.items()
        if kind != "unsettled_chains" or not unsettled(result)
    ]
    yield "Diagnostic checks of the models' fit and of the imputed values " + (
        f"flagged {'; '.join(named)}." if named else "found no fault."
    )


def _analysis(result: Result) -> Iterator[str]:
    if result.m < 2:
        return
    if not result.layout.analysis:
        yield "Estimates were pooled over the imputations by Rubin's rules."
        return
    try:
        fmi = result.pool()["fmi"].max()
    except InputError:
        yield "The planned analysis could not be fitted."
        return
    yield (
        f"To each imputation we fitted the {analysis_in_words(result.layout)}, and pooled the estimates by Rubin's "
        f"rules, with Barnard-Rubin degrees of freedom; the largest fraction of missing information was {fmi:.2f}."
    )
    try:
        rows = result.complete_cases().attrs["rows"]
    except InputError:
        yield "The analysis could not be fitted to the complete cases alone."
    else:
        yield f"For comparison, we fitted it to the {count(rows)} complete cases."


def _sensitivity(curve: Curve | None, privacy: Privacy) -> Iterator[str]:
    if curve is None:
        yield "No sensitivity analysis of the missing-at-random assumption was done."
        return
    yield (
        f"In a delta-adjusted sensitivity analysis, we shifted {curve.subject} within the chains by δ from "
        f"{curve.deltas[0]:g} to {curve.deltas[-1]:g} (in {curve.scale}), making them on average {curve.reach}."
    )
    analysis = privacy.layout.analysis
    if not (curve.is_effect and analysis) or curve.term in privacy.thin_terms(analysis):
        return
    null, opening = int(curve.is_ratio), f"The 95% confidence interval for {curve.term}"
    state = "excluded" if curve.sides[0.0] else "included"
    tips = [f"{curve.shift_in_words(point.shift)} (δ = {short(point.delta)})" for point in curve.tipping_points]
    if tips:
        yield f"{opening} {state} {null} until these values were about {', or '.join(tips)}, the tipping point."
    else:
        yield f"{opening} {state} {null} over this whole range, so no tipping point was reached."
    if curve.elsewhere and not privacy.thin_terms(analysis):
        yield curve.elsewhere.replace("changes", "changed")
