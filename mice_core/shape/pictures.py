"""A variable's residuals under plain models on each scale, and under the model that it has.

Observed rows are judged under the distribution that the sampler would draw them from. Where later factors weigh the
variable, that is their normalised product with its model: the observed rows are no fair sample of the model alone.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.joint import Layout, Step
from mice_core.models import Model
from mice_core.models.boxcox import BoxCox
from mice_core.models.counts import NegativeBinomial, Poisson
from mice_core.models.gaussian import LogNormal, Normal, Proportion, Truncated
from mice_core.models.scales import IDENTITY, Scale
from mice_core.sampler import Conditional, Workspace
from mice_core.shape import residuals
from mice_core.shape.histogram import Bins, masses_of
from mice_core.shape.residuals import Groups

IN_USE = "Its model"
_CUT = "Cut at the bounds"
SCALES: dict[str, type[Model]] = {
    "Original scale": Normal,
    _CUT: Truncated,
    "Log scale": LogNormal,
    "Logit scale": Proportion,
    "Box-Cox scale": BoxCox,
    "Poisson": Poisson,
    "Negative binomial": NegativeBinomial,
}
_MOST_ROWS = 2_000
_MOST_POINTS = 600
_MOST_LEVELS = 12
_DRAWS = 12
_SEED = (0, 0x73686170)  # one that no simulated table was made with, or residuals would follow its columns
_FAR = 8.0  # a residual beyond this is shown here


@dataclass(frozen=True, eq=False)
class Picture:
    """Residuals at observed rows, as normal scores."""

    label: str
    rows: Array
    residuals: Array
    predicted: Array  # the mean of the variable's own model, in its units
    histogram: pd.DataFrame | None  # of the values on this picture's scale
    is_rescaled: bool
    impossible: float  # the share of the model's probability outside the support


class Shape:
    """One variable of a completed workspace."""

    def __init__(self, layout: Layout, space: Workspace, name: str) -> None:
        # A copy shares the values but not the workspace's scratch rows, so that two shapes can be read at once.
        self.layout, self.space, self.name = layout, copy(space), name
        self.column, self.masses = layout.columns[name], masses_of(layout, name)
        factor = space.joint.factors[name][0]
        self.step = next(iter(space.joint.steps_of(name)), Step(factor, factor.left_out, (), (), (), ()))
        self.y = space.values[factor.key]
        self.is_known = layout.seen(name) | self.column.is_censored
        self._pictures: dict[str, Picture | None] = {}
        self._groups: tuple[Array, dict[str, Groups]] = (np.empty(0), {})

    @cached_property
    def terms(self) -> list[str]:
        """The columns that its model uses."""
        return list(dict.fromkeys(other for term in self.step.own.terms for other in term.names))

    @cached_property
    def predictors(self) -> list[str]:
        """Those that its model uses, then those that it could use."""
        return list(dict.fromkeys([*self.terms, *self.layout.may_predict(self.name)]))

    @cached_property
    def _off_mass(self) -> Array:
        """The rows that a scale's model is fitted on."""
        rows = self.space.kept(self.step.own.left_out)
        return rows[~np.isin(self.y[rows], self.masses)]

    @cached_property
    def _plain(self) -> dict[str, Model]:
        support = self.step.own.model.support
        if support.is_whole and max(support.lower, 0) in self.masses:
            support = replace(support, lower=max(support.lower, 0) + 1)
        return {label: model(support) for label, model in SCALES.items() if self.column.kind in model.kinds}

    @cached_property
    def refusals(self) -> dict[str, str]:
        """Why a scale cannot be tried."""
        y = self.y[self._off_mass]
        too_few = "it needs more distinct values" if np.unique(y).size < 3 else None
        return {label: why for label, model in self._plain.items() if (why := too_few or model.refusal(y))}

    @cached_property
    def pictures(self) -> dict[str, Picture]:
        """The plainest first, and the model in use last. Bounds get a picture only where they matter."""
        plain = self.first
        labels = [label for label in self._plain if label != _CUT or plain and plain.impossible > 0.005]
        return {label: picture for label in (*labels, IN_USE) if (picture := self.picture(label))}

    @property
    def first(self) -> Picture | None:
        """Under the plainest model of its kind."""
        return next((self.picture(label) for label in self._plain), None)

    def picture(self, label: str) -> Picture | None:
        """A scale's picture leaves out the point masses. None where there is no such picture."""
        if label not in self._pictures:
            try:
                self._pictures[label] = self._picture(label)
            except InputError:  # the model cannot be fitted
                self._pictures[label] = None
        return self._pictures[label]

    @np.errstate(all="ignore")
    def _picture(self, label: str) -> Picture | None:
        factor, rng = self.step.own, np.random.default_rng(_SEED)
        if label in self.refusals or (
            label == IN_USE and (self.column.kind == "nominal" or not factor.model.has_density)
        ):
            return None
        if label != IN_USE:
            left_out = np.delete(np.arange(self.space.size), self._off_mass)
            factor = replace(factor, model=self._plain[label], left_out=left_out)
        rows = self._some(self.space.kept(factor.left_out))
        fits = {each: self.space.fit(each) for each in (factor, *self.step.later)}
        step, y = replace(self.step, own=factor), self.y[rows]
        if (is_censored := self.column.is_censored[rows]).any():
            # Drawn afresh beyond its limit, a censored cell has a standard normal residual like any other.
            y[is_censored] = Conditional(self.space, step, rows[is_censored], fits).draw(rng)
        conditional = Conditional(self.space, replace(step, censored=None), rows, fits)
        scores, own = conditional.residual(y, rng), conditional.own()
        is_defined = ~np.isnan(scores)
        if is_defined.sum() < 3:
            return None
        predicted = own.value(ndtri((np.arange(15)[:, None] + 0.5) / 15)).mean(axis=0)
        lower, upper = np.array(factor.model.support.bounds)[:, None]
        impossible = 1 - np.nanmean(own.cdf(upper) - own.cdf(np.nextafter(lower, -np.inf))) if label != IN_USE else 0
        scale: Scale = IDENTITY
        histogram = None
        if label != IN_USE:
            scale = factor.model.scale_for(*self.space.sample(factor), None, None)
            scaled = scale.forward(self.y[self._off_mass[self.layout.seen(self.name)[self._off_mass]]])
            histogram = Bins.of(scaled).count(scaled)
        rows, scores, predicted = rows[is_defined], np.clip(scores[is_defined], -_FAR, _FAR), predicted[is_defined]
        return Picture(label, rows, scores, predicted, histogram, scale is not IDENTITY, float(impossible))

    def _some(self, rows: Array) -> Array:
        rows = rows[self.is_known[rows]]
        return np.sort(np.random.default_rng(_SEED).permutation(rows)[:_MOST_ROWS])

    def groups(self, rows: Array) -> dict[str, Groups]:
        """By each predictor. Most pictures have the same rows, so the last are kept."""
        kept_for, groups = self._groups
        if not np.array_equal(rows, kept_for):
            groups = {other: self._along(rows, other) for other in self.predictors}
            self._groups = rows, groups
        return groups

    def _along(self, rows: Array, predictor: str) -> Groups:
        return Groups.of(self.space.values[predictor][rows], self.layout.columns[predictor].levels)

    def trend(self, picture: Picture, predictor: str | None = None) -> pd.DataFrame:
        """`residuals.trend` against a predictor or, without one, against the prediction."""
        groups = Groups.of(picture.predicted) if predictor is None else self._along(picture.rows, predictor)
        return residuals.trend(picture.residuals, groups)

    def points(self, picture: Picture, predictor: str | None = None) -> pd.DataFrame:
        """Some single rows to draw behind the trend: x, residual. None against a category."""
        x = picture.predicted if predictor is None else self.space.values[predictor][picture.rows]
        is_category = predictor is not None and bool(self.layout.columns[predictor].levels)
        shown = np.random.default_rng(_SEED).permutation(len(x))[: 0 if is_category else _MOST_POINTS]
        return pd.DataFrame({"x": x[shown], "residual": picture.residuals[shown]})

    @cached_property
    def outcomes(self) -> dict[str, float]:
        """The values that have a frequency of their own: the commonest levels, the point masses, a count's zero."""
        if levels := self.column.levels:
            counts = np.bincount(self.column.observed.astype(int), minlength=len(levels))
            common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS]) if len(levels) != 2 else [1]
            return {str(levels[position]): float(position) for position in common}
        zero = [0.0] if self.column.kind == "count" and (self.column.observed == 0).any() else []
        return {f"{value:g}": value for value in sorted({*self.masses, *zero})}

    @cached_property
    def drawn(self) -> tuple[Array, Array]:
        """Observed rows, and what the model in use draws for them, shaped (draws, rows)."""
        rows, rng = self._some(self.space.kept(self.step.own.left_out)), np.random.default_rng(_SEED)
        conditional = Conditional.fitted(self.space, replace(self.step, censored=None), rows)
        return rows, np.array([conditional.draw(rng) for _ in range(_DRAWS)])

    def shares(self, predictor: str) -> pd.DataFrame:
        """`residuals.shares` of the `outcomes`."""
        rows, drawn = self.drawn
        return residuals.shares(self.y[rows], drawn, self.outcomes, self._along(rows, predictor))
