"""One variable's observed values, its imputations, and what its model would have drawn for the observed rows.

Observed and imputed values may rightly differ, as their rows do. The model's draws for the observed rows may not
differ from the observed values, and so they give the band within which a right model keeps those.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mice_core.advice.heldout import some
from mice_core.arrays import Array
from mice_core.checks.groups import CHANCE, FEWEST_SHOWN, Groups
from mice_core.checks.run import Refit, Run, generator
from mice_core.errors import InputError, did_you_mean
from mice_core.evidence import chance_of_missing, piles
from mice_core.sampler.chain import one_thread
from mice_core.words import percent

OBSERVED, IMPUTED = "Observed", "Imputed"
POOLED = 0  # in the place of an imputation's number
MOST_IMPUTATIONS = 20
_REDRAWS = 30
_MOST_REDRAWN = 4_000
_MOST_FOR_CHANCE = 20_000
_FEW_VALUES = 20  # a count with no more is shown value by value
_BAND = 2.1  # standard deviations of the redraws on either side: 95%


@dataclass(frozen=True, eq=False)
class Series:
    rows: Array
    values: Array
    imputation: int = 0  # the one that supplies the other columns


@dataclass(frozen=True, eq=False)
class Tally:
    """Statistics of each group, shaped (..., groups, statistics). NaN where there are too few rows."""

    observed: Array
    imputed: Array  # pooled first, then each imputation
    expected: Array  # of the observed rows, under the model
    error: Array
    observed_rows: Array
    imputed_rows: Array  # on average
    redrawn_rows: Array  # the observed rows behind `expected` and `error`

    def frame(self, chosen: slice, **labels: Any) -> pd.DataFrame:
        """group, source, imputation, value, low, high, and the `labels` of the `chosen` statistics."""
        values = np.concatenate([self.observed[None], self.imputed])[:, :, chosen]
        series, group, statistic = np.indices(values.shape).reshape(3, -1)
        centre, half = (part[:, chosen][group, statistic] for part in (self.expected, _BAND * self.error))
        centre = np.where(series == 0, centre, np.nan)
        frame = pd.DataFrame(
            {
                "group": group,
                **{key: np.asarray(label)[statistic] for key, label in labels.items()},
                "source": np.where(series == 0, OBSERVED, IMPUTED),
                "imputation": np.maximum(series - 1, POOLED),
                "value": values.ravel(),
                "low": centre - half,
                "high": centre + half,
            }
        )
        return frame.dropna(subset="value").reset_index(drop=True)


def imputed_variables(run: Run) -> list[str]:
    return [name for name in run.layout.columns if name in run.joint.gaps and run.layout.seen(name).any()]


def groupers(run: Run, name: str) -> list[str]:
    """The columns by which a variable's rows can be grouped."""
    barred = {name, *run.layout.dependants(name)}
    return [other for other in run.layout.usable if other not in barred]


def _ends_passed(there: Array, here: Array) -> list[float]:
    """Where many gaps lie beyond a predictor's range in the observed rows, so that they can have a bin of their own."""
    below, above = here[here < there.min(initial=np.inf)], here[here > there.max(initial=-np.inf)]
    many = max(0.1 * len(here), 2 * FEWEST_SHOWN) if there.size else np.inf
    return [*([there.min()] if len(below) >= many else []), *([above.min()] if len(above) >= many else [])]


