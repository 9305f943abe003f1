"""The report on the estimates, and on how far they depend on missing at random."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from mice_core.charts.fitted import fitted_chart
from mice_core.charts.forest import forest
from mice_core.errors import InputError
from mice_core.inference import RATIO_NAMES
from mice_core.inference.curves import worth_drawing
from mice_core.report.blocks import WIDTH, Block, Callout, Figure, Table, Text
from mice_core.report.descriptive import decimals
from mice_core.report.evidence import Evidence
from mice_core.report.privacy import FEWEST, WITHHELD, count
from mice_core.sensitivity.drawing import chart_of, table_of
from mice_core.study.wording import analysis_in_words
from mice_core.words import p_value, short

_MOST_DRAWN = 12


def estimates(evidence: Evidence) -> Iterator[Block]:
    pooled, complete, analysis = evidence.pooled, evidence.complete, evidence.layout.analysis
    if isinstance(pooled, str) or analysis is None:
        yield Text(f"There are no estimates. {pooled}")
        return
    ratio = RATIO_NAMES.get(analysis.family)
    text = f"The {analysis_in_words(evidence.layout)}, pooled by Rubin's rules over {evidence.result.m} imputations"
    text += f" of {pooled.attrs['rows']:,} rows." + (f" The event is {analysis.event}." if analysis.event else "")
    yield Text(evidence.privacy.text(text))

    def with_interval(table: pd.DataFrame) -> pd.Series:
        figures = table[["ratio", "ratio_low", "ratio_high"] if ratio else ["estimate", "ci_low", "ci_high"]]
        texts = ["{1:,.{0}f} ({2:,.{0}f} to {3:,.{0}f})".format(decimals(np.ptp(row)), *row) for row in figures.values]
        return pd.Series(texts, table.index, dtype=object)

    table = {
        f"Pooled {ratio or 'estimate'} (95% interval)": with_interval(pooled),
        "p": pooled["p_value"].map(p_value),
        "Missing information": pooled["fmi"].map("{:.0%}".format),
        "Monte Carlo error": pooled["mc_error"].map(short),
    }
    notes = ["Missing information is the share of an estimate's variance that is owed to the gaps."]
    notes.append(f"Monte Carlo error is how much {'its logarithm' if ratio else 'it'} would vary with another seed.")
    if isinstance(complete, str):
        notes.append(f"The complete cases could not be fitted. {complete}")
    else:
        beside = with_interval(complete).reindex(pooled.index).fillna(WITHHELD)
        table[f"Complete cases ({count(complete.attrs['rows'])} rows)"] = beside
    if evidence.thin:
        notes.append(f"Withheld, as they rest on fewer than {FEWEST} people: {len(evidence.thin)} of the coefficients.")
    if len(shown := pd.DataFrame(table).drop(index=["Intercept"] * bool(ratio), errors="ignore")):
        yield Table(shown.rename_axis("Term").reset_index())
    yield Text(" ".join(notes), "small")
    yield from _fitted_curves(evidence)
    if len(terms := pooled.drop(index="Intercept", errors="ignore")):
        title = f"{(ratio or 'estimate').capitalize()}, with its 95% interval"
        chart = forest(terms.head(_MOST_DRAWN), None if isinstance(complete, str) else complete, title, WIDTH - 200)
        caption = "Each term has its own scale, and the dashed line marks no effect."
        yield Figure([chart], caption + f" The first {_MOST_DRAWN} terms are drawn." * (len(terms) > _MOST_DRAWN))


def _fitted_curves(evidence: Evidence) -> Iterator[Block]:
    """None if a coefficient is withheld, as a curve would give it away."""
    layout = evidence.layout
    for along, by in worth_drawing(layout, layout.analysis)[:3] if layout.analysis and not evidence.thin else ():
        with suppress(InputError):
            curve = evidence.result.curve(along, by)
            chart = fitted_chart(curve.table, along, by, curve.quantity, bool(curve.reference))
            yield Figure([chart], evidence.privacy.text(curve.caption))


def sensitivity(evidence: Evidence) -> Iterator[Block]:
    curve, safe = evidence.study.current_sensitivity, evidence.privacy.text
    if curve is None:
        why = "The plan's sensitivity analysis has not been run on these imputations. " * bool(
            evidence.study.plan.sensitivity
        )
        yield Callout(
            "caution", "Not done.", f"{why}How the results would change if values are not missing at random is unknown."
        )
        return
    if curve.term in evidence.thin or curve.cells < FEWEST or safe(curve.term, curve.variable) != curve.term:
        yield Text(f"The sensitivity analysis is withheld, as it rests on fewer than {FEWEST} people.")
        return
    yield Callout(curve.severity, "", safe(curve.verdict), "" if evidence.thin else safe(curve.elsewhere))
    text = f"The imputation was run again for each δ, with {curve.cells:,} gaps shifted inside the chains."
    yield Text(safe(f"{text} δ is in {curve.scale}. {curve.yardstick}"))
    yield Figure(
        [chart_of(curve)],
        "The estimate and its 95% interval. Whether a shift is plausible is a matter of subject knowledge.",
    )
    yield Table(table_of(curve))
