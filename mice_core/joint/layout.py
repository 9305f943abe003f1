"""Where each column stands in the joint model, and so which others may predict it.

With a compatible analysis the joint runs in stages. Stage 0 holds the covariates and the auxiliaries before the
outcome, each modelled given the rest of that stage. Then come the outcome and the auxiliaries after it, one to a
stage, each modelled given what precedes it. Without such an analysis everything is in stage 0.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mice_core.arrays import Array
from mice_core.columns import Column, encode
from mice_core.errors import InputError, did_you_mean
from mice_core.formula import AnalysisModel, Expression, Term, bind, parse_terms, quoted
from mice_core.formula.terms import Bound
from mice_core.joint.clusters import cluster_wide, clusters_of
from mice_core.joint.relations import bound_column, relations, with_determined_cells
from mice_core.joint.variables import with_implied_kinds
from mice_core.models import FAMILIES
from mice_core.plan import Plan

_MOST_GROUPS = 50


@dataclass(frozen=True, eq=False)
class Layout:
    plan: Plan
    columns: dict[str, Column]  # with the cells that a formula determines filled in
    analysis: AnalysisModel | None
    derived: dict[str, Expression]  # sources before what derives from them
    conditions: dict[str, Expression]  # where a skipped variable applies
    order: list[str]  # columns that others are defined or bounded by come first
    clusters: Array | None = None  # each row's, if the analysis names any
    cluster_wide: tuple[str, ...] = ()  # the columns with one value for each cluster
    is_multilevel: bool = False  # whether the other columns' models have an effect for each cluster

    @classmethod
    def of(cls, table: pd.DataFrame, plan: Plan) -> Layout:
        columns = encode(table, with_implied_kinds(plan, table))
        derived, conditions, order = relations(plan, columns)
        clusters = clusters_of(table, plan, columns)
        wide = {} if clusters is None else cluster_wide(columns, conditions, order, clusters)
        columns = with_determined_cells(plan, columns | wide, derived, conditions)
        analysis = AnalysisModel.of(plan.analysis, columns) if plan.analysis else None
        # Clusters need no effects if each has one row, or its own term or models.
        is_multilevel = clusters is not None and bool(np.bincount(clusters).max() > 1)
        is_multilevel &= analysis is not None and analysis.plan.cluster not in (*analysis.names, plan.by)
        return cls(plan, columns, analysis, derived, conditions, order, clusters, tuple(wide), is_multilevel)

    def with_plan(self, plan: Plan) -> Layout:
        """For a plan that differs only in bounds, models, predictors and auxiliaries' places."""
        return replace(self, plan=plan)

    def take(self, rows: Array) -> Layout:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        clusters = None if self.clusters is None else np.unique(self.clusters[rows], return_inverse=True)[1]
        return replace(self, columns=columns, clusters=clusters)

    def require_usable(self) -> None:
        """Refuse what must be settled before any model is fitted."""
        for name in self.usable:
            if question := self.columns[name].question:
                raise InputError(question)
        needed = [*(self.analysis.names if self.analysis else ()), *self.order]
        for name in needed:
            column = self.columns[name]
            if column.set_aside and column.missing.any() and (name in self._analysed or self._is_input(name)):
                raise InputError(
                    f"'{name}' is needed and has gaps, but it is {column.set_aside}, so it is not imputed."
                )
        for name in self._analysed:
            if self.columns[name].set_aside == "constant" and self.analysis and self.analysis.family != "cox":
                raise InputError(f"'{name}' is constant, so the analysis cannot use it.")

    def _is_input(self, name: str) -> bool:
        bounds = [bound for other in self.usable for bound in self.row_bounds(other) if bound]
        return any(name in computed.names for computed in (*self.derived.values(), *self.conditions.values(), *bounds))

    @cached_property
    def values(self) -> dict[str, Array]:
        return {name: column.values for name, column in self.columns.items()}

    @property
    def size(self) -> int:
        return len(next(iter(self.values.values())))

    @cached_property
    def _analysed(self) -> tuple[str, ...]:
        return self.analysis.names if self.analysis else ()

    @cached_property
    def usable(self) -> list[str]:
        """Columns that models may use. Naming a presumed identifier in the analysis makes it one of them."""
        cluster = self.plan.analysis and self.plan.analysis.cluster
        return [
            name
            for name, column in self.columns.items()
            if (name in self._analysed and not column.missing.any()) or not (column.set_aside or name == cluster)
        ]

    def width(self, name: str) -> int:
        """The design columns that it takes as a plain predictor."""
        return len(self._plain[name].labels)

    def applies(self, name: str) -> Array:
        """1 where the variable applies, 0 where it does not, NaN where that hangs on a missing value."""
        return self.conditions[name](self.values) if name in self.conditions else np.ones(self.size)

    def gaps(self, name: str) -> Array:
        """The cells that need a value, as a mask."""
        missing = self.columns[name].missing
        return missing & (self.applies(name) != 0) if name in self.conditions else missing

    def seen(self, name: str) -> Array:
        """The cells that a model of the variable learns from, as a mask."""
        observed = ~self.columns[name].missing
        if self.is_drawn_by_cluster(name):
            return observed & self.first_rows
        return observed & (self.applies(name) == 1) if name in self.conditions else observed

    def is_drawn_by_cluster(self, name: str) -> bool:
        return name in self.cluster_wide and name not in self.derived and bool(self.gaps(name).any())

    @cached_property
    def first_rows(self) -> Array:
        """One row of each cluster, as a mask."""
        return ~pd.Series(self.clusters).duplicated().to_numpy()

    def row_bounds(self, name: str) -> tuple[Expression | None, Expression | None]:
        variable = self.plan.variable(name)
        lower, upper = (
            bound_column(bound, self.columns) if isinstance(bound, str) else None
            for bound in (variable.lower, variable.upper)
        )
        return lower, upper

    @cached_property
    def incomplete(self) -> list[str]:
        """The variables to impute, in the order of a sweep."""
        names = [name for name in self.usable if name not in self.derived and self.gaps(name).any()]
        by_stage = sorted(names, key=self.stage)
        return [name for name in self.order if name in names] + [name for name in by_stage if name not in self.order]

    @cached_property
    def groups(self) -> dict[str | None, Array]:
        """The rows of each group that is imputed separately, as masks."""
        by = self.plan.by
        if by is None:
            return {None: np.ones(self.size, bool)}
        if by not in self.columns:
            raise InputError(f"The plan imputes by '{by}', which is not a column.{did_you_mean(by, self.columns)}")
        column = self.columns[by]
        if column.missing.any() or not 0 < len(column.levels) <= _MOST_GROUPS:
            raise InputError(
                f"To impute by '{by}', it must be a category with no gaps and at most {_MOST_GROUPS} levels."
            )
        return {f"{by} = {level}": rows for i, level in enumerate(column.levels) if (rows := column.values == i).any()}

    def sources(self, names: tuple[str, ...]) -> list[str]:
        """`names`, with each derived variable replaced by what it derives from."""
        expanded = (self.sources(self.derived[name].names) if name in self.derived else [name] for name in names)
        return list(dict.fromkeys(source for group in expanded for source in group))

    def dependants(self, *names: str) -> list[str]:
        """The derived and skipped variables that change when `names` do, inputs first."""
        changed = dict.fromkeys(names)
        for name in self.order:
            computed = self.derived.get(name) or self.conditions.get(name)
            if computed and not changed.keys().isdisjoint(computed.names):
                changed[name] = None
        return [name for name in changed if name not in names]

    @cached_property
    def is_compatible(self) -> bool:
        return self.analysis is not None and self.analysis.plan.compatible and not self.outcome_cannot_weigh

    @property
    def outcome_cannot_weigh(self) -> bool:
        """An outcome of the whole cluster would count once for each row, so the rows are imputed given it instead."""
        others = (name for name in self.usable if name not in self.outcomes)
        return any(name in self.cluster_wide for name in self.outcomes) and any(
            self.gaps(name).any() for name in others
        )

    @cached_property
    def covariates(self) -> list[str]:
        return self.sources(self.analysis.formula.covariate_names) if self.analysis else []

    @cached_property
    def outcomes(self) -> list[str]:
        """The outcome, or the variables that it is computed from, the most complete first."""
        names = self.sources(self.analysis.formula.outcome_names) if self.analysis else []
        return sorted((name for name in names if name not in self.covariates), key=lambda name: self.gaps(name).sum())

    @cached_property
    def auxiliaries(self) -> list[str]:
        taken = {*self.covariates, *self.outcomes, *self.derived, self.plan.by}
        return [name for name in self.usable if name not in taken]

    def place(self, name: str) -> str:
        """covariate, outcome, derived, or an auxiliary's place."""
        if name in self.derived:
            return "derived"
        if name in self.covariates or name in self.outcomes:
            return "covariate" if name in self.covariates else "outcome"
        role = self.plan.variable(name).role
        return "before_outcome" if not role or (role == "after_outcome" and name in self.cluster_wide) else role

    def placed(self, place: str) -> list[str]:
        return [name for name in self.auxiliaries if self.place(name) == place]

    @cached_property
    def sequence(self) -> list[str]:
        """The variables of stages 1, 2, and so on."""
        after = sorted(self.placed("after_outcome"), key=lambda name: self.gaps(name).sum())
        return [*self.outcomes, *after] if self.is_compatible else []

    def stage(self, name: str) -> int:
        if name in self.derived:
            return max(map(self.stage, self.derived[name].names))
        return self.sequence.index(name) + 1 if name in self.sequence else 0

    @cached_property
    def models_response_itself(self) -> bool:
        """Whether the analysis's own model weighs the covariates, rather than models of the outcome's variables."""
        if self.analysis is None or not self.is_compatible:
            return False
        response = self.analysis.response
        if self.analysis.family == "cox" or not self.outcomes:
            return True
        if any(self.columns[name].missing.any() for name in response.names):
            return False
        if response.operation != "column" or response.value in self.derived:
            return True
        suits_family = self.columns[response.value].kind in FAMILIES[self.analysis.family].kinds
        return not (suits_family or self.plan.variable(response.value).model)

    @property
    def models_a_binary_column(self) -> bool:
        """Whether the analysis is logistic in a column of two levels, whichever of them is the event."""
        names = self.analysis.response.names if self.analysis and self.analysis.family == "logistic" else ()
        return len(names) == 1 and self.columns[names[0]].kind == "binary"

    @cached_property
    def modelled(self) -> list[str]:
        """The variables that need a model: the incomplete ones, and complete ones that weigh their draws."""
        first = min(map(self.stage, self.incomplete), default=len(self.sequence))
        weighing = [
            name for name in self.sequence[first:] if not (self.models_response_itself and name in self.outcomes)
        ]
        return list(dict.fromkeys([*self.incomplete, *weighing]))

    def may_predict(self, name: str) -> list[str]:
        stage, barred = self.stage(name), {name, self.plan.by, *self.dependants(name)}
        if name in self.conditions:  # where it applies, a gate that has one level there says nothing
            gates = self.conditions[name].names
            barred |= {gate for gate in gates if np.unique(self.values[gate][self.seen(name)]).size < 2}
        if name in self.outcomes and self.is_compatible:
            allowed = {*self.placed("before_outcome"), *self.outcomes, *self._analysed}
            barred |= {other for other in self.usable if other not in allowed}
        return [other for other in self.usable if other not in barred and self.stage(other) < max(stage, 1)]

    def required_predictors(self, name: str | None) -> list[str]:
        """What compatibility puts in a model, whatever the plan lists. None stands for the analysis's response."""
        if self.analysis is None or (name is not None and name not in self.sequence):
            return []
        earlier = self.outcomes[: 0 if name is None else self.sequence.index(name)]
        gates = [gate for other in self.covariates if other in self.conditions for gate in self.conditions[other].names]
        before = self.placed("before_outcome") if name is None or name in self.outcomes else []
        others = [other for other in (*earlier, *before, *gates) if self.columns[other].set_aside != "constant"]
        modified = self._modified_terms if name is None or name in self.outcomes else []
        return [*self.analysis.formula.predictors, *map(quoted, others), *modified]

    @property
    def _modified_terms(self) -> list[str]:
        """An analysis that weighs rows, or leaves some out, estimates slopes that the other rows need not share."""
        assert self.analysis
        modifiers: dict[str, set[str]] = {}  # a term -> the columns that it is not crossed with
        weight = self.analysis.plan.weights
        if weight and weight in self.usable and self.place(weight) in ("covariate", "before_outcome"):
            modifiers[quoted(weight)] = {weight}
        for name in filter(self.conditions.__contains__, self.covariates):
            variable, gates = self.plan.variable(name), self.conditions[name].names
            if variable.otherwise is None and all(self.columns[gate].set_aside != "constant" for gate in gates):
                is_plain = len(gates) == 1 and self.columns[gates[0]].kind == "binary"
                modifiers.setdefault(quoted(gates[0]) if is_plain else f"I({variable.only_if})", {*gates}).add(name)
        crossed = [
            f"{modifier}:{term.text}"
            for modifier, apart in modifiers.items()
            for term in self.analysis.terms
            if apart.isdisjoint(self.sources(term.names))
        ]
        return [*(modifier for modifier in modifiers if modifier.startswith("I(")), *crossed]

    def terms(self, name: str | None) -> tuple[list[Term], list[Term]]:
        """The terms of a variable's model, and those that the plan lists but its place rules out."""
        required = self.required_predictors(name)
        if name is None:
            return list(self.bound(required)), []
        allowed, listed = self.may_predict(name), self.plan.variable(name).predictors
        if listed is None:
            plain = [] if name in self.outcomes and self.is_compatible else [self._plain[other] for other in allowed]
            return list({term.text: term for term in (*self.bound(required), *plain)}.values()), []
        needed = {term.text for term in self.bound(required)}
        kept: list[Term] = []
        dropped: list[Term] = []
        for term in self.bound([*required, *listed]):
            for other in term.names:
                if other not in self.usable and self.columns[other].set_aside != "constant":
                    raise InputError(
                        f"'{other}' cannot predict '{name}': it is {self.columns[other].set_aside or 'the cluster'}."
                        + (" Its gaps are not imputed." if self.columns[other].missing.any() else "")
                    )
            (kept if term.text in needed or set(term.names) <= set(allowed) else dropped).append(term)
        return kept, dropped

    def bound(self, texts: list[str]) -> tuple[Term, ...]:
        return bind(parse_terms(texts), self.columns, self._bound)

    @cached_property
    def _bound(self) -> Bound:
        return {}

    @cached_property
    def _plain(self) -> dict[str, Term]:
        return {name: self.bound([quoted(name)])[0] for name in self.usable}
