"""How far an outcome departs from the planned form: what further terms would add to the planned fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import chdtri

from mice_core.arrays import Array
from mice_core.evidence import design_of, normal_scores
from mice_core.formula import Term, Values
from mice_core.joint import Layout
from mice_core.joint.parts import RESPONSE
from mice_core.models import FAMILIES

_MOST_CROSSED = 8
_MOST_LEVELS = 6


class PlannedFit:
    """The planned analysis on some rows, with each row's score and information for its linear predictor."""

    def __init__(self, layout: Layout, values: Values, rows: Array, richer: Sequence[Term] = ()) -> None:
        assert layout.analysis
        self.layout, self.values, self.rows = layout, values, rows
        design = design_of([*layout.bound(list(layout.analysis.formula.predictors)), *richer], values, rows)
        y, is_linear = values[RESPONSE][rows], layout.analysis.family == "linear"
        fit = FAMILIES[layout.analysis.family]().fit(design, y)
        index = design.predict(fit.coefficients)
        unit = float(np.std(y - index[0])) if is_linear else 1.0
        below, at, above = (fit.distribution(index + step * unit).log_density(y) for step in (-1e-3, 0, 1e-3))
        self.root = np.sqrt(np.maximum((2 * at - below - above) / 1e-6, 1e-9))
        self.residuals = (above - below) / 2e-3 / self.root
        self.information = float(self.root @ self.root)
        self._basis = np.linalg.qr((design.x * self.root).T)[0]

    def added(self, columns: Array) -> tuple[float, int]:
        """How far the columns would move the linear predictor (root mean square, less chance), and their rank."""
        weighted = columns * self.root
        left = weighted - weighted @ self._basis @ self._basis.T
        sizes, directions = np.linalg.eigh(left @ left.T)
        is_new = sizes > 1e-8 * np.einsum("ij,ij->", weighted, weighted)
        statistic = np.sum((directions[:, is_new].T @ (left @ self.residuals)) ** 2 / sizes[is_new])
        return float(np.sqrt(max(statistic - is_new.sum(), 0) / self.information)), int(is_new.sum())

    def chance(self, rank: int, rows: int) -> float:
        """The size that chance alone reaches once in a thousand tables of so many rows."""
        return float(np.sqrt((chdtri(rank, 0.001) - rank) / (self.information * rows / len(self.rows))))

    def columns(self, name: str) -> Array:
        """A variable's commonest levels, or its normal scores, which keep a few wild values from deciding."""
        values = self.values[name][self.rows]
        if self.layout.columns[name].kind in ("nominal", "binary"):
            commonest = np.argsort(-np.bincount(values.astype(int)), kind="stable")[1 : _MOST_LEVELS + 1]
            return np.equal.outer(commonest, values).astype(float)
        return normal_scores(values)[None]

    def further_terms(self) -> Iterator[tuple[str, Array]]:
        assert self.layout.analysis
        names = self.layout.analysis.formula.covariate_names
        plain = {}
        for name in names:
            plain[name] = scores = self.columns(name)
            if self.layout.columns[name].kind not in ("nominal", "binary"):
                yield f"A further curve in {name}", np.vstack([scores, scores**2, scores**3])
                values = self.values[name][self.rows]
                plain[name] = (values - values.mean())[None] / (values.std() or 1)
        gaps_first = sorted(names, key=lambda name: not self.layout.columns[name].missing.any())
        for a, b in combinations(gaps_first[:_MOST_CROSSED], 2):
            yield f"An interaction of {a} and {b}", (plain[a][:, None] * plain[b]).reshape(-1, len(self.rows))


def departures(layout: Layout, simulated: Values, richer: Sequence[Term]) -> pd.DataFrame:
    """A row for each term beyond the planned and the `richer` ones, the largest first.

    Beside its size stand the simulation's own error, and the size that chance in the user's rows could give.
    """
    fit = PlannedFit(layout, simulated, np.flatnonzero(np.isfinite(simulated[RESPONSE])), richer)
    added = {term: fit.added(columns) for term, columns in fit.further_terms()}
    rows = [
        (term, size, fit.information**-0.5, fit.chance(rank, layout.size))
        for term, (size, rank) in added.items()
        if rank
    ]
    table = pd.DataFrame(rows, columns=["term", "size", "error", "chance"])
    return table.sort_values("size", ascending=False, ignore_index=True)
