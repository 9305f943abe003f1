"""Which variables most deserve a look, and in which groups."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mice_core.advice.heldout import some
from mice_core.arrays import Array
from mice_core.checks.contrast import groupers, imputed_variables
from mice_core.checks.fit import FIT_KINDS
from mice_core.checks.groups import Groups
from mice_core.checks.run import Run
from mice_core.findings import Finding

_ON_IMPUTATIONS = (*FIT_KINDS, "impossible_values", "implausible_range", "extreme_values", "extrapolation")


def worth_a_look(run: Run, findings: Sequence[Finding]) -> dict[str, str | None]:
    """Every imputed variable, the most deserving first, with the column to group it by.

    That is the one against which a fault shows or, failing that, the one most tied to both its gaps and its values.
    """
    layout, names = run.layout, imputed_variables(run)
    telling = [f for f in findings if f.kind in _ON_IMPUTATIONS and f.variable in names]
    flagged = {finding.variable for finding in findings if finding.severity != "note"}
    by_gaps = sorted(names, key=lambda name: (name not in flagged, -layout.gaps(name).sum()))
    order = dict.fromkeys([*(str(f.variable) for f in telling if f.severity != "note"), *by_gaps])
    rows = some(np.arange(layout.size))
    values = {name: run.values(0, name)[rows] for name in layout.usable}
    codes = {name: Groups.by(layout.columns[name], column, 4, 1).of(column) + 1 for name, column in values.items()}

    def best(name: str) -> str | None:
        shown = (f.predictor for f in telling if f.variable == name and f.predictor in layout.usable)
        ranks = np.searchsorted(np.sort(values[name]), values[name]).astype(float)
        gaps, some_gaps = layout.gaps(name)[rows].astype(float), some(run.joint.gaps[name], 500)

        def interest(other: str) -> float:
            is_known = 1 - layout.columns[other].missing[some_gaps].mean()
            return is_known * _explained(codes[other], ranks) * (_explained(codes[other], gaps) + 0.002)

        return next(shown, None) or max(groupers(run, name), key=interest, default=None)

    return {name: best(name) for name in order}


def _explained(groups: Array, y: Array) -> float:
    """The share of the variance that lies between groups."""
    y = y - y.mean()
    return float((np.bincount(groups, y) ** 2 / np.maximum(np.bincount(groups), 1)).sum() / max(y @ y, 1e-12))