class Contrast:
    """With `safe`, nothing that is made from it rests on fewer than five rows or tells an extreme value."""

    def __init__(self, run: Run, name: str, safe: bool = False, imputations: int = MOST_IMPUTATIONS) -> None:
        if name not in (names := imputed_variables(run)):
            raise InputError(f"'{name}' was not imputed.{did_you_mean(name, names)}")
        self.run, self.layout, self.name, self.safe = run, run.layout, name, safe
        self.column, self.fewest = run.layout.columns[name], FEWEST_SHOWN if safe else 1
        seen = np.flatnonzero(self.layout.seen(name))
        self.observed = Series(seen, self.column.values[seen])
        rows, self.imputed = np.flatnonzero(self.layout.gaps(name)), []
        for i in range(min(run.m, imputations)):
            values = run.values(i, name)[rows]
            applies = ~np.isnan(values)
            self.imputed.append(Series(rows, values, i) if applies.all() else Series(rows[applies], values[applies], i))

    @cached_property
    def redraws(self) -> list[Series]:
        """None for a derived variable, which has no model of its own."""
        steps, refit, rng = self.run.joint.steps_of(self.name), Refit(self.run), generator()
        if not steps:
            return []
        # A group with no gaps has a model too.
        steps = [refit.step_of(factor) for factor in self.run.joint.factors[self.name]]
        sample = some(self.observed.rows, _MOST_REDRAWN)
        with one_thread(), np.errstate(all="ignore"):
            parts = [(step, sample[self.layout.groups[step.own.group][sample]]) for step in steps]
            predicted = [refit.predicted(step, rows) for step, rows in parts if rows.size]
            rows = np.concatenate([conditional.rows for conditional in predicted])
            return [Series(rows, np.concatenate([c.draw(rng) for c in predicted])) for _ in range(_REDRAWS)]

    @cached_property
    def points(self) -> dict[float, str]:
        """The values that are shown as shares, with their labels: levels, piles and bounds that values lie on."""
        if self.column.levels:
            return {float(i): str(level) for i, level in enumerate(self.column.levels)}
        observed, variable = self.observed.values, self.run.plan.variable(self.name)
        distinct, counts = np.unique(np.concatenate([observed, *(s.values for s in self.imputed)]), return_counts=True)
        if len(distinct) <= _FEW_VALUES and self.column.kind == "count":
            values = set(distinct.tolist())
        else:
            values = {pile.value for pile in piles(observed) if pile.is_clear} | set(variable.point_masses or ())
            values |= {end for end in (0.0, *variable.bounds) if np.mean(observed == end) >= 0.02}
            values |= set(
                distinct[counts > 0.15 * counts.sum() + 4 * np.median(counts)].tolist() * (len(distinct) > 30)
            )
        return {v: f"{v + 0:,.10g}" for v in sorted(values) if not self.safe or np.sum(observed == v) >= self.fewest}

    @cached_property
    def is_discrete(self) -> bool:
        """Whether the points are all that there is to show."""
        return bool(np.isin(self.observed.values, list(self.points)).all())

    @cached_property
    def chance(self) -> Array:
        """Of being missing, at a sample of the rows; NaN elsewhere."""
        layout, joint = self.layout, self.run.joint
        sources = layout.sources((self.name,))
        step = max((s for s in joint.steps if s.own.name in sources), key=lambda s: len(s.rows), default=joint.steps[0])
        rows = some(np.flatnonzero(layout.seen(self.name) | layout.gaps(self.name)), _MOST_FOR_CHANCE)
        chance = np.full(layout.size, np.nan)
        chance[rows] = chance_of_missing(layout, step, Refit(self.run).values, rows)
        return chance

    def grouped(self, by: str | None, bins: int) -> tuple[Groups, Callable[[Series], Array]]:
        """The groups, and what gives each row of a series its group. An imputed predictor is taken as imputed."""
        if by is None:
            return Groups.everyone(), lambda series: np.zeros(len(series.rows), int)
        first = self.imputed[0].rows
        if by == CHANCE:
            # Half-way between the strata of all rows and those of the gaps, so that both kinds are in each.
            pool = np.concatenate([np.resize(self.chance[first], len(self.observed.rows) // 2), self.chance])
            strata = Groups.bins(pool, bins, self.fewest, show=percent)
            return strata, lambda series: strata.of(self.chance[series.rows])
        if by not in self.layout.columns or by == self.name:
            raise InputError(
                f"'{self.name}' cannot be grouped by '{by}'.{did_you_mean(by, groupers(self.run, self.name))}"
            )
        there, here = (self.run.values(0, by)[rows] for rows in (self.observed.rows, first))
        breaks = [] if self.safe else _ends_passed(there[np.isfinite(there)], here)
        groups = Groups.by(self.layout.columns[by], np.concatenate([there, here]), bins, self.fewest, breaks)
        return groups, lambda series: groups.of(self.run.values(series.imputation, by)[series.rows])

    def tally(
        self,
        count: int,
        split: Callable[[Series], Array],
        statistics: Callable[[Array], Array],
        values_of: Callable[[Series], Array] = lambda series: series.values,
    ) -> Tally:
        """`statistics` of the values in each of `count` groups."""

        def parts(series: Series) -> list[Array]:
            groups, values = split(series), values_of(series)
            groups = np.where(np.isfinite(values), groups, -1)
            return [values.compress(groups == group) for group in range(count)]

        observed, imputed = parts(self.observed), [parts(series) for series in self.imputed]
        blank = np.full(len(statistics(np.zeros(1))), np.nan)

        def measured(groups: list[Array], fewest: int = self.fewest) -> Array:
            return np.array([statistics(values) if len(values) >= fewest else blank for values in groups])

        sizes = np.array([[len(values) for values in groups] for groups in (observed, *imputed)])
        pooled = measured([np.concatenate(group) for group in zip(*imputed)])
        pooled[sizes[1:].min(axis=0) < self.fewest * self.safe] = np.nan
        real, expected, sample = measured(observed), np.full((2, count, len(blank)), np.nan), observed
        if self.redraws:
            rows = self.redraws[0].rows
            drawn = np.array([measured(parts(series)) for series in self.redraws])
            # On a sample of the rows, the band keeps its place beside the observed values of that sample.
            sample = parts(Series(rows, self.column.values[rows]))
            offset = real - measured(sample)
            expected = np.array([drawn.mean(axis=0) + offset, drawn.std(axis=0, ddof=1)])
        each = np.array([pooled, *map(measured, imputed)])
        return Tally(
            real, each, expected[0], expected[1], sizes[0], sizes[1:].mean(axis=0), np.array(list(map(len, sample)))
        )
