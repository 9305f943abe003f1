"""From the evidence to a verdict that claims no more than the evidence shows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mice_core.compatibility.implied import LARGE, NEGLIGIBLE, Implied
from mice_core.compatibility.representation import LINK, LOST, NOT_SHOWN, OUTCOME
from mice_core.findings import Remedy
from mice_core.joint import Joint, Layout
from mice_core.joint.parts import RESPONSE
from mice_core.words import listing

Label = Literal["compatible by construction", "compatible by derivation", "in conflict", "unknown"]
_MOST_MOVED = 3
_COMPATIBLY = Remedy("Impute compatibly with the analysis.", {"analysis": {"compatible": True}})


@dataclass(frozen=True)
class Verdict:
    label: Label
    reason: str
    remedy: Remedy | None = None

    def __str__(self) -> str:
        return f"{self.label.capitalize()}. {self.reason}"


def imputed_for_analysis(layout: Layout) -> list[str]:
    return [name for name in layout.incomplete if name in (*layout.covariates, *layout.outcomes)]


def judge(layout: Layout, joint: Joint, parts: pd.DataFrame, pairs: pd.DataFrame, implied: Implied | str) -> Verdict:
    """`implied` is a sentence where the implied analysis could not be found."""
    conflicts = pairs[pairs["status"] == "conflict"]
    if layout.analysis is None:
        if len(conflicts):
            return Verdict("in conflict", _disagreeing(conflicts))
        return Verdict("unknown", "The plan states no analysis, so there is none to be compatible with.")
    if not (analysed := imputed_for_analysis(layout)):
        return Verdict("compatible by construction", "No variable of the analysis has gaps to impute.")
    remedy = None if layout.is_compatible else _COMPATIBLY
    if len(lost := parts[parts["status"] == LOST]):
        return Verdict("in conflict", _losing(layout, lost), remedy)
    if layout.plan.by:
        is_shown = (parts[parts["variable"].isin(analysed)]["status"] != NOT_SHOWN).all()
        if is_shown and layout.plan.by in layout.covariates and _outcome_model_is_analysis(layout, joint, []):
            reason = (
                f"Within each level of {layout.plan.by}, the outcome's model has the analysis's link and terms. "
                "The analysis is the special case in which the levels share their other coefficients."
            )
            return Verdict("compatible by construction", reason)
        reason = (
            f"Every term of the analysis is represented, but each level of {layout.plan.by} has its own joint model. "
            "What those imply together is not worked out."
        )
        return Verdict("unknown", reason)
    conflicts = conflicts[conflicts["first"].isin(analysed) | conflicts["second"].isin(analysed)]
    if len(conflicts) and not layout.is_compatible:
        return Verdict("in conflict", _disagreeing(conflicts), remedy)
    if isinstance(implied, str):
        return Verdict("unknown", implied, remedy)
    if len(implied.clear):
        term, size = implied.clear.iloc[0][["term", "size"]]
        reason = (
            f"The joint model implies {term[0].lower()}{term[1:]}, which the planned analysis lacks. "
            f"It moves the prediction by {size:.2f} {implied.unit}."
        )
        return Verdict("in conflict", reason, remedy or _moving_auxiliaries(layout))
    if len(conflicts):
        reason = "Each draw is weighted by a model that holds the analysis's terms, but no one joint is shown. "
        return Verdict("unknown", reason + _disagreeing(conflicts))
    return _without_conflict(layout, joint, parts[parts["variable"].isin(analysed)], implied, remedy)


def _without_conflict(
    layout: Layout, joint: Joint, parts: pd.DataFrame, implied: Implied, remedy: Remedy | None
) -> Verdict:
    if len(unsure := parts[parts["status"] == NOT_SHOWN]):
        names = _listed(unsure["variable"])
        cause = (
            "the outcome's model does not have the analysis's link"
            if layout.is_compatible
            else f"the model of {names} does not follow from the analysis's"
        )
        return Verdict("unknown", f"No term is lost and no conflict was found, but {cause}.", remedy)
    # Bounds on a measured outcome can bend a mean that is linear on paper, which the simulation would show.
    is_bent = implied.variance is not None and implied.largest >= NEGLIGIBLE
    richer = implied.richer and (
        f" The outcome's model is richer: it adds {_listed(implied.richer)}, with the analysis as its special case."
    )
    if _outcome_model_is_analysis(layout, joint, implied.richer) and not is_bent:
        reason = (
            "The outcome's model has the planned analysis's link and terms, and no auxiliary. Every gap in the "
            f"analysis's variables is drawn from that model or weighted by it.{richer or ''}"
        )
        return Verdict("compatible by construction", reason)
    if implied.method == "derived":
        reason = "All models are normal and linear, and together they imply an analysis of the planned form."
        return Verdict("compatible by derivation", reason)
    if implied.departures.empty:
        reason = "The analysis already holds every curve and two-way interaction that could be tried."
        return Verdict("compatible by derivation", reason)
    if implied.at_most < NEGLIGIBLE:
        reason = (
            f"The models keep the analysis's form: in {implied.rows:,} rows drawn from them, no curve or interaction "
            f"that was tried moves the {'richer model' if richer else 'planned analysis'}'s prediction by "
            f"more than {implied.at_most:.2f} {implied.unit}.{richer or ''}"
        )
        return Verdict("compatible by derivation", reason)
    term = implied.departures["term"].iloc[0]
    reason = (
        f"The joint model may imply {term[0].lower()}{term[1:]}, of up to {implied.at_most:.2f} {implied.unit}. "
        "That is too large to call negligible, and too small or too uncertain to call a conflict."
    )
    return Verdict("unknown", reason, remedy)


def _outcome_model_is_analysis(layout: Layout, joint: Joint, richer: list[str]) -> bool:
    assert layout.analysis
    if not layout.is_compatible and not set(imputed_for_analysis(layout)) <= set(layout.outcomes):
        return False
    planned = {term.text for term in layout.bound(list(layout.analysis.formula.predictors))}
    names = [name for name in (RESPONSE, *layout.outcomes) if name in joint.factors]
    return len(names) == 1 and {term.text for term in joint.factors[names[0]][0].terms} == planned | {*richer}


def _losing(layout: Layout, lost: pd.DataFrame) -> str:
    names = list(dict.fromkeys(lost["variable"]))
    share = np.any([layout.gaps(name) for name in names], axis=0).mean()
    terms = lost["part"][~lost["part"].isin([OUTCOME, LINK])]
    what = "the outcome" if (lost["part"] == OUTCOME).any() else f"how the outcome depends on {_listed(terms)}"
    return f"The imputation of {_listed(names)} leaves out {what}. That affects {share:.1%} of the rows."


def _disagreeing(conflicts: pd.DataFrame) -> str:
    first, others = conflicts.iloc[0], len(conflicts) - 1
    more = f", as do {others} more pair{'s' * (others > 1)}" if others else ""
    return f"The models of {first['first']} and {first['second']} disagree on how the two are related{more}."


def _moving_auxiliaries(layout: Layout) -> Remedy:
    before = layout.placed("before_outcome")
    if not 0 < len(before) <= _MOST_MOVED:
        return Remedy("Add that term to the analysis, or keep the outcome's model closer to the analysis.")
    return Remedy(
        f"If the analysis is right as it stands, put {_listed(before)} after the outcome.",
        {"variables": {name: {"role": "after_outcome"} for name in before}},
    )


def caveats(layout: Layout, pairs: pd.DataFrame, auxiliaries: pd.DataFrame) -> Iterator[str]:
    """What the verdict does not cover, or takes on trust."""
    is_strong = auxiliaries["adds"] > np.maximum(auxiliaries["chance"], LARGE)
    if len(ignored := auxiliaries["variable"][is_strong & (auxiliaries["place"] == "covariates_only")]):
        yield (
            f"The place of {_listed(ignored)} assumes no relation to the outcome beyond the covariates, "
            "but the data show one. A joint can be compatible and still wrong."
        )
    analysed = imputed_for_analysis(layout)
    aside = pairs[(pairs["status"] == "conflict") & ~pairs["first"].isin(analysed) & ~pairs["second"].isin(analysed)]
    if layout.analysis and len(aside):
        yield f"{_disagreeing(aside)} The analysis reads neither."
    if analysed and layout.analysis and (layout.analysis.plan.cluster or layout.analysis.plan.weights):
        yield "The verdict is on the analysis's link and terms. It does not cover its clusters or sampling weights."


def _listed(names: Iterable[str]) -> str:
    return listing(dict.fromkeys(names), 4)
