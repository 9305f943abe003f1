"""From symptoms to the fault: try each symptom's remedy, and name the one that improves the fit most.

A skewed variable under a normal model shows curvature, uneven spread and a wrong shape at once. Only the right family
removes all three, so that is the finding. What is still there after its remedy is a second fault.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mice_core.advice.candidates import adaptable
from mice_core.advice.heldout import some
from mice_core.arrays import Array
from mice_core.checks.options import Keys, curves, entered, listed_predictors, other_models
from mice_core.checks.run import Refit, generator
from mice_core.checks.symptoms import Symptom, symptoms
from mice_core.errors import InputError
from mice_core.evidence import design_of, piles
from mice_core.formula import Term
from mice_core.joint import Factor, model_for
from mice_core.models import Design, Distribution, Model, Restricted

FEWEST_ROWS = 30
_MOST_ROWS = 2_000
_MOST_WEIGHTED_ROWS = 1_200  # each costs an integral
_SMALLEST_GAIN = 0.005  # in log score per row, after the cost of the parameters
_SECOND_GAIN = 0.04  # for a further fault, which could be the first one's remains
_COST = 1.5  # of a parameter, in log score
_LARGEST_CHANGE = 6.0  # in one row's log score, so that an outlier cannot decide
_MOST_ROUNDS = 3
_IGNORED = "ignored by the plan"


@dataclass(frozen=True)
class Change:
    """A model that differs from the one that was run."""

    keys: Keys = field(default_factory=dict)  # of the variable's plan
    added: tuple[str, ...] = ()  # terms
    cost: float = 0.0  # in parameters, beside the terms' own


@dataclass(frozen=True)
class Fault:
    symptom: Symptom
    change: Change | None  # with the earlier faults' changes; None if nothing tried was better
    gain: float = 0.0
    masses: Mapping[float, tuple[float, float]] = field(default_factory=dict)  # observed and predicted shares


class Diagnosis:
    """Symptoms are read from observed rows, under the product with any later factors.

    Remedies are scored on the rows that the sampler fits this one factor on, so that a fault of the outcome's model is
    not blamed on a covariate's.
    """

    def __init__(self, refit: Refit, factor: Factor, level: float) -> None:
        self.refit, self.layout, self.factor, self.level = refit, refit.layout, factor, level
        self.name, self.step, self.rng = factor.name, refit.step_of(factor), generator()
        self.values = refit.values
        self.y, seen = self.values[factor.key], refit.seen_rows(factor)
        self.seen = some(seen, _MOST_WEIGHTED_ROWS if self.step.later else _MOST_ROWS)
        self.predicted = refit.predicted(self.step, self.seen)
        # Draws of a wrong model may lie where a better one has no support.
        fitted = refit.space.kept(factor.left_out)
        is_within = (self.y[fitted] >= self.y[seen].min()) & (self.y[fitted] <= self.y[seen].max())
        self.rows = some(fitted[is_within | self.layout.columns[self.name].is_censored[fitted]], _MOST_ROWS)

    def faults(self) -> list[Fault]:
        found = list(self._symptoms(self.predicted.residual(self.y[self.seen], self.rng), self.seen, Change()))
        masses = self._missed_masses()
        if masses and not self.factor.model.support.is_whole:
            return [self._smoothed_away(masses)]
        if masses:  # too many zeros can be a longer tail instead, so the two compete
            found += [Symptom("point_mass", max(a - b for a, b in masses.values())), Symptom("shape", 0.0)]
        faults: dict[str, Fault] = {}
        current, symptoms_now = self._start if found else Change(), found
        while symptoms_now and (best := self._best(symptoms_now, current, tuple(masses))):
            kind, first = best.symptom.kind, next(iter(faults.values()), None)
            is_further = first is not None and kind not in faults
            if best.gain < (max(_SECOND_GAIN, first.gain / 4) if first and is_further else _SMALLEST_GAIN):
                break
            earlier = faults.get(kind, replace(best, gain=0.0))
            faults[kind] = replace(earlier, change=best.change, gain=earlier.gain + best.gain, masses=masses)
            assert best.change
            if len(best.change.added) + len(faults) > _MOST_ROUNDS or best.change == current:
                break
            current = best.change
            z = self._distribution(current, self.rows).residual(self.y[self.rows], self.rng)
            kinds = {symptom.kind for symptom in found} - {"shape", "spread"}.intersection(faults)
            symptoms_now = [symptom for symptom in self._symptoms(z, self.rows, current) if symptom.kind in kinds]
        if found and not faults:
            return [Fault(max(found, key=lambda symptom: symptom.size), None, masses=masses)]
        return list(faults.values())

    def _terms(self, change: Change) -> list[Term]:
        if not change.added:
            return list(self.factor.terms)
        return list(self.layout.bound([*(term.text for term in self.factor.terms), *change.added]))

    def predictors(self, change: Change) -> list[str]:
        """For the plan. A spline takes the place of its column's straight line."""
        listed = [*listed_predictors(self.layout, self.factor), *change.added]
        return [text for text in listed if not any(term.startswith(f"cr({text}, ") for term in change.added)]

    def _symptoms(self, z: Array, rows: Array, change: Change) -> Iterator[Symptom]:
        terms = self._terms(change)
        used = dict.fromkeys(name for term in terms for name in term.names)
        return symptoms(
            np.clip(np.nan_to_num(z), -4, 4),
            self.y[rows],
            design_of(terms, self.values, rows),
            {name: self.values[name][rows] for name in used if name not in self._offsets},
            {name: self.values[name][rows] for name in self._available if name not in used},
            self.layout.columns,
            self.level,
        )

    @cached_property
    def _offsets(self) -> set[str]:
        return (
            {name for offset in self.layout.analysis.offsets for name in offset.names}
            if self.layout.analysis
            else set()
        )

    @cached_property
    def _available(self) -> list[str]:
        """Columns that could predict the variable, if need be with another role."""
        layout, gaps = self.layout, self.layout.gaps(self.name)
        ignored = [
            name
            for name, column in layout.columns.items()
            if column.set_aside == _IGNORED and column.missing[gaps if gaps.any() else slice(None)].mean() < 0.5
            if column.question is None and name not in layout.derived and name != layout.plan.by
        ]
        apart = layout.placed("covariates_only") if layout.is_compatible and self.name in layout.outcomes else []
        names = dict.fromkeys([*layout.may_predict(self.name), *apart, *ignored])
        dependants = layout.dependants(self.name)
        return [name for name in names if name not in dependants]

    def _missed_masses(self) -> dict[float, tuple[float, float]]:
        if self.layout.columns[self.name].levels:
            return {}
        observed = self.y[self.seen]
        distinct, counts = np.unique(observed, return_counts=True)
        piled = {pile.value for pile in piles(observed) if pile.is_clear}
        if self.factor.model.support.is_whole:
            piled |= {0.0}
        if len(distinct) > 1 and counts.max() > 4 * np.sort(counts)[-2] + 10:
            piled |= {float(distinct[counts.argmax()])}
        if not piled:
            return {}
        drawn = np.array([self.predicted.draw(self.rng) for _ in range(3)])
        shares = {value: (float(np.mean(observed == value)), float(np.mean(drawn == value))) for value in sorted(piled)}
        return {
            value: (seen, expected)
            for value, (seen, expected) in shares.items()
            if seen - expected > max(0.02, 0.15 * seen, 3.5 * np.sqrt(expected * (1 - expected) / len(observed)))
        }

    def _with_masses(self, masses: tuple[float, ...]) -> list[Change]:
        variable = self.layout.plan.variable(self.name)
        held = (variable.point_masses or (0.0,)) if self.factor.model.is_composite else ()
        listed = other_models(self.layout, self.name, tuple(sorted({*held, *masses})))
        return [
            Change(c.keys, cost=3 * c.complexity + len(self.factor.columns)) for c in listed if c.model.is_composite
        ]

    def _smoothed_away(self, masses: dict[float, tuple[float, float]]) -> Fault:
        """A density cannot be scored against a point mass, and need not be: it gives the pile no chance at all."""
        scored = [(self._scores(change, self.seen), change) for change in self._with_masses(tuple(masses))]
        totals = [(np.maximum(s, -50).sum() - _COST * change.cost, change) for s, change in scored if s is not None]
        size = sum(seen - expected for seen, expected in masses.values())
        best = max(totals, key=lambda pair: pair[0])[1] if totals else None
        return Fault(Symptom("point_mass", size), best, size, masses)

    @cached_property
    def _start(self) -> Change:
        """A model with no density is scored through the one that is most like it."""
        listed = [] if self.factor.model.has_density else other_models(self.layout, self.name)
        return Change(adaptable(listed).keys) if listed else Change()

    def _remedies(self, symptom: Symptom, current: Change, masses: tuple[float, ...]) -> list[Change]:
        keys, model = current.keys, self.factor.model
        if symptom.kind == "spread":
            varying = replace(
                current, keys=keys | {"varying_spread": True}, cost=current.cost + len(self.factor.columns)
            )
            return [] if model.varying_spread else [varying]
        if symptom.kind == "point_mass":
            return [replace(c, added=current.added) for c in self._with_masses(masses)]
        if symptom.kind == "shape":
            return [
                Change(keys | c.keys, current.added, current.cost + c.complexity + self._extra_parameters(c.model))
                for c in other_models(self.layout, self.name)
                if c.model.is_composite == model.is_composite and model.has_density
            ]
        name = symptom.columns[0]
        options: list[tuple[str, ...]]
        if symptom.kind == "curvature":
            options = [(term,) for term in curves(self.layout, self.name, symptom.columns)]
        else:
            bent = [] if self.layout.columns[name].levels else curves(self.layout, self.name, symptom.columns)[:-1]
            straight = entered(self.layout, self.name, name)
            options = [(straight,), *((straight, term) for term in bent)]
        return [replace(current, added=(*current.added, *terms)) for terms in options]

    def _extra_parameters(self, model: Model) -> int:
        """A model of levels has a threshold for each value of a count, and may give each level its own slopes."""
        levels = len(self.layout.columns[self.name].levels)
        if levels:
            return (levels - 2) * len(self.factor.columns)
        return len(model.support.outcomes) if "ordinal" in model.kinds else 0

    def _best(self, found: list[Symptom], current: Change, masses: tuple[float, ...]) -> Fault | None:
        before, tried = self._scores(current, self.rows), []
        for symptom in {symptom.kind: symptom for symptom in reversed(found)}.values() if before is not None else ():
            for change in self._remedies(symptom, current, masses):
                if (after := self._scores(change, self.rows)) is not None:
                    gain = np.clip(after - before, -_LARGEST_CHANGE, _LARGEST_CHANGE).sum()
                    cost = _COST * (self._size(change) - self._size(current))
                    tried.append(Fault(symptom, change, float(gain - cost) / len(self.rows)))
        return max(tried, key=lambda fault: fault.gain, default=None)

    def _size(self, change: Change) -> float:
        return change.cost + sum(len(term.labels) for term in self._terms(change))

    def _distribution(self, change: Change, rows: Array) -> Distribution:
        variable = self.layout.plan.variable(self.name).model_copy(update=change.keys)
        model, limits = model_for(self.layout.columns[self.name], variable), self.refit.space.limits(self.factor, rows)
        plain = design_of(self._terms(change), self.values, rows)
        design = Design(plain.matrix, plain.prior, plain.columns, limits=limits)
        distribution = model.fit(design, self.y[rows]).at(design)
        return distribution if limits is None else Restricted(distribution, *limits)

    def _scores(self, change: Change, rows: Array) -> Array | None:
        """Each row's log score, or None if the model cannot be fitted."""
        try:
            scores = self._distribution(change, rows).log_density(self.y[rows])
        except (InputError, FloatingPointError, OverflowError, np.linalg.LinAlgError):
            return None
        return np.where(np.isfinite(scores), scores, -1e3)
