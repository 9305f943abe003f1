"""Evidence to show: where a variable's values lie, and where the table's gaps are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.noticing.piles import is_pile
from mice_core.noticing.view import resolution

_MOST = 5


@dataclass(frozen=True)
class SupportEvidence:
    observed: int
    distinct: int
    minimum: float  # NaN if nothing is observed
    maximum: float
    negatives: int
    zeros: int
    is_whole: bool
    resolution: float  # the unit to which values are recorded; 0 if they are not rounded
    piles: tuple[tuple[float, int], ...]  # a value and its count, commonest first
    gaps: tuple[tuple[float, float], ...]  # the values on either side of an empty stretch, in order


def support_evidence(values: Array | pd.Series) -> SupportEvidence:
    numbers = pd.Series(values).to_numpy(float, na_value=np.nan)
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:20]
    return SupportEvidence(
        observed=int(counts.sum()),
        distinct=len(distinct),
        minimum=float(distinct[0]) if distinct.size else np.nan,
        maximum=float(distinct[-1]) if distinct.size else np.nan,
        negatives=int(counts[distinct < 0].sum()),
        zeros=int(counts[distinct == 0].sum()),
        is_whole=bool(np.array_equal(distinct, np.rint(distinct))),
        resolution=resolution(distinct),
        piles=tuple((float(distinct[i]), int(counts[i])) for i in commonest if is_pile(counts, i))[:_MOST],
        gaps=_gaps(distinct, counts),
    )


def _gaps(distinct: Array, counts: Array) -> tuple[tuple[float, float], ...]:
    """Steps far wider than those around them, with more than stray values on both sides."""
    steps, below = np.diff(distinct), np.cumsum(counts)[:-1]
    if len(steps) < 10:
        return ()
    is_inner = np.minimum(below, counts.sum() - below) >= max(3, 0.01 * counts.sum())
    found = []
    for i in np.argsort(-steps * is_inner)[:200]:
        usual = np.concatenate([steps[max(i - 10, 0) : i], steps[i + 1 : i + 11]]).mean()
        is_dense = np.median(counts[max(i - 5, 0) : i + 7]) >= 5  # then every step of the scale should occur
        if is_inner[i] and steps[i] > (4 if is_dense else 25) * usual:
            found.append((float(distinct[i]), float(distinct[i + 1])))
    return tuple(sorted(found[:_MOST]))


@dataclass(frozen=True, eq=False)
class Missingness:
    columns: pd.DataFrame  # variable, missing, observed, share; in the table's order
    patterns: pd.DataFrame  # pattern (from 1), rows, share, missing (a tuple of names); commonest first
    cells: pd.DataFrame  # pattern, variable, is_missing, rows; for the incomplete variables, to draw
    complete_rows: int
    distinct_patterns: int


def missingness(table: pd.DataFrame, most: int = 15) -> Missingness:
    """How much is missing in each column, and the `most` commonest patterns."""
    is_missing, names = table.isna().to_numpy(bool), np.array([str(name) for name in table.columns], object)
    counts, total = is_missing.sum(0), max(len(table), 1)
    columns = pd.DataFrame(
        {"variable": names, "missing": counts, "observed": len(table) - counts, "share": counts / total}
    )
    names, is_missing = names[counts > 0], is_missing[:, counts > 0]
    packed = np.zeros((len(table), len(names) // 8 + 1), np.uint8)
    packed[:, : (len(names) + 7) // 8] = np.packbits(is_missing, axis=1)
    _, examples, sizes = np.unique(packed.view(f"S{packed.shape[1]}").ravel(), return_index=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")[:most]
    shown, rows, numbers = is_missing[examples[order]], sizes[order], np.arange(len(order)) + 1
    missing = [tuple(names[pattern]) for pattern in shown]
    patterns = pd.DataFrame({"pattern": numbers, "rows": rows, "share": rows / total, "missing": missing})
    cells = pd.DataFrame(
        {
            "pattern": numbers.repeat(len(names)),
            "variable": np.tile(names, len(order)),
            "is_missing": shown.ravel(),
            "rows": rows.repeat(len(names)),
        }
    )
    return Missingness(columns, patterns, cells, int((~is_missing.any(1)).sum()), len(sizes))
