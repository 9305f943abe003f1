"""The report on the joint model and on the chains."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mice_core.charts.joint import joint_picture
from mice_core.charts.traces import traces
from mice_core.report.blocks import Block, Callout, Figure, Text
from mice_core.report.evidence import Evidence
from mice_core.report.methods import unsettled
from mice_core.sampler.settling import LARGEST_RHAT
from mice_core.study.wording import watched_in_words
from mice_core.words import listing

_SEVERITY = {"in conflict": "problem", "unknown": "caution"}
_TITLES = {"mean": "Mean of imputed {}", "coefficient": "Coefficient of {}"}
_MOST_TRACES = 6


def compatibility(evidence: Evidence) -> Iterator[Block]:
    assessment, safe = evidence.assessment, evidence.privacy.text
    yield Text("Imputation models are compatible with an analysis if one joint distribution could give rise to both.")
    if isinstance(assessment, str):
        yield Callout("caution", "Not assessed.", assessment)
        return
    verdict = assessment.verdict
    severity = _SEVERITY.get(verdict.label, "fine") if evidence.layout.analysis else "note"
    advice = f"Advice: {verdict.remedy}" if verdict.remedy else ""
    yield Callout(severity, f"{verdict.label.capitalize()}.", safe(verdict.reason), safe(advice))
    yield from (Text(safe(caveat)) for caveat in assessment.caveats)
    if evidence.layout.analysis:
        picture = joint_picture(assessment.variables, evidence.layout.is_compatible)
        yield Figure([picture], "The joint model. An arrow leads from predictors to what they predict.")


def convergence(evidence: Evidence) -> Iterator[Block]:
    result, settling = evidence.result, evidence.result.settling
    if not settling.quantities:
        yield Text("There was nothing to impute.")
        return
    watched = watched_in_words(settling)
    rhat = settling.rhat[settling.is_watched]
    detail = (
        f"The largest R-hat among {watched} is {np.nanmax(rhat):.2f}; the limit is {LARGEST_RHAT}."
        if np.isfinite(rhat).any()
        else ""
    )
    if doubts := unsettled(result):
        yield Callout(doubts[0].severity, "Not shown to have settled.", evidence.words(doubts[0])[0], detail)
    else:
        yield Callout(
            "fine",
            "Settled.",
            f"After {result.iterations} iterations, {watched} neither drift nor differ between chains.",
            detail,
        )
    slow = dict.fromkeys(
        name for (_, name), is_slow in zip(settling.quantities, ~settling.is_settled & ~settling.is_watched) if is_slow
    )
    if slow:
        yield Text(f"The imputed values of {listing(slow, 10)} mixed slowly. Run longer before analysing those.")

    # A trace over a handful of gaps, or of a thin term, would follow single people.
    shown = [
        position
        for position, (statistic, name) in enumerate(settling.quantities)
        if (
            name not in evidence.thin
            if statistic == "coefficient"
            else statistic == "mean" and name in evidence.by_weight
        )
    ]
    shown.sort(key=lambda i: (settling.is_settled[i], not settling.is_watched[i], -np.nan_to_num(settling.rhat[i])))
    frames = result.traces().groupby(["statistic", "name"])
    quantities = [settling.quantities[position] for position in shown[:_MOST_TRACES]]
    if charts := [traces(frames.get_group(key), _TITLES[key[0]].format(key[1]), height=150) for key in quantities]:
        caption = "A thin line is one chain, the thick line their average; settled chains mingle in a level band."
        yield Figure(charts, f"{caption} Unsettled traces come first, then {watched}, then the highest R-hats.", 3)
