"""Signs that rows are not independent and equally weighted: repeated identifiers, clusters, survey weights."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from mice_core.findings import Finding, Remedy, Severity
from mice_core.noticing.view import Seen, View

_CLUSTER = re.compile(
    r"(?i)(study[\W_]?)?(sch(ool)?|class(room)?|site|cent(er|re)|clinic|hosp(ital)?|inst(itution)?|cluster|psu|hh"
    r"|household|fam(ily)?|village|practice|ward|litter|team|firm|doctor|physician|teacher|therapist|community"
    r"|neighbou?rhood|district|county)[\W_]?(id|no|nr|num|number|code|name)?"
)
_OCCASION = re.compile(r"(?i)visit|wave|time|occasion|period|session|round|week|month|year|day|phase|event")
_WEIGHT = re.compile(
    r"(?i)(samp(le|ling)?|survey|svy|design|person|per|hh|household|final|pop(ulation)?|post.?strat\w*|rak(ed|ing)"
    r"|calib\w*|ana|psp|ip|[psd])[\W_]?(weight|wght|wgt|wt)s?\d*|wt(mec|int|dr|saf|fa)\w*|ipt?w|pw|_?llcpwt"
)
_PLAIN_WEIGHT = re.compile(r"(?i)(w|wt|wgt|weight)s?")
_WEIGHT_LABEL = re.compile(r"(?i)\b(sampl(e|ing)|survey|design|post-?stratification)\b.*\bweight")
_FEWEST_CLUSTERS = 10  # with fewer, cluster-robust errors are too small, and a category serves better


def clusters(view: View) -> Iterator[Finding]:
    if view.plan.analysis and view.plan.analysis.cluster:
        return
    for column in view.columns:
        is_named = bool(_CLUSTER.fullmatch(column.name)) and column.step >= 1
        counts = column.tally[1]
        if counts.max() == 1 or column.name == view.plan.by:
            continue
        if column.is_identifier and not is_named:
            yield _repeated(column, view)
        elif is_named and len(counts) >= _FEWEST_CLUSTERS and (alike := _most_alike(column, view)):
            message = (
                f"The rows fall into {len(counts):,} groups by '{column.name}', and those of one group are alike in "
                f"'{alike}'. Were they sampled or treated in these clusters? Standard errors would then be too small."
            )
            remedy = _in_analysis(
                view, f"Use standard errors that are robust to clusters of '{column.name}'.", cluster=column.name
            )
            yield Finding(column.name, "cluster", "problem", message, remedy, size=0.5)


def _repeated(column: Seen, view: View) -> Finding:
    counts = column.tally[1]
    share = counts[counts > 1].sum() / counts.sum()
    occasion = _occasion(column, view) if share > 0.2 else None
    message = (
        f"'{column.name}' has {len(counts):,} different values in {counts.sum():,} rows. Do rows that share one belong "
        "to the same subject or group? They would then not be independent, as imputation and analysis assume."
    )
    reshape = (
        f"Reshape to one row for each '{column.name}', with '{occasion}' as the occasion. Or use" if occasion else "Use"
    )
    text = f"{reshape} standard errors that are robust to clusters of '{column.name}'."
    text += " If the repeats are mistakes, remove them from the file." if share <= 0.2 else ""
    severity: Severity = "problem" if share > 0.02 else "caution"
    remedy = _in_analysis(view, text, cluster=column.name)
    return Finding(column.name, "repeated_identifier", severity, message, remedy, occasion, share)


def _occasion(identifier: Seen, view: View) -> str | None:
    """A column with few values that tells a subject's rows apart."""
    most = min(50, 2 * identifier.tally[1].max())
    candidates = [c for c in view.columns if c is not identifier and not c.has_gaps and len(c.tally[0]) <= most]
    subjects = np.searchsorted(identifier.tally[0], identifier.values)
    for column in sorted(candidates, key=lambda c: (not _OCCASION.search(c.name), len(c.tally[0]))):
        pairs = subjects * most + np.searchsorted(column.tally[0], column.values)
        if not identifier.has_gaps and np.bincount(pairs).max() == 1:
            return column.name
    return None


def _most_alike(cluster: Seen, view: View) -> str | None:
    """The column that differs most between clusters, if any does beyond chance, by analysis of variance."""
    groups = np.searchsorted(cluster.tally[0], cluster.values)
    best, alike = 0.01, None
    measures = [c for c in view.numeric if c is not cluster and (c.step != 1 or c.tally[1].max() > 1)]  # no numberings
    for column in measures[:50]:
        rows = ~column.is_missing & ~cluster.is_missing
        sizes = np.bincount(groups[rows])
        count, total = np.count_nonzero(sizes), rows.sum()
        if count < 2 or total < count + 10:
            continue
        values = column.values[rows] - column.values[rows].mean()
        between = (np.bincount(groups[rows], values) ** 2 / np.maximum(sizes, 1)).sum()
        within = values @ values - between
        if within <= 1e-9 * between:  # a property of the cluster itself
            continue
        ratio = (between / (count - 1)) / (within / (total - count))
        correlation = (ratio - 1) / (ratio - 1 + total / count)
        if ratio > np.exp(3 * np.sqrt(2 / (count - 1) + 2 / (total - count))) and correlation > best:
            best, alike = correlation, column.name
    return alike


def survey_weights(view: View) -> Iterator[Finding]:
    if view.plan.analysis and view.plan.analysis.weights:
        return
    for column in view.columns:
        distinct, counts = column.tally
        if column.levels is not None or distinct[0] < 0 or len(distinct) < 2 or column.states("role"):
            continue
        # Plain "weight" is most often the body's. A survey's is complete, and averages 1 or stands for thousands.
        mean = distinct @ counts / counts.sum()
        is_scaled = abs(mean - 1) < 0.02 or (mean > 500 and distinct[-1] > 5 * mean)
        is_plain = _PLAIN_WEIGHT.fullmatch(column.name) and is_scaled and not column.has_gaps and distinct[0] > 0
        if is_plain or _WEIGHT.fullmatch(column.name) or _WEIGHT_LABEL.search(str(view.labels.get(column.name, ""))):
            message = (
                f"'{column.name}' looks like a survey weight. Is it one? "
                "Without it, results describe this sample and not its population."
            )
            remedy = _in_analysis(view, "Weight the analysis by it, and keep it as a predictor.", weights=column.name)
            yield Finding(column.name, "survey_weight", "problem", message, remedy, size=0.5)


def _in_analysis(view: View, text: str, **changes: str) -> Remedy:
    return Remedy(text, {"analysis": changes}) if view.plan.analysis else Remedy(f"{text} State the analysis first.")
