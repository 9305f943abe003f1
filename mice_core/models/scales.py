"""Increasing transformations. Beyond its domain, `forward` gives the end of its range."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from mice_core.arrays import Array


class Scale(ABC):
    @abstractmethod
    def forward(self, y: Array) -> Array: ...

    @abstractmethod
    def inverse(self, t: Array) -> Array: ...

    @abstractmethod
    def log_slope(self, y: Array) -> Array:
        """The log Jacobian of `forward`."""

    def with_log_slope(self, y: Array) -> tuple[Array, Array]:
        return self.forward(y), self.log_slope(y)


@dataclass(frozen=True, eq=False)
class Linear(Scale):
    origin: Array | float = 0.0
    unit: Array | float = 1.0

    def forward(self, y: Array) -> Array:
        return (y - self.origin) / self.unit

    def inverse(self, t: Array) -> Array:
        return self.origin + self.unit * t

    def log_slope(self, y: Array) -> Array:
        return -np.log(self.unit)


IDENTITY = Linear()


@dataclass(frozen=True)
class Log(Scale):
    origin: float = 0.0

    @np.errstate(divide="ignore")
    def forward(self, y: Array) -> Array:
        return np.log(np.maximum(y - self.origin, 0))

    def inverse(self, t: Array) -> Array:
        return self.origin + np.exp(t)

    def log_slope(self, y: Array) -> Array:
        return -np.log(y - self.origin)


@dataclass(frozen=True)
class Logit(Scale):
    lower: float
    upper: float

    @np.errstate(divide="ignore")
    def forward(self, y: Array) -> Array:
        return np.log(np.maximum(y - self.lower, 0) / np.maximum(self.upper - y, 0))

    def inverse(self, t: Array) -> Array:
        return self.lower + (self.upper - self.lower) * expit(t)

    def log_slope(self, y: Array) -> Array:
        return np.log((self.upper - self.lower) / ((y - self.lower) * (self.upper - y)))
