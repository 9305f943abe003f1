"""Which columns a model should use: the analysis's, the causes of missingness, then the most useful."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.evidence import normal_scores
from mice_core.joint import Layout
from mice_core.models import MODELS

_CASES_PER_COLUMN = 6
_MOST_COLUMNS = 40
_USEFUL = 2.3  # among many columns, a lower z statistic lets in noise that then passes for signal
_CAUSE = 3.0  # the z statistic above which a column counts as a cause of missingness


def room(layout: Layout, y: Array, is_category: bool) -> int:
    """How many columns a model of these responses can carry."""
    counts = np.unique(y, return_counts=True)[1]
    cases = len(y) - counts.max(initial=0)  # a dominant level, or a pile, adds little
    if is_category:
        cases = 2 * cases / max(len(counts) - 1, 1) ** 0.5
    smallest_group = min(rows.mean() for rows in layout.groups.values())
    return int(max(1, min(cases * smallest_group / _CASES_PER_COLUMN, len(y) / 3, _MOST_COLUMNS)))


class Screen:
    """Rough linear associations between columns, from their ranks and with gaps at the mean."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @cached_property
    def _blocks(self) -> dict[str, Array]:
        blocks = {}
        for name in self.layout.usable:
            column = self.layout.columns[name]
            if column.kind == "nominal":
                block = np.equal.outer(np.arange(1, len(column.levels)), column.values).astype(float)
            else:
                block = normal_scores(column.values)[None]
            block[:, column.missing] = 0
            block -= block.sum(axis=1, keepdims=True) / max((~column.missing).sum(), 1)
            blocks[name] = block * ~column.missing
        return blocks

    def ordered(self, y: Array, rows: Array, given: Sequence[str], others: Sequence[str]) -> dict[str, float]:
        """Forward selection: `others`, best first, with the z statistic that each added. `y` is (columns, rows)."""
        names = [*given, *others]
        if not others or rows.sum() < 3:
            return dict.fromkeys(others, 0.0)
        x = np.vstack([*(self._blocks[name] for name in names), y])[:, rows]
        x -= x.mean(axis=1, keepdims=True)
        gram = x @ x.T
        floor = 1e-8 * gram.diagonal() + 1e-12
        owner = np.repeat(np.arange(len(names)), [len(self._blocks[name]) for name in names])
        p, widths, remaining = (
            len(owner),
            np.maximum(np.bincount(owner, minlength=len(names)), 1),
            list(range(len(names))),
        )
        order: dict[str, float] = {}
        for taken in range(min(len(names), len(given) + 2 * _MOST_COLUMNS)):
            sizes = np.where(gram.diagonal() > floor, gram.diagonal(), np.inf)
            squares = rows.sum() * (gram[:p, p:] ** 2 / sizes[:p, None] / sizes[p:]).mean(axis=1)
            strength = np.sqrt(np.bincount(owner, squares, len(names)) / widths)
            best = taken if taken < len(given) else max(remaining, key=strength.__getitem__)
            remaining.remove(best)
            order[names[best]] = float(strength[best])
            for column in np.flatnonzero(owner == best):
                if gram[column, column] > floor[column]:
                    gram -= np.outer(gram[column], gram[column] / gram[column, column])
        return {name: z for name, z in order.items() if name not in given} | {names[i]: 0.0 for i in remaining}

    def causes(self, name: str) -> list[str]:
        """The columns that tell whether `name` is missing."""
        if name not in self._causes:
            layout = self.layout
            others = [other for other in layout.usable if other != name and other not in layout.dependants(name)]
            found = self.ordered(layout.gaps(name)[None], layout.gaps(name) | layout.seen(name), [], others)
            self._causes[name] = [other for other, z in found.items() if z > _CAUSE]
        return self._causes[name]

    @cached_property
    def _causes(self) -> dict[str, list[str]]:
        return {}

    def predictors(self, layout: Layout, name: str) -> list[str]:
        """Everything allowed, if the data can carry it: a weak predictor costs little, and an omitted one biases."""
        column, allowed = layout.columns[name], layout.may_predict(name)
        allowed = [other for other in allowed if not layout.columns[other].set_aside or other in layout.covariates]
        if layout.stage(name):  # its likelihood would weigh the draws of its predictors, which takes a density
            allowed = [other for other in allowed if _has_density(layout, other)]
        seen = layout.seen(name)
        left = room(layout, column.values[seen], bool(column.levels))
        if sum(map(layout.width, allowed)) <= left:
            return allowed
        analysed = layout.analysis.names if layout.analysis else ()
        chosen = [other for other in allowed if other in analysed]
        useful = self.ordered(self._blocks[name], seen, chosen, [other for other in allowed if other not in chosen])
        causes = self.causes(name) if name in layout.incomplete else []
        left -= sum(map(layout.width, chosen))
        for other in sorted(useful, key=lambda other: other not in causes):
            if layout.width(other) <= left and (other in causes or useful[other] > _USEFUL):
                chosen.append(other)
                left -= layout.width(other)
        return [other for other in allowed if other in chosen]

    def with_outcome(self, others: Sequence[str]) -> dict[str, float]:
        """What each auxiliary adds to the analysis's own variables in predicting the outcome, best first."""
        layout = self.layout
        assert layout.analysis
        with np.errstate(all="ignore"):
            response = layout.analysis.response(layout.values)
        rows = ~np.isnan(response)
        # For survival, the event less the cumulative hazard: a martingale residual.
        is_survival = layout.analysis.family == "cox"
        rank = pd.Series(np.abs(response)).rank().to_numpy() / (rows.sum() + 1)
        y = (response > 0) + np.mean(response[rows] > 0) * np.log1p(-rank) if is_survival else normal_scores(response)
        return self.ordered(y[None], rows, layout.analysis.formula.covariate_names, others)


def _has_density(layout: Layout, name: str) -> bool:
    model = MODELS.get(str(layout.plan.variable(name).model))
    return model is None or model.has_density or name not in layout.incomplete
