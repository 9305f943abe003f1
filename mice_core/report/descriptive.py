"""The table that opens a paper's results: each variable as observed, as imputed, and both together."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.report.privacy import FEWEST, WITHHELD, Privacy, count, tail_share
from mice_core.result import Result

_Row = tuple[str, str, str, str]  # the statistic, then observed, imputed and pooled


def descriptive_table(result: Result) -> pd.DataFrame:
    """Unweighted. Imputed and pooled figures are averages over the imputations. It is safe to send."""
    layout, privacy = result.layout, Privacy(result)
    analysed = layout.analysis.names if layout.analysis else ()
    rows = []
    for name in sorted(layout.usable, key=lambda name: name not in analysed):
        observed, imputed = layout.columns[name].observed, result.imputed(name)[1]
        gaps = int(layout.gaps(name).sum())
        described = (
            _shares(privacy, name, observed, imputed) if layout.columns[name].levels else _numbers(observed, imputed)
        )
        for position, (statistic, seen, drawn, pooled) in enumerate(described):
            if len(observed) < FEWEST:
                seen = drawn = pooled = WITHHELD
            missing = "" if position else count(gaps, gaps + len(observed))
            rows.append((name, missing, statistic, seen, drawn if gaps >= FEWEST else WITHHELD * bool(gaps), pooled))
    return pd.DataFrame(rows, columns=["Variable", "Missing", "Statistic", "Observed", "Imputed", "Pooled"])


def decimals(spread: float) -> int:
    """Enough to show a spread to two or three figures."""
    return int(np.clip(1 - np.floor(np.log10(spread / 3)), 0, 12)) if 0 < spread < np.inf else 1


def _numbers(observed: Array, imputed: Array) -> Iterator[_Row]:
    tail, places = tail_share(max(len(observed), 1)), decimals(observed.std() if observed.size else 0)
    shares = [0.5, 0.25, 0.75, tail, 1 - tail]

    def summary(tables: list[Array]) -> list[str]:
        tables = [known for values in tables if len(known := values[~np.isnan(values)]) > 1]
        if not tables:
            return [""] * 3
        figures = np.mean([[values.mean(), values.std(ddof=1), *np.quantile(values, shares)] for values in tables], 0)
        mean, sd, median, first, third, low, high = (f"{figure:,.{places}f}" for figure in figures)
        size = len(tables[0])
        return [
            f"{mean} ({sd})",
            f"{median} ({first} to {third})" if size >= 4 * FEWEST else WITHHELD,
            f"{low} to {high}" if size >= 4 * FEWEST else WITHHELD,
        ]

    whole = [np.append(observed, values) for values in imputed] if imputed.size else [observed]
    statistics = ["Mean (SD)", "Median (IQR)", f"Centiles {100 * tail:.0f} to {100 - 100 * tail:.0f}"]
    yield from zip(statistics[: 3 if tail < 0.25 else 2], summary([observed]), summary(list(imputed)), summary(whole))


def _shares(privacy: Privacy, name: str, observed: Array, imputed: Array) -> Iterator[_Row]:
    levels, groups = privacy.layout.columns[name].levels, privacy.level_groups(name)
    filled = np.isfinite(imputed).sum() / len(imputed)
    for group in groups:
        seen, drawn = int(np.isin(observed, group).sum()), np.isin(imputed, group).sum() / len(imputed)
        label = str(levels[group[0]]) if len(group) == 1 else f"{len(group)} levels, merged"
        pooled = (seen + drawn) / (len(observed) + filled)
        yield label, count(seen, len(observed)), f"{drawn / filled:.1%}" if filled else "", f"{pooled:.1%}"
