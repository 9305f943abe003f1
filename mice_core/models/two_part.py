"""Point masses (zero, or a pile on either bound) beside any model for the other values."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from mice_core.arrays import Array, Generator
from mice_core.models.base import Fit, Model, Support
from mice_core.models.categorical import Logistic, Multinomial
from mice_core.models.design import Design
from mice_core.models.distributions import Distribution, score_of
from mice_core.models.gaussian import LogNormal


@dataclass(eq=False)
class Mixture(Distribution):
    masses: tuple[float, ...]  # ascending
    shares: Array  # of each mass, and last of the rest
    rest: Distribution

    def _share_where(self, test: np.ufunc, y: Array) -> Array:
        return np.asarray(sum(share * test(mass, y) for mass, share in zip(self.masses, self.shares)))

    @np.errstate(all="ignore")
    def log_density(self, y: Array) -> Array:
        elsewhere = np.log(self.shares[-1]) + self.rest.log_density(y)
        return np.where(np.isin(y, self.masses), np.log(self._share_where(np.equal, y)), elsewhere)

    def _score(self, z: Array, below: Array, above: Array) -> Array:
        return score_of(below + self.shares[-1] * ndtr(z), above + self.shares[-1] * ndtr(-z))

    def score(self, y: Array) -> Array:
        return self._score(self.rest.score(y), self._share_where(np.less_equal, y), self._share_where(np.greater, y))

    def score_below(self, y: Array) -> Array:
        below, above = self._share_where(np.less, y), self._share_where(np.greater_equal, y)
        return self._score(self.rest.score_below(y), below, above)

    @np.errstate(all="ignore")
    def value(self, z: Array) -> Array:
        below, above, on_masses = ndtr(z), ndtr(-z), []
        for mass, share in zip(self.masses, self.shares):
            is_past = z > self.score(np.asarray(mass))
            on_masses.append(~is_past & (z >= self.score_below(np.asarray(mass))))
            below, above = below - share * is_past, above - share * ~is_past
        inner = np.clip(np.nan_to_num(score_of(below / self.shares[-1], above / self.shares[-1])), -37, 37)
        return np.select(on_masses, self.masses, self.rest.value(inner))

    def sample(self, rng: Generator, shape: tuple[int, ...]) -> Array:
        u, drawn = rng.random(shape), self.rest.sample(rng, shape)
        for mass, reach in zip(self.masses[::-1], self.shares.cumsum(axis=0)[-2::-1]):
            drawn = np.where(u < reach, mass, drawn)
        return drawn


@dataclass(frozen=True)
class TwoPart(Model):
    masses: tuple[float, ...] = (0.0,)
    rest: Model = field(default_factory=LogNormal)

    title = "Two-part"
    assumes = "A pile of exact values, such as real zeros, with one model for its chance and one for the other values."
    kinds = ("continuous", "count")
    has_spread = True
    is_composite = True

    @classmethod
    def around(cls, rest: Model, masses: tuple[float, ...]) -> TwoPart:
        support = rest.support
        inner = replace(support, outcomes=tuple(value for value in support.outcomes if value not in masses))
        if support.is_whole and min(masses) == max(support.lower, 0):
            inner = replace(inner, lower=min(masses) + 1)
        return cls(support, rest.varying_spread, tuple(sorted(set(masses))), replace(rest, support=inner))

    @property
    def scale(self) -> str:  # type: ignore[override]
        return f"{self.rest.scale}, for values off the point mass"

    @property
    def label(self) -> str:
        masses = " and ".join(f"{mass:g}" for mass in self.masses)
        return f"{self.title} (mass at {masses}; {self.rest.label})"

    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        count = len(self.masses)
        part = np.select([y == mass for mass in self.masses], range(count), count).astype(float)
        others = np.flatnonzero(part == count)
        rest_start, choice_start = start or (None, None)
        rest = self.rest.fit(design.take(others), y[others], rng, rest_start)
        chooser = (Logistic if count == 1 else Multinomial)(Support(outcomes=tuple(map(float, range(count + 1)))))
        choice = chooser.fit(design, part, rng, choice_start)
        split = len(rest.coefficients)

        def distribution(indices: Array) -> Mixture:
            parts: Any = choice.distribution(indices[split:])
            return Mixture(self.masses, parts.probabilities, rest.distribution(indices[:split]))

        return Fit(
            np.concatenate([rest.coefficients, choice.coefficients]),
            distribution,
            lambda y: np.where(np.isin(y, self.masses), 0.0, rest.ceiling(y)),
            (rest.mode, choice.mode),
            rest.bounds,
        )

    def refusal(self, y: Array) -> str | None:
        others = y[~np.isin(y, self.masses)]
        if not self.rest.has_density or self.rest.is_composite:
            return f"{self.rest.title} cannot be its positive part"
        if not all(self.support.lower <= mass <= self.support.upper for mass in self.masses):
            return "a point mass lies outside the bounds"
        if np.unique(others).size < 2:
            return "it needs at least two distinct values off the point mass"
        return self.rest.refusal(others)

    def objection(self, y: Array) -> str | None:
        if not np.isin(y, self.masses).any():
            return f"no value is exactly {' or '.join(f'{mass:g}' for mass in self.masses)}"
        return self.rest.objection(y[~np.isin(y, self.masses)])
