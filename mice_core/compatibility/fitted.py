"""The joint, with its parameters estimated on a pilot imputation."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping

import numpy as np

from mice_core.arrays import Array
from mice_core.joint import Factor, Layout
from mice_core.joint.parts import key_of
from mice_core.models import Fit
from mice_core.sampler import Workspace


class FittedJoint:
    def __init__(self, layout: Layout, space: Workspace) -> None:
        self.layout, self.space = layout, space
        # A pilot has one group, so each variable has one factor.
        self.factors = {name: factors[0] for name, factors in space.joint.factors.items()}
        self._fits: dict[Factor, Fit] = {}

    def fit(self, factor: Factor) -> Fit:
        if factor not in self._fits:
            self._fits[factor] = self.space.fit(factor)
        return self._fits[factor]

    def coefficients(self, factor: Factor) -> Array:
        """Over all columns of the shared design, shaped (indices, columns)."""
        own = self.fit(factor).coefficients
        padded = np.zeros((len(own), len(self.space.matrix)))
        padded[:, factor.columns] = own
        return padded

    @property
    def mutual(self) -> list[str]:
        """The incomplete variables that are each modelled given the others."""
        return [name for name in self.layout.incomplete if self.layout.stage(name) == 0]

    def changed_columns(self, name: str, values: MutableMapping[str, Array]) -> Iterator[tuple[int, Array]]:
        """After `name` has changed in `values`: update what derives from it, and give the design's new columns."""
        joint, standard, changed = self.space.joint, self.space.standard, {name, *self.layout.dependants(name)}
        for rule in joint.rules:
            if rule.key in changed:
                values[rule.key] = rule.formula(values)
        for term in joint.terms:
            if not changed.isdisjoint(term.names):
                for position, column in zip(joint.spans[key_of(term)], term(values)):
                    yield position, (column - standard.centre[position]) / standard.unit[position]
