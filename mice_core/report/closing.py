"""The report's comments, its limits, and how to get its numbers again."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from mice_core.report.blocks import Block, Callout, Facts, Heading, Text
from mice_core.report.evidence import Evidence
from mice_core.report.methods import methods_paragraph
from mice_core.report.privacy import FEWEST

_SEVERITY = {"accepted": "fine", "to be changed": "problem", None: "note"}


def comments(evidence: Evidence) -> Iterator[Block]:
    if not evidence.study.comments:
        yield Text("There are no comments.")
    covers = {subject.key: subject.covers for subject in evidence.subjects}
    ordered = sorted(evidence.study.comments, key=lambda comment: (comment.title, comment.time))
    for title, about in groupby(ordered, lambda comment: comment.title):
        yield Heading(title)
        for comment in about:
            stands = covers.get(comment.subject) == comment.covers
            label = f"{comment.author}, {comment.verdict}." if comment.verdict else f"{comment.author}."
            when = f"{comment.time:%d %B %Y}".lstrip("0") + ". Out of date: what it covered has changed." * (not stands)
            yield Callout(_SEVERITY[comment.verdict if stands else None], label, comment.text, when)


def limits(evidence: Evidence) -> Iterator[Block]:
    analysis = evidence.layout.analysis
    yield Facts(
        {
            "Assumption": "No check can show that values are missing at random: that, given the other variables, a "
            "value's being missing says nothing more about it. A sensitivity analysis tries one kind of departure.",
            "Checks": "They judge models where values were observed, and a fault can be too small for them to see. "
            "Intervals allow for the imputation, but not for the choice among models.",
            "Analysis": "The imputations were made for the planned analysis, whose own form was not judged. One with "
            "other curves or interactions may be biased towards zero."
            if analysis
            else "No analysis was stated, so curves or interactions in a later one may be biased towards zero.",
            "Clusters": "The imputation models have a random intercept for each cluster, but no random slopes."
            if evidence.layout.is_multilevel
            else "",
            "Disclosure": f"This report holds aggregates only. Groups of fewer than {FEWEST} are merged or withheld, "
            "and percentiles stand in for extremes. Comments appear as they were written.",
        }
    )
    notes = [f for f in evidence.result.check() if f.severity == "note" and f.kind != "missing_at_random"]
    if notes:
        yield Heading("Minor notes from the checks")
        yield from (Callout("note", "", evidence.words(finding)[0]) for finding in notes)


def reproduction(evidence: Evidence) -> Iterator[Block]:
    result = evidence.result
    settings = f"m={result.m}, iterations={result.iterations}, seed={result.seed}"
    yield Text(methods_paragraph(evidence.study))
    yield Heading("To reproduce it")
    yield Text(
        "Ask the analyst for the study file, which holds the data, the plan and the imputations. "
        "The command “mice-workbench study.mice” opens it, and this imputes afresh:"
    )
    yield Text(
        'import mice_core as mc\n\nsaved = mc.Study.load("study.mice").result\n'
        f"result = mc.impute(saved.table, saved.plan, {settings})\n"
        f"print(result.digest)  # {result.digest}, with these versions and the same kind of processor",
        "code",
    )
