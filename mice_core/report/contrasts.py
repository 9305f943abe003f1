"""The report's comparison of imputed with observed values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mice_core import checks
from mice_core.charts.contrast import contrast_chart
from mice_core.report.blocks import Block, Figure, Heading, Table, Text
from mice_core.report.descriptive import descriptive_table
from mice_core.report.evidence import Evidence
from mice_core.words import listing

_MOST_DRAWN = 6
_IMPUTATIONS = 6  # drawn; more only thicken the picture
_BINS = 3


def observed_and_imputed(evidence: Evidence) -> Iterator[Block]:
    result, drawn = evidence.result, evidence.by_weight[:_MOST_DRAWN]
    yield Text(
        "If values are missing at random, imputed and observed ones may rightly differ, as their rows do. "
        "Imputed and pooled figures are averages over the imputations, and none is weighted."
    )
    yield Table(descriptive_table(result), text_columns=3)
    if not drawn:
        return
    yield Heading("By group")
    yield Text(
        "Each variable is split by the column that bears most on its gaps and its values. Observed values should stay "
        "within the green band, which is what the model would draw for their rows. "
        f"A thin line, strip or dot is one of the first {min(result.m, _IMPUTATIONS)} imputations. "
        "A box spans the quartiles, and its whiskers the 1st to the 99th percentile, or less in a small group."
    )
    groupings = checks.worth_a_look(result, result.check())
    charts = []
    for name in drawn:
        by = groupings.get(name)
        shown = checks.distributions(checks.Contrast(result, name, safe=True, imputations=_IMPUTATIONS), by, _BINS)
        common = [point for point in shown.points if point not in evidence.privacy.rare_levels.get(name, ())]
        shown = replace(shown, points=common, shares=shown.shares[shown.shares["point"].isin(common)])
        charts.append((contrast_chart(shown, is_narrow=True), name + (f" by {by}" if by else "")))
    for start in range(0, len(charts), 2):
        pair, titles = zip(*charts[start : start + 2])
        yield Figure(pair, f"Observed and imputed: {'; '.join(titles)}.", across=2)
    if rest := evidence.by_weight[_MOST_DRAWN:]:
        yield Text(f"Checked in the same way, and drawn on the Check page: {listing(rest, 30)}.", "small")
