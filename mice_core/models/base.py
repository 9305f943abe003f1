"""The contract that every conditional model keeps."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mice_core.arrays import Array, Generator
from mice_core.models.design import Design
from mice_core.models.distributions import Distribution, Restricted
from mice_core.models.scales import IDENTITY, Scale
from mice_core.plan import Kind

UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Support:
    lower: float = -math.inf
    upper: float = math.inf
    outcomes: tuple[float, ...] = ()  # the values that a model of categories chooses among
    measured: tuple[float, float] = UNBOUNDED  # outside this range, values are censored
    is_whole: bool = False

    def contains(self, values: Array) -> Array:
        inside = (values >= self.lower) & (values <= self.upper)
        return inside & (values == np.rint(values)) if self.is_whole else inside

    @property
    def bounds(self) -> tuple[float, float]:
        return self.lower, self.upper


@dataclass(frozen=True, eq=False)
class Fit:
    """One value of a model's parameters. Predictors act only through linear indices, the location first."""

    coefficients: Array  # (indices, design columns)
    distribution: Callable[[Array], Distribution]  # of indices shaped (indices, ..., rows)
    ceiling: Callable[[Array], Array | float]  # no indices give a value a higher log density
    mode: Any = None  # where the next fit of similar data may start
    bounds: tuple[float, float] = UNBOUNDED  # for draws, where the likelihood itself takes no account of them

    def given(self, indices: Array) -> Distribution:
        """What a value is drawn from."""
        distribution = self.distribution(indices)
        return distribution if self.bounds == UNBOUNDED else Restricted(distribution, *self.bounds)

    def at(self, design: Design) -> Distribution:
        return self.given(design.predict(self.coefficients))


@dataclass(frozen=True)
class Model(ABC):
    support: Support = Support()
    varying_spread: bool = False

    title: ClassVar[str]
    assumes: ClassVar[str]  # one sentence for the user
    scale: ClassVar[str]  # the units of its location, in which a sensitivity analysis shifts it
    kinds: ClassVar[tuple[Kind, ...]] = ("continuous",)
    complexity: ClassVar[int] = 0  # advice takes the lowest that is not clearly worse
    has_density: ClassVar[bool] = True
    has_spread: ClassVar[bool] = False  # whether `varying_spread` means anything
    # The analysis whose form its mean has: a family, or "log" for a linear analysis of the variable's logarithm.
    form: ClassVar[str | None] = None
    is_for_outcomes: ClassVar[bool] = False  # not fitted by likelihood, so no model for a variable that is weighed
    is_composite: ClassVar[bool] = False  # built around another model

    @abstractmethod
    def fit(self, design: Design, y: Array, rng: Generator | None = None, start: Any = None) -> Fit:
        """A draw from the parameters' posterior or, without `rng`, their estimate. `start` is an earlier `mode`."""

    @property
    def label(self) -> str:
        return self.title + ", varying spread" * self.varying_spread

    def scale_for(self, design: Design, y: Array, weights: Array | None, rng: Generator | None) -> Scale:
        """The scale on which it takes the values."""
        return IDENTITY

    def refusal(self, y: Array) -> str | None:
        """Why it cannot be fitted to these values under this support."""
        return None

    def objection(self, y: Array) -> str | None:
        """Why advice rules it out, although a user may still choose it."""
        return None


def certain(y: Array) -> float:
    """The ceiling of any probability."""
    return 0.0


def needs_positive(y: Array, origin: float) -> str | None:
    count = int(np.sum(y <= origin))
    if not count:
        return None
    return f"it needs values above {origin:g}, and {count:,} {'is' if count == 1 else 'are'} {origin:g} or less"
