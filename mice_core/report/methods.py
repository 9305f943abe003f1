"""A methods paragraph from what was run, covering the items of Sterne et al. (BMJ 2009;338:b2393)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from mice_core.errors import InputError
from mice_core.joint import Layout
from mice_core.report.privacy import Privacy, count
from mice_core.result import Result
from mice_core.sensitivity import Curve
from mice_core.study import Study
from mice_core.study.wording import analysis_in_words, joined, watched_in_words

_MOST_NAMED = 20


def methods_paragraph(study: Study) -> str:
    """It describes the result, even if the plan has changed since. Square brackets mark what only the author knows."""
    result = study.require_result()
    if not result.joint.steps:
        return f"None of the {result.layout.size:,} rows had a value to impute."
    parts = (
        _amounts(result.layout),
        _assumptions(result.layout),
        _models(result),
        _run(result),
        _analysis(result),
        _sensitivity(study.current_sensitivity),
    )
    versions = [f"{name} {version}" for name, version in result.software.items()]
    sentences = [
        *(sentence for part in parts for sentence in part),
        f"We used {versions[0]} with {joined(versions[1:])}.",
    ]
    return " ".join(map(Privacy(result).text, sentences))


def complete_rows(layout: Layout, names: list[str]) -> int:
    return layout.size - int(np.any([np.zeros(layout.size), *map(layout.gaps, names)], axis=0).sum())


def _amounts(layout: Layout) -> Iterator[str]:
    size, analysed = layout.size, list(layout.analysis.names) if layout.analysis else []
    yield (
        f"Of {size:,} rows, {count(complete_rows(layout, layout.usable), size)} were complete in all variables used"
        + (f", and {count(complete_rows(layout, analysed), size)} in those of the analysis." if analysed else ".")
    )
    censored = {name: layout.columns[name].is_censored for name in layout.usable}
    gaps = {name: int((layout.gaps(name) & ~censored[name]).sum()) for name in layout.usable}
    names = sorted(filter(gaps.__getitem__, gaps), key=lambda name: (name not in analysed, -gaps[name]))
    if names:
        yield f"Values were missing for {joined((f'{n} in {count(gaps[n], size)}' for n in names), _MOST_NAMED)}."
        yield "[State why values were missing, and how the incomplete rows differed from the complete ones.]"
    if limited := [f"{name} in {count(int(cells.sum()), size)}" for name, cells in censored.items() if cells.any()]:
        yield f"Values known only to lie beyond a limit ({joined(limited)}) were imputed beyond that limit."


def _assumptions(layout: Layout) -> Iterator[str]:
    opening = "We assumed that values were missing at random, and used multiple imputation by chained equations"
    if layout.is_compatible:
        yield (
            f"{opening}, in their substantive-model-compatible form: the outcome's model held every term of the "
            "analysis, and each covariate was drawn from its own model weighted by the outcome's likelihood."
        )
    else:
        yield f"{opening}."
    if layout.plan.by:
        yield f"Each level of {layout.plan.by} was imputed separately."
    used = {other for name in layout.modelled for term in layout.terms(name)[0] for other in term.names}
    used |= {*layout.modelled, *(other for term in layout.terms(None)[0] for other in term.names)}
    if not layout.analysis:
        yield f"The imputation used {joined((name for name in layout.usable if name in used), _MOST_NAMED)}."
    elif auxiliaries := [name for name in layout.auxiliaries if name in used]:
        after = layout.placed("after_outcome") if layout.is_compatible else []
        apart = [name for name in layout.placed("covariates_only") if name in used] if layout.is_compatible else []
        remarks = [
            f"{joined(names, 8)} {how}"
            for names, how in ((after, "modelled after the outcome"), (apart, "kept out of the outcome's model"))
            if names
        ]
        yield f"Auxiliary variables were {joined(auxiliaries, _MOST_NAMED)}" + (
            f", with {joined(remarks)}." if remarks else "."
        )
    else:
        yield "No auxiliary variables were used."


def _models(result: Result) -> Iterator[str]:
    layout, by_model = result.layout, defaultdict(list)
    for name in layout.incomplete:
        by_model[result.joint.factors[name][0].model.title].append(name)
    listed = "; ".join(f"{title} for {joined(names, 8)}" for title, names in by_model.items())
    yield f"The conditional models were: {listed}."
    models = {name: result.joint.factors[name][0] for name in layout.incomplete}
    planned = set(layout.required_predictors(None))
    features = {
        "The spread varied with the predictors for": [name for name, own in models.items() if own.model.varying_spread],
        "Predictors were transformed or interacted in the models of": [
            name for name, own in models.items() if any(not (t.is_plain or t.text in planned) for t in own.terms)
        ],
    }
    yield from (f"{words} {joined(names, 8)}." for words, names in features.items() if names)
    compared = [name for name in models if "held-out" in (layout.plan.variable(name).reason or "")]
    if compared:
        which = "Each model" if len(compared) == len(models) else f"For {joined(compared, 12)}, the model"
        yield f"{which} was the simplest that kept to the possible values and was not clearly worse on held-out rows."
    for name, formula in ((name, layout.plan.variable(name).derived) for name in layout.derived):
        yield f"In each imputation, {name} was computed as {formula}."
    if skipped := [name for name in layout.conditions if name in models]:
        yield f"We imputed {joined(f'{n} only where {layout.plan.variable(n).only_if}' for n in skipped)}."


def _run(result: Result) -> Iterator[str]:
    yield f"We made {result.m} imputations, each after {result.iterations} iterations (seed {result.seed})."
    findings = result.check()
    if any(finding.kind == "unsettled_chains" for finding in findings):
        yield "The chains were not shown to have converged."
    else:
        watched = watched_in_words(result.settling)
        yield f"Neither R-hat nor a test for drift showed a lack of convergence in {watched}."
    faults = [f for f in findings if f.severity != "note" and f.kind != "unsettled_chains"]
    named = dict.fromkeys(
        "possible " * ("?" in f.message) + f.kind.replace("_", " ") + (f" ({f.variable})" if f.variable else "")
        for f in faults
    )
    yield "Automatic checks of the data's coding, the models' fit to the observed values and the imputed values " + (
        f"left these concerns: {joined(named, 8)}." if faults else "raised no concern."
    )


def _analysis(result: Result) -> Iterator[str]:
    if not result.layout.analysis or result.m < 2:
        return
    try:
        fmi = result.pool()["fmi"].max()
    except InputError:
        yield "The planned analysis could not be fitted."
        return
    yield (
        f"We fitted the {analysis_in_words(result.layout)} to each imputation and pooled the estimates by Rubin's "
        f"rules, with Barnard-Rubin degrees of freedom; the largest fraction of missing information was {fmi:.2f}."
    )
    try:
        rows = result.complete_cases().attrs["rows"]
    except InputError:
        yield "The analysis could not be fitted to the complete cases alone."
    else:
        yield f"For comparison, we fitted it to the {count(rows)} complete cases."


def _sensitivity(curve: Curve | None) -> Iterator[str]:
    if curve is None:
        yield "No sensitivity analysis of the missing-at-random assumption was done."
        return
    yield (
        f"In a sensitivity analysis, we shifted {curve.subject} within the chains by δ from {curve.deltas[0]:g} to "
        f"{curve.deltas[-1]:g} ({curve.scale}), making them on average {curve.reach}."
    )
