"""Where the analysis's standard errors may be too small, however well each variable is imputed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from mice_core.checks.run import Run, gap_share, severity_of
from mice_core.errors import InputError
from mice_core.findings import Finding, Remedy
from mice_core.words import listing

_OVERDISPERSED = 1.3  # 95% intervals then cover under 92%


def single_level(run: Run) -> Iterator[Finding]:
    layout = run.layout
    cluster = layout.analysis and layout.analysis.plan.cluster
    names = [name for name in layout.incomplete if name in (*layout.outcomes, *layout.covariates)]
    if not (cluster and names) or cluster in (*layout.covariates, layout.plan.by):
        return
    if not run.table.iloc[:, list(layout.columns).index(cluster)].is_unique:
        share = max(gap_share(layout, name) for name in names)
        message = (
            f"The imputation of {listing(names)} ignores the clusters of {cluster}. Imputed values are less "
            "alike within a cluster than real ones, so even robust standard errors can be too small."
        )
        remedy = Remedy("Compare with the complete cases. For effects between clusters, use multilevel imputation.")
        yield Finding(names[0], "single_level", severity_of(share, True), message, remedy, size=share)


def overdispersion(run: Run) -> Iterator[Finding]:
    analysis = run.layout.analysis
    if not analysis or analysis.family != "poisson" or analysis.plan.cluster or analysis.weights or run.m < 2:
        return
    with suppress(InputError):  # an analysis that fails has its own finding
        intercept, *slopes = run.pool()["estimate"]
        values = {name: run.values(0, name) for name in analysis.names}
        columns = (column for term in analysis.terms for column in term(values))
        mean = np.exp(intercept + sum(map(np.multiply, slopes, columns)) + sum(o(values) for o in analysis.offsets))
        squares = (analysis.response(values) - mean) ** 2 / mean
        df = np.count_nonzero(~np.isnan(squares)) - len(slopes) - 1
        ratio = float(np.nansum(squares) / df)
        if ratio > max(_OVERDISPERSED, 1 + 3 * np.nanstd(squares) / np.sqrt(df)):
            message = (
                f"The counts vary {ratio:.1f} times as much as a Poisson analysis assumes, so its standard errors "
                f"should be about {ratio**0.5:.1f} times as large."
            )
            remedy = Remedy("For robust errors, name a column that numbers the rows as the analysis's cluster.")
            yield Finding(None, "overdispersion", "problem", message, remedy, size=ratio)
