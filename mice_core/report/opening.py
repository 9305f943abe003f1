"""The report's verdict with its open findings, and what was missing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mice_core.charts import missingness as charts
from mice_core.noticing import missingness
from mice_core.report.blocks import Block, Callout, Facts, Figure, Heading, Table, Text
from mice_core.report.descriptive import decimals
from mice_core.report.evidence import Evidence
from mice_core.report.methods import complete_rows, unsettled
from mice_core.report.privacy import FEWEST, count
from mice_core.study.review import Subject
from mice_core.study.wording import analysis_in_words
from mice_core.words import counted, listing

_MOST_DRAWN = 30
_MOST_PATTERNS = 8


def verdict(evidence: Evidence) -> Iterator[Block]:
    result, layout, study, safe = evidence.result, evidence.layout, evidence.study, evidence.privacy.text
    if evidence.is_out_of_date:
        yield Callout("problem", "Out of date.", "The plan or settings changed after the run that is reported here.")
    serious = [subject for subject in evidence.subjects if subject.finding and subject.finding.severity != "note"]
    yield _headline(evidence, serious)

    assessment, curve = evidence.assessment, study.current_sensitivity
    states = Counter(subject.state(study) for subject in evidence.subjects)
    is_settled = not unsettled(result)
    if curve is None:
        tipping = "Not done, so the results rest on the assumption that values are missing at random."
    elif curve.tipping_points and curve.term not in evidence.thin:
        shift = curve.shift_in_words(curve.tipping_points[0].shift)
        tipping = f"The conclusion on {curve.term} tips if {curve.subject} are about {shift} than imputed."
    else:
        found = "No tipping point for" if curve.is_effect and curve.term not in evidence.thin else "Followed"
        tipping = f"{found} {curve.term}, with {curve.subject} shifted from {curve.reach}."
    facts = {
        "Analysis": analysis_in_words(layout) if layout.analysis else "None was stated.",
        "Data": f"{layout.size:,} rows; variables imputed: {len(layout.incomplete)} of {len(layout.usable)}.",
        "Imputations": f"{result.m}, after {result.iterations} iterations; the chains "
        + ("settled." if is_settled else "were not shown to settle."),
        "Compatibility": "Not assessed." if isinstance(assessment, str) else f"{assessment.verdict.label}.",
        "Sensitivity": tipping,
        "Review": listing(f"{number} {state}" for state, number in states.items()) + ", of all decisions and findings."
        if study.comments
        else "Nobody has signed anything off yet.",
    }
    yield Facts({question: safe(answer[0].upper() + answer[1:]) for question, answer in facts.items()})

    for title, is_accepted in (("Open findings", False), ("Findings that a reviewer has accepted", True)):
        if listed := [subject for subject in serious if (subject.state(study) == "accepted") == is_accepted]:
            yield Heading(title)
            for finding in filter(None, (subject.finding for subject in listed)):
                message, remedy = evidence.words(finding)
                advice = f"{'If so' if '?' in message else 'Advice'}: {remedy}"
                yield Callout(finding.severity, f"{finding.severity.capitalize()}.", message, advice)


def _headline(evidence: Evidence, serious: list[Subject]) -> Callout:
    """A sign-off can settle a caution, but it does not make a problem go away."""
    study, assessment = evidence.study, evidence.assessment
    problems = sum(subject.finding.severity == "problem" for subject in serious if subject.finding)
    reasons = [f"the checks found {counted(problems, 'problem')}"] if problems else []
    if not isinstance(assessment, str) and assessment.verdict.label == "in conflict" and evidence.layout.analysis:
        reasons.append("the imputation conflicts with the analysis")
    if reasons:
        return Callout("problem", "Do not rely on these estimates yet:", f"{listing(reasons)}.")
    if cautions := [s.finding for s in serious if s.finding and s.state(study) != "accepted"]:
        text = f"The checks found no problem, and leave {counted(len(cautions), 'caution')} open"
        if evidence.analysed and all(found.variable and found.variable not in evidence.analysed for found in cautions):
            text += ", on variables outside the analysis"
        reasons.append(f"{text}.")
    if evidence.layout.analysis and (isinstance(assessment, str) or assessment.verdict.label == "unknown"):
        reasons.append("Compatibility with the analysis could not be shown.")
    if objected := [subject.title for subject in evidence.subjects if subject.state(study) == "to be changed"]:
        reasons.append(f"A reviewer asks for changes to: {listing(objected, 5)}.")
    if reasons:
        return Callout("caution", "Read with care.", " ".join(reasons))
    return Callout("fine", "No open concern.", "The checks cannot show that values are missing at random.")


def missing_values(evidence: Evidence) -> Iterator[Block]:
    layout, size = evidence.layout, evidence.layout.size
    masks = {name: layout.gaps(name) & ~layout.columns[name].is_censored for name in layout.usable}
    gaps = {name: int(mask.sum()) for name, mask in masks.items()}
    text = f"Of {size:,} rows, {count(complete_rows(layout, layout.usable), size)} are complete in every variable used"
    if layout.analysis:
        text += f", and {count(complete_rows(layout, list(layout.analysis.names)), size)} in those of the analysis"
    text += "."
    if few := [name for name in gaps if 0 < gaps[name] < FEWEST]:
        text += f" Fewer than {FEWEST} values are missing in {listing(few, 30)}."
    yield Text(text)
    drawn = sorted((name for name in gaps if FEWEST <= gaps[name] <= size - FEWEST), key=lambda name: -gaps[name])
    if not drawn:
        return
    found = missingness(pd.DataFrame({name: np.where(masks[name], np.nan, 0) for name in drawn}), _MOST_PATTERNS)
    cells = found.cells[found.cells["rows"] >= FEWEST]
    pictures = [charts.shares(found.columns.head(_MOST_DRAWN))]
    pictures += [charts.patterns(cells, drawn[:_MOST_DRAWN])] if len(cells) else []  # type: ignore[list-item]
    caption = f"Gaps in each variable{', and their commonest patterns (orange is missing)' * bool(len(cells))}."
    yield Figure(pictures, caption + f" The {_MOST_DRAWN} with most gaps are drawn." * (len(drawn) > _MOST_DRAWN), 2)
    yield from _who_is_incomplete(evidence)


def _who_is_incomplete(evidence: Evidence) -> Iterator[Block]:
    """How the rows that a complete-case analysis would drop differ, in the analysis's variables."""
    layout = evidence.layout
    names = list(layout.analysis.names if layout.analysis else ())[:_MOST_DRAWN]
    is_dropped = np.any([np.zeros(layout.size), *map(layout.gaps, names)], axis=0)
    rows = []
    for name in names:
        column = layout.columns[name]
        sides = [column.values[side & ~column.missing] for side in (~is_dropped, is_dropped)]
        if min(map(len, sides)) < FEWEST or column.set_aside:
            continue
        if not column.levels:
            places = decimals(column.observed.std())
            rows.append(
                (
                    f"{name}, mean (SD)",
                    *(f"{side.mean():,.{places}f} ({side.std(ddof=1):,.{places}f})" for side in sides),
                )
            )
        for position, level in enumerate(column.levels[:_MOST_PATTERNS]):
            if min(min(np.sum(side == position), np.sum(side != position)) for side in sides) >= FEWEST:
                rows.append((f"{name} = {level}", *(f"{np.mean(side == position):.1%}" for side in sides)))
    if rows:
        yield Heading("How the incomplete rows differ")
        titles = [f"Complete cases ({np.sum(~is_dropped):,})", f"Others, where observed ({is_dropped.sum():,})"]
        yield Table(pd.DataFrame(rows, columns=["Variable of the analysis", *titles]))
