"""Cox regression with Efron's handling of ties. It weighs other variables' draws and imputes nothing itself.

The response is one array: a positive time for an event, and its negative for a censored row.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mice_core.arrays import Array, Generator
from mice_core.models.base import Fit, Model
from mice_core.models.design import Design
from mice_core.models.distributions import Distribution
from mice_core.models.solvers import WEAK, Objective, newton


class RiskSets:
    """Rows from the latest time to the earliest, so that a cumulative sum gives each risk set."""

    def __init__(self, signed_times: Array, weights: Array | None = None) -> None:
        self.order = np.lexsort((signed_times, -np.abs(signed_times)))
        ordered = signed_times[self.order]
        self.events = np.flatnonzero(ordered > 0)
        is_first = np.append(True, np.diff(ordered[self.events]) != 0)
        self.starts, self.tie = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        self.times = ordered[self.events[self.starts]]
        sizes = np.diff(self.starts, append=len(self.events))
        self.has_ties = len(self.starts) < len(self.events)
        self.last_at_risk = self.events[(self.starts + sizes - 1)[self.tie]]
        self.already_gone = (np.arange(len(self.events)) - self.starts[self.tie]) / sizes[self.tie]
        self.weights = np.ones(len(ordered)) if weights is None else weights[self.order]
        self.event_weights = (np.bincount(self.tie, self.weights[self.events]) / sizes)[self.tie]  # shared in a tie

    def sums(self, values: Array) -> Array:
        """For each event, the sum of `values` over the rows at risk."""
        at_risk = values.cumsum(axis=-1).take(self.last_at_risk, axis=-1)
        if not self.has_ties:
            return at_risk
        tied = np.add.reduceat(values.take(self.events, axis=-1), self.starts, axis=-1)
        return at_risk - self.already_gone * tied.take(self.tie, axis=-1)

    def exposure(self, values: Array) -> Array:
        """For each row, the sum of `values` over the events for which it was at risk."""
        exposure = np.bincount(self.last_at_risk, values, len(self.order))[::-1].cumsum()[::-1]
        if self.has_ties:
            exposure[self.events] -= np.bincount(self.tie, self.already_gone * values)[self.tie]
        return exposure

    def shares(self, x: Array, coefficients: Array) -> tuple[Array, Array]:
        """For robust errors: each row's share of the gradient (Lin and Wei 1989), and a root of its information."""
        risk = self.weights * np.exp(coefficients @ x)
        at_risk = self.sums(risk)
        hazard, centres = self.event_weights / at_risk, self.sums(x * risk) / at_risk
        exposure = self.exposure(hazard)
        scores = risk * (np.array([self.exposure(centre * hazard) for centre in centres]) - x * exposure)
        roots = scores / np.sqrt(np.maximum(risk * exposure, 1e-300))
        tied_centres = np.add.reduceat(centres, self.starts, axis=1) / np.bincount(self.tie)
        scores[:, self.events] += self.weights[self.events] * (x[:, self.events] - tied_centres[:, self.tie])
        return scores, roots

    def objective(self, x: Array) -> Objective:
        """The log partial likelihood for `x`, whose rows are in `order`."""
        total = x.take(self.events, axis=1) @ self.weights[self.events]

        def at(coefficients: Array) -> tuple[float, Array, Callable[[], Array]]:
            risk = self.weights * np.exp(coefficients @ x)
            at_risk = self.sums(risk)
            expected = risk * self.exposure(self.event_weights / at_risk)

            def information() -> Array:
                centres = self.sums(x * risk) * (np.sqrt(self.event_weights) / at_risk)
                return (x * expected) @ x.T - centres @ centres.T

            return total @ coefficients - self.event_weights @ np.log(at_risk), total - x @ expected, information

        return at


@dataclass(frozen=True, eq=False)
class Baseline:
    times: Array  # ascending
    jumps: Array

    def at(self, signed_times: Array) -> tuple[Array, Array]:
        """Cumulative hazard and log jump. An event is taken to fall halfway through its own jump."""
        is_event = signed_times > 0
        # An event before all the fitted ones takes the first jump: with no hazard behind it, its likelihood has no top.
        reached = np.maximum(np.searchsorted(self.times, np.abs(signed_times), side="right"), is_event)
        jump = self.jumps[np.maximum(reached - 1, 0)]
        cumulative = np.append(0, self.jumps.cumsum())[reached] - jump / 2 * is_event
        return cumulative, np.log(jump) * is_event


@dataclass(eq=False)
class Survival(Distribution):
    log_risk: Array
    baseline: Baseline

    def log_density(self, y: Array) -> Array:
        cumulative, log_jump = self.baseline.at(y)
        return (y > 0) * self.log_risk - cumulative * np.exp(self.log_risk) + log_jump

    def score(self, y: Array) -> Array:
        raise NotImplementedError("a Cox model leaves the distribution of censoring open")

    def value(self, z: Array) -> Array:
        return self.score(z)


class Cox(Model):
    title = "Cox"
    assumes = "Proportional hazards over a baseline of any shape."
    scale = "log hazard"
    form = "cox"

    @np.errstate(all="ignore")
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        seen, sets, mode = start or (None, None, np.zeros(design.width - 1))
        if seen is None or sets is None or not np.array_equal(seen, y):
            sets = RiskSets(y)
        x = design.x[1:].take(sets.order, axis=1)
        posterior = newton(sets.objective(x), mode, WEAK * design.prior[1:, 1:], rng is not None)
        coefficients = posterior.draw(rng)
        shocks = 1 if rng is None else rng.standard_exponential(len(sets.events))
        jumps = np.bincount(sets.tie, shocks / sets.sums(np.exp(coefficients @ x)))
        baseline = Baseline(sets.times[::-1], jumps[::-1])

        def ceiling(y: Array) -> Array:
            cumulative, log_jump = baseline.at(y)
            return np.where(y > 0, log_jump - np.log(cumulative) - 1, 0.0)

        return Fit(
            np.append(0, coefficients)[None],
            lambda indices: Survival(indices[0], baseline),
            ceiling,
            (y.copy(), sets, posterior.mode),
        )
