"""Finished chains, read as completed data. Only the imputed cells are kept, never m tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.joint import Joint, Layout
from mice_core.plan import Plan
from mice_core.sampler import Chain, Settling, Workspace, settling, traced


@dataclass(frozen=True, eq=False, repr=False)
class Imputations:
    table: pd.DataFrame
    layout: Layout
    joint: Joint
    chains: tuple[Chain, ...]

    @property
    def plan(self) -> Plan:
        """The plan as it was run, with nothing left open."""
        return self.layout.plan

    @property
    def m(self) -> int:
        return len(self.chains)

    @property
    def seed(self) -> int:
        return self.chains[0].seed

    @property
    def iterations(self) -> int:
        return self.chains[0].sweeps

    @cached_property
    def settling(self) -> Settling:
        return settling(self.joint, self.chains)

    def values(self, i: int, name: str) -> Array:
        """A column of imputation `i` as numbers; a category as the position of its level."""
        if not (isinstance(i, int | np.integer) and 0 <= i < self.m):
            raise InputError(f"There are {self.m} imputations, numbered from 0. There is no imputation {i}.")
        values = self.layout.values[name]
        if name in self.joint.gaps:
            values = values.copy()
            values[self.joint.gaps[name]] = self.chains[i].cells[name]
            if computed := self.layout.derived.get(name):  # it does not apply where one of its sources does not
                skipped = [self.values(i, other) for other in computed.names if self._stays_empty(other)]
                values[self.layout.columns[name].missing & np.isnan(skipped).any(axis=0)] = np.nan
            elif self._stays_empty(name):
                condition = self.layout.conditions[name]
                applies = condition({gate: self.values(i, gate) for gate in condition.names})
                values[self.layout.columns[name].missing & (applies != 1)] = np.nan
        return values

    def require_completed(self, *names: str) -> None:
        """Refuse to analyse a column that took no part, if its gaps or doubtful values are still there."""
        for column in map(self.layout.columns.__getitem__, names):
            if column.question:
                raise InputError(column.question)
            if column.set_aside and column.missing.any():
                raise InputError(f"'{column.name}' has gaps that were not imputed, as it is {column.set_aside}.")

    def _stays_empty(self, name: str) -> bool:
        skipped = (source for source in self.layout.sources((name,)) if source in self.layout.conditions)
        return any(self.plan.variable(source).otherwise is None for source in skipped)

    def completed(self, i: int) -> pd.DataFrame:
        """Imputation `i`, counted from 0, with the input's index, columns and kinds of value."""
        completed = self.table.copy(deep=False)
        for position, (name, column) in enumerate(self.layout.columns.items()):
            values = self.values(i, name)
            if name in self._rewritten:
                completed.isetitem(position, column.decode(self.table.iloc[:, position], values))
        return completed

    @cached_property
    def _rewritten(self) -> set[str]:
        has_gaps = dict(zip(self.layout.columns, self.table.isna().any()))
        return {
            name
            for name in self.layout.usable
            if has_gaps[name] or self.layout.columns[name].missing.any() or self.plan.variable(name).missing_codes
        }

    def completed_tables(self) -> Iterator[pd.DataFrame]:
        return map(self.completed, range(self.m))

    def imputed(self, name: str) -> tuple[Array, Array]:
        """The rows in which a variable was filled in, and its values there, shaped (m, rows)."""
        rows = self.joint.gaps.get(name, np.empty(0, int))
        return rows, np.array([self.values(i, name)[rows] for i in range(self.m)])

    def workspace(self, i: int) -> Workspace:
        """Imputation `i` as the sampler holds it, on which any factor can be fitted again."""
        return Workspace(self.joint, self.chains[i].cells)

    def traces(self) -> pd.DataFrame:
        """A row for each chain, iteration and traced quantity: statistic, name, chain, iteration, value."""
        quantities = np.array(traced(self.joint), dtype=object).reshape(-1, 2)
        values = np.array([chain.trace for chain in self.chains])
        chain, sweep, quantity = np.indices(values.shape).reshape(3, -1)
        return pd.DataFrame(
            {
                "statistic": quantities[quantity, 0],
                "name": quantities[quantity, 1],
                "chain": chain + 1,
                "iteration": sweep + 1,
                "value": values.ravel(),
            }
        )

    def __repr__(self) -> str:
        return f"<{self.m} imputations of {len(self.joint.imputed)} variables, {self.iterations} iterations>"
