"""Compile a layout whose plan names every model into the factors and steps of a sweep."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from mice_core.arrays import Array
from mice_core.errors import InputError
from mice_core.findings import Finding, Remedy
from mice_core.formula import Term
from mice_core.joint import constraints
from mice_core.joint.layout import Layout
from mice_core.joint.parts import RESPONSE, Factor, Joint, Step, Tie, hidden, key_of, spans_of
from mice_core.joint.variables import model_of
from mice_core.models import FAMILIES, Model

_ROWS_TO_WARM_UP_ON = 10  # for each column of a model
_FEW_ROWS = 0.05  # a share of gaps that hardly moves an estimate, however they are filled


def compile_joint(layout: Layout) -> Joint:
    layout.require_usable()
    return _Builder(layout).joint()


class _Builder:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.known, self.rules = constraints.known_and_rules(layout)
        self.repairs: list[Finding] = []
        self.terms_of = {name: self._allowed_terms(name) for name in layout.modelled}
        if layout.analysis and layout.analysis.plan.compatible and layout.outcome_cannot_weigh:
            message = "The outcome has one value for each cluster, so ordinary chained equations are used."
            remedy = Remedy("To impute compatibly, give the table one row for each cluster.")
            self.repairs.append(Finding(None, "repair", "note", message, remedy))
        if layout.models_response_itself:
            self.terms_of[RESPONSE] = layout.terms(None)[0]
        self.watched = layout.bound(list(layout.analysis.formula.predictors)) if layout.analysis else ()
        used = (*self.watched, *(term for terms in self.terms_of.values() for term in terms))
        self.terms = tuple({key_of(term): term for term in used}.values())
        self.spans = spans_of(self.terms)
        # Where groups cut through clusters, a cluster's own value still has one model and one draw.
        are_cut = layout.plan.by is not None and layout.plan.by not in layout.cluster_wide
        self.across_groups = [name for name in layout.incomplete if are_cut and layout.is_drawn_by_cluster(name)]
        self.free_columns = count(1 + sum(map(len, self.spans.values())))
        self.guards = list(constraints.guards(layout, self.terms, self.rules))
        self.ties = list(constraints.ties(layout))

    def joint(self) -> Joint:
        layout, everywhere = self.layout, np.ones(self.layout.size, bool)
        first = next(iter(layout.groups))
        shared = {name: self._own_factor(name, first, everywhere, self.terms_of[name]) for name in self.across_groups}
        self.by_group = by_group = {
            group: {
                name: shared.get(name) or self._with_effects(self._own_factor(name, group, rows, terms))
                for name, terms in self.terms_of.items()
            }
            for group, rows in layout.groups.items()
        }
        factors = {name: tuple(found[name] for found in by_group.values()) for name in self.terms_of}
        steps = tuple(step for group, found in by_group.items() for step in self._steps(group, found))
        analysis = (
            self._factor(RESPONSE, None, self.watched, self._family(), everywhere, everywhere)
            if layout.analysis
            else None
        )
        rules, repairs = tuple(self.rules), tuple(self.repairs)
        return Joint(self.known, self.terms, factors, steps, rules, analysis, repairs, layout.clusters)

    def _with_effects(self, factor: Factor) -> Factor:
        layout = self.layout
        if layout.clusters is None or not layout.is_multilevel or factor.name in layout.cluster_wide:
            return factor
        if factor.key != RESPONSE and np.bincount(layout.clusters[layout.seen(factor.name)]).max() < 2:
            # Nothing tells the variation between clusters from that within them.
            has_value = np.isin(layout.clusters, layout.clusters[layout.seen(factor.name)])
            is_analysed = factor.name in (*layout.covariates, *layout.outcomes)
            if is_analysed and np.mean(has_value & layout.gaps(factor.name)) > _FEW_ROWS:
                raise InputError(
                    f"'{factor.name}' is recorded at most once in each cluster. If it describes the whole cluster, "
                    "copy it to the cluster's other rows. If not, analyse only the rows that were meant to have it."
                )
            return factor
        return replace(factor, columns=np.append(factor.columns, next(self.free_columns)), has_effects=True)

    def _allowed_terms(self, name: str) -> list[Term]:
        kept, dropped = self.layout.terms(name)
        if dropped:
            listed = ", ".join(term.text for term in dropped)
            message = (
                f"{listed} cannot be in the model of {name}, which comes before it in the joint or determines it. "
                "Whatever follows a variable informs it through its own likelihood instead."
            )
            changes = {"variables": {name: {"predictors": [term.text for term in kept]}}}
            self.repairs.append(Finding(name, "repair", "note", message, Remedy("Remove it from the plan.", changes)))
        return kept

    def _family(self) -> Model:
        assert self.layout.analysis
        return FAMILIES[self.layout.analysis.family]()

    def _changed(self, *names: str) -> set[str]:
        return {*names, *self.layout.dependants(*names)}

    def _weighing(self, *names: str) -> list[str]:
        """The later factors that these variables enter."""
        layout, changed = self.layout, self._changed(*names)
        stage = min(map(layout.stage, names))
        later = [name for name in layout.sequence[stage:] if name in self.terms_of and name not in names]
        if layout.models_response_itself and stage == 0:
            later = [RESPONSE] + [name for name in later if name not in layout.outcomes]
        return [name for name in later if any(not changed.isdisjoint(term.names) for term in self.terms_of[name])]

    def _factor(
        self, name: str, group: str | None, terms: Sequence[Term], model: Model, rows: Array, first_rows: Array
    ) -> Factor:
        columns = np.array([0, *(column for term in terms for column in self.spans[key_of(term)])])
        left_out = np.flatnonzero(~rows)
        first = left_out if first_rows is rows else np.flatnonzero(~first_rows)
        if name == RESPONSE:
            assert self.layout.analysis
            shown = ", ".join(map(str, self.layout.analysis.formula.outcome))
            return Factor(shown, RESPONSE, group, model, tuple(terms), columns, left_out, first)
        key = hidden(name) if name in self.layout.conditions else name
        factor = Factor(name, key, group, model, tuple(terms), columns, left_out, first, self.layout.row_bounds(name))
        return replace(factor, is_by_cluster=True) if self.layout.is_drawn_by_cluster(name) else factor

    def _own_factor(self, name: str, group: str | None, in_group: Array, terms: Sequence[Term]) -> Factor:
        layout = self.layout
        if name == RESPONSE:
            model, rows, first_rows = self._family(), in_group, in_group & ~np.isnan(self.known[RESPONSE])
        else:
            column, seen = layout.columns[name], layout.seen(name) & in_group
            observed = column.values[seen]
            if len(observed) < 2 or (observed.min() == observed.max() and not column.levels):
                where = f" where {group}" if group else ""
                raise InputError(f"'{name}' has fewer than two distinct observed values{where}: too few for a model.")
            model = model_of(column, layout.plan.variable(name), observed)
            # Cells that a later factor informs tell about the model too; otherwise the gaps drop out of the fit.
            first_rows = seen if column.censored is None else seen | (column.is_censored & in_group)
            rows = seen | (layout.gaps(name) & in_group) if self._weighing(name) else first_rows
            if layout.is_drawn_by_cluster(name):
                rows, first_rows = rows & layout.first_rows, first_rows & layout.first_rows
        if name == RESPONSE or layout.stage(name):
            complete = first_rows.copy()
            for other in {other for term in terms for other in term.names}:
                complete &= ~np.isnan(self.known[other])
            width = 1 + sum(len(term.labels) for term in terms)
            response = self.known[name][complete]
            is_varied = len(response) and min(np.sum(response > np.median(response)), np.sum(response > 0))
            is_enough = is_varied >= _ROWS_TO_WARM_UP_ON * width / 4 and not model.refusal(response)
            first_rows = complete if is_enough else first_rows
        return self._factor(name, group, terms, model, rows, first_rows)

    def _steps(self, group: str | None, factors: dict[str, Factor]) -> Iterator[Step]:
        layout, in_group = self.layout, self.layout.groups[group]
        for name in layout.incomplete:
            free = layout.gaps(name) & (group == factors[name].group if name in self.across_groups else in_group)
            for total, partner, rows in self.ties:
                if name in layout.sources((total,)):
                    tied, free = free & rows, free & ~rows
                    if name != partner and tied.any():
                        # f(part) f(partner | part) is their joint density, so the part's model leaves the partner out.
                        terms = [term for term in self.terms_of[name] if self._changed(partner).isdisjoint(term.names)]
                        tie = Tie(next(rule for rule in self.rules if rule.key == total), factors[partner])
                        yield self._step(self._own_factor(name, group, in_group, terms), tied, factors, tie)
            if free.any():
                yield self._step(factors[name], free, factors, None)

    def _step(self, own: Factor, cells: Array, factors: dict[str, Factor], tie: Tie | None) -> Step:
        names = (own.name, tie.partner.name) if tie else (own.name,)
        changed = self._changed(*names)
        rows = np.flatnonzero(cells)
        weighing = self.by_group.values() if own.name in self.across_groups else [factors]
        step = Step(
            own=own,
            rows=own.left_out if np.array_equal(rows, own.left_out) else rows,
            later=tuple(found[name] for found in weighing for name in self._weighing(*names)),
            rules=tuple(rule for rule in self.rules if not (changed | {own.key}).isdisjoint(rule.formula.names)),
            guards=tuple(g for g in self.guards if not changed.isdisjoint(g.condition.names) and g.rows[rows].any()),
            terms=tuple(term for term in self.terms if not changed.isdisjoint(term.names)),
            censored=self.layout.columns[own.name].censored,
            tie=tie,
        )
        is_weighted = step.later or tie or step.censored is not None or any(own.row_bounds)
        for factor in (own, *step.later, *([tie.partner] if tie else [])) if is_weighted else ():
            if not factor.model.has_density:
                raise InputError(
                    f"{factor.model.title} has no density, so it cannot impute '{factor.name}' compatibly with the "
                    "analysis or between limits. Use the flexible model, which also follows the data's own shape."
                )
        return step
