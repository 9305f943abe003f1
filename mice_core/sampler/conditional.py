"""What a cell is drawn from: its own model, weighted by the density of every later factor that it enters."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from mice_core.arrays import Array, Generator
from mice_core.joint import Factor, Step
from mice_core.joint.parts import RESPONSE, key_of
from mice_core.joint.relations import tidy
from mice_core.models import Distribution, Fit, Restricted
from mice_core.models.base import UNBOUNDED
from mice_core.models.distributions import score_of
from mice_core.sampler import draws
from mice_core.sampler.workspace import Around, Workspace

_ROWS_ON_A_GRID = 250  # at once, so that it stays in the processor's cache


class _Likelihood:
    """A later factor as a function of candidates. Only the terms that they change are computed again."""

    @np.errstate(all="ignore")
    def __init__(self, space: Workspace, step: Step, rows: Array, factor: Factor, fit: Fit) -> None:
        self.fit, self.row_bounds = fit, factor.row_bounds
        changing = {key_of(term) for term in step.terms}
        self.rest, self.slopes = space.indices(factor, fit, rows), []
        block, standard, position = space.block(rows), space.standard, 1
        for term in factor.terms:
            span = space.joint.spans[key_of(term)]
            if key_of(term) in changing:
                columns = slice(span.start, span.stop)
                coefficients = fit.coefficients[:, position : position + len(span)]
                slopes = coefficients / standard.unit[columns]
                self.rest -= coefficients @ block[columns] + (slopes @ standard.centre[columns])[:, None]
                self.slopes.append((term, slopes.T[:, :, None, None]))
            position += len(span)
        self.y = space.values[factor.key][rows]
        self.ceiling = fit.ceiling(self.y) + np.zeros(len(rows))
        self.is_left_out = np.isin(rows, factor.left_out, kind="table") if factor.left_out.size else None

    def log_density(self, around: Around, positions: Array, y: Array) -> Array:
        indices = self.rest.take(positions, axis=1)[:, None]
        for term, slopes in self.slopes:
            for slope, column in zip(slopes, term(around)):
                indices = indices + slope * column
        distribution = self.fit.distribution(indices)
        if any(self.row_bounds):
            lower, upper = (bound(around) if bound else end for bound, end in zip(self.row_bounds, UNBOUNDED))
            distribution = Restricted(distribution, lower, upper)
        return distribution.log_density(y)

    def __call__(self, around: Around, positions: Array) -> Array:
        # A value on a bound has no ceiling; a huge one leaves that row to the grid.
        weight = self.log_density(around, positions, self.y[positions]) - np.fmin(self.ceiling[positions], 1e3)
        return weight if self.is_left_out is None else np.where(self.is_left_out[positions], 0, weight)


class Conditional:
    """The distribution of a step's variable at `rows`, given everything else in those rows.

    The sampler asks for the missing rows. Advice and checks ask for observed ones, to see what the joint would have
    predicted there.
    """

    def __init__(self, space: Workspace, step: Step, rows: Array, fits: Mapping[Factor, Fit]) -> None:
        self.space, self.step, self.rows, self.fit = space, step, rows, fits[step.own]
        self.indices = space.indices(step.own, self.fit, rows)
        self.likelihoods = [_Likelihood(space, step, rows, factor, fits[factor]) for factor in step.later]
        self.partner = step.tie and _Likelihood(space, step, rows, step.tie.partner, fits[step.tie.partner])
        self.limits = space.limits(step.own, rows)
        if step.censored is not None:
            lower, upper = [[-np.inf], [np.inf]] if self.limits is None else self.limits
            self.limits = np.array([np.fmax(lower, step.censored[0, rows]), np.fmin(upper, step.censored[1, rows])])

    @classmethod
    def fitted(cls, space: Workspace, step: Step, rows: Array, rng: Generator | None = None) -> Conditional:
        """With every factor fitted now: a draw of its parameters or, without `rng`, their estimate."""
        return cls(space, step, rows, {factor: space.fit(factor, rng) for factor in (step.own, *step.later)})

    @property
    def everyone(self) -> Array:
        return np.arange(len(self.rows))

    @property
    def is_weighted(self) -> bool:
        return bool(self.likelihoods or self.step.guards or self.partner)

    def own(self, positions: Array | None = None) -> Distribution:
        """The variable's own model, before any weight."""
        distribution = self.fit.given(self.indices if positions is None else self.indices.take(positions, axis=1))
        if self.limits is None:
            return distribution
        return Restricted(distribution, *(self.limits if positions is None else self.limits[:, positions]))

    def with_partner(self, values: Array, rows: Array) -> Around:
        """The cells' `values` and, in a recorded total, the part that follows from them."""
        around, tie = Around(self.space.values, rows, {self.step.own.key: values}), self.step.tie
        if tie:
            for rule in self.step.rules:
                if rule.key in tie.total.formula.names:
                    around[rule.key] = rule.formula(around)
            around[tie.partner.key] = tidy(tie.total.formula.solve(tie.partner.key, around[tie.total.key], around))
        return around

    @np.errstate(all="ignore")
    def weight(self, candidates: Array, positions: Array | None = None) -> Array:
        """Log weights of `candidates`, which are shaped (tries, rows)."""
        step = self.step
        positions = self.everyone if positions is None else positions
        rows = self.rows[positions]
        around = self.with_partner(candidates, rows)
        for rule in step.rules:
            if rule.key != RESPONSE:
                computed = rule.formula(around)
                is_answer = rule.formula.operation == "where" and step.own.name != rule.key
                around[rule.key] = np.where(rule.is_free[rows], computed, around[rule.key]) if is_answer else computed
        parts = [likelihood(around, positions) for likelihood in self.likelihoods]
        for guard in step.guards:
            parts.append(np.where((guard.condition(around) == 1) | ~guard.rows[rows], 0, -np.inf))
        if step.tie and self.partner:
            partner, total, support = step.tie.partner.key, step.tie.total, step.tie.partner.model.support
            density = self.partner.log_density(around, positions, around[partner])
            if not support.is_whole:  # the Jacobian from the last part to the total
                recorded = self.space.values[total.key][rows]
                nudge = 1e-6 * np.where(recorded == 0, 1, recorded)
                density += np.log(np.abs(total.formula.solve(partner, recorded + nudge, around) - around[partner]))
            parts.append(np.where(support.contains(around[partner]), density, -np.inf))
        return sum(parts[1:], parts[0]) if parts else np.zeros(candidates.shape)

    @np.errstate(all="ignore")
    def draw(self, rng: Generator) -> Array:
        """NaN where nothing is possible."""
        if self.step.own.is_by_cluster:
            return self._draw_by_cluster(rng)
        if not self.is_weighted:
            return self.own().sample(rng, (len(self.rows),))
        has_ceiling = self.partner is None and not any(any(factor.row_bounds) for factor in self.step.later)
        return draws.draw(self.own, self.weight, len(self.rows), has_ceiling, rng)

    def _draw_by_cluster(self, rng: Generator) -> Array:
        """One value for all the rows of a cluster, weighted by each of them."""
        assert self.space.joint.clusters is not None
        _, firsts, labels = np.unique(self.space.joint.clusters[self.rows], return_index=True, return_inverse=True)
        if not self.is_weighted:
            return self.own(firsts).sample(rng, firsts.shape)[labels]

        def weight(candidates: Array, chosen: Array) -> Array:
            members = np.flatnonzero(np.isin(labels, chosen))
            places = np.searchsorted(chosen, labels[members])
            parts = np.array_split(candidates, min(len(candidates), 1 + len(members) // 2_000))  # bounds memory
            return np.array([np.bincount(places, w) for part in parts for w in self.weight(part[:, places], members)])

        return draws.draw(lambda chosen: self.own(firsts[chosen]), weight, len(firsts), False, rng)[labels]

    @np.errstate(all="ignore")
    def residual(self, y: Array, rng: Generator) -> Array:
        """Standard normal, if `y` was drawn from this distribution."""
        z = self.own().residual(y, rng)
        if not self.is_weighted:
            return z
        if (outcomes := self.own().outcomes) is not None:
            candidates = outcomes[:, None] + 0 * y
            log_masses = self.own().log_density(candidates) + self.weight(candidates)
            return _score(log_masses, (candidates < y) + (candidates == y) * rng.random(len(y)))
        # In a tail the density falls steeply across one cell, so the share follows its slope there.
        slope = np.diff(self.weight(self.own().value(z + [[-1e-3], [1e-3]])), axis=0) / 2e-3 - z
        for rows in np.array_split(self.everyone, len(z) // _ROWS_ON_A_GRID + 1):
            centres, widths, log_masses = draws.grid(self.own, self.weight, rows)
            share_below = np.clip((z[rows] - centres) / widths + 0.5, 0, 1)
            tilt = np.clip(np.nan_to_num(slope[:, rows] * widths), -2, 2)
            z[rows] = _score(log_masses, share_below - tilt * share_below * (1 - share_below) / 2)
        return z


def _score(log_masses: Array, share_below: Array) -> Array:
    masses = np.exp(log_masses - log_masses.max(axis=0))
    masses /= masses.sum(axis=0)
    return score_of((masses * share_below).sum(axis=0), (masses * (1 - share_below)).sum(axis=0))
