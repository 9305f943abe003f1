"""What a user knows about a column: how it reaches the file, what a plan says of it, and what it rules out."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from mice_core.arrays import Array
from mice_core.simulation.estimators import Columns, Expression


@dataclass(frozen=True)
class Rule(ABC):
    column: str

    @abstractmethod
    def declared(self) -> dict[str, Any]:
        """The column's keys in a plan."""

    def recorded(self, columns: Columns) -> Array:
        """The column as the file holds it, once values have gone missing."""
        return columns[self.column]

    @abstractmethod
    def broken(self, observed: Columns, completed: Columns) -> Array:
        """The rows whose completed value is impossible."""


@dataclass(frozen=True)
class Support(Rule):
    lower: float = 0.0
    upper: float = math.inf

    def declared(self) -> dict[str, Any]:
        return {"lower": self.lower} | ({"upper": self.upper} if self.upper < math.inf else {})

    def broken(self, observed: Columns, completed: Columns) -> Array:
        values = completed[self.column]
        return ~((self.lower <= values) & (values <= self.upper))


@dataclass(frozen=True)
class Count(Rule):
    def declared(self) -> dict[str, Any]:
        return {"kind": "count"}

    def broken(self, observed: Columns, completed: Columns) -> Array:
        values = completed[self.column]
        return (values < 0) | (values != np.round(values))


@dataclass(frozen=True)
class Levels(Rule):
    kind: str
    levels: tuple[str, ...]

    def declared(self) -> dict[str, Any]:
        return {"kind": self.kind, "levels": self.levels}

    def broken(self, observed: Columns, completed: Columns) -> Array:
        return ~np.isin(completed[self.column], self.levels)


@dataclass(frozen=True)
class Derived(Rule):
    formula: str
    compute: Expression  # the formula again, so that the project's parser is not its own judge

    def declared(self) -> dict[str, Any]:
        return {"derived": self.formula}

    def recorded(self, columns: Columns) -> Array:
        return self.compute(columns)

    def broken(self, observed: Columns, completed: Columns) -> Array:
        return ~np.isclose(completed[self.column], self.compute(completed))


@dataclass(frozen=True)
class DetectionLimit(Rule):
    """Values below the limit are filed as limit/√2. Keeping that stand-in counts as impossible."""

    limit: float

    def declared(self) -> dict[str, Any]:
        return {"detection_limit": self.limit}

    def recorded(self, columns: Columns) -> Array:
        return np.where(columns[self.column] < self.limit, self.limit / math.sqrt(2), columns[self.column])

    def broken(self, observed: Columns, completed: Columns) -> Array:
        filed, values = observed[self.column], completed[self.column]
        return (filed < self.limit) & ~((values <= self.limit) & (values != filed))


@dataclass(frozen=True)
class TopCode(Rule):
    """Values above the code are filed as the code, and must come back above it."""

    code: float

    def declared(self) -> dict[str, Any]:
        return {"top_code": self.code}

    def recorded(self, columns: Columns) -> Array:
        return np.minimum(columns[self.column], self.code)

    def broken(self, observed: Columns, completed: Columns) -> Array:
        return (observed[self.column] >= self.code) & ~(completed[self.column] > self.code)


@dataclass(frozen=True)
class Skip(Rule):
    """A question put only to those who answered `gate` with 1. For the others it is blank, and means 0."""

    gate: str

    def declared(self) -> dict[str, Any]:
        return {"only_if": f"{self.gate} == 1", "otherwise": 0}

    def recorded(self, columns: Columns) -> Array:
        return np.where(columns[self.gate] == 1, columns[self.column], np.nan)

    def broken(self, observed: Columns, completed: Columns) -> Array:
        return (completed[self.gate] != 1) & (completed[self.column] != 0)
