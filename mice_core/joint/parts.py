"""What the sampler is given: arrays, bound terms and models. No data frames and no formulas to parse."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mice_core.arrays import Array
from mice_core.findings import Finding
from mice_core.formula import Expression, Term
from mice_core.models import Model

RESPONSE = "\0response"  # the analysis's outcome, where it is computed from columns


def hidden(name: str) -> str:
    """The key of a skipped variable's value were it to apply, which is what its model describes."""
    return f"\0applies:{name}"


@dataclass(frozen=True, eq=False)
class Factor:
    """One conditional model of the joint, within one group."""

    name: str  # the user's name for what it models
    key: str  # of its response among the values
    group: str | None
    model: Model
    terms: tuple[Term, ...]
    columns: Array  # of the shared design matrix, the intercept first
    left_out: Array  # the rows that it is not fitted on
    first_left_out: Array  # the same while a chain warms up
    row_bounds: tuple[Expression | None, Expression | None] = (None, None)
    has_effects: bool = False  # of clusters, which its last column holds
    is_by_cluster: bool = False  # it has one value for each cluster, predicted from the cluster's means


@dataclass(frozen=True, eq=False)
class Rule:
    """A value computed from others, in the rows where none was recorded."""

    key: str
    formula: Expression
    is_free: Array


@dataclass(frozen=True, eq=False)
class Guard:
    """A condition that imputed values must meet, in the marked rows."""

    condition: Expression
    rows: Array


@dataclass(frozen=True, eq=False)
class Tie:
    """A recorded total with several parts missing: the last of them follows from the others."""

    total: Rule
    partner: Factor


@dataclass(frozen=True, eq=False)
class Step:
    """Draw `rows` from `own`, weighted by the density of each `later` factor that the cells enter."""

    own: Factor
    rows: Array
    later: tuple[Factor, ...]
    rules: tuple[Rule, ...]
    guards: tuple[Guard, ...]
    terms: tuple[Term, ...]  # those of the shared design that change with the cells
    censored: Array | None = None  # (2, all rows): limits on the draw, NaN where there are none
    tie: Tie | None = None


@dataclass(frozen=True)
class Shift:
    """Missing values of `name` differ by `delta` from what missing at random predicts, on its model's scale."""

    name: str
    delta: float
    where: Expression | None = None


TermKey = tuple[str, tuple[str, ...]]


def key_of(term: Term) -> TermKey:
    return term.text, term.labels


@dataclass(frozen=True, eq=False)
class Joint:
    known: dict[str, Array]  # NaN where a chain supplies the value
    terms: tuple[Term, ...]
    factors: dict[str, tuple[Factor, ...]]  # by variable, or RESPONSE: one for each group
    steps: tuple[Step, ...]
    rules: tuple[Rule, ...]
    analysis: Factor | None  # fitted after each sweep, to watch its coefficients settle
    repairs: tuple[Finding, ...]
    clusters: Array | None = None  # each row's
    memo: dict[type, Any] = field(default_factory=dict, init=False)  # what the sampler derives; it travels to workers

    @cached_property
    def spans(self) -> dict[TermKey, range]:
        """Each term's columns in the shared design matrix."""
        return spans_of(self.terms)

    @cached_property
    def multilevel(self) -> list[Factor]:
        """The factors with effects of clusters. Each has a column of the design matrix, after those of the terms."""
        return [factor for factors in self.factors.values() for factor in factors if factor.has_effects]

    def context(self, factor: Factor) -> list[int]:
        """The columns that the factor's effects may follow: its complete predictors, and the other effects."""
        complete = [term for term in factor.terms if self.gaps.keys().isdisjoint(term.names)]
        others = [other for other in self.multilevel if other is not factor and other.group == factor.group]
        return [column for term in complete for column in self.spans[key_of(term)]] + [f.columns[-1] for f in others]

    @cached_property
    def gaps(self) -> dict[str, Array]:
        """The rows in which a chain supplies each value."""
        return {key: rows for key, values in self.known.items() if (rows := np.flatnonzero(np.isnan(values))).size}

    @cached_property
    def imputed(self) -> dict[str, tuple[str, Array]]:
        """Each imputed variable's key and rows."""
        return {step.own.name: (step.own.key, self.gaps[step.own.key]) for step in self.steps}

    def steps_of(self, name: str) -> list[Step]:
        """One for each group, leaving out those for rows that a recorded total ties."""
        return [step for step in self.steps if step.own.name == name and step.tie is None]


def spans_of(terms: tuple[Term, ...]) -> dict[TermKey, range]:
    edges = np.cumsum([1, *(len(term.labels) for term in terms)]).tolist()
    return {key_of(term): range(a, b) for term, a, b in zip(terms, edges, edges[1:])}
